//! Levels: finding them, their states, and asking for them by name.

use farfield::{LevelId, LevelRequest, LevelState, UnloadRequest, WorldState};

use self::farfield_level_state::*;
use super::{farfield_promise, farfield_viewer, farfield_world};
use crate::abi::*;
use crate::defs::farfield_target;

/// A level of a world. Its low 32 bits are a small number that no other level of that world has
/// now. Once the level is removed this is stale, also for a later one of the same name.
pub type farfield_level = u64;

/// Every world's persistent level, which is always loaded.
pub const FARFIELD_PERSISTENT_LEVEL: farfield_level = 0;

/// How far a level has come.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_level_state {
    /// Not in memory, except perhaps as garbage.
    #[default]
    FARFIELD_LEVEL_UNLOADED = 0,
    /// Waiting for memory, being read, or having its assets uploaded.
    FARFIELD_LEVEL_LOADING = 1,
    /// It could not be loaded. It is tried again when next wanted, or if the cause may pass.
    FARFIELD_LEVEL_FAILED_TO_LOAD = 2,
    /// Its assets are with the engine, and none of its actors is.
    FARFIELD_LEVEL_LOADED_NOT_VISIBLE = 3,
    /// Its actors are being spawned.
    FARFIELD_LEVEL_MAKING_VISIBLE = 4,
    /// All its actors are spawned.
    FARFIELD_LEVEL_LOADED_VISIBLE = 5,
    /// Its actors are being despawned.
    FARFIELD_LEVEL_MAKING_INVISIBLE = 6,
    /// Taken out of the world for good.
    FARFIELD_LEVEL_REMOVED = 7,
}

impl From<LevelState> for farfield_level_state {
    fn from(state: LevelState) -> Self {
        match state {
            LevelState::Loading => FARFIELD_LEVEL_LOADING,
            LevelState::FailedToLoad => FARFIELD_LEVEL_FAILED_TO_LOAD,
            LevelState::LoadedNotVisible => FARFIELD_LEVEL_LOADED_NOT_VISIBLE,
            LevelState::MakingVisible => FARFIELD_LEVEL_MAKING_VISIBLE,
            LevelState::LoadedVisible => FARFIELD_LEVEL_LOADED_VISIBLE,
            LevelState::MakingInvisible => FARFIELD_LEVEL_MAKING_INVISIBLE,
            LevelState::Removed => FARFIELD_LEVEL_REMOVED,
            _ => FARFIELD_LEVEL_UNLOADED,
        }
    }
}

/// The level's name is mixed into its generation, so that a level of another map is stale too.
pub(crate) fn named_level(id: LevelId, name: &str) -> farfield_level {
    if id == WorldState::PERSISTENT {
        return FARFIELD_PERSISTENT_LEVEL;
    }
    let mix = |hash: u32, letter: char| (hash ^ u32::from(letter)).wrapping_mul(0x0100_0193);
    let hash = name.chars().flat_map(char::to_lowercase).fold(0x811c_9dc5, mix);
    id.to_bits() ^ (u64::from(hash) << 32)
}

pub(crate) fn level_of(world: &WorldState, id: LevelId) -> farfield_level {
    named_level(id, world.level_name(id).unwrap_or_default())
}

pub(crate) fn level_in(world: &WorldState, level: farfield_level) -> Result<LevelId, Failure> {
    let is_it =
        |id: &LevelId| world.level_name(*id).is_some_and(|it| named_level(*id, it) == level);
    let why = || Failure::stale(format_args!("the world has no level {level:#x}"));
    world.streamer().level_at(level as u32).filter(is_it).ok_or_else(why)
}

/// One level. Later versions may add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_level_info {
    /// Its full name.
    pub name: *const c_char,
    /// What calls name it by.
    pub level: farfield_level,
    /// How far it has come. The change stream may not have said so yet.
    pub state: farfield_level_state,
    /// 0 at full detail, and one more for each step of standing in for other levels.
    pub detail: u32,
    /// Its bounds, or null.
    pub bounds: *const farfield_box,
    /// The viewers that had it in range in the last frame.
    pub viewers: *const farfield_viewer,
    /// How many those are.
    pub viewer_count: usize,
}

impl farfield_world {
    fn level_info(self, state: &WorldState, id: LevelId, arena: &Arena) -> farfield_level_info {
        let (viewers, viewer_count) = arena.array(state.viewers_of(id).map(|it| self.viewer(it)));
        farfield_level_info {
            name: arena.text(state.level_name(id).unwrap_or_default()),
            level: level_of(state, id),
            state: state.level_state(id).into(),
            detail: state.level_detail(id).into(),
            bounds: arena.optional_box(state.streamer().bounds(id)),
            viewers,
            viewer_count,
        }
    }
}

/// The level of that name. Case is ignored, and leading folders may be left out.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_find(
    world: farfield_world,
    name: *const c_char,
    out_level: *mut farfield_level,
) -> farfield_status {
    guard(|| {
        let (out, name) = (output(out_level, "out_level")?, text(name, "name")?);
        *out = world.with(|world| Ok(level_of(world, world.level(name)?)))?;
        Ok(())
    })
}

/// The level that now has this number in its low 32 bits. To visit every level, try each below the
/// world's `level_count`; some are `FARFIELD_ERROR_NOT_FOUND`.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_at(
    world: farfield_world,
    index: u32,
    out_level: *mut farfield_level,
) -> farfield_status {
    guard(|| {
        let out = output(out_level, "out_level")?;
        let level = world.with(|it| {
            let id = it.streamer().level_at(index);
            Ok(id.and_then(|id| Some(named_level(id, it.level_name(id)?))))
        })?;
        *out = level.ok_or_else(|| Failure::not_found(format_args!("no level is at {index}")))?;
        Ok(())
    })
}

/// Describes a level. The answer is lent.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_describe(
    world: farfield_world,
    level: farfield_level,
    out_info: *mut *const farfield_level_info,
) -> farfield_status {
    guard(|| {
        let out = output(out_info, "out_info")?;
        *out = answer("farfield_level_describe", |arena| {
            world.with(|it| Ok(arena.one(world.level_info(it, level_in(it, level)?, arena))))
        })?;
        Ok(())
    })
}

/// Describes the levels that are wanted or in memory, in order. The answer is lent.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_list_active(
    world: farfield_world,
    out_levels: *mut *const *const farfield_level_info,
    out_count: *mut usize,
) -> farfield_status {
    guard(|| {
        let out = array_output(out_levels, out_count, "out_levels")?;
        out.answer("farfield_level_list_active", |arena| {
            world.with(|it| {
                Ok(arena
                    .pointers(it.active_levels().map(|(id, _)| world.level_info(it, id, arena))))
            })
        })
    })
}

/// Says in words what asks for a level, what it waits for, and where its time went. The answer is
/// lent.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_why(
    world: farfield_world,
    level: farfield_level,
    out_text: *mut *const c_char,
) -> farfield_status {
    guard(|| {
        let out = output(out_text, "out_text")?;
        let why = world.runtime()?.with(|running| {
            let (id, runtime) = (running.worlds.id_of(world)?, running.engine.runtime());
            Ok(runtime.why(id, level_in(runtime.world(id)?, level)?)?)
        })?;
        *out = answer("farfield_level_why", |arena| Ok(arena.text(&why.to_string())))?;
        Ok(())
    })
}

/// How a level is asked for, or let go.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_request_desc {
    /// `sizeof(farfield_request_desc)`.
    pub size: usize,
    /// What is asked of it, when loading.
    pub target: MaybeUninit<farfield_target>,
    /// A flush is due until the promise ends.
    pub blocking: MaybeUninit<bool>,
}

sized!(farfield_request_desc, blocking);

/// Asks for a level until it is unloaded, whatever the viewers do. Asking the same again joins the
/// earlier request, and asking otherwise cancels it. The promise, which is yours to release, ends
/// once the level is there, has failed or does not fit. `out_promise` may be null.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_load(
    world: farfield_world,
    name: *const c_char,
    desc: *const farfield_request_desc,
    out_promise: *mut farfield_promise,
) -> farfield_status {
    guard(|| {
        let out = optional_output(out_promise, "out_promise")?;
        let (name, desc) = (text(name, "name")?, descriptor(desc)?);
        let request = match choice(desc.target, "target")? {
            farfield_target::FARFIELD_TARGET_VISIBLE => LevelRequest::visible(),
            farfield_target::FARFIELD_TARGET_LOADED => LevelRequest::hidden(),
        };
        let request = request.blocking(flag(desc.blocking));
        let promise = world.with(|world| Ok(world.load_level(name, request)?))?;
        out.set(|| promise.into());
        Ok(())
    })
}

/// Withdraws the request for a level. The promise, which is yours to release, ends once it is
/// unloaded, or is what its rule and volumes still ask for. `out_promise` may be null.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_unload(
    world: farfield_world,
    name: *const c_char,
    desc: *const farfield_request_desc,
    out_promise: *mut farfield_promise,
) -> farfield_status {
    guard(|| {
        let out = optional_output(out_promise, "out_promise")?;
        let (name, blocking) = (text(name, "name")?, flag(descriptor(desc)?.blocking));
        let promise = world.with(|world| {
            Ok(world.unload_level_with(name, UnloadRequest::default().blocking(blocking))?)
        })?;
        out.set(|| promise.into());
        Ok(())
    })
}

/// Sets the level that new actors go into, which need not be loaded.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_level_set_current(
    world: farfield_world,
    level: farfield_level,
) -> farfield_status {
    guard(|| world.with(|world| Ok(world.set_current_level(level_in(world, level)?)?)))
}

//! Levels that are added in play, and the host's generators.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use farfield::build::LevelDef;
use farfield::game::{ContextId, GameInstance};
use farfield::loader::BoxError;
use farfield::{ActorDef, AddedLevel, Generating, Generator, WorldState};

use super::{farfield_level, farfield_world, level_in, named_level};
use crate::abi::*;
use crate::defs::{farfield_actor_desc, farfield_rule_desc};

/// One call of a generator, until it returns.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_generation {
    /// Opaque. Zero is none.
    pub id: u64,
}

/// `None` once its generator has returned. None of the host's code runs under the lock, so a
/// callback may wait for it.
struct Gathered(Mutex<Option<Vec<ActorDef>>>);

impl Gathered {
    fn lock(&self) -> MutexGuard<'_, Option<Vec<ActorDef>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

static GENERATIONS: Registry<Gathered> = Registry::new("generation");

/// Fills added levels with actors, in a job.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_generator_desc {
    /// `sizeof(farfield_generator_desc)`.
    pub size: usize,
    /// What added levels and saves call it. Required.
    pub name: *const c_char,
    /// Handed back to `generate`, until the loader ends, which may be after the runtime.
    pub user: *mut c_void,
    /// Gives a level's actors, in world coordinates, to `farfield_generation_add`. It is asked each
    /// time the level loads, on any thread, and must give the same ones, with ids that no other
    /// level has. An error fails that level alone. Required.
    pub generate: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            generation: farfield_generation,
            level: *const c_char,
            bounds: *const farfield_box,
        ) -> MaybeUninit<farfield_status>,
    >,
}

sized!(farfield_generator_desc, generate);

#[derive(Clone, Copy)]
struct HostGenerator {
    user: User,
    generate: unsafe extern "C" fn(
        *mut c_void,
        farfield_generation,
        *const c_char,
        *const farfield_box,
    ) -> MaybeUninit<farfield_status>,
}

impl Generator for HostGenerator {
    fn generate(&self, level: &Generating<'_>) -> Result<LevelDef, BoxError> {
        let generation =
            farfield_generation { id: GENERATIONS.insert(Gathered(Some(Vec::new()).into())) };
        let arena = Arena::default();
        let (user, name, bounds) =
            (self.user.get(), arena.text(level.name()), level.bounds().into());
        // SAFETY: the host gave the first two, and the others outlive the call.
        let call = || unsafe { (self.generate)(user, generation, name, &bounds) };
        let result = call_fallible("`generate`", call);
        let actors = GENERATIONS.remove(generation.id)?.lock().take().unwrap_or_default();
        Ok(result.map(|()| LevelDef::new(level.name()).actors(actors))?)
    }
}

/// What each world of a runtime starts with, whether the host or a travel makes it.
#[derive(Clone)]
pub(crate) struct Furnishings {
    generators: Arc<[(String, HostGenerator)]>,
    tracks_interest: bool,
}

impl Furnishings {
    pub(crate) unsafe fn new(
        generators: &[farfield_generator_desc],
        tracks_interest: bool,
    ) -> Result<Self, Failure> {
        let read = |desc: &farfield_generator_desc| {
            let generate = required(desc.generate, "generate")?;
            Ok((text(desc.name, "name")?.into(), HostGenerator { user: User(desc.user), generate }))
        };
        let generators = generators.iter().map(read).collect::<Result<_, Failure>>()?;
        Ok(Self { generators, tracks_interest })
    }

    pub(crate) fn furnish(&self, world: &mut WorldState) {
        self.generators.iter().for_each(|(name, generator)| world.set_generator(name, *generator));
        world.track_interest(self.tracks_interest);
    }
}

impl GameInstance for Furnishings {
    fn world_added(&mut self, _: ContextId, world: &mut WorldState) {
        self.furnish(world);
    }
}

/// Adds actors to the level that is being generated. If one is not valid, none is added.
///
/// Threads: any, and several at once, until the generator returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_generation_add(
    generation: farfield_generation,
    actors: *const farfield_actor_desc,
    count: usize,
) -> farfield_status {
    guard(|| {
        let descs = descriptors(actors, count, "actors")?;
        let mut defs = descs.iter().map(|desc| desc.def()).collect::<Result<_, _>>()?;
        let gathered = GENERATIONS.get(generation.id)?;
        let added = gathered.lock().as_mut().map(|actors| actors.append(&mut defs));
        added.ok_or_else(|| stale("generation", generation.id))
    })
}

/// A level to add to a running world: an instance of `source`, or what `generator` makes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_added_level_desc {
    /// `sizeof(farfield_added_level_desc)`.
    pub size: usize,
    /// A name that no other level has. Required.
    pub name: *const c_char,
    /// A template of the archive, or a level of the map, to copy.
    pub source: *const c_char,
    /// Where the copy goes.
    pub transform: farfield_transform,
    /// One of the runtime's generators.
    pub generator: *const c_char,
    /// The bounds of what that makes.
    pub bounds: farfield_box,
    /// When it is wanted; by default by distance.
    pub rule: *const farfield_rule_desc,
    /// The map's data layers that it is in.
    pub layers: *const *const c_char,
    /// How many those are.
    pub layer_count: usize,
}

sized!(farfield_added_level_desc, layer_count);

/// Adds a level, which then streams like any other and is in saves. What play changed in an
/// earlier level of this name applies to it. `out_level` may be null.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_add(
    world: farfield_world,
    desc: *const farfield_added_level_desc,
    out_level: *mut farfield_level,
) -> farfield_status {
    guard(|| {
        let (out, desc) = (optional_output(out_level, "out_level")?, descriptor(desc)?);
        let (name, source) = (text(desc.name, "name")?, optional_text(desc.source, "source")?);
        let level = match (source, optional_text(desc.generator, "generator")?) {
            (Some(source), None) => {
                AddedLevel::instance(name, source, desc.transform.transform("transform")?)
            }
            (None, Some(generator)) => {
                AddedLevel::generated(name, generator, desc.bounds.aabb("bounds")?)
            }
            _ => return Err(Failure::invalid("a level needs either a `source` or a `generator`")),
        };
        let mut rule = descriptor(desc.rule)?.rule()?.unwrap_or_default();
        let id = world.with(|world| {
            for layer in texts(desc.layers, desc.layer_count, "layers")? {
                rule = rule.with_layer(world.layer(layer)?);
            }
            Ok(world.add_level(level.rule(rule))?)
        })?;
        out.set(|| named_level(id, name));
        Ok(())
    })
}

/// Takes a level out of the world, whatever asks for it. What play changed in it is kept.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_level_remove(
    world: farfield_world,
    level: farfield_level,
) -> farfield_status {
    guard(|| world.with(|world| Ok(world.remove_level(level_in(world, level)?)?)))
}

//! Maps in the making.

use farfield::ActorDef;
use farfield::build::{LevelDef, MapDef, Partitioner};
use farfield::streaming::Grid;

use super::*;
use crate::defs::*;
use crate::limits::*;

/// A map in the making. Its parts refer to each other by name, in any order, and most rules are
/// checked only when it is written. It copies all that it is given.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_draft {
    /// Zero is no draft.
    pub id: u64,
}

static DRAFTS: Table<Draft> = Table::new("draft");

struct Draft {
    /// `None` once it has been written, or has failed to partition.
    map: Option<MapDef>,
    /// What the partitioner has yet to place.
    actors: Vec<ActorDef>,
    partitioner: Partitioner,
}

fn spent() -> Failure {
    Failure::invalid("the draft was written, or failed to partition, and can only be destroyed")
}

impl Draft {
    fn take_partitioned(&mut self) -> Result<MapDef, Failure> {
        let (map, actors) = (self.map.take().ok_or_else(spent)?, std::mem::take(&mut self.actors));
        Ok(if actors.is_empty() { map } else { self.partitioner.partition(map, actors)? })
    }
}

impl farfield_draft {
    /// Partitions it, and leaves it empty.
    pub(super) fn take_map(self) -> Result<MapDef, Failure> {
        DRAFTS.with(self.id, Draft::take_partitioned)
    }

    fn change(self, change: impl FnOnce(MapDef) -> MapDef) -> Result<(), Failure> {
        DRAFTS.with(self.id, |draft| {
            draft.map = Some(change(draft.map.take().ok_or_else(spent)?));
            Ok(())
        })
    }
}

/// What a map starts with.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_draft_desc {
    /// `sizeof(farfield_draft_desc)`.
    pub size: usize,
    /// The map's name. Required.
    pub name: *const c_char,
    /// The width of the partitioner's smallest cells, in metres; by default 128.
    pub cell_size: f64,
    /// The world's settings.
    pub settings: *const farfield_settings_desc,
    /// The level that is always loaded; by default an empty one called `persistent`.
    pub persistent: *const farfield_level_desc,
    /// The partitioner's limits.
    pub limits: *const farfield_limits_desc,
}

sized!(farfield_draft_desc, limits);

/// Starts a map. Free it with `farfield_draft_destroy`, whether or not it is written.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_draft_create(
    desc: *const farfield_draft_desc,
    out_draft: *mut farfield_draft,
) -> farfield_status {
    guard(|| {
        let (out, desc) = (output(out_draft, "out_draft")?, descriptor(desc)?);
        let mut map = MapDef::new(text(desc.name, "name")?);
        if !desc.persistent.is_null() {
            map = map.persistent(descriptor(desc.persistent)?.def()?);
        }
        map = settings(desc.settings)?.into_iter().fold(map, MapDef::settings);
        let mut partitioner = Partitioner::new().limits(descriptor(desc.limits)?.of_worlds());
        if let Some(metres) = non_zero(desc.cell_size) {
            partitioner = partitioner.cell_size(Grid::new(metres)?.cell_size());
        }
        out.id = DRAFTS.insert(Draft { map: Some(map), actors: Vec::new(), partitioner });
        Ok(())
    })
}

/// Frees a draft.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_draft_destroy(draft: farfield_draft) -> farfield_status {
    guard(|| DRAFTS.remove(draft.id).map(drop))
}

/// Adds actors for the partitioner to place: all of them, or on a failure none. A parent may come
/// in a later call, but before the draft is next partitioned.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_draft_add_actors(
    draft: farfield_draft,
    actors: *const farfield_actor_desc,
    count: usize,
) -> farfield_status {
    guard(|| {
        let actors = actor_defs(actors, count)?;
        DRAFTS.with(draft.id, |draft| {
            draft.map.as_ref().ok_or_else(spent)?;
            draft.actors.extend(actors);
            Ok(())
        })
    })
}

/// Adds a streaming level by hand. Levels lie in the file in the order added.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_draft_add_level(
    draft: farfield_draft,
    desc: *const farfield_level_desc,
) -> farfield_status {
    guard(|| {
        let level = descriptor(desc)?.def()?;
        draft.change(|map| map.level(level))
    })
}

/// Declares a data layer, with the state that it starts in.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_draft_add_layer(
    draft: farfield_draft,
    name: *const c_char,
    state: MaybeUninit<farfield_layer_state>,
) -> farfield_status {
    guard(|| {
        let (name, state) = (text(name, "name")?, choice(state, "state")?);
        draft.change(|map| map.layer(name, state.into()))
    })
}

/// Adds a volume.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_draft_add_volume(
    draft: farfield_draft,
    desc: *const farfield_draft_volume_desc,
) -> farfield_status {
    guard(|| {
        let volume = descriptor(desc)?.def()?;
        draft.change(|map| map.volume(volume))
    })
}

/// A cell of the partitioner's grid. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_cell {
    /// Along X, Y and Z, in cells of its tier. Cells start at 0 on X and Z, and are centred on 0
    /// on Y.
    pub place: [i64; 3],
    /// It is 2 to this power of the smallest cells wide.
    pub tier: u32,
}

/// A level as the partitioner left it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_draft_level {
    /// Its name.
    pub name: *const c_char,
    /// The cell that it was made for, or null.
    pub cell: *const farfield_cell,
    /// Its range in metres, or 0 if it has none of its own.
    pub range: f64,
    /// The data layers that it is in.
    pub layers: *const *const c_char,
    /// How many layers it is in.
    pub layer_count: usize,
    /// The ids of its actors.
    pub actor_ids: *const u64,
    /// How many actors it has.
    pub actor_count: usize,
}

/// Partitions the actors now, and lists all levels, the persistent one first, so that you can make
/// stand-ins for them. Otherwise, writing the draft partitions it. If partitioning fails, the draft
/// can only be destroyed.
///
/// The list is lent until this function next succeeds on this thread.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_draft_partition(
    draft: farfield_draft,
    out_levels: *mut *const *const farfield_draft_level,
    out_count: *mut usize,
) -> farfield_status {
    guard(|| {
        let (out, count) = (output(out_levels, "out_levels")?, output(out_count, "out_count")?);
        (*out, *count) = DRAFTS.with(draft.id, |draft| {
            let map = draft.take_partitioned()?;
            let levels = draft.map.insert(map).level_defs().iter();
            answer("farfield_draft_partition", |arena| {
                Ok(arena.pointers(levels.map(|level| describe(level, arena))))
            })
        })?;
        Ok(())
    })
}

fn describe(level: &LevelDef, arena: &Arena) -> farfield_draft_level {
    let (layers, layer_count) = arena.array(level.layer_names().iter().map(|it| arena.text(it)));
    let (actor_ids, actor_count) =
        arena.array(level.actor_defs().iter().map(|it| it.id().to_bits()));
    farfield_draft_level {
        name: arena.text(level.name()),
        cell: level.cell().map_or(std::ptr::null(), |it| {
            arena.one(farfield_cell { place: [it.x(), it.y(), it.z()], tier: it.tier().into() })
        }),
        range: level.own_range().unwrap_or(0.0),
        layers,
        layer_count,
        actor_ids,
        actor_count,
    }
}

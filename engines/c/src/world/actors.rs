//! Reading and finding actors.

use farfield::{Actor, ActorHandle, ActorId, ActorKey, WorldState};

use super::{farfield_level, farfield_world, level_in, named_level};
use crate::abi::*;
use crate::runtime::{farfield_asset_handle, farfield_runtime};

/// An actor, from its spawn to the end of the frame that despawns it. Each spawn gets a new one.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_actor_handle {
    /// What to key the engine's object by. Zero is no actor. Its low 32 bits are a small number
    /// that no other spawned actor of its world has.
    pub id: u64,
}

/// Names an actor to a call, by one of its two fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_actor_key {
    /// Finds it while it is spawned, and as it despawns.
    pub handle: farfield_actor_handle,
    /// If `handle` is zero: finds it while it is spawned, or waits in an unloaded place.
    pub id: u64,
}

impl farfield_world {
    fn actor_handle(self, handle: ActorHandle) -> farfield_actor_handle {
        farfield_actor_handle { id: self.salt().add(handle.to_bits()) }
    }

    pub(super) fn handle(self, actor: farfield_actor_handle) -> Result<ActorHandle, Failure> {
        self.salt().remove(actor.id, "actor").map(ActorHandle::from_bits)
    }

    pub(super) fn key(self, key: farfield_actor_key) -> Result<ActorKey, Failure> {
        match (key.handle.id, key.id) {
            (0, id @ 1..) => Ok(ActorId::from_bits(id).into()),
            _ => self.handle(key.handle).map(ActorKey::from),
        }
    }
}

/// An actor at one moment: what was cooked, with what play has changed on top. Later versions may
/// add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_actor {
    /// Its handle; zero while it waits in an unloaded place.
    pub handle: farfield_actor_handle,
    /// Its parent, which is spawned whenever it is; zero for a root.
    pub parent: farfield_actor_handle,
    /// Its id, which is the same in every spawn, run and cook.
    pub id: u64,
    /// Its parent's id; zero for a root.
    pub parent_id: u64,
    /// Its name, which need not be unique.
    pub name: *const c_char,
    /// Its class; empty if it has none.
    pub class_name: *const c_char,
    /// Its assets, in order. They are uploaded.
    pub assets: *const farfield_asset_handle,
    /// How many assets it has.
    pub asset_count: usize,
    /// Its tags.
    pub tags: *const *const c_char,
    /// How many tags it has.
    pub tag_count: usize,
    /// Its properties, each with a `key`.
    pub properties: *const farfield_value,
    /// How many properties it has.
    pub property_count: usize,
    /// The bytes that you last stored for it, aligned to 16; or null.
    pub state: *const c_void,
    /// How many those are.
    pub state_byte_count: usize,
    /// The bounds of its own geometry in the world, where it was cooked or first spawned; or null.
    pub bounds: *const farfield_box,
    /// Its transform to its parent, or for a root to the world.
    pub transform: farfield_transform,
    /// Its transform to the world.
    pub world_transform: farfield_transform,
    /// For an engine with a hierarchy: to its parent, or for a root to the origin. Column-major.
    pub local_matrix: [f32; 16],
    /// For an engine with none: to the origin. Column-major.
    pub matrix: [f32; 16],
    /// The level that it belongs to.
    pub level: farfield_level,
    /// It belongs to the level where it now is.
    pub is_mobile: bool,
    /// It should stay still until it is activated.
    pub has_physics: bool,
    /// A server sends it to clients.
    pub replicates: bool,
    /// It has no place in the world.
    pub is_manager: bool,
    /// In an update, its transform is among what changed. If not, keep your own, which may be newer.
    pub was_moved: bool,
    /// In a despawn, a reload has changed it, and the next spawn brings it back with a new handle.
    pub is_replaced: bool,
}

impl Arena {
    pub(crate) fn actor(
        &self,
        actor: &Actor,
        world: farfield_world,
        runtime: farfield_runtime,
    ) -> farfield_actor {
        let handle = |handle: Option<ActorHandle>| {
            let spawned = handle.filter(|_| actor.is_spawned());
            spawned.map(|handle| world.actor_handle(handle)).unwrap_or_default()
        };
        let (assets, asset_count) = self.array(actor.assets().map(|asset| runtime.asset(asset)));
        let (tags, tag_count) = self.array(actor.tags().map(|tag| self.text(tag)));
        let (properties, property_count) = self.properties(actor.properties());
        farfield_actor {
            handle: handle(Some(actor.handle())),
            parent: handle(actor.parent()),
            id: actor.id().to_bits(),
            parent_id: actor.parent_id().map_or(0, ActorId::to_bits),
            name: self.text(actor.name()),
            class_name: self.text(actor.class()),
            assets,
            asset_count,
            tags,
            tag_count,
            properties,
            property_count,
            state: actor.state().map_or(std::ptr::null(), |state| self.bytes(state)),
            state_byte_count: actor.state().map_or(0, <[u8]>::len),
            bounds: self.optional_box(actor.bounds()),
            transform: actor.transform().into(),
            world_transform: actor.world_transform().into(),
            local_matrix: actor.local_matrix(),
            matrix: actor.matrix(),
            level: named_level(actor.level(), actor.level_name()),
            is_mobile: actor.is_mobile(),
            has_physics: actor.has_physics(),
            replicates: actor.replicates(),
            is_manager: actor.is_manager(),
            was_moved: actor.was_moved(),
            is_replaced: actor.is_replaced(),
        }
    }
}

/// The key that names an actor by its id.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_by_id(id: u64) -> farfield_actor_key {
    farfield_actor_key { id, ..Default::default() }
}

/// The key that names an actor by its handle.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_by_handle(handle: farfield_actor_handle) -> farfield_actor_key {
    farfield_actor_key { handle, id: 0 }
}

/// An actor that is spawned, or that waits in an unloaded place: one that is mobile, or was
/// spawned or reparented in play. This is also how a reference is followed. The answer is lent.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_actor_get(
    world: farfield_world,
    actor: farfield_actor_key,
    out_actor: *mut *const farfield_actor,
) -> farfield_status {
    guard(|| {
        let (out, runtime) = (output(out_actor, "out_actor")?, world.runtime()?);
        let key = world.key(actor)?;
        let actor = world.with(|world| Ok(world.actor(key)))?.ok_or_else(|| match key {
            ActorKey::Id(id) => Failure::not_found(format_args!("there is no actor {id} now")),
            _ => Failure::stale("the actor has been despawned"),
        })?;
        *out = answer("farfield_actor_get", |it| Ok(it.one(it.actor(&actor, world, runtime))))?;
        Ok(())
    })
}

/// Which actors to find. One must match every field that is set.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_query_desc {
    /// `sizeof(farfield_query_desc)`.
    pub size: usize,
    /// Its name.
    pub name: *const c_char,
    /// Its class.
    pub class_name: *const c_char,
    /// One of its tags.
    pub tag: *const c_char,
    /// Points to its level.
    pub level: *const farfield_level,
    /// The most to find; by default all.
    pub limit: usize,
    /// It replicates.
    pub replicates: MaybeUninit<bool>,
}

sized!(farfield_query_desc, replicates);

impl farfield_query_desc {
    /// Walks the index of one field, and tests the others.
    unsafe fn run<'a>(
        self,
        world: &'a WorldState,
    ) -> Result<impl Iterator<Item = Actor> + 'a, Failure> {
        let name = optional_text(self.name, "name")?;
        let class = optional_text(self.class_name, "class_name")?;
        let (tag, replicates) = (optional_text(self.tag, "tag")?, flag(self.replicates));
        let level = (!self.level.is_null()).then(|| level_in(world, *one(self.level, "level")?));
        let level = level.transpose()?;
        let candidates: Box<dyn Iterator<Item = Actor> + 'a> = match (name, tag, class, level) {
            (Some(name), ..) => Box::new(world.actors_named(name)),
            (_, Some(tag), ..) => Box::new(world.actors_tagged(tag)),
            (_, _, Some(class), _) => Box::new(world.actors_of_class(class)),
            (.., Some(level)) if replicates => Box::new(world.replicating_actors_in(level)),
            (.., Some(level)) => Box::new(world.actors_in(level)),
            _ if replicates => Box::new(world.replicating_actors()),
            _ => Box::new(world.actors()),
        };
        let matches = move |actor: &Actor| {
            class.is_none_or(|class| actor.class() == class)
                && tag.is_none_or(|tag| actor.tags().any(|other| other == tag))
                && level.is_none_or(|level| actor.level() == level)
                && (actor.replicates() || !replicates)
        };
        Ok(candidates.filter(matches).take(non_zero(self.limit).unwrap_or(usize::MAX)))
    }
}

/// The spawned actors that match; with a null query, all. Any field finds them by an index, with
/// no scan. The answer is lent.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_actor_find(
    world: farfield_world,
    query: *const farfield_query_desc,
    out_actors: *mut *const *const farfield_actor,
    out_count: *mut usize,
) -> farfield_status {
    guard(|| {
        let out = array_output(out_actors, out_count, "out_actors")?;
        let (query, runtime) = (descriptor(query)?, world.runtime()?);
        out.answer("farfield_actor_find", |arena| {
            let lend = |actor| arena.actor(&actor, world, runtime);
            world.with(|state| Ok(arena.pointers(query.run(state)?.map(lend))))
        })
    })
}

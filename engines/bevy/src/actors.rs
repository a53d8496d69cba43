//! Actors as entities. The game may despawn any of them at any time, even from an observer while
//! it spawns, so none is assumed to exist.

use bevy_camera::visibility::Visibility;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_platform::collections::HashMap;
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;
use farfield::{Actor, ActorHandle, ActorId, ActorKey, Actors, WorldId, WorldState};

use crate::mapping::Mappings;
use crate::moves::{self, Placed};
use crate::persist::{self, Stored};
use crate::properties::Properties;
use crate::room::{ROOMY_ROWS, TELLING_ROWS};
use crate::streaming::Streaming;
use crate::{content, reload};

/// Marks the entity of an actor, which also has a `Name`, a `Transform`, a `Visibility`,
/// [`Properties`] and perhaps a `ChildOf`.
///
/// Despawning the entity destroys the actor, with all below it, for good.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, on_discard = note_loss, clone_behavior = Ignore)]
pub struct StreamedActor {
    id: ActorId,
    handle: ActorHandle,
    world: WorldId,
    detail: u8,
}

impl StreamedActor {
    /// Its id, which is the same in every spawn, run and cook.
    pub fn id(&self) -> ActorId {
        self.id
    }

    /// Its handle, which lasts as long as the entity.
    pub fn handle(&self) -> ActorHandle {
        self.handle
    }

    /// Its world. That is the current one, but for actors that a travel is leaving behind.
    pub fn world(&self) -> WorldId {
        self.world
    }

    /// 0 in full detail, and more for a distant proxy or a reduced tile, which only stands in for
    /// other actors.
    pub fn detail(&self) -> u8 {
        self.detail
    }

    pub(crate) fn key(&self) -> Key {
        (self.world, self.handle)
    }
}

/// On an actor with physics, while the ground around it is there and it may be simulated.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Clone, Debug, Default, no_auto_register)]
#[component(storage = "SparseSet")]
pub struct Activated;

/// What every actor's entity has.
pub(crate) type Base = (StreamedActor, Name, Transform, Visibility, Properties, Placed, Stored);

type Key = (WorldId, ActorHandle);

#[derive(Default)]
pub(crate) struct Spawned {
    entities: HashMap<Key, Entity>,
    /// Those that the game has despawned, of which farfield has yet to hear.
    lost: Vec<StreamedActor>,
    /// Those whose `ChildOf` may have changed since it last heard.
    pub(crate) reparented: Vec<Entity>,
    /// Those below an entity of the game's own, which move with no change to their `Transform`.
    pub(crate) carried: EntityHashSet,
    /// A hash of the state that each was last given or stored as, for those that have any.
    pub(crate) states: HashMap<Key, u64>,
}

impl Spawned {
    pub(crate) fn get(&self, key: Key) -> Option<Entity> {
        self.entities.get(&key).copied()
    }

    pub(crate) fn insert(&mut self, key: Key, entity: Entity) {
        if self.entities.len() == TELLING_ROWS {
            self.entities.reserve(ROOMY_ROWS / 2);
        }
        self.entities.insert(key, entity);
    }

    fn forget(&mut self, key: Key, entity: Entity) {
        self.entities.remove(&key);
        self.carried.remove(&entity);
        self.states.remove(&key);
    }
}

impl Streaming {
    /// The entity of an actor of the current world, by id or by handle, while it is spawned.
    pub fn entity(&self, actor: impl Into<ActorKey>) -> Option<Entity> {
        let handle = match actor.into() {
            ActorKey::Id(id) => self.resolve(id)?,
            ActorKey::Handle(handle) => handle,
            _ => return None,
        };
        self.spawned.get((self.world_id(), handle))
    }

    /// An entity's actor, for its class, tags, level and bounds. Do not store it.
    pub fn actor_of(&self, actor: &StreamedActor) -> Option<Actor> {
        self.world_of(actor)?.actor(actor.handle)
    }

    pub(crate) fn world_of(&self, actor: &StreamedActor) -> Option<&WorldState> {
        self.runtime().world(actor.world).ok()
    }

    pub(crate) fn world_of_mut(&mut self, actor: &StreamedActor) -> Option<&mut WorldState> {
        self.runtime_mut().world_mut(actor.world).ok()
    }
}

/// The plugin takes an entity off the record before despawning it, so one that is on it is lost.
fn note_loss(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
    let Some(&actor) = world.get::<StreamedActor>(entity) else { return };
    if let Some(mut streaming) = world.get_resource_mut::<Streaming>()
        && streaming.spawned.get(actor.key()) == Some(entity)
    {
        streaming.spawned.forget(actor.key(), entity);
        streaming.spawned.lost.push(actor);
    }
}

/// Tells farfield what the game has reparented and despawned. It must hear before it makes another
/// change, which would go by the tree that it knows.
pub(crate) fn report_edits(world: &mut World) {
    for entity in std::mem::take(&mut world.resource_mut::<Streaming>().spawned.reparented) {
        moves::report(world, entity);
    }
    let streaming = world.resource_mut::<Streaming>().into_inner();
    for actor in std::mem::take(&mut streaming.spawned.lost) {
        // It may have gone with its parent, or with its world.
        _ = streaming.world_of_mut(&actor).map(|world| world.report().destroyed(actor.handle));
    }
}

fn entity_of(world: &World, actors: &Actors, actor: ActorHandle) -> Option<Entity> {
    let entity = world.resource::<Streaming>().spawned.get((actors.world(), actor))?;
    world.get_entity(entity).is_ok().then_some(entity)
}

/// The outer `None` is for a parent that the game has despawned, which takes its children along.
fn parent_of(world: &World, actors: &Actors, actor: &Actor) -> Option<Option<Entity>> {
    actor.parent().map_or(Some(None), |parent| entity_of(world, actors, parent).map(Some))
}

pub(crate) fn spawn(world: &mut World, actors: &Actors) {
    let tables = Mappings::of(world);
    let streaming = world.resource::<Streaming>();
    let (zero, is_reloading) = (streaming.zero, !streaming.waiting.is_empty());
    for actor in actors {
        let Some(parent) = parent_of(world, actors, actor) else { continue };
        let state = world.resource::<Streaming>().runtime().world(actors.world());
        let detail = state.map_or(0, |state| state.level_detail(actor.level()));
        let marker =
            StreamedActor { id: actor.id(), handle: actor.handle(), world: actors.world(), detail };
        if is_reloading && reload::reuse(world, &tables, actors, actor, marker) {
            continue;
        }
        // The entity is on record before it has components, for their observers to look up.
        let entity = world.entity_allocator().alloc();
        world.resource_mut::<Streaming>().spawned.insert(marker.key(), entity);
        let transform = moves::local(actor, zero);
        let base: Base = (
            marker,
            Name::new(actor.name().to_owned()),
            transform,
            Visibility::default(),
            Properties::of(actor),
            Placed { parent, transform },
            Stored,
        );
        content::dress(world, entity, actor, base, parent);
        moves::watch_if_roaming(world, entity, actor);
        tables.dress(world, entity, actor);
        persist::bring_back(world, &tables, entity, actor);
    }
}

pub(crate) fn despawn(world: &mut World, actors: &Actors) {
    let tables = Mappings::of(world);
    for actor in actors {
        let key = (actors.world(), actor.handle());
        let Some(entity) = world.resource::<Streaming>().spawned.get(key) else { continue };
        moves::report(world, entity);
        persist::store(world, &tables, entity);
        let streaming = world.resource_mut::<Streaming>().into_inner();
        if actor.is_replaced() {
            streaming.spawned.entities.remove(&key);
            streaming.spawned.states.remove(&key);
            streaming.waiting.insert(actors.world(), entity, actor);
        } else {
            streaming.spawned.forget(key, entity);
            _ = world.try_despawn(entity);
        }
    }
}

pub(crate) fn update(world: &mut World, actors: &Actors) {
    let tables = Mappings::of(world);
    for actor in actors {
        let Some(entity) = entity_of(world, actors, actor.handle()) else { continue };
        tables.follow_properties(world, entity, actor);
        persist::follow_state(world, &tables, entity, actor);
        content::redress(world, entity, actor);
        if actor.was_moved() {
            place(world, actors, actor);
        }
    }
}

pub(crate) fn reparent(world: &mut World, actors: &Actors) {
    actors.iter().for_each(|actor| place(world, actors, actor));
}

/// Puts an entity where farfield has its actor, under the same parent.
pub(crate) fn place(world: &mut World, actors: &Actors, actor: &Actor) {
    let Some(entity) = entity_of(world, actors, actor.handle()) else { return };
    let Some(parent) = parent_of(world, actors, actor) else {
        world.despawn(entity);
        return;
    };
    let transform = moves::local(actor, world.resource::<Streaming>().zero);
    let mut entity = world.entity_mut(entity);
    if let Some(mut placed) = entity.get_mut::<Placed>() {
        *placed = Placed { parent, transform };
    }
    if let Some(mut own) = entity.get_mut::<Transform>() {
        own.set_if_neq(transform);
    }
    if entity.get::<ChildOf>().map(ChildOf::parent) != parent {
        match parent {
            Some(parent) => entity.insert(ChildOf(parent)),
            None => entity.remove::<ChildOf>(),
        };
    }
}

pub(crate) fn set_activated(world: &mut World, actors: &Actors, activated: bool) {
    for actor in actors {
        let Some(entity) = entity_of(world, actors, actor.handle()) else { continue };
        if activated {
            world.entity_mut(entity).insert(Activated);
        } else {
            world.entity_mut(entity).remove::<Activated>();
        }
    }
}

//! A reload despawns an actor that has changed, and spawns it again in the same frame. Its entity
//! waits in between, off the record, so that the game's components and children stay on it.

use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use farfield::{Actor, ActorId, Actors, WorldId};

use crate::actors::{self, Activated, StreamedActor};
use crate::mapping::Tables;
use crate::moves::{self, Roams};
use crate::streaming::Streaming;
use crate::{content, persist};

/// Each entity, with the actor that it was.
#[derive(Default)]
pub(crate) struct Waiting(HashMap<(WorldId, ActorId), (Entity, Actor)>);

impl Waiting {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn insert(&mut self, world: WorldId, entity: Entity, actor: &Actor) {
        self.0.insert((world, actor.id()), (entity, actor.clone()));
    }
}

/// Makes the entity that waits for this actor its own. Returns whether there was one.
pub(crate) fn reuse(
    world: &mut World,
    tables: &Tables,
    actors: &Actors,
    actor: &Actor,
    marker: StreamedActor,
) -> bool {
    let key = (actors.world(), actor.id());
    // What another class or tag mapped to cannot be told from what the game has added.
    let is_alike = |(entity, old): &&(Entity, Actor)| {
        old.class() == actor.class()
            && old.tags().eq(actor.tags())
            && world.get_entity(*entity).is_ok()
    };
    let Some(&(entity, _)) = world.resource::<Streaming>().waiting.0.get(&key).filter(is_alike)
    else {
        return false;
    };
    // While it is off the record, a component that goes with its property is not play's removal.
    let has_changed = tables.follow_properties(world, entity, actor);
    if world.get_entity(entity).is_err() {
        return false;
    }
    let streaming = world.resource_mut::<Streaming>().into_inner();
    streaming.waiting.0.remove(&key);
    streaming.spawned.insert(marker.key(), entity);
    let is_carried = streaming.spawned.carried.contains(&entity);

    world.entity_mut(entity).insert((marker, Name::new(actor.name().to_owned())));
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        // It is activated afresh.
        entity.remove::<(Activated, Roams)>();
    }
    moves::watch_if_roaming(world, entity, actor);
    if !is_carried {
        actors::place(world, actors, actor);
    }
    content::redress(world, entity, actor);
    if has_changed {
        tables.dress(world, entity, actor);
        persist::bring_back(world, tables, entity, actor);
    } else {
        persist::note_state(world, entity, actor);
    }
    true
}

/// At the end of a frame.
pub(crate) fn despawn_unclaimed(world: &mut World) {
    for (entity, _) in
        std::mem::take(&mut world.resource_mut::<Streaming>().waiting).0.into_values()
    {
        world.resource_mut::<Streaming>().spawned.carried.remove(&entity);
        _ = world.try_despawn(entity);
    }
}

//! Spawning an entity below another.

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::RelationshipHookMode;

use crate::room::keep_room;

/// Spawns a bundle at an entity that is only allocated. Observers may despawn either entity.
///
/// Bevy would link the two by commands that follow the observers' own. Those panic if the parent
/// has gone by then, and leave a dead entity among its children if the child has.
pub(crate) fn spawn_under<B: Bundle<Effect: NoBundleEffect>>(
    world: &mut World,
    entity: Entity,
    parent: Entity,
    bundle: B,
) {
    let mut new = world.spawn_empty_at(entity).expect("it is allocated, and not yet spawned");
    new.insert_with_relationship_hook_mode((bundle, ChildOf(parent)), RelationshipHookMode::Skip);
    link(world, entity, parent);
    keep_room::<(B, ChildOf)>(world, entity);
}

fn link(world: &mut World, entity: Entity, parent: Entity) {
    // If an observer has inserted a `ChildOf` of its own, Bevy has linked that.
    if world.get::<ChildOf>(entity) != Some(&ChildOf(parent)) {
        return;
    }
    let Ok(mut parent) = world.get_entity_mut(parent) else {
        world.despawn(entity);
        return;
    };
    match parent.get_mut::<Children>() {
        Some(children) if children.last() == Some(&entity) => {}
        Some(mut children) => children.collection_mut_risky().push(entity),
        None => _ = parent.insert(Children::from_collection_risky(vec![entity])),
    }
}

//! Actors as entities. The game may despawn any of them, so none is assumed to exist.

use std::sync::Arc;

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_math::{DVec3, Quat};
use bevy_mesh::Mesh3d;
use bevy_transform::components::Transform;
use farfield::{Actor, ActorHandle, ActorId};

use crate::assets::Part;
use crate::streaming::Streaming;

/// Marks the entity of an actor, which also has a `Name`, a `Transform` and perhaps a `ChildOf`.
///
/// An actor that draws one mesh has its `Mesh3d`. One that draws several has a child for each.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct StreamedActor {
    id: ActorId,
    handle: ActorHandle,
}

impl StreamedActor {
    /// Its id, which is the same in every spawn, run and cook.
    pub fn id(&self) -> ActorId {
        self.id
    }

    /// Its handle, by which [`Streaming`] gives its class, tags and properties.
    pub fn handle(&self) -> ActorHandle {
        self.handle
    }
}

/// Beside a `Mesh3d`: the package name of the material to draw it with, or none for the default.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
pub struct MaterialName(Option<Arc<str>>);

impl MaterialName {
    /// The name.
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

/// On an actor with physics, while the ground around it is there and it may be simulated.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(storage = "SparseSet")]
pub struct Activated;

fn transform(actor: &Actor) -> Transform {
    let (translation, rotation, scale) = actor.local_trs();
    let rotation = Quat::from_array(rotation);
    Transform { translation: translation.into(), rotation, scale: scale.into() }
}

fn drawn(part: Part) -> impl Bundle {
    (Mesh3d(part.mesh), MaterialName(part.material))
}

fn entity_of(world: &World, actor: ActorHandle) -> Option<Entity> {
    let entity = world.resource::<Streaming>().entity(actor)?;
    world.get_entity(entity).is_ok().then_some(entity)
}

pub(crate) fn spawn(world: &mut World, actors: &[Actor]) {
    let mut parts = Vec::new();
    for actor in actors {
        let parent = actor.parent().map(|parent| entity_of(world, parent));
        // The game despawned its parent, which would have taken it along.
        if parent == Some(None) {
            continue;
        }
        // The entity is on record before it has components, for their observers to look up.
        let entity = world.spawn_empty().id();
        let mut streaming = world.resource_mut::<Streaming>();
        streaming.entities.insert(actor.handle(), entity);
        let assets = actor.assets().filter_map(|asset| streaming.assets.get(&asset.handle()));
        parts.extend(assets.flat_map(|asset| asset.parts()).cloned());

        let marker = StreamedActor { id: actor.id(), handle: actor.handle() };
        let common = (marker, Name::new(actor.name().to_owned()), transform(actor));
        let only_part = if parts.len() == 1 { parts.pop() } else { None };
        let mut new = world.entity_mut(entity);
        match (parent.flatten(), only_part) {
            (None, None) => new.insert(common),
            (None, Some(part)) => new.insert((common, drawn(part))),
            (Some(parent), None) => new.insert((common, ChildOf(parent))),
            (Some(parent), Some(part)) => new.insert((common, ChildOf(parent), drawn(part))),
        };
        for part in parts.drain(..) {
            if world.get_entity(entity).is_ok() {
                world.spawn((drawn(part), ChildOf(entity)));
            }
        }
    }
}

pub(crate) fn despawn(world: &mut World, actors: &[Actor]) {
    for actor in actors {
        if let Some(entity) = entity_of(world, actor.handle()) {
            world.despawn(entity);
        }
        world.resource_mut::<Streaming>().entities.remove(&actor.handle());
    }
}

pub(crate) fn update(world: &mut World, actors: &[Actor]) {
    place(world, actors.iter().filter(|actor| actor.was_moved()));
}

fn place<'a>(world: &mut World, actors: impl Iterator<Item = &'a Actor>) {
    for actor in actors {
        let entity = entity_of(world, actor.handle());
        if let Some(mut place) = entity.and_then(|entity| world.get_mut::<Transform>(entity)) {
            place.set_if_neq(transform(actor));
        }
    }
}

pub(crate) fn reparent(world: &mut World, actors: &[Actor]) {
    for actor in actors {
        let Some(entity) = entity_of(world, actor.handle()) else { continue };
        let parent = actor.parent().map(|parent| entity_of(world, parent));
        let mut entity = world.entity_mut(entity);
        match parent {
            None => _ = entity.remove::<ChildOf>(),
            Some(Some(parent)) => _ = entity.insert(ChildOf(parent)),
            Some(None) => entity.despawn(),
        }
    }
    place(world, actors.iter());
}

pub(crate) fn set_activated(world: &mut World, actors: &[Actor], activated: bool) {
    for actor in actors {
        let Some(entity) = entity_of(world, actor.handle()) else { continue };
        if activated {
            world.entity_mut(entity).insert(Activated);
        } else {
            world.entity_mut(entity).remove::<Activated>();
        }
    }
}

/// Moves the root of every tree that has an actor or a viewer in it, once.
pub(crate) fn shift(world: &mut World, offset: [f64; 3]) {
    let streaming = world.resource::<Streaming>();
    let parent = |entity: &Entity| world.get::<ChildOf>(*entity).map(ChildOf::parent);
    let entities = streaming.entities.values().chain(streaming.viewers.keys());
    let roots: EntityHashSet =
        entities.filter_map(|&entity| std::iter::successors(Some(entity), parent).last()).collect();
    for root in roots {
        if let Some(mut place) = world.get_mut::<Transform>(root) {
            place.translation = (place.translation.as_dvec3() + DVec3::from(offset)).as_vec3();
        }
    }
}

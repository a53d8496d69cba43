//! Tells farfield where the game has put actors' entities.
//!
//! Bevy finds what has changed only by looking at every entity. So each frame looks at those whose
//! place decides something, and the rest wait until they are despawned or saved.

use bevy_animation::AnimationTargetId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bevy_math::{DVec3, Quat};
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;
use farfield::Actor;

use crate::actors::StreamedActor;
use crate::frame::run;
use crate::messages;
use crate::streaming::Streaming;

/// Ends the walk up a hierarchy that the game has made a ring of.
const MOST_ANCESTORS: usize = 10_000;

/// Keeps this actor's moves out of farfield, so that it comes back where it was before: for one
/// that only bobs or spins.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Clone, Debug, Default, no_auto_register)]
pub struct UnsavedTransform;

/// Where farfield knows an actor to be.
#[derive(Component)]
pub(crate) struct Placed {
    /// The nearest actor above it.
    pub(crate) parent: Option<Entity>,
    /// To that, or else to the origin.
    pub(crate) transform: Transform,
}

/// On an actor that is mobile or has physics.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Roams;

pub(crate) fn watch_if_roaming(world: &mut World, entity: Entity, actor: &Actor) {
    if (actor.is_mobile() || actor.has_physics())
        && let Ok(mut entity) = world.get_entity_mut(entity)
    {
        entity.insert(Roams);
    }
}

/// An actor's transform to its parent, or for a root to `origin`.
pub(crate) fn local(actor: &Actor, origin: DVec3) -> Transform {
    let (translation, rotation, scale) = actor.transform().to_trs();
    let from = if actor.parent().is_some() { DVec3::ZERO } else { origin };
    Transform {
        translation: (DVec3::from(translation) - from).as_vec3(),
        rotation: Quat::from_array(rotation.map(|part| part as f32)),
        scale: DVec3::from(scale).as_vec3(),
    }
}

type Actors<'w, 's, D> = Query<'w, 's, D, (With<Placed>, Allow<Disabled>)>;

pub(crate) fn note_new_parent(
    inserted: On<Insert, ChildOf>,
    actors: Actors<(&ChildOf, &Placed)>,
    streaming: Option<ResMut<Streaming>>,
) {
    if let (Ok((child_of, placed)), Some(mut streaming)) = (actors.get(inserted.entity), streaming)
        && placed.parent != Some(child_of.parent())
    {
        streaming.spawned.reparented.push(inserted.entity);
    }
}

pub(crate) fn note_lost_parent(
    removed: On<Remove, ChildOf>,
    actors: Actors<()>,
    streaming: Option<ResMut<Streaming>>,
) {
    if let Some(mut streaming) = streaming.filter(|_| actors.contains(removed.entity)) {
        streaming.spawned.reparented.push(removed.entity);
    }
}

/// Once a frame.
pub(crate) fn report_roaming(world: &mut World) {
    let mut moved = run(world.run_system_cached(changed::<With<Roams>>));
    moved.extend(&world.resource::<Streaming>().spawned.carried);
    moved.into_iter().for_each(|entity| report(world, entity));
}

pub(crate) fn report_all(world: &mut World) {
    report_roaming(world);
    let moved = run(world.run_system_cached(changed::<Without<Roams>>));
    moved.into_iter().for_each(|entity| report(world, entity));
}

type Moved<F> = (Changed<Transform>, F, Allow<Disabled>);

fn changed<F: QueryFilter>(actors: Query<(Entity, &Transform, &Placed), Moved<F>>) -> Vec<Entity> {
    let moved = actors.iter().filter(|(_, now, placed)| **now != placed.transform);
    moved.map(|(entity, ..)| entity).collect()
}

/// Also says whether there is an entity of the game's own directly above it.
fn find_place(world: &World, entity: EntityRef<'_>) -> Option<(Placed, bool)> {
    let mut place = Placed { parent: None, transform: *entity.get()? };
    let (mut below, mut is_carried) = (entity, false);
    for _ in 0..MOST_ANCESTORS {
        let parent = below.get::<ChildOf>().and_then(|it| world.get_entity(it.parent()).ok());
        let Some(parent) = parent else { return Some((place, is_carried)) };
        if parent.contains::<StreamedActor>() {
            return Some((Placed { parent: Some(parent.id()), ..place }, is_carried));
        }
        place.transform = parent.get::<Transform>().copied().unwrap_or_default() * place.transform;
        (below, is_carried) = (parent, true);
    }
    None
}

/// Reports an actor's parent and transform, if they are not what farfield knows.
pub(crate) fn report(world: &mut World, entity: Entity) {
    let Ok(found) = world.get_entity(entity) else { return };
    let Some((&actor, known)) = found.get::<StreamedActor>().zip(found.get::<Placed>()) else {
        return;
    };
    let Some((place, is_carried)) = find_place(world, found) else { return };
    let was_carried = world.resource::<Streaming>().spawned.carried.contains(&entity);
    let is_reparented = place.parent != known.parent;
    let is_unsaved = || {
        let is_animated = found.contains::<AnimationTargetId>() && !found.contains::<Roams>();
        is_animated || found.contains::<UnsavedTransform>()
    };
    let is_news = is_reparented || (place.transform != known.transform && !is_unsaved());
    // A transform that is not finite tends to stay so, and is an error only once.
    let was_finite = known.transform.is_finite();
    if is_carried != was_carried {
        let carried = &mut world.resource_mut::<Streaming>().into_inner().spawned.carried;
        _ = if is_carried { carried.insert(entity) } else { carried.remove(&entity) };
    }
    if !is_news {
        return;
    }

    let parent = place.parent.and_then(|parent| world.get::<StreamedActor>(parent));
    if parent.is_some_and(|parent| parent.world() != actor.world()) {
        tracing::warn!("an actor cannot go below one of another world, and is put back");
        return put_back(world, entity);
    }
    let parent = parent.map(StreamedActor::handle);
    let streaming = world.resource_mut::<Streaming>().into_inner();
    let Transform { translation, rotation, scale } = place.transform;
    let from = if parent.is_some() { DVec3::ZERO } else { streaming.zero };
    let transform = farfield::Transform::from_trs(
        (from + translation.as_dvec3()).into(),
        rotation.as_dquat().to_array(),
        scale.as_dvec3().into(),
    );
    let Some(state) = streaming.world_of_mut(&actor) else { return };
    let mut report = state.report();
    if is_reparented && let Err(refusal) = report.parent(actor.handle(), parent) {
        put_back(world, entity);
        return messages::report(world, refusal);
    }
    let result = report.transforms([(actor.handle(), transform)]);
    if let Some(mut known) = world.get_mut::<Placed>(entity) {
        *known = place;
    }
    messages::report_all(world, result.err().filter(|_| was_finite));
}

/// Undoes a change of parent. Left there, the entity would go when that parent is unloaded, and its
/// actor would count as destroyed.
fn put_back(world: &mut World, entity: Entity) {
    let Some(&Placed { parent, transform }) = world.get(entity) else { return };
    let parent = parent.filter(|&parent| world.get_entity(parent).is_ok());
    let mut entity = world.entity_mut(entity);
    match parent {
        Some(parent) => entity.insert((transform, ChildOf(parent))),
        None => entity.insert(transform).remove::<ChildOf>(),
    };
}

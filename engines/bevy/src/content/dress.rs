//! Gives an actor's entity what its assets and properties call for. An observer may despawn any
//! entity at any step.

use std::hash::{BuildHasher, Hash, Hasher};

use bevy_camera::primitives::Aabb;
use bevy_camera::visibility::{DynamicSkinnedMeshBounds, NoAutoAabb, Visibility};
use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use bevy_math::DMat3;
use bevy_mesh::Mesh3d;
use bevy_mesh::morph::{MeshMorphWeights, MorphWeights};
use bevy_mesh::skinning::SkinnedMesh;
use bevy_platform::hash::FixedHasher;
use bevy_transform::components::Transform;
use farfield::{Actor, AssetHandle, ValueRef};

use super::api::{MaterialName, StreamedCollision, StreamedTiles};
use super::looks::{self, LookKey};
use super::mesh::Shape;
use super::store::{Content, content};
use super::{CHUNK, COLLISION, MODEL, lights, morph, rig, tiles};
use crate::actors::Base;
use crate::hierarchy::spawn_under;
use crate::room::keep_room;

/// The starts of the keys of the properties that bear on content.
const PREFIXES: [&str; 5] = ["camera.", "light.", "morph.", "rig.", "tiled."];

/// Hashes of what an actor was dressed from.
#[derive(Component, Clone, Copy, PartialEq)]
pub(super) struct Dressed {
    assets: u64,
    /// Those that bear on content, if it has any.
    properties: Option<u64>,
    is_mirrored: bool,
}

/// Marks an entity that is no actor, but a part of its parent.
#[derive(Component)]
pub(super) struct Piece;

/// All of a draw call but its material. The bounds are given, so Bevy need not read the vertices.
pub(super) type Drawn = (Mesh3d, Aabb, NoAutoAabb, MaterialName);

/// What else an entity gets along with a bundle.
pub(super) enum Seat {
    /// It is to be spawned as an actor, perhaps with a parent.
    Actor((Base, Dressed), Option<Entity>),
    /// It is to be spawned as a part of this actor.
    Piece(Entity, Transform),
    /// It is there already.
    Spawned,
}

impl Seat {
    pub(super) fn fill<B: Bundle<Effect: NoBundleEffect>>(
        self,
        world: &mut World,
        entity: Entity,
        bundle: B,
    ) {
        match self {
            Self::Actor(base, None) => {
                world.spawn_at(entity, (base, bundle)).expect("the entity is only allocated");
                keep_room::<(Base, Dressed, B)>(world, entity);
            }
            Self::Actor(base, Some(parent)) => spawn_under(world, entity, parent, (base, bundle)),
            Self::Piece(actor, place) => {
                spawn_under(world, entity, actor, (Piece, place, Visibility::Inherited, bundle));
            }
            Self::Spawned => insert(world, entity, bundle),
        }
    }
}

pub(super) fn insert(world: &mut World, entity: Entity, bundle: impl Bundle) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.insert(bundle);
    }
}

pub(super) fn remove<B: Bundle>(world: &mut World, entity: Entity) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.remove::<B>();
    }
}

/// An entity for a [`Seat::Piece`], unless the actor is gone.
pub(super) fn new_piece(world: &mut World, actor: Entity) -> Option<Entity> {
    world.get_entity(actor).is_ok().then(|| world.entity_allocator().alloc())
}

pub(super) fn assets_of(actor: &Actor, kind: farfield::Kind) -> impl Iterator<Item = AssetHandle> {
    actor.assets().filter(move |asset| asset.kind() == kind).map(farfield::Asset::handle)
}

pub(super) fn number(actor: &Actor, key: &str) -> Option<f32> {
    Some(actor.property(key)?.as_f64()? as f32).filter(|number| number.is_finite())
}

/// A property that is a list of just so many items.
pub(super) fn list<T, const N: usize>(
    actor: &Actor,
    key: &str,
    read: impl Fn(ValueRef<'_>) -> Option<T>,
) -> Option<[T; N]> {
    let ValueRef::List(items) = actor.property(key)? else { return None };
    items.iter().map(read).collect::<Option<Vec<T>>>()?.try_into().ok()
}

impl Dressed {
    fn of(actor: &Actor) -> Self {
        let counts = |(key, _): &(&str, _)| PREFIXES.iter().any(|start| key.starts_with(start));
        let properties = actor.properties().filter(counts).map(|(key, value)| {
            let mut hasher = FixedHasher.build_hasher();
            key.hash(&mut hasher);
            hash(value, &mut hasher);
            hasher.finish()
        });
        let mut assets = FixedHasher.build_hasher();
        actor.assets().for_each(|asset| asset.handle().hash(&mut assets));
        let [x, y, z, _] = actor.world_transform().cols();
        Self {
            assets: assets.finish(),
            // Their order changes when play sets one.
            properties: properties.reduce(u64::wrapping_add),
            is_mirrored: DMat3::from_cols_array_2d(&[x, y, z]).determinant() < 0.0,
        }
    }
}

fn hash(value: ValueRef<'_>, hasher: &mut impl Hasher) {
    match value {
        ValueRef::List(items) => items.iter().for_each(|item| hash(item, hasher)),
        _ => (value.as_bool(), value.as_f64().map(f64::to_bits), value.as_str()).hash(hasher),
    }
}

/// Spawns an actor at an entity that is only allocated.
pub(crate) fn dress(
    world: &mut World,
    entity: Entity,
    actor: &Actor,
    base: Base,
    parent: Option<Entity>,
) {
    let dressed = Dressed::of(actor);
    put_on(world, entity, actor, dressed, Seat::Actor((base, dressed), parent));
}

/// Follows a change to an actor's assets or properties, if it bears on its content.
pub(crate) fn redress(world: &mut World, entity: Entity, actor: &Actor) {
    let new = Dressed::of(actor);
    let Some(old) = world.get_mut::<Dressed>(entity).and_then(|mut it| it.replace_if_neq(new))
    else {
        return;
    };
    lights::take_off(world, entity, actor);
    let has_tiles = world.get::<StreamedTiles>(entity).is_some();
    if has_tiles || (old.assets, old.is_mirrored) != (new.assets, new.is_mirrored) {
        take_off(world, entity);
        return put_on(world, entity, actor, new, Seat::Spawned);
    }
    morph::follow_properties(world, entity, actor);
    rig::follow_properties(world, entity, actor);
    lights::dress(world, entity, actor);
}

/// Removes what its assets gave an entity, but for its rig.
fn take_off(world: &mut World, entity: Entity) {
    for child in world.get::<Children>(entity).map(|it| it.to_vec()).unwrap_or_default() {
        if world.get::<Piece>(child).is_some() {
            world.despawn(child);
        }
    }
    // With no name, a mesh is the game's own.
    if world.get::<MaterialName>(entity).is_some() {
        remove::<(Drawn, MeshMorphWeights, SkinnedMesh, DynamicSkinnedMeshBounds)>(world, entity);
        content(world).settings.hooks.clone().iter().for_each(|hook| hook.take_off(world, entity));
    }
    remove::<(MorphWeights, StreamedCollision, StreamedTiles)>(world, entity);
}

fn put_on(world: &mut World, entity: Entity, actor: &Actor, dressed: Dressed, seat: Seat) {
    let deformed = draw_models(world, entity, actor, dressed.is_mirrored, seat);
    if dressed.properties.is_some() || !deformed.is_empty() {
        morph::dress(world, entity, actor, &deformed);
        rig::dress(world, entity, actor, &deformed);
        lights::dress(world, entity, actor);
    }
    if actor.assets().all(|asset| asset.kind() == MODEL) {
        return;
    }
    assets_of(actor, CHUNK).for_each(|chunk| tiles::dress(world, entity, actor, chunk));
    for (index, asset) in assets_of(actor, COLLISION).enumerate() {
        let Some(collision) = content(world).collisions.get(&asset).cloned() else { continue };
        if index == 0 {
            insert(world, entity, collision);
        } else if let Some(piece) = new_piece(world, entity) {
            Seat::Piece(entity, Transform::IDENTITY).fill(world, piece, collision);
        }
    }
}

/// Returns the entities whose meshes have joints or morph targets.
fn draw_models(
    world: &mut World,
    entity: Entity,
    actor: &Actor,
    mirrored: bool,
    seat: Seat,
) -> Vec<(Entity, Shape)> {
    let content = world.resource::<Content>();
    let parts = assets_of(actor, MODEL).filter_map(|model| content.models.get(&model)).flatten();
    let mut parts = parts
        .filter_map(|part| Some((part.clone(), content.meshes.get(&part.mesh)?.shape.clone())));
    // Most actors have one, and need no list.
    let (first, rest) = (parts.next(), parts.collect::<Vec<_>>());
    let mut seat = Some(seat);
    if let Some(seat) = seat.take_if(|_| first.is_none() || !rest.is_empty()) {
        seat.fill(world, entity, ());
    }
    let mut deformed = Vec::new();
    for (part, shape) in first.into_iter().chain(rest) {
        let (wearer, seat) = match seat.take() {
            Some(seat) => (entity, seat),
            None => match new_piece(world, entity) {
                Some(piece) => (piece, Seat::Piece(entity, Transform::IDENTITY)),
                None => break,
            },
        };
        if shape.needs != Default::default() {
            deformed.push((wearer, shape.clone()));
        }
        let drawn = (Mesh3d(shape.handle), shape.bounds, NoAutoAabb, part.name);
        looks::wear(world, LookKey { paint: part.paint, mirrored })
            .put_on(world, wearer, seat, drawn);
    }
    deformed
}

//! Collision, as plain data for any physics engine.

use std::sync::Arc;

use bevy_asset::{Asset, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_reflect::TypePath;
use farfield::AssetHandle;
use farfield::content::{Collision, CollisionShape as Cooked};
use farfield::loader::{BoxError, Package};

use super::store::{self, content};

/// A shape for physics, in its entity's own space. Clones share their points.
#[derive(Asset, TypePath, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum CollisionShape {
    /// A box along the axes.
    Box {
        /// Its middle.
        center: Vec3,
        /// From its middle to its faces.
        half_size: Vec3,
    },
    /// A ball.
    Sphere {
        /// Its middle.
        center: Vec3,
        /// Its radius.
        radius: f32,
    },
    /// The hull of two balls.
    Capsule {
        /// Their middles.
        ends: [Vec3; 2],
        /// Their radii, which differ if it tapers.
        radii: [f32; 2],
    },
    /// The hull of two discs that face each other.
    Cylinder {
        /// Their middles.
        ends: [Vec3; 2],
        /// Their radii, which differ if it tapers.
        radii: [f32; 2],
    },
    /// A convex solid.
    Hull {
        /// Its corners.
        points: Arc<[Vec3]>,
        /// Its faces, counter-clockwise from outside.
        triangles: Arc<[[u32; 3]]>,
    },
    /// Any triangles. They have no inside.
    Mesh {
        /// Their corners.
        points: Arc<[Vec3]>,
        /// At least one.
        triangles: Arc<[[u32; 3]]>,
    },
}

/// On an actor that has collision. Make your physics engine's collider when it is inserted.
/// An actor with several shapes has a child for each but the first.
#[derive(Component, Clone, Debug)]
#[component(immutable)]
pub struct StreamedCollision {
    shape: CollisionShape,
    handle: Option<Handle<CollisionShape>>,
    is_trigger: bool,
}

impl StreamedCollision {
    /// Its geometry.
    pub fn shape(&self) -> &CollisionShape {
        &self.shape
    }

    /// The same as an asset, which all actors of that shape share: a key for sharing colliders,
    /// whose `AssetEvent`s say when to drop them. An app with no `AssetPlugin` has none.
    pub fn handle(&self) -> Option<&Handle<CollisionShape>> {
        self.handle.as_ref()
    }

    /// Whether it only detects what enters it, and stops nothing.
    pub fn is_trigger(&self) -> bool {
        self.is_trigger
    }
}

pub(super) fn prepare(package: &Package) -> Result<StreamedCollision, BoxError> {
    let collision = Collision::parse(package.bytes())?;
    let shape = match collision.shape() {
        Cooked::Box { center, half_size } => {
            CollisionShape::Box { center: center.into(), half_size: half_size.into() }
        }
        Cooked::Sphere { center, radius } => {
            CollisionShape::Sphere { center: center.into(), radius }
        }
        Cooked::Capsule { ends, radii } => {
            CollisionShape::Capsule { ends: ends.map(Vec3::from), radii }
        }
        Cooked::Cylinder { ends, radii } => {
            CollisionShape::Cylinder { ends: ends.map(Vec3::from), radii }
        }
        Cooked::Hull(surface) => CollisionShape::Hull {
            points: surface.points().map(Vec3::from).collect(),
            triangles: surface.triangles().collect(),
        },
        Cooked::Mesh(surface) => CollisionShape::Mesh {
            points: surface.points().map(Vec3::from).collect(),
            triangles: surface.triangles().collect(),
        },
        _ => return Err("its shape needs a newer bevy_farfield".into()),
    };
    Ok(StreamedCollision { shape, handle: None, is_trigger: collision.is_trigger() })
}

pub(super) fn upload(world: &mut World, asset: &farfield::Asset, mut collision: StreamedCollision) {
    if world.contains_resource::<Assets<CollisionShape>>() {
        collision.handle = Some(store::add(world, collision.shape.clone()));
    }
    content(world).collisions.insert(asset.handle(), collision);
}

pub(super) fn release(world: &mut World, collision: AssetHandle) -> Option<()> {
    let StreamedCollision { shape, handle, .. } = content(world).collisions.remove(&collision)?;
    drop(handle.and_then(|handle| store::take(world, &handle)));
    store::discard(world, Some(shape));
    Some(())
}

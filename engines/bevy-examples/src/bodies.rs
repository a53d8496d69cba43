//! Joins farfield to Avian: collision becomes colliders, and bodies move only while they have ground.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_farfield::{Activated, CollisionShape, StreamedCollision};

/// Adds Avian. farfield itself keeps each body's `Transform` when its level unloads.
pub fn plugin(app: &mut App) {
    app.add_plugins(PhysicsPlugins::default());
    app.add_observer(add_collider);
    app.add_observer(|added: On<Add, Activated>, mut commands: Commands| {
        // Damping stops balls from rolling for ever.
        commands.entity(added.entity).try_insert((RigidBody::Dynamic, AngularDamping(3.0)));
    });
    // Unlike a disabled body, a static one still holds up those that lie on it.
    app.add_observer(|removed: On<Remove, Activated>, mut commands: Commands| {
        commands.entity(removed.entity).try_insert(RigidBody::Static);
    });
}

fn add_collider(
    inserted: On<Insert, StreamedCollision>,
    collisions: Query<&StreamedCollision>,
    parents: Query<&ChildOf>,
    mut commands: Commands,
) {
    let Ok(collision) = collisions.get(inserted.entity) else { return };
    let Some(collider) = collider(collision.shape()) else { return };
    commands.entity(parents.root_ancestor(inserted.entity)).try_insert_if_new(RigidBody::Static);
    let mut entity = commands.entity(inserted.entity);
    entity.try_insert(collider).try_insert_if(Sensor, || collision.is_trigger());
}

fn collider(shape: &CollisionShape) -> Option<Collider> {
    let placed = |at: Vec3, turn: Quat, shape| Collider::compound(vec![(at, turn, shape)]);
    Some(match shape {
        CollisionShape::Box { center, half_size } => {
            let size = 2.0 * *half_size;
            placed(*center, Quat::IDENTITY, Collider::cuboid(size.x, size.y, size.z))
        }
        CollisionShape::Sphere { center, radius } => {
            placed(*center, Quat::IDENTITY, Collider::sphere(*radius))
        }
        // Avian's capsules and cylinders do not taper.
        CollisionShape::Capsule { ends: [a, b], radii } => {
            Collider::capsule_endpoints(radii[0].max(radii[1]), *a, *b)
        }
        CollisionShape::Cylinder { ends: [a, b], radii } => {
            let turn = Quat::from_rotation_arc(Vec3::Y, (*b - *a).try_normalize()?);
            placed(a.midpoint(*b), turn, Collider::cylinder(radii[0].max(radii[1]), a.distance(*b)))
        }
        CollisionShape::Hull { points, .. } => Collider::convex_hull(points.to_vec())?,
        CollisionShape::Mesh { points, triangles } => {
            let smooth = TrimeshFlags::FIX_INTERNAL_EDGES;
            Collider::try_trimesh_with_config(points.to_vec(), triangles.to_vec(), smooth).ok()?
        }
        _ => return None,
    })
}

//! Shapes for physics.

use farfield::content::{Collision, CollisionShape, Surface};

use self::farfield_collision_shape::*;
use super::*;

/// Which fields of a collision are set. Later versions may add more.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_collision_shape {
    /// A box along the axes: `center` and `half_size`.
    #[default]
    FARFIELD_COLLISION_BOX = 0,
    /// `center` and `radius`.
    FARFIELD_COLLISION_SPHERE = 1,
    /// The hull of two balls: `ends` and `end_radii`.
    FARFIELD_COLLISION_CAPSULE = 2,
    /// The hull of two discs that face each other: `ends` and `end_radii`.
    FARFIELD_COLLISION_CYLINDER = 3,
    /// A convex solid: `points`, and `triangles` that are counter-clockwise from outside.
    FARFIELD_COLLISION_HULL = 4,
    /// Any `points` and `triangles`. They have no inside.
    FARFIELD_COLLISION_MESH = 5,
}

/// The shape that an actor has for physics, in its own space. Every number is finite.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_collision {
    /// Which of the fields after `max` are set. The others are zero.
    pub shape: farfield_collision_shape,
    /// It only detects what enters it, and stops nothing.
    pub is_trigger: bool,
    /// The lowest corner of the box around it.
    pub min: [f32; 3],
    /// The highest.
    pub max: [f32; 3],
    /// Its middle.
    pub center: [f32; 3],
    /// From its middle to its faces.
    pub half_size: [f32; 3],
    /// Its radius.
    pub radius: f32,
    /// The middles of its ends.
    pub ends: [[f32; 3]; 2],
    /// The radii of its ends, which differ if it tapers.
    pub end_radii: [f32; 2],
    /// Three numbers for each point.
    pub points: *const f32,
    /// How many points it has.
    pub point_count: usize,
    /// Three indices for each triangle, all below `point_count`.
    pub triangles: *const u32,
    /// How many triangles it has.
    pub triangle_count: usize,
}

/// Checks and reads a collision shape. It does not test that a hull is convex.
///
/// The result is lent until this function next succeeds on this thread, and points into `bytes`.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_collision_read(
    bytes: *const c_void,
    byte_count: usize,
    out_collision: *mut *const farfield_collision,
) -> farfield_status {
    let names = ["farfield_collision_read", "out_collision"];
    read(names, (bytes, byte_count), out_collision, |bytes, _| {
        let collision = Collision::parse(bytes)?;
        let ([min, max], is_trigger) = (collision.bounds(), collision.is_trigger());
        let of = |shape| farfield_collision { shape, is_trigger, min, max, ..Default::default() };
        let with_surface = |shape, surface: Surface<'_>| farfield_collision {
            points: surface.point_bytes().as_ptr().cast(),
            point_count: surface.points().len(),
            triangles: surface.triangle_bytes().as_ptr().cast(),
            triangle_count: surface.triangles().len(),
            ..of(shape)
        };
        Ok(match collision.shape() {
            CollisionShape::Box { center, half_size } => {
                farfield_collision { center, half_size, ..of(FARFIELD_COLLISION_BOX) }
            }
            CollisionShape::Sphere { center, radius } => {
                farfield_collision { center, radius, ..of(FARFIELD_COLLISION_SPHERE) }
            }
            CollisionShape::Capsule { ends, radii } => {
                farfield_collision { ends, end_radii: radii, ..of(FARFIELD_COLLISION_CAPSULE) }
            }
            CollisionShape::Cylinder { ends, radii } => {
                farfield_collision { ends, end_radii: radii, ..of(FARFIELD_COLLISION_CYLINDER) }
            }
            CollisionShape::Hull(surface) => with_surface(FARFIELD_COLLISION_HULL, surface),
            CollisionShape::Mesh(surface) => with_surface(FARFIELD_COLLISION_MESH, surface),
            other => return Err(unsupported(other)),
        })
    })
}

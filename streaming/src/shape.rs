//! The regions that volumes fill.

use std::array::from_fn;
use std::sync::Arc;

use crate::error::{check_amount, check_vector};
use crate::hull::Hull;
use crate::vector::{self, Vec3};
use crate::{Aabb, Error};

/// A convex region. Its surface belongs to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    solid: Solid,
    bounds: Aabb,
}

#[derive(Clone, Debug, PartialEq)]
enum Solid {
    Aabb,
    Cuboid { center: Vec3, half_size: Vec3, rotation: [f64; 4] },
    Sphere { center: Vec3, radius: f64 },
    Convex(Arc<Hull>),
}

/// The arguments that a [`Shape`] was made from, for storing or drawing it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Form<'a> {
    /// From [`Shape::aabb`].
    Aabb(Aabb),
    /// From [`Shape::cuboid`].
    Cuboid {
        /// The middle of the box.
        center: [f64; 3],
        /// Half its length along each of its own axes.
        half_size: [f64; 3],
        /// A quaternion, as x, y, z, w.
        rotation: [f64; 4],
    },
    /// From [`Shape::sphere`].
    Sphere {
        /// The middle of the sphere.
        center: [f64; 3],
        /// Its radius.
        radius: f64,
    },
    /// From [`Shape::convex`].
    Convex(&'a [[f64; 3]]),
}

impl Shape {
    /// An axis-aligned box, which must be [valid](Aabb::is_valid).
    pub fn aabb(bounds: Aabb) -> Result<Shape, Error> {
        bounds.check("a box")?;
        Ok(Self { solid: Solid::Aabb, bounds })
    }

    /// A box turned about its centre by a quaternion (x, y, z, w) of any length but zero.
    pub fn cuboid(
        center: [f64; 3],
        half_size: [f64; 3],
        rotation: [f64; 4],
    ) -> Result<Shape, Error> {
        check_vector("a box's centre", center)?;
        half_size.iter().try_for_each(|&half| check_amount("a box's half size", half))?;
        if !rotation.iter().map(|c| c * c).sum::<f64>().is_normal() {
            return Err(Error::invalid(format!(
                "a box's rotation must be a finite quaternion other than zero, not {rotation:?}"
            )));
        }
        let axes = axes(rotation);
        let reach = from_fn(|i| (0..3).map(|axis| axes[axis][i].abs() * half_size[axis]).sum());
        let bounds = Aabb::point(center).grown(reach);
        Ok(Self { solid: Solid::Cuboid { center, half_size, rotation }, bounds })
    }

    /// A sphere.
    pub fn sphere(center: [f64; 3], radius: f64) -> Result<Shape, Error> {
        check_vector("a sphere's centre", center)?;
        check_amount("a sphere's radius", radius)?;
        let bounds = Aabb::point(center).grown([radius; 3]);
        Ok(Self { solid: Solid::Sphere { center, radius }, bounds })
    }

    /// The convex hull of `points`, which may repeat or lie inside it, but not all in one plane.
    pub fn convex(points: &[[f64; 3]]) -> Result<Shape, Error> {
        points.iter().try_for_each(|&point| check_vector("a convex shape's point", point))?;
        let bounds = points.iter().map(|&point| Aabb::point(point)).reduce(|a, b| a.union(b));
        match bounds.zip(Hull::new(points)) {
            Some((bounds, hull)) => Ok(Self { solid: Solid::Convex(Arc::new(hull)), bounds }),
            None => Err(Error::invalid(format!(
                "a convex shape needs four points that are not in one plane, and its {} enclose nothing",
                points.len()
            ))),
        }
    }

    /// What the shape was made from. Passing that back makes an equal shape.
    pub fn form(&self) -> Form<'_> {
        match self.solid {
            Solid::Aabb => Form::Aabb(self.bounds),
            Solid::Cuboid { center, half_size, rotation } => {
                Form::Cuboid { center, half_size, rotation }
            }
            Solid::Sphere { center, radius } => Form::Sphere { center, radius },
            Solid::Convex(ref hull) => Form::Convex(hull.points()),
        }
    }

    /// The triangles that bound a [convex](Self::convex) shape, counter-clockwise from outside.
    /// Other shapes have none.
    pub fn hull_faces(&self) -> impl Iterator<Item = [[f64; 3]; 3]> {
        let hull = if let Solid::Convex(hull) = &self.solid { Some(hull) } else { None };
        hull.into_iter().flat_map(|hull| hull.faces())
    }

    /// The smallest axis-aligned box around the shape.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// Whether `point` is inside or on the surface.
    pub fn contains(&self, point: [f64; 3]) -> bool {
        self.bounds.contains(point)
            && match self.solid {
                Solid::Aabb => true,
                Solid::Cuboid { center, half_size, rotation } => {
                    let offset = vector::sub(point, center);
                    let within = |(&axis, half)| vector::dot(offset, axis).abs() <= half;
                    axes(rotation).iter().zip(half_size).all(within)
                }
                Solid::Sphere { center, radius } => {
                    vector::length(vector::sub(point, center)) <= radius
                }
                Solid::Convex(ref hull) => hull.contains(point),
            }
    }

    /// False only if no point of `region` is in the shape. It may be true of a region that just
    /// misses an edge, by less than the region's own size.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn may_touch(&self, region: &Aabb) -> bool {
        let Some(region) = self.bounds.intersection(region) else { return false };
        match self.solid {
            Solid::Aabb => true,
            Solid::Cuboid { center, half_size, rotation } => {
                axes(rotation).iter().zip(half_size).all(|(&axis, half)| {
                    let along =
                        region.corners().map(|at| vector::dot(vector::sub(at, center), axis));
                    !along.iter().all(|&at| at > half) && !along.iter().all(|&at| at < -half)
                })
            }
            Solid::Sphere { center, radius } => region.distance_to(center) <= radius,
            Solid::Convex(ref hull) => !hull.excludes(region.corners()),
        }
    }
}

/// Where a quaternion takes the X, Y and Z axes.
fn axes([x, y, z, w]: [f64; 4]) -> [Vec3; 3] {
    let s = 2.0 / (x * x + y * y + z * z + w * w);
    [
        [1.0 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)],
        [s * (x * y - z * w), 1.0 - s * (x * x + z * z), s * (y * z + x * w)],
        [s * (x * z + y * w), s * (y * z - x * w), 1.0 - s * (x * x + y * y)],
    ]
}

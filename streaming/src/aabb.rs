//! Axis-aligned boxes.

use std::array::from_fn;

use crate::Error;
use crate::vector::{self, Vec3, larger, smaller};

/// An axis-aligned box in metres. Its faces belong to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    min: Vec3,
    max: Vec3,
}

impl Aabb {
    /// The box between two corners. They are not checked here; see [`is_valid`](Self::is_valid).
    #[inline]
    pub const fn new(min: [f64; 3], max: [f64; 3]) -> Self {
        Self { min, max }
    }

    /// The box that holds only `point`.
    #[inline]
    pub const fn point(point: [f64; 3]) -> Self {
        Self::new(point, point)
    }

    /// The lowest corner.
    #[inline]
    pub const fn min(&self) -> [f64; 3] {
        self.min
    }

    /// The highest corner.
    #[inline]
    pub const fn max(&self) -> [f64; 3] {
        self.max
    }

    /// The point halfway between the corners.
    #[inline]
    pub fn center(&self) -> [f64; 3] {
        from_fn(|i| self.min[i] * 0.5 + self.max[i] * 0.5)
    }

    /// The length along each axis.
    #[inline]
    pub fn size(&self) -> [f64; 3] {
        vector::sub(self.max, self.min)
    }

    /// The smallest box that holds both.
    #[inline]
    #[must_use]
    pub fn union(&self, other: Aabb) -> Aabb {
        Self::new(
            from_fn(|i| self.min[i].min(other.min[i])),
            from_fn(|i| self.max[i].max(other.max[i])),
        )
    }

    /// The part that the boxes share, if they touch.
    pub fn intersection(&self, other: &Aabb) -> Option<Aabb> {
        self.touches(other).then(|| {
            Self::new(
                from_fn(|i| self.min[i].max(other.min[i])),
                from_fn(|i| self.max[i].min(other.max[i])),
            )
        })
    }

    /// Its eight corners.
    pub fn corners(&self) -> [[f64; 3]; 8] {
        from_fn(|corner| from_fn(|i| if corner >> i & 1 == 0 { self.min[i] } else { self.max[i] }))
    }

    /// Whether `point` is inside or on a face.
    #[inline]
    pub fn contains(&self, point: [f64; 3]) -> bool {
        (0..3).all(|i| self.min[i] <= point[i] && point[i] <= self.max[i])
    }

    /// Whether the boxes share a point.
    #[inline]
    pub fn touches(&self, other: &Aabb) -> bool {
        (0..3).all(|i| self.min[i] <= other.max[i] && other.min[i] <= self.max[i])
    }

    /// The distance from `point` to the nearest point of the box: zero inside it.
    #[inline]
    pub fn distance_to(&self, point: [f64; 3]) -> f64 {
        vector::length(self.offset_from(point))
    }

    /// The box moved by `offset`.
    #[inline]
    #[must_use]
    pub fn translated(&self, offset: [f64; 3]) -> Aabb {
        Self::new(vector::add(self.min, offset), vector::add(self.max, offset))
    }

    /// Whether every coordinate is finite and `min` is nowhere above `max`.
    #[inline]
    pub fn is_valid(&self) -> bool {
        vector::is_finite(self.min)
            && vector::is_finite(self.max)
            && (0..3).all(|i| self.min[i] <= self.max[i])
    }

    /// The vector from `point` to the nearest point of the box.
    #[inline]
    pub(crate) fn offset_from(&self, point: Vec3) -> Vec3 {
        from_fn(|i| smaller(larger(point[i], self.min[i]), self.max[i]) - point[i])
    }

    /// The same, or only its part in the ground plane.
    #[inline]
    pub(crate) fn offset_within(&self, point: Vec3, flat: bool) -> Vec3 {
        vector::flatten(self.offset_from(point), flat)
    }

    /// The box grown on every side, as far as finite numbers go.
    pub(crate) fn grown(&self, by: Vec3) -> Aabb {
        Self::new(
            from_fn(|i| larger(self.min[i] - by[i], f64::MIN)),
            from_fn(|i| smaller(self.max[i] + by[i], f64::MAX)),
        )
    }

    pub(crate) fn check(&self, what: &str) -> Result<(), Error> {
        if self.is_valid() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{what} must have finite corners, the lowest first, not {:?} to {:?}",
            self.min, self.max
        )))
    }
}

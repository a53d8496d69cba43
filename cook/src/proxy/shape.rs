//! Geometry as proxies need it: positions that faces share, and one colour for each face.

use std::hash::Hash;

use glam::{Affine3A, Vec3};
use rustc_hash::FxHashMap;
use zerocopy::{FromBytes, IntoBytes};

use super::sets::Sets;
use crate::error::{CookError, Result};
use crate::store::{Blob, Store};

pub(super) type Point = [f32; 3];
/// Linear red, green and blue.
pub(super) type Color = [f32; 3];

#[derive(Clone, Default)]
pub(super) struct Shape {
    pub points: Vec<Point>,
    pub faces: Vec<[u32; 3]>,
    /// One for each face.
    pub colors: Vec<Color>,
    /// Some of it is meant to be seen from behind.
    pub two_sided: bool,
}

impl Shape {
    pub fn is_empty(&self) -> bool {
        self.faces.is_empty()
    }

    pub fn corners(&self, face: usize) -> [Vec3; 3] {
        self.faces[face].map(|point| self.points[point as usize].into())
    }

    /// A face's normal, as long as its area is large.
    pub fn area(&self, face: usize) -> Vec3 {
        let [a, b, c] = self.corners(face);
        (b - a).cross(c - a) / 2.0
    }

    /// The lowest and the highest corner.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        let nothing = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        self.points.iter().fold(nothing, |(min, max), &at| (min.min(at.into()), max.max(at.into())))
    }

    /// The longest side of its bounds.
    pub fn size(&self) -> f32 {
        let (min, max) = self.bounds();
        (max - min).max_element().max(0.0)
    }

    /// Its colour, if it has only one.
    pub fn only_color(&self) -> Option<Color> {
        let (first, others) = self.colors.split_first()?;
        others.iter().all(|color| color == first).then_some(*first)
    }

    /// Whether it faces one way on the whole, as ground does. What is closed faces every way alike.
    pub fn is_sheet(&self) -> bool {
        let areas = (0..self.faces.len()).map(|face| self.area(face));
        let (sum, total) =
            areas.fold((Vec3::ZERO, 0.0), |(sum, total), area| (sum + area, total + area.length()));
        sum.length() > 0.7 * total
    }

    pub fn append(&mut self, other: &Self, transform: Affine3A) {
        let base = self.points.len() as u32;
        let mirrors = transform.matrix3.determinant() < 0.0;
        let order = if mirrors { [0, 2, 1] } else { [0, 1, 2] };
        let points = other.points.iter().map(|&at| transform.transform_point3(at.into()));
        self.points.extend(points.map(Point::from));
        self.faces.extend(other.faces.iter().map(|face| order.map(|corner| base + face[corner])));
        self.colors.extend(&other.colors);
        self.two_sided |= other.two_sided;
    }

    /// A copy with a back for each face, if it needs those. The proxies' material culls back faces,
    /// as a thin solid has its two sides in one place.
    pub fn with_backs(&self) -> Self {
        let mut copy = Self { two_sided: false, ..self.clone() };
        if self.two_sided {
            copy.faces.extend(self.faces.iter().map(|&[a, b, c]| [a, c, b]));
            copy.colors.extend(&self.colors);
        }
        copy
    }

    /// Joins the points that round to the same multiple of `step`.
    pub fn weld(&mut self, step: f32) {
        self.join(|_, point| point.map(|value| (value / step).round() as i64));
    }

    /// Drops the points that no face uses.
    pub fn compact(&mut self) {
        self.join(|index, _| index);
    }

    /// Keeps one point for each key, in the order of use, and the faces that still have three.
    fn join<K: Hash + Eq>(&mut self, key: impl Fn(u32, Point) -> K) {
        let old = std::mem::take(self);
        let (mut by_key, mut moved) = (FxHashMap::default(), vec![None; old.points.len()]);
        by_key.reserve(old.points.len().min(old.faces.len()));
        for (index, face) in old.faces.iter().enumerate() {
            let [a, b, c] = face.map(|corner| {
                let point = old.points[corner as usize];
                *moved[corner as usize].get_or_insert_with(|| {
                    *by_key.entry(key(corner, point)).or_insert_with(|| {
                        self.points.push(point);
                        self.points.len() as u32 - 1
                    })
                })
            });
            if a != b && b != c && c != a {
                self.faces.push([a, b, c]);
                self.colors.extend(old.colors.get(index));
            }
        }
        self.two_sided = old.two_sided;
    }

    /// Takes out the connected patches whose longest side is under `least`.
    pub fn take_patches(&mut self, least: f32) -> Self {
        let mut sets = Sets::new(self.points.iter().map(|&at| (at.into(), at.into())).collect());
        for &[a, b, c] in &self.faces {
            sets.join(a, b);
            sets.join(a, c);
        }
        let faces = self.faces.iter().copied().zip(self.colors.iter().copied());
        let (small, large): (Vec<_>, Vec<_>) =
            faces.partition(|(face, _)| sets.size(face[0]) < least);
        let mut taken = self.clone();
        for (shape, faces) in [(&mut taken, small), (self, large)] {
            (shape.faces, shape.colors) = faces.into_iter().unzip();
            shape.compact();
        }
        taken
    }

    /// Only this build of the cooker reads these bytes back.
    pub fn put(&self, store: &Store) -> Result<Blob> {
        let head = [self.points.len() as u32, self.faces.len() as u32, self.two_sided.into()];
        let lists = [self.points.as_bytes(), self.faces.as_bytes(), self.colors.as_bytes()];
        store.put(&[&[head.as_bytes()], &lists[..]].concat().concat())
    }

    pub fn read(store: &Store, blob: Blob) -> Result<Self> {
        fn take<T: FromBytes + IntoBytes + Clone>(bytes: &mut &[u8], count: u32) -> Option<Vec<T>> {
            let taken = bytes.split_off(..size_of::<T>().checked_mul(count as usize)?)?;
            let mut items = vec![T::new_zeroed(); count as usize];
            items.as_mut_bytes().copy_from_slice(taken);
            Some(items)
        }
        let parse = |mut bytes: &[u8]| {
            let [points, faces, two_sided] = take::<[u32; 3]>(&mut bytes, 1)?[0];
            Some(Self {
                points: take(&mut bytes, points)?,
                faces: take(&mut bytes, faces)?,
                colors: take(&mut bytes, faces)?,
                two_sided: two_sided != 0,
            })
        };
        parse(&store.read(blob)?)
            .ok_or_else(|| CookError::archive("a part of a proxy is cut short"))
    }
}

//! The geometry of one proxy, from what one cell draws or from finer proxies.
//!
//! It has three kinds of content. *Land* is welded into one surface. *Objects* are each a copy of
//! a simplified model. The *crowd* is what is too small to be seen alone, but together makes a
//! wood, a paved square or a town; it is wrapped in one skin.

use std::collections::hash_map::Entry;

use farfield_streaming::Aabb;
use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::crowd::{self, Fate};
use super::models::{Models, Use, with_content};
use super::rays::Tree;
use super::shape::Shape;
use super::{payload, simplify};
use crate::cache::Key;
use crate::error::Result;
use crate::scene::{Drawn, span};
use crate::store::Blob;

/// A proxy's geometry, and what the next tier needs of it. Shapes are relative to `origin`.
pub(super) struct Block<'a> {
    pub origin: DVec3,
    /// `None` if nothing in it is large enough to be seen.
    pub mesh: Option<(Blob, u32)>,
    /// Some of its colours come from a texture that could not be decoded.
    pub is_grey: bool,
    key: Key,
    land: Blob,
    crowd: Blob,
    objects: Vec<&'a Drawn>,
}

#[derive(Serialize, Deserialize)]
struct Facts {
    /// The objects that are still drawn one by one.
    kept: Vec<u32>,
    triangles: u32,
    is_grey: bool,
}

pub(super) enum Content<'a, 'b> {
    Cell(&'a [Drawn]),
    Finer(Vec<&'b Block<'a>>),
}

/// How coarse a block is, in metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grain {
    pub error: f32,
    /// What is at least this long is land.
    pub large: f64,
}

impl<'a> Block<'a> {
    pub fn build(
        models: &Models,
        content: &Content<'a, '_>,
        bounds: Aabb,
        grain: Grain,
    ) -> Result<Self> {
        let origin = DVec3::from(bounds.center()).round();
        let key = Key::new("proxy", 1).option(&(origin, grain));
        let (key, objects): (Key, Vec<&Drawn>) = match content {
            Content::Cell(drawn) => {
                (drawn.iter().fold(key, with_placement), drawn.iter().collect())
            }
            Content::Finer(blocks) => (
                blocks.iter().fold(key, |key, block| key.option(&block.key)),
                blocks.iter().flat_map(|block| block.objects.iter().copied()).collect(),
            ),
        };
        let (blobs, Facts { kept, triangles, is_grey }) = models.store.memo_with(key, || {
            let placer =
                Placer { models, origin, grain, shapes: FxHashMap::default(), is_grey: false };
            placer.build(content, &objects)
        })?;
        Ok(Self {
            origin,
            mesh: blobs.get(2).map(|&mesh| (mesh, triangles)),
            is_grey,
            key,
            land: blobs[0],
            crowd: blobs[1],
            objects: kept.into_iter().map(|index| objects[index as usize]).collect(),
        })
    }
}

fn with_placement(key: Key, drawn: &Drawn) -> Key {
    // The bounds of a morphed model do not follow from the rest.
    let ([x, y, z, at], bounds) = (drawn.world.cols(), drawn.bounds);
    let numbers = [x, y, z, at, bounds.min(), bounds.max()].map(|it| it.map(f64::to_le_bytes));
    with_content(key, &drawn.look.model).bytes(numbers.as_flattened().as_flattened())
}

/// Puts simplified models in a block.
struct Placer<'a> {
    models: &'a Models<'a>,
    origin: DVec3,
    grain: Grain,
    shapes: FxHashMap<(u128, u32, Use), Option<Shape>>,
    is_grey: bool,
}

impl Placer<'_> {
    /// The land, the crowd and perhaps a mesh.
    fn build(mut self, content: &Content, objects: &[&Drawn]) -> Result<(Vec<Blob>, Facts)> {
        let (store, error) = (self.models.store, self.grain.error);
        let (mut land, mut crowd, mut whole) = <(Shape, Shape, Shape)>::default();
        let mut apart: Vec<u32> = Vec::new();
        match content {
            Content::Cell(_) => {
                for (index, drawn) in (0..).zip(objects) {
                    let is_large = span(&drawn.bounds) >= self.grain.large;
                    match self.model(drawn, error, Use::Land { is_large })? {
                        (Some(shape), place) => land.append(shape, place),
                        (None, _) => apart.push(index),
                    }
                }
            }
            Content::Finer(blocks) => {
                apart.extend(0..objects.len() as u32);
                for block in blocks {
                    let shift = Affine3A::from_translation((block.origin - self.origin).as_vec3());
                    land.append(&Shape::read(store, block.land)?, shift);
                    crowd.append(&Shape::read(store, block.crowd)?, shift);
                }
            }
        }
        land.weld(error / 128.0);
        crowd.append(&land.take_patches(crowd::SMALL * error), Affine3A::IDENTITY);
        let land = simplify::land(&land, error);

        let bounds: Vec<_> =
            apart.iter().map(|&at| self.local(&objects[at as usize].bounds)).collect();
        let (ground, mut kept) = (Tree::new(&land), Vec::new());
        for ((index, fate), (min, max)) in
            apart.into_iter().zip(crowd::fates(&bounds, error)).zip(bounds)
        {
            if matches!(fate, Fate::Unseen) {
                continue;
            }
            let own_error = error.min(most_error(max - min));
            let (Some(shape), place) =
                self.model(objects[index as usize], own_error, Use::Solid)?
            else {
                continue;
            };
            if matches!(fate, Fate::Crowded) {
                crowd.append(shape, place);
                continue;
            }
            let first = whole.faces.len();
            whole.append(shape, place);
            kept.push(index);
            let foot = ((min + max) / 2.0).with_y(min.y + error);
            if ground.first_hit(foot, Vec3::NEG_Y, 2.0 * error).is_some() {
                drop_underside(&mut whole, first, min.y + own_error);
            }
        }

        let mut crowd = simplify::solid(&crowd, error, error / 2.0);
        crowd.take_patches(crowd::UNSEEN * error);
        whole.append(&crowd, Affine3A::IDENTITY);
        whole.append(&land.with_backs(), Affine3A::IDENTITY);
        let mut blobs = vec![land.put(store)?, crowd.put(store)?];
        if !whole.is_empty() {
            blobs.push(store.put(&payload::mesh(&whole)?)?);
        }
        Ok((blobs, Facts { kept, triangles: whole.faces.len() as u32, is_grey: self.is_grey }))
    }

    fn local(&self, bounds: &Aabb) -> (Vec3, Vec3) {
        [bounds.min(), bounds.max()].map(|at| (DVec3::from(at) - self.origin).as_vec3()).into()
    }

    /// An object's simplified model, if it has one for that use, and its transform to the block.
    fn model(
        &mut self,
        drawn: &Drawn,
        error: f32,
        usage: Use,
    ) -> Result<(Option<&Shape>, Affine3A)> {
        let mut world = DAffine3::from_cols_array_2d(&drawn.world.cols());
        world.translation -= self.origin;
        let axes = world.matrix3.to_cols_array_2d().map(|axis| DVec3::from(axis).length());
        let (model, error) =
            (&drawn.look.model, stepped(error / DVec3::from(axes).max_element() as f32));
        let shape = match self.shapes.entry((model.blob.hash, error.to_bits(), usage)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(free) => {
                let (shape, is_grey) = self.models.shape(model, usage, error)?;
                self.is_grey |= is_grey;
                free.insert(shape)
            }
        };
        Ok((shape.as_ref(), world.as_affine3a()))
    }
}

/// The most error that leaves an object of this size its outline, from however far it is seen.
fn most_error(size: Vec3) -> f32 {
    let longest = size.max_element();
    let middle = size.element_sum() - longest - size.min_element();
    (middle / 3.0).max(longest / 24.0).min(longest / 7.0)
}

/// Of the faces from `first` on, drops those that look down from below `height`.
fn drop_underside(shape: &mut Shape, first: usize, height: f32) {
    for face in (first..shape.faces.len()).rev() {
        let is_low = shape.corners(face).iter().all(|corner| corner.y < height);
        if is_low && shape.area(face).normalize_or_zero().y < -0.9 {
            shape.faces.swap_remove(face);
            shape.colors.swap_remove(face);
        }
    }
}

/// Rounds to two steps an octave, so that placements of about one scale share a simplified model.
fn stepped(error: f32) -> f32 {
    f32::from_bits(error.to_bits().saturating_add(1 << 21) & !((1 << 22) - 1))
}

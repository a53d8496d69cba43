//! Exact bounds: the box around a model's vertices after each has been transformed.

use std::collections::BTreeMap;

use farfield_content::{MESH_KIND, Mesh};
use farfield_streaming::Aabb;
use farfield_world::Transform;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Scene;
use crate::Stage;
use crate::cache::Key;
use crate::error::{CookError, Result};
use crate::progress::Reporter;
use crate::store::{Asset, Store};

/// The bits of a transform's rotation, scale and shear.
type Linear = [[u64; 3]; 3];

/// The boxes found so far. Translation only shifts a box, so most placements of a model share a
/// few.
#[derive(Default)]
pub(crate) struct Extents(FxHashMap<(u128, Linear), Aabb>);

fn linear(transform: &Transform) -> Linear {
    let cols = transform.cols();
    [0, 1, 2].map(|axis| cols[axis].map(f64::to_bits))
}

impl Extents {
    /// The bounds of one placement of a model.
    pub fn of_model(store: &Store, model: &Asset, world: &Transform) -> Result<Aabb> {
        Ok(measure(store, model, &[linear(world)])?[0].translated(world.translation()))
    }

    /// The bounds of each node's own geometry, given its transform to the world.
    pub(super) fn bounds(
        &mut self,
        store: &Store,
        reporter: &Reporter,
        scene: &Scene,
        worlds: &[Transform],
    ) -> Result<Vec<Option<Aabb>>> {
        let placed = || {
            scene
                .nodes
                .iter()
                .zip(worlds)
                .map(|(node, world)| Some((&*node.look.as_ref()?.model, world)))
        };
        let mut unknown = BTreeMap::<u128, (&Asset, Vec<Linear>)>::new();
        for (model, world) in placed().flatten() {
            self.0.entry((model.blob.hash, linear(world))).or_insert_with_key(|&(hash, linear)| {
                unknown.entry(hash).or_insert((model, Vec::new())).1.push(linear);
                Aabb::point([0.0; 3])
            });
        }
        let unknown: Vec<_> = unknown.into_values().collect();
        let found = reporter
            .map(Stage::Bounds, &unknown, |(model, linears)| measure(store, model, linears))?;
        for ((model, linears), boxes) in unknown.iter().zip(found) {
            self.0.extend(linears.iter().map(|linear| (model.blob.hash, *linear)).zip(boxes));
        }
        let bounds = |(model, world): (&Asset, &Transform)| {
            self.0[&(model.blob.hash, linear(world))].translated(world.translation())
        };
        Ok(placed().map(|placed| placed.map(bounds)).collect())
    }
}

/// The vertices of all of a model's meshes.
pub(super) fn points(store: &Store, model: &Asset) -> Result<Vec<[f32; 3]>> {
    let mut points = Vec::new();
    for mesh in model.dependencies.iter().filter(|asset| asset.kind == MESH_KIND) {
        points.extend(
            Mesh::parse(&store.read(mesh.blob)?).map_err(CookError::archive)?.drawn_positions(),
        );
    }
    Ok(points)
}

pub(super) fn distinct(mut points: Vec<[f32; 3]>) -> Vec<[f32; 3]> {
    points.sort_unstable_by_key(|point| point.map(f32::to_bits));
    points.dedup();
    points
}

fn measure(store: &Store, model: &Asset, linears: &[Linear]) -> Result<Vec<Aabb>> {
    let meshes = model.dependencies.iter().filter(|asset| asset.kind == MESH_KIND);
    let key = meshes.fold(Key::new("bounds", 1).option(&linears), |key, mesh| key.blob(mesh.blob));
    let (_, corners): (_, Vec<[[f64; 3]; 2]>) = store.memo_with(key, || {
        let mut points = points(store, model)?;
        // Hard edges repeat each position several times, which is worth undoing for a model at
        // many angles.
        if linears.len() > 16 {
            points = distinct(points);
        }
        let around =
            |linear: &Linear| enclose(&points, linear.map(|axis| axis.map(f64::from_bits)));
        Ok((Vec::new(), linears.par_iter().map(around).collect()))
    })?;
    Ok(corners.into_iter().map(|[min, max]| Aabb::new(min, max)).collect())
}

fn enclose(points: &[[f32; 3]], [x, y, z]: [[f64; 3]; 3]) -> [[f64; 3]; 2] {
    let (mut min, mut max) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
    for point in points {
        let [a, b, c] = point.map(f64::from);
        for axis in 0..3 {
            let value = x[axis] * a + y[axis] * b + z[axis] * c;
            min[axis] = if value < min[axis] { value } else { min[axis] };
            max[axis] = if value > max[axis] { value } else { max[axis] };
        }
    }
    [min, max]
}

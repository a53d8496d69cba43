//! The distinct primitives of a file, cooked on all cores.

use std::collections::{BTreeMap, BTreeSet};

use farfield_content::Mesh;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::accessor::Data;
use super::geometry::{self, Context, SPARSEST_SHARER};
use super::json::{self, Document, Draco, Int, Part, Primitive};
use super::{Preparing, draco, vertices};
use crate::error::{CookError, Result};
use crate::store::Blob;
use crate::{Stage, share};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Facts {
    pub triangles: u32,
    pub bounds: [[f32; 3]; 2],
    /// How many joints its skin must have; 0 if it cannot be skinned.
    pub joints: u32,
    ragged: bool,
}

/// A primitive that draws something.
#[derive(Clone, Copy)]
pub struct Cooked {
    pub mesh: Int,
    pub number: usize,
    pub blob: Blob,
    pub morph: Option<Blob>,
    pub facts: Facts,
}

/// Equal for primitives that have the same geometry by construction.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    attributes: &'a BTreeMap<String, Int>,
    indices: Option<Int>,
    mode: Option<Int>,
    draco: Option<&'a Draco>,
    /// With the mesh, which names them.
    targets: Option<(Int, &'a [BTreeMap<String, Int>])>,
}

impl<'a> Key<'a> {
    fn of(mesh: Int, primitive: &'a Primitive) -> Self {
        Self {
            attributes: &primitive.attributes,
            indices: primitive.indices,
            mode: primitive.mode,
            draco: primitive.extensions.draco.as_ref(),
            targets: Some((mesh, &primitive.targets[..])).filter(|(_, it)| !it.is_empty()),
        }
    }
}

impl json::Mesh {
    pub fn target_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0)
    }

    fn target_names(&self) -> Vec<&str> {
        let name = |at: usize| self.extras.as_ref()?.get("targetNames")?.get(at)?.as_str();
        (0..self.target_count()).map(|at| name(at).unwrap_or_default()).collect()
    }
}

/// For each accessor of positions that is worth storing once, how many primitives could share it.
fn sharers<'a>(
    document: &Document,
    primitives: impl Iterator<Item = &'a Primitive>,
) -> FxHashMap<Int, usize> {
    let count = |index: Int| document.accessors.get(index.0).map_or(0, |it| it.count.0);
    let mut sharers = FxHashMap::default();
    for primitive in primitives.filter(|primitive| primitive.extensions.draco.is_none()) {
        let Some(&positions) = primitive.attributes.get("POSITION") else { continue };
        if count(primitive.indices.unwrap_or(positions)) >= count(positions) / SPARSEST_SHARER {
            *sharers.entry(positions).or_default() += 1;
        }
    }
    sharers.retain(|&positions, users| share::pays(count(positions).saturating_mul(8), *users));
    sharers
}

impl Preparing<'_, '_> {
    /// Cooks the primitives of the given meshes, and lists them in order.
    pub(super) fn primitives(&mut self, data: Data, meshes: &BTreeSet<Int>) -> Result<Vec<Cooked>> {
        let all = &data.document.meshes;
        let each = || {
            meshes.iter().flat_map(|&mesh| {
                all[mesh.0].primitives.iter().enumerate().map(move |(at, it)| (mesh, at, it))
            })
        };
        let (mut distinct, mut slots) = (Vec::new(), FxHashMap::default());
        for (mesh, number, primitive) in each() {
            slots.entry(Key::of(mesh, primitive)).or_insert_with(|| {
                distinct.push((mesh, number, primitive));
                distinct.len() - 1
            });
        }
        let may_share = !self.job.options.textures.self_contained_meshes;
        let sharers = sharers(data.document, distinct.iter().filter(|_| may_share).map(|it| it.2));
        let part = |mesh: Int| Part("mesh", mesh.0, &all[mesh.0].name);
        let cook = |&(mesh, number, primitive): &(Int, usize, &Primitive)| {
            let names =
                if primitive.targets.is_empty() { vec![] } else { all[mesh.0].target_names() };
            let sharers = primitive.attributes.get("POSITION").and_then(|it| sharers.get(it));
            let sharers = sharers.filter(|_| primitive.extensions.draco.is_none());
            let context = Context { target_names: &names, sharers: *sharers.unwrap_or(&0) };
            self.primitive(data, primitive, &context)
                .map_err(|error| error.in_part(format_args!("{}, primitive {number}", part(mesh))))
        };
        let results = self.job.options.reporter.map(Stage::Meshes, &distinct, cook)?;

        let mut cooked = Vec::new();
        for (mesh, number, primitive) in each() {
            let (blobs, facts) = &results[slots[&Key::of(mesh, primitive)]];
            self.warn_of(primitive, *facts, &part(mesh));
            let morph = blobs.get(1).copied();
            cooked.extend(facts.map(|facts| Cooked { mesh, number, blob: blobs[0], morph, facts }));
        }
        Ok(cooked)
    }

    /// The mesh and perhaps its morph; nothing if it draws nothing.
    fn primitive(
        &self,
        data: Data,
        primitive: &Primitive,
        context: &Context,
    ) -> Result<(Vec<Blob>, Option<Facts>)> {
        let store = &self.job.store;
        let cook = || {
            let Some(made) = geometry::cook(data, primitive, context, &self.job.options.limits)?
            else {
                return Ok((Vec::new(), None));
            };
            let mesh = Mesh::parse(&made.mesh).map_err(CookError::invalid)?;
            let (triangles, bounds) = (mesh.triangle_count(), mesh.bounds());
            let facts = Facts { triangles, bounds, joints: made.joints, ragged: made.ragged };
            let blobs = [&made.mesh].into_iter().chain(&made.morph).map(|it| store.put(it));
            Ok((blobs.collect::<Result<_>>()?, Some(facts)))
        };
        match draco::key(data, primitive) {
            Some(key) => store.memo_with(key, cook),
            None => cook(),
        }
    }

    fn warn_of(&mut self, primitive: &Primitive, facts: Option<Facts>, part: &Part) {
        for name in primitive.attributes.keys() {
            if vertices::semantic(name, primitive).is_none() {
                let of_skin = name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_");
                let what = if of_skin {
                    "unpaired joints and weights"
                } else {
                    "custom vertex attributes"
                };
                self.left_out(what, format_args!("{name} of {part}"));
            }
        }
        let mut morphed = primitive.targets.iter().flat_map(BTreeMap::keys);
        if let Some(name) = morphed.find(|name| vertices::MORPHED.iter().all(|it| it.0 != *name)) {
            let what = "morph targets of other than positions, normals and tangents";
            self.left_out(what, format_args!("{name} of {part}"));
        }
        match facts {
            None => self.left_out("primitives that draw nothing", part),
            Some(Facts { ragged: true, .. }) => {
                self.left_out("vertices that make no whole line or triangle", part)
            }
            Some(_) => {}
        }
    }
}

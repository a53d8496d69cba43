//! glTF meshes to model and mesh packages.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_content::{MESH_KIND, MODEL_KIND, Mesh, Model};
use rustc_hash::FxHashMap;

use super::accessor::Data;
use super::json::{Document, Int, Part, Primitive};
use super::{Import, geometry};
use crate::Stage;
use crate::error::{CookError, Result};
use crate::scene::{Fingerprint, Look};
use crate::store::{Asset, Blob, Draft};
use crate::text::composed;

#[derive(Clone, Copy)]
struct Cooked {
    blob: Blob,
    triangles: u32,
    bounds: [[f32; 3]; 2],
    ragged: bool,
}

/// Equal for primitives that have the same geometry by construction.
fn key(primitive: &Primitive) -> (&BTreeMap<String, Int>, Option<Int>, Option<Int>) {
    (&primitive.attributes, primitive.indices, primitive.mode)
}

/// What each mesh is called: its own name, else the least name among the nodes that place it.
fn names(document: &Document) -> Vec<Option<&str>> {
    fn given(name: &Option<String>) -> Option<&str> {
        name.as_deref().filter(|name| !name.is_empty())
    }
    let mut borrowed = vec![None; document.meshes.len()];
    for node in &document.nodes {
        if let Some(least) = node.mesh.and_then(|mesh| borrowed.get_mut(mesh.0)) {
            *least = given(&node.name).into_iter().chain(*least).min();
        }
    }
    document.meshes.iter().zip(borrowed).map(|(mesh, node)| given(&mesh.name).or(node)).collect()
}

impl Import<'_, '_> {
    /// Cooks the given meshes. One that draws nothing is absent from the result.
    pub(super) fn models(
        &mut self,
        data: Data,
        meshes: &BTreeSet<Int>,
        materials: &BTreeMap<Int, Arc<Asset>>,
    ) -> Result<FxHashMap<Int, Arc<Look>>> {
        let all = &data.document.meshes;
        let (mut distinct, mut slots) = (Vec::new(), FxHashMap::default());
        for &Int(index) in meshes {
            for (number, primitive) in all[index].primitives.iter().enumerate() {
                slots.entry(key(primitive)).or_insert_with(|| {
                    distinct.push((index, number));
                    distinct.len() - 1
                });
            }
        }
        let cooked =
            self.job.options.reporter.map(Stage::Meshes, &distinct, |&(index, number)| {
                self.mesh(data, &all[index].primitives[number]).map_err(|error| {
                    error.in_part(format_args!(
                        "{}, primitive {number}",
                        Part("mesh", index, &all[index].name)
                    ))
                })
            })?;

        let names = names(data.document);
        let (mut drafts, mut drawn) = (Vec::new(), Vec::new());
        for &index in meshes {
            let mesh = &all[index.0];
            for (number, primitive) in mesh.primitives.iter().enumerate() {
                let cooked = cooked[slots[&key(primitive)]];
                self.warn_of(primitive, cooked, &Part("mesh", index.0, &mesh.name));
                let Some(cooked) = cooked else { continue };
                let name = names[index.0].map(|name| format!("{name}/{number}"));
                drafts.push(Draft {
                    folder: self.folder("meshes"),
                    name,
                    blob: cooked.blob,
                    dependencies: Vec::new(),
                });
                drawn.push((
                    index,
                    cooked,
                    primitive.material.map(|material| &materials[&material]),
                ));
            }
        }
        let parts: Vec<_> =
            drawn.into_iter().zip(self.job.store.name(MESH_KIND, &drafts)).collect();

        let (mut drafts, mut fingerprints) = (Vec::new(), Vec::new());
        for parts in parts.chunk_by(|a, b| a.0.0 == b.0.0) {
            let index = parts[0].0.0;
            let name = names[index.0].map(str::to_owned);
            let own_name = composed(all[index.0].name.as_deref().unwrap_or_default());
            let mut fingerprint = Fingerprint::default().text(&own_name);
            let (mut rows, mut dependencies) = (Vec::new(), Vec::new());
            for ((_, cooked, material), mesh) in parts {
                let material_name = material.map(|material| material.name.as_str());
                rows.push(farfield_content::Part::new(&mesh.name, material_name, cooked.triangles));
                dependencies.extend([mesh].into_iter().chain(*material).cloned());
                let corners = cooked.bounds.as_flattened().iter().map(|&value| f64::from(value));
                fingerprint = fingerprint.measures(corners).number(cooked.triangles.into());
                fingerprint = fingerprint.text(material_name.unwrap_or_default());
            }
            let blob = self.job.store.put(&Model::write(&rows).map_err(CookError::invalid)?)?;
            drafts.push(Draft { folder: self.folder("models"), name, blob, dependencies });
            fingerprints.push((index, fingerprint));
        }
        let models = fingerprints.into_iter().zip(self.job.store.name(MODEL_KIND, &drafts));
        Ok(models
            .map(|((index, fingerprint), model)| (index, Arc::new(Look { model, fingerprint })))
            .collect())
    }

    fn mesh(&self, data: Data, primitive: &Primitive) -> Result<Option<Cooked>> {
        let Some(geometry) = geometry::cook(data, primitive, &self.job.options.limits)? else {
            return Ok(None);
        };
        let mesh = Mesh::parse(&geometry.payload).map_err(CookError::invalid)?;
        let blob = self.job.store.put(&geometry.payload)?;
        Ok(Some(Cooked {
            blob,
            triangles: mesh.triangle_count(),
            bounds: mesh.bounds(),
            ragged: geometry.ragged,
        }))
    }

    fn warn_of(&mut self, primitive: &Primitive, cooked: Option<Cooked>, part: &Part) {
        if !primitive.targets.is_empty() {
            self.left_out("morph targets", part);
        }
        for name in primitive.attributes.keys().filter(|name| geometry::semantic(name).is_none()) {
            let of_skin = name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_");
            self.left_out(
                if of_skin { "skins" } else { "custom vertex attributes" },
                format_args!("{name} of {part}"),
            );
        }
        match cooked {
            None => self.left_out("primitives that draw nothing", part),
            Some(Cooked { ragged: true, .. }) => {
                self.left_out("vertices that make no whole line or triangle", part)
            }
            Some(_) => {}
        }
    }
}

//! glTF meshes to model and mesh packages.

use std::collections::BTreeMap;
use std::sync::Arc;

use farfield_content::{MESH_KIND, MODEL_KIND, MORPH_KIND, Mesh, Model};
use farfield_streaming::Aabb;
use rustc_hash::FxHashMap;

use super::Import;
use super::json::{Document, Int, Material};
use super::primitives::Cooked;
use crate::error::{CookError, Result};
use crate::scene::{Fingerprint, Look};
use crate::store::{Asset, Draft};
use crate::text::composed;

/// What a skin or an animation must know of a glTF mesh that draws something.
pub struct Shape {
    pub parts: Vec<Cooked>,
    pub bounds: Aabb,
    /// How many joints its skin must have; 0 if it cannot be skinned.
    pub joints: u32,
    /// The number of its morph targets.
    pub targets: usize,
}

pub fn shapes(document: &Document, primitives: &[Cooked]) -> FxHashMap<Int, Shape> {
    let shape = |parts: &[Cooked]| {
        let corners = parts.iter().flat_map(|part| part.facts.bounds);
        let bounds = corners.map(|it| Aabb::point(it.map(f64::from))).reduce(|a, b| a.union(b))?;
        let joints = parts.iter().map(|part| part.facts.joints).max()?;
        let targets = document.meshes[parts[0].mesh.0].target_count();
        Some((parts[0].mesh, Shape { parts: parts.to_vec(), bounds, joints, targets }))
    };
    primitives.chunk_by(|a, b| a.mesh == b.mesh).filter_map(shape).collect()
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

/// Not by its package's name, which changes with the file's name and with how textures are stored.
fn with_material(fingerprint: Fingerprint, material: Option<&Material>) -> Fingerprint {
    let name = material.and_then(|it| it.name.as_deref()).unwrap_or_default();
    let color = material.map(|it| it.pbr_metallic_roughness.base_color_factor.unwrap_or([1.0; 4]));
    fingerprint.text(&composed(name)).measures(color.into_iter().flatten().map(f64::from))
}

impl Import<'_, '_> {
    /// The look of each glTF mesh that draws something.
    pub(super) fn models(
        &mut self,
        document: &Document,
        primitives: &[Cooked],
        materials: &BTreeMap<Int, Arc<Asset>>,
    ) -> Result<FxHashMap<Int, Arc<Look>>> {
        let (all, names) = (&document.meshes, names(document));
        let parts: Vec<_> = primitives.iter().zip(self.meshes(primitives, &names)?).collect();

        let (mut drafts, mut fingerprints) = (Vec::new(), Vec::new());
        for parts in parts.chunk_by(|a, b| a.0.mesh == b.0.mesh) {
            let index = parts[0].0.mesh;
            let name = names[index.0].map(str::to_owned);
            let own_name = composed(all[index.0].name.as_deref().unwrap_or_default());
            let mut fingerprint = Fingerprint::default().text(&own_name);
            let (mut rows, mut dependencies) = (Vec::new(), Vec::new());
            for (Cooked { number, facts, .. }, mesh) in parts {
                let source = all[index.0].primitives[*number].material;
                let material = source.map(|it| &materials[&it]);
                let material_name = material.map(|material| material.name.as_str());
                rows.push(farfield_content::Part::new(&mesh.name, material_name, facts.triangles));
                dependencies.extend([mesh].into_iter().chain(material).cloned());
                let corners = facts.bounds.as_flattened().iter().map(|&value| f64::from(value));
                fingerprint = fingerprint.measures(corners).number(facts.triangles.into());
                fingerprint =
                    with_material(fingerprint, source.map(|it| &document.materials[it.0]));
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

    fn meshes(&mut self, primitives: &[Cooked], names: &[Option<&str>]) -> Result<Vec<Arc<Asset>>> {
        let [of_meshes, of_morphs] = ["meshes", "morphs"].map(|kind| self.folder(kind));
        let draft = |folder: &String, part: &Cooked, blob| Draft {
            folder: folder.clone(),
            name: names[part.mesh.0].map(|name| format!("{name}/{}", part.number)),
            blob,
            dependencies: Vec::new(),
        };
        let store = &mut self.job.store;
        let morphs = primitives.iter().filter_map(|it| Some(draft(&of_morphs, it, it.morph?)));
        let morphs = store.name(MORPH_KIND, &Vec::from_iter(morphs));

        let mut drafts = Vec::from_iter(primitives.iter().map(|it| draft(&of_meshes, it, it.blob)));
        let morphed = drafts.iter_mut().zip(primitives).filter(|(_, part)| part.morph.is_some());
        for ((mesh, _), morph) in morphed.zip(morphs) {
            let payload = store.read(mesh.blob)?;
            let named = Mesh::parse(&payload).and_then(|mesh| mesh.write_with_morph(&morph.name));
            mesh.blob = store.put(&named.map_err(CookError::invalid)?)?;
            mesh.dependencies.push(morph);
        }
        Ok(store.name(MESH_KIND, &drafts))
    }
}

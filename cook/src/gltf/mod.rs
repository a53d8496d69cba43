//! The glTF importer: a file to a [`Scene`], with its assets in the job's store.

mod accessor;
mod blender;
mod draco;
mod file;
mod geometry;
mod images;
mod json;
mod materials;
mod meshopt;
mod models;
mod nodes;
mod physics;
mod primitives;
mod references;
mod rig;
mod tree;
mod vertices;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use self::accessor::Data;
use self::json::{Document, Part};
use self::references::References;
use self::tree::Visit;
use crate::error::Result;
use crate::job::Job;
use crate::scene::Scene;
use crate::warnings::Warnings;
use crate::{Stage, files};

/// The costly half of an import, which may run for several files at once.
pub(crate) fn prepare(job: &Job, path: &Path) -> Result<Prepared> {
    let label = files::label(&job.root, path);
    let preparing = Preparing { job, label, warnings: Warnings::default() };
    preparing.run(path).map_err(|error| error.in_file(path))
}

/// Names the packages, so files must come here in a fixed order.
pub(crate) fn finish(job: &mut Job, prepared: Prepared) -> Result<Scene> {
    let path = prepared.path.clone();
    let label = files::label(&job.root, &path);
    Import { job, label }.run(prepared).map_err(|error| error.in_file(&path))
}

/// A file that is read, with its textures and meshes in the store.
pub(crate) struct Prepared {
    path: PathBuf,
    warnings: Warnings,
    document: Document,
    buffers: Vec<Vec<u8>>,
    scene: Option<usize>,
    visits: Vec<Visit>,
    recipes: Vec<materials::Recipe>,
    textures: images::Textures,
    primitives: Vec<primitives::Cooked>,
}

struct Preparing<'a, 'b> {
    job: &'a Job<'b>,
    label: String,
    warnings: Warnings,
}

impl Preparing<'_, '_> {
    fn run(mut self, path: &Path) -> Result<Prepared> {
        let options = self.job.options;
        options.reporter.report(Stage::Reading, 0, 1);
        self.job.source(path)?;
        let (mut document, binary) = file::read(path)?;
        let scene = tree::scene(&document)?;
        let visits = tree::walk(&document, scene, &options.limits)?;

        let placed = visits.iter().map(|visit| &document.nodes[visit.node]);
        let meshes = placed.flat_map(|node| [node.mesh, physics::mesh_of(&document, node)]);
        let meshes: BTreeSet<_> = meshes.flatten().collect();
        let recipes = self.recipes(&document, &meshes)?;
        let sources = materials::sources_of(&recipes);
        let images = sources.iter().map(|(image, _)| *image).collect();
        let references = References::find(&mut self, path, &document, &images)?;
        let mut buffers = references.read_buffers(&mut document, binary)?;
        meshopt::expand(&mut document, &mut buffers, &options.limits)?;
        options.reporter.report(Stage::Reading, 1, 1);

        let data = Data { document: &document, buffers: &buffers };
        let textures = self.textures(data, &references, &sources)?;
        let primitives = self.primitives(data, &meshes)?;
        let (path, warnings) = (path.to_owned(), self.warnings);
        Ok(Prepared {
            path,
            warnings,
            document,
            buffers,
            scene,
            visits,
            recipes,
            textures,
            primitives,
        })
    }

    fn left_out(&mut self, what: &str, part: impl Display) {
        self.warnings.left_out(what, format_args!("{}: {part}", self.label));
    }
}

struct Import<'a, 'b> {
    job: &'a mut Job<'b>,
    label: String,
}

impl Import<'_, '_> {
    fn run(&mut self, prepared: Prepared) -> Result<Scene> {
        let Prepared { ref document, scene, ref visits, ref primitives, .. } = prepared;
        self.job.warnings.absorb(prepared.warnings);
        self.warn_of_the_rest(document, scene, visits);

        let data = Data { document, buffers: &prepared.buffers };
        let textures = self.name_textures(prepared.textures);
        let materials = self.materials(document, &prepared.recipes, &textures)?;
        let looks = self.models(document, primitives, &materials)?;
        let (nodes, places) = self.nodes(data, visits, &looks)?;
        let shapes = models::shapes(document, primitives);
        let mut nodes = self.rig(data, (visits, &places), &shapes, nodes)?;
        nodes.extend(self.scene_node(document, scene));
        Ok(Scene { nodes, ..Scene::new(&prepared.path) })
    }

    fn warn_of_the_rest(&mut self, document: &Document, scene: Option<usize>, visits: &[Visit]) {
        for name in document.extensions_used.iter().filter(|name| {
            !file::EXTENSIONS.contains(&name.as_str()) && !nodes::is_kept(document, name)
        }) {
            self.job.warnings.left_out(format_args!("the extension {name}"), &self.label);
        }
        let mut cooked = vec![false; document.nodes.len()];
        visits.iter().for_each(|visit| cooked[visit.node] = true);
        for (index, other) in
            document.scenes.iter().enumerate().filter(|(index, _)| Some(*index) != scene)
        {
            if other.nodes.iter().any(|root| cooked.get(root.0) != Some(&true)) {
                self.left_out(
                    "scenes other than the default one",
                    Part("scene", index, &other.name),
                );
            }
        }
        if document.scenes.len() == 1 {
            for (index, node) in
                document.nodes.iter().enumerate().filter(|(index, _)| !cooked[*index])
            {
                self.left_out("nodes that are in no scene", Part("node", index, &node.name));
            }
        }
        for index in blender::hollow_instances(document, visits) {
            let node = Part("node", index, &document.nodes[index].name);
            self.job
                .warnings
                .note(blender::HOLLOW_INSTANCES, format_args!("{}: {node}", self.label));
        }
        if visits.is_empty() && !document.meshes.is_empty() {
            self.job.warnings.left_out("meshes that no node places", &self.label);
        }
    }

    fn left_out(&mut self, what: &str, part: impl Display) {
        self.job.warnings.left_out(what, format_args!("{}: {part}", self.label));
    }

    fn folder(&self, kind: &str) -> String {
        folder(kind, &self.label)
    }
}

/// Where the packages of one kind are named, for the file with this label.
fn folder(kind: &str, label: &str) -> String {
    format!("{kind}/{}", label.rsplit_once('.').map_or(label, |(stem, _)| stem))
}

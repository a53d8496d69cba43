//! The glTF importer: a file to a [`Scene`], with its assets in the job's store.

mod accessor;
mod file;
mod geometry;
mod json;
mod materials;
mod models;
mod nodes;
mod references;
mod tree;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use self::accessor::Data;
use self::json::{Document, Part};
use self::references::References;
use self::tree::Visit;
use crate::error::Result;
use crate::job::Job;
use crate::scene::Scene;
use crate::{Stage, files};

pub(crate) fn import(job: &mut Job, path: &Path) -> Result<Scene> {
    let label = files::label(&job.root, path);
    Import { job, label }.run(path).map_err(|error| error.in_file(path))
}

struct Import<'a, 'b> {
    job: &'a mut Job<'b>,
    label: String,
}

impl Import<'_, '_> {
    fn run(&mut self, path: &Path) -> Result<Scene> {
        let options = self.job.options;
        options.reporter.report(Stage::Reading, 0, 1);
        self.job.source(path)?;
        let (mut document, binary) = file::read(path)?;
        let scene = tree::scene(&document)?;
        let visits = tree::walk(&document, scene, &options.limits)?;
        self.warn_of_the_rest(&document, scene, &visits);

        let meshes: BTreeSet<_> =
            visits.iter().filter_map(|visit| document.nodes[visit.node].mesh).collect();
        let recipes = self.recipes(&document, &meshes)?;
        let references =
            References::find(self.job, path, &document, &materials::images_of(&recipes))?;
        let buffers = references.read_buffers(&mut document, binary)?;
        options.reporter.report(Stage::Reading, 1, 1);

        let data = Data { document: &document, buffers: &buffers };
        let materials = self.materials(data, &references, &recipes)?;
        let looks = self.models(data, &meshes, &materials)?;
        let (mut nodes, _places) = self.nodes(data, &visits, &looks)?;
        nodes.extend(scene.and_then(|scene| self.scene_node(&document.scenes[scene])));
        Ok(Scene { nodes, ..Scene::new(path) })
    }

    fn warn_of_the_rest(&mut self, document: &Document, scene: Option<usize>, visits: &[Visit]) {
        for (what, part, list) in
            [("animations", "animation", &document.animations), ("skins", "skin", &document.skins)]
        {
            list.iter()
                .enumerate()
                .for_each(|(index, item)| self.left_out(what, Part(part, index, &item.name)));
        }
        for name in document
            .extensions_used
            .iter()
            .filter(|name| !file::EXTENSIONS.contains(&name.as_str()))
        {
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
        if visits.is_empty() && !document.meshes.is_empty() {
            self.job.warnings.left_out("meshes that no node places", &self.label);
        }
    }

    fn left_out(&mut self, what: &str, part: impl Display) {
        self.job.warnings.left_out(what, format_args!("{}: {part}", self.label));
    }

    /// Where this file's packages of one kind are named.
    fn folder(&self, kind: &str) -> String {
        let stem = self.label.rsplit_once('.').map_or(self.label.as_str(), |(stem, _)| stem);
        format!("{kind}/{stem}")
    }
}

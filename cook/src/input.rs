//! What kind of thing an input is, and which importer reads it.

use std::path::{Path, PathBuf};

use crate::error::{CookError, Result};
use crate::files::{self, extension_of};
use crate::job::Job;
use crate::plan::Plan;
use crate::scene::Scene;
use crate::{collision, gltf, manifest, tiled, world_toml};

/// The kinds of file that hold one scene.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Gltf,
    Manifest,
    Tiled,
}

impl Format {
    /// glTF tells itself by its content, so it takes any name that no other format has.
    fn of(path: &Path) -> Result<Self> {
        match extension_of(path).as_str() {
            "toml" => Err(CookError::invalid("a world.toml cannot be part of another")),
            "jsonl" | "ndjson" => Ok(Self::Manifest),
            _ if tiled::is_its_file(path) => Ok(Self::Tiled),
            _ => Ok(Self::Gltf),
        }
    }
}

/// The part of importing a file that can be done beside others, for formats that have one.
pub(crate) fn prepare(job: &Job, path: &Path) -> Result<Option<gltf::Prepared>> {
    matches!(Format::of(path), Ok(Format::Gltf)).then(|| gltf::prepare(job, path)).transpose()
}

/// Imports one file, with its assets.
pub(crate) fn scene(job: &mut Job, path: &Path, prepared: Option<gltf::Prepared>) -> Result<Scene> {
    match Format::of(path).map_err(|error| error.in_file(path))? {
        Format::Gltf => {
            let prepared = prepared.map_or_else(|| gltf::prepare(job, path), Ok)?;
            let mut scene = gltf::finish(job, prepared)?;
            collision::add(job, &mut scene).map_err(|error| error.in_file(path))?;
            Ok(scene)
        }
        Format::Manifest => manifest::import(job, path),
        Format::Tiled => tiled::import(job, path),
    }
}

pub(crate) fn plan(job: &mut Job, input: &Path) -> Result<Plan> {
    if input.is_dir() {
        input.clone_into(&mut job.root);
        if let Some(world) = job.finder.find(input, "world.toml")? {
            job.source(&world)?;
            return world_toml::read(job, &world);
        }
        // A path such as `.` has no name of its own.
        let folder = job.source(input)?;
        return Ok(Plan::of_scene(
            &folder.file_name().unwrap_or_default().to_string_lossy(),
            input,
        ));
    }
    match extension_of(input).as_str() {
        "toml" => world_toml::read(job, input),
        _ => Ok(Plan::of_scene(&files::stem_of(input), input)),
    }
}

/// The glTF and GLB files in a folder and below it, in the order of their paths. Hidden entries
/// and links to folders are passed over.
pub(crate) fn scenes_in(job: &mut Job, folder: &Path) -> Result<Vec<PathBuf>> {
    job.source(folder)?;
    let mut scenes = Vec::new();
    let names = files::exact_names_in(folder)?;
    for name in names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b".")) {
        let path = folder.join(name);
        if !path.is_dir() {
            let is_scene = matches!(extension_of(&path).as_str(), "gltf" | "glb");
            scenes.extend(is_scene.then_some(path));
        } else if !path.is_symlink() {
            scenes.append(&mut scenes_in(job, &path)?);
        }
    }
    Ok(scenes)
}

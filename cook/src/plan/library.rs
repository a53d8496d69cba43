//! The source files of a cook, each imported once.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Source;
use crate::error::{CookError, CookErrorKind, Result};
use crate::job::Job;
use crate::scene::{Placed, Placement, Scene};
use crate::{Stage, input};

/// Each source file by its canonical path, with the number of uses that it has left.
pub(super) struct Library(FxHashMap<PathBuf, (Option<Scene>, usize)>);

impl Library {
    /// It goes on past a scene with missing files, to list those of all the scenes.
    pub fn import<'a>(job: &mut Job, sources: impl Iterator<Item = &'a Source>) -> Result<Self> {
        let (mut scenes, mut files) = (FxHashMap::default(), Vec::new());
        for source in sources {
            let entry = scenes.entry(job.source(&source.path)?);
            let (_, uses) = entry.or_insert_with_key(|canonical| {
                files.push((&source.path, canonical.clone()));
                (None, 0)
            });
            *uses += 1;
        }
        let (reporter, mut missing, mut done) = (&job.options.reporter, Vec::new(), 0);
        while done < files.len() {
            // The first files go nearly alone, since they tend to bring the textures that all use.
            let width = done.clamp(1, 2 * rayon::current_num_threads());
            let batch = &files[done..files.len().min(done + width)];
            let prepared = reporter.map_hushed(batch, |(path, _)| input::prepare(job, path));
            for ((path, canonical), prepared) in batch.iter().zip(prepared) {
                match prepared.and_then(|prepared| input::scene(job, path, prepared)) {
                    Ok(scene) => scenes.entry(canonical.clone()).or_default().0 = Some(scene),
                    Err(error) if error.kind() == CookErrorKind::Missing => missing.push(error),
                    Err(error) => return Err(error),
                }
            }
            done += batch.len();
            if batch.len() > 1 {
                reporter.report(Stage::Reading, done as u64, files.len() as u64);
            }
        }
        missing.into_iter().reduce(|all, next| all.and(&next)).map_or(Ok(Self(scenes)), Err)
    }

    /// The assets that the scenes keep, in order.
    pub fn kept(&self) -> Vec<String> {
        let assets = self.0.values().flat_map(|(scene, _)| scene).flat_map(|scene| &scene.keeps);
        let mut names: Vec<String> = assets.map(|asset| asset.name.clone()).collect();
        names.sort_unstable();
        names
    }

    pub fn scene(&self, job: &mut Job, path: &Path) -> Result<&Scene> {
        let scene = self.0.get(&job.source(path)?).and_then(|(scene, _)| scene.as_ref());
        scene.ok_or_else(|| CookError::invalid("it was moved during the cook").in_file(path))
    }

    /// A scene is forgotten after its last use.
    pub fn place(
        &mut self,
        job: &mut Job,
        path: &Path,
        placement: &Placement,
        placed: &mut Placed,
    ) -> Result<()> {
        self.scene(job, path)?.place(job, placement, placed)?;
        if let Entry::Occupied(mut entry) = self.0.entry(job.source(path)?) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
        Ok(())
    }
}

//! The files of a manifest, and the packages that they become.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use farfield_loader::Kind;
use farfield_streaming::Aabb;
use farfield_world::LEVEL_KIND;
use rustc_hash::FxHashMap;

use super::line::{Line, at};
use crate::error::{CookError, Result, ensure};
use crate::files::{self, folder_of};
use crate::job::Job;
use crate::references::{self, Found, Wanted};
use crate::store::{self, Asset};
use crate::{Stage, survey, text};

const MAX_CHAIN: usize = 256;
const HINTS: usize = 20;

struct Entry {
    line: usize,
    name: String,
    /// `None` if it is missing.
    file: Option<PathBuf>,
    kind: Kind,
    needs: Vec<String>,
    dependencies: Vec<usize>,
    bounds: Option<Aabb>,
}

pub(super) struct Assets<'a> {
    manifest: &'a Path,
    /// The canonical folders that files may come from.
    folders: Vec<PathBuf>,
    entries: Vec<Entry>,
    by_name: FxHashMap<String, usize>,
    by_file: FxHashMap<PathBuf, usize>,
    /// By line.
    missing: Vec<(usize, String)>,
}

impl<'a> Assets<'a> {
    pub fn new(job: &Job, manifest: &'a Path) -> Result<Self> {
        let allowed = job.options.scene.asset_folders.iter().map(PathBuf::as_path);
        let folders = [folder_of(manifest), &job.root].into_iter().chain(allowed);
        let folders = folders.map(|it| it.canonicalize().map_err(|error| CookError::io(it, error)));
        Ok(Self {
            manifest,
            folders: folders.collect::<Result<_>>()?,
            entries: Vec::new(),
            by_name: FxHashMap::default(),
            by_file: FxHashMap::default(),
            missing: Vec::new(),
        })
    }

    /// Reads a line that has the key `asset`.
    pub fn declare(&mut self, job: &mut Job, mut line: Line, number: usize) -> Result<()> {
        ensure!(!line.has("id") && !line.has("name"), "`asset`: an actor lists its `assets`");
        line.only(&[&["asset", "file", "kind", "dependencies", "bounds"]])?;
        let written: String = line.take("asset")?.unwrap_or_default();
        let name = package_name(&written).map_err(|error| at("asset", error))?;
        if let Some(&other) = self.by_name.get(&name) {
            let other = self.entries[other].line;
            return Err(at("asset", format_args!("line {other} has `{name}` too")));
        }
        let kind = line.take::<String>("kind")?.map(|kind| self::kind(&kind)).transpose()?;
        let found = match line.take::<String>("file")? {
            Some(file) => self.find(job, &file, "file", number)?,
            None => self.find(job, &written, "asset", number)?,
        };
        let index = self.add(name, found, number);
        let entry = &mut self.entries[index];
        (entry.needs, entry.bounds) = (line.names("dependencies")?, line.bounds("bounds")?);
        entry.kind = kind.unwrap_or(entry.kind);
        Ok(())
    }

    /// The asset that was declared with this name, else the file at this path.
    pub fn resolve(
        &mut self,
        job: &mut Job,
        written: &str,
        key: &str,
        line: usize,
    ) -> Result<usize> {
        if let Some(&index) = self.by_name.get(written) {
            return Ok(index);
        }
        let found = self.find(job, written, key, line)?;
        let index = match found.as_ref().and_then(|found| self.by_file.get(&found.canonical)) {
            Some(&index) => index,
            None => {
                let label = found.as_ref().and_then(|found| self.label(job, found));
                let name = package_name(label.as_deref().unwrap_or(written));
                self.add(name.map_err(|error| at(key, error))?, found, line)
            }
        };
        self.by_name.insert(written.to_owned(), index);
        Ok(index)
    }

    /// Its path from the input's folder, else from the first allowed folder that it is in.
    fn label(&self, job: &Job, found: &Found) -> Option<String> {
        files::below(&job.root, &found.path)
            .or_else(|| self.folders.iter().find_map(|it| files::below(it, &found.canonical)))
    }

    pub fn bounds(&self, asset: usize) -> Option<Aabb> {
        self.entries[asset].bounds
    }

    /// Reads every file, and gives each asset by its position.
    pub fn cook(mut self, job: &mut Job) -> Result<Vec<Arc<Asset>>> {
        for index in 0..self.entries.len() {
            let line = self.entries[index].line;
            for name in std::mem::take(&mut self.entries[index].needs) {
                let needed = self.resolve(job, &name, "dependencies", line);
                self.entries[index].dependencies.push(needed.map_err(|it| it.at_line(line))?);
            }
        }
        self.missing.sort();
        references::missing(&self.missing.iter().map(|it| it.1.clone()).collect::<Vec<_>>())?;
        let order = super::parents_first(self.entries.len(), MAX_CHAIN, |index| {
            &self.entries[index].dependencies
        });
        let order = order.map_err(|index| {
            let cause = format_args!("they form a cycle, or a chain of over {MAX_CHAIN}");
            at("dependencies", cause).at_line(self.entries[index].line)
        })?;

        let blobs = job.options.reporter.map(Stage::Reading, &self.entries, |entry| {
            let path = entry.file.as_deref().expect("none is missing");
            let read = || {
                let length = fs::metadata(path).map_err(|error| CookError::io(path, error))?.len();
                job.options.limits.check_package(length).map_err(|error| error.in_file(path))?;
                files::read(path, length, |_| Ok(()))
            };
            job.store.put(&read().map_err(|error| error.of_reference().at_line(entry.line))?)
        })?;
        let mut assets: Vec<Option<Arc<Asset>>> = vec![None; self.entries.len()];
        for index in order {
            let Entry { line, name, kind, dependencies, .. } = &self.entries[index];
            let dependencies = dependencies.iter().filter_map(|&it| assets[it].clone()).collect();
            let asset = Asset { name: name.clone(), kind: *kind, blob: blobs[index], dependencies };
            assets[index] = Some(job.store.insert(asset).map_err(|error| error.at_line(*line))?);
        }
        Ok(assets.into_iter().flatten().collect())
    }

    fn add(&mut self, name: String, found: Option<Found>, line: usize) -> usize {
        let index = self.entries.len();
        self.by_name.entry(name.clone()).or_insert(index);
        let file = found.map(|found| {
            self.by_file.entry(found.canonical).or_insert(index);
            found.path
        });
        let (kind, needs, dependencies) = (Kind::FILE, Vec::new(), Vec::new());
        self.entries.push(Entry { line, name, file, kind, needs, dependencies, bounds: None });
        index
    }

    /// An asset may hold any bytes, so only where it lies can tell that it is meant to be shipped.
    fn find(
        &mut self,
        job: &mut Job,
        written: &str,
        key: &str,
        line: usize,
    ) -> Result<Option<Found>> {
        let found = job.locate(self.manifest, written, Wanted::Other);
        let Some(found) = found.map_err(|error| error.in_part(format_args!("`{key}`")))? else {
            // Comparing each of thousands with every name would take long, and help no more.
            let declared = self.entries.iter().filter(|entry| entry.file.is_some());
            let near = (self.missing.len() < HINTS && key != "file" && key != "asset")
                .then(|| text::nearest(written, declared.map(|entry| &*entry.name)));
            let hint = near.flatten().map(|near| format!("; did you mean the asset `{near}`?"));
            let hint = hint.unwrap_or_default();
            self.missing.push((line, format!("{written} (line {line}, `{key}`){hint}")));
            return Ok(None);
        };
        let mut below = self.folders.iter().filter_map(|it| found.canonical.strip_prefix(it).ok());
        let is_plain = |path: &Path| path.iter().all(|it| !it.as_encoded_bytes().starts_with(b"."));
        if below.any(is_plain) {
            return Ok(Some(found));
        }
        let remedy = "move it, or allow its folder with --asset-folder";
        Err(at(
            key,
            format_args!("{written} is hidden, or outside the manifest's folder; {remedy}"),
        ))
    }
}

fn package_name(written: &str) -> Result<String> {
    const BYTES: usize = 512;
    ensure!(written.len() <= BYTES, "a name may have {BYTES} bytes at most");
    let name = store::clean(&written.replace('\\', "/"));
    ensure!(!name.is_empty(), "the name is empty");
    let is_reserved = name.starts_with('@') || name == survey::WARNINGS_PACKAGE;
    ensure!(!is_reserved, "the name `{name}` is reserved for farfield's own packages");
    Ok(name)
}

/// A short one is filled with spaces.
fn kind(text: &str) -> Result<Kind> {
    let fits = (1..=4).contains(&text.len()) && text.bytes().all(|it| matches!(it, b' '..=b'~'));
    ensure!(fits, "`kind`: expected 1 to 4 ASCII characters, such as `MESH`, not `{text}`");
    let kind =
        Kind::new(std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(b' ')));
    // The runtime parses whatever has this kind as a level.
    ensure!(kind != LEVEL_KIND, "`kind`: `{text}` is reserved for farfield's own levels");
    Ok(kind)
}

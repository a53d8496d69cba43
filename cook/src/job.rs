use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Cooker;
use crate::cache::{Log, Payloads};
use crate::error::{Result, ensure};
use crate::files::{Finder, folder_of};
use crate::scene::Extents;
use crate::sources::Sources;
use crate::split::Cuts;
use crate::store::{Asset, Store};
use crate::texture::Usage;
use crate::warnings::Warnings;

/// What all the source files of one cook share.
pub(crate) struct Job<'a> {
    pub options: &'a Cooker,
    /// The input's folder, from which packages are named.
    pub root: PathBuf,
    pub store: Store,
    pub finder: Finder,
    pub warnings: Warnings,
    pub extents: Extents,
    pub cuts: Cuts,
    /// Image files already cooked, by canonical path.
    pub textures: FxHashMap<(PathBuf, Usage), Arc<Asset>>,
    /// For each source file by canonical path, the default range of each use of it, in its own
    /// units; `None` where the scene is left to suggest one.
    pub ranges: FxHashMap<PathBuf, Vec<Option<f64>>>,
    /// The canonical path of the file that the cook will replace, if there is one.
    replaced: Option<PathBuf>,
}

impl<'a> Job<'a> {
    pub fn new(
        options: &'a Cooker,
        input: &Path,
        output: &Path,
        log: Arc<Log>,
        sources: &Sources,
    ) -> Self {
        let mut finder = Finder::default();
        finder.sources = sources.clone();
        Self {
            options,
            root: folder_of(input).to_owned(),
            store: Store::new(Payloads::new(log, options.codec, output)),
            finder,
            warnings: Warnings::default(),
            extents: Extents::default(),
            cuts: Cuts::default(),
            textures: FxHashMap::default(),
            ranges: FxHashMap::default(),
            replaced: output.canonicalize().ok(),
        }
    }

    /// The canonical path of a source file or folder, which the output must not replace. A watch
    /// follows whatever passes through here.
    pub fn source(&self, path: &Path) -> Result<PathBuf> {
        self.finder.sources.note(path);
        let canonical = path.canonicalize().map_err(|error| crate::CookError::io(path, error))?;
        let clashes = self.replaced.as_ref() == Some(&canonical);
        ensure!(!clashes, "the output would replace the source file {}", path.display());
        Ok(canonical)
    }
}

//! The files and folders that a cook looked at.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// Each path that a cook read, listed or missed. Clones share one list.
#[derive(Clone, Default)]
pub(crate) struct Sources(Arc<Mutex<BTreeSet<PathBuf>>>);

impl Sources {
    /// To be called before the path is read.
    pub fn note(&self, path: &Path) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
    }
}

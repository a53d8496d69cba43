use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::{Bytes, Entry, Kind};

/// A loaded package. It and its dependencies stay in memory while any clone of it lives.
///
/// Cloning and dropping are cheap on any thread: a worker does the freeing.
#[derive(Clone)]
pub struct Package {
    entry: Entry,
    bytes: Bytes,
    dependencies: Option<Arc<Dependencies>>,
}

struct Dependencies(Vec<Package>);

impl Drop for Dependencies {
    /// Unlinks by a loop, since recursion would overflow the stack on a long chain.
    fn drop(&mut self) {
        while let Some(package) = self.0.pop() {
            if let Some(mut deeper) = package.dependencies.and_then(Arc::into_inner) {
                self.0.append(&mut deeper.0);
            }
        }
    }
}

impl Package {
    pub(crate) fn new(entry: Entry, bytes: Bytes, dependencies: Vec<Package>) -> Package {
        Package {
            entry,
            bytes,
            dependencies: (!dependencies.is_empty()).then(|| Arc::new(Dependencies(dependencies))),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.entry.name()
    }

    /// Its kind.
    pub fn kind(&self) -> Kind {
        self.entry.kind()
    }

    /// What the index says of it.
    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    /// Its bytes, checked and decompressed. A clone of them keeps this package held, but not its
    /// dependencies.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// What the [decoder](crate::LoaderBuilder::decoder) for its kind made of it, if there is one
    /// and it makes a `T`.
    pub fn decoded<T: Any>(&self) -> Option<&T> {
        self.bytes.value()?.downcast_ref()
    }

    /// The direct dependencies that the request loaded, in the order written.
    pub fn dependencies(&self) -> &[Package] {
        self.dependencies.as_ref().map_or(&[], |dependencies| &dependencies.0)
    }
}

impl fmt::Debug for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Package")
            .field("name", &self.name())
            .field("bytes", &self.bytes.len())
            .finish_non_exhaustive()
    }
}

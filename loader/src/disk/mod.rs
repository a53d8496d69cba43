//! The disk cache. `docs/disk-cache.md` describes it and its layout.
//!
//! | module | its job |
//! |---|---|
//! | `key`, `files` | what an entry is called, and where it lies |
//! | `tally`, `turn` | the lock among processes, and keeping the bound under it |
//! | `store` | reading entries, and writing them behind the loader's back |
//! | `cached` | one archive's header, pages and blocks, checked on their way in and out |
//! | `reads` | serving a loader's reads from those |
//! | `download` | fetching packages ahead |

mod cached;
mod download;
mod files;
mod key;
mod reads;
mod stats;
mod store;
mod tally;
mod turn;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use cached::Cached;
pub use download::Download;
pub(crate) use reads::{Fetching, note_use};
pub use stats::DiskStats;
use store::Store;

use crate::Error;

/// How long letting go of a cache waits for what is still to be written.
pub(crate) const CLOSING: Duration = Duration::from_secs(2);

/// With a header to fall back on, a host that has failed for this long counts as gone, whatever
/// retries are left.
pub(crate) const PATIENCE: Duration = Duration::from_secs(2);

/// A folder that keeps what is fetched from a network, so that it is fetched once and works
/// offline. Give it to [`LoaderBuilder::disk_cache`](crate::LoaderBuilder::disk_cache).
///
/// Clones share one cache, and any number of processes may use one folder. It never fails a load:
/// a damaged entry is fetched again, and a disk that cannot be written is done without. Dropping
/// the last clone, or a loader that has one, waits up to 2 s for what is still to be written.
#[derive(Clone)]
pub struct DiskCache(Arc<Owner>);

struct Owner(Arc<Store>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.flush(CLOSING);
    }
}

impl DiskCache {
    /// A cache in `folder`, whose files occupy `max_bytes` of the disk at most; the least recently
    /// used give way. It does no I/O: the folder is made when it is first needed.
    pub fn new(folder: impl AsRef<Path>, max_bytes: u64) -> DiskCache {
        DiskCache(Arc::new(Owner(Arc::new(Store::new(folder.as_ref(), max_bytes)))))
    }

    fn store(&self) -> &Arc<Store> {
        &self.0.0
    }

    /// What it has done in this process. Cheap enough for every frame.
    pub fn stats(&self) -> DiskStats {
        self.store().counts.read()
    }

    /// Why it first could not write, as on a full or read-only disk. That is also logged, once,
    /// through `tracing`. It still serves what it has, and tries to write again every 30 s.
    pub fn warning(&self) -> Option<Error> {
        self.store().warning.get().cloned()
    }

    /// Blocks until it has nothing left to write, and returns `false` if `timeout` passes first.
    pub fn flush(&self, timeout: Duration) -> bool {
        self.store().flush(timeout)
    }
}

impl fmt::Debug for DiskCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DiskCache")
            .field("folder", &self.store().folder)
            .field("max_bytes", &self.store().max_bytes)
            .finish_non_exhaustive()
    }
}

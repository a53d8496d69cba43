//! The disk cache that `--cache` names. A run has one at most.

use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use farfield_loader::DiskCache;
use serde::Serialize;

use crate::output::note;
use crate::remote::HEADING;
use crate::units::{parse_size, size};

const DEFAULT_BYTES: u64 = 4 << 30;
/// How long the program stays for what is still to be written.
const LINGER: Duration = Duration::from_secs(30);

static CACHE: OnceLock<DiskCache> = OnceLock::new();

#[derive(Clone, Default, clap::Args)]
pub struct CacheFlags {
    /// Keep what is fetched in this folder, for later runs and for use offline
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    cache: Option<PathBuf>,

    /// The most that the cache may occupy; the least recently used goes first [default: 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = HEADING)]
    #[arg(requires = "cache", allow_hyphen_values = true)]
    cache_size: Option<u64>,
}

impl CacheFlags {
    pub fn get(&self) -> Option<&'static DiskCache> {
        let (folder, bytes) = (self.cache.as_ref()?, self.cache_size.unwrap_or(DEFAULT_BYTES));
        Some(CACHE.get_or_init(|| DiskCache::new(folder, bytes)))
    }
}

/// Waits for the cache's last writes, and says what went wrong with it.
pub fn finish() {
    let Some(cache) = CACHE.get() else { return };
    cache.flush(LINGER);
    if cache.stats().offline_opens() > 0 {
        note("warning", "the host cannot be reached, so the version in the cache was used");
    }
    cache.warning().inspect(|warning| note("warning", &warning.to_string()));
}

/// What the cache has done in this run.
#[derive(Serialize)]
pub struct CacheSummary {
    hits: u64,
    hit_bytes: u64,
    fetched_bytes: u64,
    fetched_index_bytes: u64,
    evictions: u64,
    used_bytes: u64,
    offline: bool,
}

impl CacheSummary {
    pub fn now() -> Option<Self> {
        let stats = CACHE.get().inspect(|cache| _ = cache.flush(LINGER))?.stats();
        Some(Self {
            hits: stats.hits(),
            hit_bytes: stats.hit_bytes(),
            fetched_bytes: stats.fetched_bytes(),
            fetched_index_bytes: stats.fetched_index_bytes(),
            evictions: stats.evictions(),
            used_bytes: stats.used_bytes(),
            offline: stats.offline_opens() > 0,
        })
    }
}

impl fmt::Display for CacheSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [found, fetched, used] =
            [self.hit_bytes, self.fetched_bytes, self.used_bytes].map(size);
        write!(f, "{found} found, {fetched} fetched; it occupies {used}")
    }
}

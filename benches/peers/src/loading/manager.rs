//! `assets_manager` with no hot reloading, on two threads. Its assets own their bytes, so even a
//! mapped source is copied from. Only zip has a checksum.

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;
use std::time::Instant;

use assets_manager::source::{FileSystem, Source, Tar, Zip};
use assets_manager::{AssetCache, BoxedError, FileAsset};

use super::workload::{Case, in_parallel, milliseconds};
use crate::Result;

struct Blob(Vec<u8>);

impl FileAsset for Blob {
    const EXTENSION: &'static str = "bin";
    const HOT_RELOADED: bool = false;

    fn from_bytes(bytes: Cow<[u8]>) -> std::result::Result<Blob, BoxedError> {
        Ok(Blob(bytes.into_owned()))
    }
}

fn hold<S: Source + Send + Sync + 'static>(
    case: &Case,
    input: &str,
    open: fn(PathBuf) -> io::Result<S>,
) -> Result<Vec<f64>> {
    let ids: Vec<_> =
        case.names.iter().map(|name| name.trim_end_matches(".bin").replace('/', ".")).collect();
    let path = case.input(input)?;
    let start = Instant::now();
    let cache = AssetCache::without_hot_reloading(open(path)?);
    let handles = in_parallel(ids.len(), |(), position| Ok(cache.load::<Blob>(&ids[position])?))?;
    let time = milliseconds(start);
    case.verdict(time, handles.map(|(position, handle)| (position, handle.read().0.clone())))
}

pub fn loose(case: &Case) -> Result<Vec<f64>> {
    hold(case, "loose", FileSystem::new)
}

pub fn tar(case: &Case) -> Result<Vec<f64>> {
    hold(case, "all.tar", Tar::open)
}

pub fn mapped_tar(case: &Case) -> Result<Vec<f64>> {
    // SAFETY: nothing changes a workload once it is written.
    hold(case, "all.tar", |path| unsafe { Tar::mmap(path) })
}

pub fn mapped_zip(case: &Case) -> Result<Vec<f64>> {
    // SAFETY: nothing changes a workload once it is written.
    hold(case, "all.zip", |path| unsafe { Zip::mmap(path) })
}

//! The disk cache, before a host that counts what is asked of it.

mod bound;
mod download;
mod faults;
mod host;
mod keeping;
mod offline;
#[cfg(unix)]
mod processes;

use std::fs;
use std::path::{Path, PathBuf};

use farfield_loader::{DiskCache, DiskStats, Loader};

use crate::support::{LONG, assert_intact};

const ROOMY: u64 = 1 << 30;

fn names(numbers: std::ops::Range<usize>) -> Vec<String> {
    numbers.map(|number| number.to_string()).collect()
}

/// Loads packages together, checks them, and waits until they are on the disk.
#[track_caller]
fn load<S: AsRef<str>>(loader: &Loader, names: &[S]) {
    let batch = loader.load_batch(names.iter().map(AsRef::as_ref));
    assert!(batch.wait(LONG));
    batch.into_results().into_iter().for_each(|result| assert_intact(&result.unwrap()));
    assert!(cache(loader).flush(LONG));
}

fn cache(loader: &Loader) -> &DiskCache {
    loader.disk_cache().unwrap()
}

fn stats(loader: &Loader) -> DiskStats {
    cache(loader).stats()
}

/// Every file and folder inside `folder`.
fn walk(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| walk(&path).into_iter().chain([path])).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    walk(folder).into_iter().filter(|path| path.extension().is_some_and(|it| it == "ffc")).collect()
}

/// What `du` would say.
fn occupied(folder: &Path) -> u64 {
    let size = |path: &PathBuf| {
        let metadata = fs::symlink_metadata(path).unwrap();
        #[cfg(unix)]
        return metadata.len().max(std::os::unix::fs::MetadataExt::blocks(&metadata) * 512);
        #[cfg(not(unix))]
        metadata.len()
    };
    walk(folder).iter().chain([&folder.to_owned()]).map(size).sum()
}

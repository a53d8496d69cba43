//! Where a cache's files lie, and what needs no lock: reading an entry and marking it as used.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::key::Key;

/// It has the layout's version, so that two versions never read each other's files.
const ROOT: &str = "farfield-cache-1";

pub(super) struct Files {
    pub root: PathBuf,
}

impl Files {
    pub fn new(folder: &Path) -> Files {
        // The process may change its working folder later.
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
        Files { root: folder.join(ROOT) }
    }

    pub fn shard(&self, shard: usize) -> PathBuf {
        self.root.join(format!("{shard:x}"))
    }

    pub fn entry(&self, key: Key) -> PathBuf {
        self.shard(key.shard()).join(key.to_string())
    }

    /// Where an entry is written before it gets its name. Only the lock's holder uses it.
    pub fn incoming(&self) -> PathBuf {
        self.root.join("incoming")
    }

    pub fn has(&self, key: Key, len: usize) -> bool {
        fs::symlink_metadata(self.entry(key))
            .is_ok_and(|file| file.is_file() && file.len() == len as u64)
    }

    /// An entry's bytes, unchecked, and marks it as used. Of a file longer than `len`, it gives
    /// one byte too many.
    pub fn read(&self, key: Key, len: usize) -> Option<Vec<u8>> {
        let file = self.open(key).ok()?;
        let mut bytes = Vec::with_capacity(len + 1);
        (&file).take(len as u64 + 1).read_to_end(&mut bytes).ok()?;
        // An entry on a read-only disk is as good as any.
        _ = file.set_modified(SystemTime::now());
        Some(bytes)
    }

    pub fn touch(&self, key: Key) {
        _ = self.open(key).and_then(|file| file.set_modified(SystemTime::now()));
    }

    fn open(&self, key: Key) -> io::Result<File> {
        let path = self.entry(key);
        // Opening a pipe would block, and a link leads to a file that is not ours to touch.
        if !fs::symlink_metadata(&path)?.is_file() {
            return Err(io::ErrorKind::NotFound.into());
        }
        // Windows sets the times only of a file that is open for writing.
        File::options().read(true).write(cfg!(windows)).open(&path).or_else(|_| File::open(&path))
    }
}

#![allow(unsafe_code)]

use std::path::Path;

use super::{FileSource, Read, Source, serve};
use crate::Error;

/// An archive file mapped into memory: uncompressed packages are never copied.
///
/// A worker checks each package, so its pages are in memory by the time it is delivered.
#[derive(Debug)]
pub struct MappedSource {
    name: String,
    map: memmap2::Mmap,
}

impl MappedSource {
    /// Maps a file. One that is not an archive, or is cut short, fails here.
    ///
    /// # Safety
    /// No process may cut the file or write to it while this source, or any package loaded from it,
    /// is alive: bytes would change after they were checked, or touching them would kill the process.
    /// Replacing it by renaming, as [`ArchiveWriter`](crate::ArchiveWriter) does, is safe.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<MappedSource, Error> {
        let source = FileSource::open(path)?;
        // SAFETY: the caller promises that the file does not change.
        let map = unsafe { memmap2::Mmap::map(source.file()) };
        Ok(MappedSource {
            map: map.map_err(|cause| Error::io("map it", cause).in_file(source.name()))?,
            name: source.name(),
        })
    }
}

impl Source for MappedSource {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn submit(&self, read: Read) {
        serve(&self.map, read);
    }

    fn size(&self) -> Option<u64> {
        Some(self.map.len() as u64)
    }

    fn max_reads(&self) -> usize {
        usize::MAX
    }

    fn as_slice(&self) -> Option<&[u8]> {
        Some(&self.map)
    }
}

use std::fmt;
use std::fs::File;
use std::io;
use std::path::Path;

use super::{Read, Source, serve};
use crate::archive::header::Header;
use crate::archive::open_file;
use crate::{Error, Limits, platform};

/// An archive file, read at positions. This is what [`Loader::mount`](crate::Loader::mount) uses.
///
/// It keeps one descriptor, so a file that is replaced by renaming goes on giving its old data. One
/// that is cut or overwritten in place gives errors.
#[derive(Debug)]
pub struct FileSource {
    name: String,
    file: File,
    size: u64,
}

impl FileSource {
    /// Opens a file. One that is not an archive, or is cut short, fails here.
    pub fn open(path: impl AsRef<Path>) -> Result<FileSource, Error> {
        // The loader that mounts it applies its own limits.
        FileSource::with_header(path.as_ref(), &Limits::default().max_packages(u64::MAX))
            .map(|(source, _)| source)
    }

    pub(crate) fn with_header(path: &Path, limits: &Limits) -> Result<(FileSource, Header), Error> {
        let (file, header) = open_file(path, limits)?;
        Ok((FileSource { name: path.display().to_string(), file, size: header.file_bytes }, header))
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }
}

impl Source for FileSource {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn submit(&self, mut read: Read) {
        let (offset, len) = (read.range().start, read.buffer().len());
        let result = platform::read_exact_at(&self.file, read.buffer(), offset);
        read.end(result.map(|()| len).map_err(|cause| Error::io("read it", cause)));
    }

    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn max_reads(&self) -> usize {
        usize::MAX
    }

    fn read_now(&self, offset: u64, out: &mut [u8]) -> Option<io::Result<()>> {
        Some(platform::read_exact_at(&self.file, out, offset))
    }
}

/// An archive in memory, such as a `Vec<u8>` or bytes built into the program. Uncompressed
/// packages are not copied if it starts at a multiple of 16.
pub struct MemorySource {
    name: String,
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
}

impl MemorySource {
    /// Errors call it `name`.
    pub fn new(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> MemorySource {
        MemorySource { name: name.into(), bytes: Box::new(bytes) }
    }

    fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }
}

impl Source for MemorySource {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn submit(&self, read: Read) {
        serve(self.bytes(), read);
    }

    fn size(&self) -> Option<u64> {
        Some(self.bytes().len() as u64)
    }

    fn max_reads(&self) -> usize {
        usize::MAX
    }

    fn as_slice(&self) -> Option<&[u8]> {
        Some(self.bytes())
    }
}

impl fmt::Debug for MemorySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemorySource").field("name", &self.name).finish_non_exhaustive()
    }
}

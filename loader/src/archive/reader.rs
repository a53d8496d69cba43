use std::fmt;
use std::fs::{self, File};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::header::{HEADER_BYTES, Header};
use super::index::{Index, Miss};
use super::pages::{PageCache, PageSet, unseal};
use crate::{Bytes, Entry, Error, ErrorKind, Limits, platform};

/// An archive read with blocking calls and no loader, for tools. Threads may share it.
///
/// Opening reads the header alone. Every byte that a later call uses is checked first.
pub struct Archive {
    pub(super) name: String,
    pub(super) header: Header,
    limits: Limits,
    storage: Storage,
    cache: Mutex<PageCache>,
}

enum Storage {
    File(File),
    Memory(Vec<u8>),
}

/// Opens an archive file and checks its header and size.
pub(crate) fn open_file(path: &Path, limits: &Limits) -> Result<(File, Header), Error> {
    let open = || {
        let failed = |cause| Error::io("open it", cause);
        // Opening a pipe would block.
        if !fs::metadata(path).map_err(failed)?.is_file() {
            return Err(Error::new(
                ErrorKind::NotAnArchive,
                "not a farfield archive: it is a folder or a device",
            ));
        }
        let file = File::open(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        let start = &mut [0; HEADER_BYTES][..size.min(HEADER_BYTES as u64) as usize];
        platform::read_exact_at(&file, start, 0).map_err(|cause| Error::io("read it", cause))?;
        Ok((file, Header::parse(start, Some(size), limits)?))
    };
    open().map_err(|error| error.in_file(path.display()))
}

impl Archive {
    /// Opens a file. One that is not an archive, or is cut short, fails here.
    pub fn open(path: impl AsRef<Path>) -> Result<Archive, Error> {
        Archive::open_with_limits(path, Limits::default())
    }

    /// Opens a file under other limits than the defaults.
    pub fn open_with_limits(path: impl AsRef<Path>, limits: Limits) -> Result<Archive, Error> {
        let (file, header) = open_file(path.as_ref(), &limits)?;
        let name = path.as_ref().display().to_string();
        Ok(Archive { name, header, limits, storage: Storage::File(file), cache: Mutex::default() })
    }

    /// Opens an archive in memory. Errors call it `name`.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Result<Archive, Error> {
        Archive::from_bytes_with_limits(name, bytes, Limits::default())
    }

    /// Opens an archive in memory under other limits than the defaults.
    pub fn from_bytes_with_limits(
        name: impl Into<String>,
        bytes: Vec<u8>,
        limits: Limits,
    ) -> Result<Archive, Error> {
        let name = name.into();
        let header = Header::parse(&bytes, Some(bytes.len() as u64), &limits)
            .map_err(|error| error.in_file(&name))?;
        Ok(Archive {
            name,
            header,
            limits,
            storage: Storage::Memory(bytes),
            cache: Mutex::default(),
        })
    }

    /// Its path, or the name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of entries, tombstones included.
    pub fn len(&self) -> usize {
        self.header.packages as usize
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.header.packages == 0
    }

    /// The size of the whole archive.
    pub fn file_bytes(&self) -> u64 {
        self.header.file_bytes
    }

    /// A hash of the index, which in turn holds a hash of every payload.
    pub fn content_id(&self) -> u128 {
        self.header.content_id
    }

    /// Every entry in the order added, tombstones included. It ends after an error.
    pub fn entries(&self) -> impl Iterator<Item = Result<Entry, Error>> + '_ {
        let mut position = Some(self.header.slots * 8);
        (0..self.header.packages).map_while(move |_| {
            let at = position.take()?;
            Some(self.look_up(|index| index.record_at(at)).map(|(record, next)| {
                position = Some(next);
                Entry(Arc::new(record))
            }))
        })
    }

    /// The entry of a package, or `None` if there is none or only a tombstone.
    pub fn entry(&self, name: &str) -> Result<Option<Entry>, Error> {
        let record =
            self.look_up(|index| index.find(name)).map_err(|error| error.in_package(name))?;
        Ok(record.filter(|record| !record.tombstone).map(|record| Entry(Arc::new(record))))
    }

    /// Reads, checks and decodes a package, without its dependencies.
    pub fn read(&self, name: &str) -> Result<Bytes, Error> {
        let read = || {
            let entry = self
                .entry(name)?
                .ok_or_else(|| Error::new(ErrorKind::NotFound, "there is no such package"))?;
            let (payload, mut stored) = (&entry.0.payload, Vec::new());
            Bytes::filled(payload.decoded as usize, |out| {
                (0..payload.block_count()).try_for_each(|block| {
                    self.read_range(payload.stored_range(block), &mut stored)?;
                    payload.unpack(block, &stored, &mut out[payload.decoded_range(block)])
                })
            })
        };
        read().map_err(|error| error.in_package(name).in_file(&self.name))
    }

    pub(super) fn look_up<T>(
        &self,
        query: impl Fn(&Index<'_>) -> Result<T, Miss>,
    ) -> Result<T, Error> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let mut fresh = PageSet::default();
        let found = loop {
            let index = Index {
                header: &self.header,
                limits: &self.limits,
                cached: cache.pages(),
                fresh: &fresh,
            };
            let read = match query(&index) {
                Ok(found) => break found,
                Err(Miss::Pages(pages)) => self.read_pages(pages, &mut fresh),
                Err(Miss::Failed(error)) => Err(error),
            };
            read.map_err(|error| error.in_file(&self.name))?;
        };
        cache.add(&fresh);
        Ok(found)
    }

    pub(super) fn read_pages(&self, pages: Range<u64>, out: &mut PageSet) -> Result<(), Error> {
        let mut bytes = Vec::new();
        self.read_range(self.header.page_range(&pages), &mut bytes)?;
        unseal(&self.header, pages.start, &bytes, out)
    }

    /// Replaces `out` by a range that lies inside the archive.
    pub(super) fn read_range(&self, range: Range<u64>, out: &mut Vec<u8>) -> Result<(), Error> {
        out.resize((range.end - range.start) as usize, 0);
        match &self.storage {
            Storage::File(file) => platform::read_exact_at(file, out, range.start)
                .map_err(|cause| Error::io("read it", cause)),
            Storage::Memory(bytes) => {
                out.copy_from_slice(&bytes[range.start as usize..range.end as usize]);
                Ok(())
            }
        }
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Archive")
            .field("name", &self.name)
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}

use std::fmt;
use std::fs::{self, File};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::header::{HEADER_BYTES, Header};
use super::index::{Index, Miss};
use super::pages::{PageCache, PageSet, unseal};
use super::{Encoded, patch};
use crate::codec::hash128;
use crate::entry::Payload;
#[cfg(feature = "remote")]
use crate::remote::{Blocking, RemoteOptions};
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
    /// What lies over it, lowest first. None has patches of its own.
    pub(super) patches: Vec<Archive>,
    len: usize,
}

enum Storage {
    File(File),
    Memory(Vec<u8>),
    #[cfg(feature = "remote")]
    Remote(Blocking),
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
    /// Opens a file or an [address](crate::is_address). One that is not an archive, or is cut short,
    /// fails here.
    pub fn open(path: impl AsRef<Path>) -> Result<Archive, Error> {
        Archive::open_with_limits(path, Limits::default())
    }

    /// Opens a file under other limits than the defaults.
    pub fn open_with_limits(path: impl AsRef<Path>, limits: Limits) -> Result<Archive, Error> {
        if crate::is_address(&path) {
            #[cfg(not(feature = "remote"))]
            return Err(crate::address::needs_feature(path.as_ref()));
            #[cfg(feature = "remote")]
            return Archive::open_remote(
                &path.as_ref().to_string_lossy(),
                &Default::default(),
                limits,
            );
        }
        let (file, header) = open_file(path.as_ref(), &limits)?;
        let name = path.as_ref().display().to_string();
        Ok(Archive::new(name, header, limits, Storage::File(file)))
    }

    /// Opens an address with options of your own. Each call blocks for its requests, and fetches
    /// further ahead the longer reading goes on in order.
    #[cfg(feature = "remote")]
    pub fn open_remote(
        address: &str,
        options: &RemoteOptions,
        limits: Limits,
    ) -> Result<Archive, Error> {
        Archive::fetch(Blocking::new(address, options, None)?, limits)
    }

    /// Like [`open_remote`](Self::open_remote), through a disk cache, which a loader may share.
    /// [`verify`](Self::verify) still checks what the server has.
    #[cfg(feature = "remote")]
    pub fn open_cached(
        address: &str,
        options: &RemoteOptions,
        cache: &crate::DiskCache,
        limits: Limits,
    ) -> Result<Archive, Error> {
        Archive::fetch(Blocking::new(address, options, Some(cache))?, limits)
    }

    #[cfg(feature = "remote")]
    fn fetch(remote: Blocking, limits: Limits) -> Result<Archive, Error> {
        let name = remote.name().to_owned();
        let header = remote.open().and_then(|bytes| Header::parse(&bytes, None, &limits));
        let header = header.map_err(|error| error.in_file(&name))?;
        Ok(Archive::new(name, header, limits, Storage::Remote(remote)))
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
        Ok(Archive::new(name, header, limits, Storage::Memory(bytes)))
    }

    fn new(name: String, header: Header, limits: Limits, storage: Storage) -> Archive {
        let len = header.packages as usize;
        Archive { name, header, limits, storage, cache: Mutex::default(), patches: Vec::new(), len }
    }

    /// This archive as a loader sees it with `patch` mounted over it: packages are replaced, added
    /// and removed, and no tombstone is left. It reads both indexes.
    ///
    /// Any archive may be the patch, but one from
    /// [`write_patch`](super::ArchiveWriter::write_patch) is refused over the wrong base.
    pub fn patched(mut self, mut patch: Archive) -> Result<Archive, Error> {
        let later = std::mem::take(&mut patch.patches);
        for patch in [patch].into_iter().chain(later) {
            patch::check_base(&patch.header, self.layers().map(|layer| &layer.header))
                .map_err(|error| error.in_file(&patch.name))?;
            self.patches.push(patch);
        }
        let len = self.entries().try_fold(0, |len, entry| entry.map(|_| len + 1))?;
        Ok(Archive { len, ..self })
    }

    /// Whether it is from [`write_patch`](super::ArchiveWriter::write_patch), and so only makes
    /// sense over its base.
    pub fn is_patch(&self) -> bool {
        self.header.link.is_some()
    }

    pub(super) fn layers(&self) -> impl DoubleEndedIterator<Item = &Archive> {
        [self].into_iter().chain(&self.patches)
    }

    /// Its path, or the name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of entries, tombstones included.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The size of the whole archive, with any patches.
    pub fn file_bytes(&self) -> u64 {
        self.layers().map(|layer| layer.header.file_bytes).sum()
    }

    /// A hash of the index, which in turn holds a hash of every payload. With patches, a hash of
    /// all their ids.
    pub fn content_id(&self) -> u128 {
        self.patches.iter().fold(self.header.content_id, |id, patch| {
            hash128([id, patch.header.content_id].map(u128::to_le_bytes).as_flattened())
        })
    }

    /// Every entry in the order added, tombstones included. It ends after an error.
    pub fn entries(&self) -> impl Iterator<Item = Result<Entry, Error>> + '_ {
        let all = self.layers().enumerate().flat_map(move |(depth, layer)| {
            let shown = move |entry: Entry| {
                for above in &self.patches[depth..] {
                    if above.own_entry(entry.name())?.is_some() {
                        return Ok(None);
                    }
                }
                Ok((self.patches.is_empty() || !entry.is_tombstone()).then_some(entry))
            };
            layer.own_entries().filter_map(move |entry| entry.and_then(shown).transpose())
        });
        all.scan(false, |failed, entry| {
            (!std::mem::replace(failed, entry.is_err())).then_some(entry)
        })
    }

    fn own_entries(&self) -> impl Iterator<Item = Result<Entry, Error>> + '_ {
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
        Ok(self.locate(name)?.map(|(_, entry)| entry))
    }

    /// Reads, checks and decodes a package, without its dependencies.
    pub fn read(&self, name: &str) -> Result<Bytes, Error> {
        let (layer, entry) = self.find(name)?;
        let (payload, mut stored) = (&entry.0.payload, Vec::new());
        let bytes = Bytes::filled(payload.decoded as usize, |out| {
            (0..payload.block_count()).try_for_each(|block| {
                layer.read_block(payload, block, &mut stored)?;
                payload.unpack(block, &stored, &mut out[payload.decoded_range(block)])
            })
        });
        bytes.map_err(|error| layer.blame(error).in_package(name))
    }

    /// Reads and checks the stored bytes of one of its own entries.
    pub(super) fn encoded(&self, entry: &Entry) -> Result<Encoded, Error> {
        let (payload, mut stored) = (&entry.0.payload, Vec::new());
        self.read_range(payload.offset..payload.offset + payload.stored, &mut stored)
            .and_then(|()| Encoded::checked(payload.clone(), stored))
            .map_err(|error| self.blame(error).in_package(entry.name()))
    }

    /// As [`locate`](Self::locate), for a package that must be there.
    pub(super) fn find(&self, name: &str) -> Result<(&Archive, Entry), Error> {
        let missing = || Error::new(ErrorKind::NotFound, "there is no such package");
        self.locate(name)?.ok_or_else(|| missing().in_package(name).in_file(&self.name))
    }

    /// A package's entry, with the layer that has it.
    fn locate(&self, name: &str) -> Result<Option<(&Archive, Entry)>, Error> {
        for layer in self.layers().rev() {
            if let Some(entry) = layer.own_entry(name)? {
                return Ok((!entry.is_tombstone()).then_some((layer, entry)));
            }
        }
        Ok(None)
    }

    /// An entry or a tombstone of this file, whatever lies over it.
    pub(super) fn own_entry(&self, name: &str) -> Result<Option<Entry>, Error> {
        let record =
            self.look_up(|index| index.find(name)).map_err(|error| error.in_package(name))?;
        Ok(record.map(|record| Entry(Arc::new(record))))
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
                Err(Miss::Pages(pages)) => self.pages_to_look_in(pages, &mut fresh),
                Err(Miss::Failed(error)) => Err(error),
            };
            read.map_err(|error| self.blame(error))?;
        };
        cache.add(&fresh);
        Ok(found)
    }

    /// Like [`read_pages`](Self::read_pages), but a disk cache may supply them.
    fn pages_to_look_in(&self, pages: Range<u64>, out: &mut PageSet) -> Result<(), Error> {
        #[cfg(feature = "remote")]
        if let Storage::Remote(remote) = &self.storage {
            return unseal(&self.header, pages.start, &remote.pages(&self.header, &pages)?, out);
        }
        self.read_pages(pages, out)
    }

    /// Replaces `out` by a stored block, which a disk cache may supply.
    fn read_block(&self, payload: &Payload, block: usize, out: &mut Vec<u8>) -> Result<(), Error> {
        #[cfg(feature = "remote")]
        if let Storage::Remote(remote) = &self.storage {
            return remote.block(&self.header, payload, block).map(|bytes| *out = bytes);
        }
        self.read_range(payload.stored_range(block), out)
    }

    pub(super) fn read_pages(&self, pages: Range<u64>, out: &mut PageSet) -> Result<(), Error> {
        let mut bytes = Vec::new();
        self.read_range(self.header.page_range(&pages), &mut bytes)?;
        unseal(&self.header, pages.start, &bytes, out)
    }

    /// Names this file in an error of reading it.
    pub(super) fn blame(&self, error: Error) -> Error {
        #[cfg(feature = "remote")]
        if let Storage::Remote(remote) = &self.storage {
            return remote.explain(&self.header, error).in_file(&self.name);
        }
        error.in_file(&self.name)
    }

    /// Replaces `out` by a range that lies inside the archive.
    pub(super) fn read_range(&self, range: Range<u64>, out: &mut Vec<u8>) -> Result<(), Error> {
        out.resize((range.end - range.start) as usize, 0);
        match &self.storage {
            Storage::File(file) => platform::read_exact_at(file, out, range.start)
                .map_err(|cause| Error::io("read it", cause)),
            #[cfg(feature = "remote")]
            Storage::Remote(remote) => remote.read(&self.header, range).map(|bytes| *out = bytes),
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

//! An archive or folder in a loader's list, with the part of its index that has been read.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use crate::archive::header::{HEADER_BYTES, Header};
use crate::archive::pages::{PageCache, PageSet, unseal};
use crate::archive::patch;
use crate::disk::Cached;
use crate::edition::Origin;
use crate::entry::Record;
use crate::error::guard;
use crate::memory::Mapping;
use crate::scheduler::Retries;
use crate::source::folder::Folder;
use crate::{DiskCache, Error, Limits, Source};

/// Names a mount, for [`Loader::unmount`](crate::Loader::unmount).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MountId(pub(crate) u32);

/// In the order mounted.
pub(crate) type Mounts = Arc<[Arc<Mount>]>;

pub(crate) struct Mount {
    pub id: MountId,
    pub name: String,
    pub origin: Origin,
    pub access: Access,
    pub max_reads: usize,
    pub max_joined_bytes: u64,
    pub limits: Limits,
    pub header: OnceLock<Header>,
    /// Its part of the disk cache.
    pub disk: Option<Arc<Cached>>,
    /// The loader's, for a source's reads.
    pub retries: Retries,
    /// It is known to be no patch, or to lie over the right base.
    fits_base: AtomicBool,
    size: Option<u64>,
    pages: RwLock<PageCache>,
}

pub(crate) enum Access {
    Submit(Arc<dyn Source>),
    Blocking(Arc<dyn Source>),
    Mapped(Mapping),
    Folder(Folder),
}

/// A part of an archive that a lookup needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum IndexPart {
    Header,
    Pages { start: u64, end: u64 },
}

impl Mount {
    pub fn folder(id: MountId, name: String, folder: Folder, limits: &Limits) -> Mount {
        Mount {
            id,
            name,
            origin: Origin::default(),
            access: Access::Folder(folder),
            max_reads: usize::MAX,
            max_joined_bytes: 0,
            limits: limits.clone(),
            header: OnceLock::new(),
            disk: None,
            retries: Retries::default(),
            fits_base: true.into(),
            size: None,
            pages: RwLock::default(),
        }
    }

    /// Does no I/O, but checks the header if it is in memory.
    pub fn archive(
        id: MountId,
        source: Arc<dyn Source>,
        header: Option<Header>,
        limits: &Limits,
    ) -> Result<Mount, Error> {
        let mut mount = Mount {
            id,
            name: source.name(),
            origin: Origin::default(),
            max_reads: source.max_reads().max(1),
            max_joined_bytes: source.max_joined_bytes(),
            limits: limits.clone(),
            header: header.map_or_else(OnceLock::new, OnceLock::from),
            disk: None,
            retries: Retries::default(),
            fits_base: false.into(),
            size: source.size(),
            pages: RwLock::default(),
            access: match Mapping::of(&source) {
                Some(mapping) => Access::Mapped(mapping),
                None if source.read_now(0, &mut []).is_some() => Access::Blocking(source),
                None => Access::Submit(source),
            },
        };
        if let Access::Mapped(mapping) = &mount.access {
            // Every later range is checked against the header, and so against this size.
            mount.size = Some(mapping.bytes().len() as u64);
            mount
                .accept(IndexPart::Header, mapping.bytes())
                .map_err(|error| error.in_file(&mount.name))?;
        }
        Ok(mount)
    }

    /// Has `cache` serve it, if it is behind a source with an address.
    pub fn cached(mut self, cache: Option<&DiskCache>, retries: Retries) -> Mount {
        if let (Access::Submit(source), Some(cache)) = (&self.access, cache) {
            self.disk = source.address().map(|address| Arc::new(Cached::new(cache, &address)));
        }
        Mount { retries, ..self }
    }

    /// Fails if it is a patch for something other than the mounts `below` it. Until that can be
    /// told, it returns a mount whose header is still to be read.
    pub fn check_base<'a>(
        self: &'a Arc<Mount>,
        below: &'a [Arc<Mount>],
    ) -> Result<Option<&'a Arc<Mount>>, Error> {
        if self.fits_base.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let Some(header) = self.header.get() else { return Ok(Some(self)) };
        if header.link.is_some() {
            if let Some(unread) = below.iter().find(|below| below.lacks_header()) {
                return Ok(Some(unread));
            }
            patch::check_base(header, below.iter().filter_map(|below| below.header.get()))
                .map_err(|error| error.in_file(&self.name))?;
        }
        self.fits_base.store(true, Ordering::Relaxed);
        Ok(None)
    }

    pub fn lacks_header(&self) -> bool {
        self.header.get().is_none() && !self.is_folder()
    }

    /// The id that the user has for it.
    pub fn known_as(&self) -> MountId {
        self.origin.known_as.unwrap_or(self.id)
    }

    pub fn is_local(&self) -> bool {
        !matches!(self.access, Access::Submit(_))
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.access, Access::Folder(_))
    }

    pub fn mapping(&self) -> Option<&Mapping> {
        if let Access::Mapped(mapping) = &self.access { Some(mapping) } else { None }
    }

    pub fn cache(&self) -> RwLockReadGuard<'_, PageCache> {
        self.pages.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn range_of(&self, part: IndexPart) -> Range<u64> {
        match (part, self.header.get()) {
            (IndexPart::Pages { start, end }, Some(header)) => header.page_range(&(start..end)),
            _ => 0..self.size.unwrap_or(u64::MAX).min(HEADER_BYTES as u64),
        }
    }

    /// What [`accept`](Self::accept) gave for a part, if all of it is still here.
    pub fn in_memory(&self, part: IndexPart) -> Option<PageSet> {
        let IndexPart::Pages { start, end } = part else {
            return self.header.get().map(|_| PageSet::default());
        };
        let cache = self.cache();
        (start..end).map(|number| Some((number, cache.pages().get(&number)?.clone()))).collect()
    }

    /// Checks and keeps a part that was read, and returns its pages.
    pub fn accept(&self, part: IndexPart, bytes: &[u8]) -> Result<PageSet, Error> {
        let mut pages = PageSet::default();
        if let (IndexPart::Pages { start, .. }, Some(header)) = (part, self.header.get()) {
            unseal(header, start, bytes, &mut pages)?;
            self.pages.write().unwrap_or_else(PoisonError::into_inner).add(&pages);
        } else {
            _ = self.header.set(Header::parse(bytes, self.size, &self.limits)?);
        }
        Ok(pages)
    }

    /// Reads from a local mount. A folder needs the `record` of the file.
    pub fn read_now(
        &self,
        record: Option<&Record>,
        offset: u64,
        out: &mut [u8],
    ) -> Result<(), Error> {
        match (&self.access, record) {
            (Access::Blocking(source), _) => guard("the source", || source.read_now(offset, out))?
                .unwrap_or_else(|| {
                    Err(std::io::Error::other("the source stopped offering `read_now`"))
                })
                .map_err(|cause| Error::io("read it", cause)),
            (Access::Mapped(mapping), _) => {
                out.copy_from_slice(&mapping.bytes()[offset as usize..][..out.len()]);
                Ok(())
            }
            (Access::Folder(folder), Some(record)) => folder.read(record, offset, out),
            _ => unreachable!("only local mounts are read in place, and a folder has no index"),
        }
    }
}

//! One archive's view of a cache. Nothing goes in or comes out unchecked.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};

use super::key::Key;
use super::store::{Store, lock};
use crate::archive::header::{HEADER_BYTES, Header};
use crate::archive::pages::{PAGE_BYTES, is_sealed};
use crate::entry::Payload;
use crate::{DiskCache, Limits};

/// How many places of blocks are remembered. All are forgotten when there are more.
const MOST_PLACES: usize = 1 << 16;

pub(crate) struct Cached {
    pub(super) store: Arc<Store>,
    pub(super) header_key: Key,
    /// The header that the archive was opened with.
    pub(super) header: OnceLock<Vec<u8>>,
    /// The loader's reads that wait for the source. A download holds back while there are any.
    pub(super) fetching: AtomicUsize,
    has_last_header: AtomicBool,
    /// Where, in the archive, blocks start that have been found on the disk.
    found: Mutex<BTreeSet<u64>>,
}

fn is_header(bytes: &[u8]) -> bool {
    Header::parse(bytes, None, &Limits::default().max_packages(u64::MAX)).is_ok()
}

pub(super) fn len(range: &Range<u64>) -> usize {
    (range.end - range.start) as usize
}

impl Cached {
    /// Does no I/O on this thread.
    pub fn new(cache: &DiskCache, address: &str) -> Cached {
        cache.store().tidy();
        Cached {
            store: cache.store().clone(),
            header_key: Key::header(address),
            header: OnceLock::new(),
            fetching: AtomicUsize::new(0),
            has_last_header: AtomicBool::new(false),
            found: Mutex::default(),
        }
    }

    /// The header last seen at the address.
    pub fn last_header(&self) -> Option<Vec<u8>> {
        let header = self.store.get(self.header_key, HEADER_BYTES, is_header);
        header.inspect(|_| self.has_last_header.store(true, Relaxed))
    }

    /// Whether some version of the archive was opened before. It does no I/O.
    #[cfg(feature = "remote")]
    pub fn is_known(&self) -> bool {
        self.has_last_header.load(Relaxed)
    }

    /// Takes the header that the host has given, and the `last` before it.
    pub fn open_online(&self, bytes: &[u8], last: Option<&[u8]>) {
        self.store.counts.fetched_index_bytes.fetch_add(bytes.len() as u64, Relaxed);
        if is_header(bytes) && self.open(bytes) && last != Some(bytes) {
            lock(&self.store.updated).extend(last.map(|_| self.header_key));
            self.store.put(self.header_key, bytes);
        }
    }

    /// Notes that the last header stands in for the host's.
    pub fn open_offline(&self, last: &[u8]) {
        self.store.counts.offline_opens.fetch_add(self.open(last).into(), Relaxed);
    }

    fn open(&self, header: &[u8]) -> bool {
        self.store.spare(self.header_key, HEADER_BYTES);
        self.header.set(header.into()).is_ok()
    }

    /// Fills `out` with the pages from `first` on, as they lie in the file, if all are here.
    pub fn pages(&self, header: &Header, first: u64, out: &mut [u8]) -> bool {
        (first..).zip(out.chunks_mut(PAGE_BYTES)).all(|(number, out)| {
            let key = Key::page(header.content_id, number);
            let page = self.store.get(key, out.len(), |page| is_sealed(header, number, page));
            page.inspect(|page| self.store.spare(key, page.len()))
                .map(|page| out.copy_from_slice(&page))
                .is_some()
        })
    }

    pub fn keep_pages(&self, header: &Header, first: u64, bytes: &[u8]) {
        self.store.counts.fetched_index_bytes.fetch_add(bytes.len() as u64, Relaxed);
        for (number, page) in (first..).zip(bytes.chunks(PAGE_BYTES)) {
            if is_sealed(header, number, page) {
                // The loader holds pages in memory, so on the disk they would soon look unused.
                let key = Key::page(header.content_id, number);
                self.store.spare(key, page.len());
                self.store.put(key, page);
            }
        }
    }

    /// A block's stored bytes, if they are here.
    pub fn block(&self, payload: &Payload, block: usize) -> Option<Vec<u8>> {
        let (key, range) = (Key::block(payload, block), payload.stored_range(block));
        let bytes =
            self.store.get(key, len(&range), |bytes| payload.check(block, bytes).is_ok())?;
        self.store.counts.hits.fetch_add(1, Relaxed);
        self.store.counts.hit_bytes.fetch_add(bytes.len() as u64, Relaxed);
        let mut found = lock(&self.found);
        if found.len() == MOST_PLACES {
            found.clear();
        }
        found.insert(range.start);
        Some(bytes)
    }

    pub fn keep_block(&self, payload: &Payload, block: usize, stored: &[u8]) {
        self.store.counts.misses.fetch_add(1, Relaxed);
        self.store.counts.fetched_bytes.fetch_add(stored.len() as u64, Relaxed);
        if payload.check(block, stored).is_ok() {
            self.store.put(Key::block(payload, block), stored);
        }
    }

    /// Whether fetching these payloads on a guess would be likely to fetch something again: one of
    /// them was found here, or the archive has just been replaced. It does no I/O.
    #[cfg(feature = "remote")]
    pub fn may_have(&self, range: Range<u64>) -> bool {
        let is_more_than_padding =
            range.end.saturating_sub(range.start) >= crate::memory::ALIGN as u64;
        is_more_than_padding
            && (lock(&self.store.updated).contains(&self.header_key)
                || lock(&self.found).range(range).next().is_some())
    }
}

//! Index pages: their seals, and a bounded cache of checked ones.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::header::Header;
use super::u64_at;
use crate::Error;
use crate::codec::hash64;

pub(crate) const PAGE_BYTES: usize = 4096;
pub(crate) const SEAL_BYTES: usize = 8;
pub(crate) const BODY_BYTES: usize = PAGE_BYTES - SEAL_BYTES;
/// 8 MiB for each archive.
const CACHED_PAGES: usize = 2048;

/// Checked page bodies by number.
pub(crate) type PageSet = FxHashMap<u64, Arc<[u8]>>;

/// Ties a page to its place and its archive, so that pages of two versions cannot mix.
pub(crate) fn seal(body: &[u8], page: u64, content_id: u128) -> u64 {
    let mut parts = [0; 32];
    parts[..8].copy_from_slice(&hash64(body).to_le_bytes());
    parts[8..16].copy_from_slice(&page.to_le_bytes());
    parts[16..].copy_from_slice(&content_id.to_le_bytes());
    hash64(&parts)
}

/// Whether a whole page, as it lies in the file, is this archive's page of that number.
pub(crate) fn is_sealed(header: &Header, number: u64, page: &[u8]) -> bool {
    let (body, tail) = page.split_at(page.len() - SEAL_BYTES);
    seal(body, number, header.content_id) == u64_at(tail, 0)
}

/// Checks consecutive pages as they lie in the file, and adds their bodies to `out`.
pub(crate) fn unseal(
    header: &Header,
    first: u64,
    bytes: &[u8],
    out: &mut PageSet,
) -> Result<(), Error> {
    for (number, page) in (first..).zip(bytes.chunks(PAGE_BYTES)) {
        if !is_sealed(header, number, page) {
            return Err(Error::corrupt(format!("index page {number} fails its checksum")));
        }
        out.insert(number, page[..page.len() - SEAL_BYTES].into());
    }
    Ok(())
}

/// The pages read most recently.
#[derive(Default)]
pub(crate) struct PageCache {
    pages: PageSet,
    order: VecDeque<u64>,
}

impl PageCache {
    pub fn pages(&self) -> &PageSet {
        &self.pages
    }

    pub fn add(&mut self, pages: &PageSet) {
        for (&number, body) in pages {
            if self.pages.insert(number, body.clone()).is_none() {
                self.order.push_back(number);
            }
            if self.order.len() > CACHED_PAGES {
                self.order.pop_front().and_then(|oldest| self.pages.remove(&oldest));
            }
        }
    }
}

//! For our own tests of bad archives: mends the checksums of edited bytes, so that a reader gets
//! as far as the edit. It follows `docs/archive-format.md`, not the reader, and as far as the bytes
//! allow.

use std::ops::Range;

use crate::codec::{hash64, hash128};
use crate::{MemorySource, Read, Source};

const BLOCK_BYTES: usize = 256 << 10;
const PAGE_BYTES: usize = 4096;
const BODY_BYTES: usize = 4088;
const CONTENT_ID: Range<usize> = 40..56;

/// A source that is read range by range and does not know its size, as over a network.
#[derive(Debug)]
pub struct Unsized(pub MemorySource);

impl Source for Unsized {
    fn name(&self) -> String {
        self.0.name()
    }

    fn submit(&self, read: Read) {
        self.0.submit(read);
    }
}

/// Where the header says that the index is, if that is within the bytes.
pub fn index(archive: &[u8]) -> Option<Range<usize>> {
    let start = number::<8>(archive, 104).filter(|&start| start >= 512)?;
    let end = start.checked_add(number::<8>(archive, 112)?)?;
    (end <= archive.len()).then_some(start..end)
}

/// Mends the header's checksum and the pages' seals. The content id stays, so
/// [`verify`](crate::Archive::verify) still finds an edit to the index.
pub fn reseal(archive: &mut [u8]) {
    let Some(content_id) = archive.get(..512).map(|header| header[CONTENT_ID].to_vec()) else {
        return;
    };
    let pages = index(archive).unwrap_or_default();
    for (page, number) in archive[pages].chunks_mut(PAGE_BYTES).zip(0u64..) {
        let Some((body, seal)) = page.split_last_chunk_mut::<8>() else { continue };
        let sealed = [&hash64(body).to_le_bytes()[..], &number.to_le_bytes(), &content_id];
        *seal = hash64(&sealed.concat()).to_le_bytes();
    }
    let checksum = hash64(&archive[..504]);
    archive[504..512].copy_from_slice(&checksum.to_le_bytes());
}

/// As [`reseal`], having first mended the records' checksums and the content id.
pub fn mend(archive: &mut [u8]) {
    mend_index(archive);
    reseal(archive);
}

fn mend_index(archive: &mut [u8]) -> Option<()> {
    let pages = index(archive)?;
    let (front, index) = archive[..pages.end].split_at_mut(pages.start);
    let bodies = index.chunks(PAGE_BYTES).map(|page| &page[..page.len().saturating_sub(8)]);
    let mut stream = bodies.collect::<Vec<_>>().concat();
    let mut record = number::<8>(front, 32)?.checked_mul(8);
    while let Some(at) = record {
        record = stream.get_mut(at..).and_then(|rest| mend_record(rest, front)).map(|n| at + n);
    }
    for (page, body) in index.chunks_mut(PAGE_BYTES).zip(stream.chunks(BODY_BYTES)) {
        put(page, 0, body)?;
    }
    put(front, CONTENT_ID.start, &hash128(&stream).to_le_bytes())
}

/// Returns the record's size.
fn mend_record(record: &mut [u8], file: &[u8]) -> Option<usize> {
    let size = number::<4>(record, 0).filter(|size| (56..=record.len()).contains(size))?;
    let (stored, decoded) = (number::<8>(record, 24)?, number::<8>(record, 32)?);
    let mut payload = file.get(number::<8>(record, 16)?..)?.get(..stored)?;
    if record[8] == 0 && decoded <= BLOCK_BYTES {
        put(record, 40, &hash128(payload).to_le_bytes())?;
        return Some(size);
    }
    let mut row = 56 + number::<2>(record, 10)?;
    while !payload.is_empty() {
        let (block, rest) = payload.split_at_checked(number::<4>(record, row)?)?;
        put(record, row + 4, &hash64(block).to_le_bytes())?;
        (payload, row) = (rest, row + 12);
    }
    Some(size)
}

fn number<const N: usize>(bytes: &[u8], at: usize) -> Option<usize> {
    let field = bytes.get(at..)?.first_chunk::<N>()?;
    Some(field.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

fn put(bytes: &mut [u8], at: usize, field: &[u8]) -> Option<()> {
    bytes.get_mut(at..)?.get_mut(..field.len())?.copy_from_slice(field);
    Some(())
}

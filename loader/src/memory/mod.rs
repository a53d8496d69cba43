//! Payload memory.

mod bytes;

pub use bytes::Bytes;

/// The alignment of every payload, in memory and in an archive.
pub(crate) const ALIGN: usize = 16;
/// Buffers of this size and more are whole pages.
const PAGED_BYTES: u64 = 32 << 10;
const PAGE_BYTES: u64 = 4096;

/// The size of the allocation that holds `bytes`.
pub(crate) fn footprint(bytes: u64) -> u64 {
    bytes.next_multiple_of(if bytes < PAGED_BYTES { ALIGN as u64 } else { PAGE_BYTES })
}

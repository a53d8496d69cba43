//! Payload memory: where it comes from, who may write it, and how it is counted.

mod arena;
mod buffer;
mod bytes;
mod extents;
mod fresh;
mod ledger;

use std::sync::Arc;

pub(crate) use buffer::{Buffer, Mapping, Window};
pub use bytes::Bytes;
pub(crate) use bytes::Hold;
pub use fresh::vec_to_fill;
pub use ledger::Ledger;
pub(crate) use ledger::{Account, Books};

use crate::platform::pages::page_bytes;
use crate::sync::Mutex;

/// The alignment of every payload, in memory and in an archive.
pub(crate) const ALIGN: usize = 16;
/// Buffers of this size and more are whole pages from the arena. Smaller packages may share one.
pub(crate) const PAGED_BYTES: u64 = 32 << 10;

/// The size of the allocation that holds `bytes`.
pub(crate) fn footprint(bytes: u64) -> u64 {
    bytes.next_multiple_of(if bytes < PAGED_BYTES { ALIGN } else { page_bytes() } as u64)
}

/// The user's own memory for payloads, such as an engine's heap or a mapped upload buffer.
pub trait Allocator: Send + Sync + 'static {
    /// Returns at least `bytes` bytes that start at a multiple of 16, or `None`, which fails the
    /// load. Called on a worker. The ledger counts the whole length of what is returned.
    fn allocate(&self, bytes: usize) -> Option<Allocation>;
}

/// Memory from an [`Allocator`]. Dropping it frees it, on a worker while the loader lives.
pub type Allocation = Box<dyn AsMut<[u8]> + Send + Sync>;

/// One loader's memory. The arena's lock is taken before that of the books.
pub(crate) struct Memory {
    pub books: Mutex<Books>,
    arena: Mutex<arena::Arena>,
    allocator: Option<Arc<dyn Allocator>>,
}

impl Memory {
    pub fn new(books: Books, allocator: Option<Arc<dyn Allocator>>) -> Memory {
        Memory { books: Mutex::new(books), arena: Mutex::default(), allocator }
    }
}

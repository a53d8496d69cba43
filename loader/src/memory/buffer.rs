//! One allocation: written through disjoint windows, then frozen and shared.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::Any;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};

use super::{ALIGN, Account, Memory, PAGED_BYTES, footprint};
use crate::error::guard;
use crate::sync::Mutex;
use crate::{Error, ErrorKind, Source};

/// Its size is in the books from the start. Its memory is taken when a window is first used, on a
/// worker and under no lock.
pub(crate) struct Buffer {
    memory: Arc<Memory>,
    len: usize,
    bulk: bool,
    storage: OnceLock<Result<Storage, Error>>,
    /// The end of the last window, or `usize::MAX` once frozen.
    claimed: AtomicUsize,
    open_windows: AtomicUsize,
    line: Mutex<Line>,
    /// What a decoder made of the bytes.
    pub value: OnceLock<Box<dyn Any + Send + Sync>>,
}

/// A buffer's line in the books. Its lock is taken before theirs.
struct Line {
    account: Account,
    bytes: u64,
    holds: u32,
}

/// At least the buffer's length of initialised bytes.
struct Storage {
    start: NonNull<u8>,
    origin: Origin,
}

enum Origin {
    Empty,
    Heap(Layout),
    Pages,
    /// A leaked box, since moving one would invalidate `start`.
    User(*mut (dyn AsMut<[u8]> + Send + Sync)),
    View {
        _source: Arc<dyn Source>,
    },
}

// SAFETY: it owns plain bytes, or a box or source that is `Send` and `Sync`. `Buffer` orders access.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Buffer {
    pub fn new(memory: &Arc<Memory>, len: usize, account: Account, bulk: bool) -> Arc<Buffer> {
        let bytes = footprint(len as u64);
        *memory.books.lock().get_mut(account) += bytes;
        Arc::new(Buffer {
            memory: memory.clone(),
            len,
            bulk,
            storage: OnceLock::new(),
            claimed: AtomicUsize::new(0),
            open_windows: AtomicUsize::new(0),
            line: Mutex::new(Line { account, bytes, holds: 0 }),
            value: OnceLock::new(),
        })
    }

    /// A frozen buffer that is part of a mapping.
    pub fn view(memory: &Arc<Memory>, mapping: &Mapping, range: Range<usize>) -> Arc<Buffer> {
        let buffer = Buffer::new(memory, range.len(), Account::InFlight, false);
        buffer.claimed.store(usize::MAX, SeqCst);
        let start = NonNull::from(&mapping.bytes()[range]).cast();
        buffer.storage.get_or_init(|| {
            Ok(Storage { start, origin: Origin::View { _source: mapping.source.clone() } })
        });
        buffer
    }

    /// The sole right to write `range`, which must lie after every earlier window.
    pub fn window(self: &Arc<Buffer>, range: Range<usize>) -> Window {
        self.open_windows.fetch_add(1, SeqCst);
        let free = self.claimed.fetch_max(range.end, SeqCst) <= range.start;
        assert!(free && range.start <= range.end && range.end <= self.len, "windows overlap");
        Window { buffer: self.clone(), range }
    }

    /// Ends writing for good, and returns the bytes. Every window must have been used and dropped.
    pub fn freeze(&self) -> &[u8] {
        self.claimed.store(usize::MAX, SeqCst);
        assert_eq!(self.open_windows.load(SeqCst), 0, "a window is still open");
        let Some(Ok(storage)) = self.storage.get() else { panic!("the buffer was never filled") };
        // SAFETY: the storage has `len` bytes; no window is open, and none can be opened now.
        unsafe { std::slice::from_raw_parts(storage.start.as_ptr(), self.len) }
    }

    pub fn memory(&self) -> &Arc<Memory> {
        &self.memory
    }

    pub fn move_to(&self, account: Account) {
        self.edit_line(|line| line.account = account);
    }

    /// Counts memory that lives and dies with the buffer.
    pub fn charge(&self, bytes: u64) {
        // A wild figure from the user must not overflow the totals.
        self.edit_line(|line| line.bytes += bytes.min(1 << 40));
    }

    pub(super) fn count_hold(&self, taken: bool) {
        self.edit_line(|line| {
            line.holds = if taken { line.holds + 1 } else { line.holds - 1 };
            line.account = if line.holds > 0 { Account::Held } else { Account::Cached };
        });
    }

    fn edit_line(&self, change: impl FnOnce(&mut Line)) {
        let mut line = self.line.lock();
        let mut books = self.memory.books.lock();
        *books.get_mut(line.account) -= line.bytes;
        change(&mut line);
        *books.get_mut(line.account) += line.bytes;
    }

    fn allocate(&self) -> Result<Storage, Error> {
        let size = footprint(self.len as u64) as usize;
        let storage =
            |start: *mut u8, origin| NonNull::new(start).map(|start| Storage { start, origin });
        let allocated = if size == 0 {
            storage(ptr::without_provenance_mut(ALIGN), Origin::Empty)
        } else if let Some(allocator) = &self.memory.allocator {
            return guard("the allocator", || self.adopt(allocator.allocate(size), size))?;
        } else if size < PAGED_BYTES as usize {
            let layout = Layout::from_size_align(size, ALIGN).expect("the size is small");
            // SAFETY: the size is not zero.
            storage(unsafe { alloc::alloc_zeroed(layout) }, Origin::Heap(layout))
        } else {
            let start = self.memory.take_pages(size, self.bulk);
            start.and_then(|start| storage(ptr::with_exposed_provenance_mut(start), Origin::Pages))
        };
        allocated.ok_or_else(|| Error::out_of_memory(size))
    }

    fn adopt(&self, allocation: Option<super::Allocation>, size: usize) -> Result<Storage, Error> {
        let owner = Box::into_raw(allocation.ok_or_else(|| Error::out_of_memory(size))?);
        let mut storage = Storage { start: NonNull::dangling(), origin: Origin::User(owner) };
        // SAFETY: the box is ours, and is not touched again until the storage drops it.
        let bytes = unsafe { (*owner).as_mut() };
        if bytes.len() < size || !bytes.as_ptr().addr().is_multiple_of(ALIGN) {
            let message = format!(
                "the allocator gave fewer than {size} bytes, or bytes not aligned to {ALIGN}"
            );
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        self.charge((bytes.len() - size) as u64);
        storage.start = NonNull::from(bytes).cast();
        Ok(storage)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        match self.origin {
            // SAFETY: it was allocated with this layout, and its buffer is gone.
            Origin::Heap(layout) => unsafe { alloc::dealloc(self.start.as_ptr(), layout) },
            // SAFETY: it came from `Box::into_raw`, and its buffer is gone.
            Origin::User(owner) => drop(unsafe { Box::from_raw(owner) }),
            Origin::Empty | Origin::Pages | Origin::View { .. } => {}
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.edit_line(|line| line.bytes = 0);
        if let Some(Ok(Storage { start, origin: Origin::Pages })) = self.storage.get() {
            let start = start.addr().get();
            // SAFETY: these are the pages that `allocate` took, and nothing outlives the buffer.
            unsafe { self.memory.give_pages(start..start + footprint(self.len as u64) as usize) };
        }
    }
}

pub(crate) struct Window {
    buffer: Arc<Buffer>,
    range: Range<usize>,
}

impl Window {
    /// Allocates the buffer if no window has yet.
    pub fn bytes(&mut self) -> Result<&mut [u8], Error> {
        let storage = self
            .buffer
            .storage
            .get_or_init(|| self.buffer.allocate())
            .as_ref()
            .map_err(Error::clone)?;
        // SAFETY: the range lies in the storage, no other window overlaps it, and the buffer cannot
        // be frozen while this window lives. A view has no window, since it is born frozen.
        Ok(unsafe {
            std::slice::from_raw_parts_mut(
                storage.start.as_ptr().add(self.range.start),
                self.range.len(),
            )
        })
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.buffer.open_windows.fetch_sub(1, SeqCst);
    }
}

/// The bytes of a source that has them all in memory.
pub(crate) struct Mapping {
    source: Arc<dyn Source>,
    bytes: NonNull<[u8]>,
}

// SAFETY: it stands for a shared borrow of a source, which is `Send` and `Sync`.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn of(source: &Arc<dyn Source>) -> Option<Mapping> {
        Some(Mapping { bytes: source.as_slice()?.into(), source: source.clone() })
    }

    pub fn source(&self) -> &dyn Source {
        &*self.source
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: they are borrowed from the source, which the `Arc` keeps in place and shared.
        unsafe { self.bytes.as_ref() }
    }

    /// Whether payloads can be used where they lie.
    pub fn is_aligned(&self) -> bool {
        self.bytes.addr().get().is_multiple_of(ALIGN)
    }
}

//! The host's own memory for packages.

use std::ptr::NonNull;
use std::sync::Arc;

use farfield::loader::{Allocation, Allocator};

use crate::abi::*;

/// What a loader asks of every allocation.
const ALIGNMENT: usize = 16;

/// Memory for packages and for reading them, such as an engine's heap. farfield's bookkeeping still
/// comes from the system. Each callback is called on any thread, also on several at once.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_allocator_desc {
    /// `sizeof(farfield_allocator_desc)`.
    pub size: usize,
    /// Handed back to each callback.
    pub user: *mut c_void,
    /// Gives that many bytes at a multiple of `alignment`, or null, which fails the load. Required.
    pub allocate: Option<
        unsafe extern "C" fn(user: *mut c_void, byte_count: usize, alignment: usize) -> *mut c_void,
    >,
    /// Takes them back. Required.
    pub deallocate:
        Option<unsafe extern "C" fn(user: *mut c_void, bytes: *mut c_void, byte_count: usize)>,
    /// The last call, once the loader has ended and all is taken back. If the loader cannot be
    /// made, it is not called.
    pub destroy: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

sized!(farfield_allocator_desc, destroy);

#[derive(Clone)]
pub(super) struct HostAllocator {
    owned: Arc<Owned>,
    allocate: unsafe extern "C" fn(*mut c_void, usize, usize) -> *mut c_void,
    deallocate: unsafe extern "C" fn(*mut c_void, *mut c_void, usize),
}

impl HostAllocator {
    pub(super) unsafe fn of(desc: *const farfield_allocator_desc) -> Result<Option<Self>, Failure> {
        if desc.is_null() {
            return Ok(None);
        }
        let desc = descriptor(desc)?;
        Ok(Some(Self {
            owned: Owned::new(desc.user, desc.destroy),
            allocate: required(desc.allocate, "allocate")?,
            deallocate: required(desc.deallocate, "deallocate")?,
        }))
    }

    pub(super) fn adopt(&self) {
        self.owned.adopt();
    }
}

impl Allocator for HostAllocator {
    fn allocate(&self, len: usize) -> Option<Allocation> {
        // SAFETY: the host gave both.
        let start = call_host(|| unsafe { (self.allocate)(self.owned.user.get(), len, ALIGNMENT) });
        let start = NonNull::new(start.cast::<u8>())?;
        // SAFETY: the host has given `len` bytes, which Rust may not see until they are written.
        unsafe { start.write_bytes(0, len) };
        Some(Box::new(Block { allocator: self.clone(), start, len }))
    }
}

struct Block {
    allocator: HostAllocator,
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: it owns plain bytes, which the host takes back on any thread.
unsafe impl Send for Block {}
// SAFETY: a shared one gives no access to them.
unsafe impl Sync for Block {}

impl AsMut<[u8]> for Block {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: they are initialised, and are this block's alone.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let HostAllocator { owned, deallocate, .. } = &self.allocator;
        // SAFETY: this allocator gave them, and nothing uses them any more.
        call_host(|| unsafe { deallocate(owned.user.get(), self.start.as_ptr().cast(), self.len) });
    }
}

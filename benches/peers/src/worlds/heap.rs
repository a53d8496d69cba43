//! Counts what every thread allocates. Until it is started, it costs other sections one load.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

static COUNTING: AtomicBool = AtomicBool::new(false);
static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static BYTES: AtomicI64 = AtomicI64::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

pub fn start_counting() {
    COUNTING.store(true, Relaxed);
}

/// Reallocations too.
pub fn allocations() -> u64 {
    ALLOCATIONS.load(Relaxed)
}

/// Allocated less freed.
pub fn bytes() -> i64 {
    BYTES.load(Relaxed)
}

fn count(old_size: usize, new_size: usize) {
    if COUNTING.load(Relaxed) {
        ALLOCATIONS.fetch_add(u64::from(new_size > 0), Relaxed);
        BYTES.fetch_add(new_size as i64 - old_size as i64, Relaxed);
    }
}

// SAFETY: every call goes to the system's allocator unchanged, under the caller's own promises.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(layout.size(), new_size);
        unsafe { System.realloc(pointer, layout, new_size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        unsafe { System.dealloc(pointer, layout) }
    }
}

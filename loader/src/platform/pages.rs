//! Address space taken straight from the system.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::LazyLock;

/// The size and alignment of a huge page.
pub(crate) const HUGE_BYTES: usize = 2 << 20;
/// Whether a reservation may be backed by huge pages.
pub(crate) const HAS_HUGE_PAGES: bool = cfg!(target_os = "linux");

pub(crate) fn page_bytes() -> usize {
    static SIZE: LazyLock<usize> = LazyLock::new(system::page_bytes);
    *SIZE
}

/// Private zeroed pages that take no memory until they are committed and touched.
pub(crate) struct Reservation {
    base: usize,
    len: usize,
}

impl Reservation {
    /// Reserves `len` bytes that start on a huge page and do not touch another reservation's.
    pub fn new(len: usize) -> Option<Reservation> {
        let len = len.checked_add(HUGE_BYTES)?;
        let reservation = Reservation { base: system::reserve(len)?, len };
        set_huge(reservation.range(), true);
        Some(reservation)
    }

    /// The addresses, whose provenance is exposed.
    pub fn range(&self) -> Range<usize> {
        let start = self.base.next_multiple_of(HUGE_BYTES);
        start..start + self.len - HUGE_BYTES
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and the arena drops it only when none of it is lent.
        unsafe { system::release(self.base, self.len) }
    }
}

/// Says whether touching these pages may take a whole huge page.
pub(crate) fn set_huge(range: Range<usize>, huge: bool) {
    #[cfg(target_os = "linux")]
    {
        let advice = if huge { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
        // SAFETY: this advice changes no contents, whatever the range.
        unsafe { libc::madvise(range.start as *mut _, range.len(), advice) };
    }
    let _ = (range, huge);
}

/// Puts memory behind whole pages in one call. Where that cannot be done, each gets it when touched.
pub(crate) fn populate(range: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: this advice changes no contents, whatever the range.
    unsafe {
        libc::madvise(range.start as *mut _, range.len(), libc::MADV_POPULATE_WRITE);
    }
    let _ = range;
}

pub(crate) use system::{commit, purge};

#[cfg(unix)]
mod system {
    use std::ops::Range;

    const ACCESS: i32 = libc::PROT_READ | libc::PROT_WRITE;
    const FLAGS: i32 = libc::MAP_PRIVATE | libc::MAP_ANON;

    pub fn page_bytes() -> usize {
        // SAFETY: it only reads a constant.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
    }

    pub fn reserve(len: usize) -> Option<usize> {
        // SAFETY: a new anonymous mapping replaces nothing.
        let base = unsafe { libc::mmap(std::ptr::null_mut(), len, ACCESS, FLAGS, -1, 0) };
        (base != libc::MAP_FAILED).then(|| base.expose_provenance())
    }

    /// Makes reserved pages usable. Unix does so on the first touch.
    pub fn commit(_: Range<usize>) -> bool {
        true
    }

    /// Gives the memory back and keeps the addresses.
    ///
    /// # Safety
    /// The range is whole pages of one reservation, and nothing refers to them.
    pub unsafe fn purge(range: Range<usize>) {
        let start = range.start as *mut libc::c_void;
        if cfg!(any(target_os = "linux", target_os = "android")) {
            // SAFETY: the caller's promise.
            unsafe { libc::madvise(start, range.len(), libc::MADV_DONTNEED) };
        } else {
            // Elsewhere that advice is only a hint, but mapping afresh always frees the old pages.
            // SAFETY: the caller's promise.
            let mapped =
                unsafe { libc::mmap(start, range.len(), ACCESS, FLAGS | libc::MAP_FIXED, -1, 0) };
            assert_eq!(mapped, start, "the system lost part of a reservation");
        }
    }

    pub unsafe fn release(base: usize, len: usize) {
        // SAFETY: the caller passes a whole mapping that nothing refers to.
        unsafe { libc::munmap(base as *mut _, len) };
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::c_void;
    use std::ops::Range;

    const MEM_COMMIT: u32 = 0x1000;
    const MEM_RESERVE: u32 = 0x2000;
    const MEM_DECOMMIT: u32 = 0x4000;
    const MEM_RELEASE: u32 = 0x8000;
    const PAGE_READWRITE: u32 = 4;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn VirtualAlloc(
            address: *mut c_void,
            size: usize,
            kind: u32,
            protection: u32,
        ) -> *mut c_void;
        fn VirtualFree(address: *mut c_void, size: usize, kind: u32) -> i32;
    }

    pub fn page_bytes() -> usize {
        4096
    }

    pub fn reserve(len: usize) -> Option<usize> {
        // SAFETY: a new reservation replaces nothing.
        let base = unsafe { VirtualAlloc(std::ptr::null_mut(), len, MEM_RESERVE, PAGE_READWRITE) };
        (!base.is_null()).then(|| base.expose_provenance())
    }

    /// Makes reserved pages usable.
    pub fn commit(range: Range<usize>) -> bool {
        // SAFETY: committing changes no contents, and fails outside a reservation.
        !unsafe { VirtualAlloc(range.start as *mut _, range.len(), MEM_COMMIT, PAGE_READWRITE) }
            .is_null()
    }

    /// Gives the memory back and keeps the addresses.
    ///
    /// # Safety
    /// The range is whole pages of one reservation, and nothing refers to them.
    pub unsafe fn purge(range: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { VirtualFree(range.start as *mut _, range.len(), MEM_DECOMMIT) };
    }

    pub unsafe fn release(base: usize, _: usize) {
        // SAFETY: the caller passes a whole reservation that nothing refers to.
        unsafe { VirtualFree(base as *mut _, 0, MEM_RELEASE) };
    }
}

//! Pages for large buffers.
//!
//! Fresh pages cost more than the read that fills them. So freed ones are pooled for the next read
//! of any size, and a bulk load grows by huge pages. Both are counted in the ledger, and what the
//! limits do not allow goes back to the system at once, which a general allocator does not promise.
#![allow(unsafe_code)]

use std::ops::Range;

use super::Memory;
use super::extents::Extents;
use crate::platform::pages::{self, HUGE_BYTES, Reservation};

const REGION_BYTES: usize = 64 << 20;

/// Each page of each region is in exactly one place: `pooled`, `unbacked`, `fresh`, or lent out.
#[derive(Default)]
pub(super) struct Arena {
    regions: Vec<Reservation>,
    /// Free, and backed by memory.
    pooled: Extents,
    /// Free, with no memory behind them, and barred from huge pages.
    unbacked: Extents,
    /// Never touched, and whole huge pages.
    fresh: Range<usize>,
}

impl Arena {
    /// Takes whole huge pages that were never touched.
    fn grow(&mut self, len: usize) -> Option<Range<usize>> {
        let len = len.checked_next_multiple_of(HUGE_BYTES)?;
        if self.fresh.len() < len {
            let region = Reservation::new(len.max(REGION_BYTES))?;
            let rest = std::mem::replace(&mut self.fresh, region.range());
            self.regions.push(region);
            pages::set_huge(rest.clone(), false);
            self.add_unbacked(rest);
        }
        self.fresh.start += len;
        Some(self.fresh.start - len..self.fresh.start)
    }

    /// Releases the region once all of it is free.
    fn add_unbacked(&mut self, range: Range<usize>) {
        let Some(index) =
            self.regions.iter().position(|region| region.range().contains(&range.start))
        else {
            return;
        };
        self.unbacked.add(range);
        let whole = self.regions[index].range();
        if self.unbacked.ending_at(whole.end).as_ref() == Some(&whole) {
            self.unbacked.remove(whole);
            self.regions.swap_remove(index);
        }
    }

    fn take_unbacked(&mut self, len: usize) -> Option<Range<usize>> {
        let range = self.unbacked.take(len)?;
        if !pages::commit(range.clone()) {
            self.unbacked.add(range);
            return None;
        }
        Some(range)
    }

    /// Returns `len` bytes and the rest of their last huge page.
    fn take_huge(&mut self, len: usize) -> Option<Range<usize>> {
        match self.pooled.ending_at(self.fresh.start) {
            Some(tail) if tail.len() + self.fresh.len() >= len => {
                let end = self.grow(len - tail.len())?.end;
                Some(self.pooled.remove(tail).start..end)
            }
            _ => self.grow(len),
        }
    }
}

impl Memory {
    /// Lends `len` bytes, a whole number of pages. `bulk` says that more will be wanted soon.
    pub(super) fn take_pages(&self, len: usize, bulk: bool) -> Option<usize> {
        let mut arena = self.arena.lock();
        let mut range = match arena.pooled.take(len).or_else(|| arena.take_unbacked(len)) {
            Some(range) => range,
            None if pages::HAS_HUGE_PAGES
                && bulk
                && self.books.lock().pool_has_room(HUGE_BYTES as u64) =>
            {
                arena.take_huge(len)?
            }
            None => {
                let grown = arena.grow(len)?;
                pages::set_huge(grown.clone(), false);
                arena.unbacked.add(grown);
                arena.take_unbacked(len)?
            }
        };
        let start = range.start;
        range.start += len;
        if !range.is_empty() {
            // Two workers that fault on one huge page would each clear one, so it is shared only
            // once it is there.
            drop(arena);
            // SAFETY: these pages are reserved, and so far lent to nobody but this call.
            unsafe { std::ptr::with_exposed_provenance_mut::<u8>(range.start).write_volatile(0) };
            arena = self.arena.lock();
        }
        arena.pooled.add(range);
        self.books.lock().pooled = arena.pooled.bytes() as u64;
        Some(start)
    }

    /// Pools pages from [`take_pages`](Self::take_pages).
    ///
    /// # Safety
    /// Nothing refers to them any more, and they are given back once.
    pub(super) unsafe fn give_pages(&self, range: Range<usize>) {
        let mut arena = self.arena.lock();
        arena.pooled.add(range);
        self.books.lock().pooled = arena.pooled.bytes() as u64;
    }

    /// Returns to the system the pooled pages that are over the limits.
    pub fn trim(&self, bulk: bool) {
        while self.books.lock().pool_excess(bulk) > 0 {
            let mut arena = self.arena.lock();
            let excess = (self.books.lock().pool_excess(bulk) as usize)
                .next_multiple_of(pages::page_bytes());
            let Some(range) = arena.pooled.take_shortest(excess).filter(|range| !range.is_empty())
            else {
                return;
            };
            self.books.lock().pooled = arena.pooled.bytes() as u64;
            drop(arena);
            // Otherwise the system would fill the hole again, to make the huge page whole.
            pages::set_huge(
                range.start / HUGE_BYTES * HUGE_BYTES..range.end.next_multiple_of(HUGE_BYTES),
                false,
            );
            // SAFETY: the pages were free, and no set has them while the lock is released.
            unsafe { pages::purge(range.clone()) };
            self.arena.lock().add_unbacked(range);
        }
    }
}

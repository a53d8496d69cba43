//! Vectors for a preparer to fill.

use crate::platform::pages::{self, HUGE_BYTES};
use crate::platform::turns::offer_core;

/// Below this, the call costs about what it saves.
const LEAST_BYTES: usize = 32 << 10;
/// Other threads cannot map memory during a call, so each is short.
const STEP_BYTES: usize = 256 << 10;

/// An empty vector with room for `len` items, all of which are about to be written. Its memory is
/// asked for at once, which costs far less than a fault on each page.
///
/// For farfield's own crates: any release may change it.
pub fn vec_to_fill<T>(len: usize) -> Vec<T> {
    let mut items = Vec::with_capacity(len);
    let room = items.spare_capacity_mut();
    let (start, bytes) = (room.as_mut_ptr().addr(), size_of_val(room));
    if bytes >= LEAST_BYTES {
        let whole = |size: usize| start.next_multiple_of(size)..(start + bytes) / size * size;
        if !whole(HUGE_BYTES).is_empty() {
            pages::set_huge(whole(HUGE_BYTES), true);
        }
        let all = whole(pages::page_bytes());
        for from in all.clone().step_by(STEP_BYTES) {
            pages::populate(from..all.end.min(from + STEP_BYTES));
            offer_core();
        }
    }
    items
}

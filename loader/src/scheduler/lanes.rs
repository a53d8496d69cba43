//! A priority queue whose entries go stale instead of being removed.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;

use rustc_hash::FxHashSet;

use crate::Priority;

/// The most items sorted at once, which bounds how long a turn holds the lock.
const WAVE_ITEMS: usize = 1 << 16;

/// Items of one priority leave in waves: those that were waiting go in the order of their places,
/// and later ones wait for the next wave. So reads follow the file, and none is passed over for ever.
///
/// Callers say which entries are live. To change an item's priority, push it again.
pub(super) struct Lanes<K> {
    lanes: BTreeMap<Priority, Lane<K>>,
    pushes: usize,
    /// The entries left by the last sweep.
    swept: usize,
}

struct Lane<K> {
    wave: VecDeque<(u64, K)>,
    later: VecDeque<(u64, K)>,
    /// An item has left the wave, so no more may join it.
    begun: bool,
}

impl<K> Lane<K> {
    fn gather(&mut self) {
        self.begun &= !self.wave.is_empty();
        let joining =
            if self.begun { 0 } else { self.later.len().min(WAVE_ITEMS - self.wave.len()) };
        if joining == 0 {
            return;
        }
        let sorted = self
            .wave
            .back()
            .into_iter()
            .chain(self.later.range(..joining))
            .is_sorted_by_key(|item| item.0);
        if self.wave.is_empty() && joining == self.later.len() {
            std::mem::swap(&mut self.wave, &mut self.later);
        } else {
            self.wave.extend(self.later.drain(..joining));
        }
        if !sorted {
            self.wave.make_contiguous().sort_by_key(|item| item.0);
        }
    }
}

impl<K> Default for Lanes<K> {
    fn default() -> Lanes<K> {
        Lanes { lanes: BTreeMap::new(), pushes: 0, swept: 0 }
    }
}

impl<K: Copy + Eq + Hash> Lanes<K> {
    pub fn push(&mut self, priority: Priority, place: u64, item: K) {
        let lane = self.lanes.entry(priority).or_insert_with(|| Lane {
            wave: VecDeque::new(),
            later: VecDeque::new(),
            begun: false,
        });
        lane.later.push_back((place, item));
    }

    /// Pushes an item whose earlier entry has gone stale. Stale entries are swept before they
    /// outnumber the live ones by much.
    pub fn push_again(
        &mut self,
        priority: Priority,
        place: u64,
        item: K,
        live: impl Fn(K, Priority) -> bool,
    ) {
        self.push(priority, place, item);
        self.note_stale(live);
    }

    /// Says that an entry has gone stale.
    pub fn note_stale(&mut self, live: impl Fn(K, Priority) -> bool) {
        self.pushes += 1;
        if self.pushes < self.swept + 1024 {
            return;
        }
        let mut seen = FxHashSet::default();
        self.lanes.retain(|&priority, lane| {
            lane.wave.retain(|&(_, item)| live(item, priority) && seen.insert(item));
            lane.later.retain(|&(_, item)| live(item, priority) && seen.insert(item));
            !(lane.wave.is_empty() && lane.later.is_empty())
        });
        (self.pushes, self.swept) = (0, seen.len());
    }

    /// The first live item.
    pub fn peek(&mut self, live: impl Fn(K, Priority) -> bool) -> Option<(Priority, K)> {
        loop {
            let mut top = self.lanes.last_entry()?;
            let (priority, lane) = (*top.key(), top.get_mut());
            while lane.wave.pop_front_if(|item| !live(item.1, priority)).is_some() {
                lane.begun = true;
            }
            lane.gather();
            match lane.wave.front() {
                Some(&(_, item)) if live(item, priority) => return Some((priority, item)),
                Some(_) => {}
                None => _ = top.remove(),
            }
        }
    }

    /// The wave that [`peek`](Self::peek) looked at, stale entries included.
    pub fn wave(&self) -> impl Iterator<Item = K> {
        self.lanes
            .values()
            .next_back()
            .into_iter()
            .flat_map(|lane| &lane.wave)
            .map(|&(_, item)| item)
    }

    /// The highest priority that may have a live item. Unlike `peek`, it sorts nothing.
    pub fn top(&self) -> Option<Priority> {
        self.lanes.keys().next_back().copied()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn a_wave_leaves_in_file_order_ahead_of_later_items() {
        let (mut lanes, taken) = (Lanes::default(), RefCell::new(Vec::new()));
        let take = |lanes: &mut Lanes<u64>| {
            let item = lanes.peek(|item, _| !taken.borrow().contains(&item)).map(|(_, item)| item);
            item.inspect(|&item| taken.borrow_mut().push(item))
        };
        [30, 20, 40].into_iter().for_each(|place| lanes.push(Priority::LOW, place, place));
        take(&mut lanes);
        lanes.push(Priority::LOW, 10, 10);
        lanes.push(Priority::HIGH, 50, 50);
        while take(&mut lanes).is_some() {}
        assert_eq!(*taken.borrow(), [20, 50, 30, 40, 10]);
    }

    #[test]
    fn endless_changes_of_priority_take_bounded_memory() {
        let mut lanes = Lanes::default();
        for round in 0..100_000 {
            let now = Priority::new(round % 5000);
            lanes.push_again(now, 0, 7, |_, priority| priority == now);
        }
        assert!(lanes.lanes.values().map(|lane| lane.later.len()).sum::<usize>() <= 1026);
    }
}

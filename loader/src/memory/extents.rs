use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Disjoint ranges of addresses. Neighbours are merged.
#[derive(Default)]
pub(super) struct Extents {
    end_by_start: BTreeMap<usize, usize>,
    by_len: BTreeSet<(usize, usize)>,
    bytes: usize,
}

impl Extents {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, mut range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        if let Some(before) = self.ending_at(range.start) {
            range.start = self.remove(before).start;
        }
        if let Some(&end) = self.end_by_start.get(&range.end) {
            range.end = self.remove(range.end..end).end;
        }
        self.end_by_start.insert(range.start, range.end);
        self.by_len.insert((range.len(), range.start));
        self.bytes += range.len();
    }

    pub fn ending_at(&self, end: usize) -> Option<Range<usize>> {
        self.end_by_start
            .range(..end)
            .next_back()
            .filter(|last| *last.1 == end)
            .map(|(&start, _)| start..end)
    }

    /// Removes a whole extent.
    pub fn remove(&mut self, range: Range<usize>) -> Range<usize> {
        assert_eq!(self.end_by_start.remove(&range.start), Some(range.end));
        self.by_len.remove(&(range.len(), range.start));
        self.bytes -= range.len();
        range
    }

    /// Takes the start of the shortest extent that is long enough.
    pub fn take(&mut self, len: usize) -> Option<Range<usize>> {
        let &(found, start) = self.by_len.range((len, 0)..).next()?;
        self.remove(start..start + found);
        self.add(start + len..start + found);
        Some(start..start + len)
    }

    /// Takes the shortest extent, or `most` bytes of it.
    pub fn take_shortest(&mut self, most: usize) -> Option<Range<usize>> {
        let &(len, _) = self.by_len.first()?;
        self.take(len.min(most))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_merge_and_the_tightest_fit_is_taken() {
        let mut extents = Extents::default();
        [0..10, 20..30, 10..20, 50..58].into_iter().for_each(|range| extents.add(range));
        assert_eq!(extents.take(31), None);
        assert_eq!(extents.take(6), Some(50..56));
        assert_eq!(extents.take(30), Some(0..30));
        assert_eq!(extents.take_shortest(9), Some(56..58));
        assert_eq!(extents.bytes(), 0);
    }
}

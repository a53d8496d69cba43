//! When a request may start, and which wants it joins.

use std::cmp::Reverse;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::{Dispatcher, Purpose, covers};
use crate::Priority;
use crate::archive::header::HEADER_BYTES;
use crate::codec::BLOCK_BYTES;
use crate::remote::client::Fetch;
use crate::remote::want::{Part, Want};

/// Wants come in bursts. Requests start when one has been quiet for this part of a round trip...
const QUIET: u32 = 25;
/// ...or has gone on for this part of one.
const LONGEST_BURST: u32 = 4;
/// A round trip counts as no less and no more than this.
const ROUND_TRIPS: Range<Duration> = Duration::from_millis(20)..Duration::from_secs(2);
/// How long a request may grow by joining wants.
const REQUEST_BYTES: u64 = 1 << 20;
/// With this much on its way the line is full, and more would only slow what is most urgent.
const WINDOW_BYTES: u64 = 8 << 20;
/// The gaps in a request may add up to this more than the bytes that are wanted of it.
const FREE_GAP_BYTES: u64 = 32 << 10;
/// The connections that are made with the first request: enough for the opening.
const FIRST_DIALS: usize = 2;

impl Want {
    fn is_due(&self, now: Instant) -> bool {
        self.not_before.is_none_or(|time| time <= now)
    }

    /// Lookups always do, since they are small and reads wait for them.
    fn clears(&self, bar: Option<Priority>) -> bool {
        self.part != Part::Payload || bar.is_none_or(|bar| self.priority > bar)
    }

    fn may_join(&self, now: Instant) -> bool {
        self.part != Part::Header && self.is_due(now)
    }
}

impl Dispatcher {
    /// Returns when more may start.
    pub(super) fn start_requests(&mut self, now: Instant) -> Option<Instant> {
        if let Some(until) = self.keep_hold(now) {
            return Some(until);
        }
        let probing = self.flights.values().any(|flight| flight.purpose == Purpose::Probe);
        if !self.suspects.is_empty() && !probing {
            let fetch = Fetch { range: 0..HEADER_BYTES as u64, fresh: true, dials: 0 };
            self.launch(fetch, Purpose::Probe, Vec::new(), now);
        }
        let trip = self.round_trip.unwrap_or_default().clamp(ROUND_TRIPS.start, ROUND_TRIPS.end);
        let settled =
            self.burst.map(|(first, last)| (last + trip / QUIET).min(first + trip / LONGEST_BURST));
        if settled.is_some_and(|settled| now < settled) {
            return settled;
        }
        self.burst = None;
        while let Some(next) = self.next_want(now) {
            let range = self.waiting[next].range.clone();
            if self.waiting[next].part == Part::Header {
                let dials = if self.next_flight == 0 { FIRST_DIALS } else { 0 };
                let dials = dials.min(self.tuning.connections - 1);
                let wants = vec![self.waiting.swap_remove(next)];
                self.launch(Fetch { range, fresh: false, dials }, Purpose::Wants, wants, now);
                continue;
            }
            let head = self.waiting.swap_remove(next);
            let range = self.reach(&head, self.join(&head, now));
            let carried = |want: &mut Want| want.may_join(now) && covers(&range, &want.range);
            let mut wants: Vec<_> = self.waiting.extract_if(.., carried).collect();
            let (fresh, dials) = (head.mismatches > 0, self.dials_for(&head));
            wants.push(head);
            self.launch(Fetch { range, fresh, dials }, Purpose::Wants, wants, now);
        }
        self.waiting.iter().filter_map(|want| want.not_before).filter(|&time| time > now).min()
    }

    /// The connections to make for the bursts that follow an opening, if that is still to do.
    pub(super) fn dials_for(&mut self, want: &Want) -> usize {
        let opens = want.part == Part::Opening && !want.is_for_tool();
        let Some(header) = want.version().filter(|_| opens && !self.has_dialled) else { return 0 };
        self.has_dialled = true;
        let worth = (header.file_bytes / BLOCK_BYTES as u64).min(self.tuning.connections as u64);
        (worth as usize).saturating_sub(1 + FIRST_DIALS)
    }

    /// If the line is full, the priority that a want must be above to go all the same.
    fn bar(&self) -> Option<Priority> {
        let connections = self.tuning.connections;
        let coming: u64 = self.flights.values().map(|f| f.range.end - f.received()).sum();
        let has_room = self.flights.len() < connections - connections / 8 && coming < WINDOW_BYTES;
        self.flights.values().filter(|_| !has_room).filter_map(|flight| flight.priority()).min()
    }

    /// The most urgent want, if there is room for its request.
    fn next_want(&self, now: Instant) -> Option<usize> {
        if self.flights.len() >= self.tuning.connections {
            return None;
        }
        let bar = self.bar();
        let due = self.waiting.iter().enumerate().filter(|(_, w)| w.is_due(now) && w.clears(bar));
        due.max_by_key(|(_, want)| (want.priority, Reverse(want.range.start))).map(|(at, _)| at)
    }

    /// The range of `head`, grown over its neighbours, across the smaller gap first.
    fn join(&self, head: &Want, now: Instant) -> Range<u64> {
        let near = head.range.start.saturating_sub(REQUEST_BYTES)..head.range.end + REQUEST_BYTES;
        let bar = self.bar();
        let joins = |w: &&Want| w.may_join(now) && w.clears(bar) && covers(&near, &w.range);
        let others = self.waiting.iter().filter(joins);
        let (mut before, mut after): (Vec<_>, Vec<_>) =
            others.partition(|want| want.range.start < head.range.start);
        // The nearest is last. What comes before the head delays it, so that is a block at most.
        before.retain(|want| head.range.start - want.range.start <= BLOCK_BYTES as u64);
        before.sort_unstable_by_key(|want| want.range.start);
        after.sort_unstable_by_key(|want| Reverse(want.range.start));

        // Padding lies between payloads that are neighbours.
        let longest_gap = self.tuning.max_gap_bytes.max(crate::memory::ALIGN as u64 - 1);
        let (mut range, mut gaps) = (head.range.clone(), 0);
        loop {
            let gap_to = |side: &[&Want]| {
                let other = &side.last()?.range;
                let gap =
                    other.start.saturating_sub(range.end) + range.start.saturating_sub(other.end);
                let joined = range.start.min(other.start)..range.end.max(other.end);
                let len = joined.end - joined.start;
                let thrifty = 2 * (gaps + gap) <= len + FREE_GAP_BYTES;
                let between = range.end.min(other.end)..range.start.max(other.start);
                let cached = head.cached.as_ref().filter(|_| head.part == Part::Payload);
                let is_new = || cached.is_none_or(|cached| !cached.may_have(between));
                (gap <= longest_gap && len <= REQUEST_BYTES && thrifty && is_new())
                    .then_some((gap, joined))
            };
            let (side, (gap, joined)) = match (gap_to(&before), gap_to(&after)) {
                (Some(left), Some(right)) if left.0 < right.0 => (&mut before, left),
                (_, Some(right)) => (&mut after, right),
                (Some(left), None) => (&mut before, left),
                (None, None) => return range,
            };
            side.pop();
            (range, gaps) = (joined, gaps + gap);
        }
    }
}

//! What is fetched on a guess, to save a round trip.

use std::ops::Range;
use std::time::Instant;

use super::{Dispatcher, Purpose};
use crate::archive::pages::PAGE_BYTES;
use crate::remote::client::Fetch;
use crate::remote::want::{Part, Want};

/// A table of names up to this size is fetched whole: a first view looks in nearly every page.
const WHOLE_TABLE_BYTES: u64 = 512 << 10;
/// The records that follow it. What many levels share is written before the first of them.
const FIRST_RECORDS_BYTES: u64 = 32 << 10;
/// The most that is fetched of an archive's opening payloads, and of their records.
const OPENING_BYTES: u64 = 4 << 20;
/// The least and the most that is fetched for a blocking reader, which asks for one thing at a time.
const TOOL_BYTES: Range<u64> = 64 << 10..4 << 20;

impl Dispatcher {
    /// Fetches at once what the header says that a reader will want first. Finding it a step at a
    /// time takes three round trips for each package.
    pub(super) fn guess_opening(&mut self, want: &Want, now: Instant) {
        let Some(header) = want.version().filter(|header| header.opening.index_bytes > 0) else {
            return;
        };
        let is_off = self.tuning.max_gap_bytes == 0 || self.hold.is_some();
        if is_off || std::mem::replace(&mut self.has_guessed, true) {
            return;
        }
        let [data_bytes, index_bytes] = [header.opening.data_bytes, header.opening.index_bytes]
            .map(|bytes| u64::from(bytes).min(OPENING_BYTES));
        // The disk cache may have them from an earlier version.
        let data_bytes = if want.is_known() { 0 } else { data_bytes };
        let payloads = header.data.end.saturating_sub(data_bytes).max(header.data.start);
        let (table, stream) = (header.slots * 8, header.stream_bytes());
        let first = if table <= WHOLE_TABLE_BYTES { 0 } else { table };
        let mut ranges = vec![
            payloads..header.data.end,
            header.pages_holding(first..stream.min(table + FIRST_RECORDS_BYTES)),
            header.pages_holding(stream.saturating_sub(index_bytes)..stream),
        ];
        ranges.retain(|range| !range.is_empty());
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let joins = next.start <= last.end + 2 * PAGE_BYTES as u64;
            last.end = if joins { last.end.max(next.end) } else { last.end };
            joins
        });
        ranges.truncate(self.tuning.connections.saturating_sub(self.flights.len()));
        for range in ranges {
            let fetch = Fetch { range, fresh: false, dials: self.dials_for(want) };
            self.launch(fetch, Purpose::Guess, Vec::new(), now);
        }
    }

    /// The range to request for `head`, given the one that its neighbours need.
    pub(super) fn reach(&self, head: &Want, range: Range<u64>) -> Range<u64> {
        let Some(header) = head.version().filter(|_| self.tuning.max_gap_bytes > 0) else {
            return range;
        };
        let is_index = head.part != Part::Payload;
        // A record may run on into the next page, and those of its dependencies lie just before it.
        let margin = if is_index { PAGE_BYTES as u64 } else { 0 };
        let ahead = match head.is_for_tool() {
            // It doubles for as long as the reader goes on in order.
            true => {
                (2 * self.recent.run_before(range.start)).clamp(TOOL_BYTES.start, TOOL_BYTES.end)
            }
            false => margin,
        };
        let section = if is_index { &header.index } else { &header.data };
        let start = range.start.saturating_sub(margin).max(section.start).min(range.start);
        start..(range.end + ahead).min(section.end).max(range.end)
    }
}

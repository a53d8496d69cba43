//! Bytes that came before anyone wanted them: gaps and guesses. They are unchecked.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::covers;

const MOST_BYTES: usize = 16 << 20;
const MOST_BODIES: usize = 256;
/// A body that has been of no use for this long is freed.
const LIFETIME: Duration = Duration::from_secs(10);

struct Body {
    range: Range<u64>,
    bytes: Vec<u8>,
    used: Instant,
}

/// The least recently used is first.
#[derive(Default)]
pub(super) struct Recent {
    bodies: VecDeque<Body>,
    bytes: usize,
}

impl Recent {
    pub fn keep(&mut self, start: u64, bytes: Vec<u8>, now: Instant) {
        self.bytes += bytes.capacity();
        self.bodies.push_back(Body { range: start..start + bytes.len() as u64, bytes, used: now });
        while self.bytes > MOST_BYTES || self.bodies.len() > MOST_BODIES {
            self.free_oldest();
        }
    }

    pub fn get(&mut self, range: &Range<u64>, now: Instant) -> Option<&[u8]> {
        let at = self.bodies.iter().rposition(|body| covers(&body.range, range))?;
        let body = self.bodies.remove(at)?;
        self.bodies.push_back(Body { used: now, ..body });
        let body = self.bodies.back()?;
        let at = |offset: u64| (offset - body.range.start) as usize;
        Some(&body.bytes[at(range.start)..at(range.end)])
    }

    /// The length of the longest body that a reader at `offset` has just come through.
    pub fn run_before(&self, offset: u64) -> u64 {
        let len = |range: &Range<u64>| range.end - range.start;
        let behind = |range: &&Range<u64>| (range.start..range.end + len(range)).contains(&offset);
        self.bodies.iter().map(|body| &body.range).filter(behind).map(len).max().unwrap_or(0)
    }

    /// Returns when the next body runs out.
    pub fn expire(&mut self, now: Instant) -> Option<Instant> {
        while self.bodies.front()?.used + LIFETIME <= now {
            self.free_oldest();
        }
        Some(self.bodies.front()?.used + LIFETIME)
    }

    pub fn clear(&mut self) {
        *self = Recent::default();
    }

    fn free_oldest(&mut self) {
        self.bytes -= self.bodies.pop_front().map_or(0, |body| body.bytes.capacity());
    }
}

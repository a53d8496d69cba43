//! A line of limited speed, which all connections share.

use std::time::{Duration, Instant};

/// A sender that wakes this late has not left the line idle.
const GRACE: Duration = Duration::from_micros(300);

#[derive(Default)]
pub(crate) struct Line {
    pub round_trip: Duration,
    seconds_per_byte: f64,
    free_at: Option<Instant>,
}

impl Line {
    pub fn new(round_trip: Duration, bits_per_second: f64) -> Line {
        Line { round_trip, seconds_per_byte: 8.0 / bits_per_second, free_at: None }
    }

    /// Queues bytes, and returns when the last of them is through.
    pub fn carry(&mut self, bytes: usize) -> Instant {
        let now = Instant::now();
        let start = self.free_at.filter(|&free_at| free_at + GRACE >= now).unwrap_or(now);
        *self.free_at.insert(start + Duration::from_secs_f64(bytes as f64 * self.seconds_per_byte))
    }
}

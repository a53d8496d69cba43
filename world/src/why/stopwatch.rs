//! Times the stages of a level that is in play.

use std::time::Duration;

/// Where a level's time went since it last began to load, on the loader's clock. A stage that is
/// under way counts up to now. Each ends when a frame learns that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timings {
    /// Waiting for room under the cap, behind more urgent levels too.
    pub queued: Duration,
    /// Waiting for the workers: the index, reads, decoding, preparers and generators.
    pub reading: Duration,
    /// With an asset at hand, waiting for the engine to take or acknowledge it.
    pub uploading: Duration,
    /// Being made visible, its turns for the frame budget included.
    pub spawning: Duration,
}

impl Timings {
    /// The four together.
    pub fn total(&self) -> Duration {
        self.queued + self.reading + self.uploading + self.spawning
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lap {
    Queued,
    Reading,
    Uploading,
    Spawning,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Stopwatch {
    lap: Option<Lap>,
    since_nanos: u64,
    spent_nanos: [u64; 4],
}

impl Stopwatch {
    pub(crate) fn lap(&self) -> Option<Lap> {
        self.lap
    }

    /// Ends the lap that is running, and starts another or none.
    pub(crate) fn switch(&mut self, lap: impl Into<Option<Lap>>, now: Duration) {
        let now = u64::try_from(now.as_nanos()).unwrap_or(u64::MAX);
        let passed = now.saturating_sub(std::mem::replace(&mut self.since_nanos, now));
        if let Some(ended) = std::mem::replace(&mut self.lap, lap.into()) {
            self.add(ended as usize, passed);
        }
    }

    /// Adds all that another has timed.
    pub(crate) fn absorb(&mut self, mut other: Self, now: Duration) {
        other.switch(None, now);
        other.spent_nanos.into_iter().enumerate().for_each(|(lap, nanos)| self.add(lap, nanos));
    }

    fn add(&mut self, lap: usize, nanos: u64) {
        self.spent_nanos[lap] = self.spent_nanos[lap].saturating_add(nanos);
    }

    pub(crate) fn read(mut self, now: Duration) -> Timings {
        self.switch(None, now);
        let [queued, reading, uploading, spawning] = self.spent_nanos.map(Duration::from_nanos);
        Timings { queued, reading, uploading, spawning }
    }
}

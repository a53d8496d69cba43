//! What runs found and measured.

use std::time::Duration;

use hdrhistogram::Histogram;

use crate::{Coverage, Failure, Resident};

/// The outcome of a [`Simulation`](crate::Simulation) or a [`Stress`](crate::Stress) run, or how
/// far it has come.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The broken promises, by seed. A seed stops at its first.
    pub failures: Vec<Failure>,
    /// Seeds that a simulation ran, or worlds that a stress run opened.
    pub runs: u64,
    /// Frames, flushes too.
    pub frames: u64,
    /// The real time taken.
    pub elapsed: Duration,
    /// Times that a level finished loading.
    pub levels_loaded: u64,
    /// Actors that were spawned.
    pub actors_spawned: u64,
    /// Payload bytes that the loader read.
    pub bytes_read: u64,
    /// The most that any runtime had under its memory cap.
    pub peak_bytes: u64,
    /// What happened.
    pub coverage: Coverage,
    /// The memory of the whole process, where the system tells it.
    pub resident: Option<Resident>,
    /// Of a simulation: a hash of every change and its time, whatever the number of threads.
    pub digest: Option<u64>,
    /// Of a stress run: the time that frames spent streaming, the judge's part included.
    pub frame_time: Option<Percentiles>,
    /// Of a stress run: the time from a level's `Loading` until it was loaded.
    pub latency: Option<Percentiles>,
}

impl Report {
    /// Adds a seed's report to those of others.
    pub(crate) fn merge(&mut self, other: Self) {
        self.failures.extend(other.failures);
        self.failures.sort_by_key(|failure| failure.seed);
        self.runs += other.runs;
        self.frames += other.frames;
        self.levels_loaded += other.levels_loaded;
        self.actors_spawned += other.actors_spawned;
        self.bytes_read += other.bytes_read;
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
        self.coverage.merge(&other.coverage);
        self.digest = [self.digest, other.digest].into_iter().flatten().reduce(u64::wrapping_add);
    }
}

/// How some times are spread, to three digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Percentiles {
    /// The median.
    pub p50: Duration,
    /// One in ten took longer.
    pub p90: Duration,
    /// One in a hundred took longer.
    pub p99: Duration,
    /// The longest.
    pub max: Duration,
}

/// Takes the same memory however many times it is given.
pub(crate) struct Times(Histogram<u64>);

impl Default for Times {
    fn default() -> Self {
        let day = Duration::from_hours(24).as_nanos() as u64;
        Self(Histogram::new_with_max(day, 3).expect("the bounds are in range"))
    }
}

impl Times {
    pub fn record(&mut self, time: Duration) {
        self.0.saturating_record(time.as_nanos() as u64);
    }

    pub fn percentiles(&self) -> Percentiles {
        let [p50, p90, p99, max] = [0.5, 0.9, 0.99, 1.0]
            .map(|fraction| Duration::from_nanos(self.0.value_at_quantile(fraction)));
        Percentiles { p50, p90, p99, max }
    }
}

//! What a flight measures. It is told the times, and reads no clock.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use farfield_world::{LevelChange, Stats};
use hdrhistogram::Histogram;
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::summary::row;
use crate::units::{count, counted, size};

/// How many failed levels are explained on standard error.
const FAILURES_SHOWN: usize = 8;

pub struct Tally {
    budget: Duration,
    frame_nanoseconds: Histogram<u64>,
    longest_frame: Duration,
    moving_frames: u64,
    late_frames: u64,
    waits: u64,
    first_ready: Option<Duration>,
    shortfall_bytes: u64,
    failures: BTreeMap<String, String>,
}

impl Tally {
    pub fn new(budget: Duration) -> Self {
        Self {
            budget,
            frame_nanoseconds: Histogram::new(3).expect("three digits are in range"),
            longest_frame: Duration::ZERO,
            moving_frames: 0,
            late_frames: 0,
            waits: 0,
            first_ready: None,
            shortfall_bytes: 0,
            failures: BTreeMap::new(),
        }
    }

    /// The number of the frame that ended last, from 0.
    pub fn last_frame(&self) -> u64 {
        self.frame_nanoseconds.len().saturating_sub(1)
    }

    pub fn frame_ended(&mut self, spent: Duration, stats: &Stats) {
        self.frame_nanoseconds.record(spent.as_nanos() as u64).expect("the histogram grows");
        self.longest_frame = self.longest_frame.max(spent);
        self.shortfall_bytes = self.shortfall_bytes.max(stats.memory.shortfall_bytes);
    }

    /// The last frame was outside a wait.
    pub fn moved(&mut self, late: bool) {
        self.moving_frames += 1;
        self.late_frames += u64::from(late);
    }

    pub fn wait_ended(&mut self, now: Duration) {
        self.waits += 1;
        self.first_ready.get_or_insert(now);
    }

    pub fn level_changed(&mut self, level: &LevelChange) {
        if let Some(error) = level.error() {
            self.failures.insert(level.name().into(), error.to_string());
        }
    }

    pub fn finish(self, pack: &Path, map: String, stats: &Stats, now: Duration) -> FlightSummary {
        let percentile = |fraction| {
            let time = Duration::from_nanos(self.frame_nanoseconds.value_at_quantile(fraction));
            milliseconds(time.min(self.longest_frame))
        };
        FlightSummary {
            pack: pack.into(),
            map,
            seconds: now.as_millis() as f64 / 1e3,
            frames: self.frame_nanoseconds.len(),
            frame_ms: FrameTimes {
                p50: percentile(0.5),
                p99: percentile(0.99),
                p999: percentile(0.999),
                max: milliseconds(self.longest_frame),
            },
            budget: self.budget,
            moving_frames: self.moving_frames,
            late_frames: self.late_frames,
            waits: self.waits,
            first_ready_ms: milliseconds(self.first_ready.unwrap_or_default()),
            levels_loaded: stats.levels_loaded,
            levels_unloaded: stats.levels_unloaded,
            levels_failed: stats.levels_failed,
            actors_spawned: stats.actors_spawned,
            bytes_read: stats.bytes_read,
            peak_bytes: stats.memory.peak_bytes,
            cap_bytes: stats.memory.cap_bytes,
            shortfall_bytes: self.shortfall_bytes,
            failures: self.failures,
        }
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

#[derive(Serialize)]
struct FrameTimes {
    p50: f64,
    p99: f64,
    p999: f64,
    max: f64,
}

#[derive(Serialize)]
pub struct FlightSummary {
    #[serde(skip)]
    pack: PathBuf,
    map: String,
    seconds: f64,
    frames: u64,
    frame_ms: FrameTimes,
    #[serde(skip)]
    budget: Duration,
    moving_frames: u64,
    late_frames: u64,
    waits: u64,
    first_ready_ms: f64,
    levels_loaded: u64,
    levels_unloaded: u64,
    levels_failed: u64,
    actors_spawned: u64,
    bytes_read: u64,
    peak_bytes: u64,
    cap_bytes: u64,
    shortfall_bytes: u64,
    /// The last error of each level that failed.
    failures: BTreeMap<String, String>,
}

impl FlightSummary {
    /// Fails if a level did.
    pub fn verdict(&self) -> Result {
        if self.failures.is_empty() {
            return Ok(());
        }
        let mut message = counted(self.failures.len() as u64, "level") + " failed to load";
        for error in self.failures.values().take(FAILURES_SHOWN) {
            message += &format!("\n  {error}");
        }
        if self.failures.len() > FAILURES_SHOWN {
            message += "\n  (--json lists the rest)";
        }
        Err(Failure::at(&self.pack, message))
    }
}

impl fmt::Display for FlightSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (map, seconds, stops) = (&self.map, self.seconds, counted(self.waits, "stop"));
        writeln!(f, "Flew {map} in {seconds:.1} s, with {stops}")?;
        row(f, "first view", format_args!("ready in {:.0} ms", self.first_ready_ms))?;
        let [frames, moving, late] = [self.frames, self.moving_frames, self.late_frames].map(count);
        row(f, "frames", format_args!("{frames}; {moving} on the move, {late} of them late"))?;
        let (FrameTimes { p50, p99, max, .. }, budget) =
            (&self.frame_ms, milliseconds(self.budget));
        let times = format!("p50 {p50:.3}, p99 {p99:.3}, max {max:.3} ms");
        row(f, "frame time", format_args!("{times}, on a budget of {budget} ms"))?;
        let [loaded, unloaded, failed] =
            [self.levels_loaded, self.levels_unloaded, self.levels_failed].map(count);
        row(f, "levels", format_args!("{loaded} loaded, {unloaded} unloaded, {failed} failed"))?;
        row(f, "actors", format_args!("{} spawned", count(self.actors_spawned)))?;
        row(f, "read", size(self.bytes_read))?;
        let [peak, cap] = [self.peak_bytes, self.cap_bytes].map(size);
        row(f, "memory", format_args!("{peak} at the peak, under a cap of {cap}"))?;
        if self.shortfall_bytes > 0 {
            let more = size(self.shortfall_bytes);
            row(f, "shortfall", format_args!("{more}: some levels did not fit; raise --memory"))?;
        }
        Ok(())
    }
}

//! What a flight measures. It is told the times, and reads no clock.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use farfield_streaming::LevelId;
use farfield_world::{LevelChange, Stats, World};
use hdrhistogram::Histogram;
use serde::Serialize;

use super::Options;
use super::disk::Disk;
use crate::cache::CacheSummary;
use crate::failure::{Failure, Result};
use crate::summary::row;
use crate::units::{count, counted, milliseconds, size};

/// How many failed levels are explained on standard error.
const FAILURES_SHOWN: usize = 8;
/// How many of the levels that were late are named.
const LATE_SHOWN: usize = 8;

pub struct Tally {
    frame_nanoseconds: Histogram<u64>,
    longest_frame: Duration,
    moving_frames: u64,
    late_frames: u64,
    /// For how many frames each level was late.
    lateness: BTreeMap<LevelId, u64>,
    waits: u64,
    first_ready: Option<Duration>,
    longest_wait: Duration,
    peak_bytes: u64,
    shortfall_bytes: u64,
    failures: BTreeMap<String, String>,
}

impl Tally {
    pub fn new() -> Self {
        Self {
            frame_nanoseconds: Histogram::new(3).expect("three digits are in range"),
            longest_frame: Duration::ZERO,
            moving_frames: 0,
            late_frames: 0,
            lateness: BTreeMap::new(),
            waits: 0,
            first_ready: None,
            longest_wait: Duration::ZERO,
            peak_bytes: 0,
            shortfall_bytes: 0,
            failures: BTreeMap::new(),
        }
    }

    /// The number of the frame that ended last, from 0.
    pub fn last_frame(&self) -> u64 {
        self.frame_nanoseconds.len().saturating_sub(1)
    }

    /// A frame of a wait has no `late`.
    pub fn frame_ended(&mut self, spent: Duration, stats: &Stats, late: Option<&[LevelId]>) {
        self.frame_nanoseconds.record(spent.as_nanos() as u64).expect("the histogram grows");
        self.longest_frame = self.longest_frame.max(spent);
        self.shortfall_bytes = self.shortfall_bytes.max(stats.memory.shortfall_bytes);
        self.peak_bytes = self.peak_bytes.max(stats.memory.live_bytes + stats.memory.garbage_bytes);
        if let Some(late) = late {
            self.moving_frames += 1;
            self.late_frames += u64::from(!late.is_empty());
            late.iter().for_each(|&level| *self.lateness.entry(level).or_default() += 1);
        }
    }

    pub fn wait_ended(&mut self, wait: &Range<Duration>) {
        self.waits += 1;
        self.first_ready.get_or_insert(wait.end);
        self.longest_wait = self.longest_wait.max(wait.end - wait.start);
    }

    pub fn level_changed(&mut self, level: &LevelChange) {
        if let Some(error) = level.error() {
            self.failures.insert(level.name().into(), error.to_string());
        }
    }

    pub fn finish(
        self,
        pack: &Path,
        world: &World,
        options: &Options,
        now: Duration,
    ) -> FlightSummary {
        let (stats, mut late) = (world.stats(), Vec::from_iter(self.lateness));
        late.sort_by_key(|&(_, frames)| Reverse(frames));
        let late = late.iter().filter_map(|&(level, _)| world.level_name(level));
        let percentile = |fraction| {
            let time = Duration::from_nanos(self.frame_nanoseconds.value_at_quantile(fraction));
            milliseconds(time.min(self.longest_frame))
        };
        FlightSummary {
            pack: farfield_loader::display_name(pack).into(),
            map: world.map_name().into(),
            simulated: options.simulate,
            disk: options.disk(),
            seconds: now.as_millis() as f64 / 1e3,
            frames: self.frame_nanoseconds.len(),
            frame_ms: FrameTimes {
                p50: percentile(0.5),
                p99: percentile(0.99),
                p999: percentile(0.999),
                max: milliseconds(self.longest_frame),
            },
            frame_budget_ms: milliseconds(options.frame_budget),
            moving_frames: self.moving_frames,
            late_frames: self.late_frames,
            late_levels: late.take(LATE_SHOWN).map(String::from).collect(),
            waits: self.waits,
            longest_wait_ms: milliseconds(self.longest_wait),
            first_ready_ms: milliseconds(self.first_ready.unwrap_or_default()),
            levels_loaded: stats.levels_loaded,
            levels_unloaded: stats.levels_unloaded,
            levels_failed: stats.levels_failed,
            actors_spawned: stats.actors_spawned,
            bytes_read: stats.bytes_read,
            cache: CacheSummary::now(),
            peak_bytes: self.peak_bytes,
            peak_total_bytes: stats.memory.peak_bytes,
            cap_bytes: stats.memory.cap_bytes,
            shortfall_bytes: self.shortfall_bytes,
            failures: self.failures,
            report: None,
        }
    }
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
    simulated: bool,
    disk: Option<Disk>,
    seconds: f64,
    frames: u64,
    frame_ms: FrameTimes,
    frame_budget_ms: f64,
    moving_frames: u64,
    pub(super) late_frames: u64,
    /// Those that were late for the most frames, the worst first.
    pub(super) late_levels: Vec<String>,
    waits: u64,
    pub(super) longest_wait_ms: f64,
    first_ready_ms: f64,
    levels_loaded: u64,
    levels_unloaded: u64,
    levels_failed: u64,
    actors_spawned: u64,
    bytes_read: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache: Option<CacheSummary>,
    /// What levels and assets held.
    peak_bytes: u64,
    /// With the loader's cache and buffers, which take only what the cap leaves over.
    peak_total_bytes: u64,
    pub(super) cap_bytes: u64,
    pub(super) shortfall_bytes: u64,
    /// The last error of each level that failed.
    failures: BTreeMap<String, String>,
    /// The file that the report went to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) report: Option<String>,
}

impl FlightSummary {
    /// Fails if a level did, or if a limit was passed.
    pub fn verdict(&self, options: &Options) -> Result {
        let mut faults = options.gates.broken_by(self);
        faults.extend((!self.failures.is_empty()).then(|| self.failed_levels()));
        if faults.is_empty() {
            Ok(())
        } else {
            Err(Failure::at(&self.pack, faults.join("\n  and ")))
        }
    }

    fn failed_levels(&self) -> String {
        let mut message = counted(self.failures.len() as u64, "level") + " failed to load";
        for error in self.failures.values().take(FAILURES_SHOWN) {
            message += &format!("\n  {error}");
        }
        if self.failures.len() > FAILURES_SHOWN {
            message += "\n  (--json lists the rest)";
        }
        message
    }
}

impl fmt::Display for FlightSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (map, seconds, stops) = (&self.map, self.seconds, counted(self.waits, "stop"));
        let time = if self.simulated { " of virtual time" } else { "" };
        writeln!(f, "Flew {map} in {seconds:.1} s{time}, with {stops}")?;
        self.disk.iter().try_for_each(|disk| row(f, "disk", disk))?;
        row(f, "first view", format_args!("ready in {:.0} ms", self.first_ready_ms))?;
        let [frames, moving, late] = [self.frames, self.moving_frames, self.late_frames].map(count);
        row(f, "frames", format_args!("{frames}; {moving} on the move, {late} of them late"))?;
        let (FrameTimes { p50, p99, max, .. }, budget) = (&self.frame_ms, self.frame_budget_ms);
        let times = format!("p50 {p50:.3}, p99 {p99:.3}, max {max:.3} ms");
        row(f, "frame time", format_args!("{times}, on a budget of {budget} ms"))?;
        let [loaded, unloaded, failed] =
            [self.levels_loaded, self.levels_unloaded, self.levels_failed].map(count);
        row(f, "levels", format_args!("{loaded} loaded, {unloaded} unloaded, {failed} failed"))?;
        row(f, "actors", format_args!("{} spawned", count(self.actors_spawned)))?;
        row(f, "read", size(self.bytes_read))?;
        self.cache.iter().try_for_each(|cache| row(f, "disk cache", cache))?;
        let [peak, total, cap] = [self.peak_bytes, self.peak_total_bytes, self.cap_bytes].map(size);
        row(
            f,
            "memory",
            format_args!("{peak} at the peak, {total} with the cache, under a cap of {cap}"),
        )?;
        if self.shortfall_bytes > 0 {
            let more = size(self.shortfall_bytes);
            row(f, "shortfall", format_args!("{more}: some levels did not fit; raise --memory"))?;
        }
        self.report.iter().try_for_each(|report| row(f, "report", report))
    }
}

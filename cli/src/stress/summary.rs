//! What `stress` prints.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use farfield_sim::{Percentiles, Report};
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::summary::row;
use crate::units::{count, counted, size};

/// How many violations are explained on standard error.
const VIOLATIONS_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct StressSummary<'a> {
    #[serde(skip)]
    pack: Option<&'a Path>,
    #[serde(skip)]
    report: &'a Report,
    seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    seeds: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    digest: Option<String>,
    seconds: f64,
    frames: u64,
    faults: u64,
    violations: usize,
    failures: Vec<Violation<'a>>,
    levels_loaded: u64,
    actors_spawned: u64,
    bytes_read: u64,
    per_second: Rates,
    #[serde(skip_serializing_if = "Option::is_none")]
    latency_ms: Option<Milliseconds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frame_ms: Option<Milliseconds>,
    peak_bytes: u64,
    resident: Option<Resident>,
    coverage: BTreeMap<&'static str, u64>,
}

#[derive(Serialize)]
struct Violation<'a> {
    seed: u64,
    frame: u64,
    message: &'a str,
    replay: &'a str,
}

#[derive(Serialize)]
struct Rates {
    levels: u64,
    actors: u64,
    bytes: u64,
}

#[derive(Serialize)]
struct Milliseconds {
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

#[derive(Serialize)]
struct Resident {
    peak_bytes: u64,
    quarters: [u64; 4],
    level: bool,
}

impl<'a> StressSummary<'a> {
    pub fn new(pack: Option<&'a Path>, seed: u64, simulated: bool, report: &'a Report) -> Self {
        let seconds = report.elapsed.max(Duration::from_millis(1)).as_millis() as f64 / 1e3;
        let rate = |total: u64| (total as f64 / seconds).round() as u64;
        let failures = report.failures.iter().map(|failure| Violation {
            seed: failure.seed,
            frame: failure.frame,
            message: &failure.message,
            replay: &failure.replay,
        });
        Self {
            pack,
            report,
            seed,
            seeds: simulated.then_some(report.runs),
            digest: report.digest.map(|digest| format!("{digest:016x}")),
            seconds,
            frames: report.frames,
            faults: report.coverage.faults(),
            violations: report.failures.len(),
            failures: failures.collect(),
            levels_loaded: report.levels_loaded,
            actors_spawned: report.actors_spawned,
            bytes_read: report.bytes_read,
            per_second: Rates {
                levels: rate(report.levels_loaded),
                actors: rate(report.actors_spawned),
                bytes: rate(report.bytes_read),
            },
            latency_ms: report.latency.map(Milliseconds::from),
            frame_ms: report.frame_time.map(Milliseconds::from),
            peak_bytes: report.peak_bytes,
            resident: report.resident.map(|resident| Resident {
                peak_bytes: resident.peak_bytes(),
                quarters: resident.quarters,
                level: resident.is_level(),
            }),
            coverage: report.coverage.iter().collect(),
        }
    }

    /// Fails if a promise broke.
    pub fn verdict(&self) -> Result {
        if self.violations == 0 {
            return Ok(());
        }
        let mut message = counted(self.violations as u64, "violation");
        for failure in self.report.failures.iter().take(VIOLATIONS_SHOWN) {
            message += &format!("\n{failure}");
        }
        if self.violations > VIOLATIONS_SHOWN {
            message += "\n(--json lists the rest)";
        }
        Err(Failure::new(message))
    }

    fn faults_by_kind(&self) -> String {
        let counts = self.report.coverage.iter().filter_map(|(name, times)| {
            Some(format!("{} {}", count(times), name.strip_prefix("faults.")?))
        });
        counts.collect::<Vec<_>>().join(", ")
    }
}

impl From<Percentiles> for Milliseconds {
    fn from(times: Percentiles) -> Self {
        let [p50, p90, p99, max] =
            [times.p50, times.p90, times.p99, times.max].map(|time| time.as_micros() as f64 / 1e3);
        Self { p50, p90, p99, max }
    }
}

impl fmt::Display for Milliseconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { p50, p90, p99, max } = self;
        write!(f, "p50 {p50:.3}, p90 {p90:.3}, p99 {p99:.3}, max {max:.3} ms")
    }
}

impl fmt::Display for StressSummary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seed, seconds) = (self.seed, self.seconds);
        let verdict = match self.violations {
            0 => "no violation".into(),
            some => counted(some as u64, "violation"),
        };
        let pack = self.pack.map(|pack| pack.display().to_string());
        if let Some(seeds) = self.seeds {
            let (seeds, on) = (counted(seeds, "seed"), pack.as_deref().unwrap_or("generated maps"));
            writeln!(f, "Simulated {seeds} from {seed} on {on} in {seconds:.1} s: {verdict}")?;
        } else {
            let what = pack.as_deref().unwrap_or("a generated map");
            writeln!(f, "Stressed {what} for {seconds:.1} s with seed {seed}: {verdict}")?;
        }
        let rests = self.report.coverage.get("play.rests").unwrap_or(0);
        let (frames, rests) = (count(self.frames), counted(rests, "time"));
        row(f, "frames", format_args!("{frames}; brought to rest and scanned {rests}"))?;
        self.frame_ms.iter().try_for_each(|times| row(f, "frame time", times))?;
        if let Some(times) = &self.latency_ms {
            row(f, "latency", format_args!("{times}, to load a level"))?;
        }
        let Rates { levels, actors, bytes } = self.per_second;
        let (levels, actors, bytes) =
            (counted(levels, "level"), counted(actors, "actor"), size(bytes));
        row(f, "throughput", format_args!("{levels}, {actors} and {bytes} a second"))?;
        let of = |name| self.report.coverage.get(name).unwrap_or(0);
        let (swaps, displaced) =
            (counted(of("streaming.swaps"), "swap"), count(of("streaming.displacements")));
        let turned = count(of("streaming.reversals"));
        row(
            f,
            "levels",
            format_args!(
                "{} loaded, {displaced} displaced, {turned} turned back; {swaps} of detail",
                count(self.levels_loaded)
            ),
        )?;
        match (self.faults, self.seeds) {
            (0, None) => row(f, "faults", "none struck; --faults injects them")?,
            (all, _) if self.violations > 0 => {
                row(f, "faults", format_args!("{}: {}", count(all), self.faults_by_kind()))?
            }
            (all, _) => row(
                f,
                "faults",
                format_args!("{} survived: {}", count(all), self.faults_by_kind()),
            )?,
        }
        row(f, "memory", format_args!("{} at the peak, under the cap", size(self.peak_bytes)))?;
        if let Some(resident) = &self.resident {
            let trend = if resident.level { "level" } else { "rising" };
            let quarters = resident.quarters.map(size).join(", ");
            row(
                f,
                "process",
                format_args!(
                    "{} at the peak; {trend}: {quarters} by quarter",
                    size(resident.peak_bytes)
                ),
            )?;
        }
        self.digest.iter().try_for_each(|digest| row(f, "digest", digest))
    }
}

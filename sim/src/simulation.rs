//! Runs seeds in virtual time, on all cores.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use farfield_loader::{Archive, ArchiveWriter, FileSource, MemorySource};
use fastrand::Rng;

use crate::catalog::Catalog;
use crate::error::{Checked, catch, stress_command};
use crate::machine::{Machine, Medium};
use crate::resident::Gauge;
use crate::rig::{Log, Rig};
use crate::scenario::{Scenario, streaming};
use crate::stress::{PROGRESS_INTERVAL, blame_damage};
use crate::{Error, Failure, Report};

/// After this many, more seeds would only say the same.
const MOST_FAILURES: usize = 20;
/// Virtual memory costs nothing.
const AMPLE_BYTES: u64 = 1 << 39;

/// Seeded runs of the real loader, streamer and world, each in one thread and in virtual time.
#[derive(Clone, Debug)]
#[must_use]
pub struct Simulation {
    seeds: Range<u64>,
    archive: Option<PathBuf>,
    threads: Option<usize>,
    time_limit: Duration,
    log: Option<Log>,
}

impl Simulation {
    /// These seeds, each on a map of its own.
    pub fn new(seeds: Range<u64>) -> Self {
        Self { seeds, archive: None, threads: None, time_limit: Duration::MAX, log: None }
    }

    /// Plays the maps of this archive instead. It is only read.
    pub fn archive(mut self, path: impl Into<PathBuf>) -> Self {
        self.archive = Some(path.into());
        self
    }

    /// How many seeds run at once: by default, one for each core. With 1, no thread is started.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Starts no seed but the first after this much real time.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    /// Gives `log` a line for each change and each call of play, to follow one seed to its failure.
    /// It does not alter the run.
    pub fn log(mut self, log: fn(std::fmt::Arguments<'_>)) -> Self {
        self.log = Some(log);
        self
    }

    /// Runs the seeds in order, and stops early once 20 have failed. `progress` is called on this
    /// thread a few times a second. A broken promise or a panic is in the report, and is no error.
    ///
    /// Fails if the archive cannot be read, holds no map or is damaged.
    pub fn run(&self, mut progress: impl FnMut(&Report)) -> Result<Report, Error> {
        let given = self.archive.as_deref().map(Given::open).transpose()?;
        let (start, seeds) = (Instant::now(), Mutex::new(self.seeds.clone()));
        let seeds = || seeds.lock().unwrap_or_else(PoisonError::into_inner);
        let run_next = || {
            let in_time =
                |&seed: &u64| seed == self.seeds.start || start.elapsed() < self.time_limit;
            let seed = seeds().next().filter(in_time)?;
            Some(run_seed(seed, given.as_ref(), self.log))
        };

        let (mut total, mut gauge, mut due) = (Report::default(), Gauge::default(), Duration::ZERO);
        let mut gather = |report| {
            total.merge(report);
            total.elapsed = start.elapsed();
            if total.failures.len() >= MOST_FAILURES {
                *seeds() = 0..0;
            }
            if total.elapsed >= due {
                due = total.elapsed + PROGRESS_INTERVAL;
                gauge.sample();
                total.resident = gauge.resident();
                progress(&total);
            }
        };
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        match self.threads.unwrap_or_else(cores).min(self.seeds.size_hint().0) {
            0 | 1 => std::iter::from_fn(run_next).for_each(&mut gather),
            threads => std::thread::scope(|scope| {
                let (sender, reports) = mpsc::sync_channel(threads);
                for sender in std::iter::repeat_n(sender, threads) {
                    scope.spawn(move || {
                        std::iter::from_fn(run_next).try_for_each(|one| sender.send(one).ok())
                    });
                }
                reports.into_iter().for_each(&mut gather);
            }),
        }
        blame_damage(self.archive.as_deref(), total)
    }
}

/// The user's archive, read once for all seeds.
struct Given<'a> {
    path: &'a Path,
    catalog: Arc<Catalog>,
    medium: Medium,
}

impl<'a> Given<'a> {
    fn open(path: &'a Path) -> Result<Self, Error> {
        let medium = Medium::new(FileSource::open(path).map_err(Error::new)?);
        Ok(Self { path, catalog: Arc::new(Catalog::open(path)?), medium })
    }
}

/// A rig in virtual time, on an archive in memory.
pub(crate) fn rig_on(bytes: Vec<u8>, rng: Rng) -> Checked<Rig> {
    let catalog = Catalog::read(&Archive::from_bytes("generated.pack", bytes.clone())?)?;
    rig_with(Arc::new(catalog), Medium::new(MemorySource::new("generated.pack", bytes)), rng)
}

fn rig_with(catalog: Arc<Catalog>, medium: Medium, mut rng: Rng) -> Checked<Rig> {
    Ok(Rig::new(catalog, Machine::simulated(medium, &mut rng)?, AMPLE_BYTES, rng))
}

fn run_seed(seed: u64, given: Option<&Given>, log: Option<Log>) -> Report {
    // Neighbouring seeds would otherwise be one sequence, a step apart.
    let mut rng = Rng::with_seed(xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()));
    let mut rig = None;
    let outcome = catch(|| {
        let scenario = given.map_or_else(|| Scenario::of(seed), |_| streaming::SCENARIO);
        let rig = rig.insert(match given {
            Some(given) => rig_with(given.catalog.clone(), given.medium.clone(), rng)?,
            None => rig_on((scenario.archive)(ArchiveWriter::in_memory(), &mut rng)?, rng)?,
        });
        rig.log = log;
        (scenario.play)(rig)
    });
    let mut report = Report { runs: 1, ..rig.map(|rig| rig.report()).unwrap_or_default() };
    report.failures.extend(outcome.err().map(|violation| {
        let command = stress_command(given.map(|given| given.path));
        let replay = format!("{command} --simulate --seed {seed} --seeds 1");
        Failure { seed, frame: report.frames, message: violation.0, replay }
    }));
    report
}

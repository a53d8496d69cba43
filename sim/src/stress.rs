//! The same play and the same judge, on real threads and a real file.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use farfield_loader::{Archive, ArchiveWriter, FileSource};
use fastrand::Rng;

use crate::catalog::Catalog;
use crate::error::{Checked, catch, stress_command};
use crate::generate::{Size, write_archive};
use crate::machine::{Machine, Medium};
use crate::play::Player;
use crate::report::Times;
use crate::resident::Gauge;
use crate::rig::{Dice, Rig};
use crate::{Error, Failure, Report};

pub(crate) const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// A game thread that ends no frame for this long is stuck inside a call.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
/// How long play goes on before the faults stop and the world must converge.
const LONGEST_BOUT: Duration = Duration::from_secs(5);
const MOST_BOUTS_PER_WORLD: u32 = 6;
const DEFAULT_CAP_BYTES: u64 = 2 << 30;

/// A run of one runtime for a set time. It opens the archive's maps in turn. In each it plays for
/// some bouts, after each of which the world must converge; then closing must leave nothing.
///
/// The seed picks the play and the faults, but threads race, so a run does not replay exactly.
#[derive(Clone, Debug)]
#[must_use]
pub struct Stress {
    archive: Option<PathBuf>,
    seed: u64,
    duration: Duration,
    faults: bool,
    memory_cap: u64,
}

/// From the game thread.
enum News {
    Progress(Report),
    Ended(Report, Checked),
}

impl Stress {
    /// Plays for this long, with no faults, on an archive that is generated in a temporary folder.
    pub fn new(duration: Duration) -> Self {
        Self { archive: None, seed: 0, duration, faults: false, memory_cap: DEFAULT_CAP_BYTES }
    }

    /// Plays the maps of this archive instead. It is only read.
    pub fn archive(mut self, path: impl Into<PathBuf>) -> Self {
        self.archive = Some(path.into());
        self
    }

    /// The seed, which is 0 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Whether reads fail, end short, are corrupted, stall and are reordered, and uploads fail.
    pub fn faults(mut self, faults: bool) -> Self {
        self.faults = faults;
        self
    }

    /// The highest memory cap, 2 GiB by default. Play often sets lower ones.
    pub fn memory_cap(mut self, bytes: u64) -> Self {
        self.memory_cap = bytes;
        self
    }

    /// Runs until the time is up and the last world has closed, or until a promise breaks.
    /// `progress` is called on this thread a few times a second. A broken promise, a panic or a
    /// hang is in the report, and is no error.
    ///
    /// Fails if the archive cannot be read, holds no map or is damaged.
    pub fn run(&self, mut progress: impl FnMut(&Report)) -> Result<Report, Error> {
        let mut rng = Rng::with_seed(self.seed).fork();
        let folder;
        let path = match &self.archive {
            Some(path) => path.clone(),
            None => {
                let cannot =
                    |error| Error::new(format_args!("cannot make a temporary folder: {error}"));
                folder = tempfile::Builder::new()
                    .prefix("farfield-stress-")
                    .tempdir()
                    .map_err(cannot)?;
                self.generate(folder.path(), &mut rng)?
            }
        };
        let catalog = Arc::new(Catalog::open(&path)?);
        let medium = Medium::new(FileSource::open(&path).map_err(Error::new)?);
        let machine = Machine::real(medium, self.faults, &mut rng)?;

        let ((sender, news), settings) = (mpsc::channel(), self.clone());
        let game =
            move || settings.play(Rig::new(catalog, machine, settings.memory_cap, rng), sender);
        std::thread::Builder::new().name("game".into()).spawn(game).map_err(Error::new)?;

        let (start, mut gauge, mut report) = (Instant::now(), Gauge::default(), Report::default());
        let mut measured = |report| {
            gauge.sample();
            Report { elapsed: start.elapsed(), resident: gauge.resident(), ..report }
        };
        let broken = loop {
            match news.recv_timeout(LONGEST_SILENCE) {
                Ok(News::Progress(so_far)) => report = measured(so_far),
                Ok(News::Ended(last, outcome)) => {
                    report = measured(last);
                    break outcome.err().map(|violation| violation.0);
                }
                Err(RecvTimeoutError::Timeout) => break Some("a call never returns".into()),
                Err(RecvTimeoutError::Disconnected) => break Some("the game thread died".into()),
            }
            progress(&report);
        };
        let (seed, frame, replay) = (self.seed, report.frames, self.command());
        report.failures.extend(broken.map(|message| Failure { seed, frame, message, replay }));
        blame_damage(self.archive.as_deref(), report)
    }

    fn generate(&self, folder: &Path, rng: &mut Rng) -> Result<PathBuf, Error> {
        let path = folder.join("generated.pack");
        let writer = ArchiveWriter::create(&path).map_err(Error::new)?;
        write_archive(writer, &["map"], &[], Size::STRESS, rng, |map, _| map)
            .map_err(Error::new)?;
        Ok(path)
    }

    fn command(&self) -> String {
        let (start, seconds) =
            (stress_command(self.archive.as_deref()), self.duration.as_secs_f64());
        let mut command = format!("{start} --seed {} --seconds {seconds}", self.seed);
        if self.faults {
            command += " --faults";
        }
        if self.memory_cap != DEFAULT_CAP_BYTES {
            command += &format!(" --memory {}B", self.memory_cap);
        }
        command
    }

    /// The game thread.
    fn play(&self, mut rig: Rig, sender: Sender<News>) {
        (rig.frame_times, rig.judge.latency) = (Some(Times::default()), Some(Times::default()));
        let (progress, mut due) = (sender.clone(), Duration::ZERO);
        rig.on_frame = Some(Box::new(move |rig| {
            if rig.machine.time.now() >= due {
                due = rig.machine.time.now() + PROGRESS_INTERVAL;
                _ = progress.send(News::Progress(rig.report()));
            }
        }));
        let mut runs = 0;
        let outcome = catch(|| self.play_worlds(&mut rig, &mut runs));
        let report = Report {
            runs,
            frame_time: rig.frame_times.as_ref().map(Times::percentiles),
            latency: rig.judge.latency.as_ref().map(Times::percentiles),
            ..rig.report()
        };
        // The file must be closed before its folder is removed.
        drop(rig);
        _ = sender.send(News::Ended(report, outcome));
    }

    fn play_worlds(&self, rig: &mut Rig, runs: &mut u64) -> Checked {
        let mut runtime = rig.builder().build()?;
        let (time, maps) = (rig.machine.time.clone(), rig.catalog.maps.clone());
        // A short run still gets to both kinds of disk, and to several maps.
        let bout = LONGEST_BOUT.min(self.duration / 8);
        let first = rig.rng.usize(..maps.len());
        for map in maps.iter().cycle().skip(first) {
            rig.machine.swap_disk(!self.faults || *runs % 2 == 1, &mut rig.rng)?;
            rig.machine.loader.set_cache_bytes(rig.rng.pick(&[0, 4 << 20, 64 << 20]));
            *runs += 1;
            rig.stir();
            let mut player = Player::open(rig, &mut runtime, &map.name)?;
            for _ in 0..rig.rng.u32(1..=MOST_BOUTS_PER_WORLD) {
                let end = (time.now() + bout).min(self.duration);
                rig.stir();
                while time.now() < end {
                    player.frame(rig, &mut runtime)?;
                }
                player.come_to_rest(rig, &mut runtime)?;
                if time.now() >= self.duration {
                    break;
                }
            }
            rig.stir();
            (0..rig.rng.usize(..40)).try_for_each(|_| player.frame(rig, &mut runtime))?;
            drop(player);
            rig.close(&mut runtime)?;
            if time.now() >= self.duration {
                break;
            }
        }
        Ok(())
    }
}

/// A world cannot converge on an archive that is itself damaged, and that is no fault of the world's.
pub(crate) fn blame_damage(archive: Option<&Path>, report: Report) -> Result<Report, Error> {
    if let Some(path) = archive.filter(|_| !report.failures.is_empty()) {
        Archive::open(path).and_then(|archive| archive.verify(|_| {})).map_err(Error::new)?;
    }
    Ok(report)
}

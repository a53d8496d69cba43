//! Runs frames: a seeded engine takes the changes, the judge sees each, and the machine works
//! between them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use farfield_loader::{Kind, Package};
use farfield_streaming::Config;
use farfield_world::{
    Area, AssetHandle, Change, Flushed, Runtime, RuntimeBuilder, Upload, WorldId,
};
use fastrand::Rng;
use xxhash_rust::xxh3::xxh3_128;

use crate::Report;
use crate::catalog::Catalog;
use crate::coverage::Count;
use crate::error::{Checked, ensure};
use crate::judge::{Judge, Prepared};
use crate::machine::Machine;
use crate::report::Times;

/// The time from one frame to the next.
pub(crate) const FRAME: Duration = Duration::from_micros(16_667);

/// Shorter ways to ask a generator.
pub(crate) trait Dice {
    fn one_in(&mut self, chances: u32) -> bool;
    fn between(&mut self, low: f64, high: f64) -> f64;
    fn pick<T: Copy>(&mut self, among: &[T]) -> T;
}

impl Dice for Rng {
    fn one_in(&mut self, chances: u32) -> bool {
        self.u32(..chances) == 0
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + self.f64() * (high - low)
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.usize(..among.len())]
    }
}

/// What is under test: a runtime, or something that owns one and passes its changes on.
pub(crate) trait Subject {
    fn runtime(&self) -> &Runtime;
    fn runtime_mut(&mut self) -> &mut Runtime;

    /// Opens a frame, and leaves it open.
    fn open_frame(&mut self, dt: Duration, budget: Duration) {
        self.runtime_mut().frame(dt, budget).detach();
    }

    fn next_change(&mut self) -> Option<Change> {
        self.runtime_mut().next_change()
    }

    /// Has the coming frames close everything.
    fn begin_close(&mut self) {
        self.runtime_mut().begin_close();
    }
}

impl Subject for Runtime {
    fn runtime(&self) -> &Runtime {
        self
    }

    fn runtime_mut(&mut self) -> &mut Runtime {
        self
    }
}

pub(crate) type Log = fn(fmt::Arguments<'_>);
type Watcher = Box<dyn FnMut(&Rig)>;

/// How the engine behaves.
#[derive(Clone, Copy, Default)]
struct Habits {
    defers: bool,
    /// It corrects the sizes of its copies.
    resizes: bool,
    /// It sometimes stops taking a frame's changes.
    leaves_early: bool,
}

pub(crate) struct Rig {
    pub rng: Rng,
    pub catalog: Arc<Catalog>,
    pub machine: Machine,
    pub judge: Judge,
    pub budget: Duration,
    pub hysteresis: f64,
    /// The highest cap, under which the world must come to rest as a scan says.
    pub ceiling_bytes: u64,
    pub frames: u64,
    /// How long frames took, if that is being measured.
    pub frame_times: Option<Times>,
    /// Called after each frame.
    pub on_frame: Option<Watcher>,
    /// Is given a line for each change and each call of play.
    pub log: Option<Log>,
    habits: Habits,
    kinds: Option<Vec<Kind>>,
    deferred: Vec<AssetHandle>,
    levels_loaded: u64,
    peak_bytes: u64,
}

impl Rig {
    pub fn new(catalog: Arc<Catalog>, machine: Machine, ceiling_bytes: u64, mut rng: Rng) -> Self {
        let is_server = !machine.time.is_real() && rng.one_in(12);
        let kinds = is_server.then(|| catalog.kinds().into_iter().filter(|_| rng.bool()).collect());
        let mut judge = Judge::new(catalog.clone(), Option::clone(&kinds));
        // Instances and corrected sizes take more than the archive's own sum.
        judge.ledger.was_ever_tight = catalog.total_bytes > ceiling_bytes / 16;
        let (budget, actor_cost) = match machine.time.is_real() {
            true => (2_000, 1),
            false => (rng.pick(&[0, 200, 2_000, 2_000, 8_000]), rng.pick(&[0, 5, 60, 400])),
        };
        judge.pace.actor_cost = Duration::from_micros(actor_cost);
        Self {
            budget: Duration::from_micros(budget),
            hysteresis: rng.pick(&[0.0, 0.1, 0.1, 0.5]),
            rng,
            catalog,
            machine,
            judge,
            ceiling_bytes,
            frames: 0,
            frame_times: None,
            on_frame: None,
            log: None,
            habits: Habits::default(),
            kinds,
            deferred: Vec::new(),
            levels_loaded: 0,
            peak_bytes: 0,
        }
    }

    /// Seeded settings for the runtime under test, on this machine and under the highest cap.
    pub fn builder(&mut self) -> RuntimeBuilder {
        let rng = &mut self.rng;
        let mut millis = |among: &[u64]| Duration::from_millis(rng.pick(among));
        let config = Config::default()
            .hysteresis(self.hysteresis)
            .look_ahead(millis(&[0, 2_000, 2_000]))
            .cool_down(millis(&[0, 300, 2_000]));
        let mut builder = Runtime::builder()
            .loader(self.machine.loader.clone())
            .memory_cap(self.ceiling_bytes)
            .streaming(config)
            .dwell(millis(&[0, 200, 1_000]))
            .garbage_delay(millis(&[0, 300, 5_000]));
        if !self.machine.time.is_real() && rng.one_in(6) {
            builder = builder.upload_bytes_per_frame(self.catalog.total_bytes / 20);
        }
        if let Some(kinds) = &self.kinds {
            builder = builder.only_kinds(kinds.iter().copied());
        }
        let prepare = |package: &Package| Ok(Prepared(xxh3_128(package.bytes())));
        let prepared = self.catalog.kinds().into_iter().filter(|_| rng.one_in(3));
        prepared.fold(builder, |builder, kind| builder.preparer(kind, prepare))
    }

    pub fn log(&self, line: fmt::Arguments<'_>) {
        if let Some(log) = self.log {
            log(format_args!("{:>5} {line}", self.frames));
        }
    }

    fn log_change(&self, change: &Change) {
        match change {
            Change::Level(level) => {
                self.log(format_args!("  {} is {}", level.name(), level.state()))
            }
            Change::Notice(_, notice) => self.log(format_args!("  {notice}")),
            other => self.log(format_args!("  {other:?}")),
        }
    }

    /// Picks how the engine and the disk misbehave, until the world is next brought to rest.
    pub fn stir(&mut self) {
        let [defers, resizes, leaves_early] = [4, 6, 6].map(|chances| self.rng.one_in(chances));
        self.habits = Habits { defers, resizes, leaves_early };
        self.machine.change_weather(&mut self.rng);
    }

    /// Stops the faults and the engine's tricks.
    pub fn calm(&mut self, runtime: &mut Runtime) -> Checked {
        self.log(format_args!("the faults stop"));
        self.machine.stop_faults();
        self.habits = Habits::default();
        let mut deferred = std::mem::take(&mut self.deferred).into_iter();
        deferred.try_for_each(|upload| self.end_upload(runtime, upload, true))
    }

    /// Changes the cap, unless the runtime refuses. Returns whether it did.
    pub fn set_cap(&mut self, runtime: &mut Runtime, bytes: u64) -> bool {
        self.judge.ledger.before_cap_change(runtime);
        self.judge.ledger.was_ever_tight |= bytes < self.ceiling_bytes;
        let result = runtime.set_memory_cap(bytes.min(self.ceiling_bytes));
        self.log(format_args!("cap {bytes}: {result:?}"));
        result.is_ok()
    }

    /// Runs one frame, and the machine until the next.
    pub fn frame<S: Subject>(&mut self, subject: &mut S, dt: Duration) -> Checked {
        self.frame_with(subject, dt, |_, _| Ok(()))
    }

    /// Also calls `interrupt` after each change, for game code that runs inside a frame.
    pub fn frame_with<S: Subject>(
        &mut self,
        subject: &mut S,
        dt: Duration,
        interrupt: impl FnMut(&mut Self, &mut S) -> Checked,
    ) -> Checked {
        self.end_some_uploads(subject.runtime_mut())?;
        let began = self.machine.time.now();
        subject.open_frame(dt, self.budget);
        self.take_changes(subject, Some(self.budget), interrupt)?;
        let took = self.machine.time.now() - began;
        self.frame_times.iter_mut().for_each(|times| times.record(took));
        self.end_frame(subject.runtime())?;
        let ledger = &self.judge.ledger;
        self.machine.idle(FRAME.saturating_sub(took), || ledger.check_cap(subject.runtime()))
    }

    /// Blocks until the area is there, or for a while. Its end must be what readiness says.
    pub fn flush(&mut self, subject: &mut impl Subject, world: WorldId, area: Area) -> Checked {
        let timeout = Duration::from_millis(self.rng.pick(&[0, 30, 500]));
        subject.runtime_mut().flush(world, area, timeout).detach();
        self.judge.coverage.note(Count::Flush);
        self.log(format_args!("flush {area:?}"));
        self.take_changes(subject, None, |_, _| Ok(()))?;
        let runtime = subject.runtime();
        let (flushed, readiness) = (runtime.flushed(), runtime.world(world)?.readiness(area));
        ensure!(flushed.is_some(), "a flush has no more changes, and has not ended");
        ensure!(
            flushed != Some(Flushed::Ready) || readiness.is_ready(),
            "a flush of {area:?} ends ready, and the area is {readiness:?}"
        );
        self.end_frame(runtime)
    }

    /// Takes the changes of a frame that has just been opened. A flush has no `budget`.
    pub fn take_changes<S: Subject>(
        &mut self,
        subject: &mut S,
        budget: Option<Duration>,
        mut interrupt: impl FnMut(&mut Self, &mut S) -> Checked,
    ) -> Checked {
        self.frames += 1;
        self.judge.pace.begin(self.machine.time.now(), budget);
        self.judge.on_opened(subject.runtime());
        let most = self.judge.told + self.most_changes();
        loop {
            let asked = self.machine.time.now();
            let Some(mut change) = subject.next_change() else { break };
            self.machine.on_return();
            self.log_change(&change);
            self.judge.observe(&mut change, asked, subject.runtime())?;
            ensure!(self.judge.told < most, "the frame never ends: it is at {change:?}");
            match &change {
                Change::Upload(upload) => self.upload(subject.runtime_mut(), upload)?,
                Change::Spawn(batch) | Change::Despawn(batch) => {
                    self.machine.time.spend(self.judge.pace.actor_cost * batch.len() as u32);
                }
                _ => {}
            }
            drop(change);
            interrupt(self, subject)?;
            // Real workers do not wait for the frame to end either.
            if self.rng.one_in(8) {
                self.machine.work();
            }
            if self.habits.leaves_early && budget.is_some() && self.rng.one_in(20) {
                return Ok(());
            }
        }
        if self.judge.pace.end(self.machine.time.now()) {
            self.judge.coverage.note(Count::SpentBudget);
        }
        Ok(())
    }

    /// More than it takes to load and unload the whole archive many times over.
    pub fn most_changes(&self) -> u64 {
        let levels: usize = self.catalog.maps.iter().map(|map| map.levels.len()).sum();
        20_000 + 50 * (self.catalog.actors + self.catalog.assets.len() + 8 * levels) as u64
    }

    fn end_frame(&mut self, runtime: &Runtime) -> Checked {
        let stats = runtime.stats();
        (self.levels_loaded, self.peak_bytes) = (stats.levels_loaded, stats.memory.peak_bytes);
        if let Some(mut on_frame) = self.on_frame.take() {
            on_frame(self);
            self.on_frame = Some(on_frame);
        }
        self.judge.check_frame(runtime)
    }

    fn upload(&mut self, runtime: &mut Runtime, upload: &Upload) -> Checked {
        let handle = upload.asset().handle();
        if self.habits.resizes && self.rng.one_in(3) {
            let bytes = (upload.decoded_bytes() as f64 * self.rng.between(0.2, 2.0)) as u64;
            self.log(format_args!("its copy takes {bytes} bytes"));
            self.judge.ledger.before_resize(handle, bytes, runtime);
            ensure!(runtime.set_asset_bytes(handle, bytes), "{upload:?} cannot be given a size");
        }
        if self.habits.defers && !self.rng.one_in(4) {
            self.deferred.push(runtime.defer(upload)?);
            self.judge.checker.set_deferred(handle, true);
            self.judge.ledger.set_deferred(handle, true);
        }
        Ok(())
    }

    fn end_some_uploads(&mut self, runtime: &mut Runtime) -> Checked {
        for upload in std::mem::take(&mut self.deferred) {
            match self.rng.u8(..100) {
                0..2 if self.machine.has_faults => self.end_upload(runtime, upload, false)?,
                0..40 => self.end_upload(runtime, upload, true)?,
                _ => self.deferred.push(upload),
            }
        }
        Ok(())
    }

    /// The asset may have been released since, and even uploaded again.
    fn end_upload(&mut self, runtime: &mut Runtime, upload: AssetHandle, worked: bool) -> Checked {
        let awaited = self.judge.ledger.set_deferred(upload, false);
        let heard = if worked {
            self.judge.checker.set_deferred(upload, false);
            runtime.acknowledge(upload)
        } else {
            self.judge.coverage.add(Count::FailedUpload, awaited.into());
            runtime.fail_upload(upload, "an injected loss of the device")
        };
        ensure!(heard == awaited, "an upload's end is heard: {heard}; it was awaited: {awaited}");
        Ok(())
    }

    /// The counts so far.
    pub fn report(&self) -> Report {
        let mut coverage = self.machine.struck();
        coverage.merge(&self.judge.coverage);
        Report {
            frames: self.frames,
            levels_loaded: self.levels_loaded,
            actors_spawned: coverage.of(Count::Spawn),
            bytes_read: self.machine.loader.counters().bytes_read(),
            peak_bytes: self.peak_bytes,
            coverage,
            digest: (!self.machine.time.is_real()).then(|| self.judge.digest()),
            ..Report::default()
        }
    }
}

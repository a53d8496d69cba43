//! The end of a run: the faults stop, the worlds must come to what a scan wants, and closing must
//! leave nothing.

use std::time::Duration;

use farfield_streaming::VolumeId;
use farfield_world::{
    Area, ErrorKind, LevelState, Memory, Readiness, Runtime, WorldId, WorldState,
};

use crate::coverage::Count;
use crate::error::{Checked, Violation, ensure};
use crate::oracle::Oracle;
use crate::rig::{FRAME, Rig, Subject};

/// A wait in which the engine hears nothing for this long, on the machine's clock, is a hang.
const PATIENCE: Duration = Duration::from_secs(60);
/// A frame this long in game time outlasts every cool-down, dwell, garbage delay and retry.
const AGE: Duration = Duration::from_secs(31);

/// Closed worlds, and those on their way there, have no readiness.
fn is_open(world: &WorldState) -> bool {
    let persistent = world.readiness(Area::Level(WorldState::PERSISTENT));
    !matches!(persistent, Readiness::Failed(error) if error.kind() == ErrorKind::Stale)
}

fn open_worlds(runtime: &Runtime) -> Vec<WorldId> {
    runtime.worlds().filter(|world| is_open(world)).map(WorldState::id).collect()
}

impl Rig {
    /// Runs frames until `done`, which may be at once. `what` ends the sentence "it never...".
    pub fn run_until<S: Subject>(
        &mut self,
        subject: &mut S,
        what: &str,
        done: impl Fn(&Self, &S) -> bool,
    ) -> Checked {
        let (most, mut heard) = (self.judge.told + self.most_changes(), self.machine.time.now());
        while !done(self, subject) {
            let told = self.judge.told;
            // Game time runs fast, so that little of the run is spent waiting out a dwell.
            self.frame(subject, FRAME * 8)?;
            if self.judge.told > told {
                heard = self.machine.time.now();
            }
            if self.judge.told > most || self.machine.time.now() - heard > PATIENCE {
                let how = if self.judge.told > most { "churns" } else { "hangs" };
                let state = describe(subject.runtime());
                return Err(Violation(format!("it {how}, and never {what}: {state}")));
            }
        }
        Ok(())
    }

    /// Runs until nothing is pending and time alone changes nothing more.
    pub fn settle<S: Subject>(&mut self, subject: &mut S) -> Checked {
        let is_still = |rig: &Self, subject: &S| {
            let runtime = subject.runtime();
            runtime.stats().jobs_outstanding == 0
                && !rig.machine.is_reading()
                && runtime.worlds().all(|world| !world.readiness(Area::All).is_pending())
        };
        let mut quiet = 0;
        for _ in 0..self.most_changes() / 10 {
            let told = self.judge.told;
            // On a small budget, a frame with no change may only be one that did not get far.
            let budget = self.budget;
            if quiet > 0 {
                self.budget = Duration::from_secs(1);
            }
            self.frame(subject, AGE)?;
            self.budget = budget;
            let stirred = !is_still(self, subject);
            self.run_until(subject, "comes to rest", is_still)?;
            let has_garbage = subject.runtime().stats().memory.garbage_bytes > 0;
            quiet = if self.judge.told > told || stirred || has_garbage { 0 } else { quiet + 1 };
            if quiet == 3 {
                return Ok(());
            }
        }
        Err(Violation(format!("it never stays at rest: {}", describe(subject.runtime()))))
    }

    /// Stops the faults. Under whatever cap they have, the worlds must then stop by themselves,
    /// within it; and under the highest, hold just what a scan wants. Viewers must be standing
    /// still. `volumes` are those that play has added, if it has only one world.
    pub fn converge(&mut self, subject: &mut impl Subject, volumes: &[VolumeId]) -> Checked {
        self.calm(subject.runtime_mut())?;
        self.settle(subject)?;
        if self.machine.has_faults {
            for world in open_worlds(subject.runtime()) {
                subject.runtime_mut().world_mut(world)?.retry_failed();
            }
            self.settle(subject)?;
        }
        self.check_rest(subject.runtime_mut(), volumes)?;
        if subject.runtime().stats().memory.cap_bytes < self.ceiling_bytes {
            self.set_cap(subject.runtime_mut(), self.ceiling_bytes);
            self.settle(subject)?;
            self.check_rest(subject.runtime_mut(), volumes)?;
        }
        self.judge.coverage.note(Count::Rest);
        Ok(())
    }

    fn check_rest(&mut self, runtime: &mut Runtime, volumes: &[VolumeId]) -> Checked {
        // The engine's corrected sizes can put what the cap never takes above it.
        let Memory { total_bytes, cap_bytes, .. } = runtime.stats().memory;
        if total_bytes <= cap_bytes || runtime.set_memory_cap(cap_bytes).is_ok() {
            self.judge.ledger.end_grace();
        }
        self.judge.ledger.check_cap(runtime)?;
        let memory = runtime.stats().memory;
        ensure!(
            memory.shortfall_bytes == 0 || self.judge.ledger.was_ever_tight,
            "there is a shortfall under an ample cap: {memory:?}"
        );
        for world in runtime.worlds().filter(|world| is_open(world)) {
            let (fits, readiness) = (memory.shortfall_bytes == 0, world.readiness(Area::All));
            ensure!(
                readiness.is_ready() || !fits,
                "with no more faults, it rests as {readiness:?}"
            );
            let oracle = self.oracle(world, volumes)?;
            oracle.check_targets(true)?;
            oracle.check_states(fits)?;
            for actor in world.actors() {
                ensure!(
                    self.judge.checker.level_of(world.id(), actor.handle()) == Some(actor.level()),
                    "the engine does not have {actor:?} where the world does"
                );
            }
        }
        Ok(())
    }

    pub fn oracle<'a>(
        &'a self,
        world: &'a WorldState,
        volumes: &[VolumeId],
    ) -> Checked<Oracle<'a>> {
        let facts = self.catalog.map(world.map_name());
        let facts = facts.ok_or_else(|| Violation(format!("{world:?} is not of the archive")))?;
        Ok(Oracle::new(world, facts, volumes, self.hysteresis))
    }

    /// Closes everything within the frames' budgets, whatever is under way, and removes the worlds.
    /// Every counter must then come to zero, in the loader too.
    pub fn close<S: Subject>(&mut self, subject: &mut S) -> Checked {
        subject.begin_close();
        self.frame(subject, FRAME)?;
        self.run_until(subject, "closes", |_, subject| subject.runtime().is_closed())?;
        let runtime = subject.runtime_mut();
        self.calm(runtime)?;
        for world in runtime.worlds().map(WorldState::id).collect::<Vec<_>>() {
            runtime.remove_world(world)?;
        }
        // Nothing wakes anyone when a cancelled read ends or a worker has freed something.
        self.machine.loader.set_cache_bytes(0);
        let began = self.machine.time.now();
        while let Err(left) = self.judge.check_closed(runtime) {
            if self.machine.time.now() - began > PATIENCE / 6 {
                return Err(left);
            }
            self.machine.idle(FRAME, || Checked::Ok(()))?;
        }
        Ok(())
    }
}

/// The runtime's counts, and the levels that are on their way.
fn describe(runtime: &Runtime) -> String {
    let levels = runtime.worlds().flat_map(|world| {
        let moving = world.active_levels().filter(|(_, state)| *state != LevelState::LoadedVisible);
        moving.map(|(level, state)| (world.level_name(level).unwrap_or_default(), state))
    });
    format!("{:?}, {:?}", levels.take(20).collect::<Vec<_>>(), runtime.stats())
}

//! Seeded game code for one world of any archive: its viewers, its requests and its edits.

mod edits;
mod requests;
mod viewers;

use std::sync::Arc;
use std::time::Duration;

use farfield_streaming::{LevelId, Target, VolumeId};
use farfield_world::{ActorId, Area, HoldId, Promise, Restored, Runtime, Save, WorldId};

use self::viewers::Walker;
use crate::catalog::MapFacts;
use crate::error::{Checked, Violation};
use crate::rig::{Dice, FRAME, Rig, Subject};

pub(crate) struct Player {
    world: WorldId,
    facts: Arc<MapFacts>,
    /// In one frame of this many it does something beside moving.
    sloth: u32,
    /// It leaves the cap alone, so that no level may go for want of memory.
    spares_the_cap: bool,
    walkers: Vec<Walker>,
    requests: Vec<(LevelId, Target)>,
    promises: Vec<(LevelId, Promise)>,
    holds: Vec<(HoldId, String)>,
    volumes: Vec<VolumeId>,
    /// Some of the actors that it has edited.
    known: Vec<ActorId>,
    saves: Vec<Save>,
    restore: Option<Promise<Restored>>,
}

impl Player {
    /// Reads a map, under whatever faults there are, and runs it.
    pub fn open(rig: &mut Rig, runtime: &mut Runtime, map: &str) -> Checked<Self> {
        let timeout = Duration::from_secs(600);
        let map = runtime.load_map(Some(map)).wait(timeout).or_else(|_| {
            rig.machine.stop_faults();
            runtime.load_map(Some(map)).wait(timeout)
        })?;
        let world = runtime.add_world(map);
        Self::join(rig, runtime, world)
    }

    /// Plays in a world that is running.
    pub fn join(rig: &mut Rig, runtime: &mut Runtime, world: WorldId) -> Checked<Self> {
        let state = runtime.world_mut(world)?;
        let facts = rig.catalog.map(state.map_name()).cloned();
        let mut player = Self {
            world,
            facts: facts.ok_or_else(|| Violation(format!("{state:?} is not of the archive")))?,
            sloth: rig.rng.pick(&[1, 2, 4, 20]),
            spares_the_cap: rig.rng.one_in(3),
            walkers: Vec::new(),
            requests: Vec::new(),
            promises: Vec::new(),
            holds: Vec::new(),
            volumes: Vec::new(),
            known: Vec::new(),
            saves: Vec::new(),
            restore: None,
        };
        state.track_interest(rig.rng.bool());
        player.set_up_requests(rig, state);
        player.add_walker(rig, state)?;
        if !player.spares_the_cap && rig.rng.bool() {
            let share = rig.rng.between(0.05, 1.0);
            rig.set_cap(runtime, (rig.catalog.total_bytes as f64 * share) as u64);
        }
        Ok(player)
    }

    /// Plays one frame, which may be a flush.
    pub fn frame(&mut self, rig: &mut Rig, subject: &mut impl Subject) -> Checked {
        let dt = FRAME * rig.rng.pick(&[0, 1, 1, 1, 1, 1, 2, 2, 6, 30]);
        self.act(rig, subject.runtime_mut(), dt)?;
        if rig.rng.one_in(24) {
            rig.machine.change_weather(&mut rig.rng);
        }
        if rig.rng.one_in(50) {
            let area = match self.walkers.first() {
                Some(walker) if !rig.rng.one_in(3) => Area::Viewer(walker.id),
                _ => rig.rng.pick(&[Area::All, Area::Blocking]),
            };
            return rig.flush(subject, self.world, area);
        }
        let mut interrupted = false;
        rig.frame_with(subject, dt, |rig, subject| match rig.rng.one_in(16 * self.sloth) {
            true => {
                interrupted = true;
                self.do_something(rig, subject.runtime_mut())
            }
            false => Ok(()),
        })?;
        // A scan costs the whole map, so a large one gets fewer.
        if !interrupted && rig.rng.one_in(4 + self.facts.levels.len() as u32 / 16) {
            rig.oracle(subject.runtime().world(self.world)?, &self.volumes)?
                .check_targets(false)?;
        }
        Ok(())
    }

    /// Makes the calls of one frame, and runs none.
    pub fn act(&mut self, rig: &mut Rig, runtime: &mut Runtime, dt: Duration) -> Checked {
        self.walk(rig, runtime.world_mut(self.world)?, dt)?;

        if rig.rng.one_in(self.sloth) { self.do_something(rig, runtime) } else { Ok(()) }
    }

    fn do_something(&mut self, rig: &mut Rig, runtime: &mut Runtime) -> Checked {
        match rig.rng.u8(..10) {
            0 => self.change_viewers(rig, runtime.world_mut(self.world)?),
            1..5 => self.request_something(rig, runtime),
            _ => (0..rig.rng.u8(1..4)).try_for_each(|_| self.edit_an_actor(rig, runtime)),
        }
    }

    fn is_restoring(&self) -> bool {
        self.restore.as_ref().is_some_and(|restore| restore.result().is_none())
    }

    /// Stands still and stops the faults. All must then be as was asked.
    pub fn come_to_rest(&mut self, rig: &mut Rig, subject: &mut impl Subject) -> Checked {
        self.halt(subject.runtime_mut().world_mut(self.world)?)?;
        rig.converge(subject, &self.volumes)?;
        self.check_requests(rig, subject.runtime())?;
        self.check_edits(subject.runtime())
    }
}

//! The judge can fail: each test puts a liar between it and a sound runtime.

use std::time::Duration;

use farfield_loader::{ArchiveWriter, Bytes};
use farfield_streaming::Target;
use farfield_world::{Change, LevelState, Runtime};
use fastrand::Rng;

use crate::error::{Checked, catch};
use crate::play::Player;
use crate::rig::{Rig, Subject};
use crate::scenario::streaming::SCENARIO;
use crate::simulation::rig_on;

/// Gives the next change of a frame, or not.
type Lie = fn(&mut Liar) -> Option<Change>;

struct Liar {
    runtime: Runtime,
    lie: Lie,
    stretch: u32,
    kept: Vec<Bytes>,
}

impl Subject for Liar {
    fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    fn runtime_mut(&mut self) -> &mut Runtime {
        &mut self.runtime
    }

    fn open_frame(&mut self, dt: Duration, budget: Duration) {
        self.runtime.frame(dt, budget * self.stretch).detach();
    }

    fn next_change(&mut self) -> Option<Change> {
        (self.lie)(self)
    }
}

fn truth(liar: &mut Liar) -> Option<Change> {
    liar.runtime.next_change()
}

fn play(rig: &mut Rig, stretch: u32, lie: Lie) -> Checked {
    let mut liar = Liar { runtime: rig.builder().build()?, lie, stretch, kept: Vec::new() };
    let mut player = Player::open(rig, &mut liar.runtime, "map")?;
    (0..40).try_for_each(|_| player.frame(rig, &mut liar))?;
    player.come_to_rest(rig, &mut liar)?;
    rig.close(&mut liar)
}

/// What is wrong with each of a few seeds that fail.
fn verdicts(stretch: u32, lie: Lie) -> impl Iterator<Item = String> {
    (0..12).filter_map(move |seed| {
        let mut rng = Rng::with_seed(seed);
        let archive = (SCENARIO.archive)(ArchiveWriter::in_memory(), &mut rng).unwrap();
        let mut rig = rig_on(archive, rng).unwrap();
        catch(|| play(&mut rig, stretch, lie)).err().map(|violation| violation.0)
    })
}

#[track_caller]
fn assert_caught(stretch: u32, lie: Lie, verdict: &str) {
    let mut others = Vec::new();
    let mut all = verdicts(stretch, lie).inspect(|other| others.push(other.clone()));
    assert!(all.any(|other| other.contains(verdict)), "{verdict:?} is not among {others:#?}");
}

fn lose(liar: &mut Liar, lost: fn(&Change) -> bool) -> Option<Change> {
    std::iter::from_fn(|| truth(liar)).find(|change| !lost(change))
}

#[test]
fn the_truth_passes() {
    assert_eq!(verdicts(1, truth).next(), None);
}

#[test]
fn a_lost_change_is_caught() {
    let releases: Lie = |liar| lose(liar, |change| matches!(change, Change::Release(_)));
    assert_caught(1, releases, "by the statistics");
    let spawns: Lie = |liar| lose(liar, |change| matches!(change, Change::Spawn(_)));
    assert_caught(1, spawns, "is visible without the actor");
}

#[test]
fn a_frame_that_overruns_its_budget_is_caught() {
    assert_caught(4, truth, "was spent");
}

#[test]
fn bytes_that_are_never_freed_are_caught() {
    let hoard: Lie = |liar| {
        truth(liar).inspect(|change| {
            if let Change::Upload(upload) = change {
                liar.kept.extend(upload.bytes().cloned());
            }
        })
    };
    assert_caught(1, hoard, "bytes held in the loader");
}

#[test]
fn memory_over_the_cap_is_caught() {
    let squeeze: Lie = |liar| {
        truth(liar).inspect(|_| {
            let half = liar.runtime.stats().memory.total_bytes / 2;
            if half > 5_000 {
                _ = liar.runtime.set_memory_cap(half);
            }
        })
    };
    assert_caught(1, squeeze, "memory is over the cap");
}

#[test]
fn a_world_that_rests_where_it_should_not_is_caught() {
    let fail_uploads: Lie = |liar| {
        truth(liar).inspect(|change| {
            if let Change::Upload(upload) = change {
                liar.runtime.fail_upload(upload.asset().handle(), "it always does");
            }
        })
    };
    assert_caught(1, fail_uploads, "with no more faults, it rests as Failed");
}

#[test]
fn targets_and_states_that_lag_the_viewers_are_caught() {
    let mut rng = Rng::with_seed(1);
    let archive = (SCENARIO.archive)(ArchiveWriter::in_memory(), &mut rng).unwrap();
    let mut rig = rig_on(archive, rng).unwrap();
    let mut runtime = rig.builder().build().unwrap();
    let map = runtime.load_map(None).wait(Duration::from_secs(60)).unwrap();
    let id = runtime.add_world(map);
    rig.converge(&mut runtime, &[]).unwrap();

    let place = rig.catalog.maps[0].sights[0].0.center();
    runtime.world_mut(id).unwrap().preload(place).unwrap();
    let verdict = rig.oracle(runtime.world(id).unwrap(), &[]).unwrap().check_targets(false);
    assert!(verdict.unwrap_err().0.contains("a scan wants LoadedNotVisible"));

    runtime.frame(Duration::ZERO, Duration::ZERO).detach();
    let world = runtime.world(id).unwrap();
    let lags = |level| {
        world.streamer().target(level) == Target::LoadedNotVisible
            && world.level_state(level) == LevelState::Unloaded
    };
    assert!(world.streamer().level_ids().any(lags));
    let oracle = rig.oracle(world, &[]).unwrap();
    oracle.check_targets(true).unwrap();
    assert!(oracle.check_states(true).unwrap_err().0.contains("rests as Unloaded"));
}

#[test]
fn a_hang_and_a_panic_are_violations() {
    assert_caught(
        1,
        |liar| truth(liar).filter(|_| panic!("a planted one")),
        "a panic: a planted one",
    );
    let freeze: Lie = |liar| {
        let stuck = liar.runtime.stats().frames > 30;
        if stuck && liar.runtime.flushed().is_none() { None } else { truth(liar) }
    };
    assert_caught(1, freeze, "it hangs, and never comes to rest");
}

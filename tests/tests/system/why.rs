//! Explanations and statistics for an overlay.

use std::time::Duration;

use farfield::build::{LevelDef, VolumeDef};
use farfield::why::{Cap, Reason, Timings, Wait, Why};
use farfield::{Area, LayerState, LevelId, LevelRequest, LevelState, Shape, Target, Viewer};
use farfield_tests::{Blueprint, FRAME, Rig, actor, tile};

use crate::NOWHERE;

fn why(rig: &Rig, level: &str) -> Why {
    rig.world.why(rig.world.level(level).unwrap()).unwrap()
}

fn reasons(rig: &Rig, level: &str) -> Vec<String> {
    why(rig, level).reasons.iter().map(Reason::to_string).collect()
}

#[test]
fn every_rule_and_viewer_that_wants_a_level_is_named() {
    let porch = VolumeDef::new("porch", Shape::sphere([-200.0, 0.0, 0.0], 5.0).unwrap());
    let mut rig = Rig::new(Blueprint::strip(8, 1000).map(|m| m.volume(porch.level("t0"))).build());
    let walker = rig.viewer(-200.0);
    rig.world.preload([-30.0, 0.0, 0.0]).unwrap();
    rig.world.load_level("t0", LevelRequest::hidden()).unwrap();
    rig.settle();
    let all = [
        "game code asked for it, to be kept hidden",
        "viewer 0 is 200 m away, within its range of 500 m",
        "viewer 0 is in the volume porch",
        "viewer 1 is 30 m away, within its range of 500 m, to be kept hidden",
    ];
    assert_eq!(reasons(&rig, "t0"), all);
    assert_eq!(why(&rig, "persistent").reasons, [Reason::Always]);
    assert_eq!(why(&rig, "t7").to_string(), "t7: Unloaded\n  wanted: by nothing");

    rig.move_to(walker, -520.0);
    rig.frame();
    let left = [
        "viewer 0 is 520 m away, in the margin past its range of 500 m",
        "viewer 0 has just left the volume porch",
    ];
    assert_eq!(reasons(&rig, "t0")[1..3], left);

    rig.world.set_viewer(walker, Viewer::at([0.0; 3]).with_velocity([100.0, 0.0, 0.0])).unwrap();
    rig.frame();
    assert_eq!(reasons(&rig, "t6"), ["viewer 0 is 600 m away, heading for its range of 500 m"]);
    assert!(rig.world.why(LevelId::from_index(99)).is_err());
}

#[test]
fn a_layer_that_holds_a_level_back_is_named() {
    let blueprint = Blueprint::new().level(tile("fair", 0.0).layer("summer"));
    let mut rig = Rig::new(blueprint.map(|map| map.layer("summer", LayerState::Unloaded)).build());
    rig.viewer(0.0);
    for (state, text) in [(LayerState::Unloaded, "unloaded"), (LayerState::Loaded, "not active")] {
        rig.world.set_layer("summer", state).unwrap();
        rig.settle();
        let fair = why(&rig, "fair");
        assert!(matches!(
            fair.reasons[..],
            [Reason::InRange { target: Target::LoadedVisible, .. }]
        ));
        assert!(matches!(&fair.caps[..], [cap] if cap.to_string().ends_with(text)), "{fair}");
        assert_eq!(fair.wait, None);
    }
    rig.world.set_layer("summer", LayerState::Active).unwrap();
    assert_eq!(why(&rig, "fair").caps, []);
}

#[test]
fn each_wait_is_named_and_its_time_goes_to_its_own_stage() {
    let crowd = (0..300).map(|n| actor(&format!("extra{n}"), 0.0));
    let blueprint = Blueprint::new().level(tile("square", 0.0).actors(crowd));
    let archive = blueprint.asset("square.mesh", 1 << 20, &[]).build();
    let mut rig = Rig::with(archive, 1, |builder| builder.memory_cap(100_000));
    rig.disk.hold("square.mesh");
    (rig.engine.defers, rig.engine.actor_cost) = (true, Duration::from_micros(400));
    let viewer = rig.viewer(0.0);

    rig.run(20);
    assert!(matches!(why(&rig, "square").wait, Some(Wait::DoesNotFit { .. })));
    assert_eq!((rig.world.stats().waiting_for_room, rig.world.stats().levels_pending), (1, 1));
    rig.world.runtime_mut().set_memory_cap(1 << 30).unwrap();
    rig.run(30);
    assert_eq!(why(&rig, "square").wait, Some(Wait::Read));
    assert_eq!((rig.world.stats().waiting_for_room, rig.world.stats().levels_pending), (0, 1));
    rig.disk.release_all();
    rig.run(40);
    assert_eq!(why(&rig, "square").wait, Some(Wait::Upload));
    rig.acknowledge(rig.engine.deferred[0].1);
    let took = rig.frame();
    assert_eq!(why(&rig, "square").wait, Some(Wait::Spawn));
    assert!(took >= rig.budget && rig.world.stats().frame_time == took);
    rig.settle();

    let Timings { queued, reading, uploading, spawning, .. } = why(&rig, "square").timings;
    // Five actors fit in a frame's budget.
    for (time, frames) in [(queued, 20), (reading, 30), (uploading, 40), (spawning, 60)] {
        assert!(time.abs_diff(FRAME * frames) <= FRAME * 4, "{}", why(&rig, "square"));
    }
    let stats = rig.world.stats();
    assert_eq!((stats.levels_pending, stats.bytes_uploaded), (0, 1 << 20));

    rig.move_to(viewer, NOWHERE);
    rig.frame();
    assert_eq!(why(&rig, "square").wait, Some(Wait::Despawn));
    rig.settle();
    assert_eq!(why(&rig, "square").timings, Timings::default());
}

#[test]
fn a_swap_of_detail_is_explained_from_both_sides() {
    let far = LevelDef::new("far").bounds(farfield::Aabb::point([0.0; 3])).range(5000.0);
    let far = far.stands_in_for("t0").stands_in_for("t1");
    let mut rig = Rig::new(Blueprint::strip(2, 1000).level(far).build());
    rig.disk.hold("t1.mesh");
    rig.disk.corrupt("t1.mesh");
    rig.viewer(-450.0);
    rig.run(30);
    assert_eq!(reasons(&rig, "t1"), ["it is shown together with the others under far"]);
    assert!(matches!(why(&rig, "t0").wait, Some(Wait::Group(group)) if group.name == "far"));
    assert!(why(&rig, "far").reasons.contains(&Reason::StandsIn));

    rig.disk.release_all();
    rig.wait(Area::All);
    assert!(matches!(why(&rig, "t0").wait, Some(Wait::Blocked(other)) if other.name == "t1"));
    let failed = why(&rig, "t1");
    assert!(failed.to_string().contains("failed: ") && failed.timings.reading >= FRAME * 25);

    rig.disk.heal();
    rig.world.retry_failed();
    rig.settle();
    let far = why(&rig, "far");
    assert_eq!(
        (far.state, far.caps, far.wait),
        (LevelState::LoadedNotVisible, vec![Cap::Replaced], None)
    );
}

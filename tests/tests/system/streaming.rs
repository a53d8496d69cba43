//! Levels come and go as viewers move.

use std::time::Duration;

use farfield::LevelState::*;
use farfield::streaming::Config;
use farfield::{Area, ErrorKind, LevelRequest, Readiness, Viewer};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, Rig, actor, id, tile};

use crate::{NOWHERE, package};

#[test]
fn a_level_goes_through_its_states_with_assets_first_and_parents_first() {
    let level = tile("a", 0.0)
        .actor(actor("wheel", 1.0).parent(id("car")))
        .actor(actor("car", 5.0).asset("body"));
    let mut rig = Rig::new(Blueprint::new().level(level).asset("body", 100, &["paint"]).build());
    let viewer = rig.viewer(0.0);
    rig.settle();
    rig.visit(viewer, NOWHERE);
    let state = |state| Level("a".into(), state);
    rig.engine.assert_order(&[
        state(Loading),
        Upload("paint".into()),
        Upload("body".into()),
        state(LoadedNotVisible),
        state(MakingVisible),
        Spawn("car".into()),
        Spawn("wheel".into()),
        state(LoadedVisible),
        state(MakingInvisible),
        Despawn("wheel".into()),
        Despawn("car".into()),
        state(LoadedNotVisible),
        state(Unloaded),
        Release("body".into()),
        Release("paint".into()),
    ]);
}

#[test]
fn exactly_the_levels_in_range_are_visible() {
    let mut rig = Rig::new(Blueprint::strip(30, 100).build());
    let viewer = rig.viewer(1550.0);
    assert_eq!(rig.wait(Area::Viewer(viewer)), Readiness::Ready);
    assert_eq!(rig.visible(), (10..=20).map(|n| format!("t{n}")).collect::<Vec<_>>());
}

/// W7
#[test]
fn stepping_back_and_forth_over_the_edge_of_a_range_loads_once() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    let viewer = rig.viewer(-501.0);
    for step in 0..2000 {
        rig.move_to(viewer, if step % 2 == 0 { -499.0 } else { -501.0 });
        rig.frame();
    }
    assert_eq!(rig.engine.count(&Level("t0".into(), Loading)), 1);
    assert_eq!(rig.engine.count(&Spawn("t0.floor".into())), 1);
    assert_eq!((rig.state("t0"), rig.world.stats().levels_unloaded), (LoadedVisible, 0));
}

/// W8
#[test]
fn a_level_that_two_viewers_share_stays_when_one_leaves() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    let (left, right) = (rig.viewer(-400.0), rig.viewer(500.0));
    rig.settle();
    rig.visit(left, NOWHERE);
    assert_eq!(
        (rig.state("t0"), rig.engine.count(&Despawn("t0.floor".into()))),
        (LoadedVisible, 0)
    );
    rig.world.remove_viewer(right).unwrap();
    rig.settle();
    assert_eq!(rig.state("t0"), Unloaded);
}

/// W9
#[test]
fn shrinking_the_range_during_loads_and_then_leaving_leaves_nothing() {
    for frames in 0..8 {
        let mut rig =
            Rig::with(Blueprint::strip(20, 5000).build(), frames as u64, |builder| builder);
        rig.disk.set_latency(Duration::from_millis(1), Duration::from_millis(50));
        rig.settle();
        let empty = rig.world.stats().memory.live_bytes;
        let viewer = rig.viewer(1000.0);
        rig.run(frames);
        rig.world.set_viewer(viewer, Viewer::at([1000.0, 0.0, 0.0]).with_range_scale(0.1)).unwrap();
        rig.run(frames);
        rig.world.remove_viewer(viewer).unwrap();
        rig.settle();
        let stats = rig.world.stats();
        assert_eq!((rig.world.active_levels().count(), rig.world.actor_count()), (1, 0));
        assert_eq!((stats.memory.live_bytes, stats.memory.garbage_bytes), (empty, 0));
        assert_eq!(
            (stats.uploads, stats.jobs_outstanding, rig.disk.reads_in_flight()),
            (stats.releases, 0, 0)
        );
    }
}

/// W17
#[test]
fn a_target_reversed_in_any_state_settles() {
    let crowd = (0..200).map(|n| actor(&format!("n{n}"), 1.0));
    let archive = Blueprint::new().level(tile("a", 0.0).manual().actors(crowd)).build();
    for state in [
        Unloaded,
        Loading,
        FailedToLoad,
        LoadedNotVisible,
        MakingVisible,
        LoadedVisible,
        MakingInvisible,
        Removed,
    ] {
        for ends_visible in [false, true] {
            let mut rig = Rig::new(archive.clone());
            rig.engine.actor_cost = Duration::from_micros(100);
            let level = rig.world.level("a").unwrap();
            if state == FailedToLoad {
                rig.disk.corrupt("a.mesh");
            }
            let request = if state == LoadedNotVisible {
                LevelRequest::hidden()
            } else {
                LevelRequest::visible()
            };
            if state != Unloaded {
                rig.world.load_level("a", request).unwrap();
            }
            if matches!(state, MakingInvisible | Removed) {
                rig.settle();
                if state == Removed {
                    rig.world.remove_level(level)
                } else {
                    rig.world.unload_level("a").map(drop)
                }
                .unwrap();
            }
            rig.run_until(|rig| rig.world.level_state(level) == state);
            rig.disk.heal();

            for visible in [!ends_visible, ends_visible] {
                let asked = if visible {
                    rig.world.load_level("a", LevelRequest::visible())
                } else {
                    rig.world.unload_level("a")
                };
                assert_eq!(asked.is_err(), state == Removed);
                rig.frame();
            }
            rig.settle();
            let expected = match state {
                Removed => (Removed, 0),
                _ if ends_visible => (LoadedVisible, 201),
                _ => (Unloaded, 0),
            };
            assert_eq!(
                (rig.world.level_state(level), rig.engine.actors().count()),
                expected,
                "from {state}"
            );
        }
    }
}

/// W18
#[test]
fn a_viewer_at_nan_or_with_an_infinite_range_is_refused_and_the_world_goes_on() {
    let mut rig = Rig::new(Blueprint::strip(3, 100).build());
    let viewer = rig.viewer(0.0);
    let errors = [
        rig.world.add_viewer(Viewer::at([f64::NAN, 0.0, 0.0])).map(drop),
        rig.world.add_viewer(Viewer::at([0.0; 3]).with_range_scale(f64::INFINITY)).map(drop),
        rig.world.move_viewer(viewer, [0.0, f64::NAN, 0.0]),
        rig.world.set_default_range(f64::INFINITY),
        rig.world.set_origin([f64::NAN; 3]),
    ];
    for error in errors.map(Result::unwrap_err) {
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert!(error.to_string().contains("finite"), "{error}");
    }
    assert!(matches!(rig.world.readiness(Area::around([f64::NAN; 3], 1.0)), Readiness::Failed(_)));
    rig.settle();
    assert_eq!(rig.visible(), ["t0", "t1", "t2"]);
}

#[test]
fn levels_ahead_of_a_moving_viewer_are_loaded_early_and_kept_hidden() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    rig.world.add_viewer(Viewer::at([-650.0, 0.0, 0.0]).with_velocity([100.0, 0.0, 0.0])).unwrap();
    rig.settle();
    assert_eq!((rig.state("t0"), rig.world.actor_count()), (LoadedNotVisible, 0));
}

#[test]
fn a_level_that_was_just_unloaded_returns_with_no_read_and_no_upload() {
    let config = Config::default().look_ahead(Duration::ZERO);
    let mut rig =
        Rig::with(Blueprint::strip(1, 100).build(), 1, |builder| builder.streaming(config));
    let viewer = rig.viewer(0.0);
    rig.settle();
    rig.move_to(viewer, NOWHERE);
    rig.run(60);
    assert_eq!(rig.state("t0"), Unloaded);
    assert!(rig.world.stats().memory.garbage_bytes > 0);

    let read = rig.world.stats().bytes_read;
    rig.move_to(viewer, 0.0);
    rig.frame();
    assert_eq!((rig.state("t0"), rig.world.stats().bytes_read), (LoadedVisible, read));
    assert_eq!((rig.reads_of(&package("t0")), rig.engine.count(&Upload("t0.mesh".into()))), (1, 1));
}

/// W16
#[test]
fn ten_thousand_kilometres_out_the_origin_shifts_during_a_spawn_within_a_millimetre() {
    const FAR: f64 = 1e7;
    let spot = |n: u32| FAR + f64::from(n) * 0.2345;
    let crowd = (0..400).map(|n| actor(&format!("n{n}"), spot(n)));
    let mut rig = Rig::new(Blueprint::strip(1, 100).level(tile("far", FAR).actors(crowd)).build());
    rig.engine.actor_cost = Duration::from_micros(100);
    let viewer = rig.viewer(0.0);
    rig.world.follow_with_origin(viewer, 2000.0).unwrap();
    for step in 1..=2000 {
        rig.move_to(viewer, FAR * f64::from(step) / 2000.0);
        rig.frame();
    }
    rig.run_until(|rig| rig.engine.has("n50"));
    assert_eq!((rig.state("far"), rig.world.origin()), (MakingVisible, [FAR, 0.0, 0.0]));
    rig.world.set_origin([FAR + 777.0, 3.0, 0.0]).unwrap();
    rig.settle();

    assert_eq!(
        (rig.visible(), rig.reads_of("far.mesh"), rig.engine.count(&Spawn("n0".into()))),
        (vec!["far"], 1, 1)
    );
    for n in 0..400 {
        let [x, y, _] = rig.engine.actor(id(&format!("n{n}"))).unwrap().position.map(f64::from);
        assert!((x + FAR + 777.0 - spot(n)).abs() < 1e-3 && y == -3.0, "n{n} is at {x}, {y}");
    }
}

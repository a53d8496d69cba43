//! Readiness and flushes.

use std::time::Duration;

use farfield::{Area, Flushed, LevelState, Notice, Readiness, WhenBehind};
use farfield_tests::{Blueprint, Rig, actor, tile};

use crate::NOWHERE;

/// W10
#[test]
fn an_area_is_ready_only_once_its_actors_are_spawned() {
    let crowd = (0..300).map(|n| actor(&format!("n{n}"), 1.0));
    let mut rig = Rig::new(Blueprint::new().level(tile("a", 0.0).actors(crowd)).build());
    rig.engine.actor_cost = Duration::from_micros(100);
    rig.viewer(0.0);
    let (area, mut fractions) = (Area::around([0.0; 3], 20.0), Vec::new());
    while let Readiness::Pending(fraction) = rig.world.readiness(area) {
        fractions.push(fraction);
        rig.frame();
    }
    assert_eq!((rig.world.readiness(area), rig.engine.actors().count()), (Readiness::Ready, 301));
    assert!(fractions.is_sorted() && fractions.len() > 10, "{fractions:?}");
    assert!(fractions[0] == 0.0 && (0.9..1.0).contains(fractions.last().unwrap()));
}

/// W10
#[test]
fn an_area_with_a_corrupt_floor_fails_and_can_be_tried_again() {
    let mut rig = Rig::new(Blueprint::strip(3, 100).build());
    rig.disk.corrupt("t1.mesh");
    let viewer = rig.viewer(0.0);
    let Readiness::Failed(error) = rig.wait(Area::Viewer(viewer)) else { panic!("it must fail") };
    assert!(
        ["\"t1\"", "t1.mesh", "checksum"].iter().all(|part| error.to_string().contains(part)),
        "{error}"
    );
    assert_eq!((rig.visible(), rig.state("t1")), (vec!["t0", "t2"], LevelState::FailedToLoad));
    assert_eq!(rig.world.readiness(Area::around([0.0; 3], 10.0)), Readiness::Ready);
    rig.run(600);
    assert_eq!(
        rig.world.stats().levels_failed,
        1,
        "a lasting failure is not tried again by itself"
    );

    rig.disk.heal();
    rig.world.retry_failed();
    assert_eq!(rig.wait(Area::Viewer(viewer)), Readiness::Ready);
}

#[test]
fn readiness_knows_of_a_teleport_before_the_next_frame() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    let viewer = rig.viewer(NOWHERE);
    rig.settle();
    assert!(rig.world.readiness(Area::Viewer(viewer)).is_ready());
    rig.move_to(viewer, 0.0);
    for area in [Area::Viewer(viewer), Area::All, Area::around([0.0; 3], 1.0)] {
        assert!(rig.world.readiness(area).is_pending(), "{area:?}");
    }
}

/// W11
#[test]
fn a_flush_ends_complete_or_says_why_not() {
    let archive = Blueprint::strip(5, 10_000).build();
    let flush = |cap: u64, fault: fn(&mut Rig)| {
        let mut rig = Rig::with(archive.clone(), 3, |builder| builder.memory_cap(cap));
        rig.engine.actor_cost = Duration::from_millis(50);
        fault(&mut rig);
        let viewer = rig.viewer(0.0);
        (rig.flush(Area::Viewer(viewer)), rig.engine.actors().count())
    };
    assert_eq!(flush(1 << 20, |_| ()), (Flushed::Ready, 5));
    assert!(matches!(flush(1 << 20, |rig| rig.disk.corrupt("t3.mesh")), (Flushed::Failed(_), 4)));
    assert!(matches!(flush(1 << 20, |rig| rig.disk.hold("t3.mesh")), (Flushed::TimedOut, ..5)));
    assert!(matches!(
        flush(25_000, |_| ()),
        (Flushed::DoesNotFit { shortfall_bytes: 25_000.., .. }, 2)
    ));
    assert_eq!(
        flush(1 << 20, |rig| rig.engine.defers = true),
        (Flushed::AwaitingAcknowledgements, 0)
    );
}

#[test]
fn a_flush_of_an_area_that_nothing_asks_for_ends_at_once() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    rig.viewer(NOWHERE);
    let error = rig.flush(Area::around([0.0; 3], 10.0)).into_result().unwrap_err();
    assert!(error.to_string().contains("no viewer or request asks"), "{error}");
}

#[test]
fn a_flush_does_not_wait_for_what_lies_outside_its_area() {
    let mut rig = Rig::new(Blueprint::strip(5, 2_000_000).build());
    rig.disk.hold("t4.mesh");
    rig.viewer(0.0);
    assert_eq!(rig.flush(Area::around([0.0; 3], 50.0)), Flushed::Ready);
    assert_eq!(
        (rig.state("t0"), rig.state("t4")),
        (LevelState::LoadedVisible, LevelState::Loading)
    );
}

/// W20
#[test]
fn waiting_for_an_area_that_cannot_fit_ends_with_what_is_short() {
    let mut rig =
        Rig::with(Blueprint::strip(1, 500_000).build(), 1, |builder| builder.memory_cap(200_000));
    let viewer = rig.viewer(0.0);
    let Readiness::DoesNotFit { shortfall_bytes, .. } = rig.wait(Area::Viewer(viewer)) else {
        panic!("it cannot fit")
    };
    assert!((300_000..310_000).contains(&shortfall_bytes), "{shortfall_bytes}");
    assert_eq!(rig.reads_of("t0.mesh"), 0);

    rig.world.runtime_mut().set_memory_cap(200_000 + shortfall_bytes - 1).unwrap();
    assert!(matches!(
        rig.wait(Area::Viewer(viewer)),
        Readiness::DoesNotFit { shortfall_bytes: 1, .. }
    ));
    rig.world.runtime_mut().set_memory_cap(200_000 + shortfall_bytes).unwrap();
    assert_eq!(rig.wait(Area::Viewer(viewer)), Readiness::Ready);
}

#[test]
fn a_blocking_level_only_says_that_a_flush_is_due() {
    let mut rig = Rig::new(
        Blueprint::new().level(tile("a", 0.0).blocking(true)).level(tile("b", 5000.0)).build(),
    );
    let viewer = rig.viewer(5000.0);
    rig.frame();
    assert!(!rig.world.is_flush_due());
    rig.move_to(viewer, 0.0);
    rig.frame();
    assert!(rig.world.is_flush_due() && rig.state("a") == LevelState::Loading);
    assert_eq!(rig.flush(Area::Blocking), Flushed::Ready);
    assert!(!rig.world.is_flush_due() && rig.state("a") == LevelState::LoadedVisible);
}

#[test]
fn falling_behind_is_ignored_reported_or_blocks_as_the_policy_says() {
    for (policy, reports, blocks) in [
        (WhenBehind::CarryOn, 0, false),
        (WhenBehind::Report, 1, false),
        (WhenBehind::Block, 1, true),
    ] {
        let mut rig = Rig::new(Blueprint::strip(1, 2_000_000).build());
        rig.world.set_when_behind(policy);
        rig.disk.hold("t0.mesh");
        let viewer = rig.viewer(-251.0);
        rig.run(10);
        assert!(rig.world.late_levels().next().is_none() && !rig.world.is_flush_due());
        rig.move_to(viewer, -249.0);
        rig.run(10);
        let told = rig
            .engine
            .notices()
            .filter(|notice| matches!(notice, Notice::FellBehind { .. }))
            .count();
        assert_eq!(
            (rig.world.late_levels().count(), told, rig.world.is_flush_due()),
            (1, reports, blocks)
        );

        rig.disk.release_all();
        assert_eq!(rig.flush(Area::Blocking), Flushed::Ready);
        assert_eq!(rig.state("t0") == LevelState::LoadedVisible, blocks);
    }
}

#[test]
fn a_preloaded_place_is_shown_in_one_frame_with_no_read() {
    let mut rig = Rig::new(Blueprint::strip(3, 100).build());
    let player = rig.viewer(NOWHERE);
    let preload = rig.world.preload([0.0; 3]).unwrap();
    assert!(rig.wait(Area::Viewer(preload)).is_ready());
    assert_eq!(rig.world.actor_count(), 0);
    let read = rig.world.stats().bytes_read;
    rig.move_to(player, 0.0);
    rig.world.remove_viewer(preload).unwrap();
    rig.frame();
    assert_eq!((rig.visible().len(), rig.world.stats().bytes_read), (3, read));
}

#[test]
fn a_detached_flush_leaves_the_world_free_between_its_changes() {
    let mut rig = Rig::new(Blueprint::strip(2, 100).build());
    rig.viewer(0.0);
    rig.world.flush(Area::All, Duration::MAX).detach();
    let mut counts = Vec::new();
    while let Some(change) = rig.world.runtime_mut().next_change() {
        rig.engine.checker.observe(&change).unwrap();
        assert_eq!(rig.world.runtime().flushed(), None);
        counts.push(rig.world.actor_count());
    }
    counts.dedup();
    assert_eq!((counts, rig.world.runtime().flushed()), (vec![0, 1, 2], Some(Flushed::Ready)));
    assert!(rig.world.runtime_mut().next_change().is_none());
}

/// W20
#[test]
fn a_wait_ends_while_the_viewer_keeps_moving() {
    let wide = farfield::Settings::default().with_default_range(200_000.0);
    let archive = Blueprint::strip(1500, 1000).map(|map| map.settings(wide)).build();
    for (cap, fits) in [(1 << 30, true), (1_500_000, false)] {
        let mut rig = Rig::with(archive.clone(), 1, |builder| builder.memory_cap(cap));
        let viewer = rig.viewer(0.0);
        let ended = (0..600).find_map(|step| {
            rig.frame();
            rig.move_to(viewer, f64::from(step) * 0.01);
            Some(rig.world.readiness(Area::All)).filter(|readiness| !readiness.is_pending())
        });
        assert_eq!(ended.map(|readiness| readiness.is_ready()), Some(fits));
    }
}

#[test]
fn waiting_for_what_can_never_come_fails() {
    let blueprint = Blueprint::new().map(|map| map.layer("night", farfield::LayerState::Unloaded));
    let mut rig = Rig::new(blueprint.level(tile("lamps", 0.0).layer("night")).build());
    let (viewer, lamps) = (rig.viewer(0.0), rig.world.level("lamps").unwrap());
    let fails = |readiness, why| matches!(readiness, Readiness::Failed(error) if error.to_string().contains(why));
    assert!(fails(rig.world.readiness(Area::Level(lamps)), "data layers"));
    rig.engine.take(&mut rig.world.close());
    assert!(fails(rig.world.readiness(Area::Viewer(viewer)), "closed"));
}

#[test]
fn what_failed_for_a_passing_reason_comes_by_itself() {
    let mut rig = Rig::new(
        Blueprint::strip(1, 100).asset("horse.mesh", 10, &[]).asset("icon", 10, &[]).build(),
    );
    rig.settle();
    rig.disk.set_offline(true);
    rig.viewer(0.0);
    rig.world.spawn(actor("horse", 0.0).asset("horse.mesh")).unwrap();
    let icon = rig.world.runtime_mut().hold("icon");
    assert!(matches!(rig.wait(Area::All), Readiness::Failed(error) if error.is_passing()));
    rig.run(600);
    assert!(rig.world.stats().levels_failed < 6, "it backs off");
    rig.disk.set_offline(false);
    rig.run_until(|rig| {
        rig.engine.has("t0.floor")
            && rig.engine.has("horse")
            && rig.world.runtime().hold_readiness(icon).is_ready()
    });
}

#[test]
fn the_progress_of_everything_rises_from_little_at_a_start_a_teleport_and_a_restore() {
    fn watch(rig: &mut Rig) {
        let mut fractions = Vec::new();
        while let Readiness::Pending(fraction) = rig.world.readiness(Area::All) {
            fractions.push(fraction);
            rig.frame();
        }
        assert!(fractions.is_sorted() && fractions[0] < 0.01, "{fractions:?}");
        assert!(fractions.iter().any(|fraction| (0.75..0.95).contains(fraction)), "{fractions:?}");
    }
    let tiles = (0..600).map(|n| tile(&format!("t{n}"), f64::from(n % 2) * 5000.0));
    let mut rig = Rig::new(tiles.fold(Blueprint::new(), Blueprint::level).build());
    rig.engine.actor_cost = Duration::from_micros(100);
    rig.settle();
    let viewer = rig.viewer(0.0);
    watch(&mut rig);
    rig.move_to(viewer, 5000.0);
    watch(&mut rig);
    let save = rig.world.save();
    let restored = rig.world.restore(&save).unwrap();
    watch(&mut rig);
    assert!(restored.result().unwrap().is_ok());
}

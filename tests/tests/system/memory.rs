//! The cap. The rig checks it several times in every frame of every test; these press on it.

use farfield::loader::Codec;
use farfield::{Area, Change, ErrorKind, LevelState, Notice, Readiness, Settings, Viewer};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, Rig, actor, tile};

const MB: usize = 1_000_000;

fn capped(blueprint: Blueprint, cap: usize) -> Rig {
    Rig::with(blueprint.build(), 5, |builder| builder.memory_cap(cap as u64))
}

/// W4
#[test]
fn flying_faster_than_the_collector_keeps_garbage_under_the_cap() {
    for codec in [Codec::None, Codec::Lz4] {
        let mut rig = capped(Blueprint::strip(300, 50_000).codec(codec), 2 * MB);
        let (viewer, mut most_garbage) = (rig.viewer(0.0), 0);
        for step in 0..1000 {
            rig.move_to(viewer, f64::from(step) * 30.0);
            rig.frame();
            most_garbage = most_garbage.max(rig.world.stats().memory.garbage_bytes);
        }
        let stats = rig.world.stats();
        assert!(stats.levels_loaded > 290 && most_garbage > MB as u64, "{stats:?}, {most_garbage}");
        assert!(stats.memory.peak_bytes <= 2 * MB as u64 && stats.memory.shortfall_bytes == 0);
    }
}

/// W5
#[test]
fn when_the_view_does_not_fit_the_nearest_stay_and_reads_stop() {
    let wide = Settings::default().with_default_range(2000.0);
    let mut rig = capped(Blueprint::strip(15, 10 * MB).map(|map| map.settings(wide)), 100 * MB);
    rig.viewer(-10.0);
    let Readiness::DoesNotFit { shortfall_bytes, .. } = rig.wait(Area::All) else {
        panic!("it cannot fit")
    };
    assert_eq!(rig.visible(), (0..9).map(|n| format!("t{n}")).collect::<Vec<_>>());
    assert!((50 * MB..52 * MB).contains(&(shortfall_bytes as usize)), "{shortfall_bytes}");
    assert_eq!(
        rig.engine.notices().filter(|notice| matches!(notice, Notice::DoesNotFit { .. })).count(),
        6
    );

    let before = (rig.world.stats().bytes_read, rig.engine.log.len());
    rig.run(600);
    assert_eq!((rig.world.stats().bytes_read, rig.engine.log.len()), before);
    assert_eq!(
        (rig.reads_of("t9.mesh"), rig.world.stats().memory.shortfall_bytes),
        (0, shortfall_bytes)
    );
}

#[test]
fn under_the_cap_the_kept_levels_follow_the_viewer() {
    let mut rig = capped(Blueprint::strip(20, 100_000), 350_000);
    let viewer = rig.viewer(450.0);
    rig.settle();
    assert_eq!(rig.visible(), ["t3", "t4", "t5"]);
    for step in 0..=600 {
        rig.move_to(viewer, 450.0 + f64::from(step));
        rig.frame();
    }
    rig.settle();
    assert_eq!(rig.visible(), ["t9", "t10", "t11"]);
    assert!((0..20).all(|n| rig.reads_of(&format!("t{n}.mesh")) <= 1));
}

/// W21
#[test]
fn of_two_levels_that_do_not_both_fit_one_loads_whole_and_they_never_take_turns() {
    let mut blueprint = Blueprint::new();
    for (name, x) in [("west", -300.0), ("east", 200.0)] {
        let parts = (0..7).map(|n| format!("{name}{n}"));
        blueprint =
            parts.clone().fold(blueprint, |blueprint, part| blueprint.asset(&part, 10 * MB, &[]));
        blueprint =
            blueprint.level(tile(name, x).actors(parts.map(|part| actor(&part, x).asset(part))));
    }
    let mut rig = capped(blueprint, 100 * MB);
    let viewer = rig.viewer(0.0);
    rig.settle();
    let kept = rig.visible().concat();
    assert!(kept == "west" || kept == "east");
    assert_eq!(rig.world.stats().uploads, 8, "nothing of the other is loaded");

    for step in 0..1200 {
        let (sin, cos) = (f64::from(step) / 60.0).sin_cos();
        rig.world
            .set_viewer(viewer, Viewer::at([cos, 0.0, sin]).with_direction([cos, 0.0, sin]))
            .unwrap();
        rig.frame();
    }
    assert_eq!((rig.visible().concat(), rig.world.stats().uploads), (kept, 8));
}

#[test]
fn a_level_is_safe_from_being_displaced_for_the_dwell_time() {
    let mut rig = capped(
        Blueprint::new()
            .level(tile("a", 0.0))
            .level(tile("b", 400.0))
            .asset("a.mesh", MB, &[])
            .asset("b.mesh", MB, &[]),
        3 * MB / 2,
    );
    let viewer = rig.viewer(0.0);
    rig.run_until(|rig| rig.visible() == ["a"]);
    rig.move_to(viewer, 450.0);
    rig.run(45);
    assert_eq!(rig.visible(), ["a"]);
    assert!(rig.world.readiness(Area::around([450.0, 0.0, 0.0], 1.0)).is_pending());
    rig.run(30);
    assert_eq!(rig.visible(), ["b"]);
}

#[test]
fn nothing_is_displaced_unless_that_frees_enough() {
    let blueprint = Blueprint::strip(1, 300_000).level(tile("huge", 400.0).range(10.0)).asset(
        "huge.mesh",
        2 * MB,
        &[],
    );
    let mut rig = capped(blueprint, MB);
    let viewer = rig.viewer(0.0);
    rig.settle();
    rig.visit(viewer, 450.0);
    assert_eq!((rig.visible(), rig.engine.count(&Despawn("t0.floor".into()))), (vec!["t0"], 0));
}

#[test]
fn a_shared_asset_counts_once() {
    let levels = (0..5)
        .map(|n| tile(&format!("t{n}"), 0.0).actor(actor(&format!("a{n}"), 0.0).asset("shared")));
    let mut rig = capped(
        Blueprint::new().map(|map| map.levels(levels)).asset("shared", MB, &[]),
        MB + 50_000,
    );
    rig.viewer(0.0);
    assert_eq!(rig.wait(Area::All), Readiness::Ready);
}

#[test]
fn lowering_the_cap_unloads_from_the_far_side_and_raising_it_brings_them_back() {
    let mut rig = capped(Blueprint::strip(5, 100_000), MB);
    rig.viewer(0.0);
    rig.settle();
    rig.allowed_bytes = Some(MB as u64);
    rig.world.runtime_mut().set_memory_cap(250_000).unwrap();
    rig.run(3);
    rig.allowed_bytes = None;
    rig.settle();
    assert_eq!(rig.visible(), ["t0", "t1"]);
    rig.world.runtime_mut().set_memory_cap(MB as u64).unwrap();
    assert_eq!(rig.wait(Area::All), Readiness::Ready);
    assert_eq!(rig.engine.count(&Despawn("t1.floor".into())), 0);
}

#[test]
fn the_size_that_the_engine_states_is_what_counts() {
    let mut rig = capped(Blueprint::strip(5, 1_000), MB);
    rig.allowed_bytes = Some(3 * MB as u64);
    rig.engine.hook = Some(Box::new(|change, frame, _| {
        if let Change::Upload(upload) = change {
            assert!(frame.set_asset_bytes(upload.asset().handle(), 400_000));
        }
    }));
    rig.viewer(0.0);
    rig.settle();
    rig.allowed_bytes = None;
    rig.run(600);
    assert_eq!(rig.visible(), ["t0", "t1"]);
    assert!(rig.world.stats().uploads <= 5, "a corrected size is remembered, so nothing churns");
}

#[test]
fn the_cap_never_takes_what_lies_within_an_inner_radius() {
    let blueprint = Blueprint::strip(2, 400_000).level(tile("vista", 300.0).priority(100)).asset(
        "vista.mesh",
        400_000,
        &[],
    );
    let mut rig = capped(blueprint, MB);
    let viewer = rig.viewer(50.0);
    rig.settle();
    assert_eq!(rig.visible(), ["t0", "vista"]);
    rig.world.set_viewer(viewer, Viewer::at([50.0, 0.0, 0.0]).with_inner_radius(60.0)).unwrap();
    rig.settle();
    assert_eq!(rig.visible(), ["t0", "t1"]);

    let error = rig.world.runtime_mut().set_memory_cap(500_000).unwrap_err();
    assert_eq!(
        (error.kind(), rig.world.stats().memory.cap_bytes),
        (ErrorKind::DoesNotFit, MB as u64)
    );

    rig.world.set_viewer(viewer, Viewer::at([50.0, 0.0, 0.0]).with_inner_radius(300.0)).unwrap();
    rig.settle();
    assert!(
        rig.engine
            .notices()
            .any(|notice| matches!(notice, Notice::DoesNotFit { within_inner_radius: true, .. }))
    );
    assert_eq!((rig.visible(), rig.state("vista")), (vec!["t0", "t1"], LevelState::Loading));
}

#[test]
fn an_inner_radius_is_respected_when_the_cap_falls_long_after_the_viewer_moved() {
    let mut rig = capped(Blueprint::strip(5, 100_000), MB);
    let viewer =
        rig.world.add_viewer(Viewer::at([50.0, 0.0, 0.0]).with_inner_radius(10.0)).unwrap();
    rig.settle();
    rig.visit(viewer, 400.0);
    assert_eq!(
        rig.world.runtime_mut().set_memory_cap(150_000).unwrap_err().kind(),
        ErrorKind::DoesNotFit
    );
    rig.allowed_bytes = Some(MB as u64);
    rig.world.runtime_mut().set_memory_cap(250_000).unwrap();
    rig.settle();
    assert_eq!(rig.visible(), ["t3", "t4"]);
}

#[test]
fn the_shortfall_includes_the_room_to_decompress() {
    let mut rig = capped(Blueprint::strip(1, MB).codec(Codec::Lz4), MB / 2);
    rig.viewer(0.0);
    let Readiness::DoesNotFit { shortfall_bytes, .. } = rig.wait(Area::All) else {
        panic!("it cannot fit")
    };
    rig.world.runtime_mut().set_memory_cap(MB as u64 / 2 + shortfall_bytes).unwrap();
    assert_eq!(rig.wait(Area::All), Readiness::Ready);
}

#[test]
fn the_persistent_level_outranks_every_other() {
    let sky = actor("sky", 0.0).always_loaded(true).asset("sky");
    let blueprint =
        Blueprint::new().level(tile("t0", 0.0).priority(i16::MAX)).asset("t0.mesh", 100_000, &[]);
    let mut rig = capped(blueprint.partition(128.0, vec![sky]).asset("sky", 100_000, &[]), 150_000);
    rig.world.add_viewer(Viewer::at([0.0; 3]).with_inner_radius(10.0)).unwrap();
    rig.settle();
    assert!(rig.engine.has("sky") && rig.visible().is_empty());
}

#[test]
fn an_actor_that_does_not_fit_is_reported_and_comes_when_its_viewer_is_near() {
    let wide = Settings::default().with_default_range(2000.0);
    let blueprint =
        Blueprint::strip(10, 100_000).map(|map| map.settings(wide)).asset("big", 300_000, &[]);
    let mut rig = capped(blueprint, 1_100_000);
    let viewer = rig.viewer(0.0);
    rig.world.spawn(actor("boss", 950.0).mobile(true).asset("big")).unwrap();
    assert!(matches!(rig.wait(Area::All), Readiness::DoesNotFit { .. }));
    let told = |notice: &Notice| matches!(notice, Notice::ActorFailed { error, .. } if error.kind() == ErrorKind::DoesNotFit);
    assert_eq!(
        (rig.visible().len(), rig.engine.notices().filter(|notice| told(notice)).count()),
        (10, 1)
    );
    rig.visit(viewer, 950.0);
    assert!(rig.engine.has("boss") && !rig.engine.has("t0.floor"));
}

#[test]
fn a_cap_below_what_play_has_put_in_the_persistent_level_is_refused() {
    let mut rig = capped(Blueprint::new().asset("big", 500_000, &[]), MB);
    rig.world.spawn(actor("statue", 0.0).asset("big")).unwrap();
    rig.settle();
    let error = rig.world.runtime_mut().set_memory_cap(100_000).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DoesNotFit);
}

#[test]
fn reads_that_a_teleport_cancels_do_not_take_the_total_over_the_cap() {
    let blueprint = Blueprint::strip(4, 200_000).level(tile("there", 1e6));
    let mut rig = capped(blueprint.asset("there.mesh", 800_000, &[]), 850_000);
    rig.disk.set_latency(std::time::Duration::ZERO, std::time::Duration::ZERO);
    let viewer = rig.viewer(0.0);
    rig.disk.set_ignores_cancels(true);
    rig.disk.hold_payloads();
    rig.run(10);
    rig.move_to(viewer, 1e6);
    rig.run(10);
    let ledger = rig.world.runtime().loader().ledger();
    assert!(ledger.staging_bytes() >= 800_000 && ledger.total_bytes() <= 850_000, "{ledger:?}");
    rig.disk.release_all();
    rig.settle();
    assert_eq!(rig.visible(), ["there"]);
}

#[test]
fn an_asset_that_the_engine_kept_small_counts_in_full_when_it_is_read_again() {
    let mut rig = capped(Blueprint::strip(1, 400_000), MB);
    rig.engine.hook = Some(Box::new(|change, frame, _| {
        if let Change::Upload(upload) = change {
            frame.set_asset_bytes(upload.asset().handle(), 100_000);
        }
    }));
    rig.viewer(0.0);
    rig.settle();
    rig.allowed_bytes = Some(MB as u64);
    rig.world.runtime_mut().set_memory_cap(50_000).unwrap();
    rig.settle();
    assert_eq!(rig.engine.count(&Release("t0.mesh".into())), 1);

    rig.world.runtime_mut().set_memory_cap(200_000).unwrap();
    assert!(matches!(rig.wait(Area::All), Readiness::DoesNotFit { .. }));
}

#[test]
fn two_holds_on_one_asset_do_not_keep_each_other_over_a_lower_cap() {
    let mut rig = capped(Blueprint::new().asset("icon", 400_000, &[]), MB);
    let holds = [(); 2].map(|()| rig.world.runtime_mut().hold("icon"));
    rig.run_until(|rig| rig.world.runtime().hold_readiness(holds[1]).is_ready());
    rig.allowed_bytes = Some(MB as u64);
    rig.world.runtime_mut().set_memory_cap(100_000).unwrap();
    // One step a frame, so that going round in circles shows as getting nowhere.
    rig.budget = std::time::Duration::ZERO;
    rig.run_until(|rig| rig.world.stats().memory.total_bytes <= 100_000);
    rig.run(10);
    for hold in holds {
        assert!(matches!(rig.world.runtime().hold_readiness(hold), Readiness::DoesNotFit { .. }));
    }
}

#[test]
fn a_long_list_of_assets_is_listed_and_given_up_a_slice_at_a_time() {
    const ASSETS: u64 = 1_000;
    let props = (0..ASSETS).map(|n| actor(&format!("prop{n}"), 0.0).asset(format!("{n}.mesh")));
    let mut rig = capped(Blueprint::new().level(tile("a", 0.0).actors(props)), MB / 100);
    rig.budget = std::time::Duration::ZERO;
    // With no budget a frame is one step. Each asset is 1 KiB.
    let longest_step = |rig: &mut Rig, bytes: fn(farfield::Memory) -> u64| {
        let mut steps = Vec::new();
        for _ in 0..if rig.world.actor_count() > 0 { 2_000 } else { 100 } {
            let before = bytes(rig.world.stats().memory);
            rig.frame();
            steps.push(bytes(rig.world.stats().memory).saturating_sub(before) / 1024);
        }
        assert!(steps.iter().sum::<u64>() > ASSETS * 9 / 10);
        steps.into_iter().max().unwrap()
    };
    let viewer = rig.viewer(0.0);
    assert!(longest_step(&mut rig, |memory| memory.shortfall_bytes) < ASSETS / 3);

    rig.world.runtime_mut().set_memory_cap(10 * MB as u64).unwrap();
    assert_eq!(rig.wait(Area::All), Readiness::Ready);
    rig.move_to(viewer, crate::NOWHERE);
    assert!(longest_step(&mut rig, |memory| memory.garbage_bytes) < ASSETS / 2);
}

#[test]
fn a_long_list_of_assets_returns_from_garbage_with_no_read() {
    let props = (0..400).map(|n| actor(&format!("prop{n}"), 0.0).asset(format!("{n}.mesh")));
    let mut rig = capped(Blueprint::new().level(tile("a", 0.0).actors(props)), MB);
    let viewer = rig.viewer(0.0);
    rig.wait(Area::All);
    rig.move_to(viewer, crate::NOWHERE);
    rig.run_until(|rig| rig.state("a") == LevelState::Unloaded);
    let (reads, uploads) = (rig.disk.reads_submitted(), rig.world.stats().uploads);
    rig.visit(viewer, 0.0);
    assert_eq!(rig.visible(), ["a"]);
    assert_eq!((rig.disk.reads_submitted(), rig.world.stats().uploads), (reads, uploads));
}

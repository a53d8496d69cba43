//! Stand-ins.

use std::time::Duration;

use farfield::LevelState::*;
use farfield::build::LevelDef;
use farfield::{Aabb, Area, Readiness};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, Rig, actor};

fn stand_in(name: &str, from: f64, to: f64, range: f64, under: &[&str]) -> LevelDef {
    let level =
        LevelDef::new(name).bounds(Aabb::new([from, -1.0, -50.0], [to, 0.0, 50.0])).range(range);
    let level = level.actor(actor(&format!("{name}.floor"), from).asset(format!("{name}.mesh")));
    under.iter().fold(level, |level, finer| level.stands_in_for(*finer))
}

/// Four tiles under two stand-ins under one.
fn pyramid() -> Blueprint {
    Blueprint::strip(4, 100_000)
        .level(stand_in("west", 0.0, 200.0, 2000.0, &["t0", "t1"]))
        .level(stand_in("east", 200.0, 400.0, 2000.0, &["t2", "t3"]))
        .level(stand_in("all", 0.0, 400.0, 8000.0, &["west", "east"]))
}

/// Goes through all that the engine was told, from when the ground was first covered.
fn assert_never_a_hole(rig: &Rig) {
    let (mut floors, mut covered_once) = (std::collections::BTreeSet::new(), false);
    for (at, event) in rig.engine.log.iter().enumerate() {
        match event {
            Spawn(name) => floors.insert(name.trim_end_matches(".floor")),
            Despawn(name) => floors.remove(name.trim_end_matches(".floor")),
            _ => continue,
        };
        let over = [["t0", "west"], ["t1", "west"], ["t2", "east"], ["t3", "east"]];
        let covered = floors.contains("all")
            || over.iter().all(|either| either.iter().any(|name| floors.contains(name)));
        assert!(
            covered || !covered_once,
            "a hole after {:#?}",
            &rig.engine.log[at.saturating_sub(20)..=at]
        );
        covered_once |= covered;
    }
    assert!(covered_once);
}

#[test]
fn detail_follows_distance_and_the_new_is_visible_before_the_old_leaves() {
    let mut rig = Rig::new(pyramid().build());
    rig.disk.set_latency(Duration::ZERO, Duration::from_millis(200));
    rig.engine.actor_cost = Duration::from_millis(3);
    let viewer = rig.viewer(-5000.0);
    let views: [(f64, &[&str]); 4] = [
        (-5000.0, &["all"]),
        (-1900.0, &["west", "east"]),
        (-200.0, &["t0", "t1", "t2", "t3"]),
        (-450.0, &["t0", "t1", "east"]),
    ];
    for index in [0, 1, 3, 2, 3, 1, 0, 2, 0] {
        rig.visit(viewer, views[index].0);
        assert_eq!(rig.visible(), views[index].1);
        assert_eq!(rig.world.readiness(Area::Viewer(viewer)), Readiness::Ready);
    }
    assert_never_a_hole(&rig);
}

#[test]
fn changing_direction_during_a_swap_never_leaves_a_hole() {
    for seed in 0..30 {
        let mut rig = Rig::with(pyramid().build(), seed, |builder| builder);
        rig.disk.set_latency(Duration::ZERO, Duration::from_millis(40));
        (rig.budget, rig.engine.actor_cost) =
            (Duration::from_millis(seed % 2), Duration::from_millis(3));
        let (viewer, mut rng) = (rig.viewer(-5000.0), fastrand::Rng::with_seed(seed));
        rig.settle();
        for _ in 0..60 {
            rig.move_to(viewer, [-5000.0, -1900.0, -450.0, 0.0, 850.0][rng.usize(..5)]);
            rig.run(rng.usize(1..12));
        }
        assert_never_a_hole(&rig);
    }
}

#[test]
fn the_levels_under_a_stand_in_are_shown_only_together() {
    let mut rig = Rig::new(pyramid().asset("t1.mesh", 2_000_000, &[]).build());
    rig.disk.hold("t1.mesh");
    let viewer = rig.viewer(-450.0);
    rig.run(60);
    assert_eq!((rig.visible(), rig.state("t0")), (vec!["west", "east"], LoadedNotVisible));
    assert!(rig.world.readiness(Area::Viewer(viewer)).is_pending());
    rig.disk.release_all();
    rig.settle();
    assert_eq!(rig.visible(), ["t0", "t1", "east"]);
}

/// W22
#[test]
fn at_the_cap_the_stand_in_returns_when_the_viewer_walks_away() {
    let mut rig = Rig::with(pyramid().build(), 1, |builder| builder.memory_cap(220_000));
    let viewer = rig.viewer(0.0);
    rig.settle();
    assert_eq!(rig.visible(), ["t0", "t1", "east"]);
    for step in 0..=400 {
        rig.move_to(viewer, f64::from(step));
        rig.frame();
    }
    rig.settle();
    assert_eq!(rig.visible(), ["t2", "t3", "west"]);
    rig.visit(viewer, 1500.0);
    assert_eq!((rig.visible(), rig.reads_of("east.mesh")), (vec!["west", "east"], 1));
    assert_never_a_hole(&rig);
}

/// W22
#[test]
fn a_stand_in_stays_when_a_level_under_it_is_corrupt() {
    let mut rig = Rig::new(pyramid().build());
    rig.disk.corrupt("t1.mesh");
    let viewer = rig.viewer(-450.0);
    assert!(
        matches!(rig.wait(Area::Viewer(viewer)), Readiness::Failed(error) if error.to_string().contains("t1.mesh"))
    );
    rig.visit(viewer, 0.0);
    assert_eq!(
        (rig.visible(), rig.engine.count(&Spawn("t0.floor".into()))),
        (vec!["t2", "t3", "west"], 0)
    );
}

#[test]
fn a_corrupt_stand_in_does_not_keep_the_levels_under_it_hidden() {
    let mut rig = Rig::new(pyramid().build());
    rig.disk.corrupt("west.mesh");
    let viewer = rig.viewer(0.0);
    rig.settle();
    assert_eq!(rig.visible(), ["t0", "t1", "t2", "t3"]);
    assert_eq!(rig.world.readiness(Area::Viewer(viewer)), Readiness::Ready);
    rig.visit(viewer, -1900.0);
    assert_eq!(rig.visible(), ["all"]);
}

#[test]
fn as_the_cap_falls_detail_drops_from_the_far_side_before_anything_is_lost() {
    let reduced = (0..5).map(|n| {
        stand_in(
            &format!("r{n}"),
            f64::from(n) * 100.0,
            f64::from(n) * 100.0 + 100.0,
            2000.0,
            &[&format!("t{n}")],
        )
    });
    let mut rig = Rig::new(Blueprint::strip(5, 100_000).map(|map| map.levels(reduced)).build());
    rig.viewer(-10.0);
    rig.settle();
    rig.allowed_bytes = Some(1 << 20);
    for fine in (0..=5).rev() {
        rig.world.runtime_mut().set_memory_cap(fine * 101_000 + 20_000).unwrap();
        rig.settle();
        let expected: Vec<_> =
            (0..5).map(|n| format!("{}{n}", if n < fine { 't' } else { 'r' })).collect();
        assert_eq!(rig.visible(), expected);
    }
    for n in 0..5 {
        rig.engine.assert_order(&[
            Spawn(format!("t{n}.floor")),
            Spawn(format!("r{n}.floor")),
            Despawn(format!("t{n}.floor")),
        ]);
    }
}

#[test]
fn a_teleport_onto_preloaded_detail_shows_no_stand_in_first() {
    let mut rig = Rig::new(pyramid().build());
    let preload = rig.world.preload([200.0, 0.0, 0.0]).unwrap();
    rig.wait(Area::Viewer(preload));
    rig.viewer(200.0);
    rig.settle();
    assert_eq!((rig.visible().len(), rig.world.stats().actors_spawned), (4, 4));
}

#[test]
fn the_cap_takes_detail_whose_stand_in_a_layer_keeps_hidden() {
    let blueprint = Blueprint::strip(1, 100_000)
        .map(|map| map.layer("far", farfield::LayerState::Loaded))
        .level(stand_in("proxy", 0.0, 100.0, 2000.0, &["t0"]).layer("far"));
    let mut rig = Rig::with(blueprint.build(), 1, |builder| builder.memory_cap(1_000_000));
    rig.viewer(-400.0);
    rig.settle();
    assert_eq!((rig.state("t0"), rig.state("proxy")), (LoadedVisible, LoadedNotVisible));

    rig.allowed_bytes = Some(1_000_000);
    rig.world.runtime_mut().set_memory_cap(50_000).unwrap();
    rig.run_until(|rig| rig.world.stats().memory.total_bytes <= 50_000);
    assert!(matches!(rig.wait(Area::All), Readiness::DoesNotFit { .. }));
}

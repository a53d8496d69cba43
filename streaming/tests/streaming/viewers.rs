//! Look-ahead, limits, urgency and interest.

use std::time::Duration;

use farfield_streaming::Target::{LoadedNotVisible, LoadedVisible, Unloaded};
use farfield_streaming::*;

use crate::{FRAME, Rig, at, still, tiles};

#[test]
fn levels_ahead_load_early_and_stay_hidden() {
    let mut rig = Rig::new();
    let ahead = rig.level(690.0, Rule::distance().with_blocking(true));
    rig.level(710.0, Rule::distance());
    rig.level(-510.0, Rule::distance());
    let viewer = rig.join(Viewer::at(at(0.0)).with_velocity(at(100.0)));
    assert_eq!(rig.step(), [(ahead, LoadedNotVisible)]);
    assert!(!rig.blocks(ahead));
    assert_eq!(rig.viewers_of(ahead).count(), 0);
    assert!(rig.go(viewer, 190.0).contains(&(ahead, LoadedVisible)));
    assert!(rig.blocks(ahead));
}

#[test]
fn look_ahead_goes_no_further_than_a_levels_range() {
    let mut rig = Rig::new();
    let near = rig.level(39.0, Rule::within(20.0));
    rig.level(41.0, Rule::within(20.0));
    rig.join(Viewer::at(at(0.0)).with_velocity(at(1e6)));
    assert_eq!(rig.step(), [(near, LoadedNotVisible)]);
}

#[test]
fn velocity_is_estimated_and_ends_when_the_viewer_stops() {
    // The position changes on every tick, or only on every sixth, as over a network.
    for every in [1, 6] {
        let mut rig = Rig::new();
        let ahead = rig.level(600.0 + 600.0, Rule::distance());
        let viewer = rig.join(Viewer::at(at(0.0)));
        for tick in 0..=600 {
            rig.go(viewer, f64::from(tick / every * every));
        }
        assert!((rig.velocity(viewer).unwrap()[0] - 60.0).abs() < 0.1);
        assert_eq!(rig.target(ahead), LoadedNotVisible);
        assert_eq!(rig.wait(Duration::from_millis(500)), [(ahead, Unloaded)]);
        assert_eq!((rig.velocity(viewer), rig.next_deadline()), (Some([0.0; 3]), None));
    }
}

#[test]
fn a_teleport_is_not_a_velocity() {
    let mut rig = Rig::new();
    let viewer = rig.join(Viewer::at(at(0.0)));
    (0..60).for_each(|x| _ = rig.go(viewer, f64::from(x)));
    rig.go(viewer, 200.0);
    assert_eq!(rig.velocity(viewer), Some([0.0; 3]));
}

#[test]
fn a_clock_that_goes_back_does_no_harm() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::distance());
    let viewer = rig.join(Viewer::at(at(501.0)));
    rig.tick(Duration::MAX);
    assert_eq!(rig.go(viewer, 499.0), [(level, LoadedVisible)]);
    assert_eq!(rig.velocity(viewer), Some([0.0; 3]));
}

#[test]
fn a_limited_viewer_preloads_without_showing_or_blocking() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::distance().with_blocking(true));
    let viewer = rig.join(still(0.0).with_limit(LoadedNotVisible));
    assert_eq!(rig.step(), [(level, LoadedNotVisible)]);
    assert!(!rig.blocks(level));
    rig.set_viewer(viewer, still(0.0)).unwrap();
    assert_eq!(rig.step(), [(level, LoadedVisible)]);
    assert!(rig.blocks(level));
    rig.set_viewer(viewer, still(0.0).with_limit(Unloaded)).unwrap();
    assert_eq!(rig.step(), [(level, Unloaded)]);
}

#[test]
fn a_viewer_scales_every_range() {
    let mut rig = Rig::new();
    let levels = [rig.level(990.0, Rule::distance()), rig.level(190.0, Rule::within(100.0))];
    rig.level(210.0, Rule::within(100.0));
    rig.join(still(0.0).with_range_scale(2.0));
    assert_eq!(rig.step(), levels.map(|level| (level, LoadedVisible)));
}

/// The urgency of levels 100 m ahead on X, to the side, and behind.
fn around(viewer: Viewer) -> [Urgency; 3] {
    let mut rig = Rig::new();
    let places = [at(100.0), [0.0, 0.0, 100.0], at(-100.0)];
    let levels =
        places.map(|place| rig.add_level(Some(Aabb::point(place)), Rule::distance()).unwrap());
    rig.join(viewer);
    rig.step();
    levels.map(|level| rig.urgency(level))
}

#[test]
fn urgency_is_the_time_to_get_there() {
    let seconds = |viewer| around(viewer).map(|urgency| urgency.seconds());
    assert_eq!(seconds(still(0.0)), [10.0; 3]);
    assert_eq!(seconds(still(0.0).with_velocity(at(40.0))), [2.0, 100.0 / 30.0, 5.0]);
    assert_eq!(seconds(still(0.0).with_direction(at(3.0))), [10.0, 15.0, 20.0]);
    assert_eq!(seconds(still(0.0).with_direction([0.0; 3])), [10.0; 3]);
    assert_eq!(seconds(still(0.0).with_priority(1)), [5.0; 3]);
    assert_eq!(seconds(still(0.0).with_priority(-2)), [30.0; 3]);
}

#[test]
fn resting_seconds_ignore_velocity_and_facing() {
    let viewer = still(0.0).with_velocity(at(40.0)).with_direction(at(1.0)).with_priority(1);
    assert_eq!(around(viewer).map(|urgency| urgency.resting_seconds()), [5.0; 3]);
}

#[test]
fn the_inner_radius_marks_levels_essential() {
    let essential = |viewer| around(viewer).map(|urgency| urgency.is_essential());
    assert_eq!(essential(still(10.0).with_inner_radius(90.0)), [true, false, false]);
    assert_eq!(essential(still(100.0)), [false; 3]);
}

#[test]
fn an_unwanted_level_has_the_urgency_of_the_nearest_viewer() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::manual());
    assert_eq!(rig.urgency(level).seconds(), f32::INFINITY);
    rig.join(still(3000.0));
    rig.join(still(-2000.0));
    assert_eq!(rig.urgency(level).seconds(), 200.0);
}

#[test]
fn a_removed_viewer_or_volume_no_longer_counts_toward_urgency() {
    let mut rig = Rig::new();
    let (outside, inside) =
        (rig.level(0.0, Rule::distance()), rig.add_level(None, Rule::manual()).unwrap());
    let volume = rig
        .add_volume(Volume::new(Shape::sphere(at(0.0), 300.0).unwrap()).with_level(inside))
        .unwrap();
    let near = rig.join(still(10.0));
    rig.join(still(200.0));
    rig.step();
    rig.remove_viewer(near).unwrap();
    assert_eq!((rig.urgency(outside).seconds(), rig.urgency(inside).seconds()), (20.0, 0.0));
    rig.remove_volume(volume).unwrap();
    assert_eq!(rig.urgency(inside).seconds(), f32::INFINITY);
}

#[test]
fn each_viewer_hears_of_its_own_levels() {
    let mut rig = Rig::new();
    rig.track_interest(true);
    let events = |rig: &Rig| -> Vec<_> {
        rig.interest_changes()
            .iter()
            .map(|change| (change.viewer(), change.level(), change.entered()))
            .collect()
    };
    let level = rig.level(0.0, Rule::distance());
    let (first, second) = (rig.join(still(0.0)), rig.join(still(900.0)));
    rig.step();
    assert_eq!(events(&rig), [(first, level, true)]);
    rig.remove_viewer(first).unwrap();
    assert_eq!(rig.go(second, 0.0), []);
    assert_eq!(events(&rig), [(first, level, false), (second, level, true)]);
    rig.wait(FRAME);
    assert_eq!(events(&rig), []);
}

#[test]
fn a_thousand_viewers_each_get_their_surroundings() {
    let mut rig = Rig::new();
    rig.add_levels(tiles(200)).unwrap();
    let mut rng = fastrand::Rng::with_seed(2);
    let viewers: Vec<_> = (0..1000)
        .map(|_| rig.join(Viewer::at([rng.f64() * 25_600.0, 0.0, rng.f64() * 25_600.0])))
        .collect();
    let mut needed = std::collections::BTreeSet::new();
    for &viewer in &viewers {
        rig.needed_by(viewer, |level, target| _ = needed.insert((level, target))).unwrap();
    }
    assert!(needed.len() > 30_000);
    assert_eq!(rig.step(), Vec::from_iter(needed));
}

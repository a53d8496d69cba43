//! Volumes and their cool-down.

use std::time::Duration;

use farfield_streaming::Target::{LoadedNotVisible, LoadedVisible, Unloaded};
use farfield_streaming::*;

use crate::{Rig, at, still};

fn ball(x: f64, radius: f64, level: LevelId) -> Volume {
    Volume::new(Shape::sphere(at(x), radius).unwrap()).with_level(level)
}

/// A viewer inside a blocking volume, and the level that it has made visible.
fn indoors() -> (Rig, ViewerId, VolumeId, LevelId) {
    let mut rig = Rig::new();
    let level = rig.add_level(None, Rule::manual()).unwrap();
    let volume = rig.add_volume(ball(0.0, 10.0, level).with_blocking(true)).unwrap();
    let viewer = rig.join(still(0.0));
    assert_eq!(rig.step(), [(level, LoadedVisible)]);
    assert!(rig.blocks(level));
    (rig, viewer, volume, level)
}

#[test]
fn levels_stay_for_two_seconds_after_the_viewer_leaves() {
    let (mut rig, viewer, _, level) = indoors();
    assert_eq!(rig.go(viewer, 11.0), []);
    assert!(!rig.blocks(level));
    assert_eq!(rig.next_deadline(), Some(rig.now + Duration::from_secs(2)));
    assert_eq!(rig.wait(Duration::from_millis(1999)), []);
    assert_eq!(rig.wait(Duration::from_millis(1)), [(level, Unloaded)]);
}

#[test]
fn coming_back_restarts_the_cool_down() {
    let (mut rig, viewer, _, level) = indoors();
    for _ in 0..5 {
        assert_eq!(rig.go(viewer, 11.0), []);
        assert_eq!(rig.wait(Duration::from_millis(1500)), []);
        assert_eq!(rig.go(viewer, 9.0), []);
    }
    assert_eq!(rig.wait(Duration::from_secs(60)), []);
    assert!(rig.blocks(level));
}

#[test]
fn switching_a_volume_off_is_like_leaving_it() {
    let (mut rig, _, volume, level) = indoors();
    rig.set_volume_enabled(volume, false).unwrap();
    assert_eq!(rig.step(), []);
    assert_eq!(rig.wait(Duration::from_secs(2)), [(level, Unloaded)]);
    rig.set_volume_enabled(volume, true).unwrap();
    assert_eq!(rig.step(), [(level, LoadedVisible)]);
}

#[test]
fn removing_the_volume_or_the_viewer_skips_the_cool_down() {
    let (mut rig, _, volume, level) = indoors();
    rig.remove_volume(volume).unwrap();
    assert_eq!(rig.step(), [(level, Unloaded)]);
    let (mut rig, viewer, _, level) = indoors();
    rig.remove_viewer(viewer).unwrap();
    assert_eq!(rig.step(), [(level, Unloaded)]);
}

#[test]
fn volumes_that_hold_a_viewer_combine() {
    let mut rig = Rig::with(Config::default().cool_down(Duration::ZERO));
    let level = rig.level(0.0, Rule::manual());
    rig.add_volume(ball(0.0, 100.0, level).with_target(LoadedNotVisible)).unwrap();
    rig.add_volume(ball(0.0, 10.0, level)).unwrap();
    let viewer = rig.join(still(50.0));
    assert_eq!(rig.step(), [(level, LoadedNotVisible)]);
    assert_eq!(rig.go(viewer, 5.0), [(level, LoadedVisible)]);
    assert_eq!(rig.go(viewer, 50.0), [(level, LoadedNotVisible)]);
}

#[test]
fn a_volume_does_not_serve_the_next_level_to_get_an_index() {
    let (mut rig, viewer, _, level) = indoors();
    rig.forget_level(level);
    rig.step();
    assert_eq!(rig.add_level(None, Rule::manual()).unwrap().index(), level.index());
    rig.remove_viewer(viewer).unwrap();
    rig.join(still(0.0));
    assert_eq!(rig.step(), []);
}

#[test]
fn the_right_volume_is_found_among_thousands() {
    let mut rig = Rig::with(Config::default().cool_down(Duration::ZERO));
    let viewer = rig.join(still(-100.0));
    for i in 0..5000 {
        let level = rig.add_level(None, Rule::manual()).unwrap();
        rig.add_volume(ball(f64::from(i) * 30.0, 10.0, level)).unwrap();
    }
    for i in (0..5000).step_by(97) {
        assert_eq!(
            rig.go(viewer, f64::from(i) * 30.0 + 9.0),
            [(LevelId::from_index(i), LoadedVisible)]
        );
        assert_eq!(
            rig.go(viewer, f64::from(i) * 30.0 + 11.0),
            [(LevelId::from_index(i), Unloaded)]
        );
    }
}

#[test]
fn volumes_are_found_by_region_until_they_are_removed() {
    let (mut rig, _, near, level) = indoors();
    let off = rig.add_volume(ball(100.0, 10.0, level).with_enabled(false)).unwrap();
    let found = |rig: &Rig, from: f64, to: f64| {
        let mut found = Vec::new();
        rig.volumes_touching(&Aabb::new(at(from), at(to)), |id, _| found.push(id));
        found.sort_by_key(|id| id.to_bits());
        found
    };
    assert_eq!(found(&rig, 5.0, 95.0), [near, off]);
    assert_eq!(found(&rig, 20.0, 80.0), []);
    rig.remove_volume(near).unwrap();
    assert_eq!(found(&rig, 5.0, 95.0), [off]);
}

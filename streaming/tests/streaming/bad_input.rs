//! Bad input is refused by name, and the world goes on.

use std::fmt::Debug;

use farfield_streaming::Target::{LoadedVisible, Unloaded, UnloadedAndRemoved};
use farfield_streaming::*;

use crate::{Rig, at, still, tiles};

#[track_caller]
fn refused<T: Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind);
    assert!(error.to_string().contains(words), "{error}");
}

#[track_caller]
fn invalid<T: Debug>(result: Result<T, Error>, words: &str) {
    refused(result, ErrorKind::Invalid, words);
}

#[test]
fn bad_numbers_are_named_and_change_nothing() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::distance());
    let viewer = rig.join(still(0.0));
    rig.step();
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        invalid(rig.move_viewer(viewer, at(bad)), "position");
        invalid(rig.add_viewer(Viewer::at(at(bad))), &bad.to_string());
        invalid(rig.set_viewer(viewer, still(9e3).with_velocity(at(bad))), "velocity");
        invalid(rig.set_viewer(viewer, still(9e3).with_direction(at(bad))), "direction");
        invalid(rig.add_level(Some(Aabb::point(at(bad))), Rule::always()), "bounds");
        invalid(rig.needed_at(at(bad), 1.0, |_, _| panic!()), "centre");
    }
    for bad in [f64::NAN, f64::INFINITY, -1.0] {
        invalid(rig.set_default_range(bad), "default range");
        invalid(rig.add_level(None, Rule::within(bad)), "range");
        invalid(rig.set_viewer(viewer, still(9e3).with_range_scale(bad)), "range scale");
        invalid(rig.set_viewer(viewer, still(9e3).with_inner_radius(bad)), "inner radius");
    }
    invalid(rig.needed_at(at(0.0), f64::NAN, |_, _| panic!()), "radius");
    invalid(rig.add_level(Some(Aabb::new(at(1.0), at(0.0))), Rule::always()), "lowest first");
    invalid(rig.add_viewer(still(0.0).with_limit(UnloadedAndRemoved)), "limit");
    assert!(!rig.is_stale());
    assert_eq!(
        (rig.level_count(), rig.viewers().count(), rig.viewer(viewer)),
        (1, 1, Some(&still(0.0)))
    );
    assert_eq!(rig.go(viewer, 600.0), [(level, Unloaded)]);
}

#[test]
fn bad_settings_and_shapes_are_named() {
    for bad in [f64::NAN, f64::INFINITY, -1.0] {
        invalid(Streamer::new(Config::default().default_range(bad)), "default range");
        invalid(Streamer::new(Config::default().hysteresis(bad)), "hysteresis");
        invalid(Streamer::new(Config::default().view_bias(bad)), "view bias");
        invalid(Streamer::new(Config::default().teleport_speed(bad)), "teleport speed");
        invalid(Grid::new(bad), "cell size");
        invalid(Shape::sphere(at(0.0), bad), "radius");
        invalid(Shape::cuboid(at(0.0), at(bad), [0.0, 0.0, 0.0, 1.0]), "half size");
        invalid(Shape::aabb(Aabb::new(at(0.0), at(bad))), "corners");
    }
    invalid(Grid::new(0.0), "cell size");
    invalid(Shape::cuboid(at(0.0), [1.0; 3], [0.0; 4]), "rotation");
    invalid(Shape::convex(&[at(f64::NAN); 4]), "finite");
    for points in [&[][..], &[at(0.0); 9], &[at(0.0), at(1.0), [0.0, 0.0, 1.0], [5.0, 0.0, 5.0]]] {
        invalid(Shape::convex(points), "one plane");
    }
}

#[test]
fn one_bad_level_refuses_the_whole_batch() {
    let mut rig = Rig::new();
    rig.join(still(0.0));
    let mut levels: Vec<_> = tiles(50).collect();
    levels[0].1 = Rule::always();
    levels[2000].1 = Rule::within(-5.0);
    invalid(rig.add_levels(levels.into_iter()), "level 2000");
    refused(
        rig.add_levels((0..1usize << 30).map(|_| unreachable!())),
        ErrorKind::Full,
        "do not fit",
    );
    assert_eq!((rig.level_count(), rig.step()), (0, vec![]));
    rig.add_levels(tiles(1)).unwrap();
    assert_eq!(rig.step(), [(LevelId::from_index(0), LoadedVisible)]);
}

#[test]
fn stale_ids_are_refused_even_once_their_slot_is_reused() {
    let mut rig = Rig::new();
    let volume = Volume::new(Shape::sphere(at(0.0), 1.0).unwrap());
    let (old_viewer, old_volume) = (rig.join(still(0.0)), rig.add_volume(volume.clone()).unwrap());
    rig.remove_viewer(old_viewer).unwrap();
    rig.remove_volume(old_volume).unwrap();
    let viewer = rig.join(still(0.0));
    rig.add_volume(volume.clone()).unwrap();
    assert_eq!(ViewerId::from_bits(viewer.to_bits()), viewer);
    for id in [old_viewer, ViewerId::from_bits(0), ViewerId::from_bits(u64::MAX)] {
        refused(rig.move_viewer(id, at(1.0)), ErrorKind::Unknown, "viewer");
        refused(rig.set_viewer(id, still(1.0)), ErrorKind::Unknown, "viewer");
        refused(rig.remove_viewer(id), ErrorKind::Unknown, "viewer");
        refused(rig.needed_by(id, |_, _| panic!()), ErrorKind::Unknown, "viewer");
    }
    refused(rig.set_volume_enabled(old_volume, false), ErrorKind::Unknown, "volume");
    refused(rig.remove_volume(old_volume), ErrorKind::Unknown, "volume");

    let nothing = LevelId::from_index(77);
    refused(rig.add_volume(volume.clone().with_level(nothing)), ErrorKind::Unknown, "level 77");
    invalid(rig.add_volume(volume.with_target(Unloaded)), "must ask for");
    rig.request(nothing, Request::new(LoadedVisible).blocking(true));
    rig.forget_level(nothing);
    assert_eq!(rig.step(), []);
    assert_eq!((rig.target(nothing), rig.bounds(nothing)), (UnloadedAndRemoved, None));
}

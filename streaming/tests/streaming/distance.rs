//! Ranges and hysteresis.

use farfield_streaming::Target::{LoadedVisible, Unloaded};
use farfield_streaming::*;

use crate::{Rig, at, still, tiles};

#[test]
fn a_level_enters_at_its_range_and_leaves_a_tenth_further_out() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::distance());
    let viewer = rig.join(still(500.001));
    assert_eq!(rig.step(), []);
    assert_eq!(rig.go(viewer, 500.0), [(level, LoadedVisible)]);
    assert_eq!(rig.go(viewer, 550.0), []);
    assert_eq!(rig.go(viewer, 550.001), [(level, Unloaded)]);
    assert_eq!(rig.go(viewer, 500.001), []);
}

#[test]
fn stepping_back_and_forth_over_an_edge_loads_once_and_unloads_nothing() {
    for stride in [0.01, 1.0, 10.0, 30.0] {
        let mut rig = Rig::new();
        let level = rig.level(0.0, Rule::distance());
        // Some lie on the edge of the look-ahead, wherever that is.
        (0..600).for_each(|i| _ = rig.level(f64::from(i) * 5.0 - 1000.0, Rule::distance()));
        let viewer = rig.join(Viewer::at(at(500.0 + stride / 2.0)));
        let mut changes = rig.step();
        for _ in 0..1000 {
            changes.extend(rig.go(viewer, 500.0 - stride / 2.0));
            changes.extend(rig.go(viewer, 500.0 + stride / 2.0));
        }
        assert!(changes.iter().all(|&(_, target)| target != Unloaded), "stride {stride}");
        changes.retain(|&(changed, _)| changed == level);
        assert_eq!(changes, [(level, LoadedVisible)]);
    }
}

#[test]
fn a_shared_level_stays_until_its_last_viewer_leaves() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::distance());
    let (first, second) = (rig.join(still(100.0)), rig.join(still(-100.0)));
    assert_eq!(rig.step(), [(level, LoadedVisible)]);
    assert_eq!(rig.go(first, 9000.0), []);
    assert_eq!(rig.viewers_of(level).collect::<Vec<_>>(), [second]);
    assert_eq!(rig.go(second, 9000.0), [(level, Unloaded)]);
}

#[test]
fn shrinking_the_range_and_removing_the_viewer_leaves_nothing() {
    let mut rig = Rig::new();
    rig.add_levels(tiles(20)).unwrap();
    let viewer = rig.join(Viewer::at([1300.0, 0.0, 1300.0]));
    let loaded = rig.step().len();
    rig.set_default_range(10.0).unwrap();
    assert_eq!(rig.step().len(), loaded - 1);
    rig.remove_viewer(viewer).unwrap();
    assert_eq!(rig.step().len(), 1);
    assert!((0..400).all(|index| rig.target(LevelId::from_index(index)) == Unloaded));
}

#[test]
fn a_long_bridge_is_there_from_either_end() {
    let mut rig = Rig::new();
    let bridge =
        rig.add_level(Some(Aabb::new(at(-5e4), [5e4, 1.0, 1.0])), Rule::within(10.0)).unwrap();
    let viewer = rig.join(still(-50_009.0));
    assert_eq!(rig.step(), [(bridge, LoadedVisible)]);
    assert_eq!(rig.go(viewer, 50_009.0), []);
    assert_eq!(rig.go(viewer, 50_012.0), [(bridge, Unloaded)]);
}

#[test]
fn a_rule_can_ignore_height() {
    let mut rig = Rig::new();
    rig.level(0.0, Rule::distance());
    let flat = rig.level(0.0, Rule::distance().with_ignore_height(true));
    rig.join(Viewer::at([400.0, 1e6, 0.0]));
    assert_eq!(rig.step(), [(flat, LoadedVisible)]);
    assert_eq!(rig.urgency(flat).seconds(), 40.0);
}

#[test]
fn a_range_of_zero_means_inside_the_bounds() {
    let mut rig = Rig::new();
    let room = rig.add_level(Some(Aabb::new([-1.0; 3], [1.0; 3])), Rule::within(0.0)).unwrap();
    let viewer = rig.join(Viewer::at(at(1.001)));
    assert_eq!(rig.step(), []);
    assert_eq!(rig.go(viewer, 1.0), [(room, LoadedVisible)]);
    assert_eq!(rig.go(viewer, 1.001), [(room, Unloaded)]);
}

#[test]
fn a_longer_range_added_later_reaches_a_resting_viewer() {
    let mut rig = Rig::new();
    rig.level(0.0, Rule::within(1025.0));
    rig.join(still(0.0));
    rig.step();
    let far = rig.level(2000.0, Rule::within(2040.0));
    assert_eq!(rig.step(), [(far, LoadedVisible)]);
}

#[test]
fn the_largest_finite_numbers_lose_no_level() {
    let mut rig = Rig::new();
    let all =
        rig.add_level(Some(Aabb::new([f64::MIN; 3], [f64::MAX; 3])), Rule::within(0.0)).unwrap();
    let beacon = rig.level(1e300, Rule::within(f64::MAX));
    let (edge, home) = (rig.level(f64::MAX, Rule::distance()), rig.level(0.0, Rule::distance()));
    let viewer =
        rig.join(Viewer::at(at(f64::MAX)).with_velocity([f64::MAX; 3]).with_range_scale(2.0));
    assert_eq!(rig.step(), [all, beacon, edge].map(|level| (level, LoadedVisible)));
    assert_eq!(rig.go(viewer, f64::MIN), [(beacon, Unloaded), (edge, Unloaded)]);
    assert_eq!(rig.urgency(edge).seconds(), f32::MAX);
    assert_eq!(rig.go(viewer, 1001.0), [(beacon, LoadedVisible)]);
    assert_eq!(rig.go(viewer, 1000.0), [(home, LoadedVisible)]);
}

#[test]
fn a_range_that_covers_the_map_loads_all_of_it() {
    let mut rig = Rig::with(Config::default().default_range(1e7));
    rig.add_levels(tiles(150)).unwrap();
    rig.join(still(0.0));
    assert_eq!(rig.step().len(), 150 * 150);
}

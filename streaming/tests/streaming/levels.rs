//! Requests, data layers, and levels that come and go.

use farfield_streaming::Target::{LoadedNotVisible, LoadedVisible, Unloaded, UnloadedAndRemoved};
use farfield_streaming::*;

use crate::{Rig, still, tiles};

#[test]
fn an_always_loaded_level_needs_no_viewer_or_bounds() {
    let mut rig = Rig::new();
    let level = rig.add_level(None, Rule::always().with_priority(7).with_blocking(true)).unwrap();
    assert_eq!(rig.step(), [(level, LoadedVisible)]);
    assert_eq!((rig.urgency(level).seconds(), rig.urgency(level).priority()), (0.0, 7));
    assert!(rig.blocks(level));
    assert_eq!((rig.bounds(level), rig.range(level)), (None, None));
}

#[test]
fn a_request_raises_a_target_and_never_lowers_it() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::distance());
    let viewer = rig.join(still(9000.0));
    rig.request(level, Request::new(LoadedNotVisible).blocking(true));
    assert_eq!(rig.step(), [(level, LoadedNotVisible)]);
    assert_eq!((rig.requested(level), rig.blocks(level)), (Some(LoadedNotVisible), true));
    assert_eq!(rig.go(viewer, 0.0), [(level, LoadedVisible)]);
    rig.request(level, Unloaded);
    assert_eq!(rig.step(), []);
    assert_eq!((rig.requested(level), rig.blocks(level)), (None, false));
}

#[test]
fn a_request_withdrawn_before_the_tick_changes_nothing() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::manual());
    rig.request(level, Request::new(LoadedVisible).blocking(true));
    rig.request(level, Unloaded);
    assert_eq!(rig.step(), []);
}

#[test]
fn the_most_active_layer_caps_a_level() {
    let mut rig = Rig::new();
    let [day, night] = [0, 900].map(LayerId::from_index);
    let level = rig.level(0.0, Rule::always().with_layer(day).with_layer(night));
    rig.set_layer(day, LayerState::Unloaded);
    assert_eq!(rig.step(), [(level, LoadedVisible)]);
    rig.set_layer(night, LayerState::Loaded);
    assert_eq!(rig.step(), [(level, LoadedNotVisible)]);
    rig.set_layer(night, LayerState::Unloaded);
    rig.request(level, Request::new(LoadedVisible).blocking(true));
    assert_eq!(rig.step(), [(level, Unloaded)]);
    assert!(!rig.blocks(level));
}

#[test]
fn removal_overrides_every_rule() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::always());
    rig.step();
    rig.remove_level(level);
    rig.request(level, LoadedVisible);
    assert_eq!(rig.step(), [(level, UnloadedAndRemoved)]);
    rig.remove_level(level);
    assert_eq!(rig.step(), []);
    assert!(rig.rule(level).is_always() && rig.bounds(level).is_some());
}

#[test]
fn an_index_is_reused_only_once_forgotten_and_reported() {
    let mut rig = Rig::new();
    let (kept, forgotten) = (rig.level(0.0, Rule::manual()), rig.level(0.0, Rule::manual()));
    rig.remove_level(kept);
    rig.forget_level(forgotten);
    assert_eq!(rig.level(0.0, Rule::manual()).index(), 2);
    assert_eq!(rig.step(), [(kept, UnloadedAndRemoved), (forgotten, UnloadedAndRemoved)]);
    rig.forget_level(forgotten);
    assert_eq!(rig.level(0.0, Rule::manual()).index(), forgotten.index());
    assert_eq!(rig.level(0.0, Rule::manual()).index(), 3);
}

#[test]
fn a_stale_id_does_nothing_to_the_level_that_has_its_index() {
    let mut rig = Rig::new();
    let stale = rig.level(0.0, Rule::manual());
    rig.forget_level(stale);
    rig.step();
    let heir = rig.level(0.0, Rule::distance());
    assert_eq!(
        (rig.level_at(stale.index()), LevelId::from_bits(heir.to_bits())),
        (Some(heir), heir)
    );
    rig.request(stale, LoadedVisible);
    rig.set_level(stale, None, Rule::always()).unwrap();
    rig.forget_level(stale);
    let volume = Volume::new(Shape::sphere([0.0; 3], 1.0).unwrap()).with_level(stale);
    assert_eq!(rig.add_volume(volume).unwrap_err().kind(), ErrorKind::Unknown);
    assert_eq!(rig.step(), []);

    rig.join(still(0.0));
    assert_eq!(rig.step(), [(heir, LoadedVisible)]);
    assert_eq!((rig.target(stale), rig.bounds(stale)), (UnloadedAndRemoved, None));
    assert_eq!(rig.viewers_of(stale).count(), 0);
}

#[test]
fn a_deep_index_finds_its_levels_as_they_are_removed_and_added() {
    let mut rig = Rig::new();
    rig.add_levels(tiles(100)).unwrap();
    for (bounds, rule) in tiles(100) {
        rig.add_level(bounds, rule).unwrap();
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let mut live: Vec<_> = (0..20_000).map(LevelId::from_index).collect();
    rng.shuffle(&mut live);
    while !live.is_empty() {
        live.drain(..1000).for_each(|level| rig.remove_level(level));
        let (x, z) = (rng.f64() * 9000.0, rng.f64() * 9000.0);
        let region = Aabb::new([x, 0.0, z], [x + 3000.0, 0.0, z + 3000.0]);
        let mut expected = live.clone();
        expected.retain(|&level| rig.bounds(level).unwrap().touches(&region));
        let mut found = Vec::new();
        rig.levels_touching(&region, |level| found.push(level));
        found.sort();
        expected.sort();
        assert_eq!(found, expected);
    }
}

#[test]
fn repeating_an_input_leaves_the_streamer_idle() {
    let mut rig = Rig::new();
    let level = rig.level(0.0, Rule::distance());
    let viewer = rig.join(still(0.0));
    rig.request(level, LoadedVisible);
    assert!(rig.is_stale());
    rig.step();
    assert!(rig.moved());
    rig.move_viewer(viewer, [0.0; 3]).unwrap();
    rig.set_viewer(viewer, still(0.0)).unwrap();
    rig.request(level, LoadedVisible);
    rig.set_layer(LayerId::from_index(3), LayerState::Active);
    rig.set_default_range(500.0).unwrap();
    assert!(!rig.is_stale());
    assert_eq!(rig.step(), []);
    assert!(!rig.moved());
}

#[test]
fn a_streamer_can_be_shared_between_threads() {
    let mut rig = Rig::new();
    rig.add_levels(tiles(2)).unwrap();
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| rig.level_count()).join().unwrap()), 4);
    assert_eq!(std::thread::spawn(move || rig.level_count()).join().unwrap(), 4);
}

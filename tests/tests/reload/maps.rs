//! Changes to the map itself.

use farfield::LevelState::*;
use farfield::build::{LevelDef, VolumeDef};
use farfield::{Aabb, AddedLevel, LayerState, LevelRequest, Rule, Settings, Shape};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, actor, at, tile};

use crate::support::*;

fn tiles(tiles: &[(&str, f64)]) -> Blueprint {
    tiles.iter().fold(Blueprint::new(), |blueprint, &(name, x)| blueprint.level(tile(name, x)))
}

#[test]
fn levels_come_and_go_and_the_others_keep_their_ids() {
    let mut studio = Studio::new(tiles(&[("gone", 0.0), ("kept", 100.0), ("far", 9000.0)]));
    let added = studio.world.add_level(AddedLevel::instance("copy", "kept", at(50.0))).unwrap();
    studio.settle();
    let ids =
        |studio: &Studio| ["kept", "far", "copy"].map(|name| studio.world.level(name).unwrap());
    let (before, gone) = (ids(&studio), studio.world.level("gone").unwrap());

    studio.recook(tiles(&[("far", 9000.0), ("new", 200.0), ("kept", 100.0)]));
    assert_eq!((ids(&studio), before[2]), (before, added));
    assert_eq!((studio.told(Spawn), studio.told(Despawn)), (vec!["new.floor"], vec!["gone.floor"]));
    studio.engine.assert_order(&[Spawn("new.floor".into()), Despawn("gone.floor".into())]);
    assert_eq!((studio.world.level_state(gone), studio.world.level_name(gone)), (Removed, None));
    let next = studio.world.add_level(AddedLevel::instance("next", "new", at(0.0))).unwrap();
    assert_ne!(next, gone);
}

#[test]
fn new_bounds_and_rules_apply_and_requests_hold() {
    let design = |x, near: LevelDef| {
        Blueprint::new().level(tile("moves", x)).level(near).level(tile("asked", x).manual())
    };
    let mut studio = Studio::new(design(9000.0, tile("near", 0.0)));
    studio.world.load_level("asked", LevelRequest::visible()).unwrap();
    studio.settle();
    studio.recook(design(100.0, tile("near", 0.0).manual()));
    assert_eq!(studio.visible(), ["moves", "asked"]);
    studio.recook(design(9000.0, tile("near", 9000.0).always_loaded()));
    assert_eq!(studio.visible(), ["near", "asked"]);
}

#[test]
fn settings_arrive() {
    let design = |settings| tiles(&[("a", 700.0)]).map(|map| map.settings(settings));
    let mut studio = Studio::new(design(Settings::default()));
    studio.recook(design(Settings::default().with_default_range(800.0).with_kill_height(-5.0)));
    assert_eq!((studio.visible(), studio.world.settings().kill_height()), (vec!["a"], Some(-5.0)));
}

#[test]
fn layers_follow_the_recook_unless_play_has_switched_them() {
    let design = |layers: &[(&str, LayerState)]| {
        layers.iter().fold(Blueprint::new(), |blueprint, &(name, state)| {
            blueprint.map(|map| map.layer(name, state)).level(tile(name, 0.0).layer(name))
        })
    };
    let (on, off) = (LayerState::Active, LayerState::Unloaded);
    let mut studio = Studio::new(design(&[("day", off), ("night", off)]));
    studio.world.set_layer("night", on).unwrap();
    let night = Rule::always().with_layer(studio.world.layer("night").unwrap());
    studio.world.add_level(AddedLevel::instance("owls", "day", at(0.0)).rule(night)).unwrap();
    studio.recook(design(&[("fog", off), ("night", off), ("day", on)]));
    assert_eq!(studio.visible(), ["day", "night", "owls"]);
    studio.world.set_layer("night", off).unwrap();
    studio.world.set_layer("fog", on).unwrap();
    studio.settle();
    assert_eq!(studio.visible(), ["day", "fog"]);
}

#[test]
fn volumes_change_under_their_ids_and_keep_their_switches() {
    let design = |volumes: &[(&str, f64)]| {
        let rooms = ["a", "b", "c", "d"].map(|name| tile(name, 0.0).manual());
        let volumes = volumes.iter().map(|&(name, x)| {
            VolumeDef::new(name, Shape::sphere([x, 0.0, 0.0], 5.0).unwrap()).level(name)
        });
        Blueprint::new().map(|map| volumes.fold(map.levels(rooms), |map, it| map.volume(it)))
    };
    let mut studio = Studio::new(design(&[("a", 0.0), ("b", 50.0), ("c", 50.0)]));
    let [b, c] = ["b", "c"].map(|name| studio.world.volume(name).unwrap());
    studio.world.set_volume_enabled(c, false).unwrap();
    studio.recook(design(&[("d", 0.0), ("c", 0.0), ("b", 0.0)]));
    assert_eq!((studio.visible(), studio.world.volume("b")), (vec!["b", "d"], Ok(b)));
    studio.world.set_volume_enabled(c, true).unwrap();
    studio.settle();
    assert_eq!(studio.visible(), ["b", "c", "d"]);
}

#[test]
fn stand_ins_are_added_changed_and_removed_with_no_hole() {
    let design = |proxy: Option<(&str, usize)>| {
        let Some((name, bytes)) = proxy else { return Blueprint::strip(2, 1000) };
        let level = LevelDef::new(name).bounds(Aabb::new([0.0; 3], [200.0; 3])).range(5000.0);
        let level = level.actor(actor(name, 0.0).asset("proxy.mesh"));
        let level = level.stands_in_for("t0").stands_in_for("t1");
        Blueprint::strip(2, 1000).level(level).asset("proxy.mesh", bytes, &[])
    };
    let mut studio = Studio::with(design(None), |builder| builder);
    let viewer = studio.viewer(0.0);
    studio.settle();
    studio.recook(design(Some(("proxy", 100))));
    assert_eq!((studio.visible(), studio.told(Despawn)), (vec!["t0", "t1"], vec![]));
    assert_eq!(studio.state("proxy"), LoadedNotVisible);

    studio.visit(viewer, 2000.0);
    studio.recook(design(Some(("proxy", 200))));
    assert_eq!(studio.told(Spawn), ["proxy"]);
    studio.recook(design(Some(("other", 200))));
    studio.engine.assert_order(&[Spawn("other".into()), Despawn("proxy".into())]);
    studio.visit(viewer, 0.0);
    studio.recook(design(None));
    assert_eq!((studio.visible(), studio.told(Despawn)), (vec!["t0", "t1"], vec![]));
}

#[test]
fn a_level_that_failed_is_tried_again() {
    let mut studio = Studio::served(Blueprint::strip(1, 1000), 1, |builder| builder);
    studio.disk.corrupt("t0.mesh");
    studio.viewer(0.0);
    studio.settle();
    assert_eq!(studio.state("t0"), FailedToLoad);
    studio.recook(Blueprint::strip(1, 1000));
    assert_eq!(studio.state("t0"), LoadedVisible);
}

#[test]
fn a_map_that_was_read_before_a_reload_runs_as_the_new_version() {
    let mut studio = Studio::new(tiles(&[("old", 0.0)]));
    let map = studio.world.runtime().load_map(None).wait(std::time::Duration::MAX).unwrap();
    studio.recook(tiles(&[("new", 0.0)]));
    let runtime = studio.world.runtime_mut();
    let second = runtime.add_world(map);
    runtime.world_mut(second).unwrap().add_viewer(farfield::Viewer::at([0.0; 3])).unwrap();
    studio.engine.log.clear();
    studio.settle();
    assert_eq!((studio.told(Spawn), studio.world.stats().levels_failed), (vec!["new.floor"], 0));
}

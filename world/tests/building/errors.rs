use farfield_streaming::{Aabb, LayerState, Shape, Target};
use farfield_world::build::{LevelDef, MapDef, VolumeDef};
use farfield_world::inspect::Inspector;
use farfield_world::{ActorDef, Settings, Transform, Value, WorldLimits};

use crate::support::*;

#[track_caller]
fn refused(map: MapDef, parts: &[&str]) {
    let error = writer().add_map(map, &mut any_asset).unwrap_err();
    assert_mentions(&error, &["map \"town\""]);
    assert_mentions(error, parts);
}

#[track_caller]
fn refused_in_level(actors: impl IntoIterator<Item = ActorDef>, parts: &[&str]) {
    refused(map_of(LevelDef::new("yard").actors(actors)), &[&["level \"yard\""], parts].concat());
}

fn at_origin(name: &str) -> ActorDef {
    actor(name, [0.0; 3])
}

#[test]
fn a_repeated_id_names_both_actors_and_levels() {
    let twin = || ActorDef::new(id("well"), "twin");
    refused_in_level([at_origin("well"), twin()], &["\"well\"", "\"twin\"", "repeated"]);
    let map = map_of(LevelDef::new("yard").actor(at_origin("well")))
        .level(LevelDef::new("proxy").stands_in_for("yard").actor(twin()));
    refused(map, &["\"yard\"", "\"proxy\"", "\"well\"", "\"twin\"", &id("well").to_string()]);
}

#[test]
fn a_missing_parent_is_named_even_if_another_level_has_it() {
    let map = map_of(LevelDef::new("yard").actor(at_origin("bucket").parent(id("well"))))
        .level(LevelDef::new("other").actor(at_origin("well")));
    refused(map, &["\"yard\"", "\"bucket\"", &id("well").to_string(), "missing"]);
}

#[test]
fn a_cycle_of_parents_names_an_actor_on_it() {
    let under = |name, parent| at_origin(name).parent(id(parent));
    refused_in_level([under("a", "a")], &["\"a\"", "own ancestor"]);
    let actors = [under("leaf", "hen"), under("hen", "egg"), under("egg", "hen").mobile(true)];
    refused_in_level(actors, &["\"hen\"", "own ancestor"]);
}

#[test]
fn numbers_that_are_not_finite_are_named() {
    let nan = [0.0, f64::NAN, 0.0];
    refused_in_level([actor("a", nan)], &["\"a\"", "transform"]);
    refused_in_level([at_origin("a").bounds(Aabb::point(nan))], &["\"a\"", "bounds"]);
    refused_in_level([at_origin("a").bounds(cube([0.0; 3], -1.0))], &["\"a\"", "inside out"]);
    refused_in_level([at_origin("a").property("tint", nan)], &["\"a\"", "\"tint\""]);
    let vast = Transform::from_trs([0.0; 3], [0.0; 4], [1e200; 3]);
    let pair = [at_origin("a").transform(vast), at_origin("b").transform(vast).parent(id("a"))];
    refused_in_level(pair, &["\"b\"", "in the world"]);
    refused(map_of(LevelDef::new("yard").range(f64::INFINITY)), &["\"yard\"", "range"]);
    refused(map_of(LevelDef::new("yard").bounds(Aabb::point(nan))), &["\"yard\"", "bounds"]);
    refused(MapDef::new("town").settings(Settings::default().with_gravity(nan)), &["gravity"]);
    let no_range = Settings::default().with_default_range(0.0);
    refused(MapDef::new("town").settings(no_range), &["default range"]);
}

#[test]
fn a_tree_or_a_value_past_its_depth_is_refused() {
    refused_in_level(chain(10_001), &["\"link 10000\"", "WorldLimits::max_depth"]);
    let deep = (0..=Value::MAX_DEPTH).fold(Value::Null, |inner, _| Value::List(vec![inner]));
    refused_in_level([at_origin("a").property("deep", deep)], &["\"a\"", "\"deep\"", "128"]);
}

#[test]
fn a_mobile_manager_is_refused() {
    refused_in_level([at_origin("a").manager(true).mobile(true)], &["\"a\"", "mobile"]);
}

#[test]
fn level_names_must_differ_in_more_than_case() {
    let named = |names: [&str; 2]| MapDef::new("town").levels(names.map(LevelDef::new));
    refused(named(["École", "éCOLE"]), &["\"École\"", "\"éCOLE\"", "case"]);
    refused(named(["inn", "inn"]), &["two levels", "\"inn\""]);
    refused(named(["inn", "Persistent"]), &["\"Persistent\""]);
    refused(named(["inn", ""]), &["empty name"]);
    refused(named(["inn", "../out"]), &["\"../out\""]);
}

#[test]
fn unknown_and_repeated_names_are_refused() {
    let door = || VolumeDef::new("door", Shape::sphere([0.0; 3], 1.0).unwrap());
    let town = || map_of(LevelDef::new("inn"));
    refused(town().volume(door().level("im")), &["\"door\"", "\"im\""]);
    refused(town().volume(door()).volume(door()), &["\"door\"", "another volume"]);
    refused(town().volume(door().target(Target::Unloaded)), &["\"door\"", "target"]);
    refused(town().level(LevelDef::new("yard").layer("dusk")), &["\"yard\"", "\"dusk\""]);
    refused(town().level(LevelDef::new("far").stands_in_for("im")), &["\"far\"", "\"im\""]);
    let dusk = town().layer("dusk", LayerState::Active);
    refused(dusk.clone().layer("Dusk", LayerState::Loaded), &["two data layers", "\"Dusk\""]);
    refused(dusk.persistent(LevelDef::new("main").layer("dusk")), &["\"main\"", "persistent"]);
}

#[test]
fn stand_ins_must_form_a_forest_without_the_persistent_level() {
    let standing = |pairs: &[(&str, &str)]| {
        let levels = pairs.iter().map(|&(name, under)| LevelDef::new(name).stands_in_for(under));
        map_of(LevelDef::new("inn")).levels(levels)
    };
    refused(standing(&[("a", "a")]), &["\"a\"", "cycle"]);
    refused(standing(&[("a", "b"), ("b", "c"), ("c", "a")]), &["\"a\"", "cycle"]);
    refused(standing(&[("a", "inn"), ("b", "inn")]), &["\"inn\"", "\"a\" and \"b\""]);
    refused(standing(&[("a", "persistent")]), &["\"a\"", "persistent"]);
    let tiers = (1..=256).map(|n| LevelDef::new(n.to_string()).stands_in_for((n - 1).to_string()));
    refused(map_of(LevelDef::new("0")).levels(tiers), &["\"256\"", "255 tiers"]);
}

#[test]
fn limits_hold_for_writing_and_reading_and_can_be_raised() {
    let map = || map_of(LevelDef::new("yard").actors(chain(3)));
    let archive = open(bytes_of(map()));
    let default = WorldLimits::default;
    let lowered = [
        (default().max_levels(1), "max_levels"),
        (default().max_actors(2), "max_actors"),
        (default().max_depth(2), "max_depth"),
    ];
    for (limits, setting) in lowered {
        let mut writer = writer();
        writer.set_limits(limits.clone());
        assert_mentions(writer.add_map(map(), &mut any_asset).unwrap_err(), &[setting]);
        let inspector = Inspector::new(&archive).limits(limits);
        let read =
            inspector.map("town").and_then(|map| inspector.level(&map.levels().last().unwrap()));
        assert_mentions(read.unwrap_err(), &["test.pack", setting]);
    }
    let mut writer = writer();
    writer.set_limits(default().max_depth(10_001));
    let deep = map_of(LevelDef::new("yard").actors(chain(10_001)));
    assert_eq!(writer.add_map(deep, &mut any_asset).unwrap().actors(), 10_001);
}

use std::collections::BTreeMap;

use farfield_streaming::Aabb;
use farfield_world::build::{LevelDef, MapDef};
use farfield_world::inspect::Inspector;
use farfield_world::{ActorDef, ActorId, Settings, Transform, Value, ValueRef};
use proptest::prelude::*;

use crate::support::*;

pub fn furnished() -> ActorDef {
    let loot = BTreeMap::from([("gold".into(), 3.into()), ("odds".into(), [0.5, 0.25].into())]);
    actor("chest ☂", [1.0, 2.0, 3.0])
        .class("Container")
        .asset("wood")
        .asset("iron")
        .asset("wood")
        .tag("loot")
        .tag("flammable")
        .property("none", Value::Null)
        .property("locked", true)
        .property("count", i64::MIN)
        .property("weight", 0.1)
        .property("label", "Ünïcode")
        .property("blob", vec![0u8, 255])
        .property("key", id("key"))
        .property("loot", loot)
        .bounds(cube([1.0, 2.0, 3.0], 0.5))
        .physics(true)
        .replicates(true)
}

#[test]
fn every_fact_of_an_actor_reads_back() {
    let level = Built::new(map_of(LevelDef::new("cellar").actor(furnished()))).level("cellar");
    let chest = level.find(id("chest ☂")).unwrap();
    assert_eq!(chest.to_def(), furnished());
    assert_eq!(chest.assets().collect::<Vec<_>>(), ["wood", "iron", "wood"]);
    assert_eq!(level.assets().collect::<Vec<_>>(), ["iron", "wood"]);
    assert_eq!(chest.property("key").unwrap().as_actor(), Some(id("key")));
    let Some(ValueRef::Map(loot)) = chest.property("loot") else { panic!("no map") };
    assert_eq!(loot.get("odds"), Some(Value::from([0.5, 0.25]).as_ref()));
    assert_eq!(chest.property("missing"), None);
    assert!(level.find(id("key")).is_none());
}

#[test]
fn parents_come_just_before_their_descendants_whatever_the_order_given() {
    let child = |name, parent| actor(name, [1.0, 0.0, 0.0]).parent(id(parent));
    let actors = [
        child("hubcap", "wheel"),
        actor("car", [5.0, 0.0, 0.0]),
        actor("lamp", [0.0; 3]),
        child("wheel", "car"),
        child("door", "car"),
    ];
    let built = Built::new(map_of(LevelDef::new("street").actors(actors)));
    assert_eq!(built.names_in("street"), ["car", "wheel", "hubcap", "door", "lamp"]);
    let level = built.level("street");
    let hubcap = level.find(id("hubcap")).unwrap();
    assert_eq!(hubcap.parent().unwrap().name(), "wheel");
    assert_eq!(hubcap.transform().translation(), [1.0, 0.0, 0.0]);
    assert_eq!(hubcap.world_transform().translation(), [7.0, 0.0, 0.0]);
}

#[test]
fn the_settings_actor_comes_first_and_only_where_settings_were_given() {
    let settings = Settings::default().with_kill_height(-50.0).with_game_mode("race");
    let ignored = Settings::default().with_default_range(1.0);
    let map = MapDef::new("town")
        .settings(settings.clone())
        .persistent(LevelDef::new("main").actor(actor("sky", [0.0; 3])))
        .level(LevelDef::new("plain").actor(actor("a", [0.0; 3])))
        .level(LevelDef::new("odd").actor(actor("b", [0.0; 3])).settings(ignored));
    let built = Built::new(map);
    assert_eq!(built.map.settings(), &settings);
    assert_eq!(built.names_in("main"), ["WorldSettings", "sky"]);
    assert_eq!(built.names_in("plain"), ["a"]);
    assert_eq!(built.names_in("odd"), ["WorldSettings", "b"]);
    let main = built.level("main");
    let first = main.actors().next().unwrap();
    assert!(first.is_settings() && first.is_manager());
    assert_eq!(first.property("kill_height"), Some(ValueRef::Float(-50.0)));
    assert!(Built::new(MapDef::new("bare")).names_in("persistent").is_empty());
}

#[test]
fn a_level_is_bounded_by_geometry_and_positions_but_not_by_managers() {
    let actors = [
        actor("rock", [0.0; 3]).bounds(cube([100.0, 0.0, 0.0], 1.0)),
        actor("marker", [120.0, 5.0, 0.0]),
        actor("weather", [-900.0; 3]).bounds(cube([0.0; 3], 1e4)).manager(true),
    ];
    let map = map_of(LevelDef::new("field").actors(actors))
        .level(LevelDef::new("rules").actor(actor("referee", [1.0; 3]).manager(true)))
        .level(LevelDef::new("stated").actor(actor("dot", [0.0; 3])).bounds(cube([9.0; 3], 2.0)));
    let built = Built::new(map);
    let bounds = |name| built.map.find_level(name).unwrap().bounds();
    assert_eq!(bounds("field"), Some(Aabb::new([99.0, -1.0, -1.0], [120.0, 5.0, 1.0])));
    assert_eq!(bounds("rules"), None);
    assert_eq!(bounds("stated"), Some(cube([9.0; 3], 2.0)));
    assert_eq!(built.level("field").find(id("weather")).unwrap().bounds(), None);
}

#[test]
fn a_mobile_actor_leaves_a_static_parent_but_not_a_mobile_one() {
    let turned = Transform::from_trs([100.0, 0.0, 0.0], [0.0, 1.0, 0.0, 1.0], [1.0; 3]);
    let actors = [
        actor("garage", [0.0; 3]).transform(turned),
        actor("car", [2.0, 0.0, 0.0]).parent(id("garage")).mobile(true),
        actor("seat", [0.0; 3]).parent(id("car")),
        actor("driver", [0.0; 3]).parent(id("seat")).mobile(true),
        actor("shelf", [0.0; 3]).parent(id("garage")),
    ];
    let built = Built::new(map_of(LevelDef::new("home").actors(actors)));
    assert_eq!(built.names_in("home"), ["garage", "shelf", "car", "seat", "driver"]);
    let level = built.level("home");
    let (car, driver) = (level.find(id("car")).unwrap(), level.find(id("driver")).unwrap());
    assert!(car.is_mobile() && car.parent().is_none());
    assert_near(&car.transform().translation(), &[100.0, 0.0, -2.0], 1e-6);
    assert!(!driver.is_mobile() && driver.parent().is_some());
}

#[test]
fn the_mobiles_of_distant_levels_are_copied_exactly() {
    let car = |name: &str, x: f64| {
        let wheel = actor(&format!("wheel of {name}"), [0.1, 0.2, 0.3]).parent(id(name));
        let car = actor(name, [x, 0.7, 0.0]).mobile(true).asset("car");
        LevelDef::new(name).actors([actor(&format!("by {name}"), [x + 33.3, 0.0, 0.0]), car, wheel])
    };
    let built = Built::new(MapDef::new("town").levels([car("near", 0.3), car("far", 1e7 + 0.3)]));
    let mobiles = Inspector::new(&built.archive).mobiles(&built.map).unwrap().unwrap();
    let levels = [built.level("near"), built.level("far")];
    let originals = levels.iter().flat_map(|level| level.actors().skip(1));
    assert!(mobiles.actors().map(|copy| copy.to_def()).eq(originals.map(|actor| actor.to_def())));
    assert_eq!(mobiles.actors().len(), 4);
    let entry = built.archive.entry("@mobiles/town").unwrap().unwrap();
    assert_eq!(entry.dependencies().count(), 0);
}

#[test]
fn a_child_far_from_its_parent_keeps_its_place() {
    let turned = Transform::from_trs([0.0; 3], [0.1, 0.2, 0.3, 0.9], [1.0; 3]);
    let offset = [1e7 + 0.001, 0.0, 0.0];
    let actors =
        [actor("root", [0.0; 3]).transform(turned), actor("far", offset).parent(id("root"))];
    let level = Built::new(map_of(LevelDef::new("wide").actors(actors))).level("wide");
    let far = level.find(id("far")).unwrap().world_transform().translation();
    assert_near(&far, &turned.transform_point(offset), 1e-6);
}

#[test]
fn numbers_beyond_single_precision_read_back() {
    let huge = actor("huge", [0.0; 3]).transform(Transform::from_trs(
        [0.0; 3],
        [0.0; 4],
        [1e60, 1e-60, 1.0],
    ));
    let level = Built::new(map_of(LevelDef::new("odd").actor(huge.clone()))).level("odd");
    assert_eq!(level.actors().next().unwrap().to_def(), huge);
}

#[test]
fn a_tree_at_the_depth_limit_builds_and_reads_on_a_small_stack() {
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(|| {
        let level = Built::new(map_of(LevelDef::new("deep").actors(chain(10_000).rev())));
        level.level("deep").actors().last().map(|last| last.id())
    });
    assert_eq!(thread.unwrap().join().unwrap(), Some(ActorId::from_bits(9_999)));
}

#[test]
fn a_value_at_the_depth_limit_reads_back() {
    let deep = (0..Value::MAX_DEPTH).fold(Value::Null, |inner, _| Value::List(vec![inner]));
    let def = actor("a", [0.0; 3]).property("deep", deep);
    let level = Built::new(map_of(LevelDef::new("l").actor(def.clone()))).level("l");
    assert_eq!(level.actors().next().unwrap().to_def(), def);
}

proptest! {
    #![proptest_config(crate::damage::seeded(128))]

    #[test]
    fn places_stay_precise_and_bounds_round_outward_anywhere(
        origin in prop::array::uniform3(-1e7..1e7f64),
        magnitude in -3..6i32,
        boxes in prop::collection::vec((prop::array::uniform3(-1.0..1.0f64), 0.01..1.0f64), 1..9),
    ) {
        let size = 10f64.powi(magnitude);
        let place = |offset: [f64; 3]| [0, 1, 2].map(|axis| origin[axis] + offset[axis] * size);
        let boxes: Vec<_> = boxes.iter().map(|&(at, half)| cube(place(at), half * size)).collect();
        let actors = boxes.iter().enumerate().map(|(n, b)| actor(&n.to_string(), b.center()).bounds(*b));
        let level = Built::new(map_of(LevelDef::new("l").actors(actors))).level("l");
        let tolerance = 1e-6 * level.bounds().unwrap().size().into_iter().fold(0.0, f64::max) + 1e-8;
        for (actor, given) in level.actors().zip(boxes) {
            let stored = actor.bounds().unwrap();
            prop_assert!(stored.contains(given.min()) && stored.contains(given.max()));
            assert_near(&stored.min(), &given.min(), tolerance);
            assert_near(&stored.max(), &given.max(), tolerance);
            assert_near(&actor.transform().translation(), &given.center(), tolerance.min(2e-4));
        }
    }
}

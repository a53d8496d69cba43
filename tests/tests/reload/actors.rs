//! Actors that a recook changes, and what play has done to them.

use farfield::build::LevelDef;
use farfield::{ActorDef, AddedLevel, Change, Notice, Transform, ValueRef};
use farfield_tests::Event::{Despawn, Level, Spawn, Transfer, Upload};
use farfield_tests::{Blueprint, actor, at, id, tile};

use crate::support::*;

fn two_tiles(
    a: impl IntoIterator<Item = ActorDef>,
    b: impl IntoIterator<Item = ActorDef>,
) -> Blueprint {
    Blueprint::new().level(tile("a", 0.0).actors(a)).level(tile("b", 100.0).actors(b))
}

#[test]
fn only_the_actors_that_differ_are_touched() {
    let kept = || actor("kept", 1.37).property("colour", "red");
    let before = [kept(), actor("moved", 2.0), actor("painted", 3.0), actor("removed", 4.0)];
    let mut studio = Studio::new(two_tiles(before, []));
    // The added one shifts the level's origin, which rounds every position anew.
    let after =
        [actor("added", 777.7), actor("painted", 3.0).tag("blue"), actor("moved", 9.0), kept()];
    studio.recook(two_tiles(after, []));
    assert_eq!(studio.told(Despawn), ["moved", "painted", "removed"]);
    assert_eq!(studio.told(Spawn), ["added", "moved", "painted"]);
    assert_eq!((studio.x("moved").round(), studio.told(Upload)), (9.0, vec![]));
    assert!(!studio.engine.log.iter().any(|event| matches!(event, Level(..))));
}

#[test]
fn a_changed_parent_comes_back_with_its_children_and_a_changed_child_alone() {
    let design = |house, door| {
        let part = |name, x| actor(name, x).parent(id("house"));
        two_tiles([actor("house", house), part("door", door), part("roof", 0.0)], [])
    };
    let mut studio = Studio::new(design(10.0, 1.0));
    studio.world.spawn(actor("flag", 0.0).parent(id("roof")).asset("a.mesh")).unwrap();
    studio.settle();
    studio.recook(design(10.0, 2.0));
    assert_eq!(studio.told(Spawn), ["door"]);
    studio.recook(design(20.0, 2.0));
    assert_eq!(studio.told(Spawn), ["door", "flag", "house", "roof"]);
    assert_eq!((studio.x("door"), studio.x("flag")), (22.0, 20.0));
}

#[test]
fn an_actor_that_changes_level_is_transferred_or_replaced_and_never_missing() {
    let (same, other) = (|| actor("same", 99.0), |x| actor("other", x));
    let mut studio = Studio::new(two_tiles([same(), other(98.0)], []));
    let handle = studio.handle("same");
    studio.recook(two_tiles([], [same(), other(102.0)]));
    assert_eq!((studio.told(Transfer), studio.told(Spawn)), (vec!["same"], vec!["other"]));
    assert_eq!(studio.world.actor(handle).unwrap().level_name(), "b");
    studio.recook(two_tiles([same(), other(97.0)], []));
    assert_eq!((studio.handle("same"), studio.x("other")), (handle, 97.0));
}

#[test]
fn another_cell_size_moves_every_actor_to_a_new_level_and_spawns_none() {
    let rocks =
        || (0..40).map(|n| actor(&format!("rock {n}"), f64::from(n) * 10.0).asset("rock.mesh"));
    let design = |cell| Blueprint::new().partition(cell, rocks().collect());
    let mut studio = Studio::new(design(64.0));
    for cell in [100.0, 32.0] {
        studio.recook(design(cell));
        assert_eq!((studio.told(Despawn), studio.told(Upload)), (vec![], vec![]));
        assert_eq!(studio.visible().len(), (400.0_f64 / cell).ceil() as usize);
    }
}

#[test]
fn what_play_moved_destroyed_spawned_and_stored_is_kept() {
    let design = |shift: f64, mesh| {
        let actors =
            ["moved", "destroyed", "stored", "taken"].map(|name| actor(name, shift).asset(mesh));
        if shift < 100.0 { two_tiles(actors, []) } else { two_tiles([], actors) }
    };
    let mut studio = Studio::new(design(5.0, "old.mesh"));
    let world = &mut studio.world;
    world.set_transform(id("moved"), at(33.0)).unwrap();
    world.destroy(id("destroyed")).unwrap();
    world.set_state(id("stored"), b"health").unwrap();
    world.set_property(id("stored"), "open", true).unwrap();
    world.spawn(actor("spawned", 44.0).asset("a.mesh")).unwrap();
    world.reparent(id("taken"), Some(id("spawned").into())).unwrap();
    studio.settle();

    studio.recook(design(105.0, "new.mesh"));
    assert_eq!(studio.told(Spawn), ["moved", "stored", "taken"]);
    assert_eq!([studio.x("moved"), studio.x("stored"), studio.x("taken")], [33.0, 105.0, 5.0]);
    let stored = &studio.engine.actor(id("stored")).unwrap().actor;
    assert_eq!(
        (stored.state(), stored.property("open")),
        (Some(&b"health"[..]), Some(ValueRef::Bool(true)))
    );
    let taken = &studio.engine.actor(id("taken")).unwrap().actor;
    assert_eq!(
        (taken.parent_id(), taken.assets().next().unwrap().name()),
        (Some(id("spawned")), "new.mesh")
    );
}

#[test]
fn changes_to_an_actor_that_a_recook_drops_return_with_it() {
    let mut studio = Studio::new(two_tiles([actor("crate", 5.0)], []));
    studio.world.set_transform(id("crate"), at(50.0)).unwrap();
    studio.recook(two_tiles([], []));
    assert!(!studio.engine.has("crate"));
    studio.recook(two_tiles([], [actor("crate", 105.0)]));
    assert_eq!(studio.x("crate"), 50.0);
}

#[test]
fn what_the_engine_stores_as_it_despawns_a_replaced_actor_comes_back_in_the_same_frame() {
    let design = |bytes| {
        two_tiles([actor("guard", 5.0).asset("guard.mesh")], []).asset("guard.mesh", bytes, &[])
    };
    let mut studio = Studio::new(design(100));
    studio.engine.hook = Some(Box::new(|change, frame, _| {
        let Change::Despawn(actors) = change else { return };
        let world = frame.world_mut(actors.world()).unwrap();
        assert!(actors[0].is_replaced());
        world.set_state(actors[0].handle(), b"alert").unwrap();
        world.report().transforms([(actors[0].handle(), at(8.0))]).unwrap();
    }));
    studio.budget = std::time::Duration::ZERO;
    studio.recook(design(200));
    assert_eq!(studio.engine.actor(id("guard")).unwrap().actor.state(), Some(&b"alert"[..]));
    assert_eq!(studio.x("guard"), 8.0);
}

#[test]
fn a_driven_car_gets_its_new_parts_where_it_is_and_a_parked_one_its_new_place() {
    let design = |x, wheels: usize| {
        let car = |name| actor(name, x).mobile(true).asset(format!("car {wheels}.mesh"));
        let wheels = (0..wheels).map(|n| actor(&format!("wheel {n}"), 1.0).parent(id("driven")));
        let home = tile("home", 0.0).actors([car("driven"), car("parked")]).actors(wheels);
        Blueprint::new().level(home).level(tile("away", 5000.0))
    };
    let mut studio = Studio::with(design(10.0, 1), |builder| builder);
    let viewer = studio.viewer(5000.0);
    studio.world.set_transform(id("driven"), at(5050.0)).unwrap();
    studio.settle();
    studio.recook(design(20.0, 2));
    assert_eq!(studio.told(Spawn), ["driven", "wheel 0", "wheel 1"]);
    assert_eq!((studio.x("driven"), studio.told(Upload)), (5050.0, vec!["car 2.mesh"]));
    studio.visit(viewer, 0.0);
    assert_eq!(studio.x("parked"), 20.0);
}

#[test]
fn instances_and_spawns_follow_their_template_and_keep_what_play_did() {
    let design = |parts: &[(&str, f64)], mesh: &str| {
        let parts = parts.iter().map(|&(name, x)| actor(name, x).asset(mesh));
        let horse = actor("horse", 0.0).mobile(true).asset(mesh);
        two_tiles([], []).template(LevelDef::new("camp").actors(parts).actor(horse))
    };
    let before = [("tent", 1.0), ("fire", 2.0), ("log", 3.0)];
    let mut studio = Studio::new(design(&before, "old.mesh"));
    let level = studio.world.add_level(AddedLevel::instance("one", "camp", at(10.0))).unwrap();
    studio.world.spawn_from("camp", actor("root", 50.0)).unwrap();
    studio.settle();
    let ids = |name| [id(name).in_instance("one"), id(name).in_spawn(id("root"))];
    ids("fire").into_iter().for_each(|fire| studio.world.destroy(fire).unwrap());
    studio.settle();

    studio.recook(design(&[("tent", 4.0), ("fire", 2.0), ("well", 900.0)], "new.mesh"));
    let places = |name| ids(name).map(|id| studio.engine.actor(id).map(|seen| seen.position[0]));
    assert_eq!(
        (places("tent"), places("well")),
        ([Some(14.0), Some(54.0)], [Some(910.0), Some(950.0)])
    );
    assert_eq!((places("fire"), places("log")), ([None; 2], [None; 2]));
    assert_eq!(studio.told(Spawn), ["horse", "horse", "tent", "tent", "well", "well"]);
    assert!(studio.world.runtime().asset("old.mesh").is_none());
    assert_eq!(studio.world.streamer().bounds(level).unwrap().max()[0], 910.0);
    assert!(!studio.engine.notices().any(|it| matches!(it, Notice::ActorFailed { .. })));
}

#[test]
fn a_moved_actor_that_gets_another_parent_keeps_its_place_in_the_world() {
    let design = |parent| {
        let shelves = [
            actor("low", 10.0),
            actor("high", 20.0).transform(Transform::from_translation([20.0, 5.0, 0.0])),
        ];
        two_tiles(shelves.into_iter().chain([actor("jar", 1.0).parent(id(parent))]), [])
    };
    let mut studio = Studio::new(design("low"));
    studio.world.set_transform(id("jar"), at(3.0)).unwrap();
    studio.recook(design("high"));
    let jar = studio.engine.actor(id("jar")).unwrap();
    assert_eq!((jar.actor.parent_id(), jar.position), (Some(id("high")), [13.0, 0.0, 0.0]));
}

#[test]
fn a_save_from_before_a_reload_restores_after_it() {
    let mut studio = Studio::new(two_tiles([actor("crate", 5.0)], []));
    studio.world.destroy(id("crate")).unwrap();
    let save = studio.world.save();
    let moved = Blueprint::new().level(tile("new", 200.0).actor(actor("crate", 205.0)));
    studio.recook(moved.level(tile("b", 100.0)));
    let restored = studio.world.restore(&save).unwrap();
    studio.settle();
    assert!(restored.result().unwrap().is_ok());
    assert_eq!(Vec::from_iter(studio.names()), ["b.floor", "new.floor"]);
}

#[test]
fn a_child_that_leaves_a_changed_parent_for_a_new_level_is_never_missing() {
    let cart = |x| actor("cart", x);
    let mut studio = Studio::new(two_tiles([cart(5.0), actor("load", 1.0).parent(id("cart"))], []));
    studio.recook(two_tiles([cart(6.0)], []).level(tile("c", 200.0).actor(actor("load", 210.0))));
    assert_eq!((studio.x("cart"), studio.x("load")), (6.0, 210.0));
}

#[test]
fn the_checker_catches_a_frame_that_ends_between_a_replacements_halves() {
    let mut studio = Studio::new(two_tiles([actor("rock", 1.0)], []));
    let caught = std::rc::Rc::new(std::cell::Cell::new(false));
    let sink = caught.clone();
    studio.engine.hook = Some(Box::new(move |change, _, checker| {
        if matches!(change, Change::Despawn(_)) {
            sink.set(checker.check_frame().is_err());
        }
    }));
    studio.recook(two_tiles([actor("rock", 2.0)], []));
    assert!(caught.get());
}

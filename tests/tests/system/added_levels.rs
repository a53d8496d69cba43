//! Instances and generated levels.

use farfield::build::LevelDef;
use farfield::loader::BoxError;
use farfield::{
    Aabb, AddedLevel, Area, ErrorKind, Generating, LevelRequest, LevelState, Readiness, Rule,
    Transform, ValueRef,
};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, Rig, actor, at, id, tile};

use crate::NOWHERE;

fn with_hut() -> Rig {
    let hut = tile("hut", 0.0)
        .actor(actor("switch", 1.0).property("lights", id("lamp")))
        .actor(actor("lamp", 2.0))
        .actor(actor("cat", 3.0).mobile(true));
    Rig::new(
        Blueprint::new()
            .template(hut)
            .level(tile("ruin", 0.0).manual())
            .asset("tree.mesh", 50_000, &[])
            .build(),
    )
}

pub fn forest(level: &Generating) -> Result<LevelDef, BoxError> {
    let (name, bounds) = (level.name(), level.bounds());
    match name {
        "failing" => Err("no seed".into()),
        "panicking" => panic!("a bug in the generator"),
        _ => Ok(LevelDef::new(name)
            .actor(actor(&format!("{name}.tree"), bounds.min()[0]).asset("tree.mesh"))),
    }
}

pub fn chunk(name: &str, x: f64) -> AddedLevel {
    AddedLevel::generated(name, "forest", Aabb::new([x, 0.0, 0.0], [x + 100.0, 1.0, 100.0]))
}

#[test]
fn instances_of_one_level_each_have_their_own_place_ids_and_changes() {
    let mut rig = with_hut();
    let turned = Transform::from_trs([200.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [2.0; 3]);
    for (name, transform) in [("one", at(-200.0)), ("two", turned), ("far", at(5000.0))] {
        rig.world.add_level(AddedLevel::instance(name, "hut", transform)).unwrap();
    }
    rig.world.add_level(AddedLevel::instance("old", "ruin", at(0.0))).unwrap();
    let viewer = rig.viewer(0.0);
    rig.settle();
    assert_eq!(
        (rig.visible(), rig.engine.count(&Upload("hut.mesh".into()))),
        (vec!["one", "two", "old"], 1)
    );
    for (name, x) in [("one", -198.0), ("two", 196.0)] {
        let switch = rig.world.actor(id("switch").in_instance(name)).unwrap();
        let lamp = switch.property("lights").and_then(ValueRef::as_actor).unwrap();
        assert_eq!(rig.engine.actor(lamp).unwrap().position, [x, 0.0, 0.0]);
    }

    rig.world.destroy(id("lamp").in_instance("one")).unwrap();
    rig.world.set_transform(id("cat").in_instance("one"), at(5050.0)).unwrap();
    rig.visit(viewer, NOWHERE);
    rig.visit(viewer, 0.0);
    assert_eq!(["lamp", "cat"].map(|name| rig.world.actors_named(name).count()), [1, 1]);
    rig.visit(viewer, 5000.0);
    assert_eq!(rig.world.actors_named("cat").count(), 2);
}

#[test]
fn a_generated_level_streams_and_keeps_its_changes_when_removed_and_added_again() {
    let mut rig = with_hut();
    rig.world.set_generator("forest", forest);
    let level = rig.world.add_level(chunk("wood/c0", 0.0)).unwrap();
    rig.viewer(0.0);
    rig.settle();
    rig.world.set_property(id("wood/c0.tree"), "felled", true).unwrap();

    // Added again before the old one has even begun to leave.
    rig.world.remove_level(level).unwrap();
    let again = rig.world.add_level(chunk("wood/c0", 0.0)).unwrap();
    rig.settle();
    assert_eq!(
        (rig.world.level("C0"), rig.world.level_state(level)),
        (Ok(again), LevelState::Removed)
    );
    assert_eq!(
        rig.engine.actor(id("wood/c0.tree")).unwrap().actor.property("felled"),
        Some(ValueRef::Bool(true))
    );
    assert_eq!(
        (rig.engine.count(&Spawn("wood/c0.tree".into())), rig.engine.notices().count()),
        (2, 0)
    );
}

#[test]
fn an_endless_world_reuses_the_ids_of_removed_levels() {
    let mut rig = with_hut();
    rig.world.set_generator("forest", forest);
    let (viewer, mut trail) = (rig.viewer(0.0), std::collections::VecDeque::new());
    for n in 0..300 {
        trail
            .push_back(rig.world.add_level(chunk(&format!("c{n}"), f64::from(n) * 100.0)).unwrap());
        if trail.len() > 5 {
            rig.world.remove_level(trail.pop_front().unwrap()).unwrap();
        }
        rig.move_to(viewer, f64::from(n) * 100.0);
        rig.run(3);
    }
    rig.settle();
    assert_eq!(rig.world.actor_count(), 5);
    assert!(rig.world.streamer().level_count() < 12);
}

#[test]
fn a_generator_that_fails_or_panics_fails_that_level_alone() {
    let mut rig = with_hut();
    rig.world.set_generator("forest", forest);
    let levels =
        ["failing", "panicking", "fine"].map(|name| rig.world.add_level(chunk(name, 0.0)).unwrap());
    rig.viewer(0.0);
    rig.settle();
    for (level, cause) in levels.into_iter().zip(["no seed", "a bug in the generator"]) {
        assert!(
            matches!(rig.world.readiness(Area::Level(level)), Readiness::Failed(error) if error.to_string().contains(cause))
        );
    }
    assert_eq!(rig.visible(), ["fine"]);
}

#[test]
fn a_generated_level_that_did_not_fit_comes_when_it_does() {
    let mut rig = with_hut();
    rig.world.runtime_mut().set_memory_cap(20_000).unwrap();
    rig.world.set_generator("forest", forest);
    rig.world.add_level(chunk("c0", NOWHERE).rule(Rule::manual())).unwrap();
    rig.world.load_level("c0", LevelRequest::visible()).unwrap();
    assert!(matches!(rig.wait(Area::All), Readiness::DoesNotFit { .. }));
    rig.world.runtime_mut().set_memory_cap(100_000).unwrap();
    assert_eq!((rig.wait(Area::All), rig.engine.has("c0.tree")), (Readiness::Ready, true));
}

#[test]
fn the_id_of_a_removed_level_never_names_a_later_one() {
    let mut rig = with_hut();
    let hut = || AddedLevel::instance("hut 1", "hut", at(0.0)).rule(Rule::always());
    let first = rig.world.add_level(hut()).unwrap();
    rig.wait(Area::All);
    rig.world.remove_level(first).unwrap();
    rig.wait(Area::All);
    let second = rig.world.add_level(hut()).unwrap();
    assert_eq!((rig.wait(Area::All), second.index()), (Readiness::Ready, first.index()));

    assert_eq!(rig.world.remove_level(first).unwrap_err().kind(), ErrorKind::Stale);
    assert_eq!((rig.world.level_name(first), rig.world.actors_in(first).count()), (None, 0));
    assert_eq!(rig.world.level_state(second), farfield::LevelState::LoadedVisible);
}

#[test]
fn a_level_that_cannot_be_added_is_refused() {
    let mut rig = with_hut();
    let kinds = [
        AddedLevel::instance("RUIN", "hut", at(0.0)),
        AddedLevel::instance("a", "shed", at(0.0)),
        AddedLevel::instance("a", "hut", at(f64::NAN)),
        AddedLevel::instance("a", "hut", at(0.0)).rule(Rule::within(-1.0)),
        chunk("a", 0.0),
    ]
    .map(|level| rig.world.add_level(level).unwrap_err().kind());
    use ErrorKind::*;
    assert_eq!(kinds, [Duplicate, NotFound, Invalid, Invalid, NotFound]);
    assert_eq!(
        rig.world.remove_level(farfield::WorldState::PERSISTENT).unwrap_err().kind(),
        Invalid
    );
}

#[test]
fn instances_that_do_not_all_fit_come_to_rest_within_the_cap() {
    let hall = tile("hall", 0.0).actors((0..1000).map(|n| actor(&format!("n{n}"), 1.0)));
    let mut rig = Rig::with(Blueprint::new().template(hall).build(), 1, |builder| {
        builder.memory_cap(900_000)
    });
    for n in 0..8 {
        rig.world
            .add_level(AddedLevel::instance(&format!("i{n}"), "HALL", at(f64::from(n) * 50.0)))
            .unwrap();
    }
    rig.viewer(0.0);
    rig.settle();
    assert_eq!((rig.visible(), rig.world.stats().levels_loaded), (vec!["i0", "i1"], 3));
}

#[test]
fn a_generated_level_that_the_engine_finds_too_large_is_not_uploaded_again() {
    let mut rig = with_hut();
    rig.world.runtime_mut().set_memory_cap(200_000).unwrap();
    rig.allowed_bytes = Some(400_000);
    rig.engine.hook = Some(Box::new(|change, frame, _| {
        if let farfield::Change::Upload(upload) = change {
            frame.set_asset_bytes(upload.asset().handle(), 300_000);
        }
    }));
    rig.world.set_generator("forest", forest);
    rig.world.add_level(chunk("c0", 0.0)).unwrap();
    rig.viewer(0.0);
    rig.settle();
    assert_eq!((rig.world.stats().uploads, rig.world.stats().memory.garbage_bytes), (1, 0));
}

#[test]
fn a_mobile_actor_that_play_never_touched_leaves_no_trace() {
    let mut rig = with_hut();
    rig.viewer(0.0);
    let saved = |rig: &Rig| crate::saves::bytes_of(&rig.world.save()).len();
    let (empty, cat) = (saved(&rig), id("cat").in_instance("home"));
    for x in [0.0, 300.0] {
        let level = rig.world.add_level(AddedLevel::instance("home", "hut", at(x))).unwrap();
        let with_level = saved(&rig);
        rig.settle();
        assert_eq!(
            (rig.world.actor(cat).unwrap().transform(), saved(&rig)),
            (at(x + 3.0), with_level)
        );
        rig.world.remove_level(level).unwrap();
        rig.settle();
        assert!(rig.world.actor(cat).is_none() && saved(&rig) == empty);
    }
}

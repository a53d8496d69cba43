//! Finding actors, and what play does to them.

use std::time::Duration;

use farfield::build::LevelDef;
use farfield::{
    Actor, Change, ErrorKind, LevelState, Notice, Settings, Transform, ValueRef, WorldState,
};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, Rig, actor, at, id, tile};

use crate::NOWHERE;

fn names(actors: impl Iterator<Item = Actor>) -> Vec<String> {
    let mut names: Vec<_> = actors.map(|actor| actor.name().to_owned()).collect();
    names.sort();
    names
}

fn village() -> Blueprint {
    let a = tile("a", 0.0)
        .actor(
            actor("door", 10.0)
                .class("Door")
                .tag("wood")
                .replicates(true)
                .property("opens", id("gate"))
                .property("hp", 10),
        )
        .actor(actor("knob", 1.0).parent(id("door")).tag("brass").asset("knob.mesh"))
        .actor(actor("coin", 20.0).class("Pickup").tag("brass"));
    Blueprint::new()
        .level(a)
        .level(tile("b", 800.0).actor(actor("gate", 810.0).class("Door").replicates(true)))
}

#[test]
fn actors_are_found_by_id_name_class_and_tag() {
    let mut rig = Rig::new(village().build());
    rig.viewer(400.0);
    rig.settle();
    let world = &rig.world;
    assert_eq!(names(world.actors()), ["a.floor", "b.floor", "coin", "door", "gate", "knob"]);
    assert_eq!(names(world.actors_of_class("Door")), ["door", "gate"]);
    assert_eq!(names(world.actors_tagged("brass")), ["coin", "knob"]);
    assert_eq!(names(world.actors_named("coin")), ["coin"]);
    assert_eq!(names(world.replicating_actors()), ["door", "gate"]);
    assert_eq!(names(world.replicating_actors_in(world.level("b").unwrap())), ["gate"]);
    let knob = world.actor(id("knob")).unwrap();
    assert_eq!((knob.parent(), knob.level_name()), (Some(rig.handle("door")), "a"));
    assert_eq!((knob.transform(), knob.world_transform()), (at(1.0), at(11.0)));
    assert_eq!(knob.assets().map(|asset| asset.name()).collect::<Vec<_>>(), ["knob.mesh"]);
}

#[test]
fn a_reference_resolves_only_while_its_level_is_there() {
    let mut rig = Rig::new(village().build());
    let viewer = rig.viewer(0.0);
    for (x, there) in [(0.0, false), (400.0, true), (0.0, false)] {
        rig.visit(viewer, x);
        let target = rig
            .world
            .actor(id("door"))
            .unwrap()
            .property("opens")
            .and_then(ValueRef::as_actor)
            .unwrap();
        assert_eq!(rig.world.resolve(target).is_some(), there);
        assert_eq!(rig.world.actors_of_class("Door").count(), 1 + usize::from(there));
    }
}

#[test]
fn only_the_persistent_level_gives_settings_and_its_settings_actor_leads() {
    let persistent = LevelDef::new("persistent").actor(actor("director", 9e9).manager(true));
    let settings = Settings::default()
        .with_gravity([0.0, -1.6, 0.0])
        .with_game_mode("tag")
        .with_default_range(50.0);
    let other = tile("a", 0.0).settings(Settings::default().with_gravity([0.0, -99.0, 0.0]));
    let mut rig = Rig::new(
        Blueprint::new()
            .map(|map| map.persistent(persistent).settings(settings.clone()))
            .level(other)
            .build(),
    );
    let viewer = rig.viewer(-60.0);
    rig.settle();
    assert!(rig.visible().is_empty());
    rig.visit(viewer, 0.0);
    assert_eq!((rig.visible(), rig.world.settings()), (vec!["a"], &settings));
    let actors: Vec<_> = rig.world.actors_in(WorldState::PERSISTENT).collect();
    assert_eq!(
        (actors[0].class(), actors[1].is_manager(), actors.len()),
        ("WorldSettings", true, 2)
    );
}

/// W13
#[test]
fn what_play_changed_survives_unloading() {
    let mut rig = Rig::new(village().build());
    let viewer = rig.viewer(0.0);
    rig.settle();
    rig.engine.checker.excuse(id("coin"));
    rig.world.destroy(id("coin")).unwrap();
    assert!(rig.world.actor(id("coin")).is_none());
    rig.world.set_transform(id("door"), at(30.0)).unwrap();
    rig.world.set_property(id("door"), "open", true).unwrap();
    rig.world.remove_property(id("door"), "opens").unwrap();
    rig.frame();
    assert_eq!((rig.engine.has("coin"), rig.engine.count(&Update("door".into()))), (false, 1));

    rig.visit(viewer, NOWHERE);
    rig.visit(viewer, 0.0);
    assert!(!rig.engine.has("coin"));
    let door = &rig.engine.actor(id("door")).unwrap().actor;
    assert_eq!(
        door.properties().collect::<Vec<_>>(),
        [("hp", ValueRef::Int(10)), ("open", ValueRef::Bool(true))]
    );
    assert_eq!(rig.engine.actor(id("knob")).unwrap().position, [31.0, 0.0, 0.0]);
}

#[test]
fn the_engine_stores_state_while_an_actor_despawns_and_hears_no_echo() {
    let mut rig = Rig::new(village().build());
    let viewer = rig.viewer(0.0);
    rig.settle();
    let door = rig.handle("door");
    rig.world.report().transforms([(door, at(12.0))]).unwrap();
    rig.world.report().property(door, "hp", 3).unwrap();
    rig.engine.hook = Some(Box::new(|change, frame, _| {
        if let Change::Despawn(actors) = change {
            let world = frame.world_mut(actors.world()).unwrap();
            actors.iter().for_each(|actor| {
                world.set_state(actor.handle(), actor.name().as_bytes()).unwrap()
            });
        }
    }));
    rig.visit(viewer, NOWHERE);
    assert_eq!(rig.world.set_state(door, b"late").unwrap_err().kind(), ErrorKind::Stale);
    rig.visit(viewer, 0.0);
    let door = &rig.engine.actor(id("door")).unwrap().actor;
    assert_eq!(
        (door.state(), door.transform(), door.property("hp")),
        (Some(&b"door"[..]), at(12.0), Some(ValueRef::Int(3)))
    );
    assert_eq!(rig.engine.count(&Update("door".into())), 0);
}

#[test]
fn a_spawned_actor_goes_into_the_current_level_and_comes_and_goes_with_it() {
    let mut rig = Rig::new(
        village().asset("crate.mesh", 100, &["crate.paint"]).asset("crate.paint", 10, &[]).build(),
    );
    let viewer = rig.viewer(0.0);
    rig.world.spawn(actor("hud", 0.0)).unwrap();
    let level = rig.world.level("a").unwrap();
    rig.world.set_current_level(level).unwrap();
    rig.world.spawn(actor("crate", 5.0).asset("crate.mesh")).unwrap();
    rig.world.spawn(actor("lid", 1.0).parent(id("crate"))).unwrap();
    rig.settle();
    rig.engine.assert_order(&[
        Upload("crate.mesh".into()),
        Spawn("crate".into()),
        Spawn("lid".into()),
        Level("a".into(), LevelState::LoadedVisible),
    ]);

    rig.visit(viewer, NOWHERE);
    assert_eq!(
        (names(rig.world.actors()), rig.engine.count(&Release("crate.paint".into()))),
        (vec!["hud".into()], 1)
    );
    rig.visit(viewer, 0.0);
    assert_eq!(rig.engine.actor(id("lid")).unwrap().position, [6.0, 0.0, 0.0]);
    rig.world.destroy(id("crate")).unwrap();
    rig.settle();
    assert!(!rig.engine.has("lid") && rig.world.actor(id("lid")).is_none());
}

#[test]
fn a_bad_edit_is_refused_and_changes_nothing() {
    let mut rig = Rig::new(village().build());
    rig.viewer(0.0);
    rig.settle();
    let world = &mut rig.world;
    let kinds = [
        world.spawn(actor("door", 0.0)).map(drop),
        world.spawn(actor("new", f64::NAN)).map(drop),
        world.spawn(actor("new", 0.0).parent(id("nobody"))).map(drop),
        world.spawn_from("nothing", actor("new", 0.0)).map(drop),
        world.set_transform(id("door"), at(f64::INFINITY)),
        world.set_property(id("door"), "hp", f64::NAN),
        world.reparent(id("door"), Some(id("knob").into())),
        world.destroy(id("gate")),
    ]
    .map(|result| result.unwrap_err().kind());
    use ErrorKind::*;
    assert_eq!(
        kinds,
        [Duplicate, Invalid, NotFound, NotFound, Invalid, Invalid, Invalid, NotFound]
    );
    let told = rig.engine.log.len();
    rig.settle();
    assert_eq!(rig.engine.log.len(), told);
}

#[test]
fn an_actor_with_a_missing_asset_is_reported_and_its_level_goes_on() {
    let mut rig = Rig::new(village().build());
    let level = rig.world.level("a").unwrap();
    rig.world.set_current_level(level).unwrap();
    rig.world.spawn(actor("ghost", 0.0).asset("typo.mesh")).unwrap();
    rig.viewer(0.0);
    rig.settle();
    let notices: Vec<_> = rig.engine.notices().map(Notice::to_string).collect();
    assert!(notices.len() == 1 && notices[0].contains("typo.mesh"), "{notices:?}");
    assert_eq!((rig.visible(), rig.engine.has("ghost")), (vec!["a"], false));
}

#[test]
fn a_template_is_spawned_any_number_of_times() {
    let tank = LevelDef::new("tank")
        .actor(actor("hull", 0.0).asset("hull.mesh").property("aims", id("gun")))
        .actor(actor("gun", 2.0).parent(id("hull")));
    let mut rig = Rig::new(Blueprint::new().template(tank).build());
    let roots = [10.0, 20.0].map(|x| {
        let root = rig.world.new_actor_id();
        rig.world
            .spawn_from("tank", farfield::ActorDef::new(root, "tank").transform(at(x)))
            .unwrap()
    });
    rig.settle();
    for (root, x) in roots.into_iter().zip([12.0, 22.0]) {
        let hull = rig.world.actor(id("hull").in_spawn(root)).unwrap();
        let gun = hull.property("aims").and_then(ValueRef::as_actor).unwrap();
        assert_eq!(
            (hull.parent_id(), rig.engine.actor(gun).unwrap().position),
            (Some(root), [x, 0.0, 0.0])
        );
    }
    assert_eq!((rig.world.actor_count(), rig.reads_of("hull.mesh")), (6, 1));
}

/// W14
#[test]
fn an_actor_carried_out_of_its_level_survives_once() {
    let mut rig = Rig::new(village().build());
    let viewer = rig.viewer(0.0);
    rig.world.spawn(actor("player", 4.0)).unwrap();
    rig.settle();
    rig.world.reparent(id("door"), Some(id("player").into())).unwrap();
    for x in [NOWHERE, 0.0] {
        rig.visit(viewer, x);
        let knob = rig.world.actor(id("knob")).unwrap();
        assert_eq!(
            (knob.level(), knob.world_transform(), rig.engine.has("knob")),
            (WorldState::PERSISTENT, at(11.0), true)
        );
    }
    let counts = [
        Spawn("knob".into()),
        Reparent("door".into()),
        Transfer("knob".into()),
        Release("knob.mesh".into()),
        Release("a.mesh".into()),
    ];
    assert_eq!(counts.map(|event| rig.engine.count(&event)), [1, 1, 1, 0, 1]);
    assert_eq!(rig.engine.actor(id("door")).unwrap().actor.transform(), at(6.0));
}

#[test]
fn an_actor_attached_to_one_in_another_level_leaves_and_returns_with_that() {
    let mut rig = Rig::new(village().build());
    let viewer = rig.viewer(400.0);
    rig.settle();
    rig.engine.checker.excuse(id("coin"));
    rig.world.reparent(id("coin"), Some(id("gate").into())).unwrap();
    rig.visit(viewer, 0.0);
    assert!(!rig.engine.has("coin"));
    rig.visit(viewer, 1200.0);
    assert_eq!(
        (rig.visible(), rig.engine.actor(id("coin")).unwrap().position),
        (vec!["b"], [20.0, 0.0, 0.0])
    );
    rig.world.destroy(id("gate")).unwrap();
    rig.visit(viewer, 400.0);
    assert!(!rig.engine.has("coin"));
}

fn half_spawned_tree() -> Rig {
    let parts = (0..300).map(|n| actor(&format!("n{n}"), 1.0).parent(id("root")));
    let mut rig = Rig::new(
        Blueprint::new().level(tile("a", 0.0).actor(actor("root", 0.0)).actors(parts)).build(),
    );
    rig.engine.actor_cost = Duration::from_micros(100);
    rig.viewer(0.0);
    rig.run_until(|rig| rig.engine.has("n50"));
    assert_eq!(rig.state("a"), LevelState::MakingVisible);
    rig
}

/// W19
#[test]
fn the_engine_removing_a_root_while_its_level_spawns_leaves_no_orphan() {
    let mut rig = half_spawned_tree();
    let root = rig.handle("root");
    (0..300)
        .map(|n| id(&format!("n{n}")))
        .chain([id("root")])
        .for_each(|id| rig.engine.checker.excuse(id));
    rig.engine.remove(rig.world.id(), root);
    rig.world.report().destroyed(root).unwrap();
    rig.settle();
    assert_eq!(
        (rig.visible(), names(rig.world.actors()), rig.engine.actors().count()),
        (vec!["a"], vec!["a.floor".into()], 1)
    );
    assert_eq!(rig.world.stats().actors_despawned, 0, "the engine is not told of its own removal");
}

/// W19
#[test]
fn the_engine_dropping_a_whole_level_while_it_spawns_gets_it_again() {
    let mut rig = half_spawned_tree();
    for name in ["root", "a.floor"] {
        rig.engine.remove(rig.world.id(), rig.handle(name));
    }
    let level = rig.world.level("a").unwrap();
    rig.world.report().level_cleared(level);
    rig.settle();
    assert_eq!(
        (rig.visible(), rig.engine.actors().count(), rig.world.actor_count()),
        (vec!["a"], 302, 302)
    );
}

#[test]
fn a_tree_at_the_depth_limit_spawns_and_despawns() {
    let chain =
        (1..10_000).map(|n| actor(&format!("n{n}"), 0.0).parent(id(&format!("n{}", n - 1))));
    let mut rig = Rig::new(
        Blueprint::new().level(LevelDef::new("a").actor(actor("n0", 0.0)).actors(chain)).build(),
    );
    rig.viewer(0.0);
    rig.settle();
    assert_eq!(rig.world.actor_count(), 10_000);
}

#[test]
fn falling_below_the_kill_height_is_reported_once() {
    let mut rig = Rig::new(
        village().map(|map| map.settings(Settings::default().with_kill_height(-100.0))).build(),
    );
    rig.viewer(0.0);
    rig.settle();
    let coin = rig.handle("coin");
    for depth in [-99.0, -101.0, -150.0] {
        rig.world
            .report()
            .transforms([(coin, Transform::from_translation([20.0, depth, 0.0]))])
            .unwrap();
        rig.frame();
        let fell = rig.engine.notices().filter(
            |notice| matches!(notice, Notice::FellOut { actor, .. } if *actor == id("coin")),
        );
        assert_eq!(fell.count(), usize::from(depth < -100.0));
    }
}

#[test]
fn an_actor_whose_place_is_unknown_cannot_be_reparented() {
    let mut rig = Rig::new(village().build());
    let viewer = rig.viewer(0.0);
    rig.settle();
    rig.world.spawn(actor("flag", 1.0).parent(id("door"))).unwrap();
    rig.visit(viewer, NOWHERE);
    assert!(rig.world.reparent(id("flag"), None).unwrap_err().to_string().contains("not loaded"));
}

#[test]
fn a_cooked_actor_whose_id_play_has_taken_is_reported() {
    let mut rig = Rig::new(village().build());
    rig.world.spawn(farfield::ActorDef::new(id("coin"), "impostor")).unwrap();
    rig.viewer(0.0);
    rig.settle();
    let notices: Vec<_> = rig.engine.notices().collect();
    assert!(matches!(notices[..], [Notice::ActorFailed { actor, .. }] if *actor == id("coin")));
}

#[test]
fn the_engine_may_destroy_a_parent_before_it_hears_that_children_came_or_went() {
    let mut rig = Rig::new(village().build());
    rig.viewer(0.0);
    rig.settle();
    rig.world.reparent(id("knob"), None).unwrap();
    rig.world.reparent(id("coin"), Some(id("door").into())).unwrap();
    let door = rig.handle("door");
    rig.engine.remove(rig.world.id(), door);
    rig.world.report().destroyed(door).unwrap();
    rig.settle();
    assert_eq!(names(rig.engine.actors().map(|seen| seen.actor.clone())), ["a.floor", "knob"]);
    assert_eq!(names(rig.world.actors()), ["a.floor", "knob"]);
}

#[test]
fn an_update_says_whether_the_actor_was_moved() {
    let mut rig = Rig::new(village().build());
    rig.viewer(0.0);
    rig.settle();
    for moved in [false, true, false] {
        if moved {
            rig.world.set_transform(id("door"), at(30.0)).unwrap();
        }
        rig.world.set_property(id("door"), "open", true).unwrap();
        rig.frame();
        assert_eq!(rig.engine.actor(id("door")).unwrap().actor.was_moved(), moved);
    }
}

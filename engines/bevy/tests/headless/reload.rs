//! A recooked archive reaches the entities.

use bevy_ecs::prelude::*;
use bevy_farfield::prelude::*;
use bevy_transform::prelude::*;
use farfield::build::MapDef;
use farfield::{ActorDef, Notice};

use crate::components::{Health, Locked, with_doors};
use crate::rig::Rig;
use crate::worlds::*;

#[derive(Component, Clone, Debug, PartialEq)]
struct Selected;

fn yard(house: ActorDef, door: ActorDef) -> MapDef {
    let actors = [house, door.parent(id("house")), actor("well", [0.0; 3])];
    MapDef::new("yard").level(level("yard", VILLAGE, actors))
}

fn house(x: f64) -> ActorDef {
    actor("house", [x, 0.0, 0.0])
}

fn door(health: i32) -> ActorDef {
    actor("door", [0.0, 1.0, 0.0]).class("Door").property("health", health)
}

fn recook(rig: &mut Rig, pack: &Pack, map: MapDef) {
    pack.rewrite([map], []);
    let reloaded = rig.streaming().runtime_mut().reload();
    rig.run_until(|rig| {
        assert_eq!(rig.actors(), ["door", "house", "well"]);
        reloaded.result().is_some()
    });
    rig.settle();
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_changed_actor_keeps_its_entity_with_the_games_components_and_children() {
    let pack = Pack::of([yard(house(1.0), door(30))]);
    let mut rig = with_doors(Rig::new(&pack));
    let viewer = rig.enter(VILLAGE);
    let entities = ["house", "door"].map(|name| rig.edit(name).insert(Selected).id());
    rig.world().spawn((Name::new("flag"), Transform::default(), ChildOf(entities[0])));
    rig.edit("door").remove::<Locked>();
    let count = rig.entity_count();

    recook(&mut rig, &pack, yard(house(9.0), door(50)));
    assert_eq!(["house", "door"].map(|name| rig.streaming().entity(id(name))), entities.map(Some));
    assert_eq!((rig.get("door"), rig.entity_count()), (Some(Selected), count));
    assert_eq!((rig.get("door"), rig.get::<Locked>("door")), (Some(Health(50)), None));
    rig.assert_at("door", [9.0, 1.0, 0.0]);
    rig.assert_at("flag", [9.0, 0.0, 0.0]);

    rig.edit("door").insert(Health(3));
    rig.place("house", [4.0, 0.0, 0.0]);
    recook(&mut rig, &pack, yard(house(20.0), door(70)));
    for _ in 0..2 {
        assert_eq!(rig.get("door"), Some(Health(3)));
        rig.assert_at("door", [4.0, 1.0, 0.0]);
        rig.leave_and_return(viewer);
    }
}

#[test]
fn a_component_goes_and_comes_back_with_its_cooked_property() {
    let pack = Pack::of([yard(house(1.0), door(30))]);
    let mut rig = with_doors(Rig::new(&pack));
    rig.enter(VILLAGE);
    recook(&mut rig, &pack, yard(house(1.0), actor("door", [0.0; 3]).class("Door")));
    assert_eq!(rig.get::<Health>("door"), None);
    recook(&mut rig, &pack, yard(house(1.0), door(40)));
    assert_eq!(rig.get("door"), Some(Health(40)));
}

#[test]
fn an_actor_of_another_class_gets_a_new_entity_and_its_children_keep_theirs() {
    let pack = Pack::of([yard(house(1.0).class("Door"), door(30))]);
    let mut rig = with_doors(Rig::new(&pack));
    rig.enter(VILLAGE);
    let (old, door_entity, count) = (rig.named("house"), rig.named("door"), rig.entity_count());

    recook(&mut rig, &pack, yard(house(1.0).class("Ruin"), door(30)));
    let new = rig.named("house");
    assert!(new != old && rig.get::<Locked>("house").is_none());
    assert_eq!((rig.named("door"), rig.get("door")), (door_entity, Some(ChildOf(new))));
    assert_eq!(rig.entity_count(), count);
}

#[test]
fn a_broken_archive_is_named_and_the_last_good_one_stays() {
    let pack = Pack::of([yard(house(1.0), door(30))]);
    let mut rig = Rig::new(&pack);
    rig.enter(VILLAGE);
    std::fs::write(pack.beside("half"), "no archive").unwrap();
    std::fs::rename(pack.beside("half"), pack.path()).unwrap();
    let reloaded = rig.streaming().runtime_mut().reload();
    rig.run_until(|_| reloaded.result().is_some());
    rig.settle();
    rig.assert_one_error("world.pack");
    assert_eq!((rig.status(), rig.actors().len()), (Status::Ready, 3));
}

#[test]
fn a_watched_archive_reloads_by_itself() {
    let pack = Pack::of([yard(house(1.0), door(30))]);
    let plugin = FarfieldPlugin::open(pack.path());
    #[cfg(feature = "watch")]
    let plugin = plugin.watch(true);
    #[cfg(not(feature = "watch"))]
    let plugin = plugin.configure(|builder| builder.watch(true));
    let mut rig = Rig::threaded(crate::rig::minimal_app(), plugin);
    rig.watch(|notice: &StreamingNotice| matches!(notice.0, Notice::Reloaded { .. }).then_some(()));
    rig.enter(VILLAGE);
    pack.rewrite([yard(house(9.0), door(30))], []);
    rig.run_until(|rig| !rig.seen::<()>().is_empty());
    rig.assert_at("house", [9.0, 0.0, 0.0]);
}

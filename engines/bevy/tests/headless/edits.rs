//! Play: edits through farfield, and the game's own.

use bevy_ecs::prelude::*;
use bevy_farfield::{Activated, StreamedActor, Streaming, StreamingChange};
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use farfield::Change;

use crate::rig::{Archive, NOWHERE, Rig, TOWER, VILLAGE};

#[test]
fn moves_and_new_parents_reach_the_entities() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.viewer(VILLAGE);
    rig.settle();
    let [house, door, wooden_crate] = ["house", "door", "crate"].map(|name| rig.actor(name).id());

    rig.streaming().reparent(door, None).unwrap();
    rig.streaming().reparent(wooden_crate, Some(house.into())).unwrap();
    rig.settle();
    rig.assert_at("crate", [14.0, 0.0, 20.0]);
    let place = farfield::Transform::from_translation([30.0, 0.0, 0.0]);
    rig.streaming().set_transform(house, place).unwrap();
    rig.settle();
    rig.assert_at("house", [30.0, 0.0, 0.0]);
    rig.assert_at("door", [9.0, 2.0, 17.0]);
    rig.assert_at("crate", [26.0, 0.0, 0.0]);
}

#[test]
fn an_origin_shift_moves_actors_and_viewers_and_streams_nothing() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.watch(|StreamingChange(change): &StreamingChange| match change {
        Change::OriginShift(shift) => Some(shift.offset()),
        _ => None,
    });
    let viewer = rig.viewer(VILLAGE);
    rig.settle();
    rig.streaming().set_origin([4000.0, 0.0, 0.0]).unwrap();
    rig.settle();

    assert_eq!(rig.seen::<[f64; 3]>(), [[-4000.0, 0.0, 0.0]]);
    rig.assert_at("door", [-3991.0, 2.0, 17.0]);
    assert_eq!(rig.world().get::<Transform>(viewer).unwrap().translation.x, -4000.0);
    assert_eq!(rig.streaming().stats().actors_despawned, 0);
    rig.visit(viewer, TOWER - Vec3::X * 4000.0);
    rig.assert_at("tower", [1000.0, 0.0, 0.0]);
}

#[test]
fn an_actor_with_physics_is_activated_and_deactivated() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.viewer(VILLAGE);
    rig.settle();
    let mut activated = rig.world().query_filtered::<Entity, With<Activated>>();
    assert_eq!(activated.single(rig.world()).unwrap(), rig.named("crate"));

    // Beside the tower, whose level has not arrived.
    let id = rig.actor("crate").id();
    let place = farfield::Transform::from_translation([5001.0, 1.0, 0.0]);
    rig.streaming().set_transform(id, place).unwrap();
    rig.settle();
    rig.assert_at("crate", [5001.0, 1.0, 0.0]);
    assert_eq!(activated.iter(rig.world()).count(), 0);
}

#[test]
fn an_observer_can_store_state_as_its_actor_despawns() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.app.add_observer(
        |removed: On<Remove, StreamedActor>,
         actors: Query<(&StreamedActor, &Name)>,
         mut streaming: ResMut<Streaming>| {
            let (actor, name) = actors.get(removed.entity).unwrap();
            streaming.set_state(actor.handle(), name.as_bytes()).unwrap();
        },
    );
    let viewer = rig.viewer(VILLAGE);
    rig.settle();
    rig.visit(viewer, NOWHERE);
    rig.visit(viewer, VILLAGE);
    let door = rig.actor("door").handle();
    assert_eq!(rig.streaming().actor(door).unwrap().state(), Some(&b"door"[..]));
}

#[test]
fn an_entity_that_the_game_despawns_comes_back_with_its_level() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    let unwanted = |added: On<Add, StreamedActor>, names: Query<&Name>, mut commands: Commands| {
        if names.get(added.entity).unwrap().as_str() == "house" {
            commands.entity(added.entity).despawn();
        }
    };
    let observer = rig.world().add_observer(unwanted).id();
    let viewer = rig.viewer(VILLAGE);
    rig.settle();
    assert_eq!((rig.actors(), rig.counts().0), (vec!["crate".into()], 2));

    rig.world().despawn(observer);
    rig.visit(viewer, NOWHERE);
    assert_eq!(rig.counts(), (1, 0));
    rig.visit(viewer, VILLAGE);
    assert_eq!(rig.actors(), ["crate", "door", "house"]);
}

#[test]
fn an_observer_cannot_open_a_frame_within_a_frame() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.app.add_observer(|_: On<Add, StreamedActor>, mut commands: Commands| {
        commands.queue(|world: &mut World| assert!(bevy_farfield::close(world).is_none()));
    });
    rig.viewer(VILLAGE);
    rig.settle();
    assert_eq!(rig.actors(), ["crate", "door", "house"]);
}

#[test]
fn a_new_property_leaves_an_entity_where_the_game_put_it() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.viewer(VILLAGE);
    rig.settle();
    let (entity, id) = (rig.named("crate"), rig.actor("crate").id());
    rig.world().get_mut::<Transform>(entity).unwrap().translation = Vec3::X;
    rig.streaming().set_property(id, "open", true).unwrap();
    rig.settle();
    rig.assert_at("crate", [1.0, 0.0, 0.0]);
}

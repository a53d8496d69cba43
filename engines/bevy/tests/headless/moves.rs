//! Where entities are: the game's moves, farfield's, and the origin's.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_farfield::prelude::*;
use bevy_math::{DVec3, Quat, Vec3};
use bevy_transform::prelude::*;
use farfield::build::MapDef;

use crate::rig::Rig;
use crate::worlds::*;

#[test]
fn moved_transforms_survive_unloading_unless_they_are_unsaved() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(VILLAGE);
    let open = Transform::from_xyz(0.0, 1.0, 0.0).with_rotation(Quat::from_rotation_y(1.0));
    rig.edit("door").insert(open.with_scale(Vec3::splat(2.0)));
    rig.place("house", [30.0, 0.0, 0.0]);
    rig.place("well", [1.0; 3]);
    rig.edit("well").insert(UnsavedTransform);
    rig.leave_and_return(viewer);

    rig.assert_at("door", [30.0, 1.0, 0.0]);
    let door: Transform = rig.get("door").unwrap();
    assert!(door.rotation.abs_diff_eq(open.rotation, 1e-6));
    assert!(door.scale.abs_diff_eq(Vec3::splat(2.0), 1e-6));
    rig.assert_at("well", [0.0, 0.0, 8.0]);
}

#[test]
fn a_mobile_actor_keeps_its_entity_as_it_is_driven_to_another_level() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(VILLAGE);
    rig.enter(TOWER);
    let cart = rig.named("cart");
    rig.put(cart, TOWER);
    rig.visit(viewer, NOWHERE);
    assert_eq!((rig.actors(), rig.named("cart")), (vec!["cart".into(), "tower".into()], cart));
}

#[test]
fn edits_through_farfield_reach_the_entities() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.enter(VILLAGE);
    rig.streaming().reparent(id("door"), None).unwrap();
    rig.streaming().reparent(id("well"), Some(id("house").into())).unwrap();
    rig.streaming().destroy(id("cart")).unwrap();
    rig.streaming().spawn(actor("sign", [0.0, 1.0, 0.0]).parent(id("house"))).unwrap();
    rig.settle();
    let place = farfield::Transform::from_translation([30.0, 0.0, 20.0]);
    rig.streaming().set_transform(id("house"), place).unwrap();
    rig.settle();

    assert_eq!(rig.actors(), ["door", "house", "sign", "well"]);
    rig.assert_at("door", [11.0, 2.0, 23.0]);
    rig.assert_at("well", [20.0, 0.0, 8.0]);
    rig.assert_at("sign", [30.0, 1.0, 20.0]);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_new_property_leaves_an_entity_where_the_game_put_it() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.enter(VILLAGE);
    rig.place("well", [1.0, 0.0, 0.0]);
    rig.streaming().set_property(id("well"), "dry", true).unwrap();
    rig.settle();
    rig.assert_at("well", [1.0, 0.0, 0.0]);
}

#[test]
fn parents_that_the_game_changes_are_kept() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(VILLAGE);
    let cart = rig.named("cart");
    rig.edit("well").insert(ChildOf(cart));
    rig.edit("door").remove::<ChildOf>();
    rig.edit("house").despawn();
    rig.leave_and_return(viewer);

    assert_eq!(rig.actors(), ["cart", "door", "well"]);
    let cart = rig.named("cart");
    assert_eq!((rig.get("well"), rig.get::<ChildOf>("door")), (Some(ChildOf(cart)), None));
    rig.assert_at("well", [5.0, 0.0, 8.0]);
    rig.assert_at("door", [1.0, 2.0, 3.0]);
    assert_eq!(rig.errors(), []);
}

#[test]
fn an_actor_that_the_player_carries_goes_along_and_stays_where_it_is_put_down() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let (player, other) = (rig.enter(VILLAGE), rig.enter(TOWER));
    let cart = rig.edit("cart").insert(ChildOf(player)).id();
    rig.settle();
    rig.visit(player, TOWER);
    rig.world().despawn(other);
    assert_eq!((rig.actors(), rig.named("cart")), (vec!["cart".into(), "tower".into()], cart));

    rig.edit("cart").remove_parent_in_place();
    rig.visit(player, NOWHERE);
    assert!(rig.actors().is_empty());
    rig.visit(player, TOWER);
    rig.assert_at("cart", [5005.0, 0.0, 0.0]);
}

#[test]
fn an_actor_on_a_socket_of_another_is_unloaded_with_it_and_not_destroyed() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(VILLAGE);
    let house = rig.named("house");
    let socket = rig.world().spawn((Transform::from_xyz(0.0, 9.0, 0.0), ChildOf(house))).id();
    rig.edit("well").insert(ChildOf(socket));
    rig.leave_and_return(viewer);
    assert_eq!(rig.actors(), VILLAGERS);
    rig.assert_at("well", [10.0, 9.0, 28.0]);
}

#[test]
fn an_origin_shift_moves_every_root_and_streams_nothing() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.watch(|shifted: &OriginShifted| Some(shifted.offset));
    let viewer = rig.enter(VILLAGE);
    rig.world().spawn((Name::new("arrow"), Transform::from_xyz(1.0, 0.0, 0.0)));
    rig.world().spawn((Name::new("sky"), Transform::default(), Unshifted));
    let asleep = rig.world().spawn((Transform::default(), Disabled)).id();
    rig.place("well", [2.0, 0.0, 0.0]);
    rig.streaming().set_origin([4000.0, 0.0, 0.0]).unwrap();
    rig.settle();

    assert_eq!(rig.seen::<DVec3>(), [DVec3::new(-4000.0, 0.0, 0.0)]);
    rig.assert_at("door", [-3989.0, 2.0, 23.0]);
    rig.assert_at("arrow", [-3999.0, 0.0, 0.0]);
    rig.assert_at("sky", [0.0; 3]);
    assert_eq!(rig.world().get::<Transform>(asleep).unwrap().translation.x, -4000.0);
    assert_eq!(rig.streaming().stats().actors_despawned, 0);

    let [tower, village] = [TOWER, VILLAGE].map(|at| rig.streaming().to_local(at.as_dvec3()));
    rig.visit(viewer, tower);
    rig.assert_at("tower", [1000.0, 0.0, 0.0]);
    rig.visit(viewer, village);
    rig.assert_at("well", [-3998.0, 0.0, 0.0]);
}

#[test]
fn an_anchor_makes_exact_what_was_spawned_far_from_the_origin() {
    // There, an `f32` counts in whole metres.
    let far = Vec3::X * 1e7;
    let buoy = actor("buoy", [1e7 + 0.25, 0.0, 0.0]);
    let pack = Pack::of([MapDef::new("ocean").level(level("far", far, [buoy]))]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(far);
    rig.world().entity_mut(viewer).insert(OriginAnchor::default());
    rig.settle();

    rig.assert_at("buoy", [0.25, 0.0, 0.0]);
    assert_eq!(rig.world().get::<Transform>(viewer).unwrap().translation, Vec3::ZERO);
    assert_eq!(rig.streaming().to_world(Vec3::ZERO), far.as_dvec3());
    bevy_farfield::report_changes(rig.world());
    let level = rig.streaming().level("far").unwrap();
    assert!(rig.streaming().export_level(level).unwrap().is_empty(), "a shift is no move");
}

#[test]
fn a_parent_that_farfield_refuses_is_undone() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.enter(VILLAGE);
    rig.edit("cart").insert(Transform::from_scale(bevy_math::Vec3::ZERO));
    rig.settle();
    let cart = rig.named("cart");
    rig.edit("well").insert(ChildOf(cart));
    rig.settle();

    rig.assert_one_error("cannot be inverted");
    assert_eq!(rig.get::<ChildOf>("well"), None);
    rig.assert_at("well", [0.0, 0.0, 8.0]);
}

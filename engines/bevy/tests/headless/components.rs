//! The game's own components: mapped from actors, and persisted.

use bevy_app::Update;
use bevy_ecs::prelude::*;
use bevy_farfield::prelude::*;
use bevy_farfield::report_changes;
use bevy_reflect::Reflect;
use farfield::ValueRef;
use serde::{Deserialize, Serialize};

use crate::rig::Rig;
use crate::worlds::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Locked;

#[derive(Component, Clone, Debug, PartialEq)]
struct Label(String);

/// Doors are locked and have health, and both are kept.
pub fn with_doors(mut rig: Rig) -> Rig {
    rig.app.map_class("Door", |_| Locked).map_property::<Health>("health");
    rig.app.persist::<Health>("health").persist::<Locked>("locked");
    rig
}

#[test]
fn classes_tags_and_properties_become_components() {
    let pack = Pack::of([land()]);
    let mut rig = with_doors(Rig::new(&pack));
    rig.app.map_tag("old", |actor| Label(format!("old {}", actor.name())));
    rig.enter(VILLAGE);

    assert_eq!((rig.get("door"), rig.get("door")), (Some(Locked), Some(Health(30))));
    assert_eq!(rig.get("house"), Some(Label("old house".into())));
    assert_eq!((rig.get::<Locked>("house"), rig.get::<Label>("door")), (None, None));
    let properties: Properties = rig.get("door").unwrap();
    assert_eq!(properties.iter().collect::<Vec<_>>(), [("health", ValueRef::Int(30))]);
    assert!(rig.get::<Properties>("house").unwrap().is_empty());
}

#[test]
fn a_component_follows_its_property_and_no_other() {
    let pack = Pack::of([land()]);
    let mut rig = with_doors(Rig::new(&pack));
    rig.enter(VILLAGE);
    rig.edit("door").insert(Health(7));
    rig.streaming().set_property(id("door"), "colour", "red").unwrap();
    rig.frame();
    assert_eq!(rig.get::<Properties>("door").unwrap().get("colour"), Some(ValueRef::Text("red")));
    assert_eq!(rig.get("door"), Some(Health(7)));

    rig.streaming().set_property(id("door"), "health", 50.0).unwrap();
    rig.frame();
    assert_eq!(rig.get("door"), Some(Health(50)));
    rig.streaming().remove_property(id("door"), "health").unwrap();
    rig.frame();
    assert_eq!(rig.get::<Health>("door"), None);
}

#[test]
fn a_property_that_does_not_fit_its_component_is_named() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let label = |value: ValueRef<'_>| value.as_str().map(|it| Label(it.into())).ok_or("no text");
    rig.app.map_property_with("health", label);
    rig.enter(VILLAGE);
    rig.assert_one_error("\"health\" of actor \"door\"");
    assert_eq!(rig.actors(), VILLAGERS);
}

#[test]
fn what_play_inserts_changes_and_removes_survives_unloading() {
    let pack = Pack::of([land()]);
    let mut rig = with_doors(Rig::new(&pack));
    let viewer = rig.enter(VILLAGE);
    rig.edit("door").remove::<Locked>().get_mut::<Health>().unwrap().0 = 12;
    rig.edit("cart").insert((Locked, Label("not persisted".into())));
    for _ in 0..2 {
        rig.leave_and_return(viewer);
        assert_eq!((rig.get("door"), rig.get::<Locked>("door")), (Some(Health(12)), None));
        assert_eq!((rig.get("cart"), rig.get::<Label>("cart")), (Some(Locked), None));
    }
    rig.edit("door").insert(Locked);
    rig.leave_and_return(viewer);
    assert_eq!((rig.get("door"), rig.get("door")), (Some(Health(12)), Some(Locked)));
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_change_in_the_very_next_frame_counts() {
    let pack = Pack::of([land()]);
    let mut rig = with_doors(Rig::new(&pack));
    rig.app.add_systems(Update, |new: Query<&mut Health, Added<Health>>| {
        new.into_iter().for_each(|mut health| health.0 -= 1);
    });
    let viewer = rig.enter(VILLAGE);
    rig.leave_and_return(viewer);
    assert_eq!(rig.get("door"), Some(Health(28)));
}

#[test]
fn nothing_is_stored_for_what_play_has_not_touched() {
    let pack = Pack::of([land()]);
    let mut rig = with_doors(Rig::new(&pack));
    let viewer = rig.enter(VILLAGE);
    rig.place("well", [0.0, 0.0, 8.0]);
    rig.leave_and_return(viewer);
    report_changes(rig.world());
    let village = rig.streaming().level("village").unwrap();
    assert!(rig.streaming().export_level(village).unwrap().is_empty());
}

#[test]
fn values_that_json_cannot_hold_are_kept() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Odd(f32, std::collections::BTreeMap<(i32, i32), Option<()>>);

    let odd = Odd(f32::INFINITY, [((1, 2), Some(()))].into());
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.app.persist::<Odd>("odd");
    let viewer = rig.enter(VILLAGE);
    rig.edit("well").insert(odd.clone());
    rig.leave_and_return(viewer);
    assert_eq!(rig.get("well"), Some(odd));
}

#[test]
#[should_panic = "two components are persisted as \"health\""]
fn a_key_is_for_one_component() {
    bevy_app::App::new().persist::<Health>("health").persist::<Locked>("health");
}

#[test]
fn a_server_with_minimal_plugins_sends_its_changes_to_a_clients_entities() {
    let pack = Pack::of([land()]);
    let mut app = bevy_app::App::new();
    app.add_plugins((bevy_app::TaskPoolPlugin::default(), bevy_time::TimePlugin));
    let mut server = with_doors(Rig::within(app, FarfieldPlugin::open(pack.path())));
    let mut client = with_doors(Rig::new(&pack));
    server.enter(VILLAGE);
    client.enter(VILLAGE);
    server.edit("door").remove::<Locked>().insert(Health(12));
    server.place("house", [30.0, 0.0, 0.0]);
    report_changes(server.world());
    let village = server.streaming().level("village").unwrap();
    client.streaming().apply_level(&server.streaming().export_level(village).unwrap()).unwrap();
    client.settle();
    assert_eq!((client.get("door"), client.get::<Locked>("door")), (Some(Health(12)), None));
    client.assert_at("door", [31.0, 2.0, 3.0]);

    // An update with the same state leaves alone what has changed since.
    client.edit("door").insert(Health(11));
    client.streaming().set_property(id("door"), "colour", "red").unwrap();
    client.settle();
    assert_eq!(client.get("door"), Some(Health(11)));
}

#[test]
fn a_scene_can_make_the_components_that_a_game_adds() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let registry = rig.world().resource::<AppTypeRegistry>().clone();
    let (registry, anchor) = (registry.read(), OriginAnchor::within(9000.0));
    let components: [&dyn Reflect; 5] = [
        &StreamingViewer::default(),
        &anchor,
        &RequestedLevel::visible("cellar"),
        &UnsavedTransform,
        &Unshifted,
    ];
    let mut entity = rig.world().spawn(Name::new("camera"));
    for component in components {
        let class = registry.get_type_data::<ReflectComponent>(component.as_any().type_id());
        class.unwrap().insert(&mut entity, &*component.to_dynamic(), &registry);
    }
    rig.settle();
    assert_eq!(rig.get("camera"), Some(anchor));
    assert_eq!(rig.actors(), ["barrel", "cart", "door", "house", "well"]);
}

#[test]
fn a_servers_state_leaves_a_clients_other_changes_to_be_stored() {
    let pack = Pack::of([land()]);
    let (mut server, mut client) = (with_doors(Rig::new(&pack)), with_doors(Rig::new(&pack)));
    server.enter(VILLAGE);
    let viewer = client.enter(VILLAGE);
    server.edit("door").remove::<Locked>();
    client.edit("door").insert(Health(7));
    report_changes(server.world());
    let village = server.streaming().level("village").unwrap();
    client.streaming().apply_level(&server.streaming().export_level(village).unwrap()).unwrap();
    client.settle();
    client.leave_and_return(viewer);
    assert_eq!((client.get("door"), client.get::<Locked>("door")), (Some(Health(7)), None));
}

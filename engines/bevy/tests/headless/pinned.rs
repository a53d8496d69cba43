//! Components that a release saved come back in every later one, whatever RON has done meanwhile.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_farfield::prelude::*;
use bevy_farfield::snapshot;
use farfield::build::MapDef;
use farfield::{Save, Value};
use serde::{Deserialize, Serialize};

use crate::components::{Health, Locked, with_doors};
use crate::rig::Rig;
use crate::worlds::{Pack, VILLAGE, actor, id, level};

/// It never changes.
const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1.save");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Item {
    Key,
    Coins(u64),
    Rope(i8, f64),
    Sword { sharp: bool },
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Chest {
    label: String,
    weights: [f32; 3],
    slots: Vec<Option<Item>>,
    marks: BTreeMap<i32, (char, ())>,
    lock: Locked,
    seal: std::ffi::CString,
}

/// With each of serde's types; a `CString` is its bytes.
fn chest() -> Chest {
    let items =
        [Item::Key, Item::Coins(u64::MAX), Item::Rope(-8, 0.1), Item::Sword { sharp: true }];
    Chest {
        label: "\"Änn's\"\n\\".into(),
        weights: [1.0, -1e-20, f32::INFINITY],
        slots: items.into_iter().map(Some).chain([None]).collect(),
        marks: [(-1, ('\'', ())), (2, ('ß', ()))].into(),
        lock: Locked,
        seal: c"a\xff".into(),
    }
}

fn hall() -> Pack {
    let door = |name| actor(name, [0.0; 3]).class("Door").property("health", 30);
    Pack::of([MapDef::new("hall").level(level("room", VILLAGE, ["front", "back"].map(door)))])
}

fn rig(pack: &Pack) -> Rig {
    let mut rig = with_doors(Rig::new(pack));
    rig.app.persist::<Chest>("chest");
    rig.enter(VILLAGE);
    rig
}

#[test]
fn the_components_in_a_save_of_version_1_come_back() {
    let pack = hall();
    let mut rig = rig(&pack);
    rig.streaming().restore(&Save::read_file(VERSION_1).unwrap());
    rig.settle();
    assert_eq!((rig.get("front"), rig.get::<Locked>("front")), (Some(Health(12)), None));
    assert_eq!((rig.get("back"), rig.get("back")), (Some(Health(30)), Some(Locked)));
    assert_eq!((rig.get::<Chest>("front"), rig.get("back")), (None, Some(chest())));
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_component_that_a_newer_release_stored_is_reported_and_not_taken_as_removed() {
    let pack = hall();
    let mut rig = rig(&pack);
    let state = Value::Map([("health".into(), Value::Bytes(vec![12]))].into()).to_bytes().unwrap();
    rig.streaming().set_state(id("front"), &state).unwrap();
    let save = snapshot(rig.world()).unwrap();
    rig.streaming().restore(&save);
    rig.settle();
    rig.assert_one_error("newer farfield");
    assert_eq!(rig.get("front"), Some(Health(30)));
}

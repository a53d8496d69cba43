//! `farfield patch`, and mounting what it writes.

use farfield_world::World;
use farfield_world::build::MapDef;
use serde_json::{Value, json};

use crate::support::{Desk, road};

/// Writes `old.pack`, `new.pack` and `fix.pack`. The new road is shorter, and a map takes another's
/// place.
fn desk() -> Desk {
    let desk = Desk::new();
    let save = |maps: [MapDef; 2], name| {
        desk.write_maps(maps);
        std::fs::rename(desk.path("world.pack"), desk.path(name)).unwrap();
    };
    save([road("road", 6, 300.0), road("lane", 1, 300.0)], "old.pack");
    save([road("road", 4, 250.0), road("alley", 2, 300.0)], "new.pack");
    desk.run("patch old.pack new.pack -o fix.pack").succeeded().printed(&["fix.pack", "removed"]);
    desk
}

#[test]
fn the_old_archive_with_the_patch_inspects_as_the_new() {
    let desk = desk();
    let [patched, new] = ["old.pack --patch fix.pack", "new.pack"].map(|packs| {
        let mut all = desk.json(&format!("inspect {packs} --verify --list --actors actors.jsonl"));
        (all["content_id"], all["file_bytes"]) = (Value::Null, Value::Null);
        (all, desk.lines("actors.jsonl"))
    });
    assert_eq!(patched, new);
    assert_eq!(new.0["maps"], json!(["road", "alley"]));
    let alone = desk.json("inspect fix.pack --verify");
    assert_eq!([&alone["is_patch"], &alone["levels"]], [&json!(true), &json!(0)]);
    assert!(alone["kinds"]["deleted"]["packages"].as_u64() >= Some(4));
}

#[test]
fn the_old_archive_with_the_patch_flies_as_the_new() {
    let desk = desk();
    for map in ["road", "alley"] {
        let [patched, new] = ["old.pack --patch fix.pack", "new.pack"].map(|packs| {
            let route = "--teleport --at 0,0,0 --at 750,0,0 --at 1500,0,0 --events events.jsonl";
            desk.run(&format!("fly {packs} --map {map} {route}")).succeeded();
            let events = desk.lines("events.jsonl").into_iter().filter(|it| it["kind"] != "state");
            let unframed = |mut event: Value| {
                event["frame"].take();
                event.to_string()
            };
            let mut events: Vec<String> = events.map(unframed).collect();
            events.sort();
            events
        });
        assert!(new.iter().any(|event| event.contains("house0")));
        assert_eq!(patched, new);
    }
    desk.run("fly old.pack --patch fix.pack --map lane").failed(1, &["lane", "alley"]);
    desk.run("fly fix.pack").failed(1, &["fix.pack", "--patch"]);
}

#[test]
fn a_world_opens_with_a_patch_over_its_own_base_alone() {
    let desk = desk();
    let open =
        |base, map| World::builder().map(map).patch(desk.path("fix.pack")).open(desk.path(base));
    open("old.pack", "alley").unwrap();
    open("old.pack", "lane").unwrap_err();
    let error = open("new.pack", "road").unwrap_err().to_string();
    assert!(error.contains("fix.pack") && error.contains("content id"), "{error}");
    for command in ["inspect", "fly"] {
        desk.run(&format!("{command} new.pack --patch fix.pack"))
            .failed(1, &["fix.pack", "content id"]);
    }
}

#[test]
fn one_edit_makes_a_small_patch() {
    let desk = Desk::new();
    let cook = |output: &str, lift: f64| {
        desk.write_scene(|scene| {
            let node = |n: u32| {
                let place = [f64::from(n % 20), 0.0, f64::from(n / 20)].map(|at| at * 150.0);
                json!({"name": n.to_string(), "mesh": 0, "translation": place, "scale": [30, 30, 30]})
            };
            scene["nodes"] = (0..400).map(node).collect();
            scene["scenes"][0]["nodes"] = (0..400).collect();
            scene["nodes"][77]["translation"][1] = lift.into();
        });
        desk.run(&format!("cook street.gltf -o {output}")).succeeded();
    };
    cook("old.pack", 0.0);
    cook("new.pack", 2.0);
    let patch = desk.json("patch old.pack new.pack -o fix.pack");
    let number = |key: &str| patch[key].as_u64().unwrap();
    assert!(
        (2..25).contains(&(number("changed") + number("added") + number("removed"))),
        "{patch}"
    );
    assert!(number("file_bytes") * 8 < number("new_file_bytes"), "{patch}");
}

#[test]
fn bad_input_is_named_and_no_input_is_replaced() {
    let desk = desk();
    let before = ["old.pack", "new.pack", "fix.pack"].map(|name| desk.read(name));
    desk.write("cut.pack", &before[1][..900]);
    desk.run("patch old.pack new.pack -o old.pack").failed(1, &["old.pack", "is the input"]);
    desk.run("patch old.pack new.pack -o ./new.pack").failed(1, &["new.pack", "is the input"]);
    desk.run("patch old.pack cut.pack -o fix.pack").failed(1, &["cut.pack", "cut short"]);
    desk.run("patch none.pack new.pack -o fix.pack").failed(1, &["none.pack"]);
    desk.run("patch fix.pack new.pack -o more.pack").failed(1, &["fix.pack", "whole archives"]);
    desk.run("inspect old.pack --patch fix.pack --actors fix.pack").failed(1, &["is the input"]);
    assert!(["old.pack", "new.pack", "fix.pack"].map(|name| desk.read(name)) == before);
}

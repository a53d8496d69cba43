use farfield_world::build::{LevelDef, MapDef};
use farfield_world::{ActorDef, ActorId};
use serde_json::json;

use crate::support::{Desk, Ran, road};

fn with_road() -> Desk {
    let desk = Desk::new();
    desk.write_maps([road("road", 3, 1000.0)]);
    desk
}

#[test]
fn an_actor_record_has_every_key() {
    let desk = Desk::new();
    desk.write_scene(|_| {});
    desk.run("cook street.gltf -o street.pack").succeeded();
    let summary = desk.json("inspect street.pack --actors actors.jsonl");
    let records = desk.lines("actors.jsonl");
    assert_eq!(summary["actors"], records.len());
    let west = json!({
        "id": ActorId::from_name("west").to_string(), "name": "west", "map": "street",
        "class": "", "tags": [], "assets": ["models/street/east"],
        "level": "c-3_0", "detail": 0, "triangles": 1, "properties": {"hp": 7},
        "bounds": {"min": [-300.0, 0.0, 0.0], "max": [-299.0, 1.0, 0.0]},
    });
    assert!(records.contains(&west), "{records:#?}");
}

#[test]
fn a_stand_in_has_its_detail_and_every_kind_of_property_is_json() {
    let sign = ActorDef::new(ActorId::from_bits(1), "sign")
        .property("raw", vec![0u8, 0xab])
        .property("to", ActorId::from_bits(2))
        .property("tint", [0.5, 1.0]);
    let far = LevelDef::new("far").stands_in_for("near").actor(sign);
    let desk = Desk::new();
    desk.write_maps([MapDef::new("hill").level(LevelDef::new("near")).level(far)]);
    let record = desk.run("inspect world.pack --actors -").succeeded().json();
    assert_eq!((&record["detail"], &record["bounds"]), (&json!(1), &json!(null)));
    let properties = json!({"raw": "00ab", "to": "0000000000000002", "tint": [0.5, 1.0]});
    assert_eq!(record["properties"], properties);
}

#[test]
fn records_show_what_a_scene_has_authored() {
    let desk = Desk::new();
    desk.write_scene(|scene| {
        let nodes = &mut scene["nodes"];
        nodes[0]["extras"] = json!({"level": "cellar", "class": "Cask", "tags": "old, oak"});
        nodes[1] = json!({"name": "stairs", "extras": {"volume": "cellar"}});
        nodes[2]["extras"] = json!({"level": "fair", "layer": "summer", "range": 80});
    });
    desk.run("cook street.gltf -o street.pack").succeeded();
    let summary = desk.json("inspect street.pack --levels levels.jsonl --actors actors.jsonl");
    let find =
        |file, name: &str| desk.lines(file).into_iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(summary["levels"], desk.lines("levels.jsonl").len());
    let cellar = json!({
        "name": "cellar", "map": "street", "load": "manual", "range": null, "layers": [],
        "volumes": ["stairs"], "detail": 0, "stand_in": null, "actors": 1,
        "bounds": {"min": [-300.0, 0.0, 0.0], "max": [-299.0, 1.0, 0.0]},
    });
    assert_eq!(find("levels.jsonl", "cellar"), cellar);
    let (fair, cask) = (find("levels.jsonl", "fair"), find("actors.jsonl", "west"));
    assert_eq!(
        json!([fair["load"], fair["range"], fair["layers"]]),
        json!(["range", 80.0, ["summer"]])
    );
    assert_eq!(find("levels.jsonl", "persistent")["load"], "always");
    assert_eq!(json!([cask["class"], cask["tags"]]), json!(["Cask", ["old", "oak"]]));
    desk.run("inspect street.pack --levels - --actors -").failed(2, &["a file each"]);
}

#[test]
fn the_summary_lists_maps_and_kinds() {
    let desk = Desk::new();
    desk.write_maps([road("north", 2, 10.0), road("east", 1, 10.0)]);
    let summary = desk.json("inspect world.pack");
    assert_eq!(summary["maps"], json!(["north", "east"]));
    assert_eq!(summary["kinds"]["BLOB"]["decoded_bytes"], 400_000);
    assert_eq!(summary["file_bytes"], desk.read("world.pack").len());
    let ran = desk.run("inspect world.pack --verify").succeeded();
    ran.printed(&["north, east", "BLOB", "4 packages", "verified"]);
}

#[test]
fn verify_finds_damage_that_a_summary_does_not_read() {
    let desk = with_road();
    desk.corrupt("house1");
    desk.run("inspect world.pack").succeeded();
    desk.run("inspect world.pack --verify").failed(1, &["world.pack", "house1", "corrupt"]);
}

#[test]
fn a_missing_cut_or_wrong_file_is_named_and_earlier_records_stay() {
    let desk = with_road();
    desk.write("cut.pack", &desk.read("world.pack")[..5000]);
    desk.write("notes.txt", "some words ".repeat(100));
    desk.write("empty.pack", "");
    desk.write("folder/file", "");
    desk.write("actors.jsonl", "earlier");
    let listing = desk.listing(".");
    for input in ["missing.pack", "cut.pack", "notes.txt", "empty.pack", "folder"] {
        desk.run(&format!("inspect {input} --actors actors.jsonl")).failed(1, &[input]);
        assert_eq!((&*desk.read("actors.jsonl"), &desk.listing(".")), (&b"earlier"[..], &listing));
    }
}

#[test]
fn records_never_replace_the_archive_or_share_standard_output_with_json() {
    let desk = with_road();
    std::fs::hard_link(desk.path("world.pack"), desk.path("alias")).unwrap();
    for output in ["world.pack", "alias"] {
        desk.run(&format!("inspect world.pack --actors {output}")).failed(1, &["is the input"]);
    }
    desk.run("inspect world.pack --actors - --json").failed(2, &["--actors", "--json"]);
    desk.run("inspect world.pack --actors nowhere/a").failed(1, &["nowhere/a", "cannot write"]);
    desk.run("inspect world.pack --verify").succeeded();
}

#[test]
fn text_replaces_no_other_archive_and_no_scene() {
    let desk = with_road();
    let archive = desk.read("world.pack");
    let files = [("other.pack", &archive[..]), ("town.GLTF", b"{}"), ("a.blend", b"BLENDER\0")];
    for (name, bytes) in files {
        std::fs::write(desk.path(name), bytes).unwrap();
        for command in ["inspect --actors", "inspect --levels", "budget --report", "fly --events"] {
            desk.run(&format!("{command} {name} world.pack")).failed(1, &[name, "left alone"]);
            assert_eq!(desk.read(name), bytes);
        }
    }
    std::fs::write(desk.path("levels.jsonl"), "earlier").unwrap();
    desk.run("inspect --levels levels.jsonl world.pack").succeeded();
    assert!(desk.read("levels.jsonl").starts_with(b"{"));
}

#[test]
fn a_closed_pipe_is_an_error_and_no_panic() {
    let desk = with_road();
    for line in ["inspect world.pack", "inspect world.pack --actors -"] {
        let (_, closed) = std::io::pipe().unwrap();
        let ran = Ran::from(desk.command(line).stdout(closed).output().unwrap());
        ran.failed(1, &["standard output", "cannot write"]);
    }
    let (_, closed) = std::io::pipe().unwrap();
    assert_eq!(desk.command("inspect gone").stderr(closed).status().unwrap().code(), Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named() {
    with_road().run("inspect world.pack --actors /dev/full").failed(1, &["/dev/full", "No space"]);
}

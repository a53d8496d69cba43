//! Tiled maps, cooked and flown.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::events::Flown;
use crate::support::{Desk, Ran};

fn samples() -> PathBuf {
    let data = std::env::var_os("FARFIELD_DATA").expect("FARFIELD_DATA names the data folder");
    Path::new(&data).join("tiled")
}

fn maps_and_worlds(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| maps_and_worlds(entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "tmx" || it == "world") => vec![path],
        Err(_) => Vec::new(),
    }
}

fn cook(desk: &Desk, input: &Path) -> Value {
    Ran::from(desk.command("cook -o map.pack --json --strict").arg(input).output().unwrap())
        .succeeded()
        .json()
}

#[test]
fn a_flag_says_how_many_pixels_make_a_metre() {
    let desk = Desk::new();
    desk.write("map.tmx", r#"<map width="10" height="5" tilewidth="16" tileheight="16"/>"#);
    let far =
        |flags| desk.json(&format!("cook map.tmx -o map.pack{flags}"))["bounds"]["max"].clone();
    assert_eq!(far(""), json!([10.0, 0.0, 5.0]));
    assert_eq!(far(" --pixels-per-metre 1"), json!([160.0, 0.0, 80.0]));
    desk.run("cook map.tmx -o map.pack --pixels-per-metre 0").failed(2, &["--pixels-per-metre"]);
    desk.write("other.tsx", "<tileset/>");
    desk.run("cook map.tmx -o other.tsx").failed(1, &["not an archive"]);
}

#[test]
#[ignore = "needs FARFIELD_DATA"]
fn every_map_and_world_cooks_and_flies() {
    let inputs = maps_and_worlds(samples());
    assert!(!inputs.is_empty());
    for input in inputs {
        println!("{}", input.display());
        let desk = Desk::new();
        let cooked = cook(&desk, &input);
        let flown = Flown::new(&desk, "map.pack", "--teleport");
        assert_eq!([flown.number("levels_failed"), flown.number("shortfall_bytes")], [0, 0]);
        let seen: BTreeSet<_> = flown.stops.iter().flatten().collect();
        assert!(cooked["triangles"].as_u64().unwrap() > 0 && seen.len() > 1, "{cooked}");
    }
}

#[test]
#[ignore = "needs FARFIELD_DATA"]
fn a_world_loads_only_what_is_near() {
    let desk = Desk::new();
    let cooked = cook(&desk, &samples().join("tuxemon/maps/normal.world"));
    let flown = Flown::new(&desk, "map.pack", "--at 90,0,30 --at 127,0,-260 --teleport");
    assert!(flown.stops[0].intersection(&flown.stops[1]).eq(["persistent"]));
    for (stop, at) in flown.stops.iter().zip([[90.0, 0.0, 30.0], [127.0, 0.0, -260.0]]) {
        let mut triangles = 0;
        for actor in desk.lines("actors.jsonl").iter().filter(|it| !it["bounds"].is_null()) {
            let corner = |key| serde_json::from_value(actor["bounds"][key].clone()).unwrap();
            let distance =
                farfield_streaming::Aabb::new(corner("min"), corner("max")).distance_to(at);
            let is_visible = stop.contains(actor["level"].as_str().unwrap());
            assert!(is_visible || distance > 31.9, "{actor}");
            triangles += if is_visible { actor["triangles"].as_u64().unwrap() } else { 0 };
        }
        println!("{triangles} of {} triangles", cooked["triangles"]);
        assert!(triangles > 0 && triangles * 3 < cooked["triangles"].as_u64().unwrap());
    }
}

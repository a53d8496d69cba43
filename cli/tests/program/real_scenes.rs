//! Real scenes, from the folder that `FARFIELD_DATA` names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::events::Flown;
use crate::support::{Desk, Ran};

fn data() -> PathBuf {
    std::env::var_os("FARFIELD_DATA").expect("FARFIELD_DATA names the data folder").into()
}

fn cook(desk: &Desk, scene: &Path) -> Ran {
    desk.command("cook -o scene.pack --json").arg(scene).output().unwrap().into()
}

/// The actors that the last flight's archive has outside its stand-ins.
fn in_full_detail(desk: &Desk) -> Vec<Value> {
    desk.lines("actors.jsonl").into_iter().filter(|actor| actor["detail"] == 0).collect()
}

fn levels_of(actors: &[Value]) -> BTreeSet<&str> {
    actors.iter().map(|actor| actor["level"].as_str().unwrap()).collect()
}

fn corner(bounds: &Value, key: &str) -> [f64; 3] {
    serde_json::from_value(bounds[key].clone()).unwrap()
}

fn assert_bounds(found: &Value, expected: &Value) {
    let (file, given) = (&expected["file"], &expected["bounds"]);
    let (min, max) = (corner(given, "min"), corner(given, "max"));
    let tolerance = 1e-5 * (0..3).map(|axis| max[axis] - min[axis]).fold(1.0, f64::max);
    for axis in 0..3 {
        let inside =
            [corner(found, "min")[axis] - min[axis], max[axis] - corner(found, "max")[axis]];
        let exact = expected["bounds_source"] == "vertices";
        let fits = inside.iter().all(|&by| by >= -tolerance && (!exact || by <= tolerance));
        assert!(fits, "{file}: {found} against {given}");
    }
}

#[test]
#[ignore = "needs FARFIELD_DATA"]
fn every_scene_cooks_to_its_triangles_and_bounds_and_flies() {
    let list = std::fs::read_to_string(data().join("expected.jsonl")).unwrap();
    let mut cooked = 0;
    for expected in list.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (desk, file) = (Desk::new(), expected["file"].as_str().unwrap());
        println!("{file}");
        let ran = cook(&desk, &data().join(file));
        let inspected = desk.json("inspect scene.pack --verify");
        for summary in [&ran.succeeded().json(), &inspected] {
            assert_eq!(summary["triangles"], expected["placed_triangles"], "{file}");
            assert_bounds(&summary["bounds"], &expected);
        }
        let flown = Flown::new(&desk, "scene.pack", "--speed 2000");
        assert_eq!([flown.number("levels_failed"), flown.number("shortfall_bytes")], [0, 0]);
        let seen: BTreeSet<_> = flown.stops.iter().flatten().map(String::as_str).collect();
        let actors = in_full_detail(&desk);
        assert!(levels_of(&actors).is_subset(&seen), "{file}: the tour missed a level");
        let triangles: u64 = actors.iter().map(|actor| actor["triangles"].as_u64().unwrap()).sum();
        assert_eq!(expected["placed_triangles"], triangles, "{file}");
        cooked += 1;
    }
    assert!(cooked > 0);
}

fn scenes_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let scenes = paths.flat_map(|path| if path.is_dir() { scenes_in(&path) } else { vec![path] });
    scenes.filter(|path| path.extension().is_some_and(|it| it == "gltf" || it == "glb")).collect()
}

#[test]
#[ignore = "needs FARFIELD_DATA"]
fn the_scenes_with_no_expected_figures_cook_and_fly_too() {
    let (desk, list) =
        (Desk::new(), std::fs::read_to_string(data().join("expected.jsonl")).unwrap());
    let mut scenes = scenes_in(&data());
    for expected in list.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        scenes.retain(|scene| *scene != data().join(expected["file"].as_str().unwrap()));
    }
    assert!(!scenes.is_empty());
    for scene in scenes {
        assert_ne!(cook(&desk, &scene).succeeded().json()["triangles"], 0, "{scene:?}");
        let flown = desk.json("fly scene.pack --at 0,0,0");
        assert!(flown["levels_failed"] == 0 && flown["levels_loaded"] != 0, "{scene:?}");
    }
}

#[test]
#[ignore = "needs FARFIELD_DATA"]
fn block_compression_shrinks_a_textured_scene_to_a_quarter_or_an_eighth() {
    let desk = Desk::new();
    let bytes = |format: &str| {
        let mut command = desk.command(&format!("cook -o scene.pack --json --textures {format}"));
        let ran = Ran::from(command.arg(data().join("kit/bench.gltf")).output().unwrap());
        ran.succeeded().json()["decoded_bytes"].as_f64().unwrap()
    };
    let plain = bytes("rgba");
    assert_eq!(["bc7", "BC1"].map(|format| (plain / bytes(format)).round()), [4.0, 8.0]);
}

#[test]
#[ignore = "needs FARFIELD_DATA and python3"]
fn a_two_kilometre_city_cooks_and_streams_only_what_is_near() {
    let desk = Desk::new();
    let mut script = Command::new("python3");
    script.arg(data().join("../tools/make_city.py")).arg(desk.path("city")).arg("2");
    let totals = Ran::from(script.output().unwrap()).succeeded().json();
    let cooked = cook(&desk, &desk.path("city/city.gltf")).succeeded().json();
    assert_eq!(cooked["triangles"], totals["triangles"]);

    let flown = Flown::new(&desk, "scene.pack", "--at -900,2,-900 --at 900,2,900 --speed 1000");
    assert_eq!([flown.number("levels_failed"), flown.number("shortfall_bytes")], [0, 0]);
    let actors = in_full_detail(&desk);
    let levels = levels_of(&actors);
    let at_first = flown.stops[0].iter().filter(|level| levels.contains(level.as_str()));
    assert!(at_first.count() * 4 < levels.len());
    for actor in actors.iter().filter(|actor| !actor["bounds"].is_null()) {
        let [min, max] = ["min", "max"].map(|key| corner(&actor["bounds"], key));
        let bounds = farfield_streaming::Aabb::new(min, max);
        for (stop, at) in flown.stops.iter().zip([-900.0, 900.0]) {
            let near = bounds.distance_to([at, 2.0, at]) < 499.0;
            assert!(!near || stop.contains(actor["level"].as_str().unwrap()), "{actor}");
        }
    }
}

//! Real files, from the folder that `FARFIELD_DATA` names.

use std::fs;
use std::path::PathBuf;

use farfield_cook::Cooker;
use farfield_streaming::Aabb;
use serde_json::Value;

use crate::support::*;

pub fn data() -> PathBuf {
    std::env::var_os("FARFIELD_DATA").expect("FARFIELD_DATA names the folder of sample data").into()
}

#[test]
#[ignore = "needs FARFIELD_DATA"]
fn every_sample_cooks_to_its_triangles_and_bounds() {
    let lines = fs::read_to_string(data().join("expected.jsonl")).unwrap();
    assert!(!lines.is_empty());
    for line in lines.lines() {
        let expected: Value = serde_json::from_str(line).unwrap();
        let file = expected["file"].as_str().unwrap();
        let summary = Project::new().cook_file(&data().join(file)).unwrap().summary;
        println!("{file}: {:?}", summary.warnings());
        assert_eq!(summary.triangles(), expected["placed_triangles"], "{file}");
        let corner = |key: &str| serde_json::from_value(expected["bounds"][key].clone()).unwrap();
        if expected["bounds_source"] == "vertices" {
            assert_box(summary.bounds(), corner("min"), corner("max"));
        } else {
            // Boxes that were rotated, and so lie around the exact one.
            let (exact, loose) =
                (summary.bounds().unwrap(), Aabb::new(corner("min"), corner("max")));
            assert_box(Some(loose.union(exact)), loose.min(), loose.max());
            assert!((0..3).all(|axis| exact.size()[axis] > loose.size()[axis] / 2.0), "{file}");
        }
    }
}

#[test]
#[ignore = "needs FARFIELD_DATA"]
fn the_whole_kit_cooks_strictly_and_shares_its_texture() {
    let project = Project::with(Cooker::new().strict(true));
    let paths = fs::read_dir(data().join("kit")).unwrap().map(|entry| entry.unwrap().path());
    let (mut world, mut total) = (String::from("[[maps]]\nname = 'kit'\n"), 0);
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "gltf")) {
        let json: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let item = |list: &str, index: &Value| &json[list][index.as_u64().unwrap() as usize];
        let meshes =
            json["nodes"].as_array().unwrap().iter().map(|node| item("meshes", &node["mesh"]));
        let primitives = meshes.flat_map(|mesh| mesh["primitives"].as_array().unwrap());
        let triangles: u64 = primitives
            .map(|it| item("accessors", &it["indices"])["count"].as_u64().unwrap() / 3)
            .sum();
        assert_eq!(project.cook_file(&path).unwrap().summary.triangles(), triangles, "{path:?}");
        world += &format!("[[maps.levels]]\nfile = '{}'\n", path.display());
        total += triangles;
    }
    let all = project.cook_file(&project.write("world.toml", world)).unwrap();
    assert_eq!(
        (all.summary.triangles(), all.packages(farfield_content::TEXTURE_KIND).len()),
        (total, 1)
    );
}

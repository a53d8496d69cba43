//! The actors that a recook loses.

use farfield_cook::{CookError, Cooker};
use farfield_loader::ArchiveWriter;
use farfield_world::ActorId;
use serde_json::{Value, json};

use crate::support::{Gltf, Project};

/// Cooks to `out.pack`, and gives the map and name of each actor that `previous` has and it lacks.
fn vanished(project: &Project, input: &str, previous: &str) -> Result<Vec<String>, CookError> {
    let cooker = Cooker::new().previous(project.path(previous));
    let report = cooker.cook_with_report(&project.path(input), &project.path("out.pack"))?;
    let all = report.vanished().unwrap().iter();
    Ok(all.map(|actor| format!("{}: {}", actor.map(), actor.name())).collect())
}

fn node(name: &str, x: f64) -> Value {
    json!({"name": name, "mesh": 0, "translation": [x, 0, 0], "scale": [20, 20, 20]})
}

#[test]
fn a_deleted_or_renamed_actor_vanishes_but_one_that_moves_does_not() {
    let project = Project::new();
    let mut chest = node("chest", 5000.0);
    chest["extras"] = json!({"id": "loot"});
    let before = [node("well", 0.0), node("inn", 900.0), node("mill", 2000.0), chest];
    project.write("town.glb", Gltf::of(json!(before)).glb());
    assert_eq!(vanished(&project, "town.glb", "out.pack").unwrap(), [""; 0]);
    std::fs::copy(project.path("out.pack"), project.path("v1.pack")).unwrap();

    // The proxies of the far cells go too, and are no loss.
    project.write("town.glb", Gltf::of(json!([node("well", 300.0), node("Inn", 0.0)])).glb());
    let lost = ["town: chest", "town: inn", "town: mill"];
    assert_eq!(vanished(&project, "town.glb", "out.pack").unwrap(), lost);
    assert_eq!(vanished(&project, "town.glb", "out.pack").unwrap(), [""; 0]);

    let cooker = Cooker::new().previous(project.path("v1.pack"));
    let report = cooker.cook_with_report(&project.path("town.glb"), &project.path("out.pack"));
    assert_eq!(report.unwrap().vanished().unwrap()[0].id(), ActorId::from_key("loot"));
}

#[test]
fn each_map_is_compared_with_itself() {
    let project = Project::new();
    for name in ["town.glb", "city.glb"] {
        project.write(name, Gltf::of(json!([node("well", 0.0)])).glb());
    }
    vanished(&project, "town.glb", "out.pack").unwrap();
    assert_eq!(vanished(&project, "city.glb", "out.pack").unwrap(), ["town: well"]);
}

#[test]
fn a_previous_archive_that_is_none_fails_before_the_output_is_touched() {
    let project = Project::new();
    project.write("town.glb", Gltf::of(json!([node("well", 0.0)])).glb());
    project.write("out.pack", "earlier");
    ArchiveWriter::create(project.path("files.pack")).unwrap().finish().unwrap();
    for previous in ["missing.pack", "town.glb", "files.pack", "out.pack"] {
        let error = vanished(&project, "town.glb", previous).unwrap_err();
        assert!(error.to_string().contains(previous), "{error}");
        assert_eq!(std::fs::read(project.path("out.pack")).unwrap(), b"earlier");
    }
}

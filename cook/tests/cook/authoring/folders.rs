use farfield_cook::Cooker;

use super::*;

fn rock(x: f64) -> Vec<u8> {
    Gltf::of(json!([thing("rock", x, 5.0, json!({}))])).glb()
}

#[test]
fn a_folder_is_one_map_with_every_scene_in_place() {
    let project = Project::new();
    project.write("isle/north.GLB", rock(0.0));
    project.write("isle/deep/er/south.glb", rock(300.0));
    project.write("isle/.trash/old.glb", rock(-900.0));
    project.write("isle/notes.jsonl", "no scene");
    let before = project.cook_file(&project.path("isle")).unwrap();
    assert_eq!((before.map().name(), before.ids().len()), ("isle", 2));
    assert_box(before.summary.bounds(), [0.0; 3], [305.0, 5.0, 5.0]);
    assert_eq!(project.cook_file(&project.path("isle/deep/../.")).unwrap().bytes, before.bytes);

    project.write("isle/aaa.glb", rock(100.0));
    let after = project.cook_file(&project.path("isle")).unwrap();
    assert!(after.ids().len() == 3 && after.ids().is_superset(&before.ids()));
}

#[cfg(target_os = "linux")]
#[test]
fn scenes_and_folders_whose_names_are_no_unicode_are_cooked() {
    use std::os::unix::ffi::OsStrExt;
    let project = Project::new();
    project.write("isle/north.glb", rock(0.0));
    let file = project.path("isle").join(std::ffi::OsStr::from_bytes(b"caf\xe9/th\xe9.glb"));
    std::fs::create_dir(file.parent().unwrap()).unwrap();
    std::fs::write(file, rock(300.0)).unwrap();
    assert_eq!(project.cook_file(&project.path("isle")).unwrap().ids().len(), 2);
}

#[test]
fn a_folder_follows_its_world_toml_which_may_name_folders_and_manifests() {
    let project = Project::new();
    project.write("game/rocks/a.glb", rock(0.0));
    project.write("game/rocks/b.glb", rock(10.0));
    project.write("game/own/Camp.JSONL", r#"{"id": "tent", "translation": [1, 0, 0]}"#);
    let world = "[[maps]]\nname = 'm'\n[[maps.scenes]]\nfile = 'own/camp.jsonl'\n\
        [[maps.levels]]\nfile = 'rocks'\ntranslation = [1000, 0, 0]\n";
    project.write("game/World.toml", world);
    let cooked = project.cook_file(&project.path("game")).unwrap();
    assert_eq!(cooked.actors.iter().filter(|actor| actor.level == "rocks").count(), 2);
    assert_box(cooked.summary.bounds(), [1000.0, 0.0, 0.0], [1015.0, 5.0, 5.0]);
    assert_eq!(cooked.actor("tent").level, "c0_0");
}

#[test]
fn a_folder_with_no_scene_or_with_one_twice_is_refused() {
    let project = Project::new();
    project.write("isle/notes.txt", "");
    refused(project.cook_file(&project.path("isle")), &["isle", "no .gltf or .glb"]);
    project.write("isle/a.glb", rock(0.0));
    project.write("isle/a.gltf", rock(0.0));
    refused(project.cook_file(&project.path("isle")), &["a.glb", "a.gltf", "same scene"]);
}

#[test]
fn scale_turns_files_into_metres_and_leaves_ids_and_ranges_alone() {
    let gltf = Gltf::of(json!([thing("rock", 30_000.0, 500.0, json!({"range": 70})), {"mesh": 0}]));
    let project = Project::with(Cooker::new().scale(0.01));
    let cooked = project.cook(&gltf).unwrap();
    assert_box(cooked.actor("rock").bounds, [300.0, 0.0, 0.0], [305.0, 5.0, 5.0]);
    assert_eq!(range_of(&cooked, "rock"), Some(70.0));
    assert!(gltf.cook().ids().is_superset(&cooked.ids()));

    let world =
        "[[maps]]\nname = 'm'\n[[maps.scenes]]\nfile = 'model/scene.gltf'\ntranslation = [7, 0, 0]";
    let moved = project.cook_file(&project.write("world.toml", world)).unwrap();
    assert_box(moved.actor("rock").bounds, [307.0, 0.0, 0.0], [312.0, 5.0, 5.0]);
    for scale in [0.0, -1.0, f64::NAN] {
        refused(Project::with(Cooker::new().scale(scale)).cook(&gltf), &["scale", "above 0"]);
    }
}

//! A save holds the ids of actors and the names of levels, so every release must cook the same
//! sources to the same ones.

use farfield::inspect::Inspector;
use farfield::loader::Archive;
use farfield_cook::Cooker;
use farfield_tests::id;

use super::{Lines, assert_listing, path};

/// Those of every actor of every map and template.
fn cooked_ids(source: &str) -> Lines {
    let folder = tempfile::tempdir().unwrap();
    let pack = folder.path().join("out.pack");
    Cooker::new().no_cache().cook(&path("sources").join(source), &pack).unwrap();
    let archive = Archive::open(pack).unwrap();
    let (inspector, mut levels) = (Inspector::new(&archive), Vec::new());
    for name in inspector.maps().unwrap() {
        for level in inspector.map(&name).unwrap().levels() {
            levels.push((format!("{name}/{}", level.name()), inspector.level(&level).unwrap()));
        }
    }
    for name in inspector.templates().unwrap() {
        levels.push((format!("template {name}"), inspector.template(&name).unwrap()));
    }
    let mut lines = Lines::new();
    for (level, contents) in &levels {
        let actors = contents.actors();
        lines.extend(actors.map(|it| format!("{source} {level} \"{}\" {}", it.name(), it.id())));
    }
    lines.sort();
    lines
}

#[test]
fn each_kind_of_source_cooks_to_the_ids_and_level_names_that_it_always_has() {
    let sources =
        ["scene.gltf", "land.gltf", "parts", "world.toml", "things.jsonl", "map.tmx", "maps.world"];
    assert_listing("sources/ids.txt", &sources.map(cooked_ids).concat());
}

#[test]
fn the_ids_of_copies_made_in_play_never_change() {
    let ids = [id("cat").in_instance("home"), id("wick").in_spawn(id("lit lantern"))];
    assert_eq!(ids.map(|id| id.to_string()), ["c527362eea2fcc62", "bcbc140a55703be4"]);
}

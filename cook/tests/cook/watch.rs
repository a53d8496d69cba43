//! A watch wakes for every way of saving, and for nothing of its own.

use std::fs::{self, File};
use std::io::Write;
use std::time::Duration;

use farfield_cook::{CookErrorKind, Cooker, Watch};

use crate::recook::{Town, picture};

/// Longer than any test takes, so that a hang becomes a failure.
const LONG: Duration = Duration::from_secs(120);
const BRIEF: Duration = Duration::from_millis(200);

fn watching(town: &Town, input: &str) -> Watch {
    let mut watch = Cooker::new().watch(&town.path(input), &town.path("out.pack")).unwrap();
    watch.cook().unwrap();
    watch
}

/// The watch must wake, cook what a clean cook does, and then rest.
#[track_caller]
fn catches_up(town: &Town, watch: &mut Watch) {
    assert!(watch.wait(LONG));
    watch.cook().unwrap();
    assert!(!watch.wait(Duration::ZERO));
    assert!(town.read("out.pack") == town.clean(&Cooker::new()));
}

#[test]
fn saves_in_place_by_rename_and_by_a_new_folder_are_all_seen() {
    let town = Town::new();
    let mut watch = watching(&town, "town.gltf");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(BRIEF);
            fs::rename(town.project.write("draft", picture(50)), town.path("art/0.png")).unwrap();
        });
        catches_up(&town, &mut watch);
    });
    town.project.write("art/0.png", picture(51));
    catches_up(&town, &mut watch);

    fs::rename(town.path("art"), town.path("art.old")).unwrap();
    (0..12).for_each(|n| _ = town.project.write(&format!("art/{n}.png"), picture(n + 60)));
    catches_up(&town, &mut watch);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let town = Town::new();
    let mut watch = watching(&town, "town.gltf");
    let mut file = File::options().write(true).open(town.path("town.bin")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all(&3f32.to_le_bytes()).unwrap();
    file.set_modified(modified).unwrap();
    catches_up(&town, &mut watch);
}

#[test]
fn a_slow_or_broken_save_keeps_the_last_good_archive() {
    let mut town = Town::new();
    let mut watch = watching(&town, "town.gltf");
    let (good, new) = (town.read("out.pack"), picture(70));
    let mut file = File::create(town.path("art/2.png")).unwrap();
    for part in new[..new.len() / 2].chunks(new.len() / 4 + 1) {
        file.write_all(part).unwrap();
        assert!(watch.wait(LONG));
        assert!(watch.cook().unwrap_err().to_string().contains("2.png"));
        assert!(town.read("out.pack") == good && !watch.wait(Duration::ZERO));
    }
    file.write_all(&new[new.len() / 2..]).unwrap();
    catches_up(&town, &mut watch);

    fs::remove_file(town.path("town.gltf")).unwrap();
    assert!(watch.wait(LONG));
    assert_eq!(watch.cook().unwrap_err().kind(), CookErrorKind::Missing);
    town.place(1, 7.0);
    catches_up(&town, &mut watch);
}

#[test]
fn a_missing_file_is_awaited_in_a_folder_that_is_not_there_and_in_any_case() {
    let mut town = Town::new();
    town.gltf.json["images"][0]["uri"] = "later/deep/wall.png".into();
    town.save();
    let mut watch = Cooker::new().watch(&town.path("town.gltf"), &town.path("out.pack")).unwrap();
    for folder in ["Later", "Later/deep"] {
        assert_eq!(watch.cook().unwrap_err().kind(), CookErrorKind::Missing);
        assert!(!watch.wait(Duration::ZERO));
        fs::create_dir(town.path(folder)).unwrap();
        assert!(watch.wait(LONG));
    }
    watch.cook().unwrap_err();
    town.project.write("Later/deep/WALL.PNG", picture(80));
    catches_up(&town, &mut watch);
}

#[test]
fn a_folder_wakes_for_a_new_scene_but_not_for_the_output_inside_it() {
    let town = Town::new();
    let cooker = Cooker::new().cache(town.path("cache"));
    let mut watch = cooker.watch(&town.path(""), &town.path("out.pack")).unwrap();
    let alone = watch.cook().unwrap().summary().triangles();
    town.project.write(".town.gltf.swp", "an editor's");
    assert!(!watch.wait(BRIEF));

    town.project
        .write("east/annex.glb", crate::support::Gltf::of(serde_json::json!([{"mesh": 0}])).glb());
    assert!(watch.wait(LONG));
    assert_eq!(watch.cook().unwrap().summary().triangles(), alone + 1);
    assert!(!watch.wait(BRIEF));
    fs::remove_file(town.path("east/annex.glb")).unwrap();
    assert!(watch.wait(LONG));
    assert_eq!(watch.cook().unwrap().summary().triangles(), alone);
}

#[test]
fn an_edit_during_a_cook_is_not_lost() {
    let town = Town::new();
    let (path, once) = (town.path("art/4.png"), std::sync::Once::new());
    let cooker = Cooker::new().on_progress(move |progress| {
        if progress.stage() == farfield_cook::Stage::Writing {
            once.call_once(|| fs::write(&path, picture(90)).unwrap());
        }
    });
    let mut watch = cooker.watch(&town.path("town.gltf"), &town.path("out.pack")).unwrap();
    watch.cook().unwrap();
    catches_up(&town, &mut watch);
}

#[cfg(unix)]
#[test]
fn what_a_link_points_at_is_watched() {
    let town = Town::new();
    fs::remove_file(town.path("art/1.png")).unwrap();
    let real = town.project.write("library/brick.png", picture(91));
    std::os::unix::fs::symlink(&real, town.path("art/1.png")).unwrap();
    let mut watch = watching(&town, "town.gltf");
    fs::write(real, picture(92)).unwrap();
    catches_up(&town, &mut watch);
}

#[test]
fn what_no_edit_would_mend_is_refused_at_once() {
    let town = Town::new();
    let input = town.path("town.gltf");
    let error = Cooker::new().watch(&input, &town.path("nowhere/out.pack")).unwrap_err();
    assert!(error.to_string().contains("nowhere"), "{error}");
    Cooker::new().range(-1.0).watch(&input, &town.path("out.pack")).unwrap_err();
}

#[test]
fn every_file_of_every_format_is_watched() {
    let town = Town::new();
    let world = "[[maps]]\nname = 'all'\nscenes = [{file = 'field.tmx'}, {file = 'props.jsonl'}]";
    let map = r#"<map orientation="orthogonal" width="1" height="1" tilewidth="32" tileheight="32">
        <tileset firstgid="1" source="grass.tsx"/>
        <layer id="1" width="1" height="1"><data encoding="csv">1</data></layer></map>"#;
    let tileset = r#"<tileset name="grass" tilewidth="32" tileheight="32" tilecount="1" columns="1">
        <image source="grass.png" width="32" height="32"/></tileset>"#;
    let manifest = r#"{"id": "rock", "assets": ["rock.mesh"]}"#;
    let files: [(&str, &[u8]); 6] = [
        ("world.toml", world.as_bytes()),
        ("field.tmx", map.as_bytes()),
        ("grass.tsx", tileset.as_bytes()),
        ("grass.png", &picture(1)),
        ("props.jsonl", manifest.as_bytes()),
        ("rock.mesh", b"any bytes"),
    ];
    files.iter().for_each(|(name, bytes)| _ = town.project.write(name, bytes));
    let mut watch = watching(&town, "world.toml");
    for (name, bytes) in files {
        assert!(!watch.wait(Duration::ZERO));
        town.project.write(name, [bytes, b"\n"].concat());
        assert!(watch.wait(LONG), "{name}");
        watch.cook().unwrap();
    }

    town.project.write("notes.txt", "no source");
    assert!(!watch.wait(Duration::ZERO));
    town.project.write("game.tiled-project", "{}");
    assert!(watch.wait(LONG));
}

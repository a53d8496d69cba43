use std::fs;

use base64::Engine;
use farfield_content::TEXTURE_KIND;
use farfield_cook::{CookErrorKind, Cooker};
use serde_json::json;

use crate::support::*;

#[test]
fn every_spelling_of_a_texture_is_one_package() {
    let project = Project::new();
    let absolute = project.write("model/art/grün b.png", png(1, &[[1; 4]])).display().to_string();
    let spellings = [
        "art/grün b.png",
        "art/gr%C3%BCn%20b.png",
        "x/../art/grün b.png",
        "art\\grün b.png",
        "./art%2Fgrün b.png",
        "ART/GRÜN B.PNG",
        "art/gru\u{308}n b.png",
        "../model/art/grün b.png",
        &absolute,
    ];
    for uris in spellings.chunks(1).chain([&spellings[..]]) {
        let cooked = project.cook(&Gltf::textured(uris)).unwrap();
        assert_eq!(cooked.packages(TEXTURE_KIND), ["textures/art/grün b.png"], "{uris:?}");
        assert!(cooked.summary.warnings().is_empty());
    }
}

#[test]
fn a_name_with_a_literal_percent_sign_is_found() {
    let project = Project::new();
    project.write("model/a%20b.png", png(1, &[[1; 4]]));
    assert_eq!(
        project.cook(&Gltf::textured(&["a%20b.png"])).unwrap().packages(TEXTURE_KIND),
        ["textures/a%20b.png"]
    );
}

#[test]
fn a_moved_texture_is_found_nearby_with_a_warning_unless_that_is_ambiguous() {
    let project = Project::with(Cooker::new().strict(true));
    project.write("Textures/wall.png", png(1, &[[1; 4]]));
    assert!(
        project
            .cook(&Gltf::textured(&["../Textures/wall.png"]))
            .unwrap()
            .summary
            .warnings()
            .is_empty()
    );
    for uri in ["wall.png", "C:\\Users\\me\\wall.png", "file:///C:/art/wall.png"] {
        let cooked = project.cook(&Gltf::textured(&[uri])).unwrap();
        assert!(cooked.summary.warnings()[0].starts_with("a texture is not where the model says"));
    }
    project.write("images/wall.png", png(1, &[[2; 4]]));
    refused(
        project.cook(&Gltf::textured(&["wall.png"])),
        &["image 0", "could be", "Textures", "images"],
    );
}

#[test]
fn a_scene_cooks_to_the_same_bytes_however_it_was_saved() {
    let gltf = Gltf::of(json!([{"name": "дом 家", "mesh": 0}]));
    let (expected, text) = (gltf.cook().bytes, gltf.text(Some("SCENE.BIN")));
    let data = format!(
        "data:application/gltf-buffer;base64,{}",
        base64::prelude::BASE64_STANDARD.encode(&gltf.bin)
    );
    let saved = [
        ("scene.GLTF", format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes()),
        (
            "scene.gltf",
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("scene.gltf", gltf.text(Some(&data)).into_bytes()),
        ("scene.GLB", gltf.glb()),
        ("scene.gltf", gltf.glb()),
    ];
    for (name, bytes) in saved {
        let project = Project::new();
        project.write("мои модели/scene.bin", &gltf.bin);
        assert!(
            project.cook_file(&project.write(&format!("мои модели/{name}"), bytes)).unwrap().bytes
                == expected
        );
    }
}

#[test]
fn all_missing_files_are_listed_at_once() {
    let mut gltf = Gltf::textured(&["a.png", "b%20c.png"]);
    gltf.json["buffers"] = json!([{"uri": "gone.bin", "byteLength": 36}]);
    let error = refused(
        Project::new().cook(&gltf),
        &["scene.gltf", "gone.bin (buffer 0)", "a.png", "b c.png (image 1)"],
    );
    assert_eq!(error.kind(), CookErrorKind::Missing);
}

fn with_buffer(uri: &str) -> Gltf {
    let mut gltf = Gltf::of(json!([{"mesh": 0}]));
    gltf.json["buffers"] = json!([{"uri": uri, "byteLength": 36}]);
    gltf
}

#[test]
fn a_reference_cannot_pull_in_a_url_or_an_unrelated_file() {
    let project = Project::new();
    project.write("notes.txt", [b'x'; 100]);
    project.write("model/notes.png", [b'x'; 100]);
    refused(project.cook(&with_buffer("../notes.txt")), &["notes.txt", "model data"]);
    refused(
        project.cook(&Gltf::textured(&["../notes.txt"])),
        &["scene.gltf", "notes.txt", "no PNG"],
    );
    refused(project.cook(&Gltf::textured(&["notes.png"])), &["notes.png", "no PNG"]);
    refused(
        project.cook(&Gltf::textured(&["https://example.invalid/a.png"])),
        &["image 0", "nothing is fetched"],
    );
}

#[cfg(unix)]
#[test]
fn a_reference_cannot_pull_in_a_pipe_or_hide_behind_a_link() {
    let project = Project::new();
    let notes = project.write("model/notes.txt", [b'x'; 100]);
    std::os::unix::fs::symlink(notes, project.path("model/link.bin")).unwrap();
    refused(project.cook(&with_buffer("link.bin")), &["link.bin", "model data"]);

    let pipe = project.path("model/pipe.bin");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    refused(project.cook(&with_buffer("pipe.bin")), &["pipe.bin", "not a file"]);
    refused(project.cook(&Gltf::textured(&["pipe.bin"])), &["pipe.bin", "not a file"]);
    refused(project.cook_file(&pipe), &["pipe.bin", "not a file"]);
}

#[test]
fn the_output_cannot_replace_a_source() {
    let project = Project::new();
    project.cook(&Gltf::of(json!([{"mesh": 0}]))).unwrap();
    for source in ["model/scene.gltf", "model/scene.bin"].map(|name| project.path(name)) {
        let before = fs::read(&source).unwrap();
        let error = Cooker::new().cook(&project.path("model/scene.gltf"), &source).unwrap_err();
        assert!(error.to_string().contains("would replace"), "{error}");
        assert_eq!(fs::read(&source).unwrap(), before);
    }
}

#[test]
fn a_recook_after_editing_a_texture_equals_a_clean_cook() {
    let (gltf, used, clean) = (Gltf::textured(&["a.png"]), Project::new(), Project::new());
    used.write("model/a.png", png(1, &[[1; 4]]));
    let first = used.cook(&gltf).unwrap().bytes;
    let [again, clean] = [used, clean].map(|project| {
        project.write("model/a.png", png(1, &[[2; 4]]));
        project.cook(&gltf).unwrap().bytes
    });
    assert!(again == clean && again != first);
}

#[cfg(unix)]
#[test]
fn a_reference_leaves_a_linked_folder_the_way_that_it_came_in() {
    let (project, gltf) = (Project::new(), Gltf::of(json!([{"mesh": 0}])));
    project.write("shared/scene.gltf", gltf.text(Some("../data/scene.bin")));
    project.write("game/data/scene.bin", &gltf.bin);
    std::os::unix::fs::symlink(project.path("shared"), project.path("game/models")).unwrap();
    let cooked = project.cook_file(&project.path("game/models/scene.gltf")).unwrap();
    assert_eq!(cooked.summary.triangles(), 1);
}

#[test]
fn a_file_uri_may_name_the_local_host() {
    let (project, gltf) = (Project::new(), Gltf::of(json!([{"mesh": 0}])));
    let path = project.write("data/scene.bin", &gltf.bin).display().to_string();
    for host in ["", "localhost"] {
        let uri = format!("file://{host}/{}", path.trim_start_matches('/'));
        let cooked = project.cook_file(&project.write("scene.gltf", gltf.text(Some(&uri))));
        assert!(cooked.unwrap().summary.warnings().is_empty(), "{uri}");
    }
}

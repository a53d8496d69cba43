use serde_json::json;

use crate::support::Desk;

fn with_scene() -> Desk {
    let desk = Desk::new();
    desk.write_scene(|_| {});
    desk
}

#[test]
fn cook_and_inspect_agree_on_every_key() {
    let desk = with_scene();
    let cooked = desk.json("cook street.gltf -o street.pack");
    assert_eq!([&cooked["levels"], &cooked["actors"], &cooked["triangles"]], [4, 4, 3]);
    assert_eq!(cooked["bounds"], json!({"min": [-300.0, 0.0, 0.0], "max": [301.0, 1.0, 0.0]}));
    assert_eq!(cooked["warnings"], json!([]));
    let inspected = desk.json("inspect street.pack");
    for key in ["packages", "stored_bytes", "decoded_bytes"] {
        assert!(cooked[key].as_u64().unwrap() > 0, "{key}");
    }
    for (key, value) in cooked.as_object().unwrap().iter().filter(|(key, _)| *key != "work") {
        assert_eq!(&inspected[key], value, "{key}");
    }
}

#[test]
fn the_summary_is_readable() {
    let ran = with_scene().run("cook street.gltf -o street.pack").succeeded();
    assert_eq!(ran.printed(&["street.pack", "triangles   3", "-300,0,0 to 301,1,0"]).stderr, "");
}

#[test]
fn cell_size_range_and_codec_take_effect() {
    let desk = with_scene();
    let flags = "--cell-size 1000 --range 75 --codec none --no-proxies";
    let plain = desk.json(&format!("cook street.gltf -o a.pack {flags}"));
    assert_eq!(plain["levels"], 3);
    assert_eq!(plain["stored_bytes"], plain["decoded_bytes"]);
    let archive = farfield_loader::Archive::open(desk.path("a.pack")).unwrap();
    let map = farfield_world::inspect::Inspector::new(&archive).map("street").unwrap();
    assert_eq!(map.levels().last().unwrap().range(), Some(75.0));
    for codec in ["lz4", "zstd"] {
        let packed = desk.json(&format!("cook street.gltf -o b.pack --codec {codec}"));
        assert!(packed["stored_bytes"].as_u64() < packed["decoded_bytes"].as_u64(), "{codec}");
        desk.run("inspect b.pack --verify").succeeded();
    }
}

#[test]
fn what_is_left_out_is_a_warning_or_with_strict_an_error() {
    let desk = Desk::new();
    desk.write_scene(|scene| scene["extensionsUsed"] = json!(["ACME_fur"]));
    let ran = desk.run("cook street.gltf -o street.pack --json").succeeded();
    let warning = ran.json()["warnings"][0].as_str().unwrap().to_owned();
    assert!(warning.contains("ACME_fur") && ran.stderr.contains(&format!("warning: {warning}")));
    desk.run("cook street.gltf -o strict.pack --strict").failed(1, &["street.gltf", "ACME_fur"]);
    assert!(!desk.path("strict.pack").exists());
}

#[test]
fn bad_input_is_named_and_leaves_the_earlier_output_intact() {
    let desk = with_scene();
    desk.run("cook street.gltf -o street.pack").succeeded();
    desk.write("cut.gltf", &desk.read("street.gltf")[..100]);
    desk.write("empty.glb", "");
    desk.write("photo.glb", b"\x89PNG\r\n\x1a\n and so on");
    desk.write("street.bin", [0; 5]);
    let (earlier, listing) = (desk.read("street.pack"), desk.listing("."));
    for input in ["missing.gltf", "cut.gltf", "empty.glb", "photo.glb", "street.gltf"] {
        let ran = desk.run(&format!("cook {input} -o street.pack --json"));
        assert_eq!(ran.failed(1, &["error: ", input]).stdout, "");
        assert_eq!((&desk.read("street.pack"), &desk.listing(".")), (&earlier, &listing));
    }
}

#[test]
fn the_output_never_replaces_the_scene_or_its_parts() {
    let desk = with_scene();
    let before = ["street.gltf", "street.bin"].map(|name| desk.read(name));
    desk.run("cook street.gltf -o ./street.gltf").failed(1, &["street.gltf", "is the input"]);
    desk.run("cook street.gltf -o street.bin").failed(1, &["street.bin", "another name"]);
    desk.run("cook . -o street.gltf").failed(1, &["street.gltf", "another name"]);
    assert_eq!(["street.gltf", "street.bin"].map(|name| desk.read(name)), before);
    for _ in 0..2 {
        desk.run("cook street.gltf -o archive.bin").succeeded();
    }
}

#[test]
fn no_command_writes_an_archive_over_a_file_of_another_kind() {
    let desk = with_scene();
    desk.write("street.blend", "a year of work");
    desk.write("loose/file", "bytes");
    desk.run("cook street.gltf -o street.pack").succeeded();
    for command in ["cook street.gltf", "pack loose", "patch street.pack street.pack"] {
        desk.run(&format!("{command} -o street.blend")).failed(1, &["street.blend", "left alone"]);
    }
    assert_eq!(desk.read("street.blend"), b"a year of work");
}

#[test]
fn a_file_that_is_a_step_too_early_is_told_its_next_step() {
    let desk = with_scene();
    desk.write("street.blend", "BLENDER");
    desk.run("cook street.blend -o street.pack").failed(1, &["street.blend", "export it as glTF"]);
    for command in ["fly", "budget", "inspect"] {
        desk.run(&format!("{command} street.gltf")).failed(1, &["street.gltf", "`farfield cook`"]);
    }
}

#[test]
fn an_output_that_cannot_be_written_is_named() {
    let desk = with_scene();
    desk.write("folder/file", "");
    desk.run("cook street.gltf -o nowhere/a.pack").failed(1, &["nowhere"]);
    desk.run("cook street.gltf -o folder").failed(1, &["folder"]);
}

#[test]
fn wrong_usage_exits_with_two_and_names_the_flag() {
    let desk = with_scene();
    for flags in ["--cell-size 0", "--cell-size -5", "--range nan", "--range inf", "--codec rar"] {
        let flag = flags.split(' ').next().unwrap();
        desk.run(&format!("cook street.gltf -o a.pack {flags}")).failed(2, &[flag]);
    }
    desk.run("cook street.gltf").failed(2, &["--output"]);
    desk.run("").failed(2, &["Usage"]);
    desk.run("cok").failed(2, &["cook"]);
    desk.run("--help").succeeded().printed(&["cook", "pack", "inspect", "Exit status"]);
}

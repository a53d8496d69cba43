//! Input just past each default limit is refused by a process that has little memory and time.

use std::fs::File;
use std::process::Command;

use farfield_loader::sim::forge::{index, reseal};
use farfield_loader::{Archive, ArchiveWriter, Kind, Limits};
use farfield_world::build::{LevelDef, MapDef, NoAssets, WorldWriter};
use farfield_world::{ActorDef, ActorId, WorldLimits};
use serde_json::{Value, json};

use crate::support::{Desk, Ran, road};

/// The system ends it at 256 MiB of data, 10 s of processor time or a file of 64 MiB.
fn confined(desk: &Desk, line: &str) -> Ran {
    let script = "ulimit -d 262144 && ulimit -t 10 && ulimit -f 131072 && exec \"$0\" \"$@\"";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_farfield")]).args(line.split_whitespace());
    shell.env("RAYON_NUM_THREADS", "2").current_dir(desk.path("")).output().unwrap().into()
}

#[track_caller]
fn assert_level_readers_refuse(desk: &Desk, cause: &str) {
    for command in ["inspect world.pack", "fly world.pack --at 0,0,0"] {
        confined(desk, command).failed(1, &["world.pack", cause]);
    }
}

/// With `budget`, which reads the index and the map, but no level.
#[track_caller]
fn assert_readers_refuse(desk: &Desk, cause: &str) {
    assert_level_readers_refuse(desk, cause);
    confined(desk, "budget world.pack").failed(1, &["world.pack", cause]);
}

#[track_caller]
fn assert_cook_refuses(desk: &Desk, file: &str, cause: &str) {
    confined(desk, "cook street.gltf -o street.pack").failed(1, &[file, cause]);
    assert!(!desk.path("street.pack").exists());
}

fn town() -> Desk {
    let desk = Desk::new();
    desk.write_maps([road("town", 1, 0.0)]);
    desk
}

/// Edits the header and the one page of the index, and mends their checksums.
fn forge(desk: &Desk, edit: impl FnOnce(&mut [u8], &mut [u8])) {
    let mut bytes = desk.read("world.pack");
    let start = index(&bytes).unwrap().start;
    let (front, page) = bytes.split_at_mut(start);
    edit(front, page);
    reseal(&mut bytes);
    desk.write("world.pack", bytes);
}

/// Replaces the count that a map or a level starts with.
fn set_count(desk: &Desk, package: &str, count: u32) {
    let archive = Archive::from_bytes("old", desk.read("world.pack")).unwrap();
    let mut writer = ArchiveWriter::create(desk.path("world.pack")).unwrap();
    for entry in archive.entries().map(Result::unwrap) {
        let mut bytes = archive.read(entry.name()).unwrap().to_vec();
        if entry.name() == package {
            bytes[8..12].copy_from_slice(&count.to_le_bytes());
        }
        let needs: Vec<_> = entry.dependencies().collect();
        writer.add(entry.name(), entry.kind(), &bytes, &needs).unwrap();
    }
    writer.finish().unwrap();
}

fn add_accessor(scene: &mut Value, count: u64) -> usize {
    let accessors = scene["accessors"].as_array_mut().unwrap();
    accessors.push(json!({"componentType": 5126, "count": count, "type": "VEC3"}));
    accessors.len() - 1
}

fn write_textured(desk: &Desk, name: &str, image: &[u8]) {
    desk.write(name, image);
    desk.write_scene(|scene| {
        scene["images"] = json!([{"uri": name}]);
        scene["textures"] = json!([{"source": 0}]);
        scene["materials"] = json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
        scene["meshes"][0]["primitives"][0]["material"] = json!(0);
    });
}

#[test]
fn a_package_over_2_gib_is_refused() {
    let (desk, cause) = (town(), "bytes in a package is over the limit of 2147483648");
    desk.write("files/huge.bin", b"");
    File::create(desk.path("files/huge.bin")).unwrap().set_len((2 << 30) + 1).unwrap();
    confined(&desk, "pack files -o files.pack").failed(1, &["huge.bin", cause]);

    desk.write_scene(|scene| {
        let zeros = add_accessor(scene, 180_000_000);
        scene["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = json!(zeros);
    });
    assert_cook_refuses(&desk, "street.gltf", cause);

    forge(&desk, |_, index| {
        let name = index.windows(6).position(|name| name == b"house0").unwrap();
        index[name - 24..name - 16].copy_from_slice(&((2u64 << 30) + 1).to_le_bytes());
    });
    assert_readers_refuse(&desk, cause);
}

#[test]
fn an_archive_of_over_16_million_packages_is_refused() {
    let desk = town();
    forge(&desk, |header, _| header[24..32].copy_from_slice(&((16u64 << 20) + 1).to_le_bytes()));
    assert_readers_refuse(&desk, "16777217 packages in an archive is over the limit");
}

#[test]
fn a_name_over_1024_bytes_is_refused() {
    let (desk, cause) = (Desk::new(), "1025 bytes in a name is over the limit of 1024");
    let name = format!("{}/", "n".repeat(204)).repeat(4) + &"n".repeat(205);
    desk.write(&format!("files/{name}"), b"text");
    confined(&desk, "pack files -o files.pack").failed(1, &["nnnn", cause]);

    let mut writer = ArchiveWriter::create(desk.path("world.pack")).unwrap();
    writer.set_limits(Limits::default().max_name_bytes(1025));
    writer.add(&name, Kind::FILE, b"text", &[""; 0]).unwrap();
    writer.finish().unwrap();
    confined(&desk, "inspect world.pack --verify").failed(1, &["world.pack", cause]);
}

#[test]
fn a_map_of_over_4_million_levels_is_refused() {
    let desk = town();
    set_count(&desk, "@map/town", 4_000_001);
    assert_readers_refuse(&desk, "4000001 levels in a map is over the limit");
}

#[test]
fn a_level_of_over_4_million_actors_is_refused() {
    let desk = town();
    set_count(&desk, "@level/town/stop0", 4_000_001);
    assert_level_readers_refuse(&desk, "4000001 actors in a level is over the limit");

    desk.write_scene(|scene| {
        let places = add_accessor(scene, 4_000_001);
        scene["extensionsUsed"] = json!(["EXT_mesh_gpu_instancing"]);
        scene["nodes"][0]["extensions"] =
            json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    });
    assert_cook_refuses(&desk, "street.gltf", "4000001 instances is over the limit");
}

#[test]
fn a_tree_over_10000_deep_is_refused() {
    let desk = Desk::new();
    desk.write_scene(|scene| {
        let links = (1..=10_000).map(|child| json!({"children": [child]}));
        scene["nodes"] = links.chain([json!({"mesh": 0})]).collect();
        scene["scenes"] = json!([{"nodes": [0]}]);
    });
    assert_cook_refuses(&desk, "street.gltf", "10001 nodes deep is over the limit");

    let link = |n: u64| ActorDef::new(ActorId::from_bits(n), "link");
    let chain = (2..=10_001).map(|n| link(n).parent(ActorId::from_bits(n - 1)));
    let level = LevelDef::new("chain").always_loaded().actor(link(1)).actors(chain);
    let mut writer = WorldWriter::new(ArchiveWriter::create(desk.path("world.pack")).unwrap());
    writer.set_limits(WorldLimits::default().max_depth(10_001));
    writer.add_map(MapDef::new("town").level(level), &mut NoAssets).unwrap();
    writer.finish().unwrap();
    assert_level_readers_refuse(&desk, "10001 actors deep in a tree is over the limit");
}

/// Each is a header with no pixels, so only a check before decoding can name the size.
#[test]
fn an_image_over_16384_pixels_a_side_is_refused() {
    let png = [
        &b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\x40\x01\0\0\x40\x01\x08\x06\0\0\0"[..],
        b"\x8d\x56\xa8\x1f",
        b"\0\0\0\0IDAT\x35\xaf\x06\x1e\0\0\0\0IEND\xae\x42\x60\x82",
    ];
    let jpeg = [
        &b"\xff\xd8\xff\xc0\0\x0b\x08\x40\x01\x40\x01\x01\x01\x11\0"[..],
        b"\xff\xda\0\x08\x01\x01\0\0\x3f\0\0\xff\xd9",
    ];
    for (name, image) in [("wall.png", png.concat()), ("wall.jpg", jpeg.concat())] {
        let desk = Desk::new();
        write_textured(&desk, name, &image);
        assert_cook_refuses(&desk, name, "16385 pixels along a side is over the limit");
    }
}

#[test]
fn every_command_keeps_to_a_limit_that_is_set_and_names_its_flag() {
    let desk = town();
    desk.write_scene(|scene| {
        scene["nodes"][0]["children"] = json!([1]);
        scene["nodes"][1]["translation"] = json!([1, 0, 0]);
        scene["scenes"][0]["nodes"] = json!([0, 2]);
    });
    desk.write("files/one", "some text");
    desk.write("files/two", "more text");
    ArchiveWriter::create(desk.path("empty.pack")).unwrap().finish().unwrap();
    let of_worlds =
        ["cook street.gltf -o a.pack", "inspect world.pack", "fly world.pack --at 0,0,0"];
    let of_archives = ["pack files -o a.pack", "patch empty.pack world.pack -o a.pack"];
    let refuses = |command: &str, name: &str| {
        let hint = format!("raise it with --limit {name}=N");
        desk.run(&format!("{command} --limit {name}=1")).failed(1, &["the limit of 1;", &hint]);
    };
    for name in ["package-bytes", "packages", "name-bytes", "entry-bytes"] {
        let commands = of_worlds.iter().chain(&of_archives).chain(&["budget world.pack"]);
        commands.for_each(|command| refuses(command, name));
    }
    for name in ["levels", "actors", "depth"] {
        of_worlds.iter().for_each(|command| refuses(command, name));
    }
    for wrong in ["depth", "depth=0", "depth=1.5", "name-bytes=1MiB", "width=3"] {
        desk.run(&format!("inspect world.pack --limit {wrong}")).failed(2, &["--limit"]);
    }
}

#[test]
fn a_raised_limit_lets_larger_input_through() {
    let desk = Desk::new();
    let name = "n".repeat(2000);
    let level =
        LevelDef::new(&name).always_loaded().actor(ActorDef::new(ActorId::from_bits(1), "a"));
    let mut archive = ArchiveWriter::create(desk.path("world.pack")).unwrap();
    archive.set_limits(Limits::default().max_name_bytes(4096));
    let mut writer = WorldWriter::new(archive);
    writer.add_map(MapDef::new("town").level(level), &mut NoAssets).unwrap();
    writer.finish().unwrap();
    let commands =
        ["inspect world.pack --verify", "fly world.pack --at 0,0,0", "budget world.pack"];
    for command in commands.into_iter().chain(["patch world.pack world.pack -o a.pack"]) {
        desk.run(command).failed(1, &["--limit name-bytes=N"]);
        desk.run(&format!("{command} --limit name-bytes=4KiB --limit depth=20000")).succeeded();
    }
}

use farfield_loader::Archive;
use serde_json::Value;

use crate::support::Desk;

fn with_files() -> Desk {
    let desk = Desk::new();
    desk.write("assets/read me.txt", "hello");
    desk.write("assets/empty", "");
    desk.write("assets/sons/été.ogg", vec![7; 600_000]);
    desk
}

#[test]
fn every_file_becomes_a_package_named_by_its_path() {
    let desk = with_files();
    for codec in ["none", "lz4", "zstd"] {
        let packed = desk.json(&format!("pack assets -o a.pack --codec {codec}"));
        assert_eq!([&packed["packages"], &packed["decoded_bytes"]], [3, 600_005]);
        assert_eq!(packed["stored_bytes"] == 600_005, codec == "none");
        let archive = Archive::open(desk.path("a.pack")).unwrap();
        for name in ["read me.txt", "empty", "sons/été.ogg"] {
            assert_eq!(*archive.read(name).unwrap(), desk.read(&format!("assets/{name}")));
        }
    }
}

#[test]
fn inspect_reads_an_archive_of_plain_files() {
    let desk = with_files();
    let packed = desk.json("pack assets/ -o a.pack");
    let inspected = desk.json("inspect a.pack --verify --actors actors.jsonl");
    for (key, value) in packed.as_object().unwrap() {
        assert_eq!(&inspected[key], value, "{key}");
    }
    assert_eq!((&inspected["levels"], &inspected["bounds"]), (&0.into(), &Value::Null));
    assert!(desk.lines("actors.jsonl").is_empty());
}

#[test]
fn the_same_folder_gives_the_same_bytes() {
    let desk = with_files();
    desk.run("pack assets -o a.pack").succeeded();
    desk.run("pack ./assets/../assets -o b.pack").succeeded();
    assert!(desk.read("a.pack") == desk.read("b.pack"));
}

#[test]
fn an_output_inside_the_folder_is_refused() {
    let desk = with_files();
    for output in ["assets/a.pack", "assets/sons/../empty", "assets"] {
        desk.run(&format!("pack assets -o {output}")).failed(1, &[output, "inside"]);
    }
    desk.run("pack . -o a.pack").failed(1, &["a.pack", "inside"]);
    assert_eq!(desk.listing("assets"), ["empty", "read me.txt", "sons"]);
    desk.run("pack assets -o assets.pack").succeeded();
}

#[test]
fn a_missing_folder_or_a_file_is_refused_and_an_empty_folder_is_a_warning() {
    let desk = with_files();
    desk.run("pack nothing -o a.pack").failed(1, &["nothing", "cannot read"]);
    desk.run("pack assets/empty -o a.pack").failed(1, &["empty", "takes a folder"]);
    std::fs::create_dir(desk.path("bare")).unwrap();
    assert_eq!(desk.json("pack bare -o a.pack")["warnings"][0], "bare: the folder has no files");
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_round_in_circles_or_to_the_output() {
    let desk = with_files();
    let link = |target, name| std::os::unix::fs::symlink(target, desk.path(name)).unwrap();
    desk.write("shared/font", "abc");
    link("../shared", "assets/more");
    assert_eq!(desk.json("pack assets -o a.pack")["packages"], 4);
    desk.run("pack assets -o shared/a.pack").failed(1, &["shared/a.pack", "inside"]);
    let earlier = desk.read("a.pack");
    link("..", "assets/sons/up");
    desk.run("pack assets -o a.pack").failed(1, &["assets/sons/up", "contains it"]);
    link("gone", "assets/dangling");
    desk.run("pack assets -o a.pack").failed(1, &["assets/dangling", "cannot read"]);
    assert!(desk.read("a.pack") == earlier);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_part_way_leaves_the_earlier_output_and_no_litter() {
    let desk = with_files();
    desk.write("a.pack", "earlier");
    let script = r#"trap "" XFSZ; ulimit -f 64; exec "$0" pack assets -o a.pack"#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_farfield")]).current_dir(desk.path("."));
    crate::support::Ran::from(shell.output().unwrap()).failed(1, &["a.pack", "too large"]);
    assert_eq!(desk.read("a.pack"), b"earlier");
    assert_eq!(desk.listing("."), ["a.pack", "assets"]);
}

//! `cook` as one works with it: the cache, `--previous` and `--watch`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Desk, Ran};

const COOK: &str = "cook street.gltf -o street.pack";

fn with_scene() -> Desk {
    let desk = Desk::new();
    desk.write_scene(|_| {});
    desk
}

#[track_caller]
fn assert_clean(desk: &Desk) {
    desk.run("cook street.gltf -o clean.pack --no-cache -j 1").succeeded();
    assert!(desk.read("street.pack") == desk.read("clean.pack"));
}

fn compressed(outcome: &Value) -> u64 {
    outcome["work"]["assets_compressed"].as_u64().unwrap()
}

#[test]
fn the_cache_is_beside_the_output_unless_it_is_moved_or_off() {
    let desk = with_scene();
    for (flags, made) in
        [("--no-cache", "street.pack"), ("--cache c", "c"), ("", ".street.pack.cache")]
    {
        let before = desk.listing(".");
        assert!(compressed(&desk.json(&format!("{COOK} {flags}"))) > 0);
        let again = compressed(&desk.json(&format!("{COOK} {flags}")));
        assert_eq!(again > 0, flags == "--no-cache");
        let new: Vec<_> = desk.listing(".").into_iter().filter(|it| !before.contains(it)).collect();
        assert_eq!(new, [made]);
    }
    desk.run(&format!("{COOK} --cache street.bin/c"))
        .failed(0, &["note: street.bin/c", "not used"]);
    for flags in ["--cache c --no-cache", "--threads 0", "--threads -1", "--threads 99999"] {
        desk.run(&format!("{COOK} {flags}")).failed(2, &[flags.split(' ').next().unwrap()]);
    }
}

#[test]
fn a_first_cook_that_fails_leaves_nothing() {
    let desk = Desk::new();
    desk.run(COOK).failed(1, &["street.gltf"]);
    assert_eq!(desk.listing("."), [""; 0]);
}

#[cfg(target_os = "linux")]
#[test]
fn another_build_of_the_cooker_does_not_trust_the_cache() {
    let desk = with_scene();
    let all = compressed(&desk.json(COOK));
    let ran = in_shell(&desk, "cp \"$0\" newer && echo >> newer && exec ./newer", COOK);
    assert_eq!(compressed(&ran.succeeded().json()), all);
}

/// Runs `script`, in which `$0` is the program, with the words of `line` and `--json` after it.
#[cfg(unix)]
fn in_shell(desk: &Desk, script: &str, line: &str) -> Ran {
    let mut shell = std::process::Command::new("sh");
    shell.arg("-c").arg(format!("{script} {line} --json")).arg(env!("CARGO_BIN_EXE_farfield"));
    shell.current_dir(desk.path("")).output().unwrap().into()
}

/// Replaces the triangle by about 36 kB of others, which differ by `seed` and do not compress.
#[cfg(unix)]
fn write_heavy_scene(desk: &Desk, seed: f32) {
    desk.write_scene(|scene| {
        scene["accessors"][0]["count"] = 3000.into();
        scene["bufferViews"][0]["byteLength"] = 36_000.into();
        scene["buffers"][0]["byteLength"] = 36_000.into();
        scene["nodes"][0]["translation"][0] = (-20).into();
    });
    let numbers = (0..9000u16).flat_map(|n| (f32::from(n) + seed).sin().to_le_bytes());
    desk.write("street.bin", numbers.collect::<Vec<u8>>());
}

#[cfg(unix)]
#[test]
fn a_cook_that_was_killed_is_finished_by_the_next() {
    // A limit on the size of files kills it in mid-write: of the cache, or later, of the archive.
    for (blocks, is_cached) in [(1, false), (30, false), (30, true)] {
        let desk = Desk::new();
        write_heavy_scene(&desk, 0.0);
        if is_cached {
            desk.run(COOK).succeeded();
        }
        let killed =
            in_shell(&desk, &format!("ulimit -c 0; ulimit -f {blocks}; exec \"$0\""), COOK);
        assert_eq!((killed.status, desk.path("street.pack").exists()), (None, is_cached));
        assert_eq!(compressed(&desk.json(COOK)) == 0, is_cached);
        assert_clean(&desk);
        assert!(desk.listing(".").iter().all(|name| !name.ends_with(".partial")));
    }
}

#[cfg(unix)]
#[test]
fn a_cache_that_cannot_grow_is_no_failure() {
    let desk = Desk::new();
    write_heavy_scene(&desk, 0.0);
    desk.run(COOK).succeeded();
    desk.write_scene(|_| {});
    let ran = in_shell(&desk, "trap '' XFSZ; ulimit -f 30; exec \"$0\"", COOK).succeeded();
    assert!(ran.json()["work"]["cache_problem"].as_str().unwrap().contains("not used"));
    assert_clean(&desk);
}

#[test]
fn previous_lists_the_ids_that_vanished() {
    let desk = with_scene();
    assert!(desk.json(COOK).get("vanished").is_none());
    desk.run("inspect street.pack --actors actors.jsonl").succeeded();
    let east = desk.lines("actors.jsonl").into_iter().find(|it| it["name"] == "east").unwrap();
    fs::copy(desk.path("street.pack"), desk.path("v1.pack")).unwrap();
    desk.write_scene(|scene| scene["nodes"][2]["name"] = "far east".into());
    let lost = json!([{"id": east["id"], "name": "east", "map": "street", "level": east["level"]}]);
    assert_eq!(desk.json(&format!("{COOK} --previous street.pack"))["vanished"], lost);
    let ran = desk.run(&format!("{COOK} --previous v1.pack")).succeeded();
    ran.printed(&["1 actor", "map \"street\"", east["id"].as_str().unwrap(), "\"east\""]);
    desk.run(&format!("{COOK} --previous v0.pack")).failed(1, &["v0.pack"]);
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn watch_outlives_a_broken_save() {
    let desk = with_scene();
    let mut command = desk.command(&format!("{COOK} --watch --json"));
    let mut running =
        Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    let mut results = BufReader::new(running.0.stdout.take().unwrap()).lines();
    let mut notes = BufReader::new(running.0.stderr.take().unwrap()).lines();
    let mut triangles = || {
        let result: Value = serde_json::from_str(&results.next().unwrap().unwrap()).unwrap();
        result["triangles"].clone()
    };
    assert_eq!(triangles(), 3);
    let good = desk.read("street.pack");
    desk.write("street.gltf", "{\"asset\":");
    assert!(notes.any(|line| line.unwrap().starts_with("error: street.gltf")));
    assert!(desk.read("street.pack") == good);
    desk.write_scene(|scene| scene["scenes"][0]["nodes"] = json!([0, 1]));
    assert_eq!(triangles(), 2);
    assert_clean(&desk);
}

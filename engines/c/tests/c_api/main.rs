//! Builds C programs against the header and the libraries, and runs them under sanitizers.
#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::process::Command;

use farfield::build::{AssetDef, LevelDef, MapDef, WorldWriter};
use farfield::loader::{ArchiveWriter, Codec};
use farfield::{ActorDef, ActorId, Kind};

const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"];

enum Link {
    Static,
    Shared,
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn compiler(variable: &str, default: &str) -> Command {
    let mut command = Command::new(std::env::var_os(variable).unwrap_or(default.into()));
    command.args(STRICT).arg("-I").arg(in_crate("include"));
    command
}

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
}

/// Builds one of the programs beside this file into `folder`.
fn program(name: &str, link: Link, folder: &Path) -> Command {
    // Cargo leaves the libraries beside the tests' binaries.
    let libraries = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let binary = folder.join(name);
    let mut cc = compiler("CC", "cc");
    cc.args(["-std=c99", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]);
    cc.arg(in_crate(&format!("tests/c_api/{name}.c"))).arg("-o").arg(&binary);
    match link {
        Link::Static => cc.arg(libraries.join("libfarfield_c.a")).arg("-ldl"),
        Link::Shared => {
            cc.arg("-L").arg(&libraries).arg("-lfarfield_c");
            cc.arg(format!("-Wl,-rpath,{}", libraries.display()))
        }
    };
    run(cc.args(["-lm", "-pthread"]));
    let mut program = Command::new(binary);
    // Cargo's search path may lead to an older library, from a `cargo build`.
    program.env_remove("LD_LIBRARY_PATH");
    program
}

fn village(folder: &Path) -> PathBuf {
    let archive = folder.join("village.pack");
    let cooker = farfield_cook::Cooker::new().proxies(false).no_cache().strict(true);
    cooker.cook(&in_crate("../fixtures/village.gltf"), &archive).unwrap();
    archive
}

/// An archive with one blocking level, `ruin`, whose asset has a flipped byte.
fn damaged(folder: &Path) -> PathBuf {
    const CONTENT: &[u8] = b"the bytes of some rubble";
    let wall = ActorDef::new(ActorId::from_key("wall"), "wall").asset("rubble");
    let mut writer = WorldWriter::new(ArchiveWriter::in_memory());
    writer.archive().set_codec(Codec::None);
    let map = MapDef::new("map").level(LevelDef::new("ruin").actor(wall).blocking(true));
    writer.add_map(map, &mut |_: &str| Ok(AssetDef::new(Kind::FILE, CONTENT.to_vec()))).unwrap();
    let mut bytes = writer.finish().unwrap().into_bytes().unwrap();
    let at = bytes.windows(CONTENT.len()).position(|window| window == CONTENT).unwrap();
    bytes[at] ^= 1;
    let archive = folder.join("damaged.pack");
    std::fs::write(&archive, bytes).unwrap();
    archive
}

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file(in_crate("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(in_crate("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let path = in_crate("include/farfield.h");
    if std::env::var_os("FARFIELD_BLESS").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == generated, "run `engines/check --bless`");
}

#[test]
fn the_header_is_also_cpp() {
    let mut cxx = compiler("CXX", "c++");
    run(cxx.args(["-std=c++11", "-fsyntax-only", "-xc++"]).arg(in_crate("include/farfield.h")));
}

//! The programs of this folder. Each is given a folder of fixtures, in which it may write.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::package::{PREFIX, SCRATCH, configure, pkg_config};
use crate::{attempt, built, in_crate, payloads, run, tool, town};

const FLAGS: &str = "-g -pthread -Wall -Wextra -Wpedantic -Werror \
    -fsanitize=address,undefined -fno-sanitize-recover=all";

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Static,
    Shared,
}

static FIXTURES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = SCRATCH.join("fixtures");
    fs::create_dir(&folder).unwrap();
    payloads::write(&folder);
    town::write(&folder);
    built::write(&folder);
    folder
});

fn name_of(source: &Path) -> &str {
    source.file_stem().unwrap().to_str().unwrap()
}

fn sources() -> Vec<PathBuf> {
    let only = std::env::var("FARFIELD_PROGRAM").ok();
    let mut sources: Vec<_> = (fs::read_dir(in_crate("tests/c_api")).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "c" || it == "cpp"))
        .filter(|path| only.as_ref().is_none_or(|only| only == name_of(path)))
        .collect();
    assert!(!sources.is_empty(), "there is no program {only:?}");
    sources.sort();
    sources
}

fn with_cmake(source: &Path, link: Link) -> Result<PathBuf, String> {
    // Both kinds of library are linked from the same objects, by one build at a time.
    static FOLDER: LazyLock<Mutex<PathBuf>> = LazyLock::new(|| {
        let folder = SCRATCH.join("cmake");
        let flags = ["C", "CXX"].map(|language| format!("-DCMAKE_{language}_FLAGS={FLAGS}"));
        run(configure(&PREFIX, &in_crate("tests/c_api"), &folder).args(flags));
        Mutex::new(folder)
    });
    let folder = FOLDER.lock().unwrap_or_else(PoisonError::into_inner);
    let target = format!("{}_{}", name_of(source), link.name());
    attempt(Command::new("cmake").arg("--build").arg(&*folder).args(["--target", &target]))?;
    Ok(folder.join(target))
}

/// Builds as the manual says. C++ has no exceptions here, and has them under CMake.
fn with_pkg_config(source: &Path, link: Link) -> Result<PathBuf, String> {
    let query = |query: &[&str]| pkg_config(&PREFIX, "lib", query);
    let binary = SCRATCH.join(format!("{}_{}", name_of(source), link.name()));
    let (mut cc, language) = match source.extension().is_some_and(|it| it == "c") {
        true => (tool("CC", "cc"), &["-std=c99"][..]),
        false => (tool("CXX", "c++"), &["-std=c++17", "-fno-exceptions", "-fno-rtti"][..]),
    };
    cc.args(language).args(FLAGS.split_whitespace()).args(query(&["--cflags"]));
    cc.arg(source).arg("-o").arg(&binary);
    let libdir = &query(&["--variable=libdir"])[0];
    match link {
        Link::Static => {
            cc.arg(format!("{libdir}/libfarfield.a")).arg("-Wl,--as-needed");
            cc.args(query(&["--static", "--libs"]))
        }
        Link::Shared => cc.args(query(&["--libs"])).arg(format!("-Wl,-rpath,{libdir}")).arg("-lm"),
    };
    attempt(&mut cc).map(|_| binary)
}

impl Link {
    fn name(self) -> &'static str {
        if self == Self::Static { "static" } else { "shared" }
    }
}

fn run_all(build: fn(&Path, Link) -> Result<PathBuf, String>, link: Link) {
    let one = |source: &PathBuf| {
        let binary = build(source, link)?;
        let needs = run(Command::new("readelf").arg("--dynamic").arg(&binary));
        assert_eq!(needs.contains("libfarfield.so"), link == Link::Shared, "{binary:?}: {needs}");
        let folder = binary.with_extension("fixtures");
        run(Command::new("cp").arg("-r").arg(&*FIXTURES).arg(&folder));
        attempt(Command::new(binary).arg(folder).env("ASAN_OPTIONS", "detect_leaks=1"))
    };
    let failures: Vec<_> = sources().iter().map(one).filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn all_pass_with_cmake_and_the_static_library() {
    run_all(with_cmake, Link::Static);
}

#[test]
fn all_pass_with_cmake_and_the_shared_library() {
    run_all(with_cmake, Link::Shared);
}

#[test]
fn all_pass_with_pkg_config_and_the_static_library() {
    run_all(with_pkg_config, Link::Static);
}

#[test]
fn all_pass_with_pkg_config_and_the_shared_library() {
    run_all(with_pkg_config, Link::Shared);
}

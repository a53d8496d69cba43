//! Files that a release wrote open whole in every later one.
//!
//! Each is listed through the public API, and compared with the listing that is pinned beside it in
//! `fixtures/`. A pinned file never changes, and nor does a value in its listing.

mod archive;
mod content;
mod ids;
mod newer;
mod play;
mod text;
mod world;

use std::fs;
use std::path::{Path, PathBuf};

use farfield::loader::Archive;

type Lines = Vec<String>;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

fn bytes(name: &str) -> Vec<u8> {
    fs::read(path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn open(name: &str) -> Archive {
    Archive::open(path(name)).unwrap()
}

/// If they differ, it leaves what was found among the build's files, to be compared.
#[track_caller]
fn assert_listing(name: &str, found: &[String]) {
    let pinned = fs::read_to_string(path(name));
    if pinned.as_ref().is_ok_and(|pinned| pinned.lines().eq(found)) {
        return;
    }
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("found").join(name);
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    fs::write(&copy, found.join("\n") + "\n").unwrap();
    let why = match pinned {
        Ok(pinned) => difference(&Vec::from_iter(pinned.lines().map(String::from)), found),
        Err(error) => vec![error.to_string()],
    };
    panic!("{} is not the pinned {name}:\n{}", copy.display(), why.join("\n"));
}

/// The lines that have gone, and then those that have come.
fn difference(before: &[String], after: &[String]) -> Lines {
    let gone = before.iter().filter(|line| !after.contains(line)).map(|line| format!("- {line}"));
    let come = after.iter().filter(|line| !before.contains(line)).map(|line| format!("+ {line}"));
    gone.chain(come).collect()
}

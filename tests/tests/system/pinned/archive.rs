//! The archive and its patch, with no running world.

use std::time::Duration;

use farfield::loader::{Archive, Entry, ErrorKind, Loader};
use xxhash_rust::xxh3::xxh3_128;

use super::text::list;
use super::{Lines, assert_listing, content, difference, open, path, world};

fn entries(archive: &Archive) -> Vec<Entry> {
    archive.entries().map(Result::unwrap).collect()
}

fn entry_line(entry: &Entry) -> String {
    if entry.is_tombstone() {
        return format!("tombstone {}", entry.name());
    }
    format!(
        "package {} {} {}, {} of {} bytes, hash {:032x}, needs {}",
        entry.name(),
        entry.kind(),
        entry.codec(),
        entry.stored_bytes(),
        entry.decoded_bytes(),
        entry.hash(),
        list(entry.dependencies()),
    )
}

/// Every package with what it holds, and then the maps and templates.
fn whole(archive: &Archive) -> Lines {
    archive.verify(|_| {}).unwrap();
    let mut lines = vec![format!("content id {:032x}", archive.content_id())];
    for entry in entries(archive) {
        lines.push(entry_line(&entry));
        if !entry.is_tombstone() {
            assert_eq!(xxh3_128(&archive.read(entry.name()).unwrap()), entry.hash());
            let held = content::lines(archive, &entry);
            lines.extend(held.into_iter().map(|line| format!("  {line}")));
        }
    }
    lines.extend(world::lines(archive));
    lines
}

#[test]
fn the_archive_of_version_1_opens_whole() {
    assert_listing("v1/world.txt", &whole(&open("v1/world.pack")));
}

#[test]
fn the_patch_of_version_1_changes_its_base_and_no_other() {
    let (base, patch) = (|| open("v1/world.pack"), || open("v1/patch.pack"));
    let mut lines = Vec::from_iter(entries(&patch()).iter().map(entry_line));
    lines.extend(difference(&whole(&base()), &whole(&base().patched(patch()).unwrap())));
    assert_listing("v1/patch.txt", &lines);

    let twice = base().patched(patch()).unwrap().patched(patch());
    assert_eq!(twice.unwrap_err().kind(), ErrorKind::WrongBase);
}

#[test]
fn a_package_of_version_1_in_plain_blocks_opens_whole() {
    let pinned = Vec::from_iter(b"plain".iter().copied().cycle().take((256 << 10) + 5));
    let archive = open("v1/blocks.pack");
    archive.verify(|_| {}).unwrap();
    assert!(archive.read("plain").unwrap()[..] == pinned[..]);

    let loader = Loader::builder().workers(0).build().unwrap();
    loader.mount(path("v1/blocks.pack")).unwrap();
    assert!(loader.load("plain").wait(Duration::MAX).unwrap().bytes()[..] == pinned[..]);
}

#[test]
fn a_loader_gives_every_package_of_version_1() {
    let loader = Loader::builder().workers(0).build().unwrap();
    let load = |name: &str| loader.load(name).wait(Duration::MAX);
    let assert_gives = |archive: Archive| {
        for entry in entries(&archive) {
            // The empty file needs a package of another archive.
            if entry.is_tombstone() || entry.name() == "files/empty" {
                assert_eq!(load(entry.name()).unwrap_err().kind(), ErrorKind::NotFound);
            } else {
                assert_eq!(xxh3_128(load(entry.name()).unwrap().bytes()), entry.hash());
            }
        }
    };
    loader.mount(path("v1/world.pack")).unwrap();
    assert_gives(open("v1/world.pack"));
    loader.mount(path("v1/patch.pack")).unwrap();
    assert_gives(open("v1/patch.pack"));
    assert_gives(open("v1/world.pack").patched(open("v1/patch.pack")).unwrap());
}

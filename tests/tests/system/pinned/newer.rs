//! A file of a later version is refused as that, and not as damaged, whatever follows its version.

use std::fmt::Display;

use farfield::game::GameState;
use farfield::inspect::Inspector;
use farfield::loader::sim::forge::reseal;
use farfield::loader::{Archive, ArchiveWriter, BoxError, Loader, MemorySource};
use farfield::{Error, ErrorKind, LevelChanges, Save, World};

use super::{bytes, content, open};

/// Gives the bytes version 999, and junk for all that a later version may lay out differently.
fn from_the_future(mut bytes: Vec<u8>, version_at: usize) -> Vec<u8> {
    bytes[version_at..][..4].copy_from_slice(&999_u32.to_le_bytes());
    bytes[version_at + 4..].fill(0xee);
    bytes
}

#[track_caller]
fn assert_newer<T>(result: Result<T, impl Display>, named: &str) {
    let text = result.err().expect("it is refused").to_string();
    assert!(["version 999", "newer", named].iter().all(|part| text.contains(part)), "{text}");
}

#[track_caller]
fn assert_unsupported<T>(result: Result<T, Error>, named: &str) {
    assert_eq!(result.as_ref().err().map(Error::kind), Some(ErrorKind::Unsupported));
    assert_newer(result, named);
}

#[test]
fn a_newer_archive_or_patch_is_refused_as_newer() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("next.pack");
    for name in ["v1/world.pack", "v1/patch.pack"] {
        let mut bytes = from_the_future(bytes(name), 8);
        reseal(&mut bytes);
        std::fs::write(&file, bytes).unwrap();
        assert_newer(Archive::open(&file), "next.pack");
        assert_unsupported(World::open(&file), "next.pack");
    }
}

#[test]
fn a_newer_save_set_of_changes_or_game_state_is_refused_as_newer() {
    let newer = |name| from_the_future(bytes(name), 4);
    assert_unsupported(Save::read_from(&newer("v1/played.save")[..]), "save");
    assert_unsupported(LevelChanges::from_bytes(&newer("v1/village.changes")), "level changes");
    assert_unsupported(GameState::from_bytes(&newer("v1/match.state")), "game state");
}

#[test]
fn a_newer_payload_of_each_kind_of_content_is_refused_as_newer() {
    let (archive, mut kinds) = (open("v1/world.pack"), std::collections::BTreeSet::new());
    for entry in archive.entries().map(Result::unwrap) {
        if !entry.name().starts_with('@') && !entry.name().starts_with("files/") {
            let payload = from_the_future(archive.read(entry.name()).unwrap().to_vec(), 4);
            assert_newer(content::parse(entry.kind().to_bytes(), &payload, |_| None), "farfield");
            kinds.insert(entry.kind().to_bytes());
        }
    }
    assert_eq!(kinds.len(), 11);
}

/// An archive to mount over the pinned one, with a newer version of one package.
fn newer_package(name: &str) -> Vec<u8> {
    let (archive, mut writer) = (open("v1/world.pack"), ArchiveWriter::in_memory());
    let payload = from_the_future(archive.read(name).unwrap().to_vec(), 4);
    writer.add(name, archive.entry(name).unwrap().unwrap().kind(), &payload, &[""; 0]).unwrap();
    writer.finish().unwrap().into_bytes().unwrap()
}

#[test]
fn a_newer_package_of_each_world_format_is_refused_as_newer() {
    let inspect = |archive: &Archive| -> Result<(), BoxError> {
        let inspector = Inspector::new(archive);
        let map = inspector.map(&inspector.maps()?[0])?;
        inspector.directory(&map)?;
        inspector.mobiles(&map)?;
        inspector.template("hut")?;
        Ok(map.levels().try_for_each(|level| inspector.level(&level).map(drop))?)
    };
    let opening = ["@maps", "@map/vale", "@mobiles/vale"];
    for name in opening.into_iter().chain(["@level/vale/crypt", "@template/hut", "@directory/vale"])
    {
        let newer = Archive::from_bytes("next.pack", newer_package(name)).unwrap();
        assert_newer(inspect(&open("v1/world.pack").patched(newer).unwrap()), name);
    }
    for name in opening {
        let loader = Loader::builder().workers(0).build().unwrap();
        loader.mount(super::path("v1/world.pack")).unwrap();
        loader.mount_source(MemorySource::new("next.pack", newer_package(name))).unwrap();
        assert_unsupported(World::builder().loader(loader).open_mounted(), name);
    }
}

//! Packages to files.

use std::fs;

use farfield_loader::{Archive, ArchiveWriter, ErrorKind, Kind};

use crate::support::{NONE, finish};

/// Each package holds its own name.
fn archive_of(names: &[&str]) -> Archive {
    let mut writer = ArchiveWriter::in_memory();
    names.iter().for_each(|name| writer.add(name, Kind::FILE, name.as_bytes(), NONE).unwrap());
    Archive::from_bytes("some.pack", finish(writer)).unwrap()
}

#[test]
fn every_package_gets_a_file_of_its_own_inside_the_folder() {
    let (long, cut) = ("é".repeat(300), "é".repeat(115));
    let cases = [
        ("art/Rock.png", "art/Rock.png"),
        ("ART/rock.PNG", "ART/rock.PNG~3"),
        ("art/rock.png~2", "art/rock.png~2"),
        ("map", "map~2"),
        ("Map/level", "Map/level"),
        ("C:/x?", "C%3A/x%3F"),
        ("C%3A/x%3F", "C%3A/x%3F~2"),
        (".. /up.", "%2E%2E%20/up%2E"),
        ("nul/con.txt", "nul_/con%2Etxt"),
        ("地図/a b", "地図/a b"),
        (&long, &cut),
    ];
    let (names, folder) = (cases.map(|case| case.0), tempfile::tempdir().unwrap());
    let target = folder.path().join("new/out");
    assert_eq!(archive_of(&names).extract(&names, &target).unwrap(), cases.map(|case| case.1));
    for (name, path) in cases {
        assert_eq!(fs::read(target.join(path)).unwrap(), name.as_bytes());
    }
    assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
}

#[test]
fn nothing_is_written_if_a_file_is_in_the_way_or_a_package_is_missing() {
    let (archive, folder) = (archive_of(&["a", "b", "b/c"]), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("b"), "mine").unwrap();
    for (name, kind) in
        [("b", ErrorKind::Io), ("b/c", ErrorKind::Io), ("../z", ErrorKind::NotFound)]
    {
        assert_eq!(archive.extract(&["a", name], folder.path()).unwrap_err().kind(), kind);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
    assert_eq!(fs::read(folder.path().join("b")).unwrap(), b"mine");
}

#[cfg(unix)]
#[test]
fn a_link_in_the_folder_is_not_followed() {
    let [folder, outside] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(outside.path(), folder.path().join("art")).unwrap();
    std::os::unix::fs::symlink(outside.path().join("x"), folder.path().join("dangling")).unwrap();
    for name in ["art/rock", "dangling"] {
        archive_of(&[name]).extract(&[name], folder.path()).unwrap_err();
    }
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

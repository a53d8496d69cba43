//! Files, folders and mappings, and how mounts override each other.

use std::fs;

use farfield_loader::{
    ArchiveWriter, Codec, ErrorKind, Kind, Limits, Loader, MappedSource, MemorySource, Request,
};

use crate::support::*;

fn loader() -> Loader {
    Loader::builder().workers(2).build().unwrap()
}

#[test]
fn every_local_source_gives_the_same_bytes_with_every_codec() {
    /// Bytes that start at an odd address, so that they cannot be used in place.
    struct Askew(Vec<u8>);
    impl AsRef<[u8]> for Askew {
        fn as_ref(&self) -> &[u8] {
            &self.0[1..]
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let sizes = [0, 1, 700, 4096, 31, 0, 40_000, 900, 17, BLOCK, 2 * BLOCK + 5, 64, 5000];
    for &codec in CODECS {
        let (archive, path) = (numbered(codec, sizes), folder.path().join(codec.to_string()));
        fs::write(&path, &archive).unwrap();
        for (source, own) in (0..4).flat_map(|source| [(source, 0), (source, 3), (source, 99)]) {
            let loader = loader();
            #[allow(unsafe_code)]
            let mounted = match source {
                0 => loader.mount(&path),
                // SAFETY: nothing changes the file.
                1 => loader.mount_source(unsafe { MappedSource::open(&path) }.unwrap()),
                2 => loader.mount_source(MemorySource::new("aligned", archive.clone())),
                _ => loader
                    .mount_source(MemorySource::new("askew", Askew([&[0], &archive[..]].concat()))),
            };
            mounted.unwrap();
            let requests = (0..sizes.len()).map(|index| (index, Request::new(index.to_string())));
            let batch = loader.load_batch(
                requests.map(|(index, it)| if index < own { it.own_buffer() } else { it }),
            );
            assert!(batch.wait(LONG));
            batch.into_results().into_iter().for_each(|result| assert_intact(&result.unwrap()));
        }
    }
}

#[test]
fn uncompressed_packages_in_memory_are_not_copied() {
    let archive = farfield_loader::Bytes::copy_from(&numbered(Codec::None, [100, 2 * BLOCK]));
    let loader = loader();
    loader.mount_source(MemorySource::new("test", archive.clone())).unwrap();
    for name in ["0", "1"] {
        assert!(
            archive
                .as_ptr_range()
                .contains(&loader.load(name).wait(LONG).unwrap().bytes().as_ptr())
        );
    }
}

#[test]
fn a_later_mount_overrides_by_name_and_two_versions_live_side_by_side() {
    let rig = Rig::new(pack(
        Codec::None,
        &[("level", 9, &["tree"]), ("tree", 9, NONE), ("rock", 9, NONE)],
    ));
    let before = rig.load("level").unwrap();
    let mut writer = ArchiveWriter::in_memory();
    writer.add("tree", Kind::FILE, b"autumn", NONE).unwrap();
    writer.add_tombstone("rock").unwrap();
    let patch = rig.loader.mount_source(MemorySource::new("patch", finish(writer))).unwrap();

    let after = rig.load("level").unwrap();
    assert_eq!(&after.dependencies()[0].bytes()[..], b"autumn");
    assert_eq!(after.bytes().as_ptr(), before.bytes().as_ptr());
    assert_intact(&before);
    assert_eq!(rig.load("rock").unwrap_err().kind(), ErrorKind::NotFound);

    assert!(rig.loader.unmount(patch) && !rig.loader.unmount(patch));
    assert_intact(&rig.load("level").unwrap());
    assert_intact(&rig.load("rock").unwrap());
}

#[test]
fn a_folder_overrides_an_archive_and_follows_edits() {
    let folder = tempfile::tempdir().unwrap();
    let loader = in_memory(
        Loader::builder(),
        pack(Codec::None, &[("ui/a b.txt", 9, NONE), ("mesh:0", 9, NONE)]),
    );
    loader.mount(folder.path()).unwrap();
    let load = |name| loader.load(name).wait(LONG).unwrap();
    ["ui/a b.txt", "mesh:0"].into_iter().for_each(|name| assert_intact(&load(name)));
    fs::create_dir(folder.path().join("ui")).unwrap();
    for bytes in [b"first".to_vec(), Vec::new(), noise("big", 2 * BLOCK + 1)] {
        fs::write(folder.path().join("ui/a b.txt"), &bytes).unwrap();
        assert!(**load("ui/a b.txt").bytes() == bytes);
    }
}

#[test]
fn a_loose_file_that_changes_between_blocks_is_an_error_and_no_mixture() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a"), vec![1; 3 * BLOCK]).unwrap();
    let loader = Loader::builder().workers(0).build().unwrap();
    loader.mount(folder.path()).unwrap();
    let ticket = loader.load("a");
    while ticket.progress().done_bytes() == 0 {
        loader.run_job();
    }
    fs::write(folder.path().join("new"), vec![2; 3 * BLOCK]).unwrap();
    fs::rename(folder.path().join("new"), folder.path().join("a")).unwrap();
    assert!(ticket.wait(LONG).unwrap_err().is_passing());
    assert!(loader.load("a").wait(LONG).unwrap().bytes().iter().all(|&byte| byte == 2));
}

#[test]
fn a_name_that_leaves_its_folder_or_is_not_portable_is_refused() {
    let outer = tempfile::tempdir().unwrap();
    let (inner, outside) = (outer.path().join("assets"), outer.path().join("outside"));
    fs::create_dir_all(inner.join("sub")).unwrap();
    fs::write(&outside, b"outside").unwrap();
    fs::write(inner.join("file"), b"inside").unwrap();
    let loader =
        Loader::builder().limits(Limits::default().max_package_bytes(100)).build().unwrap();
    loader.mount(&inner).unwrap();
    let kind = |name: &str| loader.load(name).wait(LONG).map(drop).map_err(|error| error.kind());
    let absolute = outside.to_str().unwrap();
    for name in [
        "../outside",
        "sub/../../outside",
        absolute,
        "..\\outside",
        "C:outside",
        "./file",
        "file.",
        "NUL.txt",
        "com1",
        "",
    ] {
        assert_eq!(kind(name), Err(ErrorKind::InvalidName), "{name}");
    }
    for name in ["FILE", "sub", "file/below", "console"] {
        assert_eq!(kind(name), Err(ErrorKind::NotFound), "{name}");
    }
    fs::write(inner.join("large"), [0; 101]).unwrap();
    assert_eq!([kind("large"), kind(&"x".repeat(2000))], [Err(ErrorKind::Limit); 2]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::symlink;
        symlink(outer.path(), inner.join("up")).unwrap();
        symlink("file", inner.join("alias")).unwrap();
        assert_eq!([kind("up/outside"), kind("alias")], [Err(ErrorKind::InvalidName), Ok(())]);
    }
}

#[cfg(unix)]
#[test]
fn two_thousand_loose_files_load_with_sixty_four_descriptors() {
    if !is_child(
        "mounts::two_thousand_loose_files_load_with_sixty_four_descriptors",
        "ulimit -n 64",
    ) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let names: Vec<_> = (0..2000).map(|index| index.to_string()).collect();
    names.iter().for_each(|name| fs::write(folder.path().join(name), content(name, 50)).unwrap());
    let loader = Loader::builder().workers(8).build().unwrap();
    loader.mount(folder.path()).unwrap();
    let batch = loader.load_batch(&names);
    assert!(batch.wait(LONG));
    batch.into_results().into_iter().for_each(|result| assert_intact(&result.unwrap()));
}

#[test]
fn an_open_archive_that_is_replaced_cut_or_overwritten_gives_old_data_or_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.pack");
    let old = numbered(Codec::None, [500; 300]);
    let mut writer = ArchiveWriter::in_memory();
    (0..300).for_each(|name| {
        writer.add(&name.to_string(), Kind::FILE, &noise(&name.to_string(), 500), NONE).unwrap()
    });
    let new = finish(writer);
    let replace = || ArchiveWriter::create(&path).unwrap().finish().map(drop).unwrap();
    let cut =
        || fs::File::options().write(true).open(&path).unwrap().set_len(512 + 512 * 10).unwrap();
    let overwrite = || fs::write(&path, &new).unwrap();
    for (change, survivors) in
        [(&replace as &dyn Fn(), 300..=300), (&cut, 2..=10), (&overwrite, 1..=1)]
    {
        fs::write(&path, &old).unwrap();
        let loader = loader();
        loader.mount(&path).unwrap();
        let _held = loader.load("0").wait(LONG).unwrap();
        change();
        let batch = loader.load_batch((0..300).map(|name| name.to_string()));
        assert!(batch.wait(LONG));
        let results = batch.into_results();
        assert!(
            survivors.contains(
                &results.iter().flatten().inspect(|package| assert_intact(package)).count()
            )
        );
        for error in results.into_iter().filter_map(Result::err) {
            assert!(
                matches!(error.kind(), ErrorKind::Truncated | ErrorKind::Corrupt)
                    && error.file() == path.to_str()
            );
        }
    }
}

#[test]
fn a_missing_wrong_or_cut_file_fails_when_it_is_mounted() {
    let folder = tempfile::tempdir().unwrap();
    let (loader, path) = (loader(), folder.path().join("world.pack"));
    assert_eq!(loader.mount(&path).unwrap_err().kind(), ErrorKind::NotFound);
    for (bytes, kind) in [
        (&b"glTF"[..], ErrorKind::NotAnArchive),
        (&numbered(Codec::None, [99])[..600], ErrorKind::Truncated),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(loader.mount(&path).unwrap_err().kind(), kind);
    }
    assert!(loader.load("a").wait(LONG).unwrap_err().to_string().contains("nothing is mounted"));
}

#[test]
fn loading_one_package_reads_a_few_index_pages_however_large_the_archive() {
    let rig = Rig::new(numbered(Codec::None, vec![8; 30_000]));
    assert_intact(&rig.load("12345").unwrap());
    assert!(rig.loader.counters().index_bytes_read() <= 512 + 3 * 4096);
}

#[cfg(not(feature = "remote"))]
#[test]
fn an_address_names_the_feature_that_it_needs() {
    let address = "http://me:secret@127.0.0.1:1/game.pack?secret";
    let archive = farfield_loader::Archive::open(address);
    for error in [loader().mount(address).unwrap_err(), archive.unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert_eq!(error.file(), Some("http://127.0.0.1:1/game.pack"));
        assert!(error.to_string().contains("feature `remote`"), "{error}");
    }
}

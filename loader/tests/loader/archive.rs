use std::fs;
use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use farfield_loader::{Archive, ArchiveWriter, Codec, Encoded, ErrorKind, Kind, Limits, Sink};

use crate::support::*;

#[test]
fn packages_come_back_aligned_at_every_size_and_codec() {
    for &codec in CODECS {
        let sizes = [0, 1, 15, 4096, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK + 77];
        let names = sizes.map(|size| format!("sizes/{size}"));
        let packages: Vec<_> =
            names.iter().zip(sizes).map(|(name, size)| (name.as_str(), size, NONE)).collect();
        let archive = Archive::from_bytes("test", pack(codec, &packages)).unwrap();
        for (name, size, _) in packages {
            let bytes = archive.read(name).unwrap();
            assert_eq!(*bytes, content(name, size));
            assert_eq!(bytes.as_ptr().addr() % 16, 0);
        }
        let mut done = 0;
        archive.verify(|bytes| done = bytes).unwrap();
        assert_eq!(done, archive.file_bytes());
    }
}

#[test]
fn entries_come_in_order_across_many_index_pages() {
    let names: Vec<_> =
        (0..3000).map(|index| format!("a/rather/long/folder/name/{index}")).collect();
    let mut writer = ArchiveWriter::in_memory();
    writer.add("level", Kind::new(*b"LEVL"), b"", &names).unwrap();
    names.iter().for_each(|name| writer.add(name, Kind::FILE, name.as_bytes(), NONE).unwrap());
    let archive = Archive::from_bytes("test", finish(writer)).unwrap();
    let entries: Vec<_> = archive.entries().map(Result::unwrap).collect();
    assert!(entries[1..].iter().map(|entry| entry.name()).eq(&names));
    assert!(entries[0].dependencies().eq(&names));
    assert_eq!(entries[0].kind().to_string(), "LEVL");
    assert!(archive.entry("absent").unwrap().is_none());
    archive.verify(|_| {}).unwrap();
}

#[test]
fn every_way_of_adding_gives_the_same_bytes_and_stores_equal_payloads_once() {
    let mixed = [noise("n", BLOCK), content("c", BLOCK + 5)].concat();
    for &codec in CODECS {
        let write = |add: &dyn Fn(&mut ArchiveWriter, &str, &[u8])| {
            let mut writer = ArchiveWriter::in_memory();
            writer.set_codec(codec);
            for (name, bytes) in
                [("empty", &[][..]), ("a", &mixed), ("b", &mixed), ("c", b"tail"), ("d", &[])]
            {
                add(&mut writer, name, bytes);
            }
            finish(writer)
        };
        let plain =
            write(&|writer, name, bytes| writer.add(name, Kind::FILE, bytes, NONE).unwrap());
        let streamed =
            write(&|writer, name, bytes| writer.add_reader(name, Kind::FILE, bytes, NONE).unwrap());
        let ahead = write(&|writer, name, bytes| {
            writer
                .add_encoded(name, Kind::FILE, &Encoded::new(bytes, codec).unwrap(), NONE)
                .unwrap()
        });
        assert!(plain == streamed && plain == ahead);
        assert!(plain.len() < mixed.len() + 2048);
        let archive = Archive::from_bytes("test", plain).unwrap();
        assert_eq!(*archive.read("b").unwrap(), mixed);
        archive.verify(|_| {}).unwrap();
    }
}

#[test]
fn a_package_that_does_not_shrink_is_stored_as_it_is() {
    let mut writer = ArchiveWriter::in_memory();
    writer.set_codec(Codec::Lz4);
    writer.add("noise", Kind::FILE, &noise("noise", 5000), NONE).unwrap();
    let entry =
        Archive::from_bytes("test", finish(writer)).unwrap().entry("noise").unwrap().unwrap();
    assert_eq!(
        (entry.codec(), entry.stored_bytes(), entry.staging_bytes()),
        (Codec::None, 5000, 0)
    );
}

#[test]
fn a_refused_package_leaves_the_writer_usable() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    let mut writer = ArchiveWriter::in_memory();
    writer.set_limits(Limits::default().max_package_bytes(2 * BLOCK as u64));
    writer.add("a", Kind::FILE, &content("a", 9), NONE).unwrap();
    for name in ["", "/a", "a/", "a//b", "../a", "a/./b", "a\\b", "a\n"] {
        assert_eq!(
            writer.add(name, Kind::FILE, b"", NONE).unwrap_err().kind(),
            ErrorKind::InvalidName,
            "{name:?}"
        );
    }
    assert_eq!(writer.add("a", Kind::FILE, b"", NONE).unwrap_err().kind(), ErrorKind::Duplicate);
    assert_eq!(
        writer.add(&"x".repeat(1025), Kind::FILE, b"", NONE).unwrap_err().kind(),
        ErrorKind::Limit
    );
    let endless = writer.add_reader("b", Kind::FILE, io::repeat(1), NONE).unwrap_err();
    assert!(endless.to_string().contains("max_package_bytes"), "{endless}");
    let broken =
        writer.add_reader("b", Kind::FILE, vec![1; BLOCK + 1].chain(Broken), NONE).unwrap_err();
    assert!(broken.to_string().contains("unplugged"), "{broken}");
    assert_eq!(finish(writer), pack(Codec::None, &[("a", 9, NONE)]));
}

#[test]
fn missing_and_circular_dependencies_are_named_when_writing() {
    let error = |packages: &[(&str, &str)]| {
        let mut writer = ArchiveWriter::in_memory();
        packages
            .iter()
            .for_each(|(name, needs)| writer.add(name, Kind::FILE, b"", &[needs]).unwrap());
        let error = writer.finish().unwrap_err();
        (error.kind(), error.chain().chain(error.package()).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(error(&[("a", "b"), ("b", "c")]), (ErrorKind::NotFound, "a b c".into()));
    assert_eq!(error(&[("a", "a")]), (ErrorKind::Cycle, "a a".into()));
    assert_eq!(error(&[("a", "b"), ("b", "c"), ("c", "b")]), (ErrorKind::Cycle, "a b c b".into()));
}

#[test]
fn the_old_file_stays_until_the_new_one_is_whole_and_nothing_is_left_behind() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.pack");
    fs::write(&path, b"old").unwrap();
    fs::write(folder.path().join(".world.pack.farfield-1-1.partial"), b"left by a killed writer")
        .unwrap();
    let mut writer = ArchiveWriter::create(&path).unwrap();
    writer.add("a", Kind::FILE, &content("a", 5 * BLOCK), NONE).unwrap();
    drop(ArchiveWriter::create(&path).unwrap());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    writer.add_reader("b", Kind::FILE, &*content("a", 5 * BLOCK), NONE).unwrap();
    writer.finish().unwrap();
    Archive::open(&path).unwrap().verify(|_| {}).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert!(ArchiveWriter::create(folder.path()).unwrap_err().to_string().contains("folder"));
}

#[cfg(unix)]
#[test]
fn writing_over_a_file_keeps_the_link_to_it_and_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [link, real] = ["latest.pack", "v1.pack"].map(|name| folder.path().join(name));
    let write = || drop(ArchiveWriter::create(&link).unwrap().finish().unwrap());
    symlink("v1.pack", &link).unwrap();
    write();
    assert!(link.is_symlink() && Archive::open(&real).is_ok());
    for mode in [0o600, 0o664] {
        fs::set_permissions(&real, PermissionsExt::from_mode(mode)).unwrap();
        write();
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, mode);
    }
}

/// Runs itself again under a limit on file size, which fails writes as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_is_named_and_leaves_the_old_file() {
    if !is_child(
        "archive::a_full_disk_is_named_and_leaves_the_old_file",
        "trap '' XFSZ; ulimit -f 64",
    ) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.pack");
    fs::write(&path, b"old").unwrap();
    // The first fails only when the buffer is flushed, the second while adding.
    for size in [BLOCK, 8 * BLOCK] {
        let mut writer = ArchiveWriter::create(&path).unwrap();
        assert_eq!(writer.add("a", Kind::FILE, &vec![1; size], NONE).is_ok(), size == BLOCK);
        let error = writer.finish().unwrap_err();
        assert_eq!((error.kind(), error.file()), (ErrorKind::Io, path.to_str()));
        assert!(error.to_string().contains("too large"), "{error}");
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn a_wrong_file_is_named_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.pack");
    let good = pack(Codec::None, &[("a", 100, NONE), ("b", 1, NONE)]);
    assert_eq!(Archive::open(&path).unwrap_err().kind(), ErrorKind::NotFound);
    for (bytes, kind) in [
        (&b""[..], ErrorKind::NotAnArchive),
        (b"{\"asset\": {}}", ErrorKind::NotAnArchive),
        (&good[..100], ErrorKind::Truncated),
        (&good[..good.len() - 1], ErrorKind::Truncated),
        (&[&good[..], b"x"].concat(), ErrorKind::Corrupt),
    ] {
        fs::write(&path, bytes).unwrap();
        let error = Archive::open(&path).unwrap_err();
        assert_eq!((error.kind(), error.file()), (kind, path.to_str()));
    }
    let open = |limits| Archive::from_bytes_with_limits("test", good.clone(), limits);
    assert_eq!(open(Limits::default().max_packages(1)).unwrap_err().kind(), ErrorKind::Limit);
    for limits in [Limits::default().max_package_bytes(99), Limits::default().max_entry_bytes(10)] {
        assert_eq!(open(limits).unwrap().read("a").unwrap_err().kind(), ErrorKind::Limit);
    }
}

/// A sink that is full at `room` bytes.
struct Drive {
    bytes: Arc<Mutex<Vec<u8>>>,
    room: usize,
}

impl Sink for Drive {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let (mut stored, range) = (self.bytes.lock().unwrap(), offset as usize..);
        assert!(range.start == 0 || range.start == stored.len());
        let end = stored.len().max(range.start + bytes.len());
        if end > self.room {
            return Err(io::ErrorKind::StorageFull.into());
        }
        stored.resize(end, 0);
        stored[range][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn truncate(&mut self, len: u64) -> io::Result<()> {
        self.bytes.lock().unwrap().truncate(len as usize);
        Ok(())
    }
}

#[test]
fn a_sink_gets_the_same_bytes_as_memory_or_an_error_that_names_it() {
    let write = |mut writer: ArchiveWriter| {
        for name in ["first", "the same again"] {
            writer.add_reader(name, Kind::FILE, &content("c", BLOCK + 5)[..], NONE)?;
        }
        writer.finish()
    };
    let expected = write(ArchiveWriter::in_memory()).unwrap().into_bytes().unwrap();
    let bytes = Arc::default();
    write(ArchiveWriter::to_sink("drive", Drive { bytes: Arc::clone(&bytes), room: usize::MAX }))
        .unwrap();
    assert!(*bytes.lock().unwrap() == expected);

    let small = Drive { bytes: Arc::default(), room: BLOCK };
    let error = write(ArchiveWriter::to_sink("drive", small)).unwrap_err();
    assert!(error.to_string().contains("drive"), "{error}");
}

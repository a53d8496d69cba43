//! Archives that are cut, flipped or forged give the right bytes or an error.

use farfield_loader::sim::forge::{Unsized, index, mend, reseal};
use farfield_loader::{Archive, Codec, Error, ErrorKind, Loader, MemorySource, Package};
use twox_hash::XxHash3_64;

use crate::support::*;

const PACKAGES: &[(&str, usize, &[&str])] =
    &[("a", 300, &["b", "c"]), ("b", 7, &["c"]), ("c", 0, NONE), ("d", 200, NONE)];

/// Loads everything in place, and again through reads.
fn load_all(archive: &[u8]) -> Vec<Result<Package, Error>> {
    let mut results = Vec::new();
    for in_place in [true, false] {
        let loader = Loader::builder().workers(0).build().unwrap();
        let source = MemorySource::new("test.pack", archive.to_vec());
        if let Err(error) = if in_place {
            loader.mount_source(source)
        } else {
            loader.mount_source(Unsized(source))
        } {
            results.push(Err(error));
            continue;
        }
        let batch = loader.load_batch(PACKAGES.iter().map(|package| package.0));
        assert!(batch.wait(LONG));
        results.extend(batch.into_results());
    }
    results
}

fn assert_right_or_refused(archive: Vec<u8>) {
    for result in load_all(&archive) {
        match result {
            Ok(package) => assert_intact(&package),
            Err(error) => assert!(
                error.file() == Some("test.pack") && error.kind() != ErrorKind::NotFound,
                "{error}"
            ),
        }
    }
    if let Ok(archive) = Archive::from_bytes("test.pack", archive) {
        for &(name, len, _) in PACKAGES {
            assert!(archive.read(name).ok().is_none_or(|bytes| *bytes == content(name, len)));
        }
        assert!(archive.verify(|_| {}).is_err());
    }
}

#[test]
fn an_archive_cut_at_any_length_gives_the_right_bytes_or_an_error() {
    for &codec in CODECS {
        let archive = pack(codec, PACKAGES);
        (0..archive.len()).for_each(|len| assert_right_or_refused(archive[..len].to_vec()));
    }
}

#[test]
fn an_archive_with_any_byte_flipped_gives_the_right_bytes_or_an_error() {
    for &codec in CODECS {
        let archive = pack(codec, PACKAGES);
        for at in 0..archive.len() {
            let mut flipped = archive.clone();
            flipped[at] ^= 1 << (at % 8);
            assert_right_or_refused(flipped);
        }
    }
}

#[test]
fn a_flip_in_any_block_of_a_large_package_is_caught() {
    for &codec in CODECS {
        let archive = pack(codec, &[("a", 3 * BLOCK, NONE)]);
        for at in (600..archive.len() - 600).step_by(60_000) {
            let mut flipped = archive.clone();
            flipped[at] ^= 4;
            let error = in_memory(Loader::builder(), flipped).load("a").wait(LONG).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Corrupt);
        }
    }
}

fn index_start(archive: &[u8]) -> usize {
    index(archive).unwrap().start
}

fn forge(mut archive: Vec<u8>, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    change(&mut archive);
    reseal(&mut archive);
    archive
}

#[test]
fn a_wrong_header_or_index_with_right_checksums_never_panics_or_hangs() {
    for codec in [Codec::None, Codec::Lz4] {
        let archive = pack(codec, PACKAGES);
        assert_eq!(forge(archive.clone(), |_| {}), archive);
        for at in (8..128).chain(index_start(&archive)..archive.len() - 8) {
            for value in [0, 1, 16, 0x7f, 0xff] {
                let forged = forge(archive.clone(), |archive| archive[at] = value);
                for package in load_all(&forged).into_iter().flatten() {
                    assert_eq!(package.bytes().len() as u64, package.entry().decoded_bytes());
                }
                if let Ok(opened) = Archive::from_bytes("test.pack", forged.clone()) {
                    opened.entries().flatten().for_each(|entry| _ = opened.read(entry.name()));
                    assert!(at < 128 || forged == archive || opened.verify(|_| {}).is_err());
                }
            }
        }
    }
}

#[test]
fn two_entries_of_one_name_and_one_payload_do_not_verify() {
    let mut archive = pack(Codec::None, &[("a", 0, NONE), ("b", 0, NONE)]);
    let name_at = archive.len() - 9;
    assert_eq!(std::mem::replace(&mut archive[name_at], b'a'), b'b');
    mend(&mut archive);
    let error = Archive::from_bytes("test.pack", archive).unwrap().verify(|_| {}).unwrap_err();
    assert!(error.to_string().contains("the table of names does not lead to it"), "{error}");
}

#[test]
fn a_package_that_depends_on_itself_is_named() {
    let archive = pack(Codec::None, &[("b", 1, NONE), ("a", 1, &["b"])]);
    let forged = forge(archive, |archive| {
        let end = archive.len() - 8;
        archive[end - 1] = b'a';
        archive[end - 11..end - 3].fill(0);
    });
    let error = in_memory(Loader::builder(), forged).load("a").wait(LONG).unwrap_err();
    assert_eq!((error.kind(), chain(&error)), (ErrorKind::Cycle, "a a".into()));
}

#[test]
fn unknown_optional_sections_are_skipped_and_anything_else_from_the_future_is_refused() {
    let with_section = |flags: u8| {
        forge(pack(Codec::None, PACKAGES), |archive| {
            let numbers =
                [archive.len() as u64, 5, XxHash3_64::oneshot(b"extra")].map(u64::to_le_bytes);
            archive[128..160].copy_from_slice(
                &[&b"NEXT"[..], &[flags, 0, 0, 0], numbers.as_flattened()].concat(),
            );
            archive.extend(b"extra");
            let len = archive.len() as u64;
            archive[16..24].copy_from_slice(&len.to_le_bytes());
            archive[12] = 3;
        })
    };
    Archive::from_bytes("test.pack", with_section(0)).unwrap().verify(|_| {}).unwrap();
    assert!(load_all(&with_section(0)).iter().all(Result::is_ok));
    let newer = forge(pack(Codec::None, PACKAGES), |archive| archive[8] = 2);
    for (archive, named) in [(with_section(1), "section NEXT"), (newer, "version 2")] {
        let error = Archive::from_bytes("test.pack", archive).unwrap_err();
        assert_newer(&error, named);
    }
}

#[test]
fn an_entry_from_the_future_is_refused_as_newer_and_the_others_are_read() {
    let archive = pack(Codec::None, PACKAGES);
    let first_record = index_start(&archive) + usize::from(archive[32]) * 8;
    for (at, value, named) in [(8, 3, "codec 3"), (9, 2, "flag")] {
        let forged = forge(archive.clone(), |archive| archive[first_record + at] = value);
        let opened = Archive::from_bytes("test.pack", forged).unwrap();
        assert_newer(&opened.read("a").unwrap_err(), named);
        assert_eq!(opened.read("d").unwrap().len(), 200);
    }
}

fn assert_newer(error: &Error, named: &str) {
    let text = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{text}");
    assert!([named, "newer", "test.pack"].iter().all(|part| text.contains(part)), "{text}");
}

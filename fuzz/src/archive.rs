//! Archives, through the blocking reader and through the loader.

use std::time::Duration;

use farfield::Kind;
use farfield::loader::sim::forge::{Unsized, mend};
use farfield::loader::{Archive, ArchiveWriter, Codec, Limits, Loader, MemorySource, Source};
use xxhash_rust::xxh3::xxh3_128;

const NAME: &str = "fuzz.pack";
const BLOCK_BYTES: usize = 256 << 10;

/// Each codec, with dependencies, a shared payload, a tombstone, several blocks and several pages.
pub fn seeds() -> Vec<Vec<u8>> {
    let pack = |codec, large_bytes: usize, extra: usize| {
        let mut writer = ArchiveWriter::in_memory();
        writer.set_codec(codec);
        let text = b"far, farther, farthest field; ".repeat(9);
        let mut add = |name: &str, bytes: &[u8], needs: &[&str]| {
            writer.add(name, Kind::new(*b"BLOB"), bytes, needs).expect("a valid package");
        };
        add("a", &text, &["b", "dir/c"]);
        add("b", b"short", &["dir/c"]);
        add("dir/c", &[], &[]);
        add("twin", &text, &["a"]);
        add("large", &vec![7; large_bytes], &[]);
        (0..extra).for_each(|n| add(&format!("{n:0200}"), b"short", &["b"]));
        writer.add_tombstone("gone").expect("a valid name");
        writer.finish().expect("a valid archive").into_bytes().expect("it is in memory")
    };
    vec![
        pack(Codec::None, 40, 0),
        pack(Codec::None, 40, 16),
        pack(Codec::Lz4, 900, 0),
        pack(Codec::Zstd, 900, 0),
        pack(Codec::Lz4, BLOCK_BYTES + 99, 0),
        pack(Codec::Zstd, BLOCK_BYTES + 99, 0),
    ]
}

/// Reads the bytes as they are, and again with their checksums mended, which no fuzzer would guess.
pub fn read(bytes: &[u8]) -> bool {
    let mut mended = bytes.to_vec();
    mend(&mut mended);
    if mended != bytes {
        read_exactly(bytes);
    }
    read_exactly(&mended)
}

fn limits() -> Limits {
    Limits::default().max_package_bytes(1 << 20)
}

fn read_exactly(bytes: &[u8]) -> bool {
    let archive = match Archive::from_bytes_with_limits(NAME, bytes.to_vec(), limits()) {
        Ok(archive) => archive,
        Err(error) => {
            assert_eq!(error.file(), Some(NAME), "{error}");
            return false;
        }
    };
    let is_sound = archive.verify(|_| {}).is_ok();
    let mut names = vec!["a".to_owned(), "gone".to_owned()];
    for entry in archive.entries().take(24) {
        assert!(entry.is_ok() || !is_sound, "an entry of a verified archive: {entry:?}");
        let Some(entry) = entry.ok().filter(|entry| !entry.is_tombstone()) else { continue };
        if is_sound {
            let payload = archive.read(entry.name()).expect("a package of a verified archive");
            assert_eq!(xxh3_128(&payload), entry.hash());
        }
        names.push(entry.name().to_owned());
    }
    let source = || MemorySource::new(NAME, bytes.to_vec());
    let sound = is_sound.then_some(&archive);
    load(source(), &names, sound);
    load(Unsized(source()), &names, sound);
    true
}

/// Every request must end, with the blocking reader's bytes if it is sound, and hold nothing after.
fn load(source: impl Source, names: &[String], sound: Option<&Archive>) {
    let builder = Loader::builder().workers(0).cache_bytes(0).pool_bytes(0).limits(limits());
    let loader = builder.retries(0, Duration::ZERO).build().expect("a loader");
    if loader.mount_source(source).is_err() {
        return;
    }
    let batch = loader.load_batch(names.iter().map(String::as_str));
    while loader.run_job() {}
    assert!(batch.wait(Duration::ZERO), "a request never ends");
    for package in batch.into_results().into_iter().flatten() {
        assert_eq!(package.bytes().len() as u64, package.entry().decoded_bytes());
        if let Some(archive) = sound {
            assert_eq!(**package.bytes(), *archive.read(package.name()).expect("it is verified"));
        }
    }
    while loader.run_job() {}
    assert_eq!(loader.ledger().total_bytes(), 0, "{:?}", loader.ledger());
}

//! Archives, through the blocking reader and through the loader.

use std::time::Duration;

use farfield::Kind;
use farfield::loader::{Archive, ArchiveWriter, Codec, Limits, Loader, MemorySource, Read, Source};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

const NAME: &str = "fuzz.pack";
const BLOCK_BYTES: usize = 256 << 10;
const PAGE_BYTES: usize = 4096;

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
    Limits::default().with_package_bytes(1 << 20)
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

/// A source that is read range by range and does not know its size, as over a network.
struct Unsized(MemorySource);

impl Source for Unsized {
    fn name(&self) -> String {
        self.0.name()
    }

    fn submit(&self, read: Read) {
        self.0.submit(read);
    }
}

fn number<const N: usize>(bytes: &[u8], at: usize) -> Option<usize> {
    let field = bytes.get(at..)?.first_chunk::<N>()?;
    Some(field.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

fn put(bytes: &mut [u8], at: usize, field: &[u8]) -> Option<()> {
    bytes.get_mut(at..)?.get_mut(..field.len())?.copy_from_slice(field);
    Some(())
}

/// Follows `docs/archive-format.md` as far as the bytes allow.
fn mend(archive: &mut [u8]) -> Option<()> {
    archive.get(..512)?;
    mend_index(archive);
    put(archive, 504, &xxh3_64(&archive[..504]).to_le_bytes())
}

fn mend_index(archive: &mut [u8]) -> Option<()> {
    let start = number::<8>(archive, 104).filter(|&start| start >= 512)?;
    let length = number::<8>(archive, 112)?;
    let (front, rest) = archive.split_at_mut_checked(start)?;
    let index = rest.get_mut(..length)?;
    let bodies = index.chunks(PAGE_BYTES).map(|page| &page[..page.len().saturating_sub(8)]);
    let mut stream = bodies.collect::<Vec<_>>().concat();
    let mut record = number::<8>(front, 32)?.checked_mul(8);
    while let Some(at) = record {
        record = stream.get_mut(at..).and_then(|rest| mend_record(rest, front)).map(|n| at + n);
    }
    let content_id = xxh3_128(&stream).to_le_bytes();
    put(front, 40, &content_id)?;
    for ((page, body), number) in
        index.chunks_mut(PAGE_BYTES).zip(stream.chunks(PAGE_BYTES - 8)).zip(0u64..)
    {
        let sealed = [&xxh3_64(body).to_le_bytes()[..], &number.to_le_bytes(), &content_id];
        put(page, 0, &[body, &xxh3_64(&sealed.concat()).to_le_bytes()].concat())?;
    }
    Some(())
}

/// Returns the record's size.
fn mend_record(record: &mut [u8], file: &[u8]) -> Option<usize> {
    let size = number::<4>(record, 0).filter(|size| (56..=record.len()).contains(size))?;
    let (stored, decoded) = (number::<8>(record, 24)?, number::<8>(record, 32)?);
    let mut payload = file.get(number::<8>(record, 16)?..)?.get(..stored)?;
    if record[8] == 0 && decoded <= BLOCK_BYTES {
        put(record, 40, &xxh3_128(payload).to_le_bytes())?;
        return Some(size);
    }
    let mut row = 56 + number::<2>(record, 10)?;
    while !payload.is_empty() {
        let (block, rest) = payload.split_at_checked(number::<4>(record, row)?)?;
        put(record, row + 4, &xxh3_64(block).to_le_bytes())?;
        (payload, row) = (rest, row + 12);
    }
    Some(size)
}

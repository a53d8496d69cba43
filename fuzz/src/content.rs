//! The payloads of `farfield::content`.

#[path = "../../content/tests/content/readers.rs"]
mod readers;

use farfield::content::{Buffer, Mesh};
use farfield::loader::{Archive, Bytes, Entry, Kind};

use crate::{cooking, gltf, sources};

const WARNINGS: Kind = Kind::new(*b"NOTE");

/// The assets that the importers' seeds cook to.
pub fn seeds() -> Vec<Vec<u8>> {
    let scenes = gltf::seeds().into_iter().map(|seed| cooking::cook(&gltf::NAMES, &seed));
    let maps = sources::seeds().into_iter().take(2);
    let archives = scenes.chain(maps.map(|seed| cooking::cook(&sources::NAMES, &seed)));
    let assets = archives.flat_map(|archive| assets(&archive.expect("a seed cooks")));
    let mut seeds: Vec<_> = assets.map(|bytes| bytes.to_vec()).collect();
    seeds.push(Buffer::write(&[0; 48]));
    seeds.sort();
    seeds.dedup();
    seeds
}

/// Mends the stated length first, so that a payload can grow and shrink.
pub fn read(bytes: &[u8]) -> bool {
    let mut mended = bytes.to_vec();
    if let Some(length) = mended.get_mut(8..16) {
        length.copy_from_slice(&(bytes.len() as u64).to_le_bytes());
    }
    read_exactly(bytes) || read_exactly(&mended)
}

pub(crate) fn read_all(archive: &Archive) {
    for bytes in assets(archive) {
        let is_shared = Mesh::buffers(&bytes).is_ok_and(|mut names| names.next().is_some());
        assert!(is_shared || read_exactly(&bytes), "it is refused: {}", bytes.escape_ascii());
    }
}

fn assets(archive: &Archive) -> Vec<Bytes> {
    let entries = archive.entries().map(|entry| entry.expect("an entry"));
    let is_asset = |entry: &Entry| !entry.name().starts_with('@') && entry.kind() != WARNINGS;
    let assets = entries.filter(is_asset);
    assets.map(|entry| archive.read(entry.name()).expect("a package")).collect()
}

fn read_exactly(bytes: &[u8]) -> bool {
    let accepted = readers::readers(bytes);
    assert!(accepted <= 1, "{accepted} readers take one payload");
    accepted == 1
}

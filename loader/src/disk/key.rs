//! The names of a cache's entries.

use std::fmt;

use crate::codec::hash128;
use crate::entry::Payload;

const EXTENSION: &str = ".ffc";
/// How many folders the entries are spread over.
pub(super) const SHARDS: usize = 16;

/// Names an entry by what it must hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key(u128);

impl Key {
    fn of(tag: u8, identity: u128, number: u64) -> Key {
        let mut bytes = [tag; 25];
        bytes[1..17].copy_from_slice(&identity.to_le_bytes());
        bytes[17..].copy_from_slice(&number.to_le_bytes());
        Key(hash128(&bytes))
    }

    /// The last header seen at an address.
    pub fn header(address: &str) -> Key {
        Key::of(b'H', hash128(address.as_bytes()), 0)
    }

    pub fn page(content_id: u128, page: u64) -> Key {
        Key::of(b'I', content_id, page)
    }

    /// A stored block, wherever it lies. A block of a large package goes by its own checksum, so
    /// that it is found again when another part of the package has changed.
    pub fn block(payload: &Payload, block: usize) -> Key {
        let range = payload.stored_range(block);
        let len = range.end - range.start;
        match &*payload.blocks {
            [] => Key::of(b'P', u128::from_le_bytes(payload.hash), len),
            [only] => Key::of(b'C', u128::from_le_bytes(payload.hash), only.checksum),
            all => Key::of(b'B', u128::from(all[block].checksum) << 64 | block as u128, len),
        }
    }

    pub fn shard(self) -> usize {
        (self.0 >> 124) as usize
    }

    /// The key that has exactly this file name.
    pub fn parse(name: &str) -> Option<Key> {
        let key = Key(u128::from_str_radix(name.strip_suffix(EXTENSION)?, 16).ok()?);
        (key.to_string() == name).then_some(key)
    }
}

/// Its file's name.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}{EXTENSION}", self.0)
    }
}

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::codec::{BLOCK_BYTES, hash64, hash64_cold, hash128};
use crate::name::Name;
use crate::{Codec, Error, Kind, memory};

/// What the index says of one package. Cheap to clone.
#[derive(Clone)]
pub struct Entry(pub(crate) Arc<Record>);

#[derive(Clone)]
pub(crate) struct Record {
    pub name: Name,
    pub kind: Kind,
    pub tombstone: bool,
    pub payload: Payload,
    pub dependencies: Box<[Dependency]>,
}

/// Where a package's bytes lie, and how to check and decode them.
#[derive(Clone, Default)]
pub(crate) struct Payload {
    pub codec: Codec,
    pub offset: u64,
    pub stored: u64,
    pub decoded: u64,
    pub hash: [u8; 16],
    /// Empty for a single uncompressed block, which `hash` checks.
    pub blocks: Box<[Block]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Block {
    /// Where its stored bytes end, from the start of the payload.
    pub end: u64,
    pub checksum: u64,
}

#[derive(Clone)]
pub(crate) struct Dependency {
    pub name: Name,
    /// Where the same archive has its record, which saves a lookup; 0 if it has none.
    pub position: u64,
}

impl Payload {
    /// An empty package has one empty block.
    pub fn block_count(&self) -> usize {
        self.decoded.div_ceil(BLOCK_BYTES as u64).max(1) as usize
    }

    pub fn has_block_table(&self) -> bool {
        self.codec != Codec::None || self.decoded > BLOCK_BYTES as u64
    }

    /// Where a block's stored bytes lie in the file.
    pub fn stored_range(&self, block: usize) -> Range<u64> {
        let Some(this) = self.blocks.get(block) else {
            let range = self.decoded_range(block);
            return self.offset + range.start as u64..self.offset + range.end as u64;
        };
        let start = block.checked_sub(1).map_or(0, |before| self.blocks[before].end);
        self.offset + start..self.offset + this.end
    }

    pub fn decoded_range(&self, block: usize) -> Range<usize> {
        let start = block * BLOCK_BYTES;
        start..(start + BLOCK_BYTES).min(self.decoded as usize)
    }

    pub fn check(&self, block: usize, stored: &[u8]) -> Result<(), Error> {
        self.check_with(block, stored, hash64)
    }

    /// For a block that was not just read, and so is in no cache.
    pub fn check_mapped(&self, block: usize, stored: &[u8]) -> Result<(), Error> {
        self.check_with(block, stored, hash64_cold)
    }

    fn check_with(
        &self,
        block: usize,
        stored: &[u8],
        checksum: fn(&[u8]) -> u64,
    ) -> Result<(), Error> {
        let intact = match self.blocks.get(block) {
            Some(block) => checksum(stored) == block.checksum,
            None => hash128(stored).to_le_bytes() == self.hash,
        };
        if intact {
            Ok(())
        } else {
            Err(Error::corrupt(format!("block {block} fails its checksum")))
        }
    }

    /// Checks a block and decodes it into `out`, which has the block's decoded size.
    pub fn unpack(&self, block: usize, stored: &[u8], out: &mut [u8]) -> Result<(), Error> {
        self.check(block, stored)?;
        self.codec.decode(stored, out)
    }
}

impl Entry {
    /// The package's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The package's kind.
    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    /// How it is stored. A package that would not shrink has [`Codec::None`].
    pub fn codec(&self) -> Codec {
        self.0.payload.codec
    }

    /// Its size in the file.
    pub fn stored_bytes(&self) -> u64 {
        self.0.payload.stored
    }

    /// Its size once loaded.
    pub fn decoded_bytes(&self) -> u64 {
        self.0.payload.decoded
    }

    /// The XXH3-128 of its decoded bytes. For a loose file, which is not read to describe it, a
    /// hash of its path, size and time of change.
    pub fn hash(&self) -> u128 {
        u128::from_le_bytes(self.0.payload.hash)
    }

    /// Whether it is a file of a mounted folder.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn is_loose(&self) -> bool {
        // An archive starts with its header.
        self.0.payload.offset == 0 && self.0.kind == Kind::FILE
    }

    /// The names of the packages that it needs, in the order written.
    pub fn dependencies(
        &self,
    ) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator + Clone {
        self.0.dependencies.iter().map(|dependency| dependency.name.as_str())
    }

    /// Whether it only hides the package of that name in earlier mounts. A loader never hands
    /// out such an entry.
    pub fn is_tombstone(&self) -> bool {
        self.0.tombstone
    }

    /// What holding it costs in the ledger, in a buffer of its own.
    pub fn footprint_bytes(&self) -> u64 {
        memory::footprint(self.decoded_bytes())
    }

    /// The least scratch memory, beyond the footprint, that loading it needs: its largest
    /// compressed block, or 0 if it is read straight into place.
    pub fn staging_bytes(&self) -> u64 {
        let payload = &self.0.payload;
        if payload.codec == Codec::None {
            return 0;
        }
        let sizes = (0..payload.block_count()).map(|block| payload.stored_range(block));
        memory::footprint(sizes.map(|range| range.end - range.start).max().unwrap_or(0))
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("name", &self.name())
            .field("kind", &self.kind())
            .field("decoded_bytes", &self.decoded_bytes())
            .finish_non_exhaustive()
    }
}

use std::fmt;

use super::{record, u64_at};
use crate::codec::{BLOCK_BYTES, hash64, hash128};
use crate::entry::{Block, Payload, Record};
use crate::{Codec, Error, Kind, Limits};

/// The stored size and a checksum, which end the bytes of an [`Encoded`].
const TAIL_BYTES: usize = 16;

/// A payload compressed ahead, on any thread, for
/// [`ArchiveWriter::add_encoded`](super::ArchiveWriter::add_encoded).
#[derive(Clone)]
pub struct Encoded {
    pub(super) payload: Payload,
    pub(super) stored: Vec<u8>,
}

/// Describes a payload as its blocks go by.
#[derive(Default)]
pub(super) struct Blocks {
    rows: Vec<Block>,
    stored: u64,
    pub decoded: u64,
}

impl Blocks {
    /// Appends the stored form of `block` to `out`.
    pub fn push(&mut self, codec: Codec, block: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        codec.encode(block, out)?;
        self.stored += (out.len() - start) as u64;
        self.decoded += block.len() as u64;
        self.rows.push(Block { end: self.stored, checksum: hash64(&out[start..]) });
        Ok(())
    }

    pub fn finish(self, codec: Codec, hash: u128) -> Payload {
        let Blocks { rows, stored, decoded } = self;
        let codec = if stored < decoded { codec } else { Codec::None };
        let payload =
            Payload { codec, stored, decoded, hash: hash.to_le_bytes(), ..Payload::default() };
        if payload.has_block_table() { Payload { blocks: rows.into(), ..payload } } else { payload }
    }
}

impl Encoded {
    /// Compresses and hashes `bytes`. Fails if this build lacks the codec.
    pub fn new(bytes: &[u8], codec: Codec) -> Result<Encoded, Error> {
        let (mut blocks, mut stored) = (Blocks::default(), Vec::new());
        for block in bytes.chunks(BLOCK_BYTES) {
            blocks.push(codec, block, &mut stored)?;
        }
        stored.shrink_to_fit();
        Ok(Encoded { payload: blocks.finish(codec, hash128(bytes)), stored })
    }

    /// Its size in the archive.
    pub fn stored_bytes(&self) -> u64 {
        self.payload.stored
    }

    /// Its size before compression.
    pub fn decoded_bytes(&self) -> u64 {
        self.payload.decoded
    }

    /// The XXH3-128 of its bytes before compression.
    pub fn hash(&self) -> u128 {
        u128::from_le_bytes(self.payload.hash)
    }

    /// The bytes that it was made from.
    pub fn decode(&self) -> Result<Vec<u8>, Error> {
        let (payload, mut bytes) = (&self.payload, Vec::new());
        let length = payload.decoded as usize;
        bytes.try_reserve_exact(length).map_err(|_| Error::out_of_memory(length))?;
        for (block, stored) in self.blocks() {
            let range = payload.decoded_range(block);
            bytes.resize(range.end, 0);
            payload.codec.decode(stored, &mut bytes[range])?;
        }
        Ok(bytes)
    }

    /// Its stored bytes and their description, to keep in a cache. The layout may change with the
    /// version of this crate.
    pub fn into_bytes(self) -> Vec<u8> {
        let Encoded { payload, stored: mut bytes } = self;
        let start = bytes.len();
        let (name, dependencies) = ("".into(), Box::default());
        let record = Record { name, kind: Kind::FILE, tombstone: false, payload, dependencies };
        bytes.reserve_exact(record::encoded_bytes(&record) as usize + TAIL_BYTES);
        record::encode(&record, &mut bytes);
        bytes.extend((start as u64).to_le_bytes());
        bytes.extend(hash64(&bytes[start..]).to_le_bytes());
        bytes
    }

    /// What [`into_bytes`](Self::into_bytes) gave. Every byte is checked, and none is decompressed.
    pub fn from_bytes(mut bytes: Vec<u8>, limits: &Limits) -> Result<Encoded, Error> {
        let damaged = || Error::corrupt("the description of a payload fails its checksum");
        let tail = bytes.len().checked_sub(TAIL_BYTES).ok_or_else(damaged)?;
        let start = u64_at(&bytes, tail);
        if start > tail as u64
            || hash64(&bytes[start as usize..tail + 8]) != u64_at(&bytes, tail + 8)
        {
            return Err(damaged());
        }
        let payload = record::parse(&bytes[start as usize..tail], &(0..start), limits)?.payload;
        if payload.stored != start {
            return Err(damaged());
        }
        bytes.truncate(start as usize);
        Encoded::checked(payload, bytes)
    }

    /// `stored` has the size that `payload` gives.
    pub(super) fn checked(payload: Payload, stored: Vec<u8>) -> Result<Encoded, Error> {
        let encoded = Encoded { payload: Payload { offset: 0, ..payload }, stored };
        encoded.blocks().try_for_each(|(block, stored)| encoded.payload.check(block, stored))?;
        Ok(encoded)
    }

    fn blocks(&self) -> impl Iterator<Item = (usize, &[u8])> {
        (0..self.payload.block_count()).map(|block| {
            let range = self.payload.stored_range(block);
            (block, &self.stored[range.start as usize..range.end as usize])
        })
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoded")
            .field("stored_bytes", &self.stored_bytes())
            .finish_non_exhaustive()
    }
}

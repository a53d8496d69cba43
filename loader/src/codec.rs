//! Compression and checksums, a block at a time.

use std::fmt;
use std::hash::Hasher;

use crate::{Error, ErrorKind, platform};

/// The decoded size of every block of a package but its last.
pub(crate) const BLOCK_BYTES: usize = 256 << 10;

/// How a package is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Codec {
    /// As it is. Read straight into place, or not copied at all from a mapped archive.
    #[default]
    None,
    /// LZ4 blocks: the quickest to decode.
    Lz4,
    /// Zstandard: the smallest. Needs the `zstd` feature.
    Zstd,
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Codec::None => "none",
            Codec::Lz4 => "lz4",
            Codec::Zstd => "zstd",
        })
    }
}

pub(crate) fn hash64(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

/// [`hash64`] of bytes that are in no cache.
pub(crate) fn hash64_cold(bytes: &[u8]) -> u64 {
    if platform::gains_by_prefetch() { hash64_prefetching(bytes) } else { hash64(bytes) }
}

fn hash64_prefetching(bytes: &[u8]) -> u64 {
    const STEP: usize = 1024;
    let mut ahead = bytes.chunks(STEP).skip(4);
    let mut hasher = twox_hash::XxHash3_64::new();
    for piece in bytes.chunks(STEP) {
        platform::prefetch(ahead.next().unwrap_or_default());
        hasher.write(piece);
    }
    hasher.finish()
}

pub(crate) fn hash128(bytes: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(bytes)
}

/// [`hash128`] of bytes that come in pieces.
pub(crate) type Hasher128 = twox_hash::XxHash3_128;

impl Codec {
    /// Appends the block to `out`: compressed if that makes it smaller, else as it is.
    pub(crate) fn encode(self, block: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        let size = match self {
            Codec::None => block.len(),
            Codec::Lz4 => {
                out.resize(start + lz4_flex::block::get_maximum_output_size(block.len()), 0);
                lz4_flex::block::compress_into(block, &mut out[start..]).unwrap_or(block.len())
            }
            Codec::Zstd => zstandard::encode(block, out)?,
        };
        if size < block.len() {
            out.truncate(start + size);
        } else {
            out.truncate(start);
            out.extend_from_slice(block);
        }
        Ok(())
    }

    /// Fills `out` exactly. A block as long as `out` was stored as it is.
    pub(crate) fn decode(self, stored: &[u8], out: &mut [u8]) -> Result<(), Error> {
        if stored.len() == out.len() {
            out.copy_from_slice(stored);
            return Ok(());
        }
        let size = match self {
            Codec::None => None,
            Codec::Lz4 => lz4_flex::block::decompress_into(stored, out).ok(),
            Codec::Zstd => zstandard::decode(stored, out)?,
        };
        if size == Some(out.len()) {
            Ok(())
        } else {
            Err(Error::corrupt(format!("a block is not valid {self}")))
        }
    }
}

#[cfg(feature = "zstd")]
mod zstandard {
    use std::cell::RefCell;

    use zstd::zstd_safe::{self, CCtx, DCtx};

    use super::{Error, ErrorKind};

    const LEVEL: i32 = 3;

    thread_local! {
        static ENCODER: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
        static DECODER: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
    }

    pub fn encode(block: &[u8], out: &mut Vec<u8>) -> Result<usize, Error> {
        let start = out.len();
        out.resize(start + zstd_safe::compress_bound(block.len()), 0);
        ENCODER
            .with_borrow_mut(|encoder| encoder.compress(&mut out[start..], block, LEVEL))
            .map_err(|code| {
                Error::new(
                    ErrorKind::Io,
                    format!("zstd failed: {}", zstd_safe::get_error_name(code)),
                )
            })
    }

    pub fn decode(stored: &[u8], out: &mut [u8]) -> Result<Option<usize>, Error> {
        Ok(DECODER.with_borrow_mut(|decoder| decoder.decompress(out, stored).ok()))
    }
}

#[cfg(not(feature = "zstd"))]
mod zstandard {
    use super::{Error, ErrorKind};

    fn missing() -> Error {
        Error::new(ErrorKind::Unsupported, "this build has no zstd; turn on the `zstd` feature")
    }

    pub fn encode(_: &[u8], _: &mut Vec<u8>) -> Result<usize, Error> {
        Err(missing())
    }

    pub fn decode(_: &[u8], _: &mut [u8]) -> Result<Option<usize>, Error> {
        Err(missing())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only some processors take this path when loading.
    #[test]
    fn prefetching_changes_no_checksum() {
        let bytes: Vec<u8> = (0..BLOCK_BYTES).map(|index| (index % 251) as u8).collect();
        for len in [0, 1, 240, 1024, 1025, 5121, BLOCK_BYTES] {
            assert_eq!(hash64_prefetching(&bytes[..len]), hash64(&bytes[..len]), "{len} bytes");
        }
    }
}

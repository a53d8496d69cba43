//! The archive format, its writer and its blocking reader. `docs/archive-format.md` specifies it.

mod encoded;
mod extract;
pub(crate) mod header;
pub(crate) mod index;
mod output;
pub(crate) mod pages;
pub(crate) mod patch;
mod reader;
mod record;
mod replacement;
mod syncer;
mod verify;
mod writer;

pub use encoded::Encoded;
pub use output::Sink;
pub use patch::Patch;
pub use reader::Archive;
pub(crate) use reader::open_file;
pub use replacement::Replacement;
pub use writer::{ArchiveWriter, Written};

/// The `N` bytes at `at`, which the caller has checked are there.
#[inline]
fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes[at..at + N].try_into().expect("the range has N bytes")
}

#[inline]
fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(field(bytes, at))
}

#[inline]
fn u64_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(field(bytes, at))
}

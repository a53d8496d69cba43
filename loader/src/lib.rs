//! Loads named packages from archives and folders, by priority, on worker threads.

mod archive;
mod clock;
mod codec;
mod entry;
mod error;
mod kind;
mod limits;
mod memory;
mod name;
mod platform;
mod priority;

pub use archive::{Archive, ArchiveWriter, Encoded, Written};
pub use clock::Clock;
pub use codec::Codec;
pub use entry::Entry;
pub use error::{BoxError, Error, ErrorKind};
pub use kind::Kind;
pub use limits::Limits;
pub use memory::Bytes;
pub use priority::Priority;

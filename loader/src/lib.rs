//! Loads named packages from archives and folders, by priority, on worker threads.
//!
//! A **package** is named bytes with a [`Kind`] and dependencies. An [`ArchiveWriter`] packs them
//! into one file; a [`Loader`] mounts such files and folders, and turns a [`Request`] into a
//! [`Package`]. Results come through a [`Ticket`], a [`Batch`] or a [`Queue`]: polled, waited for
//! with a timeout, or awaited on any executor.
//!
//! ```
//! use std::time::Duration;
//! use farfield_loader::{ArchiveWriter, Kind, Loader};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("game.pack");
//! let mut writer = ArchiveWriter::create(&path)?;
//! writer.add("rock.mesh", Kind::new(*b"MESH"), b"vertices", &["rock.png"])?;
//! writer.add("rock.png", Kind::FILE, b"pixels", &[""; 0])?;
//! writer.finish()?;
//!
//! let loader = Loader::builder().build()?;
//! loader.mount(&path)?;
//! let rock = loader.load("rock.mesh").wait(Duration::from_secs(60))?;
//! assert_eq!(&rock.bytes()[..], b"vertices");
//! assert_eq!(rock.dependencies()[0].name(), "rock.png");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod archive;
mod audit;
mod builder;
mod clock;
mod codec;
mod counters;
mod decoder;
mod disk;
mod edition;
mod entry;
mod error;
mod inbox;
mod jobs;
mod kind;
mod limits;
mod loader;
mod mailbox;
mod memory;
mod mount;
mod name;
mod package;
mod platform;
mod priority;
mod queue;
#[cfg(feature = "remote")]
mod remote;
mod request;
mod runner;
mod scheduler;
#[cfg(feature = "sim")]
pub mod sim;
mod source;
mod sync;
mod ticket;

pub use address::{display_name, is_address};
#[doc(hidden)]
pub use archive::Replacement;
pub use archive::{Archive, ArchiveWriter, Encoded, Patch, Sink, Written};
pub use builder::LoaderBuilder;
pub use clock::Clock;
pub use codec::Codec;
pub use counters::Counters;
pub use decoder::Decoding;
pub use disk::{DiskCache, DiskStats, Download};
#[doc(hidden)]
pub use edition::{Edition, Revision};
pub use entry::Entry;
pub use error::{BoxError, Error, ErrorKind};
pub use kind::Kind;
pub use limits::Limits;
pub use loader::Loader;
#[doc(hidden)]
pub use memory::vec_to_fill;
pub use memory::{Allocation, Allocator, Bytes, Ledger};
pub use mount::MountId;
pub use package::Package;
pub use priority::Priority;
pub use queue::{Completion, Output, Pending, Progress, Queue};
#[cfg(feature = "remote")]
pub use remote::{Credentials, RemoteOptions};
pub use request::{Preparer, Request};
pub use source::{FileSource, MappedSource, MemorySource, Read, ReadId, Source};
pub use ticket::{Batch, Ticket};

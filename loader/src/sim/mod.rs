//! A virtual clock and a source with seeded latency and faults, for tests. Needs the `sim` feature.
//!
//! With a loader of zero workers there are no threads, and a seed replays exactly.
//!
//! ```
//! use std::{sync::Arc, time::Duration};
//! use farfield_loader::sim::{SimSource, VirtualClock};
//! use farfield_loader::{ArchiveWriter, ErrorKind, Kind, Loader};
//!
//! let mut writer = ArchiveWriter::in_memory();
//! writer.add("floor", Kind::FILE, b"planks", &[""; 0])?;
//! let clock = VirtualClock::new();
//! let source = SimSource::new(writer.finish()?.into_bytes().unwrap(), &clock, 1);
//! let loader = Loader::builder().workers(0).clock(Arc::new(clock.clone())).build()?;
//! loader.mount_source(source.clone())?;
//!
//! source.hold("floor");
//! let ticket = loader.load("floor");
//! assert_eq!(ticket.wait(Duration::from_secs(3600)).unwrap_err().kind(), ErrorKind::TimedOut);
//! source.release("floor");
//! assert!(ticket.wait(Duration::from_secs(1)).is_ok());
//! # Ok::<(), farfield_loader::Error>(())
//! ```

mod clock;
#[doc(hidden)]
pub mod forge;
mod source;

pub use clock::VirtualClock;
pub use source::SimSource;

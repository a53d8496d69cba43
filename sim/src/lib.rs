//! Checks farfield's promises under seeded play and faults.
//!
//! This crate serves `farfield stress`. Use it through that command: any release may change its
//! items.
//!
//! A `Simulation` runs the real loader, streamer and world in one thread and in virtual time. A
//! seed picks the map, the play, the caps, the disk and its faults, and replays exactly. A
//! `Stress` run is the same play before the same judge, on real threads and a real file.
//!
//! ```
//! let report = farfield_sim::Simulation::new(0..2).run(|_| {})?;
//! assert_eq!(report.failures, []);
//! # Ok::<(), farfield_sim::Error>(())
//! ```

#![forbid(unsafe_code)]

mod catalog;
mod coverage;
mod error;
mod generate;
mod judge;
mod machine;
mod oracle;
mod play;
mod report;
mod resident;
mod rest;
mod rig;
mod scenario;
mod simulation;
mod stress;

#[doc(hidden)]
pub use coverage::Coverage;
#[doc(hidden)]
pub use error::{Error, Failure};
#[doc(hidden)]
pub use report::{Percentiles, Report};
#[doc(hidden)]
pub use resident::Resident;
#[doc(hidden)]
pub use simulation::Simulation;
#[doc(hidden)]
pub use stress::Stress;

//! Decides which levels a world's viewers need, and how soon.
//!
//! A [`Streamer`] holds levels, each with bounds and a [`Rule`], and the [`Viewer`]s, [`Volume`]s,
//! data layers and requests that ask for them. Each [`tick`](Streamer::tick) reports the levels
//! whose [`Target`] changed. It does no I/O, starts no thread and reads no clock.
//!
//! ```
//! use std::time::Duration;
//! use farfield_streaming::{Aabb, Config, Rule, Streamer, Target, Viewer};
//!
//! let mut streamer = Streamer::new(Config::default())?;
//! let bounds = Aabb::new([1000.0, 0.0, 0.0], [1128.0, 40.0, 128.0]);
//! let village = streamer.add_level(Some(bounds), Rule::distance())?;
//! let player = streamer.add_viewer(Viewer::at([0.0; 3]))?;
//! streamer.tick(Duration::ZERO);
//! assert!(streamer.changes().is_empty());
//!
//! streamer.move_viewer(player, [600.0, 0.0, 0.0])?;
//! streamer.tick(Duration::from_millis(16));
//! let change = streamer.changes()[0];
//! assert_eq!((change.level(), change.target()), (village, Target::LoadedVisible));
//! # Ok::<(), farfield_streaming::Error>(())
//! ```
//!
//! [`Grid`] cuts a world into levels in the first place. Distances are in metres, and Y is up.

#![forbid(unsafe_code)]

mod aabb;
mod config;
mod demand;
mod dues;
mod error;
mod forest;
mod grid;
mod hull;
mod id;
mod levels;
mod motion;
mod neighbourhood;
mod paged;
mod rule;
mod rule_table;
mod shape;
mod streamer;
mod target;
mod tracker;
mod tree;
mod vector;
mod viewer;
mod volume;
mod volume_table;

pub use aabb::Aabb;
pub use config::Config;
pub use error::{Error, ErrorKind};
pub use grid::{Cell, Grid};
pub use id::{LayerId, LevelId, ViewerId, VolumeId};
pub use rule::Rule;
pub use shape::{Form, Shape};
pub use streamer::Streamer;
pub use target::{Asker, InterestChange, LayerState, Request, Target, TargetChange, Urgency};
pub use viewer::Viewer;
pub use volume::Volume;

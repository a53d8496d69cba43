//! Cooks glTF scenes, Tiled maps, manifests of an engine's own files, and worlds described in a
//! `world.toml`, into farfield archives.
//!
//! ```no_run
//! use std::path::Path;
//!
//! let cooker = farfield_cook::Cooker::new().cell_size(64.0);
//! let summary = cooker.cook(Path::new("town.glb"), Path::new("town.pack"))?;
//! println!("{} triangles in {} levels", summary.triangles(), summary.levels());
//! # Ok::<(), farfield_cook::CookError>(())
//! ```
#![forbid(unsafe_code)]

mod cache;
mod collision;
mod cooker;
pub mod demo;
mod error;
mod files;
mod gltf;
mod guard;
mod input;
mod job;
mod limits;
mod manifest;
mod options;
mod plan;
mod previous;
mod progress;
mod proxy;
mod references;
mod report;
mod run;
mod scene;
mod share;
mod sources;
mod split;
mod store;
mod survey;
mod text;
mod texture;
mod tiled;
mod warnings;
mod watch;
mod world_toml;

pub use cooker::Cooker;
pub use error::{CookError, CookErrorKind};
pub use limits::CookLimits;
pub use options::TextureCompression;
pub use previous::Vanished;
pub use progress::{Progress, Stage};
pub use report::CookReport;
pub use survey::{ActorFacts, Summary};
pub use watch::Watch;

//! Builds levels and maps from an engine's own formats.
//!
//! Describe actors with [`ActorDef`](crate::ActorDef), group them by hand in [`LevelDef`]s or let
//! the [`Partitioner`] do it, and write the [`MapDef`] with a [`WorldWriter`]. Assets are opaque
//! bytes. Everything here blocks, and the same input gives the same bytes.
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! use farfield_loader::{ArchiveWriter, Kind};
//! use farfield_world::build::{AssetDef, MapDef, Partitioner, WorldWriter};
//! use farfield_world::{ActorDef, ActorId, Transform};
//!
//! let trees = (0..100).map(|n| {
//!     ActorDef::new(ActorId::from_key(&format!("tree {n}")), "tree")
//!         .transform(Transform::from_translation([f64::from(n) * 10.0, 0.0, 0.0]))
//!         .asset("meshes/oak")
//! });
//! let map = Partitioner::new().partition(MapDef::new("avenue"), trees.collect())?;
//!
//! let oak = AssetDef::new(Kind::new(*b"MESH"), b"any bytes".to_vec());
//! let mut assets = BTreeMap::from([("meshes/oak".to_owned(), oak)]);
//! let mut writer = WorldWriter::new(ArchiveWriter::in_memory());
//! let summary = writer.add_map(map, &mut assets)?;
//! writer.finish()?;
//! assert_eq!((summary.levels(), summary.actors()), (9, 100));
//! # Ok::<(), farfield_world::build::BuildError>(())
//! ```

mod asset;
mod asset_graph;
mod error;
mod level_def;
mod map_def;
mod partition;
mod resolve;
mod writer;

pub use asset::{AssetDef, AssetProvider, NoAssets};
pub use error::{BuildError, BuildErrorKind};
pub use level_def::LevelDef;
pub use map_def::{MapDef, VolumeDef};
pub use partition::Partitioner;
pub use writer::{MapSummary, WorldWriter};

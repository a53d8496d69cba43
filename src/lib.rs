#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub use farfield_content as content;
pub use farfield_game as game;
pub use farfield_loader as loader;
pub use farfield_loader::Kind;
pub use farfield_streaming as streaming;
pub use farfield_streaming::{Aabb, LayerState, Rule, Shape, Target, Volume, VolumeId};
pub use farfield_world::*;

/// Compiles the guide's samples.
#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
struct Guide;

/// Compiles the samples of the game layer's manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/game.md")]
struct GameManual;

/// Compiles the samples of the disk cache's manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/disk-cache.md")]
struct DiskCacheManual;

/// Compiles the samples of the manual of remote archives.
#[cfg(all(doctest, feature = "remote"))]
#[doc = include_str!("../docs/remote.md")]
struct RemoteManual;

/// Compiles the samples of hot reload's manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/hot-reload.md")]
struct HotReloadManual;

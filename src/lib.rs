#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub use farfield_content as content;
pub use farfield_game as game;
pub use farfield_loader as loader;
pub use farfield_loader::Kind;
pub use farfield_streaming as streaming;
pub use farfield_streaming::{Aabb, LayerState, Rule, Shape, Target, Volume, VolumeId};
pub use farfield_world::*;

/// Compiles the samples of the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/authoring.md")]
    struct Authoring;
    #[doc = include_str!("../docs/building.md")]
    struct Building;
    #[doc = include_str!("../docs/content-format.md")]
    struct ContentFormat;
    #[doc = include_str!("../docs/cooking.md")]
    struct Cooking;
    #[doc = include_str!("../docs/disk-cache.md")]
    struct DiskCache;
    #[doc = include_str!("../docs/game.md")]
    struct Game;
    #[doc = include_str!("../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../docs/hot-reload.md")]
    struct HotReload;
    #[doc = include_str!("../docs/loader.md")]
    struct Loader;
    #[doc = include_str!("../docs/recooking.md")]
    struct Recooking;
    #[cfg(feature = "remote")]
    #[doc = include_str!("../docs/remote.md")]
    struct Remote;
    #[doc = include_str!("../docs/tiled.md")]
    struct Tiled;
}

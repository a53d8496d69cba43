//! Streams a farfield world into Bevy: content becomes assets, and actors become entities.
//!
//! Add [`FarfieldPlugin`], and put a [`StreamingViewer`] on the camera. [`Streaming`] is the way to
//! all else, and [`FarfieldAppExt`] gives actors your own components.

#![forbid(unsafe_code)]

mod actors;
mod content;
mod frame;
mod hierarchy;
mod mapping;
mod messages;
mod moves;
mod opening;
mod origin;
mod overlay;
mod persist;
mod plugin;
mod properties;
mod reload;
mod requests;
mod room;
mod saves;
mod status;
mod streaming;
mod task;
mod viewers;

pub use actors::{Activated, StreamedActor};
pub use content::api::*;
pub use farfield;
pub use frame::flush;
pub use mapping::FarfieldAppExt;
pub use messages::{
    GameEvent, LevelChanged, OriginShifted, Saved, StreamingChange, StreamingError, StreamingNotice,
};
pub use moves::UnsavedTransform;
pub use opening::Archive;
pub use origin::{OriginAnchor, Unshifted};
pub use overlay::{Overlay, OverlayGizmos, OverlayPlugin};
pub use plugin::{FarfieldPlugin, StreamingSystems};
pub use properties::Properties;
pub use requests::RequestedLevel;
pub use saves::{report_changes, snapshot};
pub use status::{Status, area_ready, level_visible, world_loading, world_ready};
pub use streaming::Streaming;
pub use viewers::StreamingViewer;

/// What most games use, for a glob import beside Bevy's prelude.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Activated, Archive, ContentSettings, FarfieldAppExt, FarfieldPlugin, GameEvent,
        LevelChanged, OriginAnchor, OriginShifted, Properties, RequestedLevel, Saved, Status,
        StreamedActor, Streaming, StreamingChange, StreamingError, StreamingNotice,
        StreamingSystems, StreamingViewer, UnsavedTransform, Unshifted, area_ready, level_visible,
        world_loading, world_ready,
    };
}

/// Compiles the manual's samples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy-content.md")]
struct ContentManual;

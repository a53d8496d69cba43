//! Streams levels of actors to a game engine within a frame budget and a memory cap.
//!
//! Open a [`World`], say where its viewers are, and each frame take [`Change`]s from a [`Frame`]
//! until there are none. Game code works on the [`WorldState`]; several worlds share a
//! [`Runtime`]. [`build`] makes archives from an engine's own formats, and [`inspect`] reads them.
//!
//! The crate knows nothing of meshes: an asset is named bytes with a kind.

#![forbid(unsafe_code)]

mod actors;
pub mod budget;
pub mod build;
mod change;
#[cfg(feature = "check")]
pub mod check;
mod collections;
mod data;
mod error;
mod format;
mod handle;
pub mod inspect;
mod io;
mod map;
mod play;
mod promise;
mod rank;
mod residency;
mod runtime;
mod save;
mod single;
mod states;
mod stats;
pub mod why;
mod world;

pub use actors::{Actor, ActorKey, Actors};
pub use change::{Asset, Change, Interest, LevelChange, Notice, OriginShift, Upload};
pub use data::{
    ActorDef, ActorId, AddedLevel, ListRef, MapRef, ParseActorIdError, Settings, Transform, Value,
    ValueRef,
};
pub use error::{Error, ErrorKind};
#[doc(no_inline)]
pub use farfield_streaming::{LevelId, Viewer, ViewerId};
#[doc(hidden)]
pub use format::Envelope;
pub use format::{DIRECTORY_KIND, FormatError, LEVEL_KIND, MAP_KIND, MAP_LIST_KIND, WorldLimits};
pub use handle::{ActorHandle, AssetHandle, HoldId, WorldId};
pub use map::{Map, MapTicket};
pub use promise::Promise;
pub use runtime::{Flushed, Frame, Runtime, RuntimeBuilder};
pub use save::{LevelChanges, Restored, Save};
pub use single::{Opening, World};
pub use states::LevelState;
pub use stats::{Memory, Stats};
pub use world::{
    ActorTree, Area, Generating, Generator, LevelRequest, Readiness, Region, Report, UnloadRequest,
    WhenBehind, WorldState,
};

// Engines keep these among their shared resources, and pass changes between threads.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(World, Change, Save, MapTicket, Promise<Restored>)>();
};

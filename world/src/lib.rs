//! Streams levels of actors to a game engine within a frame budget and a memory cap.

#![forbid(unsafe_code)]

pub mod build;
mod data;
#[allow(dead_code)]
mod format;
pub mod inspect;

pub use data::{
    ActorDef, ActorId, ListRef, MapRef, ParseActorIdError, Settings, Transform, Value, ValueRef,
};
pub use format::{DIRECTORY_KIND, FormatError, LEVEL_KIND, MAP_KIND, MAP_LIST_KIND, WorldLimits};

//! Streams levels of actors to a game engine within a frame budget and a memory cap.

#![forbid(unsafe_code)]

#[allow(dead_code)]
mod data;
#[allow(dead_code)]
mod format;

pub use data::{
    ActorDef, ActorId, ListRef, MapRef, ParseActorIdError, Settings, Transform, Value, ValueRef,
};
pub use format::{FormatError, WorldLimits};

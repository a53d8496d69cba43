//! The rig that whole-system tests run on: the real loader, streaming and world in one thread and
//! in virtual time, before an engine that checks every change.

#![forbid(unsafe_code)]

mod blueprint;
mod engine;
mod rig;

pub use blueprint::{BLOB, Blueprint, actor, at, id, tile};
pub use engine::{Engine, Event, Hook, Seen};
pub use rig::{FRAME, Rig};

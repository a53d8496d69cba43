//! Decides which levels a world's viewers need, and how soon.

#![forbid(unsafe_code)]

mod aabb;
mod config;
mod error;
mod grid;
mod hull;
mod id;
mod rule;
mod shape;
mod target;
mod vector;
mod viewer;
mod volume;

pub use aabb::Aabb;
pub use config::Config;
pub use error::{Error, ErrorKind};
pub use grid::{Cell, Grid};
pub use id::{LayerId, LevelId, ViewerId, VolumeId};
pub use rule::Rule;
pub use shape::{Form, Shape};
pub use target::{InterestChange, LayerState, Target, TargetChange, Urgency};
pub use viewer::Viewer;
pub use volume::Volume;

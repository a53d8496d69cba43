//! What the examples share. Each module stands alone, so copy those that you need.

pub mod bodies;
pub mod display;
pub mod flying;
pub mod hills;
pub mod hud;
pub mod sky;
pub mod start;

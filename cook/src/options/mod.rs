//! The options of each part of the cooker, with the methods of [`Cooker`](crate::Cooker) that set
//! them.
#![allow(unused_imports)]

mod detail;
mod scene;
mod textures;
mod tiles;

pub use detail::*;
pub use scene::*;
pub use textures::*;
pub use tiles::*;

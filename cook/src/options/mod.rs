//! The options of each part of the cooker, with the methods of [`Cooker`](crate::Cooker) that set
//! them.

mod detail;
mod scene;
mod textures;
mod tiles;

pub(crate) use detail::DetailOptions;
pub(crate) use scene::SceneOptions;
pub use textures::TextureCompression;
pub(crate) use textures::TextureOptions;
pub(crate) use tiles::TileOptions;

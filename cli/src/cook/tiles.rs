//! The flags of `cook` for Tiled maps.

use farfield_cook::Cooker;

#[derive(clap::Args)]
pub struct TileFlags {}

impl TileFlags {
    pub fn apply(&self, cooker: Cooker) -> Cooker {
        cooker
    }
}

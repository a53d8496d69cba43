//! The flags of `cook` for how textures are cooked.

use farfield_cook::Cooker;

#[derive(clap::Args)]
pub struct TextureFlags {}

impl TextureFlags {
    pub fn apply(&self, cooker: Cooker) -> Cooker {
        cooker
    }
}

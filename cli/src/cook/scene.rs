//! The flags of `cook` for how scenes are placed.

use farfield_cook::Cooker;

#[derive(clap::Args)]
pub struct SceneFlags {}

impl SceneFlags {
    pub fn apply(&self, cooker: Cooker) -> Cooker {
        cooker
    }
}

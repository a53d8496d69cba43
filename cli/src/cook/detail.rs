//! The flags of `cook` for giant meshes and distant detail.

use farfield_cook::Cooker;

#[derive(clap::Args)]
pub struct DetailFlags {}

impl DetailFlags {
    pub fn apply(&self, cooker: Cooker) -> Cooker {
        cooker
    }
}

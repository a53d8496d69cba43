//! The flags of `cook` for how textures and meshes are stored.

use farfield_cook::{Cooker, TextureCompression};

#[derive(clap::Args)]
pub struct TextureFlags {
    /// How to store textures for the GPU; bc7 and bc1 store normal maps as BC5
    #[arg(long, value_name = "FORMAT", default_value = "rgba", ignore_case = true)]
    textures: Format,

    /// Give every mesh its own vertices and indices, instead of sharing those that many repeat
    #[arg(long)]
    self_contained_meshes: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Rgba,
    Bc7,
    Bc1,
}

impl TextureFlags {
    pub fn apply(&self, cooker: Cooker) -> Cooker {
        let compression = match self.textures {
            Format::Rgba => TextureCompression::None,
            Format::Bc7 => TextureCompression::Bc7,
            Format::Bc1 => TextureCompression::Bc1,
        };
        cooker.texture_compression(compression).self_contained_meshes(self.self_contained_meshes)
    }
}

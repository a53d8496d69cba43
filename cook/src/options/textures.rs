//! Options for how textures and meshes are stored.

use crate::Cooker;

/// How the textures of materials are stored for the GPU.
///
/// Either family stores a normal map as BC5, from which the shader derives Z. An image whose sides
/// are no multiples of 4 is stretched to the next. One with a side under 64 texels stays
/// uncompressed, and a KTX2 file stays as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextureCompression {
    /// Four bytes for each texel, which any GPU reads.
    #[default]
    None,
    /// A byte for each texel, with little loss. It is slow to cook.
    Bc7,
    /// Half a byte for each texel, or a byte (BC3) where alpha is drawn. It is quick to cook.
    Bc1,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TextureOptions {
    pub compression: TextureCompression,
    pub self_contained_meshes: bool,
}

impl Cooker {
    /// Block-compresses the textures of materials. By default they are not.
    pub fn texture_compression(mut self, compression: TextureCompression) -> Self {
        self.textures.compression = compression;
        self
    }

    /// Whether every mesh holds its own vertices and indices, so that a worker can prepare it from
    /// its bytes alone. By default, those that many meshes repeat are stored once, as a
    /// [`Buffer`](farfield_content::Buffer).
    pub fn self_contained_meshes(mut self, self_contained: bool) -> Self {
        self.textures.self_contained_meshes = self_contained;
        self
    }
}

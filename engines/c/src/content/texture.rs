//! Textures.

use farfield::content::{Ktx2, Ktx2Channels, Texture, TextureFormat};

use self::farfield_ktx2_channels::*;
use self::farfield_texture_format::*;
use super::*;

/// How texels are stored. Later versions may add more.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_texture_format {
    /// A byte each of red, green, blue and alpha.
    FARFIELD_TEXTURE_RGBA8 = 1,
    /// BC1, opaque.
    FARFIELD_TEXTURE_BC1 = 2,
    /// BC3.
    FARFIELD_TEXTURE_BC3 = 3,
    /// BC5: the X and Y of a normal, whose Z is left to derive.
    FARFIELD_TEXTURE_BC5 = 4,
    /// BC7.
    FARFIELD_TEXTURE_BC7 = 5,
    /// A KTX2 file of Basis Universal data, to transcode.
    FARFIELD_TEXTURE_KTX2 = 6,
}

/// What the texels of a KTX2 file hold, which decides the format to transcode to.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_ktx2_channels {
    /// Opaque colour.
    FARFIELD_KTX2_RGB = 1,
    /// Colour and alpha.
    FARFIELD_KTX2_RGBA = 2,
    /// One channel, repeated in red, green and blue.
    FARFIELD_KTX2_RED = 3,
    /// Two channels: the first repeated in red, green and blue, the second in alpha.
    FARFIELD_KTX2_RED_AND_ALPHA = 4,
    /// Two channels, in red and green.
    FARFIELD_KTX2_RED_GREEN = 5,
}

/// What a transcoder needs to know of a KTX2 file.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_ktx2 {
    /// What its texels hold.
    pub channels: farfield_ktx2_channels,
    /// It is UASTC. If not, it is ETC1S under BasisLZ.
    pub is_uastc: bool,
    /// Each mip is compressed with Zstandard.
    pub is_zstd: bool,
}

/// One size of a texture. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_mip {
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// Rows of texels or blocks, from the top, with no padding; or a KTX2 level as it is stored.
    pub bytes: *const c_void,
    /// How many bytes that is.
    pub byte_count: usize,
}

/// A two-dimensional image with its mips. Alpha is linear, and not premultiplied.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_texture {
    /// How texels are stored.
    pub format: farfield_texture_format,
    /// Its colours are sRGB, for the sampler to decode.
    pub is_srgb: bool,
    /// Of the largest mip, in texels.
    pub width: u32,
    /// Of the largest mip, in texels.
    pub height: u32,
    /// The width and height in texels of the unit of storage.
    pub block_side: u32,
    /// The bytes of the unit of storage.
    pub block_bytes: u32,
    /// The largest first.
    pub mips: *const farfield_mip,
    /// At least 1.
    pub mip_count: usize,
    /// All mips, with no padding between them; or the whole KTX2 file.
    pub bytes: *const c_void,
    /// How many bytes that is.
    pub byte_count: usize,
    /// Null unless its format is KTX2.
    pub ktx2: *const farfield_ktx2,
}

/// Checks and reads a texture.
///
/// The result is lent until this function next succeeds on this thread, and points into `bytes`.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_texture_read(
    bytes: *const c_void,
    byte_count: usize,
    out_texture: *mut *const farfield_texture,
) -> farfield_status {
    let names = ["farfield_texture_read", "out_texture"];
    read(names, (bytes, byte_count), out_texture, |bytes, tables| {
        let texture = Texture::parse(bytes)?;
        let format = texture.format();
        let (mips, mip_count) = tables.arena.array(texture.mips().map(|mip| farfield_mip {
            width: mip.width(),
            height: mip.height(),
            bytes: mip.bytes().as_ptr().cast(),
            byte_count: mip.bytes().len(),
        }));
        let ktx2 = texture.ktx2().map(ktx2).transpose()?;
        Ok(farfield_texture {
            format: match format {
                TextureFormat::Rgba8 | TextureFormat::Rgba8Srgb => FARFIELD_TEXTURE_RGBA8,
                TextureFormat::Bc1 | TextureFormat::Bc1Srgb => FARFIELD_TEXTURE_BC1,
                TextureFormat::Bc3Srgb => FARFIELD_TEXTURE_BC3,
                TextureFormat::Bc5 => FARFIELD_TEXTURE_BC5,
                TextureFormat::Bc7 | TextureFormat::Bc7Srgb => FARFIELD_TEXTURE_BC7,
                TextureFormat::Ktx2 | TextureFormat::Ktx2Srgb => FARFIELD_TEXTURE_KTX2,
                other => return Err(unsupported(other)),
            },
            is_srgb: format.is_srgb(),
            width: texture.width(),
            height: texture.height(),
            block_side: format.block_side(),
            block_bytes: format.block_bytes(),
            mips,
            mip_count,
            bytes: texture.data().as_ptr().cast(),
            byte_count: texture.data().len(),
            ktx2: ktx2.map_or(null(), |it| tables.arena.one(it)),
        })
    })
}

fn ktx2(file: Ktx2<'_>) -> Result<farfield_ktx2, Failure> {
    let channels = match file.channels() {
        Ktx2Channels::Rgb => FARFIELD_KTX2_RGB,
        Ktx2Channels::Rgba => FARFIELD_KTX2_RGBA,
        Ktx2Channels::Red => FARFIELD_KTX2_RED,
        Ktx2Channels::RedAndAlpha => FARFIELD_KTX2_RED_AND_ALPHA,
        Ktx2Channels::RedGreen => FARFIELD_KTX2_RED_GREEN,
        other => return Err(unsupported(other)),
    };
    Ok(farfield_ktx2 { channels, is_uastc: file.is_uastc(), is_zstd: file.is_zstd() })
}

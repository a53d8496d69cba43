//! Image files to texture payloads.

mod blocks;
mod mips;

use std::io::Cursor;

use farfield_content::{Ktx2, Texture, TextureFormat};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

pub(crate) use self::mips::to_linear;
use crate::error::{CookError, Result, ensure};
use crate::guard::guarded;
use crate::{CookLimits, TextureCompression};

/// What the texels mean, which decides how they are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Usage {
    /// sRGB colour whose alpha is not drawn.
    Color,
    /// sRGB colour under coverage, so that a clear texel's colour must not bleed.
    CutOut,
    Normal,
    Data,
}

impl Usage {
    pub fn is_srgb(self) -> bool {
        matches!(self, Self::Color | Self::CutOut)
    }
}

pub(crate) fn format_of(bytes: &[u8]) -> Result<ImageFormat> {
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    format.ok_or_else(|| CookError::unsupported("it is no PNG, JPEG, WebP, BMP or GIF image"))
}

pub(crate) fn is_ktx2(file: &[u8]) -> bool {
    file.starts_with(&Ktx2::IDENTIFIER)
}

/// The texels of an image file, if it and its mips are within the limits.
pub(crate) fn decode(file: &[u8], limits: &CookLimits) -> Result<RgbaImage> {
    let corrupt = |error| CookError::invalid(format_args!("the image cannot be decoded: {error}"));
    let container = format_of(file)?;
    ensure!(container != ImageFormat::Jpeg || jpeg_is_whole(file), "the image is cut short");
    let mut reader = ImageReader::with_format(Cursor::new(file), container);
    let mut allowed = image::Limits::no_limits();
    allowed.max_alloc = Some(limits.package_bytes.saturating_mul(2).max(64 << 20));
    reader.limits(allowed);
    guarded("the image", || {
        let decoder = reader.into_decoder().map_err(corrupt)?;
        let (width, height) = decoder.dimensions();
        let mips = Texture::full_mip_count(width, height);
        limits.check_image(width.max(height))?;
        limits.check_package(TextureFormat::Rgba8.data_bytes(width, height, mips))?;
        ensure!(width > 0 && height > 0, "the image is empty");
        Ok(DynamicImage::from_decoder(decoder).map_err(corrupt)?.into_rgba8())
    })
}

/// The payload of an image file, with all its mips.
pub(crate) fn compress(
    file: &[u8],
    usage: Usage,
    compression: TextureCompression,
    limits: &CookLimits,
) -> Result<Vec<u8>> {
    let image = decode(file, limits)?;
    let plain = if usage.is_srgb() { TextureFormat::Rgba8Srgb } else { TextureFormat::Rgba8 };
    let format = blocks::format_for(&image, usage, compression).unwrap_or(plain);
    let size =
        [image.width(), image.height()].map(|side| side.next_multiple_of(format.block_side()));
    let ([width, height], mips) = (size, Texture::full_mip_count(size[0], size[1]));
    let data = mips::chain(image, size, usage);
    let texture = Texture::new(plain, width, height, mips, &data).map_err(CookError::invalid)?;
    if format == plain {
        return Ok(texture.write());
    }
    let data = blocks::encode(&texture, format, usage);
    Ok(Texture::new(format, width, height, mips, &data).map_err(CookError::invalid)?.write())
}

/// The payload of a KTX2 file as it is, once its frame is checked.
pub(crate) fn pass_through(file: &[u8], usage: Usage, limits: &CookLimits) -> Result<Vec<u8>> {
    let format = if usage.is_srgb() { TextureFormat::Ktx2Srgb } else { TextureFormat::Ktx2 };
    let texture = Texture::from_ktx2(format, file).map_err(CookError::invalid)?;
    limits.check_image(texture.width().max(texture.height()))?;
    limits.check_package(file.len() as u64)?;
    Ok(texture.write())
}

/// One mip of a cooked texture, decoded.
pub(crate) struct Texels {
    pub width: u32,
    pub height: u32,
    pub rgba: Vec<[u8; 4]>,
}

/// The largest mip of a payload with no side over `max_side`, else its smallest. `None` for KTX2,
/// which the cooker cannot decode.
pub(crate) fn texels(payload: &[u8], max_side: u32) -> Result<Option<Texels>> {
    let texture = Texture::parse(payload).map_err(CookError::invalid)?;
    let mip = texture.mips().find(|mip| mip.width().max(mip.height()) <= max_side);
    let mip = mip.or(texture.mips().last()).filter(|_| !texture.format().is_ktx2());
    Ok(mip.map(|mip| Texels {
        width: mip.width(),
        height: mip.height(),
        rgba: blocks::decode(mip, texture.format()),
    }))
}

/// The decoder fills in what a cut JPEG lacks without a word, so look for the end marker after the
/// first scan.
fn jpeg_is_whole(file: &[u8]) -> bool {
    let mut at = 2;
    while let Some(&[0xff, marker, high, low]) = file.get(at..at + 4) {
        match marker {
            0xda => break,
            0xff => at += 1,
            _ => at += 2 + usize::from(u16::from_be_bytes([high, low])),
        }
    }
    file.get(at..).is_some_and(|scans| scans.windows(2).rev().any(|pair| pair == [0xff, 0xd9]))
}

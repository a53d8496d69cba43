//! Texels in a format that the GPU has.

use bevy_image::CompressedImageFormats;
use block_compression::decode::decompress_blocks_as_rgba8;
use block_compression::{BC7Settings, CompressionVariant};
use farfield::content::{Texture, TextureFormat as Cooked};
use farfield::loader::{BoxError, vec_to_fill};
use wgpu_types::TextureFormat;

/// A format, and all the mips in it, the largest first.
type Texels = (TextureFormat, Vec<u8>);

/// `None` if the texture is KTX2 and this build has no transcoder.
pub(super) fn for_gpu(
    source: Texture<'_>,
    formats: CompressedImageFormats,
) -> Result<Option<Texels>, BoxError> {
    let stored = |format, variant| match formats.contains(CompressedImageFormats::BC) {
        true => (format, copy(source.data())),
        false => (TextureFormat::Rgba8Unorm, decode(source, variant)),
    };
    let (format, texels) = match source.format() {
        Cooked::Rgba8 | Cooked::Rgba8Srgb => (TextureFormat::Rgba8Unorm, copy(source.data())),
        Cooked::Bc1 | Cooked::Bc1Srgb => {
            stored(TextureFormat::Bc1RgbaUnorm, CompressionVariant::BC1)
        }
        Cooked::Bc3Srgb => stored(TextureFormat::Bc3RgbaUnorm, CompressionVariant::BC3),
        Cooked::Bc5 => match stored(TextureFormat::Bc5RgUnorm, CompressionVariant::BC5) {
            // Bevy derives the Z of a normal only from a format of two channels.
            (TextureFormat::Rgba8Unorm, texels) => (TextureFormat::Rg8Unorm, two_of(&texels, 1)),
            blocks => blocks,
        },
        Cooked::Bc7 | Cooked::Bc7Srgb => {
            stored(TextureFormat::Bc7RgbaUnorm, CompressionVariant::BC7(BC7Settings::alpha_basic()))
        }
        #[cfg(feature = "ktx2")]
        Cooked::Ktx2 | Cooked::Ktx2Srgb => transcode(source, formats)?,
        #[cfg(not(feature = "ktx2"))]
        Cooked::Ktx2 | Cooked::Ktx2Srgb => return Ok(None),
        format => return Err(format!("this bevy_farfield cannot use the format {format:?}").into()),
    };
    Ok(Some((if source.format().is_srgb() { format.add_srgb_suffix() } else { format }, texels)))
}

fn copy(bytes: &[u8]) -> Vec<u8> {
    let mut copy = vec_to_fill(bytes.len());
    copy.extend_from_slice(bytes);
    copy
}

fn decode(source: Texture<'_>, variant: CompressionVariant) -> Vec<u8> {
    let count = source.mips().map(|mip| mip.width() as usize * mip.height() as usize);
    let mut texels = vec_to_fill(count.sum::<usize>() * 4);
    for mip in source.mips() {
        // A row of blocks at a time, as the smallest mips fill only part of one.
        let width = mip.width().next_multiple_of(4);
        let mut rows = vec![0; width as usize * 16];
        let mut left = mip.height() as usize;
        for blocks in mip.bytes().chunks((width / 4 * source.format().block_bytes()) as usize) {
            decompress_blocks_as_rgba8(variant, width, 4, blocks, &mut rows);
            for row in rows.chunks(width as usize * 4).take(left) {
                texels.extend_from_slice(&row[..mip.width() as usize * 4]);
            }
            left = left.saturating_sub(4);
        }
    }
    texels
}

/// The red of each RGBA texel, and one other channel.
fn two_of(texels: &[u8], other: usize) -> Vec<u8> {
    texels.as_chunks::<4>().0.iter().flat_map(|texel| [texel[0], texel[other]]).collect()
}

#[cfg(feature = "ktx2")]
fn transcode(source: Texture<'_>, formats: CompressedImageFormats) -> Result<Texels, BoxError> {
    use basisu::{DecodeFlags, TargetFormat, Transcoder};
    use farfield::content::Ktx2Channels;
    use wgpu_types::{AstcBlock, AstcChannel};

    /// A small file may claim any size.
    const MAX_SIDE: u32 = 16_384;

    let (width, height) = (source.width(), source.height());
    if width.max(height) > MAX_SIDE {
        return Err(format!("it is {width} by {height}, and a side may be {MAX_SIDE}").into());
    }
    // Such a texture is a normal map, with Y in green or in alpha.
    let second = match source.ktx2().map(|file| file.channels()) {
        _ if source.format().is_srgb() => None,
        Some(Ktx2Channels::RedGreen) => Some(1),
        Some(Ktx2Channels::RedAndAlpha) => Some(3),
        _ => None,
    };
    let has =
        |format| formats.contains(format) && second.is_none() && width % 4 == 0 && height % 4 == 0;
    let (target, format) = if has(CompressedImageFormats::BC) {
        (TargetFormat::Bc7Rgba, TextureFormat::Bc7RgbaUnorm)
    } else if has(CompressedImageFormats::ASTC_LDR) {
        let format = TextureFormat::Astc { block: AstcBlock::B4x4, channel: AstcChannel::Unorm };
        (TargetFormat::Astc4x4Rgba, format)
    } else if has(CompressedImageFormats::ETC2) {
        (TargetFormat::Etc2Rgba, TextureFormat::Etc2Rgba8Unorm)
    } else {
        (TargetFormat::Rgba32, TextureFormat::Rgba8Unorm)
    };
    let failed = |cause| format!("its KTX2 data cannot be transcoded: {cause:?}");
    let file = Transcoder::new(source.data()).map_err(failed)?;
    let mips =
        (0..source.mips().len() as u32).map(|mip| file.transcode(mip, target, DecodeFlags::NONE));
    let texels = mips.collect::<Result<Vec<_>, _>>().map_err(failed)?.concat();
    Ok(match second {
        Some(channel) => (TextureFormat::Rg8Unorm, two_of(&texels, channel)),
        None => (format, texels),
    })
}

//! Block compression. The encoder is scalar Rust with only exactly rounded arithmetic, so every
//! machine gives the same bytes.

use block_compression::decode::decompress_blocks_as_rgba8;
use block_compression::encode::compress_rgba8;
use block_compression::{BC7Settings, CompressionVariant};
use farfield_content::{Mip, Texture, TextureFormat};
use image::RgbaImage;
use rayon::prelude::*;

use super::Usage;
use crate::TextureCompression;

/// An image with a shorter side is likely a palette, a ramp or pixel art, in which every texel
/// counts, and there is little to save.
const LEAST_SIDE: u32 = 64;

/// `None` if the image stays uncompressed.
pub(super) fn format_for(
    image: &RgbaImage,
    usage: Usage,
    compression: TextureCompression,
) -> Option<TextureFormat> {
    use TextureCompression::{Bc1, Bc7};
    Some(match (compression, usage) {
        (TextureCompression::None, _) => return None,
        _ if image.width().min(image.height()) < LEAST_SIDE => return None,
        (_, Usage::Normal) => TextureFormat::Bc5,
        (Bc7, Usage::Data) => TextureFormat::Bc7,
        (Bc7, _) => TextureFormat::Bc7Srgb,
        (Bc1, Usage::Data) => TextureFormat::Bc1,
        (Bc1, Usage::CutOut) if image.pixels().any(|texel| texel[3] < 255) => {
            TextureFormat::Bc3Srgb
        }
        (Bc1, _) => TextureFormat::Bc1Srgb,
    })
}

fn variant(format: TextureFormat, has_alpha: bool) -> CompressionVariant {
    match format {
        TextureFormat::Bc1 | TextureFormat::Bc1Srgb => CompressionVariant::BC1,
        TextureFormat::Bc3Srgb => CompressionVariant::BC3,
        TextureFormat::Bc5 => CompressionVariant::BC5,
        _ if has_alpha => CompressionVariant::BC7(BC7Settings::alpha_very_fast()),
        _ => CompressionVariant::BC7(BC7Settings::opaque_very_fast()),
    }
}

/// The blocks of all the mips of an RGBA texture.
pub(super) fn encode(texture: &Texture, format: TextureFormat, usage: Usage) -> Vec<u8> {
    let (variant, mut data) = (variant(format, usage == Usage::CutOut), Vec::new());
    for mip in texture.mips() {
        let start = data.len();
        data.resize(start + format.data_bytes(mip.width(), mip.height(), 1) as usize, 0);
        let row_bytes = mip.width().div_ceil(4) * format.block_bytes();
        data[start..]
            .par_chunks_mut(row_bytes as usize)
            .enumerate()
            .for_each(|(row, blocks)| encode_row(mip, row, variant, blocks));
    }
    data
}

fn encode_row(mip: Mip, row: usize, variant: CompressionVariant, blocks: &mut [u8]) {
    let (width, height) = (mip.width() as usize, mip.height() as usize);
    let texels = mip.bytes().as_chunks::<4>().0;
    let (size, mut previous) = (blocks.len() / width.div_ceil(4), None);
    for column in 0..width.div_ceil(4) {
        // A block that hangs over the edge repeats it, which spends no precision on other colours.
        let block: [[u8; 4]; 16] = std::array::from_fn(|at| {
            let (x, y) = (column * 4 + at % 4, row * 4 + at / 4);
            texels[y.min(height - 1) * width + x.min(width - 1)]
        });
        let at = column * size;
        if previous.replace(block) == Some(block) {
            blocks.copy_within(at - size..at, at);
        } else {
            compress_rgba8(variant, block.as_flattened(), &mut blocks[at..at + size], 4, 4, 16);
        }
    }
}

/// The texels of an RGBA or BC mip.
pub(super) fn decode(mip: Mip, format: TextureFormat) -> Vec<[u8; 4]> {
    if format.block_side() == 1 {
        return mip.bytes().as_chunks().0.to_vec();
    }
    let [width, height] = [mip.width(), mip.height()].map(|side| side.next_multiple_of(4));
    let mut padded = vec![[0; 4]; width as usize * height as usize];
    let variant = variant(format, true);
    decompress_blocks_as_rgba8(variant, width, height, mip.bytes(), padded.as_flattened_mut());
    let rows = padded.chunks(width as usize).take(mip.height() as usize);
    rows.flat_map(|row| &row[..mip.width() as usize]).copied().collect()
}

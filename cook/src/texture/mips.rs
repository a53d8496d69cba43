//! Resampling that respects what the texels mean.

use std::sync::LazyLock;

use farfield_content::{Texture, TextureFormat};
use image::RgbaImage;
use rayon::prelude::*;

use super::Usage;

/// The image, stretched by less than twice to `size`, followed by all its mips.
pub(super) fn chain(image: RgbaImage, size: [u32; 2], usage: Usage) -> Vec<u8> {
    let ([width, height], source) = (size, [image.width() as usize, image.height() as usize]);
    let mips = Texture::full_mip_count(width, height);
    let (mut size, mut data) = (size.map(|side| side as usize), image.into_raw());
    if size != source {
        let mut stretched = vec![[0; 4]; size[0] * size[1]];
        resample(data.as_chunks().0, source, &mut stretched, size, usage);
        data = stretched.into_flattened();
    }
    data.resize(TextureFormat::Rgba8.data_bytes(width, height, mips) as usize, 0);
    let mut rest = data.as_chunks_mut().0;
    for _ in 1..mips {
        let (larger, smaller) = rest.split_at_mut(size[0] * size[1]);
        let half = size.map(|side| (side / 2).max(1));
        resample(larger, size, &mut smaller[..half[0] * half[1]], half, usage);
        (size, rest) = (half, smaller);
    }
    data
}

/// The texels along one axis of the source that texel `at` of the result covers, each with its
/// share. In halving an odd side they are three, so that no row is dropped.
fn taps(at: usize, from: usize, to: usize) -> impl Iterator<Item = (usize, f32)> {
    let (start, end) = (at * from, (at + 1) * from);
    (start / to..end.div_ceil(to)).map(move |texel| {
        let overlap = end.min((texel + 1) * to) - start.max(texel * to);
        (texel, overlap as f32 / from as f32)
    })
}

fn resample(
    source: &[[u8; 4]],
    size: [usize; 2],
    result: &mut [[u8; 4]],
    to: [usize; 2],
    usage: Usage,
) {
    let columns: Vec<Vec<_>> = (0..to[0]).map(|x| taps(x, size[0], to[0]).collect()).collect();
    let fill = |(y, row): (usize, &mut [[u8; 4]])| {
        let rows: Vec<_> = taps(y, size[1], to[1]).collect();
        let mut covered = [([0; 4], 0.0); 9];
        for (texel, columns) in row.iter_mut().zip(&columns) {
            let (mut count, mut is_plain) = (0, usage != Usage::Normal);
            for &(y, down) in &rows {
                for &(x, across) in columns {
                    covered[count] = (source[y * size[0] + x], down * across);
                    is_plain &= covered[count].0 == covered[0].0;
                    count += 1;
                }
            }
            *texel = if is_plain { covered[0].0 } else { average(&covered[..count], usage) };
        }
    };
    result.par_chunks_mut(to[0]).enumerate().with_min_len(32).for_each(fill);
}

fn average(texels: &[([u8; 4], f32)], usage: Usage) -> [u8; 4] {
    let srgb = &*SRGB;
    let by_alpha =
        usage == Usage::CutOut && texels.iter().any(|(texel, _)| texel[3] != texels[0].0[3]);
    let (mut color, mut alpha) = ([0.0; 3], 0.0);
    for &(texel, share) in texels {
        let covered = share * f32::from(texel[3]);
        alpha += covered;
        for (sum, value) in color.iter_mut().zip(texel) {
            let value =
                if usage.is_srgb() { srgb.linear[usize::from(value)] } else { f32::from(value) };
            *sum += value * if by_alpha { covered } else { share };
        }
    }
    let byte = |value: f32| (value + 0.5) as u8;
    let [red, green, blue] = match usage {
        Usage::Color | Usage::CutOut => {
            color.map(|sum| srgb.encode(if by_alpha { sum / alpha } else { sum }))
        }
        Usage::Data => color.map(byte),
        Usage::Normal => {
            let normal = color.map(|value| value - 127.5);
            let length = normal.iter().map(|value| value * value).sum::<f32>().sqrt();
            if length < 1.0 {
                [128, 128, 255]
            } else {
                normal.map(|value| byte((value / length + 1.0) * 127.5))
            }
        }
    };
    [red, green, blue, byte(alpha)]
}

pub(crate) fn to_linear(srgb: u8) -> f32 {
    SRGB.linear[usize::from(srgb)]
}

struct Srgb {
    linear: [f32; 256],
    /// The linear value halfway, in sRGB, between each code and the next.
    thresholds: [f32; 255],
}

impl Srgb {
    fn encode(&self, linear: f32) -> u8 {
        self.thresholds.partition_point(|threshold| *threshold <= linear) as u8
    }
}

static SRGB: LazyLock<Srgb> = LazyLock::new(|| {
    let linear = |code: f64| {
        let value = code / 255.0;
        (if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }) as f32
    };
    Srgb {
        linear: std::array::from_fn(|code| linear(code as f64)),
        thresholds: std::array::from_fn(|code| linear(code as f64 + 0.5)),
    }
});

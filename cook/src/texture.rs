//! Image files to texture payloads.

use std::io::Cursor;
use std::sync::LazyLock;

use farfield_content::{Texture, TextureFormat};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use rayon::prelude::*;

use crate::CookLimits;
use crate::error::{CookError, Result, ensure};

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

pub(crate) fn format_of(bytes: &[u8]) -> Result<ImageFormat> {
    match image::guess_format(bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) => Ok(format),
        _ => Err(CookError::unsupported("it is no PNG, JPEG or WebP image")),
    }
}

pub(crate) fn cook(file: &[u8], usage: Usage, limits: &CookLimits) -> Result<Vec<u8>> {
    let corrupt = |error| CookError::invalid(format_args!("the image cannot be decoded: {error}"));
    let format =
        if usage <= Usage::CutOut { TextureFormat::Rgba8Srgb } else { TextureFormat::Rgba8 };
    let container = format_of(file)?;
    ensure!(container != ImageFormat::Jpeg || jpeg_is_whole(file), "the image is cut short");
    let mut reader = ImageReader::with_format(Cursor::new(file), container);
    let mut allowed = image::Limits::no_limits();
    allowed.max_alloc = Some(limits.package_bytes.saturating_mul(2).max(64 << 20));
    reader.limits(allowed);
    let decoder = reader.into_decoder().map_err(corrupt)?;

    let (width, height) = decoder.dimensions();
    let mips = Texture::full_mip_count(width, height);
    let length = format.data_bytes(width, height, mips);
    limits.check_image(width.max(height))?;
    limits.check_package(length)?;
    ensure!(width > 0 && height > 0, "the image is empty");

    let mut data = DynamicImage::from_decoder(decoder).map_err(corrupt)?.into_rgba8().into_raw();
    data.resize(length as usize, 0);
    let (mut size, mut rest) = ([width as usize, height as usize], data.as_chunks_mut().0);
    for _ in 1..mips {
        let (larger, smaller) = rest.split_at_mut(size[0] * size[1]);
        let half = size.map(|side| (side / 2).max(1));
        shrink(larger, size, &mut smaller[..half[0] * half[1]], half, usage);
        (size, rest) = (half, smaller);
    }
    Ok(Texture::new(format, width, height, mips, &data).map_err(CookError::invalid)?.write())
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

/// The texels along one axis that texel `at` of the smaller mip covers, each with its share. Along
/// an odd side they are three, so that no row is dropped.
fn taps(at: usize, larger: usize, smaller: usize) -> impl Iterator<Item = (usize, f32)> {
    let (start, end) = (at * larger, (at + 1) * larger);
    (start / smaller..end.div_ceil(smaller)).map(move |texel| {
        let overlap = end.min((texel + 1) * smaller) - start.max(texel * smaller);
        (texel, overlap as f32 / larger as f32)
    })
}

fn shrink(
    larger: &[[u8; 4]],
    size: [usize; 2],
    smaller: &mut [[u8; 4]],
    half: [usize; 2],
    usage: Usage,
) {
    let columns: Vec<Vec<_>> = (0..half[0]).map(|x| taps(x, size[0], half[0]).collect()).collect();
    let fill = |(y, row): (usize, &mut [[u8; 4]])| {
        let rows: Vec<_> = taps(y, size[1], half[1]).collect();
        let mut covered = [([0; 4], 0.0); 9];
        for (texel, columns) in row.iter_mut().zip(&columns) {
            let (mut count, mut is_plain) = (0, usage != Usage::Normal);
            for &(y, down) in &rows {
                for &(x, across) in columns {
                    covered[count] = (larger[y * size[0] + x], down * across);
                    is_plain &= covered[count].0 == covered[0].0;
                    count += 1;
                }
            }
            *texel = if is_plain { covered[0].0 } else { average(&covered[..count], usage) };
        }
    };
    smaller.par_chunks_mut(half[0]).enumerate().with_min_len(32).for_each(fill);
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
            let value = if usage <= Usage::CutOut {
                srgb.linear[usize::from(value)]
            } else {
                f32::from(value)
            };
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

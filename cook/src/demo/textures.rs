//! The city's images, in sRGB.

use std::path::Path;

use image::{Rgb, RgbImage};

use super::kit::FACADES;
use super::{BLOCK, Dice, KERB};
use crate::error::{CookError, CookErrorKind, Result};

/// Each facade's wall and glass, and the pixels of wall beside a window.
const STYLES: [([u8; 3], [u8; 3], u32); FACADES as usize] = [
    ([158, 84, 62], [52, 70, 88], 17),
    ([222, 204, 168], [60, 76, 92], 18),
    ([196, 150, 112], [48, 62, 78], 15),
    ([205, 205, 200], [58, 84, 108], 9),
    ([70, 92, 116], [110, 160, 200], 3),
    ([56, 66, 72], [92, 142, 150], 4),
];

/// Writes the facades and then the street, and returns their file names.
pub fn write(folder: &Path) -> Result<Vec<String>> {
    let facades = (0..FACADES).map(|style| (format!("facade_{style}.png"), facade(style)));
    let save = |(name, image): (String, RgbImage)| {
        let path = folder.join(&name);
        image
            .save(&path)
            .map_err(|error| CookError::new(CookErrorKind::Io, error).in_file(&path))?;
        Ok(name)
    };
    facades.chain([("street.png".to_owned(), street())]).map(save).collect()
}

fn shaded(color: [u8; 3], shade: u32) -> Rgb<u8> {
    Rgb(color.map(|value| value.saturating_add(shade as u8)))
}

/// Four floors of four windows.
fn facade(style: u32) -> RgbImage {
    const BAY: u32 = 64;
    let (wall, glass, margin) = STYLES[style as usize];
    let mut grain = Dice(style.into());
    RgbImage::from_fn(4 * BAY, 4 * BAY, |x, y| {
        let mut window = Dice(u64::from(style * 16 + y / BAY * 4 + x / BAY));
        let (x, y) = (x % BAY, y % BAY);
        let (across, sill) = ((margin..BAY - margin).contains(&x), BAY - 4 - margin * 3 / 4);
        match y {
            _ if across && (8..sill).contains(&y) && x != BAY / 2 => match window.below(9) {
                0 => Rgb([226, 206, 148]),
                shade => shaded(glass, shade * 3 + (sill - y) / 3),
            },
            _ if across && (sill..sill + 3).contains(&y) => shaded(wall, 36),
            _ => shaded(wall, grain.below(8)),
        }
    })
}

/// One block from above: half of each street around it, with crossings, then pavement and a yard.
fn street() -> RgbImage {
    const SIDE: u32 = 512;
    let mut grain = Dice(0);
    RgbImage::from_fn(SIDE, SIDE, |x, y| {
        let [a, b] = [x, y].map(|at| (at.min(SIDE - 1 - at) as f32 + 0.5) * BLOCK / SIDE as f32);
        let (across, along) = (a.min(b), a.max(b));
        let is_crossing = (KERB + 1.0..KERB + 4.0).contains(&along) && across % 1.6 < 0.8;
        let is_dash = across < 0.2 && along > KERB + 6.0 && along % 6.0 < 3.0;
        let color = match across {
            _ if across < KERB && (is_crossing || is_dash) => [222, 222, 214],
            ..KERB => [62, 64, 68],
            _ if across < KERB + 0.4 => [190, 190, 186],
            ..37.0 => [150, 148, 142],
            _ => [88, 124, 64],
        };
        shaded(color, grain.below(7))
    })
}

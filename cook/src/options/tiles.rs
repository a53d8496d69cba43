//! Options for Tiled maps.

use crate::Cooker;
use crate::error::{Result, ensure};

#[derive(Clone, Debug, Default)]
pub(crate) struct TileOptions {
    pub pixels_per_metre: Option<f64>,
}

impl Cooker {
    /// How many pixels of a Tiled map make a metre. The default is the width of its tiles; in a
    /// world, of the first map's.
    pub fn pixels_per_metre(mut self, pixels: f64) -> Self {
        self.tiles.pixels_per_metre = Some(pixels);
        self
    }
}

impl TileOptions {
    pub fn check(&self) -> Result<()> {
        let pixels = self.pixels_per_metre.unwrap_or(1.0);
        ensure!(
            (1e-3..=1e6).contains(&pixels),
            "the pixels per metre must be from 0.001 to 1000000, not {pixels}"
        );
        Ok(())
    }
}

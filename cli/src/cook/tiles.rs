//! The flags of `cook` for Tiled maps.

use farfield_cook::Cooker;

use crate::units::parse_within;

#[derive(clap::Args)]
pub struct TileFlags {
    /// How many pixels of a Tiled map make a metre [default: the width of a tile]
    #[arg(long, alias = "pixels-per-meter", value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = |text: &str| parse_within(text, "pixels", 0.001, 1e6))]
    pixels_per_metre: Option<f64>,
}

impl TileFlags {
    pub fn apply(&self, cooker: Cooker) -> Cooker {
        match self.pixels_per_metre {
            Some(pixels) => cooker.pixels_per_metre(pixels),
            None => cooker,
        }
    }
}

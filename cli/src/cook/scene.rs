//! The flags of `cook` for how scenes are placed.

use std::path::PathBuf;

use farfield_cook::Cooker;

#[derive(clap::Args)]
pub struct SceneFlags {
    /// How many metres one unit of the files is: a number, or mm, cm, m, km, in or ft [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = parse_scale, allow_negative_numbers = true)]
    scale: Option<f64>,

    /// Give small objects the map's range too, instead of a shorter one
    #[arg(long)]
    no_short_ranges: bool,

    /// Let a manifest take files from this folder, as well as from its own; may be repeated
    #[arg(long, value_name = "DIR")]
    asset_folder: Vec<PathBuf>,
}

impl SceneFlags {
    pub fn apply(&self, mut cooker: Cooker) -> Cooker {
        if let Some(scale) = self.scale {
            cooker = cooker.scale(scale);
        }
        self.asset_folder
            .iter()
            .fold(cooker.short_ranges(!self.no_short_ranges), Cooker::asset_folder)
    }
}

fn parse_scale(text: &str) -> Result<f64, &'static str> {
    const UNITS: [(&str, f64); 6] =
        [("mm", 0.001), ("cm", 0.01), ("m", 1.0), ("km", 1000.0), ("in", 0.0254), ("ft", 0.3048)];
    let unit = UNITS.iter().find(|(name, _)| text.eq_ignore_ascii_case(name));
    let scale = unit.map(|(_, metres)| *metres).or_else(|| text.parse().ok());
    scale
        .filter(|scale| scale.is_finite() && *scale > 0.0)
        .ok_or("expected a number above 0, such as 0.01, or one of mm, cm, m, km, in and ft")
}

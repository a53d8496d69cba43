//! Options for how scenes are placed.

use std::path::PathBuf;

use farfield_world::Transform;

use crate::Cooker;
use crate::error::{Result, ensure};

#[derive(Clone, Debug, Default)]
pub(crate) struct SceneOptions {
    scale: Option<f64>,
    pub keeps_full_ranges: bool,
    pub asset_folders: Vec<PathBuf>,
}

impl Cooker {
    /// How many metres one unit of the source files is: 0.01 for centimetres. The default is 1.
    ///
    /// Cell sizes, ranges and the numbers in a `world.toml` are always metres.
    pub fn scale(mut self, metres_per_unit: f64) -> Self {
        self.scene.scale = Some(metres_per_unit);
        self
    }

    /// Whether objects that are too small to see from afar get shorter ranges. They do by default.
    pub fn short_ranges(mut self, shorten: bool) -> Self {
        self.scene.keeps_full_ranges = !shorten;
        self
    }

    /// Lets a manifest take files from this folder too. Otherwise they must lie in its own folder,
    /// or in that of the input.
    pub fn asset_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.scene.asset_folders.push(folder.into());
        self
    }
}

impl SceneOptions {
    pub fn check(&self) -> Result<()> {
        let scale = self.scale();
        ensure!(scale.is_finite() && scale > 0.0, "the scale must be above 0, not {scale}");
        Ok(())
    }

    pub fn scale(&self) -> f64 {
        self.scale.unwrap_or(1.0)
    }

    pub fn to_metres(&self) -> Transform {
        Transform::from_trs([0.0; 3], [0.0; 4], [self.scale(); 3])
    }
}

//! Options for how scenes are placed.

use farfield_world::Transform;

use crate::Cooker;
use crate::error::{Result, ensure};

#[derive(Clone, Debug, Default)]
pub(crate) struct SceneOptions {
    scale: Option<f64>,
}

impl Cooker {
    /// How many metres one unit of the source files is: 0.01 for centimetres. The default is 1.
    ///
    /// Cell sizes, ranges and the numbers in a `world.toml` are always metres.
    pub fn scale(mut self, metres_per_unit: f64) -> Self {
        self.scene.scale = Some(metres_per_unit);
        self
    }
}

impl SceneOptions {
    pub fn check(&self) -> Result<()> {
        let scale = self.scale.unwrap_or(1.0);
        ensure!(scale.is_finite() && scale > 0.0, "the scale must be above 0, not {scale}");
        Ok(())
    }

    pub fn to_metres(&self) -> Transform {
        Transform::from_trs([0.0; 3], [0.0; 4], [self.scale.unwrap_or(1.0); 3])
    }
}

//! Options for how scenes are placed.

use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub(crate) struct SceneOptions {}

impl SceneOptions {
    pub fn check(&self) -> Result<()> {
        Ok(())
    }
}

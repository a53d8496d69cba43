//! Options for how textures are cooked.

use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub(crate) struct TextureOptions {}

impl TextureOptions {
    pub fn check(&self) -> Result<()> {
        Ok(())
    }
}

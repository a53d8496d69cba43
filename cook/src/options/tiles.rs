//! Options for Tiled maps.

use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub(crate) struct TileOptions {}

impl TileOptions {
    pub fn check(&self) -> Result<()> {
        Ok(())
    }
}

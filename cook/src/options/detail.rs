//! Options for giant meshes and distant detail.

use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub(crate) struct DetailOptions {}

impl DetailOptions {
    pub fn check(&self) -> Result<()> {
        Ok(())
    }
}

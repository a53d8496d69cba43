//! Distant detail.

use farfield_world::build::LevelDef;

use crate::error::Result;
use crate::job::Job;
use crate::options::DetailOptions;
use crate::plan::Layout;

/// The stand-ins to add to a partitioned map.
pub(crate) fn add_tiers(
    _job: &mut Job,
    _layout: &Layout,
    _own: DetailOptions,
) -> Result<Vec<LevelDef>> {
    Ok(Vec::new())
}

//! Giant meshes, cut along the grid.

use std::sync::Arc;

use farfield_streaming::{Aabb, Grid};
use farfield_world::Transform;

use crate::error::Result;
use crate::job::Job;
use crate::scene::Look;

/// The part of a model that lies in one cell.
pub(crate) struct Piece {
    /// Tells it from the other pieces, and so goes into its id.
    pub key: String,
    pub look: Arc<Look>,
    pub world: Transform,
    pub bounds: Aabb,
    /// Its cell is chosen as if these were its bounds.
    pub anchor: Aabb,
}

/// `None` keeps the model whole. `placements` nodes of the scene have it.
pub(crate) fn cut(
    _job: &mut Job,
    _look: &Look,
    _world: &Transform,
    _bounds: Aabb,
    _grid: Grid,
    _placements: usize,
) -> Result<Option<Vec<Piece>>> {
    Ok(None)
}

//! What the game is told.

use bevy_ecs::prelude::*;
use farfield::{Change, Error};

/// A change that the plugin leaves to the game: every level state, notice, interest and transfer,
/// and the uploads and releases of kinds other than models and meshes. Updates and origin shifts
/// come too, once they are applied to transforms.
#[derive(Message, Debug)]
pub struct StreamingChange(pub Change);

/// The archive could not be opened, a level or an actor failed, or a viewer was refused. Each is
/// also logged.
#[derive(Message, Clone, Debug)]
pub struct StreamingError(pub Error);

pub(crate) fn report(world: &mut World, error: Error) {
    tracing::error!("{error}");
    world.write_message(StreamingError(error));
}

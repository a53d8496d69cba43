//! The engine's way to say what it has already done, so that it is not told again.

use farfield_streaming::LevelId;

use super::WorldState;
use super::edits::By;
use crate::actors::ActorKey;
use crate::data::{Transform, Value};
use crate::error::Error;
use crate::handle::ActorHandle;

/// Edits that the engine has made to its own actors. They are kept like game code's, but never
/// come back in the change stream.
#[derive(Debug)]
pub struct Report<'a>(&'a mut WorldState);

impl WorldState {
    /// For the engine to say what it has done to actors.
    pub fn report(&mut self) -> Report<'_> {
        Report(self)
    }
}

impl Report<'_> {
    /// Where actors are now: each transform is to the parent, or for a root to the world. Report
    /// those that moved, every frame or few: it is how a mobile actor changes level, and how one
    /// with physics is stopped short of ground that has not arrived.
    ///
    /// All that can be are applied. The error is that of the first that could not.
    pub fn transforms(
        &mut self,
        moves: impl IntoIterator<Item = (ActorHandle, Transform)>,
    ) -> Result<(), Error> {
        let mut result = Ok(());
        for (handle, transform) in moves {
            result = result.and(self.0.move_actor(handle.into(), transform, By::Engine));
        }
        result
    }

    /// A property has a new value.
    pub fn property(
        &mut self,
        actor: ActorHandle,
        key: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        self.0.change_property(actor.into(), key, Some(value.into()), By::Engine)
    }

    /// An actor has a new parent, or none, and has not moved in the world.
    pub fn parent(&mut self, actor: ActorHandle, parent: Option<ActorHandle>) -> Result<(), Error> {
        self.0.change_parent(actor.into(), parent.map(ActorKey::from), By::Engine)
    }

    /// An actor is gone for good, with all below it. Those of them that were not spawned yet never
    /// will be.
    pub fn destroyed(&mut self, actor: ActorHandle) -> Result<(), Error> {
        self.0.destroy_actor(actor.into(), By::Engine)
    }

    /// The engine has dropped all of a level's actors, as by removing an object that it keeps them
    /// under. None is destroyed: if the level is still wanted, they are spawned again.
    pub fn level_cleared(&mut self, level: LevelId) {
        let world = &mut *self.0;
        while let Some(root) = world.store.last_root(level) {
            world.retire_tree(root);
        }
        if world.levels.get(level).is_some() {
            world.levels[level].cursor = 0;
            world.levels.queue_spawning(level);
            world.levels.touch(level);
        }
    }
}

//! A world that loads without showing anything, as the next map does behind the present one.

use std::iter::successors;

use farfield_streaming::LevelId;
use slotmap::Key;

use super::WorldState;
use crate::actors::Actor;
use crate::handle::{ActorHandle, ActorSlot};

impl WorldState {
    /// Keeps every level from being shown, or lets them be again. A hidden world loads as usual,
    /// and an area of it is ready once it is loaded.
    pub fn set_hidden(&mut self, hidden: bool) {
        if std::mem::replace(&mut self.hidden, hidden) != hidden {
            self.levels.touch_all();
            self.wake_detail();
            self.bodies.on_ground_changed(None);
        }
    }

    /// Whether it has been [hidden](Self::set_hidden).
    pub fn is_hidden(&self) -> bool {
        self.hidden
    }

    pub(super) fn shows_nothing(&self) -> bool {
        self.hidden || self.is_draining()
    }

    /// One of a loaded level's own actors as it was cooked, whether or not the level is shown.
    /// They are numbered from 0. It has no handle, and none of play's changes.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn cooked_actor(&self, level: LevelId, index: u32) -> Option<Actor> {
        let body = self.levels.get(level)?.body.as_ref().filter(|body| index < body.data.len())?;
        let (data, nobody) = (&body.data, ActorHandle(ActorSlot::null()));
        let parent = data.actor(index).parent();
        let ancestors = successors(parent, |&above| data.actor(above).parent());
        let transforms = ancestors.map(|above| data.actor(above).transform());
        Some(Actor {
            handle: nobody,
            spawned: false,
            moved: false,
            replaced: false,
            parent: parent.map(|parent| (data.actor(parent).id(), nobody)),
            level,
            body: body.clone(),
            index,
            changes: None,
            above: transforms.reduce(|below, above| above * below),
            origin: self.origin.queued,
        })
    }
}

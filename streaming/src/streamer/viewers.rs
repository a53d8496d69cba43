//! Adding, moving and removing viewers.

use super::Streamer;
use crate::error::check_vector;
use crate::tracker::Tracker;
use crate::{Error, ErrorKind, Viewer, ViewerId};

#[cold]
pub(super) fn unknown(id: ViewerId) -> Error {
    Error::new(
        ErrorKind::Unknown,
        format!("viewer {:#x} was removed, or never added", id.to_bits()),
    )
}

impl Streamer {
    /// Adds a viewer, if it passes [`Viewer::check`].
    pub fn add_viewer(&mut self, viewer: Viewer) -> Result<ViewerId, Error> {
        viewer.check()?;
        let (slot, generation) = self
            .trackers
            .insert(|slot, generation| Tracker::new(ViewerId { slot, generation }, viewer));
        self.trackers[slot].enqueue(&mut self.queue);
        self.stale = true;
        Ok(ViewerId { slot, generation })
    }

    /// Moves a viewer to a finite position. Moving it to where it is costs the next tick nothing.
    #[inline]
    pub fn move_viewer(&mut self, id: ViewerId, position: [f64; 3]) -> Result<(), Error> {
        check_vector("a viewer's position", position)?;
        let tracker = self.trackers.get_mut(id.slot, id.generation).ok_or_else(|| unknown(id))?;
        if tracker.viewer.position != position {
            tracker.viewer.position = position;
            tracker.enqueue(&mut self.queue);
            self.stale = true;
        }
        Ok(())
    }

    /// Replaces a viewer's position and settings. It is as cheap as a move unless the range scale
    /// or the limit changes.
    pub fn set_viewer(&mut self, id: ViewerId, viewer: Viewer) -> Result<(), Error> {
        viewer.check()?;
        let tracker = self.trackers.get_mut(id.slot, id.generation).ok_or_else(|| unknown(id))?;
        let old = &tracker.viewer;
        if *old != viewer {
            tracker.reset |=
                old.range_scale() != viewer.range_scale() || old.limit() != viewer.limit();
            tracker.viewer = viewer;
            tracker.enqueue(&mut self.queue);
            self.stale = true;
        }
        Ok(())
    }

    /// Removes a viewer. The next tick lets go of its levels, with no cool-down.
    pub fn remove_viewer(&mut self, id: ViewerId) -> Result<(), Error> {
        self.viewer(id).ok_or_else(|| unknown(id))?;
        self.trackers.remove(id.slot).release(&self.volumes, &mut self.levels);
        self.levels.commit();
        self.stale = true;
        Ok(())
    }

    /// A viewer as it was last set, unless it has been removed.
    pub fn viewer(&self, id: ViewerId) -> Option<&Viewer> {
        Some(&self.trackers.get(id.slot, id.generation)?.viewer)
    }

    /// The velocity that the last tick used for a viewer, stated or estimated.
    pub fn velocity(&self, id: ViewerId) -> Option<[f64; 3]> {
        Some(self.trackers.get(id.slot, id.generation)?.velocity())
    }

    /// Every viewer, in the order of their ids.
    pub fn viewers(&self) -> impl Iterator<Item = (ViewerId, &Viewer)> {
        self.trackers.iter().map(|tracker| (tracker.id, &tracker.viewer))
    }
}

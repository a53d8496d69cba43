//! Adding, switching and removing volumes. Each of these costs one test for each viewer.

use super::Streamer;
use crate::{Aabb, Error, ErrorKind, Target, Volume, VolumeId};

fn unknown(id: VolumeId) -> Error {
    Error::new(
        ErrorKind::Unknown,
        format!("volume {:#x} was removed, or never added", id.to_bits()),
    )
}

impl Streamer {
    /// Adds a volume. Its levels must exist, and its target must be a loaded one.
    pub fn add_volume(&mut self, volume: Volume) -> Result<VolumeId, Error> {
        self.check_volume(&volume)?;
        let id = self.volumes.add(volume);
        self.enqueue_viewers_in(id);
        Ok(id)
    }

    /// Puts another volume in one's place, under its id. No cool-down of the old one applies.
    pub fn set_volume(&mut self, id: VolumeId, volume: Volume) -> Result<(), Error> {
        self.check_volume(&volume)?;
        self.end_visits(id)?;
        self.volumes.replace(id.slot, volume);
        self.enqueue_viewers_in(id);
        Ok(())
    }

    fn check_volume(&self, volume: &Volume) -> Result<(), Error> {
        if volume.target() <= Target::Unloaded {
            return Err(Error::invalid(format!(
                "a volume must ask for LoadedVisible or LoadedNotVisible, not {:?}",
                volume.target()
            )));
        }
        if let Some(level) =
            volume.levels.iter().find(|&&level| !self.levels.is_live(self.levels.row(level)))
        {
            let message = format!(
                "a volume serves level {}, which was removed or never added",
                level.index()
            );
            return Err(Error::new(ErrorKind::Unknown, message));
        }
        Ok(())
    }

    /// Switches a volume on or off. Switching it off is like leaving it: the cool-down applies.
    pub fn set_volume_enabled(&mut self, id: VolumeId, enabled: bool) -> Result<(), Error> {
        let volume =
            self.volumes.volumes.get_mut(id.slot, id.generation).ok_or_else(|| unknown(id))?;
        if volume.enabled != enabled {
            volume.enabled = enabled;
            self.enqueue_viewers_in(id);
        }
        Ok(())
    }

    /// Removes a volume. The next tick lets go of its levels, with no cool-down.
    pub fn remove_volume(&mut self, id: VolumeId) -> Result<(), Error> {
        self.end_visits(id)?;
        self.volumes.remove(id.slot);
        Ok(())
    }

    fn end_visits(&mut self, id: VolumeId) -> Result<(), Error> {
        self.volume(id).ok_or_else(|| unknown(id))?;
        for tracker in self.trackers.iter_mut() {
            tracker.visits.end(id.slot, tracker.id, &self.volumes, &mut self.levels);
        }
        self.levels.commit();
        self.stale = true;
        Ok(())
    }

    /// A volume, unless it has been removed. Its levels are in order, less any that were removed.
    pub fn volume(&self, id: VolumeId) -> Option<&Volume> {
        self.volumes.volumes.get(id.slot, id.generation)
    }

    /// Visits, once each, the volumes whose bounds touch `region`, also those that are switched off.
    pub fn volumes_touching(&self, region: &Aabb, mut each: impl FnMut(VolumeId, &Volume)) {
        self.volumes.touching(region, |slot, volume| {
            each(VolumeId { slot, generation: self.volumes.volumes.generation(slot) }, volume);
        });
    }

    /// A viewer that has left since the last tick is queued already, for having moved.
    fn enqueue_viewers_in(&mut self, id: VolumeId) {
        let bounds = self.volumes.volumes[id.slot].shape().bounds();
        for tracker in
            self.trackers.iter_mut().filter(|tracker| bounds.contains(tracker.viewer.position))
        {
            tracker.enqueue(&mut self.queue);
        }
        self.stale = true;
    }
}

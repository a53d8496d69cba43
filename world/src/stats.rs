//! Counts and sizes, for an overlay or a test.

use std::time::Duration;

use farfield_loader::DiskStats;

use crate::change::Change;

/// Where a runtime's memory is, in bytes. The maps' indices and what play has changed are not
/// under the cap, and are not here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// The cap.
    pub cap_bytes: u64,
    /// All that counts toward it: live, garbage and spare.
    pub total_bytes: u64,
    /// What wanted levels and holds have in flight, in memory or with the engine.
    pub live_bytes: u64,
    /// What nothing needs, and the collector has not yet freed.
    pub garbage_bytes: u64,
    /// The loader's cache and its buffers for reading.
    pub spare_bytes: u64,
    /// The highest total at the end of any frame.
    pub peak_bytes: u64,
    /// How much higher the cap would have to be for all that is wanted to fit.
    pub shortfall_bytes: u64,
}

/// What a runtime has done since it was built, and what it has now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Frames opened, flushes too.
    pub frames: u64,
    /// How long the last frame to end was open, the engine's work on its changes included.
    pub frame_time: Duration,
    /// Times that a level finished loading.
    pub levels_loaded: u64,
    /// Times that a loaded level was unloaded.
    pub levels_unloaded: u64,
    /// Times that a level failed to load.
    pub levels_failed: u64,
    /// Actors sent to be spawned.
    pub actors_spawned: u64,
    /// Actors sent to be despawned.
    pub actors_despawned: u64,
    /// Uploads sent.
    pub uploads: u64,
    /// Releases sent.
    pub releases: u64,
    /// Bytes that the loader has read, from the disk cache too.
    pub bytes_read: u64,
    /// The decoded bytes of the uploads sent.
    pub bytes_uploaded: u64,
    /// Levels that are not yet as they are asked to be. Those that failed or do not fit count.
    pub levels_pending: usize,
    /// Levels, holds and travelling actors that have not yet been given memory.
    pub waiting_for_room: usize,
    /// Reads, look-ups and jobs that the loader has yet to finish.
    pub jobs_outstanding: usize,
    /// Deferred uploads that the engine has yet to end.
    pub uploads_outstanding: usize,
    /// Its memory.
    pub memory: Memory,
    /// What its disk cache has done; all zero if it has none.
    pub disk_cache: DiskStats,
}

impl Stats {
    pub(crate) fn count(&mut self, change: &Change) {
        match change {
            Change::Spawn(actors) => self.actors_spawned += actors.len() as u64,
            Change::Despawn(actors) => self.actors_despawned += actors.len() as u64,
            Change::Upload(upload) => {
                self.uploads += 1;
                self.bytes_uploaded += upload.decoded_bytes();
            }
            Change::Release(_) => self.releases += 1,
            _ => {}
        }
    }
}

//! Gathers the runtime's counts and sizes.

use farfield_loader::DiskCache;

use super::Runtime;
use crate::stats::{Memory, Stats};

impl Runtime {
    /// Its counts and sizes. Cheap enough for every frame.
    pub fn stats(&self) -> Stats {
        Stats {
            bytes_read: self.loader().counters().bytes_read(),
            jobs_outstanding: self.residency.io.outstanding(),
            uploads_outstanding: self.residency.unacknowledged(),
            levels_pending: self.worlds().map(|world| world.pending_count()).sum(),
            waiting_for_room: self.residency.waiting_count(),
            memory: self.memory(),
            disk_cache: self.loader().disk_cache().map(DiskCache::stats).unwrap_or_default(),
            ..self.tally
        }
    }

    fn memory(&self) -> Memory {
        let (bytes, spare_bytes) = (self.residency.bytes(), self.residency.spare_bytes());
        let total_bytes = bytes.used + spare_bytes;
        Memory {
            cap_bytes: self.residency.cap_bytes(),
            total_bytes,
            live_bytes: bytes.used - bytes.garbage,
            garbage_bytes: bytes.garbage,
            spare_bytes,
            peak_bytes: self.tally.memory.peak_bytes.max(total_bytes),
            shortfall_bytes: self.residency.shortfall_bytes(),
        }
    }

    pub(super) fn note_peak(&mut self) {
        self.tally.memory.peak_bytes = self.memory().peak_bytes;
    }
}

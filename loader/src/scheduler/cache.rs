//! Loaded buffers. One that nobody holds stays, with all its packages, until it is the least
//! recently held and the cache is over its limit.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use slotmap::SlotMap;
use smallvec::SmallVec;

use super::{BlobId, ResidentId, Scheduler};
use crate::memory::{Account, Buffer, Hold};

#[derive(Default)]
pub(super) struct Cache {
    residents: SlotMap<ResidentId, Resident>,
    /// By when they were released.
    unheld: BTreeMap<u64, ResidentId>,
    releases: u64,
}

struct Resident {
    buffer: Arc<Buffer>,
    blobs: SmallVec<[BlobId; 2]>,
    hold: Weak<Hold>,
    /// Holds whose release has not come. A request can make a new one while the release of the
    /// last is still in the inbox.
    holds: u32,
    /// Its key in `unheld`, while it is there.
    released: Option<u64>,
}

impl Cache {
    /// The caller goes on to hold it.
    pub fn admit(&mut self, buffer: &Arc<Buffer>) -> ResidentId {
        let buffer = buffer.clone();
        self.residents.insert(Resident {
            buffer,
            blobs: SmallVec::new(),
            hold: Weak::new(),
            holds: 0,
            released: None,
        })
    }

    pub fn add_blob(&mut self, resident: ResidentId, blob: BlobId) {
        self.residents[resident].blobs.push(blob);
    }
}

impl Scheduler {
    pub(super) fn hold(&mut self, id: ResidentId) -> Arc<Hold> {
        let resident = &mut self.cache.residents[id];
        resident.hold.upgrade().unwrap_or_else(|| {
            resident.released.take().and_then(|key| self.cache.unheld.remove(&key));
            let hold = Hold::new(&resident.buffer, id, &self.inbox);
            resident.hold = Arc::downgrade(&hold);
            resident.holds += 1;
            hold
        })
    }

    pub(super) fn release(&mut self, id: ResidentId, buffer: Arc<Buffer>) {
        let resident = &mut self.cache.residents[id];
        // The resident has it too, so this frees nothing.
        drop(buffer);
        resident.holds -= 1;
        if resident.holds == 0 {
            self.cache.releases += 1;
            resident.released = Some(self.cache.releases);
            self.cache.unheld.insert(self.cache.releases, id);
        }
    }

    pub(super) fn evict(&mut self) {
        while !self.cache.unheld.is_empty() && self.memory.books.lock().cache_is_over() {
            let oldest =
                self.cache.unheld.pop_first().and_then(|(_, id)| self.cache.residents.remove(id));
            let Resident { buffer, blobs, .. } = oldest.expect("the unheld are resident");
            self.counters.evictions += blobs.len() as u64;
            blobs.into_iter().for_each(|blob| drop(self.forget(blob)));
            buffer.move_to(Account::Releasing);
            self.effects.discard(buffer);
        }
    }
}

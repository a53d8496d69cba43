//! The one load that all requests for the same content share.

use std::collections::hash_map::Entry as Slot;
use std::sync::Arc;

use slotmap::SlotMap;
use smallvec::{SmallVec, smallvec};

use super::{AskId, BlobId, Chore, ResidentId, Scheduler};
use crate::codec::hash128;
use crate::jobs::{Job, Member, Part};
use crate::memory::{Account, Buffer};
use crate::mount::Mounts;
use crate::{Entry, Error, MountId, Priority};

/// The content hash, as two halves so that it packs tightly.
pub(super) type Key = [u64; 2];

pub(super) struct Blob {
    key: Key,
    pub entry: Entry,
    pub mount: MountId,
    /// The highest among its waiters.
    pub priority: Priority,
    /// Each with the member of its closure that waits. A blob with none is loaded, or is removed.
    waiters: SmallVec<[(AskId, u32); 2]>,
    /// It may not share a buffer.
    pub own: bool,
    /// It does share one, or is being read into one.
    pub shared: bool,
    /// A joined read failed, so it is read by itself to find out whose fault that was.
    pub alone: bool,
    pub state: State,
}

pub(super) enum State {
    Reading { started: u32, finished: u32, done_bytes: u64, buffer: Option<Arc<Buffer>> },
    ToDecode(Arc<Buffer>),
    Decoding(Arc<Buffer>),
    Loaded { resident: ResidentId, at: usize },
}

impl State {
    const UNREAD: State = State::Reading { started: 0, finished: 0, done_bytes: 0, buffer: None };
}

impl Blob {
    pub fn awaits_decoder(&self) -> bool {
        matches!(self.state, State::ToDecode(_))
    }

    /// The first block that no read has covered.
    pub fn next_block(&self) -> Option<usize> {
        let State::Reading { started, .. } = self.state else { return None };
        Some(started as usize).filter(|&next| next < self.entry.0.payload.block_count())
    }

    pub fn is_being_read(&self) -> bool {
        matches!(self.state, State::Reading { started, finished, .. } if started > finished)
    }

    fn done_bytes(&self) -> u64 {
        if let State::Reading { done_bytes, .. } = self.state {
            done_bytes
        } else {
            self.entry.decoded_bytes()
        }
    }
}

pub(super) fn awaits_read(blobs: &SlotMap<BlobId, Blob>, id: BlobId, priority: Priority) -> bool {
    blobs.get(id).is_some_and(|blob| blob.priority == priority && blob.next_block().is_some())
}

impl Scheduler {
    /// Gives a member its bytes if they are in memory, and otherwise makes it wait for them.
    pub(super) fn want(
        &mut self,
        ask: AskId,
        index: u32,
        member: &mut Member,
        own: bool,
        mounts: &[Mounts],
    ) {
        let entry = &member.entry;
        let decoded = self.decoded_kinds.contains(&entry.kind());
        let mut hash = entry.hash() ^ u128::from(entry.decoded_bytes());
        if decoded {
            // A decoder sees the name, so equal bytes need not decode equally.
            hash ^= hash128(entry.name().as_bytes())
                .wrapping_add(u32::from_le_bytes(entry.kind().to_bytes()).into());
        }
        let mut key = [hash as u64, (hash >> 64) as u64];
        if own && self.by_content.get(&key).is_some_and(|&id| self.blobs[id].shared) {
            key[1] = !key[1];
        }
        let priority = self.asks[ask].priority;
        let id = match self.by_content.entry(key) {
            Slot::Occupied(slot) => *slot.get(),
            Slot::Vacant(slot) => {
                member.blob = *slot.insert(self.blobs.insert(Blob {
                    key,
                    entry: entry.clone(),
                    mount: member.mount,
                    priority,
                    waiters: smallvec![(ask, index)],
                    own: own || decoded,
                    shared: false,
                    alone: false,
                    state: State::UNREAD,
                }));
                self.reads.open_channel(member.mount, mounts);
                return self.queue_blob(member.blob);
            }
        };
        let blob = &mut self.blobs[id];
        self.asks[ask].add_progress(blob.done_bytes());
        if let State::Loaded { resident, at } = blob.state {
            self.counters.cache_hits += 1;
            let len = blob.entry.decoded_bytes() as usize;
            member.bytes = Some(self.hold(resident).slice(at..at + len));
        } else {
            self.counters.shared_loads += 1;
            member.blob = id;
            blob.own |= own;
            blob.waiters.push((ask, index));
            self.waiter_moved(id, None, Some(priority));
        }
    }

    fn queue_blob(&mut self, id: BlobId) {
        let blob = &self.blobs[id];
        let channel = self.reads.channel(blob.mount);
        channel.queued_bytes += blob.entry.decoded_bytes();
        channel.payloads.push(blob.priority, blob.entry.0.payload.offset, id);
    }

    /// Puts back a blob of a joined read that failed.
    pub(super) fn read_alone(&mut self, id: BlobId) {
        let Some(blob) = self.blobs.get_mut(id) else { return };
        (blob.alone, blob.shared) = (true, false);
        self.effects.discard(std::mem::replace(&mut blob.state, State::UNREAD));
        self.queue_blob(id);
    }

    /// Keeps a blob's priority the highest among its waiters, after one came, went or changed.
    pub(super) fn waiter_moved(
        &mut self,
        id: BlobId,
        old: Option<Priority>,
        new: Option<Priority>,
    ) {
        let Some(blob) = self.blobs.get_mut(id) else { return };
        let mut others =
            blob.waiters.iter().filter_map(|&(ask, _)| Some(self.asks.get(ask)?.priority));
        let priority = match new {
            Some(new) if new > blob.priority => new,
            _ if old != Some(blob.priority)
                || others.clone().any(|other| other == blob.priority) =>
            {
                return;
            }
            _ => others.by_ref().max().unwrap_or(blob.priority),
        };
        blob.priority = priority;
        if blob.awaits_decoder() {
            self.push_chore(Chore::Decode(id), priority);
        } else if blob.next_block().is_some() {
            let (lanes, offset) =
                (&mut self.reads.channel(blob.mount).payloads, blob.entry.0.payload.offset);
            lanes.push_again(priority, offset, id, |id, priority| {
                awaits_read(&self.blobs, id, priority)
            });
        }
        if self.blobs[id].is_being_read() {
            self.rerank_reads(id);
        }
    }

    pub(super) fn unwant(&mut self, id: BlobId, ask: AskId, priority: Priority) {
        let Some(blob) = self.blobs.get_mut(id) else { return };
        blob.waiters.retain(|waiter| waiter.0 != ask);
        if blob.waiters.is_empty() {
            drop(self.abandon(id))
        } else {
            self.waiter_moved(id, Some(priority), None)
        }
    }

    /// Removes a blob that is not loaded, and returns its waiters. Jobs that have it find it gone.
    fn abandon(&mut self, id: BlobId) -> SmallVec<[(AskId, u32); 2]> {
        let blob = self.forget(id);
        if let Some(block) = blob.next_block() {
            let channel = self.reads.channel(blob.mount);
            channel.queued_bytes -=
                blob.entry.decoded_bytes() - blob.entry.0.payload.decoded_range(block).start as u64;
            channel.payloads.note_stale(|id, priority| awaits_read(&self.blobs, id, priority));
        }
        if blob.is_being_read() {
            self.leave_reads(id);
        }
        if let State::Reading { buffer: Some(buffer), .. }
        | State::ToDecode(buffer)
        | State::Decoding(buffer) = blob.state
        {
            buffer.move_to(Account::Abandoned);
            self.effects.discard(buffer);
        }
        blob.waiters
    }

    pub(super) fn forget(&mut self, id: BlobId) -> Blob {
        let blob = self.blobs.remove(id).expect("the caller has seen it");
        self.by_content.remove(&blob.key);
        blob
    }

    /// Failures are not remembered: the next request tries again.
    pub(super) fn fail_blob(&mut self, id: BlobId, error: &Error) {
        if self.blobs.contains_key(id) {
            self.abandon(id)
                .into_iter()
                .for_each(|(ask, member)| self.fail_member(ask, member, error.clone()));
        }
    }

    /// Takes a block that is checked and in place. `resident` is that of `buffer`, once it has one.
    pub(super) fn block_done(
        &mut self,
        part: &Part,
        buffer: &Arc<Buffer>,
        resident: &mut Option<ResidentId>,
    ) {
        let Some(blob) = self.blobs.get_mut(part.blob) else { return };
        let State::Reading { finished, done_bytes, .. } = &mut blob.state else {
            unreachable!("a block was out")
        };
        let payload = &blob.entry.0.payload;
        let bytes = payload.decoded_range(part.block).len() as u64;
        *finished += 1;
        *done_bytes += bytes;
        blob.waiters.iter().for_each(|&(ask, _)| self.asks[ask].add_progress(bytes));
        if (*finished as usize) < payload.block_count() {
            return;
        }
        self.counters.packages_loaded += 1;
        self.counters.bytes_loaded += payload.decoded;
        if self.decoded_kinds.contains(&blob.entry.kind()) {
            buffer.move_to(Account::Decoding);
            blob.state = State::ToDecode(buffer.clone());
            let priority = blob.priority;
            self.push_chore(Chore::Decode(part.blob), priority);
        } else {
            let resident = *resident.get_or_insert_with(|| self.cache.admit(buffer));
            self.land(part.blob, resident, part.at);
        }
    }

    pub(super) fn start_decode(&mut self, id: BlobId) -> Job {
        let blob = &mut self.blobs[id];
        let State::ToDecode(buffer) = &blob.state else { unreachable!("it was live") };
        let buffer = buffer.clone();
        blob.state = State::Decoding(buffer.clone());
        self.counters.decodes += 1;
        Job::Decode(id, blob.entry.clone(), buffer)
    }

    pub(super) fn decoded(&mut self, id: BlobId, buffer: Arc<Buffer>, result: Result<(), Error>) {
        match &result {
            Ok(()) if self.blobs.contains_key(id) => {
                let resident = self.cache.admit(&buffer);
                self.land(id, resident, 0);
            }
            Ok(()) => {}
            Err(error) => self.fail_blob(id, error),
        }
        self.effects.discard((buffer, result));
    }

    /// Hands a finished blob to its waiters.
    fn land(&mut self, id: BlobId, resident: ResidentId, at: usize) {
        let blob = &mut self.blobs[id];
        blob.state = State::Loaded { resident, at };
        let len = blob.entry.decoded_bytes() as usize;
        self.cache.add_blob(resident, id);
        for (ask, member) in std::mem::take(&mut blob.waiters) {
            let bytes = self.hold(resident).slice(at..at + len);
            self.supply(ask, member, bytes);
        }
    }
}

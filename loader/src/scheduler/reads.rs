//! Reads under way: how many each mount may have, and how they are cancelled, retried and ended.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::blobs::awaits_read;
use super::fetches::{FetchKey, awaits_fetch};
use super::lanes::Lanes;
use super::{BlobId, Next, Scheduler};
use crate::codec::hash64;
use crate::jobs::{Body, Io};
use crate::memory::{Account, Buffer};
use crate::mount::{Mount, Mounts};
use crate::{Error, ErrorKind, MountId, Priority, ReadId};

const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// With this much queued, memory is taken and kept in bulk.
const BULK_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Default)]
pub(crate) struct Retries {
    pub count: u32,
    pub first_delay: Duration,
}

fn is_retried(error: &Error) -> bool {
    error.is_passing() && error.kind() == ErrorKind::Io
}

impl Retries {
    /// How long a read that has ended waits to be tried again, if it is to be.
    pub fn delay(self, io: &Io) -> Option<Duration> {
        io.error.as_ref().filter(|error| is_retried(error) && io.retries < self.count)?;
        let delay = self.first_delay.saturating_mul(1 << io.retries.min(30)).min(LONGEST_DELAY);
        let jitter = hash64(&(io.id.0 << 8 ^ u64::from(io.retries)).to_le_bytes()) % 256;
        (!io.is_cancelled()).then(|| delay + delay * jitter as u32 / 1024)
    }
}

pub(super) struct Reads {
    retries: Retries,
    pub channels: Vec<Channel>,
    /// From when a read is planned until it is unpacked or has failed for good.
    pub flights: BTreeMap<ReadId, Flight>,
    /// Completed by their sources, and waiting to be unpacked.
    #[expect(clippy::vec_box, reason = "a read keeps one box from start to end")]
    pub arrived: Vec<Box<Io>>,
    /// Waiting to be retried, with when.
    resting: Vec<(Duration, Box<Io>)>,
    next_id: u64,
}

/// A mount that has reads waiting or under way.
pub(super) struct Channel {
    pub mount: Arc<Mount>,
    pub payloads: Lanes<BlobId>,
    pub index: Lanes<FetchKey>,
    /// The decoded bytes of the blocks that wait.
    pub queued_bytes: u64,
    payload_reads: usize,
    index_reads: usize,
}

pub(super) struct Flight {
    mount: MountId,
    cancelled: Arc<AtomicBool>,
    pub cargo: Cargo,
}

pub(super) enum Cargo {
    Index(FetchKey),
    Payloads { wanted: Vec<BlobId>, slab: Option<Arc<Buffer>>, staged: bool },
}

impl Flight {
    pub fn is_wanted(&self) -> bool {
        !self.cancelled.load(Ordering::SeqCst)
    }
}

impl Reads {
    pub fn new(retries: Retries) -> Reads {
        let (channels, flights, arrived, resting) = Default::default();
        Reads { retries, channels, flights, arrived, resting, next_id: 0 }
    }

    pub fn open_channel(&mut self, id: MountId, lists: &[Mounts]) {
        if !self.channels.iter().any(|channel| channel.mount.id == id) {
            let mut mounts = lists.iter().flat_map(|list| list.iter());
            self.open(
                mounts
                    .find(|mount| mount.id == id)
                    .expect("a lookup returns the mounts that it used"),
            );
        }
    }

    pub fn open(&mut self, mount: &Arc<Mount>) {
        if !self.channels.iter().any(|channel| channel.mount.id == mount.id) {
            let (payloads, index) = Default::default();
            let mount = mount.clone();
            self.channels.push(Channel {
                mount,
                payloads,
                index,
                queued_bytes: 0,
                payload_reads: 0,
                index_reads: 0,
            });
        }
    }

    pub fn channel(&mut self, id: MountId) -> &mut Channel {
        self.channels
            .iter_mut()
            .find(|channel| channel.mount.id == id)
            .expect("a channel stays while it has work")
    }

    pub fn begin(
        &mut self,
        channel: usize,
        range: Range<u64>,
        priority: Priority,
        body: Body,
        cargo: Cargo,
    ) -> Box<Io> {
        let channel = &mut self.channels[channel];
        *channel.count(&cargo) += 1;
        self.next_id += 1;
        let io = Io::new(ReadId(self.next_id), channel.mount.clone(), range, priority, body);
        let flight = Flight { mount: channel.mount.id, cancelled: io.cancelled.clone(), cargo };
        self.flights.insert(io.id, flight);
        io
    }

    fn end(&mut self, id: ReadId) -> Flight {
        let flight = self.flights.remove(&id).expect("a read ends once");
        *self.channel(flight.mount).count(&flight.cargo) -= 1;
        flight
    }
}

impl Channel {
    fn count(&mut self, cargo: &Cargo) -> &mut usize {
        if matches!(cargo, Cargo::Index(_)) {
            &mut self.index_reads
        } else {
            &mut self.payload_reads
        }
    }
}

impl Scheduler {
    pub fn is_bulk(&self) -> bool {
        self.backlog.priority().is_some()
            || self.reads.channels.iter().any(|channel| channel.queued_bytes >= BULK_BYTES)
    }

    pub fn next_retry(&self) -> Option<Duration> {
        self.reads.resting.iter().map(|(due, _)| *due).min()
    }

    /// Lets go of mounts with nothing to read, so that an unmounted one is closed.
    pub(super) fn retire_channels(&mut self) {
        let idle = |channel: &mut Channel| {
            channel.payload_reads + channel.index_reads == 0
                && channel.payloads.top().or(channel.index.top()).is_none()
        };
        self.reads.channels.extract_if(.., idle).for_each(|channel| self.effects.discard(channel));
    }

    /// The most urgent new read that may start, unless `best` is ahead of it.
    pub(super) fn next_read(
        &mut self,
        mut best: Option<(Priority, Next)>,
    ) -> Option<(Priority, Next)> {
        for index in 0..self.reads.channels.len() {
            let channel = &mut self.reads.channels[index];
            let fetch =
                channel.index.peek(|key, priority| awaits_fetch(&self.fetches, key, priority));
            if channel.index_reads < channel.mount.max_reads {
                best =
                    best.max(fetch.map(|(priority, _)| (priority, Next::Fetch { channel: index })));
            }
            let read = |priority| (priority, Next::Read { channel: index });
            // Peeking sorts, so it is put off while lookups are still adding reads.
            if channel.payload_reads < channel.mount.max_reads
                && channel.payloads.top().map(read) > best
                && let Some((priority, blob)) =
                    channel.payloads.peek(|id, priority| awaits_read(&self.blobs, id, priority))
                && self.has_room_for(index, blob)
            {
                best = best.max(Some(read(priority)));
            }
        }
        best
    }

    /// The most urgent read that is due for unpacking or for a retry; among equals, the oldest.
    pub(super) fn next_return(&self, now: Duration) -> Option<(Priority, Next)> {
        let arrived =
            self.reads.arrived.iter().enumerate().map(|(index, io)| (io, Next::Unpack { index }));
        let due = self.reads.resting.iter().enumerate().filter(|(_, (due, _))| *due <= now);
        let returns = arrived.chain(due.map(|(index, (_, io))| (io, Next::Retry { index })));
        returns
            .map(|(io, next)| (self.priority_of(io), next))
            .min_by_key(|(priority, _)| Reverse(*priority))
    }

    fn priority_of(&self, io: &Io) -> Priority {
        self.current_priority(io.id).unwrap_or(io.priority)
    }

    fn current_priority(&self, id: ReadId) -> Option<Priority> {
        match &self.reads.flights[&id].cargo {
            Cargo::Index(key) => self.fetches.get(key).map(|fetch| fetch.priority),
            Cargo::Payloads { wanted, .. } => {
                wanted.iter().filter_map(|&id| Some(self.blobs.get(id)?.priority)).max()
            }
        }
    }

    /// Tells a source that the priority of a read has changed.
    pub(super) fn rerank_read(&mut self, id: ReadId) {
        let priority = self.current_priority(id);
        let mount = &self.reads.channel(self.reads.flights[&id].mount).mount;
        if let Some(priority) = priority.filter(|_| !mount.is_local()) {
            self.effects.reranks.push((mount.clone(), id, priority));
        }
    }

    /// The same for every read of a blob.
    pub(super) fn rerank_reads(&mut self, blob: BlobId) {
        let carries = |flight: &Flight| matches!(&flight.cargo, Cargo::Payloads { wanted, .. } if wanted.contains(&blob));
        let flights = self.reads.flights.iter().filter(|(_, flight)| carries(flight));
        let ids: smallvec::SmallVec<[ReadId; 4]> = flights.map(|(&id, _)| id).collect();
        ids.into_iter().for_each(|id| self.rerank_read(id));
    }

    pub(super) fn start_retry(&mut self, index: usize) -> Box<Io> {
        let (_, mut io) = self.reads.resting.remove(index);
        io.priority = self.priority_of(&io);
        self.counters.retries += 1;
        io
    }

    /// Cancels the reads that only this blob still wanted.
    pub(super) fn leave_reads(&mut self, blob: BlobId) {
        let mut unwanted = Vec::new();
        for (&id, flight) in &mut self.reads.flights {
            if let Cargo::Payloads { wanted, slab, .. } = &mut flight.cargo
                && let Some(index) = wanted.iter().position(|&other| other == blob)
            {
                wanted.swap_remove(index);
                if wanted.is_empty() {
                    slab.iter().for_each(|slab| slab.move_to(Account::Abandoned));
                    unwanted.push(id);
                }
            }
        }
        unwanted.into_iter().for_each(|id| self.cancel_read(id));
    }

    pub(super) fn cancel_read(&mut self, id: ReadId) {
        let reads = &mut self.reads;
        let flight = &reads.flights[&id];
        flight.cancelled.store(true, Ordering::SeqCst);
        let mount = flight.mount;
        let resting = reads.resting.extract_if(.., |(_, io)| io.id == id).next().map(|(_, io)| io);
        match resting.or_else(|| reads.arrived.extract_if(.., |io| io.id == id).next()) {
            Some(io) => self.effects.discard((io, reads.end(id))),
            None => self.effects.cancels.push((reads.channel(mount).mount.clone(), id)),
        }
    }

    pub(super) fn arrived(&mut self, io: Box<Io>, now: Duration) {
        if io.error.is_some() || io.is_cancelled() {
            self.read_ended(io, now)
        } else {
            self.reads.arrived.push(io)
        }
    }

    pub(super) fn read_ended(&mut self, mut io: Box<Io>, now: Duration) {
        let passing = io.error.as_ref().is_some_and(is_retried);
        if let Some(delay) = self.reads.retries.delay(&io) {
            io.retries += 1;
            self.effects.discard(io.error.take());
            return self.reads.resting.push((now.saturating_add(delay), io));
        }
        let flight = self.reads.end(io.id);
        let error = io.error.take().map(|error| error.in_file(&io.mount.name));
        let bytes = if error.is_none() { io.len() } else { 0 };
        match (&io.body, &error) {
            (Body::Index { part, pages, .. }, _) => {
                self.counters.index_bytes_read += bytes;
                if !io.is_cancelled() {
                    self.fetched((io.mount.id, *part), error.as_ref().map_or(Ok(pages), Err));
                }
            }
            (Body::Blocks { .. }, _) => unreachable!("a download ends its own reads"),
            (Body::Payloads(transfer), Some(_)) if transfer.parts.len() > 1 && !passing => {
                transfer.parts.iter().for_each(|part| self.read_alone(part.blob));
            }
            (Body::Payloads(transfer), Some(error)) => {
                transfer.parts.iter().for_each(|part| self.fail_blob(part.blob, error))
            }
            (Body::Payloads(transfer), None) => {
                self.counters.bytes_read += bytes;
                let mut residents = vec![None; transfer.targets.len()];
                for part in &transfer.parts {
                    match &part.error {
                        Some(error) => {
                            self.fail_blob(part.blob, &error.clone().in_file(&io.mount.name))
                        }
                        None => self.block_done(
                            part,
                            &transfer.targets[part.target].buffer,
                            &mut residents[part.target],
                        ),
                    }
                }
            }
        }
        self.effects.discard((io, flight, error));
    }
}

//! Which blocks one read covers, and where they land.
//!
//! A read is one block of a large package, or a run of whole packages that have the same priority
//! and touch in the file. So it never delays a more urgent load by more than about a block.

use std::ops::Range;
use std::sync::Arc;

use super::blobs::{Blob, State, awaits_read};
use super::reads::Cargo;
use super::{BlobId, Scheduler};
use crate::Codec;
use crate::codec::BLOCK_BYTES;
use crate::jobs::{Body, Io, Part, Target, Transfer};
use crate::memory::{ALIGN, Account, Buffer, Mapping, PAGED_BYTES, footprint};
use crate::mount::Mount;

/// The most packages in one read.
const RUN_PACKAGES: usize = 512;
/// How far a worker looks for a package that no other worker is reading.
const SPREAD: usize = 16;

impl Blob {
    fn is_compressed(&self) -> bool {
        self.entry.codec() != Codec::None
    }

    /// Whether it may be read together with its neighbours. A large uncompressed package on a local
    /// mount is not worth the copy that this would take.
    fn joins(&self, mount: &Mount) -> bool {
        let size = self.entry.decoded_bytes();
        let worth_it = size < PAGED_BYTES || self.is_compressed() || !mount.is_local();
        worth_it && size <= BLOCK_BYTES as u64 && !self.alone && mount.max_joined_bytes > 0
    }

    fn may_share(&self) -> bool {
        !self.own && self.entry.decoded_bytes() < PAGED_BYTES
    }
}

/// The blobs of one read.
struct Run {
    blobs: Vec<BlobId>,
    range: Range<u64>,
    /// The size of the buffer that those of them that may share one would fill.
    slab_bytes: usize,
    sharers: usize,
    compressed: bool,
}

impl Run {
    fn add(&mut self, id: BlobId, blob: &Blob, end: u64) {
        self.blobs.push(id);
        self.range.end = end;
        self.compressed |= blob.is_compressed();
        if blob.may_share() {
            self.slab_bytes =
                self.slab_bytes.next_multiple_of(ALIGN) + blob.entry.decoded_bytes() as usize;
            self.sharers += 1;
        }
    }

    /// Whether the stored bytes can land straight in the one buffer that keeps them.
    fn is_direct(&self) -> bool {
        !self.compressed && (self.blobs.len() == 1 || self.sharers == self.blobs.len())
    }
}

impl Scheduler {
    /// Whether the spare limit lets this blob's next block be read now.
    pub(super) fn has_room_for(&self, channel: usize, id: BlobId) -> bool {
        let blob = &self.blobs[id];
        let staged = blob.is_compressed() && self.reads.channels[channel].mount.mapping().is_none();
        let range = blob.entry.0.payload.stored_range(blob.next_block().expect("it awaits a read"));
        let needed = if staged { footprint(range.end - range.start) } else { 0 };
        let mut books = self.memory.books.lock();
        let crowded = books.get(Account::Abandoned) > 0 && books.staging_room() == 0;
        // Only a wanted read is sure to end and make room, so only such a read is waited for.
        let mut ahead = self.reads.flights.values().filter(|flight| flight.is_wanted());
        let fits = (needed <= books.staging_room() && !crowded)
            || !ahead.any(|flight| matches!(flight.cargo, Cargo::Payloads { staged, .. } if staged || crowded));
        books.starved |= !fits;
        fits
    }

    pub(super) fn start_read(&mut self, channel: usize) -> Box<Io> {
        let (bulk, mount) = (self.is_bulk(), self.reads.channels[channel].mount.clone());
        let run = self.choose_run(channel, &mount);
        let priority = self.blobs[run.blobs[0]].priority;
        let in_place = mount.mapping().filter(|mapping| mapping.is_aligned() && !run.compressed);
        let mut transfer = Transfer {
            parts: Vec::with_capacity(run.blobs.len()),
            targets: Vec::new(),
            staging: None,
            mapped: mount.mapping().is_some(),
            bulk,
        };
        if !transfer.mapped && !run.is_direct() {
            let len = (run.range.end - run.range.start) as usize;
            transfer.staging =
                Some(Buffer::new(&self.memory, len, Account::Staging, bulk).window(0..len));
        }
        let slab = (run.sharers > 1)
            .then(|| self.new_buffer(in_place, run.range.start, run.slab_bytes, bulk));
        if let Some(buffer) = slab.clone() {
            transfer.targets.push(Target {
                window: in_place.is_none().then(|| buffer.window(0..run.slab_bytes)),
                buffer,
            });
        }
        let mut filled = 0usize;
        for &id in &run.blobs {
            let blob = &self.blobs[id];
            let (entry, block) = (blob.entry.clone(), blob.next_block().expect("it awaits a read"));
            let payload = &entry.0.payload;
            let (range, shared) =
                (payload.decoded_range(block), slab.is_some() && blob.may_share());
            self.reads.channels[channel].queued_bytes -= range.len() as u64;
            let (mut target, mut at, mut own) = (0, 0, None);
            if shared {
                at = filled.next_multiple_of(ALIGN);
                filled = at + range.len();
            } else {
                let buffer = match &blob.state {
                    State::Reading { buffer: Some(buffer), .. } => buffer.clone(),
                    _ => self.new_buffer(in_place, payload.offset, payload.decoded as usize, bulk),
                };
                (target, own) = (transfer.targets.len(), Some(buffer.clone()));
                transfer.targets.push(Target {
                    window: in_place.is_none().then(|| buffer.window(range)),
                    buffer,
                });
            }
            let blob = &mut self.blobs[id];
            let State::Reading { started, buffer, .. } = &mut blob.state else {
                unreachable!("it awaits a read")
            };
            *started += 1;
            (*buffer, blob.shared) = (own, shared);
            transfer.parts.push(Part { blob: id, entry, block, target, at, error: None });
        }
        self.counters.reads += 1;
        let cargo = Cargo::Payloads { wanted: run.blobs, slab, staged: transfer.staging.is_some() };
        self.reads.begin(channel, run.range, priority, Body::Payloads(transfer), cargo)
    }

    fn new_buffer(
        &self,
        in_place: Option<&Mapping>,
        offset: u64,
        len: usize,
        bulk: bool,
    ) -> Arc<Buffer> {
        match in_place {
            Some(mapping) => {
                Buffer::view(&self.memory, mapping, offset as usize..offset as usize + len)
            }
            None => Buffer::new(&self.memory, len, Account::InFlight, bulk),
        }
    }

    fn choose_run(&mut self, channel: usize, mount: &Mount) -> Run {
        let lanes = &mut self.reads.channels[channel].payloads;
        let (priority, front) = lanes
            .peek(|id, priority| awaits_read(&self.blobs, id, priority))
            .expect("it was chosen");
        let wave = || {
            self.reads.channels[channel]
                .payloads
                .wave()
                .filter(|&id| awaits_read(&self.blobs, id, priority))
        };
        // Workers on separate packages do not wait for each other's page faults. With nothing else
        // of this priority left, they all share one.
        let mut first = front;
        if mount.is_local() && self.blobs[front].is_being_read() {
            let untouched = wave().take(SPREAD).find(|&id| !self.blobs[id].is_being_read());
            first = untouched.filter(|&id| self.has_room_for(channel, id)).unwrap_or(front);
        }
        let head = &self.blobs[first];
        let range = head.entry.0.payload.stored_range(head.next_block().expect("it awaits a read"));
        let mut run = Run {
            blobs: Vec::new(),
            range: range.clone(),
            slab_bytes: 0,
            sharers: 0,
            compressed: false,
        };
        run.add(first, head, range.end);
        if !head.joins(mount) {
            return run;
        }
        let room = if mount.mapping().is_some() {
            u64::MAX
        } else {
            self.memory.books.lock().staging_room()
        };
        let mut decoded = head.entry.decoded_bytes();
        for id in wave().skip_while(|&id| id != first).skip(1).take(RUN_PACKAGES - 1) {
            let blob = &self.blobs[id];
            let payload = &blob.entry.0.payload;
            let len = (payload.offset + payload.stored).saturating_sub(run.range.start);
            decoded += payload.decoded.next_multiple_of(ALIGN as u64);
            // An empty package has the offset of the next, and a repeated entry has its own.
            let follows = payload.offset == run.range.end.next_multiple_of(ALIGN as u64)
                && (payload.stored > 0 || !run.blobs.contains(&id));
            let direct = !run.compressed
                && run.sharers == run.blobs.len()
                && blob.may_share()
                && !blob.is_compressed();
            // A view of a mapping is one stretch of it, so its packages must be alike.
            let alike = (blob.is_compressed(), blob.may_share())
                == (head.is_compressed(), head.may_share());
            let fits = decoded <= mount.max_joined_bytes
                && (!blob.may_share() || run.slab_bytes + payload.decoded as usize <= BLOCK_BYTES)
                && (direct || footprint(len) <= room);
            if !(follows && fits && blob.joins(mount) && (alike || mount.mapping().is_none())) {
                break;
            }
            run.add(id, blob, payload.offset + payload.stored);
        }
        run
    }
}

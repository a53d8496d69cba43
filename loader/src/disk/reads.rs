//! A loader's reads of a cached archive: what the disk has is filled in, and the source is asked
//! for the rest.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::download::is_download;
use super::key::Key;
use super::{Cached, PATIENCE};
use crate::entry::Payload;
use crate::jobs::{Body, Closure, Io, Transfer};
use crate::mount::{IndexPart, Mount};
use crate::{Error, Priority};

/// What a read lacks after the disk has been asked.
pub(crate) struct Fetching {
    cached: Arc<Cached>,
    /// What the source has yet to supply. It is asked for one at a time.
    spans: VecDeque<Range<u64>>,
    /// The parts of a transfer that lie in those.
    missed: Vec<usize>,
    last_header: Option<Vec<u8>>,
    offline: bool,
    began: Instant,
    /// Whether it is among [`Cached::fetching`].
    counted: bool,
}

/// Where a block lies in the buffer of a read that starts at `start`.
pub(super) fn place(payload: &Payload, block: usize, start: u64) -> Range<usize> {
    let range = payload.stored_range(block);
    (range.start - start) as usize..(range.end - start) as usize
}

impl Fetching {
    /// Fills in what the disk has of a read whose memory is allocated. `None` if that is all.
    pub fn begin(cached: &Arc<Cached>, io: &mut Io) -> Option<Box<Fetching>> {
        let (mut spans, mut missed, mut last_header) =
            (VecDeque::from([io.range.clone()]), Vec::new(), None);
        match &mut io.body {
            Body::Index { part: IndexPart::Header, .. } => last_header = cached.last_header(),
            Body::Index { part: IndexPart::Pages { start, .. }, bytes, .. } => {
                if cached.pages(io.mount.header.get().expect("it came first"), *start, bytes) {
                    spans.clear();
                }
            }
            Body::Payloads(transfer) => {
                (spans, missed) = fill(cached, transfer, io.range.start, io.priority);
            }
            // A download has asked the disk already.
            Body::Blocks { .. } => {}
        }
        if spans.is_empty() {
            return None;
        }
        let (cached, began, counted) = (cached.clone(), Instant::now(), !is_download(io.id));
        cached.fetching.fetch_add(counted.into(), Relaxed);
        Some(Box::new(Fetching {
            cached,
            spans,
            missed,
            last_header,
            offline: false,
            began,
            counted,
        }))
    }

    /// What the source is asked for now.
    pub fn span(&self) -> Range<u64> {
        self.spans[0].clone()
    }

    /// Moves on to the next span, if there is one.
    pub fn advance(&mut self) -> bool {
        self.spans.len() > 1 && self.spans.pop_front().is_some()
    }

    /// The header to go on with in spite of this error. It does no I/O.
    pub fn fall_back(&mut self, error: &Error, may_retry: bool) -> Option<Vec<u8>> {
        let gone = error.is_passing() && (!may_retry || self.began.elapsed() >= PATIENCE);
        let header = self.last_header.clone().filter(|_| gone);
        self.offline = header.is_some();
        header
    }

    /// Keeps what the source has supplied, as far as it is intact.
    pub fn end(&self, io: &mut Io) {
        let (cached, start) = (&self.cached, io.range.start);
        match &mut io.body {
            Body::Index { part: IndexPart::Header, bytes, .. } => match self.offline {
                true => cached.open_offline(bytes),
                false => cached.open_online(bytes, self.last_header.as_deref()),
            },
            Body::Index { part: IndexPart::Pages { start, .. }, bytes, .. } => {
                cached.keep_pages(io.mount.header.get().expect("it came first"), *start, bytes);
            }
            Body::Payloads(transfer) => {
                for &index in &self.missed {
                    let (entry, block) = transfer.parts[index].block();
                    let (payload, landing) = (&entry.0.payload, landing(transfer));
                    cached.keep_block(payload, block, &landing[place(payload, block, start)]);
                }
            }
            Body::Blocks { blocks, bytes } => {
                for (entry, block) in blocks {
                    let payload = &entry.0.payload;
                    cached.keep_block(payload, *block, &bytes[place(payload, *block, start)]);
                }
            }
        }
    }
}

impl Drop for Fetching {
    fn drop(&mut self) {
        self.cached.fetching.fetch_sub(self.counted.into(), Relaxed);
    }
}

fn landing(transfer: &mut Transfer) -> &mut [u8] {
    transfer.landing().expect("it was allocated")
}

/// Returns the runs of parts that are not on the disk, and those parts.
fn fill(
    cached: &Cached,
    transfer: &mut Transfer,
    start: u64,
    priority: Priority,
) -> (VecDeque<Range<u64>>, Vec<usize>) {
    let (mut spans, mut missed, mut follows_miss) =
        (VecDeque::<Range<u64>>::new(), Vec::new(), false);
    for index in 0..transfer.parts.len() {
        let (entry, block) = transfer.parts[index].block();
        let (payload, range) = (&entry.0.payload, entry.0.payload.stored_range(block));
        if range.is_empty() {
            continue;
        }
        // Such as a world's map, which is read once and is needed again at the next start.
        if priority == Priority::URGENT {
            cached.store.spare(Key::block(payload, block), super::cached::len(&range));
        }
        let found = cached.block(payload, block);
        match (&found, spans.back_mut()) {
            (Some(bytes), _) => {
                landing(transfer)[place(payload, block, start)].copy_from_slice(bytes)
            }
            (None, Some(last)) if follows_miss => last.end = range.end,
            (None, _) => spans.push_back(range),
        }
        follows_miss = found.is_none();
        missed.extend(follows_miss.then_some(index));
    }
    (spans, missed)
}

/// Marks a closure's packages as used. One that many others need stays in memory or with the
/// engine, and would otherwise be the first to leave the disk.
pub(crate) fn note_use(mounts: &[Arc<Mount>], closure: &Closure) {
    for (mount, cached) in mounts.iter().filter_map(|mount| Some((mount, mount.disk.as_ref()?))) {
        let members = closure.members.iter().filter(|member| member.mount == mount.id);
        let keys = members.map(|member| &member.entry.0.payload).flat_map(|payload| {
            (0..payload.block_count()).map(move |block| Key::block(payload, block))
        });
        cached.store.touch(keys);
    }
}

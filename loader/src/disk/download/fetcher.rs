//! A download's reads: a few at a time, and only while the loader wants nothing of the source.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use crate::disk::cached::len;
use crate::disk::reads::place;
use crate::error::guard;
use crate::inbox::{Command, Inbox};
use crate::jobs::{Body, Io};
use crate::memory::ALIGN;
use crate::mount::{Access, IndexPart, Mount};
use crate::{Entry, Error, Priority, ReadId};

/// How soon it notices what nothing tells it of: that the loader is idle, or is gone.
pub(super) const NAP: Duration = Duration::from_millis(20);
/// The most that it has under way.
const WINDOW_BYTES: u64 = 4 << 20;
/// A loader's own reads never get this far.
const FIRST_ID: u64 = 1 << 63;

pub(in crate::disk) fn is_download(id: ReadId) -> bool {
    id.0 >= FIRST_ID
}

pub(super) struct Fetcher<'a> {
    inbox: Arc<Inbox>,
    is_wanted: &'a dyn Fn() -> bool,
    /// Reads that a source has, or that wait to be retried.
    flights: BTreeMap<ReadId, Flight>,
    resting: Vec<(Instant, Box<Io>)>,
}

struct Flight {
    mount: Arc<Mount>,
    cancelled: Arc<AtomicBool>,
    bytes: u64,
}

fn read(mount: &Arc<Mount>, range: Range<u64>, body: Body) -> Box<Io> {
    static NEXT: AtomicU64 = AtomicU64::new(FIRST_ID);
    Io::new(ReadId(NEXT.fetch_add(1, Relaxed)), mount.clone(), range, Priority::new(0), body)
}

impl<'a> Fetcher<'a> {
    pub fn new(inbox: Arc<Inbox>, is_wanted: &'a dyn Fn() -> bool) -> Fetcher<'a> {
        Fetcher { inbox, is_wanted, flights: BTreeMap::new(), resting: Vec::new() }
    }

    pub fn check(&self) -> Result<(), Error> {
        (self.is_wanted)().then_some(()).ok_or_else(Error::closed)
    }

    /// Reads parts of an index, from the disk if they are there. They come unchecked, in any order.
    pub fn index(
        &mut self,
        mount: &Arc<Mount>,
        parts: impl IntoIterator<Item = IndexPart>,
        mut each: impl FnMut(IndexPart, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let reads = parts.into_iter().map(|part| {
            let range = mount.range_of(part);
            let bytes = vec![0; len(&range)];
            read(mount, range, Body::Index { part, bytes, pages: Default::default() })
        });
        self.run(mount, reads, |io| match &io.body {
            Body::Index { part, bytes, .. } => each(*part, bytes),
            _ => unreachable!("a read keeps its body"),
        })
    }

    /// Fetches blocks, which are in file order, and has them written.
    pub fn blocks(
        &mut self,
        mount: &Arc<Mount>,
        blocks: Vec<(Entry, usize)>,
        mut arrived: impl FnMut(u64),
    ) -> Result<(), Error> {
        let range_of = |(entry, block): &(Entry, usize)| entry.0.payload.stored_range(*block);
        let mut rest = blocks.into_iter().peekable();
        let reads = std::iter::from_fn(|| {
            let mut blocks = vec![rest.next()?];
            let mut range = range_of(&blocks[0]);
            while let Some(next) = rest.next_if(|next| {
                let next = range_of(next);
                (range.end..=range.end.next_multiple_of(ALIGN as u64)).contains(&next.start)
                    && next.end - range.start <= mount.max_joined_bytes.min(WINDOW_BYTES / 4)
            }) {
                range.end = range_of(&next).end;
                blocks.push(next);
            }
            let bytes = vec![0; len(&range)];
            Some(read(mount, range, Body::Blocks { blocks, bytes }))
        });
        self.run(mount, reads, |io| {
            let Body::Blocks { blocks, bytes } = &io.body else {
                unreachable!("a read keeps its body")
            };
            for (entry, block) in blocks {
                let stored = &bytes[place(&entry.0.payload, *block, io.range.start)];
                let checked = entry.0.payload.check(*block, stored);
                checked.map_err(|error| error.in_package(entry.name()))?;
                arrived(stored.len() as u64);
            }
            Ok(())
        })
    }

    fn run(
        &mut self,
        mount: &Mount,
        reads: impl Iterator<Item = Box<Io>>,
        mut each: impl FnMut(&Io) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut finish = |mut io: Box<Io>| {
            io.keep();
            io.error
                .take()
                .map_or_else(|| each(&io), Err)
                .map_err(|error| error.in_file(&mount.name))
        };
        let (mut reads, mut commands) = (reads.peekable(), Vec::new());
        let most = mount.max_reads.div_ceil(2);
        while reads.peek().is_some() || !self.flights.is_empty() {
            self.check()?;
            mount.disk.as_ref().and_then(|cached| cached.store.failure()).map_or(Ok(()), Err)?;
            // Reads start in bursts, which gives a source neighbours to join.
            let mut bytes: u64 = self.flights.values().map(|flight| flight.bytes).sum();
            let refill = self.flights.len() <= most / 2 && bytes <= WINDOW_BYTES / 2;
            while refill
                && self.flights.len() < most
                && bytes < WINDOW_BYTES
                && is_free(mount)
                && let Some(io) = reads.next()
            {
                bytes += io.len();
                self.start(io).map_or(Ok(()), &mut finish)?;
            }
            let now = Instant::now();
            for (_, io) in self.resting.extract_if(.., |(due, _)| *due <= now).collect::<Vec<_>>() {
                self.start(io).map_or(Ok(()), &mut finish)?;
            }
            if !self.flights.is_empty() || (reads.peek().is_some() && !is_free(mount)) {
                self.inbox.watch(self.inbox.epoch(), NAP);
            }
            self.inbox.collect(&mut commands);
            for command in commands.drain(..) {
                let Command::Arrived(mut io) = command else {
                    unreachable!("only reads come here")
                };
                match mount.retries.delay(&io) {
                    Some(delay) => {
                        (io.retries, io.error) = (io.retries + 1, None);
                        self.resting.push((Instant::now() + delay, io));
                    }
                    None => {
                        self.flights.remove(&io.id);
                        finish(io)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns the read if it has ended here.
    fn start(&mut self, mut io: Box<Io>) -> Option<Box<Io>> {
        let mount = io.mount.clone();
        let Access::Submit(source) = &mount.access else {
            let start = io.range.start;
            io.error = io.buffer().and_then(|out| mount.read_now(None, start, out)).err();
            return Some(io);
        };
        if io.range.is_empty() || io.fill_from_disk() {
            return Some(io);
        }
        let flight =
            Flight { mount: mount.clone(), cancelled: io.cancelled.clone(), bytes: io.len() };
        self.flights.insert(io.id, flight);
        io.submit(&**source, &self.inbox);
        None
    }
}

fn is_free(mount: &Mount) -> bool {
    let cached = mount.disk.as_ref();
    cached.is_none_or(|cached| cached.fetching.load(Relaxed) == 0 && !cached.store.is_behind())
}

impl Drop for Fetcher<'_> {
    fn drop(&mut self) {
        // Reads that end later are dropped where they end.
        drop(self.inbox.close());
        self.flights.values().for_each(|flight| flight.cancelled.store(true, SeqCst));
        for (&id, flight) in &self.flights {
            if let Access::Submit(source) = &flight.mount.access {
                _ = guard("the source", || source.cancel(id));
            }
        }
    }
}

//! A range that someone waits for.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::Instant;

use super::fault::Fault;
use crate::archive::header::Header;
use crate::archive::pages::{PAGE_BYTES, is_sealed};
use crate::disk::{Cached, PATIENCE};
use crate::jobs::Body;
use crate::{Entry, Error, ErrorKind, Limits, Priority, Read, ReadId};

/// What part of an archive a range is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Header,
    /// The first index pages that are read after the header.
    Opening,
    Index,
    Payload,
}

pub(super) enum Sink {
    Loader(Read),
    /// A blocking reader, which checks the bytes itself, with its header once it has one.
    Tool(Option<Box<Header>>, SyncSender<Result<Vec<u8>, Error>>),
}

pub(super) struct Want {
    pub range: Range<u64>,
    pub part: Part,
    pub priority: Priority,
    /// The requests that have failed it.
    pub tries: u32,
    /// How often it came with bytes that are not the archive's.
    pub mismatches: u32,
    pub not_before: Option<Instant>,
    /// What the disk cache has of the archive.
    pub cached: Option<Arc<Cached>>,
    began: Instant,
    sink: Sink,
}

impl Want {
    pub fn new(range: Range<u64>, part: Part, priority: Priority, sink: Sink) -> Want {
        let cached =
            if let Sink::Loader(read) = &sink { read.io().mount.disk.clone() } else { None };
        let began = Instant::now();
        Want {
            range,
            part,
            priority,
            tries: 0,
            mismatches: 0,
            not_before: None,
            cached,
            began,
            sink,
        }
    }

    /// Whether the disk cache has seen some version of the archive.
    pub fn is_known(&self) -> bool {
        self.cached.as_ref().is_some_and(|cached| cached.is_known())
    }

    /// Whether a retry at `time` is worth waiting for. The disk cache may have a header to go on with.
    pub fn can_wait_until(&self, time: Instant) -> bool {
        self.part != Part::Header || !self.is_known() || time < self.began + PATIENCE
    }

    pub fn id(&self) -> Option<ReadId> {
        if let Sink::Loader(read) = &self.sink { Some(read.id()) } else { None }
    }

    pub fn len(&self) -> usize {
        (self.range.end - self.range.start) as usize
    }

    pub fn is_for_tool(&self) -> bool {
        matches!(self.sink, Sink::Tool(..))
    }

    /// The header of the version that it is a part of.
    pub fn version(&self) -> Option<&Header> {
        match &self.sink {
            Sink::Loader(read) => read.io().mount.header.get(),
            Sink::Tool(header, _) => header.as_deref(),
        }
    }

    /// Whether these are the bytes that the version's checksums promise.
    pub fn is_intact(&self, bytes: &[u8]) -> bool {
        let (Sink::Loader(read), Some(header)) = (&self.sink, self.version()) else { return true };
        let is_block = |entry: &Entry, block: usize| {
            let Range { start, end } = entry.0.payload.stored_range(block);
            let at = |offset: u64| offset.wrapping_sub(self.range.start) as usize;
            // One outside the range has come from the disk cache.
            bytes.get(at(start)..at(end)).is_none_or(|b| entry.0.payload.check(block, b).is_ok())
        };
        match &read.io().body {
            Body::Index { .. } => (header.page_at(self.range.start)..)
                .zip(bytes.chunks(PAGE_BYTES))
                .all(|(number, page)| is_sealed(header, number, page)),
            Body::Payloads(transfer) => {
                transfer.parts.iter().all(|part| is_block(&part.entry, part.block))
            }
            Body::Blocks { blocks, .. } => blocks.iter().all(|(entry, at)| is_block(entry, *at)),
        }
    }

    pub fn complete(self, bytes: &[u8]) {
        match self.sink {
            Sink::Loader(mut read) => {
                read.buffer()[..bytes.len()].copy_from_slice(bytes);
                read.complete(bytes.len());
            }
            Sink::Tool(_, reply) => _ = reply.send(Ok(bytes.to_vec())),
        }
    }

    /// Completes a read of the header, unless it is that of a file of another size.
    pub fn complete_header(self, bytes: &[u8], size: Option<u64>) {
        match parse_header(bytes, size) {
            Ok(_) => self.complete(bytes),
            Err(error) => self.fail_with(error),
        }
    }

    pub fn fail(self, fault: Fault) {
        let error = fault.into_error(self.version().is_some(), self.tries);
        self.fail_with(error);
    }

    fn fail_with(self, mut error: Error) {
        // The address has served an archive before, so this is likely a portal that answers in the
        // host's place. The disk cache takes a passing error for being offline.
        let is_strange = matches!(error.kind(), ErrorKind::Network | ErrorKind::NotAnArchive);
        if self.part == Part::Header && self.is_known() && is_strange {
            error = error.passing(true);
        }
        match self.sink {
            Sink::Loader(mut read) => read.end(Err(error)),
            Sink::Tool(_, reply) => _ = reply.send(Err(error)),
        }
    }
}

/// Whoever asked for it applies their own limits.
pub(super) fn parse_header(bytes: &[u8], size: Option<u64>) -> Result<Header, Error> {
    Header::parse(bytes, size, &Limits::default().max_packages(u64::MAX))
}

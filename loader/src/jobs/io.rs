//! One read of a source, from its start to its checks.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Done, Transfer};
use crate::archive::pages::PageSet;
use crate::disk::Fetching;
use crate::error::guard;
use crate::inbox::Inbox;
use crate::mount::{Access, IndexPart, Mount};
use crate::runner::Runner;
use crate::{Entry, Error, ErrorKind, Priority, Read, ReadId, Source};

pub(crate) struct Io {
    pub id: ReadId,
    pub mount: Arc<Mount>,
    pub range: Range<u64>,
    pub priority: Priority,
    pub retries: u32,
    pub cancelled: Arc<AtomicBool>,
    /// A failure of the whole read.
    pub error: Option<Error>,
    pub body: Body,
    /// Set while the source is asked for what the mount's disk cache lacks.
    fetching: Option<Box<Fetching>>,
}

pub(crate) enum Body {
    Index {
        part: IndexPart,
        bytes: Vec<u8>,
        pages: PageSet,
    },
    Payloads(Transfer),
    /// Stored blocks that a download wants, in file order.
    Blocks {
        blocks: Vec<(Entry, usize)>,
        bytes: Vec<u8>,
    },
}

impl Io {
    pub fn new(
        id: ReadId,
        mount: Arc<Mount>,
        range: Range<u64>,
        priority: Priority,
        body: Body,
    ) -> Box<Io> {
        let (retries, cancelled, error, fetching) = Default::default();
        Box::new(Io { id, mount, range, priority, retries, cancelled, error, body, fetching })
    }

    /// The part of its range that the source is asked for.
    pub fn span(&self) -> Range<u64> {
        self.fetching.as_ref().map_or_else(|| self.range.clone(), |fetching| fetching.span())
    }

    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::SeqCst)
    }

    /// Where the bytes of its [span](Self::span) go.
    pub fn buffer(&mut self) -> Result<&mut [u8], Error> {
        let (span, start) = (self.span(), self.range.start);
        let whole = match &mut self.body {
            Body::Index { bytes, .. } | Body::Blocks { bytes, .. } => bytes,
            Body::Payloads(transfer) => transfer.landing()?,
        };
        Ok(&mut whole[(span.start - start) as usize..(span.end - start) as usize])
    }

    /// Notes how the source ended the read.
    pub fn record(&mut self, result: Result<usize, Error>) {
        let span = self.span();
        let end = span.start.saturating_add(*result.as_ref().unwrap_or(&0) as u64);
        self.error = match (result, &mut self.body) {
            (Err(error), _) => Some(error),
            // The header's parser tells a cut archive from another kind of file.
            (Ok(len), Body::Index { part: IndexPart::Header, bytes, .. }) => {
                bytes.truncate(len);
                None
            }
            (Ok(_), _) if end < span.end => Some(Error::new(
                ErrorKind::Truncated,
                format!("the archive is cut short: a read ended at byte {end}"),
            )),
            (Ok(_), _) => None,
        };
        let may_retry = self.mount.retries.delay(self).is_some();
        if let (Some(error), Some(fetching), Body::Index { bytes, .. }) =
            (&self.error, &mut self.fetching, &mut self.body)
            && let Some(header) = fetching.fall_back(error, may_retry)
        {
            (*bytes, self.error) = (header, None);
        }
    }

    /// Returns whether the mount's disk cache has filled the whole read.
    pub fn fill_from_disk(&mut self) -> bool {
        // A retry goes on from where it was.
        let Some(cached) = self.mount.disk.clone().filter(|_| self.fetching.is_none()) else {
            return false;
        };
        self.fetching = Fetching::begin(&cached, self);
        self.fetching.is_none()
    }

    /// Gives the mount's disk cache what the source has supplied.
    pub fn keep(&mut self) {
        if let Some(fetching) = self.fetching.take().filter(|_| self.error.is_none()) {
            fetching.end(self);
        }
    }

    /// It will come back through `inbox`.
    pub fn submit(self: Box<Io>, source: &dyn Source, inbox: &Arc<Inbox>) {
        let (id, cancelled) = (self.id, self.cancelled.clone());
        // A panic drops the read, which fails it.
        _ = guard("the source", || source.submit(Read::new(self, inbox.clone())));
        // A cancel on another thread may have reached the source before the read did.
        if cancelled.load(Ordering::SeqCst) {
            _ = guard("the source", || source.cancel(id));
        }
    }

    pub fn start(mut self: Box<Io>, runner: &Runner) -> Done {
        let span = tracing::trace_span!(
            "read",
            source = self.mount.name,
            offset = self.range.start,
            bytes = self.len()
        );
        let entered = span.enter();
        let mount = self.mount.clone();
        self.error = match &mut self.body {
            Body::Index { bytes, .. } | Body::Blocks { bytes, .. } => {
                bytes.resize((self.range.end - self.range.start) as usize, 0);
                None
            }
            Body::Payloads(transfer) => transfer.allocate(&runner.memory).err(),
        };
        match &mount.access {
            _ if self.error.is_some() => return Done::Read(self),
            // Nothing is asked of a source for an empty package.
            _ if self.range.is_empty() => {}
            Access::Submit(_) if self.fill_from_disk() => {}
            Access::Submit(source) => {
                self.submit(&**source, &runner.inbox);
                return Done::Submitted;
            }
            _ => {
                self.error = match &mut self.body {
                    Body::Index { bytes, .. } | Body::Blocks { bytes, .. } => {
                        mount.read_now(None, self.range.start, bytes).err()
                    }
                    Body::Payloads(transfer) => transfer.read_now(&mount, self.range.start).err(),
                };
            }
        }
        drop(entered);
        if self.error.is_some() { Done::Read(self) } else { self.unpack() }
    }

    /// Goes on with a read that a source has completed.
    pub fn resume(mut self: Box<Io>, runner: &Runner) -> Done {
        if self.fetching.as_mut().is_some_and(|fetching| fetching.advance()) {
            return self.start(runner);
        }
        self.keep();
        self.unpack()
    }

    fn unpack(mut self: Box<Io>) -> Done {
        let _span =
            tracing::trace_span!("unpack", source = self.mount.name, offset = self.range.start)
                .entered();
        match &mut self.body {
            Body::Index { part, bytes, pages } => match self.mount.accept(*part, bytes) {
                Ok(accepted) => *pages = accepted,
                Err(error) => self.error = Some(error),
            },
            Body::Payloads(transfer) => transfer.unpack(&self.mount, self.range.start),
            Body::Blocks { .. } => unreachable!("a download ends its own reads"),
        }
        Done::Read(self)
    }
}

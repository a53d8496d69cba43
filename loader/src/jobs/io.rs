//! One read of a source, from its start to its checks.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Done, Transfer};
use crate::archive::pages::PageSet;
use crate::error::guard;
use crate::mount::{Access, IndexPart, Mount};
use crate::runner::Runner;
use crate::{Error, ErrorKind, Priority, Read, ReadId};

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
}

pub(crate) enum Body {
    Index { part: IndexPart, bytes: Vec<u8>, pages: PageSet },
    Payloads(Transfer),
}

impl Io {
    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::SeqCst)
    }

    pub fn buffer(&mut self) -> Result<&mut [u8], Error> {
        match &mut self.body {
            Body::Index { bytes, .. } => Ok(bytes),
            Body::Payloads(transfer) => transfer.landing(),
        }
    }

    /// Notes how the source ended the read.
    pub fn record(&mut self, result: Result<usize, Error>) {
        let end = self.range.start.saturating_add(*result.as_ref().unwrap_or(&0) as u64);
        self.error = match (result, &mut self.body) {
            (Err(error), _) => Some(error),
            // The header's parser tells a cut archive from another kind of file.
            (Ok(len), Body::Index { part: IndexPart::Header, bytes, .. }) => {
                bytes.truncate(len);
                None
            }
            (Ok(_), _) if end < self.range.end => Some(Error::new(
                ErrorKind::Truncated,
                format!("the archive is cut short: a read ended at byte {end}"),
            )),
            (Ok(_), _) => None,
        };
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
            Body::Index { bytes, .. } => {
                bytes.resize((self.range.end - self.range.start) as usize, 0);
                None
            }
            Body::Payloads(transfer) => transfer.allocate(&runner.memory).err(),
        };
        match &mount.access {
            _ if self.error.is_some() => return Done::Read(self),
            // Nothing is asked of a source for an empty package.
            _ if self.range.is_empty() => {}
            Access::Submit(source) => {
                let (id, cancelled) = (self.id, self.cancelled.clone());
                // A panic drops the read, which fails it.
                _ = guard("the source", || source.submit(Read::new(self, runner.inbox.clone())));
                // A cancel on another thread may have reached the source before the read did.
                if cancelled.load(Ordering::SeqCst) {
                    _ = guard("the source", || source.cancel(id));
                }
                return Done::Submitted;
            }
            _ => {
                self.error = match &mut self.body {
                    Body::Index { bytes, .. } => {
                        mount.read_now(None, self.range.start, bytes).err()
                    }
                    Body::Payloads(transfer) => transfer.read_now(&mount, self.range.start).err(),
                };
            }
        }
        drop(entered);
        if self.error.is_some() { Done::Read(self) } else { self.unpack() }
    }

    pub fn unpack(mut self: Box<Io>) -> Done {
        let _span =
            tracing::trace_span!("unpack", source = self.mount.name, offset = self.range.start)
                .entered();
        match &mut self.body {
            Body::Index { part, bytes, pages } => match self.mount.accept(*part, bytes) {
                Ok(accepted) => *pages = accepted,
                Err(error) => self.error = Some(error),
            },
            Body::Payloads(transfer) => transfer.unpack(&self.mount, self.range.start),
        }
        Done::Read(self)
    }
}

use super::RemoteOptions;
use super::dispatch::Message;
use super::link::Link;
use super::want::{Part, Sink, Want};
use crate::jobs::Body;
use crate::mount::IndexPart;
use crate::{Error, Priority, Read, ReadId, Source};

/// Enough that a whole view waits here at once, where reads of any priority can be joined.
const QUEUED_READS: usize = 2048;

/// An archive at an `https://`, `http://` or `s3://` address.
pub(crate) struct RemoteSource {
    link: Link,
    /// To reopen it by. It may be signed.
    address: String,
    options: RemoteOptions,
}

impl RemoteSource {
    /// Checks the address and the options. It does no I/O: a missing archive fails the first request
    /// that looks in it.
    pub fn new(address: &str, options: &RemoteOptions) -> Result<RemoteSource, Error> {
        let link = Link::start(address, options)?;
        Ok(RemoteSource { link, address: address.into(), options: options.clone() })
    }
}

impl Source for RemoteSource {
    fn name(&self) -> String {
        self.link.name.clone()
    }

    fn address(&self) -> Option<String> {
        Some(self.link.identity.clone())
    }

    fn reopen(&self) -> Option<Box<dyn Source>> {
        Some(Box::new(RemoteSource::new(&self.address, &self.options).ok()?))
    }

    fn submit(&self, read: Read) {
        let io = read.io();
        let part = match io.body {
            Body::Index { part: IndexPart::Header, .. } => Part::Header,
            Body::Index { .. } if io.mount.cache().pages().is_empty() => Part::Opening,
            Body::Index { .. } => Part::Index,
            _ => Part::Payload,
        };
        let want = Want::new(read.range(), part, read.priority(), Sink::Loader(read));
        self.link.send(Message::Want(want));
    }

    fn cancel(&self, read: ReadId) {
        self.link.send(Message::Cancel(read));
    }

    fn set_priority(&self, read: ReadId, priority: Priority) {
        self.link.send(Message::Rank(read, priority));
    }

    fn max_reads(&self) -> usize {
        QUEUED_READS
    }

    /// It joins them itself, across gaps and priorities.
    fn max_joined_bytes(&self) -> u64 {
        0
    }
}

//! A remote archive behind blocking calls, for [`Archive`](crate::Archive).

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::sync_channel;

use super::RemoteOptions;
use super::dispatch::Message;
use super::fault::Fault;
use super::link::{Link, stopped};
use super::want::{Part, Sink, Want, parse_header};
use crate::archive::header::{HEADER_BYTES, Header};
use crate::disk::Cached;
use crate::entry::Payload;
use crate::{DiskCache, Error, ErrorKind, Priority};

pub(crate) struct Blocking {
    link: Link,
    has_read_index: AtomicBool,
    /// The cache is held so that letting go of it waits for its writes.
    cache: Option<(Arc<Cached>, DiskCache)>,
}

impl Blocking {
    /// It does no I/O.
    pub fn new(
        address: &str,
        options: &RemoteOptions,
        cache: Option<&DiskCache>,
    ) -> Result<Blocking, Error> {
        let link = Link::start(address, options)?;
        let cache =
            cache.map(|cache| (Arc::new(Cached::new(cache, &link.identity)), cache.clone()));
        Ok(Blocking { link, has_read_index: false.into(), cache })
    }

    fn cached(&self) -> Option<&Arc<Cached>> {
        self.cache.as_ref().map(|(cached, _)| cached)
    }

    /// The header to open the archive with: the server's, or offline the disk cache's.
    pub fn open(&self) -> Result<Vec<u8>, Error> {
        let Some(cached) = self.cached() else { return self.header() };
        let last = cached.last_header();
        match (self.header(), last) {
            (Err(error), Some(last)) if error.is_passing() => {
                cached.open_offline(&last);
                Ok(last)
            }
            (header, last) => header.inspect(|header| cached.open_online(header, last.as_deref())),
        }
    }

    /// Index pages, from the disk cache if they are there. The caller checks them.
    pub fn pages(&self, header: &Header, pages: &Range<u64>) -> Result<Vec<u8>, Error> {
        let range = header.page_range(pages);
        let Some(cached) = self.cached() else { return self.read(header, range) };
        let mut bytes = vec![0; (range.end - range.start) as usize];
        if !cached.pages(header, pages.start, &mut bytes) {
            bytes = self.read(header, range)?;
            cached.keep_pages(header, pages.start, &bytes);
        }
        Ok(bytes)
    }

    /// A stored block, from the disk cache if it is there. The caller checks it.
    pub fn block(
        &self,
        header: &Header,
        payload: &Payload,
        block: usize,
    ) -> Result<Vec<u8>, Error> {
        let cached = self.cached().filter(|_| payload.stored > 0);
        if let Some(bytes) = cached.and_then(|cached| cached.block(payload, block)) {
            return Ok(bytes);
        }
        let bytes = self.read(header, payload.stored_range(block))?;
        cached.inspect(|cached| cached.keep_block(payload, block, &bytes));
        Ok(bytes)
    }

    pub fn name(&self) -> &str {
        &self.link.name
    }

    /// The header that the server has now, which agrees with the size of its file.
    fn header(&self) -> Result<Vec<u8>, Error> {
        self.fetch(0..HEADER_BYTES as u64, Part::Header, None)
    }

    /// A range of the version that has this header. The caller checks it.
    pub fn read(&self, header: &Header, range: Range<u64>) -> Result<Vec<u8>, Error> {
        let part = match header.index.contains(&range.start) {
            _ if range.is_empty() => return Ok(Vec::new()),
            true if !self.has_read_index.swap(true, Ordering::Relaxed) => Part::Opening,
            true => Part::Index,
            false => Part::Payload,
        };
        self.fetch(range, part, Some(Box::new(header.clone())))
    }

    /// Finds out whether what looks like damage is another version.
    pub fn explain(&self, header: &Header, error: Error) -> Error {
        let now = || parse_header(&self.header().ok()?, None).ok();
        let replaced = error.kind() == ErrorKind::Corrupt
            && now().is_some_and(|now| now.content_id != header.content_id);
        if replaced { Fault::replaced().into_error(true, 0) } else { error }
    }

    fn fetch(
        &self,
        range: Range<u64>,
        part: Part,
        header: Option<Box<Header>>,
    ) -> Result<Vec<u8>, Error> {
        let (reply, answer) = sync_channel(1);
        let mut want = Want::new(range, part, Priority::NORMAL, Sink::Tool(header, reply));
        want.cached = self.cached().cloned();
        self.link.send(Message::Want(want));
        answer.recv().unwrap_or_else(|_| Err(stopped().into_error(true, 0)))
    }
}

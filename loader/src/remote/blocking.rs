//! A remote archive behind blocking calls, for [`Archive`](crate::Archive).

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::sync_channel;

use super::RemoteOptions;
use super::dispatch::Message;
use super::fault::Fault;
use super::link::{Link, stopped};
use super::want::{Part, Sink, Want, parse_header};
use crate::archive::header::{HEADER_BYTES, Header};
use crate::{Error, ErrorKind, Priority};

pub(crate) struct Blocking {
    link: Link,
    has_read_index: AtomicBool,
}

impl Blocking {
    /// It does no I/O.
    pub fn new(address: &str, options: &RemoteOptions) -> Result<Blocking, Error> {
        Ok(Blocking { link: Link::start(address, options)?, has_read_index: false.into() })
    }

    pub fn name(&self) -> &str {
        &self.link.name
    }

    /// The header that the server has now, which agrees with the size of its file.
    pub fn header(&self) -> Result<Vec<u8>, Error> {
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
        let want = Want::new(range, part, Priority::NORMAL, Sink::Tool(header, reply));
        self.link.send(Message::Want(want));
        answer.recv().unwrap_or_else(|_| Err(stopped().into_error(true, 0)))
    }
}

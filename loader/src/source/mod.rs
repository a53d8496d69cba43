//! The interface through which an archive's bytes come.

mod builtin;
pub(crate) mod folder;
mod mapped;

use std::fmt;
use std::io;
use std::ops::Range;
use std::sync::Arc;

pub use builtin::{FileSource, MemorySource};
pub use mapped::MappedSource;

use crate::codec::BLOCK_BYTES;
use crate::inbox::{Command, Inbox};
use crate::jobs::Io;
use crate::{BoxError, Error, ErrorKind, Priority};

/// The bytes of one archive: submit a range, complete it later.
///
/// The loader checks everything that a source returns. It calls a source from its workers, under
/// no lock; only the methods that describe it are called by the thread that mounts it.
pub trait Source: Send + Sync + 'static {
    /// What errors call it. Leave secrets out.
    fn name(&self) -> String;

    /// Where the archive is published: the same for each of its versions, and with no secret or
    /// signature in it. A [`DiskCache`](crate::DiskCache) serves the sources that have one and
    /// are read through [`submit`](Self::submit).
    fn address(&self) -> Option<String> {
        None
    }

    /// A source for whatever archive is in the same place now, for a world's hot reload; `None`
    /// if that cannot have changed. This one goes on being read, as the old version, until the new
    /// has been accepted.
    fn reopen(&self) -> Option<Box<dyn Source>> {
        None
    }

    /// Starts a read. End it now or later, on any thread.
    fn submit(&self, read: Read);

    /// Says that a read is no longer wanted. Drop it soon, since it keeps its memory and its place
    /// among [`max_reads`](Self::max_reads) until then. It may have ended already.
    fn cancel(&self, read: ReadId) {
        let _ = read;
    }

    /// Says that a read has become more or less urgent. It matters to a source with a queue of its
    /// own. The read may have ended already.
    fn set_priority(&self, read: ReadId, priority: Priority) {
        let _ = (read, priority);
    }

    /// The archive's size if that is known with no I/O, so that a cut one is refused at once.
    fn size(&self) -> Option<u64> {
        None
    }

    /// How many payload reads may be under way at once; as many index reads may be too, and half
    /// as many for each [download](crate::Loader::download). The rest
    /// wait in the loader, where their priority can still change.
    fn max_reads(&self) -> usize {
        16
    }

    /// How long a read may grow by joining neighbouring packages. With 0, none are joined.
    fn max_joined_bytes(&self) -> u64 {
        BLOCK_BYTES as u64
    }

    /// A shortcut for a source that reads by blocking the worker: fills `out` from `offset`, and
    /// `submit` is not called. The loader finds out by an empty read when it mounts the source, so
    /// return `Some` always or never.
    fn read_now(&self, offset: u64, out: &mut [u8]) -> Option<io::Result<()>> {
        let _ = (offset, out);
        None
    }

    /// A shortcut for a source that has the whole archive in memory. If it starts at a multiple of
    /// 16, uncompressed packages are checked and used where they lie.
    fn as_slice(&self) -> Option<&[u8]> {
        None
    }
}

/// Names a [`Read`] among those of its loader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReadId(pub(crate) u64);

/// A range to read, with the memory to read it into. Dropping it unfinished fails it.
pub struct Read {
    /// `None` once it has ended.
    io: Option<Box<Io>>,
    inbox: Arc<Inbox>,
}

impl Read {
    pub(crate) fn new(io: Box<Io>, inbox: Arc<Inbox>) -> Read {
        Read { io: Some(io), inbox }
    }

    pub(crate) fn io(&self) -> &Io {
        self.io.as_ref().expect("it ends only when consumed")
    }

    /// What [`Source::cancel`] will call it. A retry has the same id.
    pub fn id(&self) -> ReadId {
        self.io().id
    }

    /// The bytes of the archive that are wanted.
    pub fn range(&self) -> Range<u64> {
        self.io().span()
    }

    /// Its priority when it was submitted.
    pub fn priority(&self) -> Priority {
        self.io().priority
    }

    /// Whether it is no longer wanted.
    pub fn is_cancelled(&self) -> bool {
        self.io().is_cancelled()
    }

    /// Where the bytes go. It is as long as the range, and is often the package's final place.
    pub fn buffer(&mut self) -> &mut [u8] {
        self.io
            .as_mut()
            .and_then(|io| io.buffer().ok())
            .expect("it was allocated before it was submitted")
    }

    /// Ends the read with `bytes` bytes in the buffer. Fewer than were wanted means that the
    /// archive ends there.
    pub fn complete(mut self, bytes: usize) {
        self.end(Ok(bytes));
    }

    /// Fails the read for a reason that will last, such as a missing file. It is not retried.
    pub fn fail(mut self, cause: impl Into<BoxError>) {
        self.end(Err(Error::caused(ErrorKind::Io, "cannot read it", cause.into())));
    }

    /// Fails the read for a reason that may pass, such as a timeout. It is retried with back-off.
    pub fn fail_for_now(mut self, cause: impl Into<BoxError>) {
        self.end(Err(Error::caused(ErrorKind::Io, "cannot read it", cause.into()).passing(true)));
    }

    pub(crate) fn end(&mut self, result: Result<usize, Error>) {
        if let Some(mut io) = self.io.take() {
            io.record(result);
            self.inbox.post(Command::Arrived(io));
        }
    }
}

impl Drop for Read {
    fn drop(&mut self) {
        if self.io.is_some() {
            self.end(Err(match std::thread::panicking() {
                true => Error::new(ErrorKind::Panicked, "the source panicked"),
                false => Error::new(ErrorKind::Io, "the source dropped a read without ending it"),
            }));
        }
    }
}

impl fmt::Debug for Read {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Read")
            .field("id", &self.id())
            .field("range", &self.range())
            .finish_non_exhaustive()
    }
}

/// Serves a read from an archive in memory.
pub(crate) fn serve(archive: &[u8], mut read: Read) {
    let rest = usize::try_from(read.range().start)
        .ok()
        .and_then(|start| archive.get(start..))
        .unwrap_or_default();
    let len = rest.len().min(read.buffer().len());
    read.buffer()[..len].copy_from_slice(&rest[..len]);
    read.complete(len);
}

#![allow(unsafe_code)]

use std::any::Any;
use std::fmt;
use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::Arc;

use super::{ALIGN, Buffer};
use crate::Error;
use crate::inbox::{Command, Inbox};
use crate::scheduler::ResidentId;

/// Shared, immutable bytes that start at a multiple of 16.
///
/// Those of a loaded package keep it held. Cloning and dropping are cheap on any thread.
#[derive(Clone)]
pub struct Bytes {
    start: NonNull<u8>,
    len: usize,
    owner: Arc<Hold>,
}

/// Keeps bytes alive. While one exists for a buffer, the buffer counts as held.
pub(crate) struct Hold(Keeps);

enum Keeps {
    Copy(Vec<u8>),
    Loaded {
        contents: NonNull<[u8]>,
        buffer: Option<Arc<Buffer>>,
        resident: ResidentId,
        inbox: Arc<Inbox>,
    },
}

// SAFETY: `contents` is a shared borrow of the frozen buffer beside it.
unsafe impl Send for Hold {}
// SAFETY: as above.
unsafe impl Sync for Hold {}

impl Hold {
    /// Dropping it sends [`Command::Release`].
    pub fn new(buffer: &Arc<Buffer>, resident: ResidentId, inbox: &Arc<Inbox>) -> Arc<Hold> {
        let contents = buffer.freeze().into();
        buffer.count_hold(true);
        Arc::new(Hold(Keeps::Loaded {
            contents,
            buffer: Some(buffer.clone()),
            resident,
            inbox: inbox.clone(),
        }))
    }

    pub fn slice(self: Arc<Hold>, range: Range<usize>) -> Bytes {
        let contents = match &self.0 {
            Keeps::Copy(bytes) => bytes,
            // SAFETY: the buffer is frozen, and is kept until this hold is dropped.
            Keeps::Loaded { contents, .. } => unsafe { contents.as_ref() },
        };
        Bytes { len: range.len(), start: NonNull::from(&contents[range]).cast(), owner: self }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let Keeps::Loaded { buffer, resident, inbox, .. } = &mut self.0 else { return };
        let Some(buffer) = buffer.take() else { return };
        let memory = buffer.memory().clone();
        buffer.count_hold(false);
        // The buffer goes along, so that this thread is never the one to free it. No worker is
        // woken unless something must be evicted.
        if !inbox.post_quietly(Command::Release(*resident, buffer)) {
            memory.trim(false);
        } else if memory.books.lock().cache_is_over() {
            inbox.wake();
        }
    }
}

// SAFETY: the bytes are never written, and their owner is `Send` and `Sync`.
unsafe impl Send for Bytes {}
// SAFETY: as above.
unsafe impl Sync for Bytes {}

impl Bytes {
    /// Copies `bytes` to an aligned buffer, which no loader's ledger counts.
    pub fn copy_from(bytes: &[u8]) -> Bytes {
        let fill = |out: &mut [u8]| {
            out.copy_from_slice(bytes);
            Ok(())
        };
        Bytes::filled(bytes.len(), fill).expect("out of memory")
    }

    pub(crate) fn filled(
        len: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<(), Error>,
    ) -> Result<Bytes, Error> {
        let mut buffer = Vec::<u8>::new();
        buffer.try_reserve_exact(len + ALIGN).map_err(|_| Error::out_of_memory(len))?;
        let skip = buffer.as_ptr().align_offset(ALIGN);
        buffer.resize(skip + len, 0);
        fill(&mut buffer[skip..])?;
        Ok(Arc::new(Hold(Keeps::Copy(buffer))).slice(skip..skip + len))
    }

    /// What a decoder made of these bytes.
    pub(crate) fn value(&self) -> Option<&(dyn Any + Send + Sync)> {
        let Keeps::Loaded { buffer: Some(buffer), .. } = &self.owner.0 else { return None };
        buffer.value.get().map(|value| &**value)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the owner keeps these bytes alive, in place and unchanged.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Bytes) -> bool {
        **self == **other
    }
}

impl Eq for Bytes {}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bytes({} bytes)", self.len)
    }
}

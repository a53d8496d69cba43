#![allow(unsafe_code)]

use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use super::ALIGN;
use crate::{Error, ErrorKind};

/// Shared, immutable bytes that start at a multiple of 16.
///
/// Those of a loaded package keep it held. Cloning and dropping are cheap on any thread.
#[derive(Clone)]
pub struct Bytes {
    start: NonNull<u8>,
    len: usize,
    _owner: Arc<dyn Send + Sync>,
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
        buffer
            .try_reserve_exact(len + ALIGN)
            .map_err(|_| Error::new(ErrorKind::OutOfMemory, "out of memory"))?;
        let skip = buffer.as_ptr().align_offset(ALIGN);
        buffer.resize(skip + len, 0);
        fill(&mut buffer[skip..])?;
        let owner = Arc::new(buffer);
        Ok(Bytes { start: NonNull::from(&owner[skip..]).cast(), len, _owner: owner })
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

//! The host's own I/O.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use farfield::loader::{Read, ReadId, Source};

use crate::abi::*;

/// A read, from its `submit` until you end it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_read_handle {
    /// Opaque. Zero is no read.
    pub id: u64,
}

/// A range of an archive that is wanted. Later versions may add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_read {
    /// What to end it by.
    pub handle: farfield_read_handle,
    /// Where the range starts.
    pub offset: u64,
    /// Where the bytes go. It is yours to write until you end the read.
    pub buffer: *mut c_void,
    /// How long the range and the buffer are.
    pub byte_count: usize,
    /// Higher is sooner.
    pub priority: u32,
}

/// An archive behind your own I/O, or in your memory. farfield checks all that it gives. Each
/// callback is called on any thread, also on several at once.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_source_desc {
    /// `sizeof(farfield_source_desc)`.
    pub size: usize,
    /// What errors call it. Required.
    pub name: *const c_char,
    /// The archive's size; by default it is not known.
    pub byte_count: u64,
    /// In place of `submit`: the whole archive, which must not change until `destroy`. If it is
    /// aligned to 16 bytes, uncompressed packages are never copied.
    pub bytes: *const c_void,
    /// Handed back to each callback.
    pub user: *mut c_void,
    /// Starts a read, whose struct is valid during the call. End every read, now or later, with
    /// `farfield_read_complete` or `farfield_read_fail`.
    pub submit: Option<unsafe extern "C" fn(user: *mut c_void, read: *const farfield_read)>,
    /// Says that a read is no longer wanted, so that you may fail it at once. Ignore one that you
    /// do not have.
    pub cancel: Option<unsafe extern "C" fn(user: *mut c_void, read: farfield_read_handle)>,
    /// The last call, once it is unmounted or the loader has ended, and nothing of it is in use.
    /// If it cannot be mounted, this is not called.
    pub destroy: Option<unsafe extern "C" fn(user: *mut c_void)>,
    /// How long a read may grow by joining neighbouring packages, or `FARFIELD_NONE`; by default
    /// 256 KiB.
    pub max_joined_bytes: i64,
    /// How many reads of packages may be open at once, and as many of the index; by default 16.
    pub max_reads: u32,
}

sized!(farfield_source_desc, max_reads);

/// The handles of one source's open reads.
#[derive(Default)]
struct Open(Mutex<BTreeMap<ReadId, u64>>);

impl Open {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<ReadId, u64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

static READS: Table<(Read, Arc<Open>)> = Table::new("read");

enum Access {
    Submit(unsafe extern "C" fn(*mut c_void, *const farfield_read)),
    /// Valid until the source's `destroy`.
    Memory(&'static [u8]),
}

pub(super) struct HostSource {
    name: String,
    size: Option<u64>,
    access: Access,
    cancel: Option<unsafe extern "C" fn(*mut c_void, farfield_read_handle)>,
    max_reads: usize,
    max_joined_bytes: u64,
    open: Arc<Open>,
    owned: Arc<Owned>,
}

impl farfield_source_desc {
    pub(super) unsafe fn source(self) -> Result<(HostSource, Arc<Owned>), Failure> {
        let access = match (self.submit, self.bytes.is_null()) {
            (Some(submit), true) => Access::Submit(submit),
            (None, false) => {
                let count = self.byte_count.try_into().unwrap_or(usize::MAX);
                Access::Memory(bytes(self.bytes, count, "bytes")?)
            }
            _ => return Err(Failure::invalid("a source needs either `submit` or `bytes`")),
        };
        let owned = Owned::new(self.user, self.destroy);
        let source = HostSource {
            name: text(self.name, "name")?.into(),
            size: non_zero(self.byte_count),
            access,
            cancel: self.cancel,
            max_reads: non_zero(self.max_reads).unwrap_or(16) as usize,
            max_joined_bytes: count_setting(self.max_joined_bytes, "max_joined_bytes")?
                .unwrap_or(256 << 10),
            open: Arc::default(),
            owned: owned.clone(),
        };
        Ok((source, owned))
    }
}

impl Source for HostSource {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn submit(&self, mut read: Read) {
        // The loader reads an archive in memory by itself.
        let Access::Submit(submit) = self.access else { return };
        let (id, offset, priority) = (read.id(), read.range().start, read.priority().get());
        let (buffer, byte_count) = (read.buffer().as_mut_ptr().cast(), read.buffer().len());
        let handle = farfield_read_handle { id: READS.insert((read, self.open.clone())) };
        self.open.lock().insert(id, handle.id);
        let read = farfield_read { handle, offset, buffer, byte_count, priority };
        // SAFETY: the host gave both. The buffer lies apart from the `Read`, and lasts as long.
        call_host(|| unsafe { submit(self.owned.user.get(), &read) });
    }

    fn cancel(&self, read: ReadId) {
        let id = self.open.lock().get(&read).copied();
        if let Some((cancel, id)) = self.cancel.zip(id) {
            // SAFETY: the host gave both.
            call_host(|| unsafe { cancel(self.owned.user.get(), farfield_read_handle { id }) });
        }
    }

    fn size(&self) -> Option<u64> {
        self.size
    }

    fn max_reads(&self) -> usize {
        self.max_reads
    }

    fn max_joined_bytes(&self) -> u64 {
        self.max_joined_bytes
    }

    fn as_slice(&self) -> Option<&[u8]> {
        if let Access::Memory(bytes) = self.access { Some(bytes) } else { None }
    }
}

impl farfield_read_handle {
    fn take(self) -> Result<Read, Failure> {
        let (read, open) = READS.remove(self.id)?;
        open.lock().remove(&read.id());
        Ok(read)
    }
}

/// Ends a read whose buffer has `byte_count` bytes. Fewer than were wanted means that the archive
/// ends there; more is an error, and leaves the read open.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_read_complete(
    read: farfield_read_handle,
    byte_count: usize,
) -> farfield_status {
    guard(|| {
        let range = READS.with(read.id, |(read, _)| Ok(read.range()))?;
        let wanted = range.end - range.start;
        if byte_count as u64 > wanted {
            let why = format_args!("a read of {wanted} bytes cannot give {byte_count}");
            return Err(Failure::invalid(why));
        }
        read.take().map(|read| read.complete(byte_count))
    })
}

/// Ends a read with no bytes, and says why. If `status` is `FARFIELD_ERROR_UNAVAILABLE` or
/// `FARFIELD_ERROR_TIMED_OUT`, it is submitted again after a while; any other is for good.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_read_fail(
    read: farfield_read_handle,
    status: MaybeUninit<farfield_status>,
    message: *const c_char,
) -> farfield_status {
    guard(|| {
        let (status, why) = (choice(status, "status")?, lossy_text(message).into_owned());
        match status {
            FARFIELD_ERROR_UNAVAILABLE | FARFIELD_ERROR_TIMED_OUT => read.take()?.fail_for_now(why),
            _ => read.take()?.fail(why),
        }
        Ok(())
    })
}

//! Results that come in a later frame.

use farfield::{ActorId, Promise, Restored};

use crate::abi::*;

/// The result of a request, a restore, a reload or the writing of a save. Most move on only while
/// frames run, so never wait for one in a loop that runs none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_promise {
    /// Opaque. Zero is no promise.
    pub id: u64,
}

enum Promised {
    Plain(Promise),
    Restore(Promise<Restored>),
}

static PROMISES: Registry<Promised> = Registry::new("promise");

impl From<Promise> for farfield_promise {
    fn from(promise: Promise) -> Self {
        Self { id: PROMISES.insert(Promised::Plain(promise)) }
    }
}

impl From<Promise<Restored>> for farfield_promise {
    fn from(promise: Promise<Restored>) -> Self {
        Self { id: PROMISES.insert(Promised::Restore(promise)) }
    }
}

impl farfield_promise {
    /// If it has ended well, its orphans.
    fn result(self) -> Result<Vec<ActorId>, Failure> {
        let result = match &*PROMISES.get(self.id)? {
            Promised::Plain(promise) => promise.result().map(|it| it.map(|()| Vec::new())),
            Promised::Restore(promise) => promise.result().map(|it| Ok(it?.orphans().to_vec())),
        };
        Ok(result.ok_or_else(|| Failure::pending("the promise has not ended"))??)
    }
}

/// `FARFIELD_PENDING` until it ends, and then how it did.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_promise_result(promise: farfield_promise) -> farfield_status {
    guard(|| promise.result().map(drop))
}

/// The same, with the ids of the actors that a restored save has changes for and the map no longer
/// has. The answer is lent.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_promise_orphans(
    promise: farfield_promise,
    out_ids: *mut *const u64,
    out_count: *mut usize,
) -> farfield_status {
    guard(|| {
        array_output(out_ids, out_count, "out_ids")?.answer("farfield_promise_orphans", |arena| {
            Ok(arena.array(promise.result()?.into_iter().map(ActorId::to_bits)))
        })
    })
}

/// Frees a promise. It cancels nothing.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_promise_release(promise: farfield_promise) -> farfield_status {
    guard(|| PROMISES.remove(promise.id).map(drop))
}

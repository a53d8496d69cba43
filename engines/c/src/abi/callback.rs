//! Calls into the host.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::status::swap_message;
use super::*;

/// A pointer of the host's, which farfield only hands back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct User(pub(crate) *mut c_void);

// SAFETY: farfield never follows it, and the header says which threads it is handed back on.
unsafe impl Send for User {}
// SAFETY: as above.
unsafe impl Sync for User {}

impl User {
    /// A closure that calls this captures the whole `User`, which is `Send`, and not its field.
    pub(crate) fn get(self) -> *mut c_void {
        self.0
    }
}

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Calls one of the host's functions. Whatever it calls back must not wait, since this thread, or
/// one that waits for it, may hold any lock.
pub(crate) fn call_host<T>(call: impl FnOnce() -> T) -> T {
    // The host may be reading the last message, or be about to.
    let outer = swap_message(None);
    DEPTH.set(DEPTH.get() + 1);
    let result = call();
    DEPTH.set(DEPTH.get() - 1);
    swap_message(outer);
    result
}

/// The same, for a function that returns a status and leaves a message.
pub(crate) fn call_fallible(
    who: &str,
    call: impl FnOnce() -> MaybeUninit<farfield_status>,
) -> Result<(), Failure> {
    let (status, message) = call_host(|| (call(), swap_message(None)));
    // SAFETY: C has returned it, so it is initialised.
    match (unsafe { choice(status, "status") }.map_err(|why| why.about(who))?, message) {
        (FARFIELD_OK, _) => Ok(()),
        (status, Some(message)) => Err(Failure::new(status, message.to_string_lossy())),
        (status, None) => Err(Failure::new(status, format_args!("{who} returned {status:?}"))),
    }
}

pub(crate) fn is_in_callback() -> bool {
    DEPTH.get() > 0
}

/// Refuses a call that may wait for another thread. `what` begins a sentence.
pub(crate) fn outside_callbacks(what: &str) -> Result<(), Failure> {
    if is_in_callback() {
        let why = format_args!("{what} is not possible in a callback");
        return Err(Failure::new(FARFIELD_ERROR_IN_CALLBACK, why));
    }
    Ok(())
}

/// A `user` and the `destroy` that says when farfield has finished with it. That is called only
/// if it was adopted, so a call that fails leaves `user` with the host.
pub(crate) struct Owned {
    pub(crate) user: User,
    destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    adopted: AtomicBool,
}

impl Owned {
    pub(crate) unsafe fn new(
        user: *mut c_void,
        destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    ) -> Arc<Self> {
        Arc::new(Self { user: User(user), destroy, adopted: false.into() })
    }

    pub(crate) fn adopt(&self) {
        self.adopted.store(true, Ordering::Relaxed);
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if let Some(destroy) = self.destroy.filter(|_| *self.adopted.get_mut()) {
            // SAFETY: the host gave both, for this one call.
            call_host(|| unsafe { destroy(self.user.get()) });
        }
    }
}

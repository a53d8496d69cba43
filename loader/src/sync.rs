//! The locks, atomics and threads that order the loader's work. Built with `--cfg farfield_shuttle`,
//! they are shuttle's, which explores their interleavings in `tests/models.rs`.

#[cfg(not(farfield_shuttle))]
use std as runtime;
use std::sync::PoisonError;
use std::time::Duration;

use runtime::sync as base;
pub(crate) use runtime::sync::{MutexGuard, atomic};
pub(crate) use runtime::{thread, thread_local};
#[cfg(farfield_shuttle)]
use shuttle as runtime;

/// No user code runs under these locks, so only a fault of our own could poison one.
#[derive(Default)]
pub(crate) struct Mutex<T>(base::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Mutex<T> {
        Mutex(base::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct Condvar(base::Condvar);

impl Condvar {
    /// May return early.
    pub fn wait<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Option<Duration>,
    ) -> MutexGuard<'a, T> {
        match timeout {
            Some(timeout) => {
                self.0.wait_timeout(guard, timeout).unwrap_or_else(PoisonError::into_inner).0
            }
            None => self.0.wait(guard).unwrap_or_else(PoisonError::into_inner),
        }
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

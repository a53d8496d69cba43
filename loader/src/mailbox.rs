//! Where results wait for their caller.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use crate::error::guard;
use crate::runner::Runner;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};
use crate::sync::{Condvar, Mutex};
use crate::{Completion, Error, Output, Priority};

/// One request, as its caller and the scheduler both see it.
pub(crate) struct Call {
    pub mailbox: Arc<Mailbox>,
    tag: u64,
    state: AtomicU8,
    priority: AtomicU32,
    /// The scheduler's key for it. Only the scheduler uses this.
    pub key: std::sync::atomic::AtomicU64,
    pub done_bytes: std::sync::atomic::AtomicU64,
    /// [`UNKNOWN`] until the index has been read.
    pub total_bytes: std::sync::atomic::AtomicU64,
}

pub(crate) const UNKNOWN: u64 = u64::MAX;

/// A call leaves `Open` once, and whoever moves it decides how it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallState {
    Open,
    Ready,
    Failed,
    Cancelled,
}

impl Call {
    pub fn new(mailbox: &Arc<Mailbox>, tag: u64, priority: Priority) -> Arc<Call> {
        Arc::new(Call {
            mailbox: mailbox.clone(),
            tag,
            state: AtomicU8::new(CallState::Open as u8),
            priority: AtomicU32::new(priority.get()),
            key: 0.into(),
            done_bytes: 0.into(),
            total_bytes: UNKNOWN.into(),
        })
    }

    pub fn is(&self, state: CallState) -> bool {
        self.state.load(Acquire) == state as u8
    }

    /// Returns whether it was still open.
    pub fn end(&self, state: CallState) -> bool {
        self.state.compare_exchange(CallState::Open as u8, state as u8, AcqRel, Acquire).is_ok()
    }

    pub fn priority(&self) -> Priority {
        Priority::new(self.priority.load(Relaxed))
    }

    /// Returns whether it changed.
    pub fn set_priority(&self, priority: Priority) -> bool {
        self.priority.swap(priority.get(), Relaxed) != priority.get()
    }
}

pub(crate) struct Delivery {
    pub call: Arc<Call>,
    /// Left here if the call was cancelled first.
    pub result: Option<Result<Output, Error>>,
}

pub(crate) struct Mailbox {
    pub runner: Arc<Runner>,
    /// How many results make it worth waking the caller.
    enough: usize,
    /// False only if there are no results, so that an idle poll takes no lock.
    maybe_any: AtomicBool,
    inner: Mutex<Inner>,
    filled: Condvar,
}

#[derive(Default)]
struct Inner {
    results: VecDeque<Completion>,
    sleeping: usize,
    waker: Option<Waker>,
}

/// A caller to wake, once no lock is held.
#[must_use]
pub(crate) struct Wake(Option<Arc<Mailbox>>, Option<Waker>);

impl Wake {
    pub fn wake(self) {
        if let Some(mailbox) = self.0 {
            mailbox.filled.notify_all();
        }
        if let Some(waker) = self.1 {
            _ = guard("a waker", || waker.wake());
        }
    }
}

/// Ends the calls that are still open. It runs none of the user's code.
pub(crate) fn deliver(deliveries: &mut [Delivery], wakes: &mut Vec<Wake>) {
    for group in deliveries.chunk_by_mut(|a, b| Arc::ptr_eq(&a.call.mailbox, &b.call.mailbox)) {
        let mailbox = group[0].call.mailbox.clone();
        let mut inner = mailbox.inner.lock();
        // Set first, so that a poll after a cancel that came too late finds the result.
        mailbox.maybe_any.store(true, Release);
        if inner.results.capacity() == 0 {
            inner.results.reserve_exact(mailbox.enough);
        }
        for Delivery { call, result } in group {
            let state =
                if matches!(result, Some(Ok(_))) { CallState::Ready } else { CallState::Failed };
            if let Some(result) = result.take_if(|_| call.end(state)) {
                inner.results.push_back(Completion { tag: call.tag, result });
            }
        }
        if inner.results.len() >= mailbox.enough && (inner.sleeping > 0 || inner.waker.is_some()) {
            wakes.push(Wake((inner.sleeping > 0).then(|| mailbox.clone()), inner.waker.take()));
        }
    }
}

impl Mailbox {
    pub fn new(runner: &Arc<Runner>, enough: usize) -> Arc<Mailbox> {
        let (inner, filled) = Default::default();
        Arc::new(Mailbox {
            runner: runner.clone(),
            enough,
            maybe_any: AtomicBool::new(false),
            inner,
            filled,
        })
    }

    pub fn is_filled(&self) -> bool {
        self.enough == 0
            || self.with_results(|results| results.len() >= self.enough).unwrap_or(false)
    }

    /// Returns `None`, without calling `look`, only if there are no results.
    pub fn with_results<T>(&self, look: impl FnOnce(&mut VecDeque<Completion>) -> T) -> Option<T> {
        if !self.maybe_any.load(Acquire) {
            return None;
        }
        let mut inner = self.inner.lock();
        let seen = look(&mut inner.results);
        self.maybe_any.store(!inner.results.is_empty(), Release);
        Some(seen)
    }

    /// Returns whether it is filled. If not, `waker` is woken when it is.
    pub fn is_filled_or_wake(&self, waker: &Waker) -> bool {
        // Cloning and dropping a waker run the user's code, so both happen outside the lock.
        let mut waker = Some(waker.clone());
        let mut inner = self.inner.lock();
        let filled = inner.results.len() >= self.enough;
        if !filled {
            std::mem::swap(&mut inner.waker, &mut waker);
        }
        drop(inner);
        filled
    }

    /// Sleeps until it is filled. May return early.
    pub fn sleep(&self, timeout: Duration) {
        let mut inner = self.inner.lock();
        if inner.results.len() < self.enough {
            inner.sleeping += 1;
            inner = self.filled.wait(inner, Some(timeout));
            inner.sleeping -= 1;
        }
    }
}

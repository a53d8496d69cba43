//! How a worker gives way to other threads, on Linux.
//!
//! A low priority gives it a core seldom, but once it has one, the kernel lets it run until the
//! next tick, up to 4 ms away. So it also hands the core back by itself.

use std::cell::Cell;
use std::time::{Duration, Instant};

const TURN: Duration = Duration::from_micros(200);

thread_local! {
    /// When this thread's turn began, if it is one that gives way.
    static BEGAN: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Has the calling thread give way to others. A refusal, as in a sandbox, leaves it as it was.
pub(crate) fn give_way() {
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code)]
    // SAFETY: zeros are a valid `sched_attr`, which the call only reads. Both act on one thread.
    unsafe {
        let mut wanted: libc::sched_attr = std::mem::zeroed();
        wanted.size = size_of_val(&wanted) as u32;
        // A batch thread does not preempt another when it wakes.
        wanted.sched_policy = libc::SCHED_BATCH as u32;
        wanted.sched_nice = (libc::getpriority(libc::PRIO_PROCESS, 0) + 10).min(19);
        // To yield is to lose the rest of a slice, so that is made little longer than a turn.
        wanted.sched_runtime = TURN.as_nanos() as u64 * 3 / 2;
        if libc::syscall(libc::SYS_sched_setattr, 0, &raw const wanted, 0) == 0 {
            BEGAN.set(Some(Instant::now()));
        }
    }
}

/// Lets any thread that waits for this core have it, if this one gives way and has had its turn.
/// Call it between pieces of work, and under no lock.
pub(crate) fn offer_core() {
    if BEGAN.get().is_some_and(|began| began.elapsed() >= TURN) {
        std::thread::yield_now();
        BEGAN.set(Some(Instant::now()));
    }
}

//! How other threads reach the scheduler, and where idle workers sleep.
//!
//! Its lock is held only to push or swap a list, so the game thread never waits long for it.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use crate::error::guard;
use crate::jobs::{Io, Query, Task};
use crate::mailbox::Call;
use crate::memory::Buffer;
use crate::scheduler::{Bundle, ResidentId};
use crate::sync::{Condvar, Mutex, MutexGuard};
use crate::{Clock, Counters};

pub(crate) enum Command {
    Submit(Arc<Call>, Work),
    SubmitBundle(Bundle),
    /// The call was cancelled, or its priority changed.
    Review(Arc<Call>),
    /// The last clone of a hold was dropped.
    Release(ResidentId, Arc<Buffer>),
    /// A source ended a read.
    Arrived(Box<Io>),
    Discard(Box<dyn Any + Send>),
}

pub(crate) enum Work {
    Find(Query),
    Run(Task),
}

pub(crate) type Signal = Arc<dyn Fn() + Send + Sync>;

#[derive(Default)]
pub(crate) struct Inbox {
    state: Mutex<State>,
    workers: Condvar,
    watchers: Condvar,
    signal: Option<Signal>,
}

#[derive(Default)]
struct State {
    commands: Vec<Command>,
    /// Something was posted that should not wait for the next turn to come by itself.
    called: bool,
    status: Status,
    /// Rises whenever a watcher might find something new.
    epoch: u64,
    sleeping: usize,
    watching: usize,
    closed: bool,
}

/// What the scheduler said after its last turn.
#[derive(Clone, Copy, Default)]
pub(crate) struct Status {
    pub has_work: bool,
    pub next_retry: Option<Duration>,
    pub counters: Counters,
}

/// Whom to wake, once no lock is held.
#[derive(Default)]
#[must_use]
pub(crate) struct Alarm {
    worker: bool,
    watchers: bool,
    signal: bool,
}

impl State {
    fn call(&mut self) -> Alarm {
        let first = !std::mem::replace(&mut self.called, true);
        self.epoch += 1;
        Alarm {
            worker: first && self.sleeping > 0,
            watchers: first && self.watching > 0,
            signal: first,
        }
    }
}

impl Inbox {
    pub fn new(signal: Option<Signal>) -> Inbox {
        Inbox { signal, ..Inbox::default() }
    }

    /// Once the loader is closed, the command is dropped here.
    pub fn post(&self, command: Command) {
        let mut state = self.state.lock();
        if !state.closed {
            state.commands.push(command);
            self.call(state);
        }
    }

    /// Returns the command if the loader is closed.
    pub fn try_post(&self, command: Command) -> Option<Command> {
        let mut state = self.state.lock();
        if state.closed {
            return Some(command);
        }
        state.commands.push(command);
        self.call(state);
        None
    }

    /// Wakes nobody. Returns whether the loader is still open.
    pub fn post_quietly(&self, command: Command) -> bool {
        let mut state = self.state.lock();
        if !state.closed {
            state.commands.push(command);
        }
        !state.closed
    }

    /// Asks for a turn of the scheduler.
    pub fn wake(&self) {
        self.call(self.state.lock());
    }

    fn call(&self, mut state: MutexGuard<'_, State>) {
        let alarm = state.call();
        drop(state);
        self.ring(alarm);
    }

    pub fn ring(&self, alarm: Alarm) {
        if alarm.worker {
            self.workers.notify_one();
        }
        if alarm.watchers {
            self.watchers.notify_all();
        }
        if let Some(signal) = self.signal.as_ref().filter(|_| alarm.signal) {
            _ = guard("the signal", || signal());
        }
    }

    /// Swaps the commands for an empty list. Returns whether a turn was asked for.
    pub fn collect(&self, empty: &mut Vec<Command>) -> bool {
        let mut state = self.state.lock();
        std::mem::swap(&mut state.commands, empty);
        std::mem::take(&mut state.called)
    }

    pub fn publish(&self, status: Status, changed: bool) -> Alarm {
        let mut state = self.state.lock();
        let sooner = status
            .next_retry
            .is_some_and(|due| state.status.next_retry.is_none_or(|old| due < old));
        let rouse = status.has_work || sooner;
        state.status = status;
        state.epoch += u64::from(changed);
        Alarm {
            worker: rouse && state.sleeping > 0,
            watchers: changed && state.watching > 0,
            signal: rouse && changed,
        }
    }

    pub fn status(&self) -> Status {
        self.state.lock().status
    }

    pub fn is_called(&self) -> bool {
        self.state.lock().called
    }

    pub fn epoch(&self) -> u64 {
        self.state.lock().epoch
    }

    /// Puts a worker to sleep until there may be work. Returns `false` once the loader is closed.
    pub fn sleep(&self, clock: &dyn Clock) -> bool {
        let now = clock.now();
        let mut state = self.state.lock();
        if !(state.closed || state.called || state.status.has_work) {
            let timeout = state.status.next_retry.map(|due| due.saturating_sub(now));
            state.sleeping += 1;
            state = self.workers.wait(state, timeout);
            state.sleeping -= 1;
        }
        !state.closed
    }

    /// Sleeps unless something has happened since `epoch`. May return early.
    pub fn watch(&self, epoch: u64, timeout: Duration) {
        let mut state = self.state.lock();
        if state.epoch == epoch && !state.called {
            state.watching += 1;
            state = self.watchers.wait(state, Some(timeout));
            state.watching -= 1;
        }
    }

    /// Refuses all later commands, and returns those that were waiting.
    pub fn close(&self) -> Vec<Command> {
        let mut state = self.state.lock();
        state.closed = true;
        self.workers.notify_all();
        std::mem::take(&mut state.commands)
    }
}

use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::source::Shared;
use crate::Clock;
use crate::sync::Mutex;

/// A clock that moves only when told to, or when a thread would otherwise sleep. Clones share it.
#[derive(Clone, Default)]
pub struct VirtualClock(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    now: Duration,
    sources: Vec<Weak<Shared>>,
}

impl VirtualClock {
    /// A clock at zero.
    pub fn new() -> VirtualClock {
        VirtualClock::default()
    }

    /// Moves on, and completes the reads of its sources that fall due, earliest first.
    pub fn advance(&self, time: Duration) {
        let until = self.now().saturating_add(time);
        while self.step(until) {}
    }

    pub(super) fn attach(&self, source: &Arc<Shared>) {
        self.0.lock().sources.push(Arc::downgrade(source));
    }

    /// Moves to the next read that is due by `until` and completes it, or else moves to `until`.
    fn step(&self, until: Duration) -> bool {
        let sources: Vec<_> = self.0.lock().sources.iter().filter_map(Weak::upgrade).collect();
        let due = sources.iter().filter_map(|source| Some((source.next_due()?, source)));
        let next = due.filter(|(due, _)| *due <= until).min_by_key(|(due, _)| *due);
        let mut state = self.0.lock();
        let now = state.now.max(next.map_or(until, |(due, _)| due));
        state.now = now;
        drop(state);
        next.inspect(|(_, source)| source.complete_due(now)).is_some()
    }
}

impl Clock for VirtualClock {
    fn now(&self) -> Duration {
        self.0.lock().now
    }

    fn skip_ahead(&self, deadline: Duration) -> bool {
        self.step(deadline);
        true
    }
}

impl fmt::Debug for VirtualClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VirtualClock").field(&self.now()).finish()
    }
}

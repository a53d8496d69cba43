use std::time::{Duration, Instant};

/// The time that timeouts and retries run on.
pub trait Clock: Send + Sync {
    /// The time since any fixed start. It never falls.
    fn now(&self) -> Duration;

    /// Called when a waiting thread has nothing to do before `deadline`.
    ///
    /// A virtual clock jumps to its next event, or to `deadline` if that is sooner, and returns
    /// `true`. A real one returns `false`, and the thread sleeps.
    fn skip_ahead(&self, deadline: Duration) -> bool {
        let _ = deadline;
        false
    }
}

pub(crate) struct SystemClock(pub Instant);

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.0.elapsed()
    }
}

//! Real and virtual time.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use farfield_loader::Clock;

use super::disk::Disk;

/// Code that reads the clock this often with nothing to show for it is going round in circles.
const MOST_READINGS: u64 = 5_000_000;
/// A wait with nothing on its way, and a timeout further off than this, is a hang.
const LONGEST_WAIT: Duration = Duration::from_hours(1);

#[derive(Clone)]
pub(crate) enum Time {
    Real(Instant),
    /// In nanoseconds.
    Virtual(Arc<AtomicU64>),
}

impl Time {
    pub fn is_real(&self) -> bool {
        matches!(self, Self::Real(_))
    }

    pub fn now(&self) -> Duration {
        match self {
            Self::Real(start) => start.elapsed(),
            Self::Virtual(nanos) => Duration::from_nanos(nanos.load(Relaxed)),
        }
    }

    /// Keeps this thread busy, as an engine's own work would.
    pub fn spend(&self, time: Duration) {
        match self {
            Self::Real(_) => {
                let end = self.now() + time;
                while self.now() < end {
                    std::hint::spin_loop();
                }
            }
            Self::Virtual(nanos) => _ = nanos.fetch_add(time.as_nanos() as u64, Relaxed),
        }
    }
}

/// The loader's clock in virtual time. Reading it takes time, so that farfield's own work spends
/// the budget too, and a frame can end between any two of its steps.
pub(super) struct Ticking {
    time: Time,
    tick: Duration,
    disk: Disk,
    readings: AtomicU64,
}

impl Ticking {
    pub fn new(time: Time, tick: Duration, disk: Disk) -> Self {
        Self { time, tick, disk, readings: AtomicU64::new(0) }
    }

    /// Control has come back to the engine.
    pub fn on_return(&self) {
        self.readings.store(0, Relaxed);
    }
}

impl Clock for Ticking {
    fn now(&self) -> Duration {
        assert!(self.readings.fetch_add(1, Relaxed) != MOST_READINGS, "a call never returns");
        self.time.spend(self.tick);
        self.time.now()
    }

    fn skip_ahead(&self, deadline: Duration) -> bool {
        let until = self.disk.next_due().map_or(deadline, |due| due.min(deadline));
        let wait = until.saturating_sub(self.time.now());
        assert!(wait <= LONGEST_WAIT, "a call waits for ever, with no read under way");
        self.time.spend(wait);
        self.disk.complete_one(self.time.now());
        true
    }
}

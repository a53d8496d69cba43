//! When frames happen. This is the only part of a flight that touches the clock.

use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// In a wait, the pause after a frame that found nothing to do.
const NAP: Duration = Duration::from_millis(4);

pub struct Pacer {
    start: Instant,
    due: Duration,
}

impl Pacer {
    pub fn new() -> Self {
        Self { start: Instant::now(), due: Duration::ZERO }
    }

    /// The time since the flight began.
    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// Sleeps until the next frame at 60 Hz. Frames that were missed are not made up for.
    pub fn next_frame(&mut self) {
        let now = self.now();
        self.due = next_due(self.due, now);
        std::thread::sleep(self.due - now);
    }

    /// Leaves the workers some time.
    pub fn nap(&mut self) {
        std::thread::sleep(NAP);
    }

    /// Keeps this thread busy, as an engine's own work would.
    pub fn spin(&self, time: Duration) {
        if !time.is_zero() {
            let end = self.now() + time;
            while self.now() < end {
                std::hint::spin_loop();
            }
        }
    }
}

fn next_due(last: Duration, now: Duration) -> Duration {
    (last + FRAME).max(now)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_keep_their_beat_and_never_bunch_up_after_a_stall() {
        assert_eq!(next_due(FRAME, FRAME + NAP), FRAME * 2);
        let stalled = next_due(FRAME, FRAME * 10);
        assert_eq!((stalled, next_due(stalled, stalled)), (FRAME * 10, FRAME * 11));
    }
}

//! When frames happen, in real or virtual time. No other part of a flight reads a clock.

use std::sync::Arc;
use std::time::Duration;

use farfield_loader::{FileSource, Loader};

use super::disk::{Disk, Drive};
use crate::failure::Result;
use crate::input::Input;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// In a wait, the pause after a frame that found nothing to do.
const NAP: Duration = Duration::from_millis(4);
/// In virtual time, what a change and each of its actors take beside the spawn cost.
const CHANGE_COST: Duration = Duration::from_micros(2);
const ACTOR_COST: Duration = Duration::from_nanos(500);

pub struct Pacer {
    loader: Loader,
    drive: Option<Arc<Drive>>,
    is_virtual: bool,
    start: Duration,
    due: Duration,
}

impl Pacer {
    /// Makes the loader whose clock it keeps. In virtual time that has no threads.
    pub fn new(input: &Input, disk: Option<Disk>, simulate: bool) -> Result<Self> {
        let (builder, drive) = match disk {
            Some(disk) if simulate => {
                let drive = Drive::in_virtual_time(disk);
                (Loader::builder().workers(0).clock(drive.clone()), Some(drive))
            }
            _ => (Loader::builder(), disk.map(Drive::in_real_time).transpose()?),
        };
        let loader = input.loader(builder)?;
        match &drive {
            Some(drive) => {
                for (number, file) in input.files().enumerate() {
                    loader.mount_source(drive.carry(number, FileSource::open(file)?))?;
                }
            }
            None => input.mount(&loader)?,
        }
        let is_virtual = simulate && drive.is_some();
        Ok(Self { loader, drive, is_virtual, start: Duration::ZERO, due: Duration::ZERO })
    }

    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// The flight begins now.
    pub fn start(&mut self) {
        self.start = self.loader.now();
    }

    /// The time since the flight began.
    pub fn now(&self) -> Duration {
        self.loader.now() - self.start
    }

    /// Whether only a pause lets the workers get on.
    pub fn is_virtual(&self) -> bool {
        self.is_virtual
    }

    pub fn is_disk_busy(&self) -> bool {
        self.drive.as_ref().is_some_and(|drive| drive.is_busy())
    }

    /// Sleeps until the next frame at 60 Hz. Frames that were missed are not made up for.
    pub fn next_frame(&mut self) {
        let now = self.now();
        self.due = next_due(self.due, now);
        self.sleep(self.due - now);
    }

    /// Leaves the workers some time.
    pub fn nap(&self) {
        self.sleep(NAP);
    }

    /// Stands in for an engine's work on one change, which keeps this thread busy for `time`.
    pub fn work(&self, actors: usize, time: Duration) {
        if self.is_virtual {
            self.sleep(CHANGE_COST + ACTOR_COST * actors as u32 + time);
        } else if !time.is_zero() {
            let end = self.now() + time;
            while self.now() < end {
                std::hint::spin_loop();
            }
        }
    }

    /// Virtual workers take no time, and start on each read's result as it comes.
    fn sleep(&self, time: Duration) {
        let Some(drive) = self.drive.as_ref().filter(|_| self.is_virtual) else {
            return std::thread::sleep(time);
        };
        let until = self.loader.now() + time;
        loop {
            while self.loader.run_job() {}
            if !drive.end_read_due_by(until) {
                break;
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

//! A slower disk than the real one, in real or virtual time.

use std::collections::VecDeque;
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use farfield_loader::{Clock, Read, Source};
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::units::parse_within;

/// Enough to keep the disk busy. The rest wait in the loader, where an urgent one can pass them.
const QUEUE_DEPTH: usize = 4;

/// It serves one read at a time. One that does not start where the last ended waits for a seek.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Disk {
    megabytes_per_second: f64,
    seek_ms: f64,
}

impl Disk {
    const HDD: Self = Self { megabytes_per_second: 120.0, seek_ms: 10.0 };
    pub const SSD: Self = Self { megabytes_per_second: 500.0, seek_ms: 0.1 };

    fn time_for(&self, bytes: u64, seeks: bool) -> Duration {
        let seek = if seeks { self.seek_ms / 1e3 } else { 0.0 };
        Duration::from_secs_f64(seek + bytes as f64 / (self.megabytes_per_second * 1e6))
    }
}

impl FromStr for Disk {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text.to_lowercase().as_str(), text.split_once(',')) {
            ("hdd", _) => Ok(Self::HDD),
            ("ssd", _) => Ok(Self::SSD),
            (_, Some((speed, seek))) => Ok(Self {
                megabytes_per_second: parse_within(speed, "megabytes a second", 0.001, 1e6)?,
                seek_ms: parse_within(seek, "milliseconds", 0.0, 10_000.0)?,
            }),
            _ => Err("expected hdd, ssd, or a speed and a seek time such as 50,8".into()),
        }
    }
}

impl fmt::Display for Disk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} MB/s and {} ms a seek", self.megabytes_per_second, self.seek_ms)
    }
}

/// Holds each read back until the disk would have ended it, then passes it to its real source.
pub struct Drive {
    disk: Disk,
    /// In real time: when it began, and the line to the thread that ends reads. Without, the drive
    /// is a virtual clock, which ends them as it moves.
    real: Option<(Instant, mpsc::Sender<Duration>)>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    virtual_now: Duration,
    free_at: Duration,
    /// Which archive the last read was of, and where it ended.
    head: Option<(usize, u64)>,
    queue: VecDeque<(Duration, Read, Arc<dyn Source>)>,
}

impl Drive {
    pub fn in_virtual_time(disk: Disk) -> Arc<Self> {
        Arc::new(Self { disk, real: None, state: Mutex::default() })
    }

    pub fn in_real_time(disk: Disk) -> Result<Arc<Self>> {
        let (start, (sender, dues)) = (Instant::now(), mpsc::channel::<Duration>());
        let drive = Arc::new(Self { disk, real: Some((start, sender)), state: Mutex::default() });
        let weak = Arc::downgrade(&drive);
        let serve = move || {
            for due in dues {
                std::thread::sleep(due.saturating_sub(start.elapsed()));
                weak.upgrade().inspect(|drive| _ = drive.end_read_due_by(due));
            }
        };
        let started = std::thread::Builder::new().name("farfield-disk".into()).spawn(serve);
        started.map_err(|error| Failure::new(format_args!("cannot start a thread: {error}")))?;
        Ok(drive)
    }

    /// Puts one of several archives on it.
    pub fn carry(self: &Arc<Self>, number: usize, source: impl Source) -> impl Source {
        Carried { drive: self.clone(), number, source: Arc::new(source) }
    }

    pub fn is_busy(&self) -> bool {
        !self.state().queue.is_empty()
    }

    /// Ends the next read and moves virtual time to that moment, or else moves it to `until`.
    pub fn end_read_due_by(&self, until: Duration) -> bool {
        let mut state = self.state();
        let next = state.queue.pop_front_if(|(due, ..)| *due <= until);
        state.virtual_now = state.virtual_now.max(next.as_ref().map_or(until, |(due, ..)| *due));
        drop(state);
        next.map(|(_, read, source)| source.submit(read)).is_some()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clock for Drive {
    fn now(&self) -> Duration {
        self.real.as_ref().map_or_else(|| self.state().virtual_now, |(start, _)| start.elapsed())
    }

    fn skip_ahead(&self, deadline: Duration) -> bool {
        self.real.is_none().then(|| self.end_read_due_by(deadline)).is_some()
    }
}

struct Carried {
    drive: Arc<Drive>,
    number: usize,
    source: Arc<dyn Source>,
}

impl Source for Carried {
    fn name(&self) -> String {
        self.source.name()
    }

    fn submit(&self, read: Read) {
        let (now, range) = (self.drive.now(), read.range());
        let mut state = self.drive.state();
        let seeks =
            state.head.replace((self.number, range.end)) != Some((self.number, range.start));
        let due = state.free_at.max(now) + self.drive.disk.time_for(range.end - range.start, seeks);
        state.free_at = due;
        state.queue.push_back((due, read, self.source.clone()));
        if let Some((_, thread)) = &self.drive.real {
            // The thread lives as long as this sender does.
            _ = thread.send(due);
        }
    }

    fn size(&self) -> Option<u64> {
        self.source.size()
    }

    fn max_reads(&self) -> usize {
        QUEUE_DEPTH
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_takes_its_length_and_a_seek_unless_it_follows_on() {
        let disk: Disk = "50, 8".parse().unwrap();
        let times = [true, false].map(|seeks| disk.time_for(1_000_000, seeks).as_micros());
        assert_eq!(times, [28_000, 20_000]);
        assert_eq!("HDD".parse(), Ok(Disk::HDD));
        for text in ["", "tape", "50", "0,1", "50,-1", "nan,1", "1,2,3"] {
            assert!(text.parse::<Disk>().is_err(), "{text}");
        }
    }
}

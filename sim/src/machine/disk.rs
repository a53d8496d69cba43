//! A source that wraps another, and delays and spoils its reads. The file is never written.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use farfield_loader::{Read, ReadId, Source};
use fastrand::Rng;

use super::faults::{Fault, Weather};
use super::time::Time;
use crate::Coverage;
use crate::rig::Dice;

/// How long a read waits to be overtaken before it gives that up.
const OVERTAKING: Duration = Duration::from_millis(40);

/// An archive that can be read at a position: a file, or bytes in memory.
#[derive(Clone)]
pub(crate) struct Medium(Arc<dyn Source>);

impl Medium {
    pub fn new(source: impl Source) -> Self {
        Self(Arc::new(source))
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let Some(bytes) = self.0.as_slice() else {
            return self.0.read_now(offset, out).expect("a medium is a file or in memory");
        };
        let part = bytes.get(offset as usize..).and_then(|rest| rest.get(..out.len()));
        part.map(|part| out.copy_from_slice(part)).ok_or(io::ErrorKind::UnexpectedEof.into())
    }
}

/// What kind of device a disk is.
#[derive(Clone, Copy)]
pub(super) struct Device {
    pub latency: Duration,
    pub longest_stall: Duration,
    /// It reads on the worker that asks, as a plain file does.
    pub blocks: bool,
}

#[derive(Clone)]
pub(super) struct Disk(Arc<Shared>);

struct Shared {
    medium: Medium,
    time: Time,
    device: Device,
    max_reads: usize,
    max_joined_bytes: u64,
    ignores_cancels: bool,
    state: Mutex<State>,
    submitted: Condvar,
}

struct State {
    rng: Rng,
    weather: Weather,
    /// By when they are due, then by number.
    in_flight: BTreeMap<(Duration, u64), (Read, Option<Fault>)>,
    submitted: u64,
    /// The highest number among the reads that have ended.
    latest: u64,
    struck: Coverage,
    unplugged: bool,
}

impl Disk {
    pub fn new(medium: Medium, time: Time, device: Device, rng: &mut Rng) -> Self {
        Self(Arc::new(Shared {
            medium,
            time,
            device,
            max_reads: rng.pick(&[1, 2, 4, 16, 16, 64]),
            max_joined_bytes: rng.pick(&[0, 16 << 10, 256 << 10]),
            ignores_cancels: rng.bool(),
            state: Mutex::new(State {
                rng: rng.fork(),
                weather: Weather::default(),
                in_flight: BTreeMap::new(),
                submitted: 0,
                latest: 0,
                struck: Coverage::default(),
                unplugged: false,
            }),
            submitted: Condvar::new(),
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change_weather(&self, rng: &mut Rng) {
        let file_bytes = self.size().unwrap_or(1);
        self.state().weather = Weather::pick(file_bytes, self.0.device.longest_stall, rng);
    }

    /// No later read goes wrong. Those that are stalled end soon, shuffled.
    pub fn calm(&self) {
        let (now, mut state) = (self.0.time.now(), self.state());
        state.weather = Weather::default();
        for ((due, number), read) in std::mem::take(&mut state.in_flight) {
            let soon = now + OVERTAKING.mul_f64(state.rng.f64());
            state.in_flight.insert((due.min(soon), number), read);
        }
        self.0.submitted.notify_all();
    }

    pub fn struck(&self) -> Coverage {
        self.state().struck.clone()
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.state().in_flight.first_key_value().map(|(&(due, _), _)| due)
    }

    /// Ends the earliest read, if it is due by `now`. Returns whether it was.
    pub fn complete_one(&self, now: Duration) -> bool {
        let mut state = self.state();
        let Some(first) = state.in_flight.first_entry().filter(|first| first.key().0 <= now) else {
            return false;
        };
        let ((_, number), (mut read, fault)) = first.remove_entry();
        let overtaken = state.latest > number;
        state.latest = state.latest.max(number);
        if let Some(fault) = fault.filter(|&fault| fault != Fault::Reordered || overtaken) {
            state.struck.note(fault.count());
        }
        drop(state);
        match self.fill(read.range().start, read.buffer(), fault) {
            Ok(bytes) => read.complete(bytes),
            Err(error) if fault == Some(Fault::Passing) => read.fail_for_now(error),
            Err(error) => read.fail(error),
        }
        true
    }

    fn fill(&self, offset: u64, out: &mut [u8], fault: Option<Fault>) -> io::Result<usize> {
        let length = match fault {
            Some(Fault::Lasting) => return Err(io::Error::other("an injected failure")),
            Some(Fault::Passing) => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "an injected outage"));
            }
            Some(Fault::Short(length)) => length,
            _ => out.len(),
        };
        self.0.medium.read(offset, &mut out[..length])?;
        if let Some(Fault::Corrupt(at)) = fault {
            out[at] ^= 1 << (at % 8);
        }
        Ok(length)
    }

    /// Ends reads as they fall due in real time, until the disk is unplugged.
    pub fn serve(&self) {
        loop {
            while self.complete_one(self.0.time.now()) {}
            let state = self.state();
            if state.unplugged {
                return;
            }
            let due = state.in_flight.first_key_value().map(|(&(due, _), _)| due);
            let wait =
                due.map_or(Duration::from_secs(1), |due| due.saturating_sub(self.0.time.now()));
            drop(self.0.submitted.wait_timeout(state, wait));
        }
    }

    /// A read keeps its loader's memory, and the loader keeps the disk, so the reads must be dropped.
    pub fn unplug(&self) {
        let mut state = self.state();
        state.unplugged = true;
        let reads = std::mem::take(&mut state.in_flight);
        drop(state);
        drop(reads);
        self.0.submitted.notify_all();
    }
}

impl Source for Disk {
    fn name(&self) -> String {
        self.0.medium.0.name()
    }

    fn submit(&self, mut read: Read) {
        let (offset, length) = (read.range().start, read.buffer().len());
        let state = &mut *self.state();
        let fault = state.weather.strike(offset, length, &mut state.rng);
        let delay = match fault {
            Some(Fault::Stalled(time)) => time,
            Some(Fault::Reordered) => self.0.device.latency + OVERTAKING,
            _ => self.0.device.latency.mul_f64(state.rng.f64()),
        };
        state.submitted += 1;
        if !state.unplugged {
            state.in_flight.insert((self.0.time.now() + delay, state.submitted), (read, fault));
        }
        if self.0.time.is_real() {
            self.0.submitted.notify_one();
        }
    }

    fn cancel(&self, id: ReadId) {
        if !self.0.ignores_cancels {
            let is_it = |_: &_, (read, _): &mut (Read, _)| read.id() == id && read.is_cancelled();
            let cancelled: Vec<_> = self.state().in_flight.extract_if(.., is_it).collect();
            drop(cancelled);
        }
    }

    fn size(&self) -> Option<u64> {
        self.0.medium.0.size()
    }

    fn max_reads(&self) -> usize {
        self.0.max_reads
    }

    fn max_joined_bytes(&self) -> u64 {
        self.0.max_joined_bytes
    }

    fn read_now(&self, offset: u64, out: &mut [u8]) -> Option<io::Result<()>> {
        if !self.0.device.blocks {
            return None;
        }
        let fault = {
            let state = &mut *self.state();
            let fault = state.weather.strike(offset, out.len(), &mut state.rng);
            // Only a thread can be kept waiting, and it is the other threads that overtake it.
            let possible = |fault: &Fault| match fault {
                Fault::Stalled(_) => self.0.time.is_real(),
                fault => *fault != Fault::Reordered,
            };
            fault.filter(possible).inspect(|fault| state.struck.note(fault.count()))
        };
        if let Some(Fault::Stalled(time)) = fault {
            std::thread::sleep(time);
        }
        let whole = out.len();
        Some(self.fill(offset, out, fault).and_then(|bytes| match bytes == whole {
            true => Ok(()),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }))
    }
}

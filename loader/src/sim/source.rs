use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::VirtualClock;
use crate::codec::hash64;
use crate::source::serve;
use crate::sync::Mutex;
use crate::{Archive, Clock, Read, ReadId, Source};

/// An archive in memory whose reads can be delayed, held back, failed and corrupted. Clones share it.
///
/// At first reads complete as they are submitted, and cover one package each. Packages with equal
/// bytes share a payload, so what is done to one is done to all. A method that is given a name
/// panics if the archive has no such package.
#[derive(Clone)]
pub struct SimSource(Arc<Shared>);

pub(super) struct Shared {
    archive: Vec<u8>,
    /// In file order. Empty packages are never read, and are left out.
    payloads: Vec<(Range<u64>, String)>,
    by_name: BTreeMap<String, Range<u64>>,
    clock: VirtualClock,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    seed: u64,
    latency: (Duration, Duration),
    max_reads: usize,
    max_joined_bytes: u64,
    submitted: u64,
    /// By when they are due, then by number.
    in_flight: BTreeMap<(Duration, u64), Read>,
    hold_all: bool,
    /// The starts of payloads, as are `released` and `corrupt`.
    held: BTreeSet<u64>,
    released: BTreeSet<u64>,
    corrupt: BTreeSet<u64>,
    faults: BTreeMap<u64, Fault>,
    offline: bool,
    ignores_cancels: bool,
    packages_read: Vec<String>,
}

#[derive(Clone, Copy)]
enum Fault {
    Lasting,
    Passing,
    Short,
    Flip,
}

impl SimSource {
    /// Serves `archive`, which need not be valid. `seed` decides latencies and where faults strike.
    pub fn new(archive: Vec<u8>, clock: &VirtualClock, seed: u64) -> SimSource {
        let mut by_name = BTreeMap::new();
        let mut payloads = Vec::new();
        if let Ok(parsed) = Archive::from_bytes("sim", archive.clone()) {
            for entry in parsed.entries().flatten() {
                let range = entry.0.payload.offset..entry.0.payload.offset + entry.stored_bytes();
                by_name.insert(entry.name().to_owned(), range.clone());
                payloads.extend((!range.is_empty()).then(|| (range, entry.name().to_owned())));
            }
        }
        payloads.sort_by_key(|(range, _)| range.start);
        let state = Mutex::new(State { seed, max_reads: 16, ..State::default() });
        let shared = Arc::new(Shared { archive, payloads, by_name, clock: clock.clone(), state });
        clock.attach(&shared);
        SimSource(shared)
    }

    /// Makes each later read take a seeded time in this range, so that reads overtake each other.
    pub fn set_latency(&self, min: Duration, max: Duration) {
        self.0.state.lock().latency = (min, max.max(min));
    }

    /// Sets [`Source::max_reads`], which is 16 at first. Call it before mounting.
    pub fn set_max_reads(&self, reads: usize) {
        self.0.state.lock().max_reads = reads;
    }

    /// Sets [`Source::max_joined_bytes`], which is 0 at first. Call it before mounting. Holding a
    /// package then holds the neighbours that are read with it.
    pub fn set_max_joined_bytes(&self, bytes: u64) {
        self.0.state.lock().max_joined_bytes = bytes;
    }

    /// Lets cancelled reads run their course, with their memory, as a blocking read does.
    pub fn set_ignores_cancels(&self, ignores: bool) {
        self.0.state.lock().ignores_cancels = ignores;
    }

    /// Keeps reads of a package from completing.
    pub fn hold(&self, package: &str) {
        let start = self.start_of(package);
        self.change(|state| state.held.extend(start));
    }

    /// Lets reads of a package complete, even after [`hold_payloads`](Self::hold_payloads).
    pub fn release(&self, package: &str) {
        let Some(start) = self.start_of(package) else { return };
        self.change(|state| {
            state.held.remove(&start);
            state.released.insert(start);
        });
    }

    /// Keeps reads of every package from completing. The index can still be read.
    pub fn hold_payloads(&self) {
        self.change(|state| (state.hold_all, state.released) = (true, BTreeSet::new()));
    }

    /// Ends every hold.
    pub fn release_all(&self) {
        self.change(|state| (state.hold_all, state.held) = (false, BTreeSet::new()));
    }

    /// Flips a byte of a package in every read of it, until [`heal`](Self::heal).
    pub fn corrupt(&self, package: &str) {
        let start = self.start_of(package);
        self.change(|state| state.corrupt.extend(start));
    }

    /// Fails every read with a passing error, or stops doing so.
    pub fn set_offline(&self, offline: bool) {
        self.change(|state| state.offline = offline);
    }

    /// Fails a read with a lasting error. Reads count from 0, those of the index and retries too.
    pub fn fail_read(&self, number: u64) {
        self.change(|state| _ = state.faults.insert(number, Fault::Lasting));
    }

    /// Fails a read with a passing error.
    pub fn fail_read_for_now(&self, number: u64) {
        self.change(|state| _ = state.faults.insert(number, Fault::Passing));
    }

    /// Ends a read with fewer bytes than it asked for.
    pub fn shorten_read(&self, number: u64) {
        self.change(|state| _ = state.faults.insert(number, Fault::Short));
    }

    /// Flips a byte of a read.
    pub fn corrupt_read(&self, number: u64) {
        self.change(|state| _ = state.faults.insert(number, Fault::Flip));
    }

    /// Ends every fault. Holds stay.
    pub fn heal(&self) {
        self.change(|state| (state.corrupt, state.faults, state.offline) = Default::default());
    }

    /// The packages whose first block was submitted, in that order, once for each time.
    pub fn packages_read(&self) -> Vec<String> {
        self.0.state.lock().packages_read.clone()
    }

    /// How many reads were submitted, which is the number of the next.
    pub fn reads_submitted(&self) -> u64 {
        self.0.state.lock().submitted
    }

    /// Reads that were submitted, and neither completed nor cancelled.
    pub fn reads_in_flight(&self) -> usize {
        self.0.state.lock().in_flight.len()
    }

    fn start_of(&self, package: &str) -> Option<u64> {
        let range = self
            .0
            .by_name
            .get(package)
            .unwrap_or_else(|| panic!("the archive has no package {package:?}"));
        (!range.is_empty()).then_some(range.start)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.0.state.lock());
        self.0.complete_due(self.0.clock.now());
    }
}

impl State {
    fn random(&self, number: u64, purpose: u64) -> u64 {
        hash64([self.seed, number, purpose].map(u64::to_le_bytes).as_flattened())
    }
}

impl Shared {
    fn covered(&self, range: Range<u64>) -> impl Iterator<Item = &(Range<u64>, String)> {
        let first = self.payloads.partition_point(|(payload, _)| payload.end <= range.start);
        self.payloads[first..].iter().take_while(move |(payload, _)| payload.start < range.end)
    }

    fn first_free(&self, state: &State) -> Option<(Duration, u64)> {
        let is_held = |start: &u64| {
            state.held.contains(start) || (state.hold_all && !state.released.contains(start))
        };
        let mut reads = state.in_flight.iter();
        reads
            .find(|(_, read)| !self.covered(read.range()).any(|(range, _)| is_held(&range.start)))
            .map(|(key, _)| *key)
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.first_free(&self.state.lock()).map(|(due, _)| due)
    }

    pub fn complete_due(&self, now: Duration) {
        loop {
            let mut state = self.state.lock();
            let Some(key) = self.first_free(&state).filter(|(due, _)| *due <= now) else { return };
            let mut read = state.in_flight.remove(&key).expect("it was just found");
            let range = read.range();
            let fault = state.faults.remove(&key.1).or(state.offline.then_some(Fault::Passing));
            let struck = (state.random(key.1, 1) % (range.end - range.start).max(1)) as usize;
            let mut flips: BTreeSet<_> =
                state.corrupt.range(range.clone()).map(|at| (at - range.start) as usize).collect();
            flips.extend(matches!(fault, Some(Fault::Flip)).then_some(struck));
            drop(state);
            match (fault, self.archive.get(range.start as usize..range.end as usize)) {
                (Some(Fault::Lasting), _) => read.fail("a simulated failure"),
                (Some(Fault::Passing), _) => read.fail_for_now("a simulated outage"),
                (_, None) => serve(&self.archive, read),
                (_, Some(bytes)) => {
                    read.buffer().copy_from_slice(bytes);
                    flips.into_iter().for_each(|at| read.buffer()[at] ^= 0x10);
                    read.complete(if matches!(fault, Some(Fault::Short)) {
                        struck
                    } else {
                        bytes.len()
                    });
                }
            }
        }
    }
}

impl Source for SimSource {
    fn name(&self) -> String {
        "sim.pack".to_owned()
    }

    fn submit(&self, read: Read) {
        let (now, range) = (self.0.clock.now(), read.range());
        self.change(|state| {
            let started =
                self.0.covered(range.clone()).filter(|(payload, _)| payload.start >= range.start);
            state.packages_read.extend(started.map(|(_, name)| name.clone()));
            let (number, (min, max)) = (state.submitted, state.latency);
            let latency = min + (max - min) / 1024 * (state.random(number, 0) % 1025) as u32;
            state.submitted += 1;
            state.in_flight.insert((now.saturating_add(latency), number), read);
        });
    }

    fn cancel(&self, id: ReadId) {
        let cancelled: Vec<_> = {
            let mut state = self.0.state.lock();
            if state.ignores_cancels {
                return;
            }
            state
                .in_flight
                .extract_if(.., |_, read| read.id() == id && read.is_cancelled())
                .collect()
        };
        drop(cancelled);
    }

    fn size(&self) -> Option<u64> {
        Some(self.0.archive.len() as u64)
    }

    fn max_reads(&self) -> usize {
        self.0.state.lock().max_reads
    }

    fn max_joined_bytes(&self) -> u64 {
        self.0.state.lock().max_joined_bytes
    }
}

impl fmt::Debug for SimSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SimSource")
            .field("reads_in_flight", &self.reads_in_flight())
            .finish_non_exhaustive()
    }
}

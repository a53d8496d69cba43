//! A user's own source with an address, standing in for a web server.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use farfield_loader::{DiskCache, Loader, LoaderBuilder, Priority, Read, ReadId, Source};

use crate::support::LONG;

#[derive(Clone)]
pub struct Host {
    pub address: String,
    pub joined_bytes: u64,
    shared: Arc<(Mutex<State>, Condvar)>,
}

#[derive(Default)]
pub struct State {
    pub archive: Vec<u8>,
    /// How many more reads fail for a passing reason.
    pub outage: usize,
    pub forbidden: bool,
    /// Payload reads are kept in `held`.
    pub holds: bool,
    pub held: Vec<Read>,
    /// The payload reads that were answered.
    pub served: Vec<(Range<u64>, Priority)>,
    pub index_bytes: u64,
}

impl State {
    fn is_payload(&self, range: &Range<u64>) -> bool {
        let data_bytes = u64::from_le_bytes(self.archive[80..88].try_into().unwrap());
        (512..512 + data_bytes).contains(&range.start)
    }

    fn serve(&mut self, mut read: Read) {
        let range = read.range();
        let len = range.end - range.start;
        read.buffer().copy_from_slice(&self.archive[range.start as usize..range.end as usize]);
        match self.is_payload(&range) {
            true => self.served.push((range, read.priority())),
            false => self.index_bytes += len,
        }
        read.complete(len as usize);
    }
}

impl Host {
    pub fn new(archive: Vec<u8>) -> Host {
        let shared = Arc::new((Mutex::new(State { archive, ..State::default() }), Condvar::new()));
        Host { address: "test://host/game.pack".into(), joined_bytes: 256 << 10, shared }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }

    pub fn set_online(&self, online: bool) {
        self.state().outage = if online { 0 } else { usize::MAX };
    }

    /// The payload bytes that it has served since this was last asked.
    pub fn take_payload_bytes(&self) -> u64 {
        self.state().served.drain(..).map(|(range, _)| range.end - range.start).sum()
    }

    pub fn wait_until(&self, done: impl Fn(&State) -> bool) {
        let waited = self.shared.1.wait_timeout_while(self.state(), LONG, |state| !done(state));
        assert!(!waited.unwrap().1.timed_out());
    }

    /// Answers the reads that it holds, and holds no more.
    pub fn release(&self) {
        let mut state = self.state();
        state.holds = false;
        std::mem::take(&mut state.held).into_iter().for_each(|read| state.serve(read));
    }

    /// A new run of a program: nothing is in memory.
    pub fn run(&self, folder: &Path, max_bytes: u64) -> Loader {
        self.run_with(Loader::builder().workers(2), folder, max_bytes)
    }

    pub fn run_with(&self, builder: LoaderBuilder, folder: &Path, max_bytes: u64) -> Loader {
        let builder = builder.cache_bytes(0).retries(3, Duration::from_millis(1));
        let loader = builder.disk_cache(DiskCache::new(folder, max_bytes)).build().unwrap();
        loader.mount_source(self.clone()).unwrap();
        loader
    }
}

impl Source for Host {
    fn name(&self) -> String {
        self.address.clone()
    }

    fn address(&self) -> Option<String> {
        Some(self.address.clone())
    }

    fn submit(&self, read: Read) {
        let mut state = self.state();
        if state.outage > 0 {
            state.outage -= 1;
            read.fail_for_now("no route to the host");
        } else if state.forbidden {
            read.fail("403 Forbidden");
        } else if state.holds && state.is_payload(&read.range()) {
            state.held.push(read);
        } else {
            state.serve(read);
        }
        self.shared.1.notify_all();
    }

    fn cancel(&self, id: ReadId) {
        self.state().held.retain(|read| read.id() != id);
        self.shared.1.notify_all();
    }

    fn max_joined_bytes(&self) -> u64 {
        self.joined_bytes
    }
}

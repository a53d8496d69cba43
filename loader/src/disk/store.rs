//! A cache's entries as one process sees them: read on the caller's thread, written behind it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::Files;
use super::key::Key;
use super::stats::Counts;
use super::tally::LEAST_UNIT_BYTES;
use super::turn::{self, Turn, Victims};
use crate::{Error, ErrorKind};

/// With this much waiting to be written, loads wait for the disk.
const CROWDED_BYTES: u64 = 16 << 20;
/// They stop waiting for a writer that has not got on for this long.
const STALL: Duration = Duration::from_secs(1);
/// With this much waiting, more is not kept.
const FULL_BYTES: u64 = 64 << 20;
/// Entries written in one turn at the lock.
const TURN_ENTRIES: usize = 64;
/// Marks of use that may wait for the writer. More are dropped.
const MOST_TOUCHES: usize = 1 << 16;
/// How long nothing is written after a failure.
const REST: Duration = Duration::from_secs(30);

pub(super) struct Store {
    pub folder: PathBuf,
    pub max_bytes: u64,
    pub counts: Counts,
    pub warning: OnceLock<Error>,
    /// The headers that this process has replaced by a newer version's.
    pub updated: Mutex<FxHashSet<Key>>,
    files: Files,
    unit_bytes: AtomicU64,
    backlog: Mutex<Backlog>,
    stepped: Condvar,
    spared: Mutex<Spared>,
    /// Only the writer uses it.
    victims: Mutex<Victims>,
}

#[derive(Default)]
struct Backlog {
    writes: VecDeque<Write>,
    /// What those and the writer have, so that it is found before it reaches the disk.
    unwritten: FxHashMap<Key, Arc<[u8]>>,
    bytes: u64,
    touches: FxHashSet<Key>,
    /// A turn is wanted even with nothing to write.
    tidy: bool,
    /// When the writer began or last got on; `None` while there is none.
    last_step: Option<Instant>,
    failure: Option<(Instant, Error)>,
}

struct Write {
    key: Key,
    bytes: Arc<[u8]>,
}

/// Entries that this process does not evict.
#[derive(Default)]
struct Spared {
    keys: FxHashSet<Key>,
    bytes: u64,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Backlog {
    fn resting(&self) -> Option<&Error> {
        self.failure.as_ref().filter(|(when, _)| when.elapsed() < REST).map(|(_, error)| error)
    }

    fn forget(&mut self, write: &Write) {
        self.bytes -= write.weight();
        if self.unwritten.get(&write.key).is_some_and(|last| Arc::ptr_eq(last, &write.bytes)) {
            self.unwritten.remove(&write.key);
        }
    }
}

impl Write {
    /// With its bookkeeping, so that tiny entries are bounded too.
    fn weight(&self) -> u64 {
        self.bytes.len() as u64 + 256
    }
}

impl Store {
    pub fn new(folder: &Path, max_bytes: u64) -> Store {
        Store {
            folder: folder.into(),
            max_bytes,
            counts: Counts::default(),
            warning: OnceLock::new(),
            updated: Mutex::default(),
            files: Files::new(folder),
            unit_bytes: AtomicU64::new(LEAST_UNIT_BYTES),
            backlog: Mutex::default(),
            stepped: Condvar::new(),
            spared: Mutex::default(),
            victims: Mutex::default(),
        }
    }

    /// Reads an entry of `len` bytes. One that is not intact is a miss, which the next
    /// [`put`](Self::put) mends.
    pub fn get(
        &self,
        key: Key,
        len: usize,
        is_intact: impl FnOnce(&[u8]) -> bool,
    ) -> Option<Vec<u8>> {
        let unwritten = lock(&self.backlog).unwritten.get(&key).cloned();
        let bytes = unwritten.map(|bytes| bytes.to_vec()).or_else(|| self.files.read(key, len))?;
        let intact = bytes.len() == len && is_intact(&bytes);
        self.counts.damaged.fetch_add(u64::from(!intact), Relaxed);
        intact.then_some(bytes)
    }

    /// Whether an entry is on the disk, going by its size.
    pub fn has(&self, key: Key, len: usize) -> bool {
        self.files.has(key, len)
    }

    /// Has checked bytes written. It waits for a disk that is far behind, unless that has stalled.
    pub fn put(self: &Arc<Store>, key: Key, bytes: &[u8]) {
        let write = Write { key, bytes: bytes.into() };
        let mut backlog = lock(&self.backlog);
        while backlog.bytes >= CROWDED_BYTES
            && let Some(left) = backlog.last_step.and_then(|at| STALL.checked_sub(at.elapsed()))
        {
            backlog =
                self.stepped.wait_timeout(backlog, left).unwrap_or_else(PoisonError::into_inner).0;
        }
        if backlog.resting().is_none() && backlog.bytes < FULL_BYTES {
            backlog.bytes += write.weight();
            backlog.unwritten.insert(key, write.bytes.clone());
            backlog.writes.push_back(write);
            self.call_writer(backlog);
        }
    }

    /// Whether a download should let the disk catch up, so that loads never have to.
    pub fn is_behind(&self) -> bool {
        lock(&self.backlog).bytes >= CROWDED_BYTES / 2
    }

    /// Waits for an entry and all before it to leave the backlog. Returns whether they have.
    pub fn wait_for(&self, key: Key, timeout: Duration) -> bool {
        self.wait_until(timeout, |backlog| !backlog.unwritten.contains_key(&key))
    }

    /// Why nothing is written at present.
    pub fn failure(&self) -> Option<Error> {
        lock(&self.backlog).resting().cloned()
    }

    /// Has entries marked as used, if they are there.
    pub fn touch(self: &Arc<Store>, keys: impl Iterator<Item = Key>) {
        let mut backlog = lock(&self.backlog);
        if backlog.resting().is_none() {
            let room = MOST_TOUCHES - backlog.touches.len();
            backlog.touches.extend(keys.take(room));
            self.call_writer(backlog);
        }
    }

    /// Has leftovers swept and the bound enforced, and tries a disk that has failed again.
    pub fn tidy(self: &Arc<Store>) {
        let mut backlog = lock(&self.backlog);
        (backlog.tidy, backlog.failure) = (true, None);
        self.call_writer(backlog);
    }

    /// Keeps this process from evicting an entry, unless a quarter of the cache is spared already.
    pub fn spare(&self, key: Key, len: usize) {
        let cost = turn::cost(len as u64, self.unit_bytes());
        let mut spared = lock(&self.spared);
        if spared.bytes + cost <= self.max_bytes / 4 && spared.keys.insert(key) {
            spared.bytes += cost;
        }
    }

    /// Lets everything be evicted again.
    pub fn spare_nothing(&self) {
        *lock(&self.spared) = Spared::default();
    }

    /// What a small file occupies, as far as is known yet.
    pub fn unit_bytes(&self) -> u64 {
        self.unit_bytes.load(Relaxed)
    }

    /// Waits until nothing is left to write, and returns false if `timeout` passes first.
    pub fn flush(&self, timeout: Duration) -> bool {
        self.wait_until(timeout, |backlog| backlog.last_step.is_none())
    }

    fn wait_until(&self, timeout: Duration, done: impl Fn(&Backlog) -> bool) -> bool {
        let waited =
            self.stepped.wait_timeout_while(lock(&self.backlog), timeout, |all| !done(all));
        done(&waited.unwrap_or_else(PoisonError::into_inner).0)
    }

    /// The writer is a thread that lives while it has work.
    fn call_writer(self: &Arc<Store>, mut backlog: MutexGuard<'_, Backlog>) {
        if backlog.last_step.is_some() {
            return;
        }
        backlog.last_step = Some(Instant::now());
        drop(backlog);
        let store = self.clone();
        let builder = thread::Builder::new().name("farfield-disk".into());
        if let Err(cause) = builder.spawn(move || store.work()) {
            self.fail(cause);
            lock(&self.backlog).last_step = None;
            self.stepped.notify_all();
        }
    }

    fn work(&self) {
        let mut backlog = lock(&self.backlog);
        while backlog.tidy || !backlog.writes.is_empty() || !backlog.touches.is_empty() {
            let count = backlog.writes.len().min(TURN_ENTRIES);
            let writes: Vec<_> = backlog.writes.drain(..count).collect();
            let touches = std::mem::take(&mut backlog.touches);
            let takes_turn = std::mem::take(&mut backlog.tidy) || count > 0;
            drop(backlog);
            touches.into_iter().for_each(|key| self.files.touch(key));
            if takes_turn && let Err(cause) = self.take_turn(&writes) {
                self.fail(cause);
            }
            backlog = lock(&self.backlog);
            writes.iter().for_each(|write| backlog.forget(write));
            backlog.last_step = Some(Instant::now());
            self.stepped.notify_all();
        }
        backlog.last_step = None;
        self.stepped.notify_all();
    }

    fn take_turn(&self, writes: &[Write]) -> io::Result<()> {
        let (mut victims, is_spared) =
            (lock(&self.victims), |key| lock(&self.spared).keys.contains(&key));
        let mut turn = Turn::begin(&self.files, self.max_bytes, &mut victims, &is_spared)?;
        let written = writes.iter().try_for_each(|write| -> io::Result<()> {
            if turn.write(write.key, &write.bytes)? {
                self.counts.written_bytes.fetch_add(write.bytes.len() as u64, Relaxed);
            }
            Ok(())
        });
        self.unit_bytes.store(turn.unit_bytes, Relaxed);
        self.counts.used_bytes.store(turn.used_bytes(), Relaxed);
        self.counts.evictions.fetch_add(turn.evictions, Relaxed);
        written.and_then(|()| turn.end())
    }

    /// Drops what waits to be written, and warns the first time.
    fn fail(&self, cause: io::Error) {
        let error = Error::caused(ErrorKind::Io, "cannot write to the disk cache", cause.into())
            .in_file(self.folder.display());
        let mut backlog = lock(&self.backlog);
        backlog.failure = Some((Instant::now(), error.clone()));
        std::mem::take(&mut backlog.writes).iter().for_each(|write| backlog.forget(write));
        drop(backlog);
        if self.warning.set(error.clone()).is_ok() {
            tracing::warn!("{error}; loading goes on without it");
        }
    }
}

//! The lock that writers take turns at, and the count of bytes that it guards.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::codec::hash64;
use crate::platform;

/// How long a writer waits for another process, which may have been stopped in its turn.
const PATIENCE: Duration = Duration::from_secs(10);
const NAP: Duration = Duration::from_millis(1);
/// Stands for the count while files are changed, so that a kill leaves a sign.
const UNKNOWN: u64 = u64::MAX;
/// The least that a file is taken to occupy.
pub(super) const LEAST_UNIT_BYTES: u64 = 4096;

/// Held by one writer at a time, among all processes. The system releases a dead one's.
pub(super) struct Tally(File);

impl Tally {
    pub fn lock(root: &Path) -> io::Result<Tally> {
        let deadline = Instant::now() + PATIENCE;
        // A writer holds this while it waits, so a busy one cannot take turn after turn.
        let _queue = lock(root, "queue", deadline)?;
        lock(root, "tally", deadline)
    }

    /// The bytes that the entries occupy, if the last writer ended well. Until [`end`](Self::end),
    /// the next one will find no count.
    pub fn begin(&mut self) -> io::Result<Option<u64>> {
        let mut words = [[0; 8]; 2];
        let read = self.0.read_exact(words.as_flattened_mut());
        let [count, checksum] = words.map(u64::from_le_bytes);
        self.end(UNKNOWN)?;
        Ok((read.is_ok() && checksum == hash64(&words[0]) && count != UNKNOWN).then_some(count))
    }

    pub fn end(&mut self, count: u64) -> io::Result<()> {
        let count = count.to_le_bytes();
        self.0.rewind()?;
        self.0.write_all([count, hash64(&count).to_le_bytes()].as_flattened())
    }

    /// What a small file occupies on this disk, going by its own.
    pub fn unit_bytes(&self) -> io::Result<u64> {
        Ok(platform::occupied_bytes(&self.0.metadata()?).clamp(LEAST_UNIT_BYTES, 1 << 20))
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the file.
        _ = self.0.unlock();
    }
}

/// The file is opened afresh each time, since the user may delete the cache at any moment.
fn lock(root: &Path, name: &str, deadline: Instant) -> io::Result<Tally> {
    let path = root.join(name);
    let open = || File::options().read(true).write(true).create(true).truncate(false).open(&path);
    let file = open().or_else(|_| fs::create_dir_all(root).and_then(|()| open()))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Tally(file)),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(NAP),
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::new(
                    io::ErrorKind::TimedOut,
                    "another process keeps it locked",
                ));
            }
        }
    }
}

//! Compressed payloads by their hash, and the results of steps by their key.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use farfield_loader::{Codec, Encoded, Limits};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use super::{Key, Log};
use crate::error::{CookError, CookErrorKind, Result};
use crate::report::Work;

/// Bytes in the store.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blob {
    pub hash: u128,
    length: usize,
}

impl Blob {
    pub fn len(&self) -> usize {
        self.length
    }
}

/// Payloads wait in a file, so memory does not grow with them. Any thread may call.
pub(crate) struct Payloads {
    log: Arc<Log>,
    codec: Codec,
    /// What errors name.
    output: PathBuf,
    /// The steps that this cook has met.
    counted: Mutex<FxHashSet<Key>>,
    steps_run: AtomicU64,
    steps_reused: AtomicU64,
    compressed: AtomicU64,
}

impl Payloads {
    pub fn new(log: Arc<Log>, codec: Codec, output: &Path) -> Self {
        let [steps_run, steps_reused, compressed] = Default::default();
        let (output, counted) = (output.into(), Mutex::default());
        Self { log, codec, output, counted, steps_run, steps_reused, compressed }
    }

    /// Compresses `bytes`, unless they are here already.
    pub fn put(&self, bytes: &[u8]) -> Result<Blob> {
        let blob = Blob { hash: xxh3_128(bytes), length: bytes.len() };
        if !self.log.keep(blob.hash) {
            // Another thread may be compressing the same bytes. Only the first to finish counts.
            let added = self.log.append_new(blob.hash, &encode(bytes, self.codec)?);
            let added = added.map_err(|error| self.failure("write", error))?;
            self.compressed.fetch_add(added.into(), Ordering::Relaxed);
        }
        Ok(blob)
    }

    pub fn read(&self, blob: Blob) -> Result<Vec<u8>> {
        self.encoded(blob)?.decode().map_err(CookError::archive)
    }

    /// As it is to be stored in the archive.
    pub fn encoded(&self, blob: Blob) -> Result<Encoded> {
        self.load(blob.hash).filter(|encoded| encoded.hash() == blob.hash).ok_or_else(|| {
            self.log.report_damage();
            self.failure("read back what was written", "it is damaged")
        })
    }

    /// The payload that `step` makes. It runs only if no result is known for `key`.
    pub fn memo(&self, key: Key, step: impl FnOnce() -> Result<Vec<u8>>) -> Result<Blob> {
        let (blobs, ()) = self.memo_with(key, || Ok((vec![self.put(&step()?)?], ())))?;
        Ok(blobs[0])
    }

    /// As [`memo`](Self::memo), for a step that puts any number of payloads and tells some facts.
    pub fn memo_with<T: Serialize + DeserializeOwned>(
        &self,
        key: Key,
        step: impl FnOnce() -> Result<(Vec<Blob>, T)>,
    ) -> Result<(Vec<Blob>, T)> {
        if let Some(result) = self.recall(key) {
            self.count(key, &self.steps_reused);
            return Ok(result);
        }
        let (blobs, facts) = step()?;
        self.count(key, &self.steps_run);
        let rows: Vec<_> = blobs.iter().map(|blob| (blob.hash, blob.length)).collect();
        let record = postcard::to_allocvec(&(rows, &facts)).map_err(CookError::archive)?;
        let record = encode(&record, Codec::None)?;
        self.log.append(key.0, &record).map_err(|error| self.failure("write", error))?;
        Ok((blobs, facts))
    }

    /// A step counts once, so a result from earlier in this cook does not pass for a cached one.
    fn count(&self, step: Key, total: &AtomicU64) {
        let is_new = self.counted.lock().unwrap_or_else(PoisonError::into_inner).insert(step);
        total.fetch_add(is_new.into(), Ordering::Relaxed);
    }

    fn recall<T: DeserializeOwned>(&self, key: Key) -> Option<(Vec<Blob>, T)> {
        let record = self.log.keep(key.0).then(|| self.load(key.0))??.decode().ok()?;
        let (rows, facts): (Vec<(u128, usize)>, T) = postcard::from_bytes(&record).ok()?;
        let blob = |(hash, length)| self.log.keep(hash).then_some(Blob { hash, length });
        Some((rows.into_iter().map(blob).collect::<Option<_>>()?, facts))
    }

    fn load(&self, key: u128) -> Option<Encoded> {
        // A step may keep more than a package may hold.
        let limits = Limits::default().max_package_bytes(u64::MAX);
        Encoded::from_bytes(self.log.read(key).ok()?, &limits).ok()
    }

    fn failure(&self, doing: &str, cause: impl Display) -> CookError {
        CookError::new(CookErrorKind::Io, format_args!("cannot {doing} in its folder: {cause}"))
            .in_file(&self.output)
    }

    /// Fails if anything that was read could not be trusted, whatever became of that error.
    pub fn check(&self) -> Result<()> {
        self.log.fault().map_or(Ok(()), |fault| Err(self.failure("keep assets", fault)))
    }

    pub fn work(&self) -> Work {
        let [steps_run, steps_reused, compressed] =
            [&self.steps_run, &self.steps_reused, &self.compressed]
                .map(|count| count.load(Ordering::Relaxed));
        Work { steps_run, steps_reused, compressed }
    }
}

fn encode(bytes: &[u8], codec: Codec) -> Result<Vec<u8>> {
    Ok(Encoded::new(bytes, codec).map_err(CookError::archive)?.into_bytes())
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn bytes_that_many_threads_put_at_once_are_kept_and_counted_once() {
        let bytes = Vec::from_iter((0..1u32 << 18).flat_map(|n| n.wrapping_mul(n).to_le_bytes()));
        let kept = |threads| {
            let file = tempfile::tempfile().unwrap();
            let log = Log::open(file.try_clone().unwrap(), 0).unwrap();
            let store = Payloads::new(Arc::new(log), Codec::Lz4, Path::new("out.pack"));
            let start = Barrier::new(threads);
            std::thread::scope(|scope| {
                for _ in 0..threads {
                    scope.spawn(|| (start.wait(), store.put(&bytes).unwrap()));
                }
            });
            (store.work().compressed, file.metadata().unwrap().len())
        };
        assert_eq!(kept(8), (1, kept(1).1));
    }
}

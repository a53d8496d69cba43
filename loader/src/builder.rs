use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::clock::SystemClock;
use crate::decoder::Decoders;
use crate::inbox::Signal;
use crate::{Allocator, BoxError, Clock, Decoding, DiskCache, Error, Kind, Limits, Loader};

/// The settings of a [`Loader`].
#[derive(Clone)]
#[must_use]
pub struct LoaderBuilder {
    pub(crate) workers: Option<usize>,
    pub(crate) workers_give_way: bool,
    pub(crate) cache_bytes: u64,
    pub(crate) pool_bytes: u64,
    pub(crate) retries: u32,
    pub(crate) first_retry: Duration,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) limits: Limits,
    pub(crate) decoders: Decoders,
    pub(crate) allocator: Option<Arc<dyn Allocator>>,
    pub(crate) signal: Option<Signal>,
    #[cfg(feature = "remote")]
    pub(crate) remote: crate::RemoteOptions,
    pub(crate) disk_cache: Option<DiskCache>,
}

impl Default for LoaderBuilder {
    fn default() -> LoaderBuilder {
        LoaderBuilder {
            workers: None,
            workers_give_way: false,
            cache_bytes: 64 << 20,
            pool_bytes: 8 << 20,
            retries: 4,
            first_retry: Duration::from_millis(50),
            clock: Arc::new(SystemClock(Instant::now())),
            limits: Limits::default(),
            decoders: Decoders::default(),
            allocator: None,
            signal: None,
            #[cfg(feature = "remote")]
            remote: Default::default(),
            disk_cache: None,
        }
    }
}

impl LoaderBuilder {
    /// The number of worker threads. The default is half the cores, at least 2 and at most 8.
    /// With 0, call [`Loader::run_job`] from threads of your own.
    pub fn workers(self, workers: usize) -> LoaderBuilder {
        LoaderBuilder { workers: Some(workers), ..self }
    }

    /// Runs the workers at a lower priority than the thread that builds the loader, and in short
    /// turns, so that they do not keep its core in the middle of a frame. They then get about a
    /// tenth of a core that another thread keeps busy, as does any thread that a decoder or a job
    /// starts. It is off by default, and has an effect on Linux only.
    pub fn workers_give_way(self, workers_give_way: bool) -> LoaderBuilder {
        LoaderBuilder { workers_give_way, ..self }
    }

    /// How much is kept of packages that nobody holds; the least recently held go first. The
    /// default is 64 MiB.
    pub fn cache_bytes(self, cache_bytes: u64) -> LoaderBuilder {
        LoaderBuilder { cache_bytes, ..self }
    }

    /// How much freed memory is kept for later reads, and four times that while many are queued.
    /// The rest goes back to the system. The default is 8 MiB.
    pub fn pool_bytes(self, pool_bytes: u64) -> LoaderBuilder {
        LoaderBuilder { pool_bytes, ..self }
    }

    /// How often a read is retried after a passing error, and the first delay. Each delay is twice
    /// the last, up to 30 s, with up to a quarter added as jitter. The default is 4 times, from 50 ms.
    pub fn retries(self, retries: u32, first_delay: Duration) -> LoaderBuilder {
        LoaderBuilder { retries, first_retry: first_delay, ..self }
    }

    /// Keeps on the disk what is read from an address, or from any [`Source`](crate::Source) that
    /// has one. Files and folders are not cached. There is none by default.
    pub fn disk_cache(self, cache: DiskCache) -> LoaderBuilder {
        LoaderBuilder { disk_cache: Some(cache), ..self }
    }

    /// How [`Loader::mount`] reaches addresses.
    #[cfg(feature = "remote")]
    pub fn remote(self, remote: crate::RemoteOptions) -> LoaderBuilder {
        LoaderBuilder { remote, ..self }
    }

    /// The clock of timeouts and retries.
    pub fn clock(self, clock: Arc<dyn Clock>) -> LoaderBuilder {
        LoaderBuilder { clock, ..self }
    }

    /// The most that is accepted from a file.
    pub fn limits(self, limits: Limits) -> LoaderBuilder {
        LoaderBuilder { limits, ..self }
    }

    /// Takes all payload and staging memory from `allocator`. Nothing is pooled then.
    pub fn allocator(self, allocator: impl Allocator) -> LoaderBuilder {
        LoaderBuilder { allocator: Some(Arc::new(allocator)), ..self }
    }

    /// Calls `signal` when there is work for one more thread, for a job system of your own. It
    /// should schedule a job that calls [`Loader::run_job`] until that returns `false`. It is called
    /// on any thread, under no lock, and also when [`Loader::next_retry`] moves closer.
    pub fn on_work(self, signal: impl Fn() + Send + Sync + 'static) -> LoaderBuilder {
        LoaderBuilder { signal: Some(Arc::new(signal)), ..self }
    }

    /// Decodes every package of `kind` on a worker, once however many ask for it. The value is
    /// cached with the bytes, and read with [`Package::decoded`](crate::Package::decoded). An error
    /// or a panic fails that load alone. The ledger counts only the bytes.
    pub fn decoder<T: Any + Send + Sync>(
        self,
        kind: Kind,
        decode: impl Fn(&Decoding<'_>) -> Result<T, BoxError> + Send + Sync + 'static,
    ) -> LoaderBuilder {
        self.weighed_decoder(kind, decode, |_| 0)
    }

    /// Like [`decoder`](Self::decoder), and the ledger and the cache also count the bytes that
    /// `weigh` says the value takes.
    pub fn weighed_decoder<T: Any + Send + Sync>(
        mut self,
        kind: Kind,
        decode: impl Fn(&Decoding<'_>) -> Result<T, BoxError> + Send + Sync + 'static,
        weigh: impl Fn(&T) -> u64 + Send + Sync + 'static,
    ) -> LoaderBuilder {
        self.decoders.insert(
            kind,
            Arc::new(move |input| {
                let value = decode(input)?;
                let weight = weigh(&value);
                Ok((Box::new(value), weight))
            }),
        );
        self
    }

    /// Starts the workers. Fails if the system refuses a thread.
    pub fn build(self) -> Result<Loader, Error> {
        Loader::start(self)
    }
}

impl fmt::Debug for LoaderBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("LoaderBuilder");
        fields
            .field("workers", &self.workers)
            .field("cache_bytes", &self.cache_bytes)
            .finish_non_exhaustive()
    }
}

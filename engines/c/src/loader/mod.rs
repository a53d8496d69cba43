//! The loader, alone or under a runtime: making one, its jobs and its counts.

mod allocator;
mod decoders;
mod mounts;
mod package;
mod remote;
mod source;
mod tickets;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::Duration;

use farfield::loader::{Loader, LoaderBuilder, MountId};

pub use self::allocator::*;
pub use self::decoders::*;
pub use self::mounts::*;
pub use self::package::*;
pub use self::remote::*;
pub use self::source::*;
pub use self::tickets::*;
use crate::abi::*;
use crate::limits::farfield_limits_desc;

/// Turns names into bytes, from whatever is mounted on it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_loader {
    /// Opaque. Zero is no loader.
    pub id: u64,
}

/// A loader's settings.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_loader_desc {
    /// `sizeof(farfield_loader_desc)`.
    pub size: usize,
    /// How many threads it starts, up to 1,024; by default half the cores, from 2 to 8. With
    /// `FARFIELD_NONE` you call `farfield_loader_run_job`, and a call that waits runs jobs too.
    pub workers: i32,
    /// How often a read is tried again after a fault that may pass, or `FARFIELD_NONE`; by
    /// default 4 times.
    pub retries: i32,
    /// The first delay before that, which doubles each time; by default 0.05.
    pub retry_seconds: f64,
    /// How much is kept of packages that nobody holds, or `FARFIELD_NONE`; by default 64 MiB.
    pub cache_bytes: i64,
    /// How much freed memory is kept for later reads, or `FARFIELD_NONE`; by default 8 MiB.
    pub pool_bytes: i64,
    /// Handed back to `on_work`.
    pub user: *mut c_void,
    /// Says that there is work for one more thread, or that the next retry is sooner. Schedule a
    /// job that calls `farfield_loader_run_job` until none ran. It is called on any thread.
    pub on_work: Option<unsafe extern "C" fn(user: *mut c_void)>,
    /// Where packages' memory comes from; by default the system.
    pub allocator: *const farfield_allocator_desc,
    /// A decoder for each of some kinds.
    pub decoders: *const farfield_decoder_desc,
    /// How many decoders there are.
    pub decoder_count: usize,
    /// The limits on packages.
    pub limits: *const farfield_limits_desc,
    /// How addresses are reached, and their disk cache.
    pub remote: *const farfield_remote_desc,
}

sized!(farfield_loader_desc, remote);

/// More workers than this are a field that was never set.
const MOST_WORKERS: usize = 1024;

/// The calls that wait for a loader, and so may run its jobs, with no handle to it.
#[derive(Clone, Default)]
pub(crate) struct Waits(Arc<RwLock<()>>);

impl Waits {
    pub(crate) fn during<T>(&self, wait: impl FnOnce() -> T) -> T {
        let _waiting = self.0.read().unwrap_or_else(PoisonError::into_inner);
        wait()
    }

    fn join(&self) {
        drop(self.0.write().unwrap_or_else(PoisonError::into_inner));
    }
}

/// A loader, with what all its handles share.
pub(crate) struct Hosted {
    pub(crate) loader: Loader,
    /// A runtime sets its spare limit, so it can serve only one.
    pub(crate) in_runtime: AtomicBool,
    pub(crate) waits: Waits,
    mounts: Mutex<BTreeMap<u64, MountId>>,
    secrets: Secrets,
}

impl Hosted {
    pub(crate) unsafe fn start(desc: &farfield_loader_desc) -> Result<Arc<Self>, Failure> {
        let workers = count_setting(desc.workers.into(), "workers")?;
        if workers > Some(MOST_WORKERS) {
            return Err(Failure::invalid(format_args!("`workers` cannot be {}", desc.workers)));
        }
        let retries = count_setting(desc.retries.into(), "retries")?;
        let delay = time_setting(desc.retry_seconds, "retry_seconds")?;
        let user = User(desc.user);
        let mut builder = Loader::builder()
            .limits(descriptor(desc.limits)?.of_packages()?)
            .retries(retries.unwrap_or(4), delay.unwrap_or(Duration::from_millis(50)))
            .given(workers, LoaderBuilder::workers)
            .given(count_setting(desc.cache_bytes, "cache_bytes")?, LoaderBuilder::cache_bytes)
            .given(count_setting(desc.pool_bytes, "pool_bytes")?, LoaderBuilder::pool_bytes)
            .given(desc.on_work, |builder, on_work| {
                builder.on_work(move || call_host(|| on_work(user.get())))
            });
        for decoder in descriptors(desc.decoders, desc.decoder_count, "decoders")? {
            builder = decoder.add_to(builder)?;
        }
        let remote = Remote::of(desc.remote)?;
        let builder = remote.add_to(builder);
        let allocator = HostAllocator::of(desc.allocator)?;
        let loader = builder.given(allocator.clone(), LoaderBuilder::allocator).build()?;
        allocator.iter().for_each(HostAllocator::adopt);
        let (in_runtime, waits, mounts) = Default::default();
        Ok(Arc::new(Self { loader, in_runtime, waits, mounts, secrets: remote.into_secrets() }))
    }

    /// Once the call that made it can no longer fail.
    pub(crate) fn adopt(&self) {
        self.secrets.adopt();
    }
}

/// The host frees what its callbacks use as soon as this returns.
impl Drop for Hosted {
    fn drop(&mut self) {
        self.loader.shut_down();
        self.waits.join();
    }
}

/// Calls share the lock, and destroying takes it, so that no call outlives the handle.
static LOADERS: Registry<RwLock<Option<Arc<Hosted>>>> = Registry::new("loader");

impl farfield_loader {
    pub(crate) fn to(hosted: Arc<Hosted>) -> Self {
        Self { id: LOADERS.insert(RwLock::new(Some(hosted))) }
    }

    /// It never waits, so a callback may use the loader that runs it.
    pub(crate) fn with<T>(
        self,
        body: impl FnOnce(&Arc<Hosted>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let entry = LOADERS.get(self.id)?;
        let locked = entry.try_read().ok();
        body(locked.as_deref().and_then(Option::as_ref).ok_or_else(|| stale("loader", self.id))?)
    }
}

/// Makes a loader with nothing mounted, and starts its workers. Destroy it when you are done.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_create(
    desc: *const farfield_loader_desc,
    out_loader: *mut farfield_loader,
) -> farfield_status {
    guard(|| {
        let out = output(out_loader, "out_loader")?;
        let hosted = Hosted::start(&descriptor(desc)?)?;
        hosted.adopt();
        *out = farfield_loader::to(hosted);
        Ok(())
    })
}

/// Ends a handle, once the calls on it have returned. The loader ends with the last of its handles
/// and its runtime: open loads fail, and the call waits for the jobs that are running. After that,
/// a callback comes only as you end a read or release a ticket or bytes, or from the network.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_loader_destroy(loader: farfield_loader) -> farfield_status {
    guard(|| {
        outside_callbacks("destroying a loader")?;
        let entry = LOADERS.remove(loader.id)?;
        let hosted = entry.write().unwrap_or_else(PoisonError::into_inner).take();
        drop(hosted);
        Ok(())
    })
}

/// Does one piece of work on this thread: some look-ups, one read with its checks, or one decoder,
/// preparer or generator. `out_ran` is false if there was none.
///
/// Threads: any, and several at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_run_job(
    loader: farfield_loader,
    out_ran: *mut bool,
) -> farfield_status {
    guard(|| {
        let out = output(out_ran, "out_ran")?;
        *out = loader.with(|hosted| Ok(hosted.loader.run_job()))?;
        Ok(())
    })
}

/// How long until a read is due to be tried again, or `INFINITY`. With no workers, run a job then.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_next_retry(
    loader: farfield_loader,
    out_seconds: *mut f64,
) -> farfield_status {
    guard(|| {
        let out = output(out_seconds, "out_seconds")?;
        let wait = |loader: &Loader| Some(loader.next_retry()?.saturating_sub(loader.now()));
        let wait = loader.with(|hosted| Ok(wait(&hosted.loader)))?;
        *out = wait.map_or(f64::INFINITY, |wait| wait.as_secs_f64());
        Ok(())
    })
}

/// Changes how much is kept of packages that nobody holds.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_loader_set_cache_bytes(
    loader: farfield_loader,
    bytes: u64,
) -> farfield_status {
    guard(|| {
        loader.with(|hosted| {
            hosted.loader.set_cache_bytes(bytes);
            Ok(())
        })
    })
}

/// What a loader has done, and where its memory is.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_loader_stats {
    /// Set it to `sizeof(farfield_loader_stats)`.
    pub size: usize,
    /// Its worker threads.
    pub workers: u64,
    /// Requests that a job has picked up.
    pub requests: u64,
    /// Those that succeeded.
    pub ready: u64,
    /// Those that failed.
    pub failed: u64,
    /// Those that were cancelled.
    pub cancelled: u64,
    /// Wanted packages that were in memory already.
    pub cache_hits: u64,
    /// Packages dropped from the cache.
    pub evictions: u64,
    /// Reads of packages that were started.
    pub reads: u64,
    /// Reads that were started again.
    pub retries: u64,
    /// Stored bytes of packages that arrived.
    pub bytes_read: u64,
    /// Bytes of headers and indices that arrived.
    pub index_bytes_read: u64,
    /// Packages that are being read or decoded.
    pub loading_bytes: u64,
    /// Packages that something holds.
    pub held_bytes: u64,
    /// Packages that nothing holds.
    pub cached_bytes: u64,
    /// Scratch for reads, and free memory kept for the next.
    pub buffer_bytes: u64,
}

sized!(farfield_loader_stats, buffer_bytes);

/// Its counts and sizes. Cheap enough for every frame.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_get_stats(
    loader: farfield_loader,
    out_stats: *mut farfield_loader_stats,
) -> farfield_status {
    guard(|| {
        let out = sized_output(out_stats, "out_stats")?;
        loader.with(|hosted| {
            let (counters, ledger) = (hosted.loader.counters(), hosted.loader.ledger());
            out.fill(farfield_loader_stats {
                size: 0,
                workers: hosted.loader.workers() as u64,
                requests: counters.requests(),
                ready: counters.ready(),
                failed: counters.failed(),
                cancelled: counters.cancelled(),
                cache_hits: counters.cache_hits(),
                evictions: counters.evictions(),
                reads: counters.reads(),
                retries: counters.retries(),
                bytes_read: counters.bytes_read(),
                index_bytes_read: counters.index_bytes_read(),
                loading_bytes: ledger.in_flight_bytes() + ledger.decoding_bytes(),
                held_bytes: ledger.held_bytes(),
                cached_bytes: ledger.cached_bytes(),
                buffer_bytes: ledger.staging_bytes() + ledger.pooled_bytes(),
            });
            Ok(())
        })
    })
}

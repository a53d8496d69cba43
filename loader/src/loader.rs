use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use crate::edition::Origin;
use crate::inbox::Command;
use crate::mailbox::Mailbox;
use crate::mount::{Mount, Mounts};
use crate::runner::Runner;
use crate::scheduler::Retries;
use crate::source::folder::Folder;
use crate::sync::thread;
use crate::{
    Batch, Counters, DiskCache, Download, Entry, Error, FileSource, Ledger, Limits, LoaderBuilder,
    MountId, Queue, Request, Source, Ticket,
};

/// Turns names into bytes. Clones share one loader, and any thread may use it.
///
/// Only [`mount`](Self::mount) and [`run_job`](Self::run_job) do I/O on the calling thread. Dropping
/// the last clone fails every open request as cancelled, and does not wait for a stalled read.
#[derive(Clone)]
pub struct Loader(Arc<Owner>);

struct Owner {
    runner: Arc<Runner>,
    workers: usize,
    /// `None` once it has stopped.
    threads: crate::sync::Mutex<Option<Vec<thread::JoinHandle<()>>>>,
    limits: Limits,
    retries: Retries,
    disk_cache: Option<DiskCache>,
    next_mount: AtomicU32,
    #[cfg(feature = "remote")]
    remote: crate::RemoteOptions,
}

impl Owner {
    fn stop(&self, waits: bool) {
        let Some(threads) = self.threads.lock().take() else { return };
        // A worker that is inside a job ends by itself, once that returns.
        if self.runner.close() || (waits && !self.runner.is_inside()) {
            threads.into_iter().for_each(|thread| _ = thread.join());
        }
        self.disk_cache.as_ref().inspect(|cache| _ = cache.flush(crate::disk::CLOSING));
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.stop(false);
    }
}

impl Loader {
    /// The default settings, to change and then [build](LoaderBuilder::build).
    pub fn builder() -> LoaderBuilder {
        LoaderBuilder::default()
    }

    pub(crate) fn start(settings: LoaderBuilder) -> Result<Loader, Error> {
        let half_the_cores = || {
            std::thread::available_parallelism().map_or(2, |cores| (cores.get() / 2).clamp(2, 8))
        };
        let workers = settings.workers.unwrap_or_else(half_the_cores);
        let give_way = settings.workers_give_way;
        let limits = settings.limits.clone();
        let retries = Retries { count: settings.retries, first_delay: settings.first_retry };
        let disk_cache = settings.disk_cache.clone();
        #[cfg(feature = "remote")]
        let remote = settings.remote.clone();
        let runner = Arc::new(Runner::new(settings, workers));
        let owner = Owner {
            runner,
            workers,
            threads: crate::sync::Mutex::new(Some(Vec::new())),
            limits,
            retries,
            disk_cache,
            next_mount: AtomicU32::new(0),
            #[cfg(feature = "remote")]
            remote,
        };
        for index in 0..workers {
            let runner = owner.runner.clone();
            let thread =
                thread::Builder::new().name(format!("farfield-{index}")).spawn(move || {
                    if give_way {
                        crate::platform::turns::give_way();
                    }
                    runner.work();
                });
            let thread = thread.map_err(|cause| Error::io("start a worker thread", cause))?;
            owner.threads.lock().get_or_insert_default().push(thread);
        }
        Ok(Loader(Arc::new(owner)))
    }

    /// Ends it for all its clones: open and later requests fail as cancelled. Unlike dropping, it
    /// waits for the workers to finish their jobs, even a stalled read, so that none of them calls
    /// your code afterwards. From inside a job, or a second time, it waits for nothing.
    pub fn shut_down(&self) {
        self.0.stop(true);
    }

    /// Mounts an archive file, a folder or an address. A later mount overrides earlier ones by name.
    ///
    /// It reads the header alone; a missing, wrong or cut file fails here, as does a
    /// [patch](crate::ArchiveWriter::write_patch) whose base is not mounted. A folder's files are
    /// packages of [`Kind::FILE`](crate::Kind::FILE), named by their paths inside it, with `/`.
    ///
    /// An address starts with `https://`, `http://` or `s3://`, and needs the feature `remote`.
    /// Mounting one does no I/O, so those failures come when a request first looks in it.
    pub fn mount(&self, path: impl AsRef<Path>) -> Result<MountId, Error> {
        self.add(self.open(path.as_ref())?)
    }

    pub(crate) fn open(&self, path: &Path) -> Result<Mount, Error> {
        if crate::is_address(path) {
            #[cfg(not(feature = "remote"))]
            return Err(crate::address::needs_feature(path));
            #[cfg(feature = "remote")]
            {
                let source =
                    crate::remote::RemoteSource::new(&path.to_string_lossy(), &self.0.remote)?;
                return self.open_source(Arc::new(source));
            }
        }
        let (origin, limits) = (Origin::of(path), &self.0.limits);
        let mut mount = self.make(|id| {
            if path.is_dir() {
                return Ok(Mount::folder(
                    id,
                    path.display().to_string(),
                    Folder::open(path)?,
                    limits,
                ));
            }
            let (source, header) = FileSource::with_header(path, limits)?;
            Mount::archive(id, Arc::new(source), Some(header), limits)
        })?;
        mount.origin = origin;
        Ok(mount)
    }

    /// Mounts an address with options of its own, and never blocks.
    #[cfg(feature = "remote")]
    pub fn mount_remote(
        &self,
        address: &str,
        options: &crate::RemoteOptions,
    ) -> Result<MountId, Error> {
        self.mount_source(crate::remote::RemoteSource::new(address, options)?)
    }

    /// Mounts an archive behind a [`Source`], and never blocks. An archive in memory is checked
    /// here; any other is first read, and may fail, when a request looks in it.
    pub fn mount_source(&self, source: impl Source) -> Result<MountId, Error> {
        self.add(self.open_source(Arc::new(source))?)
    }

    pub(crate) fn open_source(&self, source: Arc<dyn Source>) -> Result<Mount, Error> {
        self.make(|id| Mount::archive(id, source, None, &self.0.limits))
    }

    fn make(&self, make: impl FnOnce(MountId) -> Result<Mount, Error>) -> Result<Mount, Error> {
        let id = MountId(self.0.next_mount.fetch_add(1, Ordering::Relaxed));
        Ok(make(id)?.cached(self.disk_cache(), self.0.retries))
    }

    pub(crate) fn mounts(&self) -> &crate::sync::Mutex<Mounts> {
        &self.0.runner.mounts
    }

    fn add(&self, mount: Mount) -> Result<MountId, Error> {
        let (id, mount) = (mount.id, Arc::new(mount));
        let mut mounts = self.0.runner.mounts.lock();
        mount.check_base(&mounts)?;
        *mounts = mounts.iter().cloned().chain([mount]).collect();
        Ok(id)
    }

    /// Takes a mount out of later lookups, and returns whether it was there. Its loaded packages
    /// stay valid, and loads that were already looked up go on.
    pub fn unmount(&self, id: MountId) -> bool {
        let mut mounts = self.0.runner.mounts.lock();
        let rest = mounts.iter().filter(|mount| mount.known_as() != id).cloned().collect();
        let old = std::mem::replace(&mut *mounts, rest);
        let removed = old.len() > mounts.len();
        drop(mounts);
        self.discard(old);
        removed
    }

    /// Starts a load.
    pub fn load(&self, request: impl Into<Request>) -> Ticket {
        Ticket::submit(&self.0.runner, request.into())
    }

    /// Starts many loads that are waited for together.
    pub fn load_batch<R: Into<Request>>(&self, requests: impl IntoIterator<Item = R>) -> Batch {
        let requests: Vec<R> = requests.into_iter().collect();
        Batch::submit(&self.0.runner, requests.into_iter().map(Into::into))
    }

    /// Starts to fetch packages, with their dependencies, to the [disk cache](DiskCache) alone, and
    /// with them all that loading them offline needs. It reads only while no load waits for the same
    /// archive, and needs no worker. Packages of local mounts cost nothing.
    ///
    /// It fails, before any payload is fetched, if they cannot all fit in the cache. `requests` is
    /// gone through on another thread; their priorities and preparers are ignored.
    pub fn download<R: Into<Request>>(
        &self,
        requests: impl IntoIterator<Item = R> + Send + 'static,
    ) -> Download {
        self.download_only(requests, |_| true)
    }

    /// Like [`download`](Self::download), but fetches only the packages that `keep` accepts. The
    /// others can be [described](Queue::describe) offline, and their dependencies are followed.
    pub fn download_only<R: Into<Request>>(
        &self,
        requests: impl IntoIterator<Item = R> + Send + 'static,
        keep: impl Fn(&Entry) -> bool + Send + 'static,
    ) -> Download {
        let (mounts, owner) = (self.0.runner.mounts.lock().clone(), Arc::downgrade(&self.0));
        let requests = move || requests.into_iter().map(Into::into).collect();
        Download::start(mounts, requests, keep, move || owner.strong_count() > 0)
    }

    /// The disk cache that it was built with.
    pub fn disk_cache(&self) -> Option<&DiskCache> {
        self.0.disk_cache.as_ref()
    }

    /// Makes a queue, for many requests whose results are polled.
    pub fn queue(&self) -> Queue {
        Queue { mailbox: Mailbox::new(&self.0.runner, 1) }
    }

    /// Does one piece of work on this thread, and returns `false` if there was none: a batch of
    /// lookups, one read with its checks, or one call of the user's code.
    pub fn run_job(&self) -> bool {
        self.0.runner.run_job()
    }

    /// When, on the loader's clock, a read is next due to be retried. A job system of your own must
    /// call [`run_job`](Self::run_job) then; workers wake by themselves.
    pub fn next_retry(&self) -> Option<Duration> {
        self.0.runner.inbox.status().next_retry
    }

    /// Drops a value on a worker.
    pub fn discard(&self, value: impl Send + 'static) {
        self.0.runner.inbox.post(Command::Discard(Box::new(value)));
    }

    /// The time on its clock.
    pub fn now(&self) -> Duration {
        self.0.runner.clock.now()
    }

    /// The number of its worker threads.
    pub fn workers(&self) -> usize {
        self.0.workers
    }

    /// Its memory now. Cheap enough for every frame.
    pub fn ledger(&self) -> Ledger {
        self.0.runner.memory.books.lock().ledger()
    }

    /// What it has done so far.
    pub fn counters(&self) -> Counters {
        self.0.runner.inbox.status().counters
    }

    /// Bounds [`Ledger::spare_bytes`]; at first there is no bound. The pool and the cache give way at
    /// once, and a worker frees them. Then reads wait, but one block's read may always start.
    ///
    /// It makes no system call unless a worker has something to do.
    pub fn set_spare_limit(&self, bytes: u64) {
        let mut books = self.0.runner.memory.books.lock();
        let old = std::mem::replace(&mut books.spare_limit, bytes);
        let lowered = bytes < old && (books.cache_is_over() || books.pool_excess(false) > 0);
        let due = lowered || (bytes > old && books.starved);
        drop(books);
        if due {
            self.0.runner.inbox.wake();
        }
    }

    /// Whether a worker has picked up every request, cancel and other call made so far. Until then
    /// the [ledger](Self::ledger) does not show them.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn has_heard_all(&self) -> bool {
        !self.0.runner.inbox.is_called()
    }

    /// Changes how much is kept of packages that nobody holds.
    pub fn set_cache_bytes(&self, bytes: u64) {
        let mut books = self.0.runner.memory.books.lock();
        books.cache_limit = bytes;
        let due = books.cache_is_over() || books.pool_excess(false) > 0;
        drop(books);
        if due {
            self.0.runner.inbox.wake();
        }
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("workers", &self.workers())
            .field("ledger", &self.ledger())
            .finish()
    }
}

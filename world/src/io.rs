//! The runtime's line to the loader: what is outstanding, and whom each result is for.

use std::any::Any;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use farfield_loader::{BoxError, Completion, Loader, Output, Pending, Priority, Queue, Request};
use farfield_streaming::LevelId;
use rustc_hash::FxHashMap;
use slotmap::{Key, KeyData, SlotMap};

use crate::error::{Error, ErrorKind};
use crate::handle::WorldId;
use crate::residency::{AssetKey, ClaimKey};

slotmap::new_key_type! {
    /// Work that the loader has not finished.
    pub(crate) struct JobKey;
}

/// Completions taken from the loader at a time.
const POLL_BATCH: usize = 64;

/// Whom a result is for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Route {
    Listing(ClaimKey),
    Asset(AssetKey),
    Level(WorldId, LevelId),
    Restore(WorldId, ClaimKey),
    /// Whoever comes to [take](Io::take) it.
    Kept,
    /// Whoever polls, or no one: a map being read, a save being written.
    Caller,
}

struct Job {
    route: Route,
    pending: Pending,
}

/// Makes a value that can be sent one that can be shared too, by lending it only exclusively. An
/// engine can then keep a runtime among its shared resources, whatever its preparers make.
#[derive(Default)]
pub(crate) struct Exclusive<T>(Mutex<T>);

impl<T> Exclusive<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    fn into_inner(self) -> T {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Io {
    loader: Loader,
    queue: Queue,
    jobs: SlotMap<JobKey, Job>,
    /// The oldest is last.
    polled: Exclusive<Vec<Completion>>,
    kept: FxHashMap<JobKey, Exclusive<Result<Output, Error>>>,
}

impl Io {
    pub(crate) fn new(loader: Loader) -> Self {
        let queue = loader.queue();
        let (jobs, polled, kept) = Default::default();
        Self { loader, queue, jobs, polled, kept }
    }

    pub(crate) fn loader(&self) -> &Loader {
        &self.loader
    }

    fn start(&mut self, route: Route, submit: impl FnOnce(&Queue, u64) -> Pending) -> JobKey {
        let queue = &self.queue;
        self.jobs.insert_with_key(|key| Job { route, pending: submit(queue, key.data().as_ffi()) })
    }

    pub(crate) fn load(&mut self, route: Route, request: Request) -> JobKey {
        self.start(route, |queue, tag| queue.load(tag, request))
    }

    pub(crate) fn describe(&mut self, route: Route, request: Request) -> JobKey {
        self.start(route, |queue, tag| queue.describe_request(tag, request))
    }

    pub(crate) fn run<T: Send + 'static>(
        &mut self,
        route: Route,
        priority: Priority,
        job: impl FnOnce() -> Result<T, BoxError> + Send + 'static,
    ) -> JobKey {
        self.start(route, |queue, tag| queue.run(tag, priority, || job().map(boxed)))
    }

    pub(crate) fn set_priority(&self, job: JobKey, priority: Priority) {
        if let Some(job) = self.jobs.get(job) {
            job.pending.set_priority(priority);
        }
    }

    /// Nothing more is delivered for the job, even if its result is already queued.
    pub(crate) fn cancel(&mut self, job: JobKey) {
        self.jobs.remove(job);
        self.kept.remove(&job).into_iter().for_each(|result| self.loader.discard(result));
    }

    pub(crate) fn has_ended(&self, job: JobKey) -> bool {
        self.kept.contains_key(&job)
    }

    /// What a job whose result is [kept](Route::Kept) has made, once it has ended.
    pub(crate) fn take<T: 'static>(&mut self, job: JobKey) -> Option<Result<T, Error>> {
        Some(self.kept.remove(&job)?.into_inner().and_then(made))
    }

    pub(crate) fn outstanding(&self) -> usize {
        self.jobs.len()
    }

    pub(crate) fn next(&mut self) -> Option<(Route, Result<Output, Error>)> {
        loop {
            let polled = self.polled.get_mut();
            if polled.is_empty() {
                self.queue.poll(polled, POLL_BATCH);
                polled.reverse();
            }
            let completion = polled.pop()?;
            let key = KeyData::from_ffi(completion.tag()).into();
            match self.jobs.remove(key) {
                Some(Job { route: Route::Kept, .. }) => {
                    let result = completion.into_result().map_err(Error::from);
                    self.kept.insert(key, Exclusive::new(result));
                }
                Some(job) => {
                    return Some((job.route, completion.into_result().map_err(Error::from)));
                }
                None => self.loader.discard(completion),
            }
        }
    }

    pub(crate) fn wait(&self, timeout: Duration) -> bool {
        self.queue.wait(timeout)
    }
}

pub(crate) fn boxed<T: Send + 'static>(value: T) -> Box<dyn Any + Send> {
    Box::new(value)
}

/// The value that one of our own jobs or preparers made.
pub(crate) fn made<T: 'static>(output: Output) -> Result<T, Error> {
    let (Output::Prepared(_, value) | Output::Ran(value)) = output else {
        return Err(Error::new(ErrorKind::Load, "the loader gave bytes where a value was due"));
    };
    Ok(*value.downcast().expect("a job's result has the type that its route expects"))
}

use std::any::Any;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::error::attempt;
use crate::inbox::{Command, Work};
use crate::jobs::Query;
use crate::mailbox::{Call, CallState, Mailbox, UNKNOWN};
use crate::scheduler::Bundle;
use crate::{BoxError, Entry, Error, Package, Priority, Request};

/// Many requests whose results are taken in batches, in the order that they end.
///
/// No method but [`wait`](Self::wait) blocks. It is also an endless `Stream` of completions, for one
/// task at a time. It does not keep its loader alive: after that is dropped, requests fail at once.
pub struct Queue {
    pub(crate) mailbox: Arc<Mailbox>,
}

/// How one request of a [`Queue`] ended.
#[derive(Debug)]
pub struct Completion {
    pub(crate) tag: u64,
    pub(crate) result: Result<Output, Error>,
}

/// What a request gave.
#[derive(Debug)]
#[non_exhaustive]
pub enum Output {
    /// From a load.
    Loaded(Package),
    /// From a load with a [preparer](Request::prepare).
    Prepared(Package, Box<dyn Any + Send>),
    /// From [`Queue::describe`].
    Described(Vec<Entry>),
    /// From [`Queue::run`].
    Ran(Box<dyn Any + Send>),
}

/// A request of a [`Queue`] that may not have ended. Dropping it cancels the request: nothing more
/// is delivered for it, though a result that is already in the queue stays there.
#[must_use = "dropping it cancels the request"]
pub struct Pending {
    pub(crate) call: Arc<Call>,
}

/// How far a request has come, in decoded bytes, over its package and all its dependencies.
/// A [`Download`](crate::Download) counts stored bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    done: u64,
    total: Option<u64>,
    ready: bool,
}

impl Queue {
    /// Starts a load. Its completion carries `tag`.
    pub fn load(&self, tag: u64, request: impl Into<Request>) -> Pending {
        Pending::load(&self.mailbox, tag, request.into())
    }

    /// Starts many loads. With one priority for all, this is cheaper than one by one.
    pub fn load_all<R: Into<Request>>(
        &self,
        requests: impl IntoIterator<Item = (u64, R)>,
    ) -> Vec<Pending> {
        Pending::load_all(
            &self.mailbox,
            requests.into_iter().map(|(tag, request)| (tag, request.into())),
        )
    }

    /// Reads only the index, and gives the entries of a package and of all that it needs: each
    /// once, dependencies before their dependents, the package itself last.
    pub fn describe(&self, tag: u64, name: &str, priority: Priority) -> Pending {
        self.describe_request(tag, Request::new(name).priority(priority))
    }

    /// Like [`describe`](Self::describe), for all that a request would load.
    pub fn describe_request(&self, tag: u64, request: Request) -> Pending {
        Pending::submit(&self.mailbox, tag, request.priority, Work::Find(Query::describe(request)))
    }

    /// Runs any job on a worker, in turn with the loads. Its panic becomes an error.
    pub fn run(
        &self,
        tag: u64,
        priority: Priority,
        job: impl FnOnce() -> Result<Box<dyn Any + Send>, BoxError> + Send + 'static,
    ) -> Pending {
        Pending::submit(
            &self.mailbox,
            tag,
            priority,
            Work::Run(Box::new(|| attempt("the job", job).map(Output::Ran))),
        )
    }

    /// Appends up to `max` completions to `out`, and returns how many. With none there, it takes
    /// no lock, allocates nothing and makes no system call.
    pub fn poll(&self, out: &mut Vec<Completion>, max: usize) -> usize {
        let before = out.len();
        self.mailbox.with_results(|results| out.extend(results.drain(..max.min(results.len()))));
        out.len() - before
    }

    /// Blocks until a completion is there, and returns `false` if `timeout` passes first on the
    /// loader's clock. If the loader has no workers, this thread runs its jobs meanwhile.
    pub fn wait(&self, timeout: Duration) -> bool {
        self.mailbox.runner.wait(&self.mailbox, None, timeout)
    }
}

impl futures_core::Stream for Queue {
    type Item = Completion;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Completion>> {
        Pin::new(&mut &*self).poll_next(context)
    }
}

impl futures_core::Stream for &Queue {
    type Item = Completion;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Completion>> {
        loop {
            if let Some(completion) =
                self.mailbox.with_results(|results| results.pop_front()).flatten()
            {
                return Poll::Ready(Some(completion));
            }
            if !self.mailbox.is_filled_or_wake(context.waker()) {
                return Poll::Pending;
            }
        }
    }
}

impl Completion {
    /// The tag that the request was given.
    pub fn tag(&self) -> u64 {
        self.tag
    }

    /// How it ended.
    pub fn into_result(self) -> Result<Output, Error> {
        self.result
    }
}

impl Output {
    /// The package, if this came from a load.
    pub fn into_package(self) -> Option<Package> {
        match self {
            Output::Loaded(package) | Output::Prepared(package, _) => Some(package),
            Output::Described(_) | Output::Ran(_) => None,
        }
    }
}

impl Pending {
    fn submit(mailbox: &Arc<Mailbox>, tag: u64, priority: Priority, work: Work) -> Pending {
        let call = Call::new(mailbox, tag, priority);
        let runner = &mailbox.runner;
        runner.refuse(runner.inbox.try_post(Command::Submit(call.clone(), work)));
        Pending { call }
    }

    pub(crate) fn load(mailbox: &Arc<Mailbox>, tag: u64, request: Request) -> Pending {
        Pending::submit(mailbox, tag, request.priority, Work::Find(Query::load(request)))
    }

    pub(crate) fn load_all(
        mailbox: &Arc<Mailbox>,
        mut requests: impl Iterator<Item = (u64, Request)>,
    ) -> Vec<Pending> {
        /// Fewer are not worth a bundle.
        const LEAST: usize = 32;
        let runner = &mailbox.runner;
        let post = |command| runner.refuse(runner.inbox.try_post(command));
        let mut pending: Vec<Pending> = Vec::with_capacity(requests.size_hint().0);
        // Workers start on the first bundles while the rest are made.
        loop {
            let (first, mut queries) =
                (pending.len(), Vec::with_capacity(requests.size_hint().0.min(Bundle::MOST)));
            for (tag, request) in requests.by_ref().take(Bundle::MOST) {
                pending.push(Pending { call: Call::new(mailbox, tag, request.priority) });
                queries.push(Query::load(request));
            }
            let Some(priority) = queries.first().map(|query| query.request.priority) else {
                return pending;
            };
            let calls = pending[first..].iter().map(|pending| pending.call.clone());
            // Sent singly, a short last part would undo the bundles before it, to keep its place.
            let worth_it = first > 0 || queries.len() >= LEAST;
            if worth_it && queries.iter().all(|query| query.request.priority == priority) {
                post(Command::SubmitBundle(Bundle { priority, calls: calls.collect(), queries }));
            } else {
                calls
                    .zip(queries)
                    .for_each(|(call, query)| post(Command::Submit(call, Work::Find(query))));
            }
        }
    }

    /// Changes the priority of whatever has not started. A load that several requests share has
    /// the highest of theirs.
    pub fn set_priority(&self, priority: Priority) {
        if self.call.set_priority(priority) && self.call.is(CallState::Open) {
            self.review();
        }
    }

    /// How far it has come.
    pub fn progress(&self) -> Progress {
        let ended = !self.call.is(CallState::Open);
        let total = Some(self.call.total_bytes.load(Relaxed))
            .filter(|&total| total != UNKNOWN)
            .or(ended.then_some(0));
        let done = self.call.done_bytes.load(Relaxed).min(total.unwrap_or(0));
        Progress { done, total, ready: ended && self.call.is(CallState::Ready) }
    }

    fn review(&self) {
        self.call.mailbox.runner.inbox.post(Command::Review(self.call.clone()));
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.call.is(CallState::Open) && self.call.end(CallState::Cancelled) {
            self.review();
        }
    }
}

impl Progress {
    pub(crate) fn new(done: u64, total: Option<u64>, ready: bool) -> Progress {
        Progress { done: done.min(total.unwrap_or(0)), total, ready }
    }

    pub(crate) fn sum(parts: impl Iterator<Item = Progress>) -> Progress {
        parts.fold(Progress { done: 0, total: Some(0), ready: true }, |sum, part| Progress {
            done: sum.done.saturating_add(part.done),
            total: sum.total.zip(part.total).map(|(sum, part)| sum.saturating_add(part)),
            ready: sum.ready && part.ready,
        })
    }

    /// The bytes that have arrived. It never falls.
    pub fn done_bytes(&self) -> u64 {
        self.done
    }

    /// The bytes needed, once the index has been read. It does not change after that.
    pub fn total_bytes(&self) -> Option<u64> {
        self.total
    }

    /// From 0 to 1. It never falls, and is 1 only once the request has succeeded.
    pub fn fraction(&self) -> f32 {
        match self.total {
            _ if self.ready => 1.0,
            Some(total) if total > 0 => {
                ((self.done as f64 / total as f64) as f32).min(1f32.next_down())
            }
            _ => 0.0,
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").finish_non_exhaustive()
    }
}

impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").field("progress", &self.progress()).finish_non_exhaustive()
    }
}

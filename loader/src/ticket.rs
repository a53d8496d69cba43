use std::any::Any;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::mailbox::Mailbox;
use crate::name::Name;
use crate::runner::Runner;
use crate::{Completion, Error, ErrorKind, Output, Package, Pending, Priority, Progress, Request};

/// One load and, in time, its result: poll it, wait for it, or await it on any executor.
///
/// Dropping it cancels the load. Once loaded, the package is held until the ticket is dropped too.
#[derive(Debug)]
#[must_use = "dropping it cancels the load"]
pub struct Ticket {
    pending: Pending,
    name: Name,
}

impl Ticket {
    pub(crate) fn submit(runner: &Arc<Runner>, request: Request) -> Ticket {
        Ticket {
            name: request.name.clone(),
            pending: Pending::load(&Mailbox::new(runner, 1), 0, request),
        }
    }

    fn mailbox(&self) -> &Mailbox {
        &self.pending.call.mailbox
    }

    /// The result, if the load has ended. It can be asked for again.
    pub fn poll(&self) -> Option<Result<Package, Error>> {
        self.mailbox().with_results(|results| match &results.front()?.result {
            Ok(Output::Loaded(package) | Output::Prepared(package, _)) => Some(Ok(package.clone())),
            Ok(_) => unreachable!("a ticket is always a load"),
            Err(error) => Some(Err(error.clone())),
        })?
    }

    /// Blocks until the load ends. If `timeout` passes first on the loader's clock, it returns
    /// [`ErrorKind::TimedOut`] and the load goes on. If the loader has no workers, this thread runs
    /// its jobs meanwhile.
    pub fn wait(&self, timeout: Duration) -> Result<Package, Error> {
        self.mailbox().runner.wait(self.mailbox(), Some(&self.pending.call), timeout);
        self.poll().unwrap_or_else(|| {
            let error =
                Error::new(ErrorKind::TimedOut, format!("it did not load within {timeout:?}"));
            Err(error.passing(true).in_package(&self.name))
        })
    }

    /// Takes the output of the request's [preparer](Request::prepare), once the load has succeeded.
    pub fn take_prepared(&self) -> Option<Box<dyn Any + Send>> {
        self.mailbox().with_results(|results| {
            let Ok(output) = &mut results.front_mut()?.result else { return None };
            let Output::Prepared(package, _) = output else { return None };
            let loaded = Output::Loaded(package.clone());
            let Output::Prepared(_, prepared) = std::mem::replace(output, loaded) else {
                return None;
            };
            Some(prepared)
        })?
    }

    /// Changes the priority of whatever has not started.
    pub fn set_priority(&self, priority: Priority) {
        self.pending.set_priority(priority);
    }

    /// How far it has come.
    pub fn progress(&self) -> Progress {
        self.pending.progress()
    }
}

impl Future for Ticket {
    type Output = Result<Package, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.mailbox().is_filled_or_wake(context.waker());
        Ticket::poll(&self).map_or(Poll::Pending, Poll::Ready)
    }
}

/// Many loads that end together, as for a loading screen: wait for it, or await it on any executor.
///
/// Dropping it cancels what has not ended. For results as they come, or for what preparers make,
/// use a [`Queue`](crate::Queue).
#[must_use = "dropping it cancels the loads"]
pub struct Batch {
    mailbox: Arc<Mailbox>,
    pending: Vec<Pending>,
}

impl Batch {
    pub(crate) fn submit(
        runner: &Arc<Runner>,
        requests: impl ExactSizeIterator<Item = Request>,
    ) -> Batch {
        let mailbox = Mailbox::new(runner, requests.len());
        Batch { pending: Pending::load_all(&mailbox, (0..).zip(requests)), mailbox }
    }

    /// Whether every load has succeeded or failed.
    pub fn is_done(&self) -> bool {
        self.mailbox.is_filled()
    }

    /// Blocks until every load has ended, and returns `false` if `timeout` passes first on the
    /// loader's clock. If the loader has no workers, this thread runs its jobs meanwhile.
    pub fn wait(&self, timeout: Duration) -> bool {
        self.mailbox.runner.wait(&self.mailbox, None, timeout)
    }

    /// The results in the order asked. Loads that have not ended are cancelled, and say so.
    pub fn into_results(mut self) -> Vec<Result<Package, Error>> {
        self.take_results()
    }

    fn take_results(&mut self) -> Vec<Result<Package, Error>> {
        let count = std::mem::take(&mut self.pending).len();
        let mut ended = Vec::from(self.mailbox.with_results(std::mem::take).unwrap_or_default());
        if ended.len() < count {
            let mut missing = vec![true; count];
            ended.iter().for_each(|completion| missing[completion.tag as usize] = false);
            let error = Error::new(ErrorKind::Cancelled, "the load was cancelled before it ended");
            let tags = (0..count as u64).filter(|&tag| missing[tag as usize]);
            ended.extend(tags.map(|tag| Completion { tag, result: Err(error.clone()) }));
        }
        // A tag is a place in the batch, so the results are put in order where they lie.
        for place in 0..count {
            while ended[place].tag as usize != place {
                let home = ended[place].tag as usize;
                ended.swap(place, home);
            }
        }
        let loaded = |output: Output| output.into_package().expect("a batch has only loads");
        ended.into_iter().map(|completion| completion.result.map(loaded)).collect()
    }

    /// Changes the priority of every load.
    pub fn set_priority(&self, priority: Priority) {
        self.pending.iter().for_each(|pending| pending.set_priority(priority));
    }

    /// The sum over its loads, each with its dependencies. It visits every load.
    pub fn progress(&self) -> Progress {
        Progress::sum(self.pending.iter().map(Pending::progress))
    }
}

impl Future for Batch {
    type Output = Vec<Result<Package, Error>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if self.mailbox.is_filled_or_wake(context.waker()) {
            Poll::Ready(self.take_results())
        } else {
            Poll::Pending
        }
    }
}

impl std::fmt::Debug for Batch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batch").field("len", &self.pending.len()).finish_non_exhaustive()
    }
}

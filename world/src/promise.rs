//! A result that comes later.

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use crate::error::{Error, ErrorKind};

struct Shared<T> {
    result: Option<Result<T, Error>>,
    wakers: Vec<Waker>,
}

/// The result of a level request, a restore or the writing of a save. Poll it with
/// [`result`](Self::result), or await it on any executor. Dropping it cancels nothing.
///
/// A request or a restore moves on only while frames run, so do not block the game thread on one:
/// [`flush`](crate::Runtime::flush) instead.
#[derive(Clone)]
pub struct Promise<T = ()>(Arc<Mutex<Shared<T>>>);

impl<T> Promise<T> {
    fn lock(&self) -> MutexGuard<'_, Shared<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Clone> Promise<T> {
    /// How it ended, or `None` while it has not.
    pub fn result(&self) -> Option<Result<T, Error>> {
        self.lock().result.clone()
    }
}

impl<T: Clone> Future for Promise<T> {
    type Output = Result<T, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut shared = self.lock();
        if let Some(result) = &shared.result {
            return Poll::Ready(result.clone());
        }
        if !shared.wakers.iter().any(|waker| waker.will_wake(context.waker())) {
            shared.wakers.push(context.waker().clone());
        }
        Poll::Pending
    }
}

impl<T> std::fmt::Debug for Promise<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Promise").field("ended", &self.lock().result.is_some()).finish()
    }
}

/// The side that ends a promise. Dropping it ends the promise too, so none waits for ever.
pub(crate) struct Keeper<T = ()>(Promise<T>);

impl<T> Keeper<T> {
    pub(crate) fn new() -> Self {
        Self(Promise(Arc::new(Mutex::new(Shared { result: None, wakers: Vec::new() }))))
    }

    pub(crate) fn promise(&self) -> Promise<T> {
        Promise(self.0.0.clone())
    }

    pub(crate) fn keep(self, result: Result<T, Error>) {
        self.end(|| result);
    }

    fn end(&self, result: impl FnOnce() -> Result<T, Error>) {
        let wakers = {
            let mut shared = self.0.lock();
            shared.result.get_or_insert_with(result);
            std::mem::take(&mut shared.wakers)
        };
        wakers.into_iter().for_each(Waker::wake);
    }
}

impl<T> Drop for Keeper<T> {
    fn drop(&mut self) {
        let why = "a later call replaced it, or its world was closed";
        self.end(|| Err(Error::new(ErrorKind::Superseded, why)));
    }
}

//! Work on other threads, which a frame only looks at and a flush waits for.

use std::pin::Pin;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use farfield::{Error, Promise};

/// A call that may block. It has a thread of its own, since Bevy's pools may run on the game thread. Dropping it leaves
/// the call to end by itself.
#[derive(Debug)]
pub(crate) struct Task<T>(Mutex<Receiver<T>>);

impl<T: Send + 'static> Task<T> {
    pub(crate) fn start(call: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || _ = sender.send(call()));
        Self(Mutex::new(receiver))
    }

    /// Gives the result, after which the task must be dropped.
    pub(crate) fn wait(&mut self, timeout: Duration) -> Option<T> {
        match self.0.get_mut().unwrap_or_else(PoisonError::into_inner).recv_timeout(timeout) {
            Ok(result) => Some(result),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => panic!("a call on another thread panicked"),
        }
    }
}

struct Bell(Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        _ = self.0.send(());
    }
}

/// The result of a promise that a worker keeps.
pub(crate) fn wait(promise: &mut Promise, timeout: Duration) -> Option<Result<(), Error>> {
    if !timeout.is_zero() {
        let (sender, rung) = mpsc::channel();
        let waker = Waker::from(Arc::new(Bell(sender)));
        if Pin::new(&mut *promise).poll(&mut Context::from_waker(&waker)).is_pending() {
            _ = rung.recv_timeout(timeout);
        }
    }
    promise.result()
}

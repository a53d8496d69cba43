//! The shell around the dispatcher: one task that tells it what happens, and does as it says.

use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::AbortHandle;

use super::RemoteOptions;
use super::client::{Client, Fetch};
use super::dispatch::{Dispatcher, FlightId, Message, Order};
use super::fault::Fault;
use super::options::Tuning;
use crate::{Error, ErrorKind, display_name};

/// The line to one archive. Dropping it ends the task, and waits for nothing.
pub(super) struct Link {
    /// The address with no secrets.
    pub name: String,
    /// The same, with the service of an `s3://` address.
    pub identity: String,
    /// What it holds is bounded by the reads and the requests under way.
    sender: UnboundedSender<Message>,
}

pub(super) fn stopped() -> Fault {
    Fault::lasting(
        ErrorKind::Io,
        "its tokio runtime has shut down, or lacks the I/O or time driver",
    )
}

impl Link {
    pub fn start(address: &str, options: &RemoteOptions) -> Result<Link, Error> {
        let name = display_name(address);
        let client = Client::new(address, options).map_err(|error| error.in_file(&name))?;
        let (identity, (sender, receiver)) = (client.location.identity(), unbounded_channel());
        let task = run(Arc::new(client), options.tuning, name.clone(), sender.clone(), receiver);
        match &options.runtime {
            Some(runtime) => drop(runtime.spawn(task)),
            // The runtime is made and dropped on its own thread, since neither is allowed inside
            // another runtime.
            None => {
                let work = move || {
                    let mut builder = tokio::runtime::Builder::new_current_thread();
                    if let Ok(runtime) = builder.enable_all().thread_name("farfield-net").build() {
                        runtime.block_on(task);
                        runtime.shutdown_background();
                    }
                };
                let thread = std::thread::Builder::new().name("farfield-net".into()).spawn(work);
                thread.map_err(|cause| Error::io("start a thread", cause).in_file(&name))?;
            }
        }
        Ok(Link { name, identity, sender })
    }

    pub fn send(&self, message: Message) {
        if let Err(error) = self.sender.send(message)
            && let Message::Want(want) = error.0
        {
            want.fail(stopped());
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.send(Message::Close);
    }
}

/// The task of a request, which is aborted when this is dropped.
struct Running(AbortHandle);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.abort();
    }
}

async fn run(
    client: Arc<Client>,
    tuning: Tuning,
    name: String,
    sender: UnboundedSender<Message>,
    mut receiver: UnboundedReceiver<Message>,
) {
    let mut dispatcher = Dispatcher::new(tuning, fastrand::u64(..));
    let (mut running, mut alarm) = (FxHashMap::default(), None);
    loop {
        let mut next = match alarm {
            Some(alarm) => {
                let alarm = tokio::time::Instant::from_std(alarm);
                tokio::time::timeout_at(alarm, receiver.recv()).await.ok().flatten()
            }
            None => receiver.recv().await,
        };
        while let Some(message) = next {
            match &message {
                Message::Close => return,
                Message::Ended(flight, result) => {
                    running.remove(flight);
                    if let Err(fault) = result {
                        tracing::debug!(source = name, ?fault, "a request failed");
                    }
                }
                _ => {}
            }
            dispatcher.handle(message, Instant::now());
            next = receiver.try_recv().ok();
        }
        alarm = dispatcher.advance(Instant::now());
        for order in dispatcher.orders.drain(..) {
            match order {
                Order::Start(flight, fetch) => {
                    tracing::trace!(source = name, range = ?fetch.range, "request");
                    let ending = Ending { flight, result: Err(stopped()), sender: sender.clone() };
                    let task = tokio::spawn(fly(client.clone(), fetch, ending));
                    running.insert(flight, Running(task.abort_handle()));
                }
                Order::Abort(flight) => drop(running.remove(&flight)),
            }
        }
    }
}

/// Reports the end of a request however its task ends, so that no read waits for ever.
struct Ending {
    flight: FlightId,
    result: Result<(), Fault>,
    sender: UnboundedSender<Message>,
}

impl Drop for Ending {
    fn drop(&mut self) {
        let result = std::mem::replace(&mut self.result, Ok(()));
        _ = self.sender.send(Message::Ended(self.flight, result));
    }
}

async fn fly(client: Arc<Client>, fetch: Fetch, mut ending: Ending) {
    let (flight, sender) = (ending.flight, ending.sender.clone());
    let take = |bytes, size| _ = sender.send(Message::Bytes { flight, bytes, size });
    ending.result = client.get(&fetch, take).await;
    drop(ending);
}

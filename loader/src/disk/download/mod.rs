//! Fetches packages to the disk alone. Each download has a thread of its own, so it needs no
//! frame, takes no worker and holds nothing in the loader's ledger.

mod fetcher;
mod listing;

use std::fmt;
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

pub(super) use self::fetcher::is_download;
use self::fetcher::{Fetcher, NAP};
use self::listing::{Listing, Shelf};
use super::cached::len;
use super::store::lock;
use crate::error::guard;
use crate::inbox::Inbox;
use crate::mailbox::UNKNOWN;
use crate::mount::Mounts;
use crate::{Entry, Error, ErrorKind, Progress, Request};

/// How often it goes over its packages, if loads or other processes push some out meanwhile.
const PASSES: usize = 3;

/// Packages on their way to the disk cache: poll it, wait for it, or await it on any executor.
///
/// Dropping it cancels what is left. What has arrived stays, so a later download goes on from there.
#[must_use = "dropping it cancels the download"]
pub struct Download(Arc<Shared>);

struct Shared {
    /// Where its reads come back.
    inbox: Arc<Inbox>,
    cancelled: AtomicBool,
    done_bytes: AtomicU64,
    total_bytes: AtomicU64,
    outcome: Mutex<Outcome>,
    ended: Condvar,
}

#[derive(Default)]
struct Outcome {
    result: Option<Result<(), Error>>,
    waker: Option<Waker>,
}

impl Download {
    /// It ends as cancelled once `is_open` is false.
    pub(crate) fn start(
        mounts: Mounts,
        requests: impl FnOnce() -> Vec<Request> + Send + 'static,
        keep: impl Fn(&Entry) -> bool + Send + 'static,
        is_open: impl Fn() -> bool + Send + 'static,
    ) -> Download {
        let shared = Arc::new(Shared {
            inbox: Arc::default(),
            cancelled: false.into(),
            done_bytes: 0.into(),
            total_bytes: UNKNOWN.into(),
            outcome: Mutex::default(),
            ended: Condvar::new(),
        });
        let its = shared.clone();
        let work = move || {
            let is_wanted = || !its.cancelled.load(Relaxed) && is_open();
            let result = guard("the download", || {
                its.run(
                    &mut Fetcher::new(its.inbox.clone(), &is_wanted),
                    &mounts,
                    &requests(),
                    &keep,
                )
            });
            drop(mounts);
            its.end(result.flatten());
        };
        let builder = std::thread::Builder::new().name("farfield-download".into());
        if let Err(cause) = builder.spawn(work) {
            shared.end(Err(Error::io("start a thread for the download", cause)));
        }
        Download(shared)
    }

    /// How it ended, if it has. It can be asked again. `Ok` means that all of it is on the disk.
    pub fn poll(&self) -> Option<Result<(), Error>> {
        lock(&self.0.outcome).result.clone()
    }

    /// Blocks until it ends. If `timeout` passes first, it returns [`ErrorKind::TimedOut`] and the
    /// download goes on.
    pub fn wait(&self, timeout: Duration) -> Result<(), Error> {
        let outcome = lock(&self.0.outcome);
        let waited = self.0.ended.wait_timeout_while(outcome, timeout, |it| it.result.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.result.clone().unwrap_or_else(|| {
            let message = format!("the download did not end within {timeout:?}");
            Err(Error::new(ErrorKind::TimedOut, message).passing(true))
        })
    }

    /// How far it has come, in stored bytes of payloads. What the cache had already counts as done.
    pub fn progress(&self) -> Progress {
        let ready = matches!(self.poll(), Some(Ok(())));
        let total = Some(self.0.total_bytes.load(Relaxed)).filter(|&total| total != UNKNOWN);
        Progress::new(self.0.done_bytes.load(Relaxed), total, ready)
    }
}

impl Shared {
    fn run(
        &self,
        fetcher: &mut Fetcher<'_>,
        mounts: &Mounts,
        requests: &[Request],
        keep: &dyn Fn(&Entry) -> bool,
    ) -> Result<(), Error> {
        let stores = || mounts.iter().filter_map(|mount| Some(&mount.disk.as_ref()?.store));
        stores().for_each(|store| store.tidy());
        for _ in 0..PASSES {
            let shelves = Listing::make(fetcher, mounts, requests, keep)?;
            self.total_bytes.store(shelves.iter().map(Shelf::payload_bytes).sum(), Relaxed);
            if self.fetch(fetcher, &shelves)? {
                return Ok(());
            }
            stores().for_each(|store| store.spare_nothing());
        }
        let folder = &stores().next().expect("only a cache can lose something").folder;
        let message = "the download does not fit in the disk cache beside what else is being \
                       loaded; raise the cache's size";
        Err(Error::new(ErrorKind::CacheFull, message).in_file(folder.display()))
    }

    /// Returns whether everything is on the disk at the end.
    fn fetch(&self, fetcher: &mut Fetcher<'_>, shelves: &[Shelf]) -> Result<bool, Error> {
        let mut done = 0;
        let mut advance = |bytes: u64| {
            done += bytes;
            self.done_bytes.fetch_max(done, Relaxed);
        };
        // All that is here is marked as used first, so that the rest does not push it out.
        let mut lacking = Vec::new();
        for shelf in shelves {
            let mut blocks = Vec::new();
            for (entry, block) in shelf.blocks() {
                fetcher.check()?;
                match shelf.cached.block(&entry.0.payload, block) {
                    Some(bytes) => advance(bytes.len() as u64),
                    None => blocks.push((entry.clone(), block)),
                }
            }
            lacking.push(blocks);
        }
        for (shelf, blocks) in shelves.iter().zip(lacking) {
            fetcher.blocks(&shelf.mount, blocks, &mut advance)?;
        }
        for Shelf { cached, .. } in shelves {
            cached.header.get().inspect(|header| cached.store.put(cached.header_key, header));
            while !cached.store.wait_for(cached.header_key, NAP) {
                fetcher.check()?;
            }
            cached.store.failure().map_or(Ok(()), Err)?;
        }
        Ok(shelves.iter().all(|shelf| {
            shelf.entries().all(|(key, range)| shelf.cached.store.has(key, len(&range)))
        }))
    }

    fn end(&self, result: Result<(), Error>) {
        let mut outcome = lock(&self.outcome);
        outcome.result = Some(result);
        let waker = outcome.waker.take();
        drop(outcome);
        self.ended.notify_all();
        waker.into_iter().for_each(Waker::wake);
    }
}

impl Future for Download {
    type Output = Result<(), Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // Cloning and dropping a waker run the user's code, so both happen outside the lock.
        let mut waker = Some(context.waker().clone());
        std::mem::swap(&mut lock(&self.0.outcome).waker, &mut waker);
        Download::poll(&self).map_or(Poll::Pending, Poll::Ready)
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        self.0.cancelled.store(true, Relaxed);
        self.0.inbox.wake();
    }
}

impl fmt::Debug for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Download").field("progress", &self.progress()).finish_non_exhaustive()
    }
}

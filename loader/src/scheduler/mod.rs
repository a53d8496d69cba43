//! The state machine that decides what is done next. It does no I/O, runs none of the user's code,
//! and is told the time: commands and finished jobs go in, jobs and effects come out.
//!
//! | module | its mechanism |
//! |---|---|
//! | `asks` | a request, from its lookup to its result |
//! | `backlog` | requests made in bulk, until their lookup |
//! | `blobs` | the one load that requests for the same content share |
//! | `plan` | which blocks one read covers, and where they land |
//! | `reads` | reads under way: their limits, cancelling and retries |
//! | `fetches` | index pages that lookups wait for |
//! | `cache` | loaded buffers, and their eviction |

mod asks;
mod backlog;
mod blobs;
mod cache;
mod fetches;
mod lanes;
mod plan;
mod reads;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SlotMap;

pub(crate) use self::backlog::{Bundle, Calls};
use self::lanes::Lanes;
pub(crate) use self::reads::Retries;
use crate::inbox::{Command, Inbox};
use crate::jobs::{Done, Job};
use crate::mailbox::{Call, Delivery, Mailbox};
use crate::memory::Memory;
use crate::mount::Mount;
use crate::{Counters, Error, Kind, Priority, ReadId};

slotmap::new_key_type! {
    pub(crate) struct AskId;
    pub(crate) struct BlobId;
    pub(crate) struct ResidentId;
}

pub(crate) struct Scheduler {
    pub effects: Effects,
    pub counters: Counters,
    /// Jobs handed out and not yet finished.
    pub running: usize,
    memory: Arc<Memory>,
    inbox: Arc<Inbox>,
    decoded_kinds: FxHashSet<Kind>,
    asks: SlotMap<AskId, asks::Ask>,
    blobs: SlotMap<BlobId, blobs::Blob>,
    by_content: FxHashMap<blobs::Key, BlobId>,
    lookups: Lanes<AskId>,
    /// How many queries the next lookup job takes.
    lookup_batch: usize,
    /// The last lookups followed a local file, so more of them would join no more reads.
    in_file_order: bool,
    backlog: backlog::Backlog,
    chores: Lanes<Chore>,
    reads: reads::Reads,
    fetches: fetches::Fetches,
    cache: cache::Cache,
}

/// What the caller must do after a turn.
#[derive(Default)]
pub(crate) struct Effects {
    pub deliveries: Vec<Delivery>,
    pub cancels: Vec<(Arc<Mount>, ReadId)>,
    /// Reads that a source has, with their new priorities.
    pub reranks: Vec<(Arc<Mount>, ReadId, Priority)>,
    /// Whatever may free much memory or run the user's code when dropped.
    pub trash: Vec<Box<dyn Any + Send>>,
}

impl Effects {
    pub fn is_empty(&self) -> bool {
        self.deliveries.is_empty()
            && self.cancels.is_empty()
            && self.reranks.is_empty()
            && self.trash.is_empty()
    }

    fn discard(&mut self, value: impl Any + Send) {
        self.trash.push(Box::new(value));
    }
}

/// Which jobs a thread can take.
#[derive(Clone, Copy)]
pub(crate) enum Pick<'a> {
    Any,
    Nothing,
    /// It waits inside a job for this mailbox, whose only call may be given. It runs the user's code
    /// only for that, since other code might wait in turn for the job beneath it on the stack.
    For(&'a Mailbox, Option<&'a Call>),
}

/// A call of the user's code that waits for a worker.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Chore {
    Decode(BlobId),
    Run(AskId),
}

/// The kinds of job. At equal priority the later goes first: work nearest its end frees memory,
/// and lookups ahead of reads give the reads more neighbours to join.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Next {
    LookUpAfterReads,
    Read { channel: usize },
    LookUp,
    Fetch { channel: usize },
    Retry { index: usize },
    Chore,
    Unpack { index: usize },
}

impl Scheduler {
    pub fn new(
        memory: Arc<Memory>,
        inbox: Arc<Inbox>,
        decoded_kinds: FxHashSet<Kind>,
        retries: Retries,
    ) -> Scheduler {
        Scheduler {
            effects: Effects::default(),
            counters: Counters::default(),
            running: 0,
            memory,
            inbox,
            decoded_kinds,
            asks: SlotMap::default(),
            blobs: SlotMap::default(),
            by_content: FxHashMap::default(),
            lookups: Lanes::default(),
            lookup_batch: asks::SLOW_LOOKUP_BATCH,
            in_file_order: false,
            backlog: backlog::Backlog::default(),
            chores: Lanes::default(),
            reads: reads::Reads::new(retries),
            fetches: fetches::Fetches::default(),
            cache: cache::Cache::default(),
        }
    }

    pub fn command(&mut self, command: Command, now: Duration) {
        match command {
            Command::Submit(call, work) => self.submit(call, work),
            Command::SubmitBundle(bundle) => self.submit_bundle(bundle),
            Command::Review(call) => self.review(call),
            Command::Release(resident, buffer) => self.release(resident, buffer),
            Command::Arrived(io) => self.arrived(io, now),
            Command::Discard(value) => self.effects.trash.push(value),
        }
    }

    pub fn finish(&mut self, done: Done, now: Duration) {
        self.running -= 1;
        match done {
            Done::LookedUp(lookups, bundle) => self.looked_up(lookups, bundle),
            Done::Submitted => {}
            Done::Read(io) => self.read_ended(io, now),
            Done::Decoded(blob, buffer, result) => self.decoded(blob, buffer, result),
            Done::Ran(ask, result) => self.end_ask(ask, result),
        }
    }

    /// Returns the most urgent job, and whether there may be another.
    pub fn next_job(&mut self, now: Duration, pick: Pick<'_>) -> (Option<Job>, bool) {
        self.retire_channels();
        self.memory.books.lock().starved = false;
        let job = match pick {
            // Cancelled reads give their memory back before anything else takes more.
            _ if !self.effects.cancels.is_empty() => None,
            Pick::Nothing => None,
            Pick::Any => self.choose(now, true).map(|next| self.start(next)),
            Pick::For(mailbox, call) => match self.chore_for(mailbox, call) {
                Some(chore) => Some(self.start_chore(chore)),
                None => self.choose(now, false).map(|next| self.start(next)),
            },
        };
        self.running += usize::from(job.is_some());
        self.evict();
        (job, self.choose(now, true).is_some())
    }

    fn choose(&mut self, now: Duration, chores: bool) -> Option<Next> {
        let rank = if self.in_file_order { Next::LookUpAfterReads } else { Next::LookUp };
        let lookup =
            self.lookup_priority().max(self.backlog.priority()).map(|priority| (priority, rank));
        let chore =
            self.next_chore().filter(|_| chores).map(|(priority, _)| (priority, Next::Chore));
        let rival = lookup.max(chore).max(self.next_return(now));
        self.next_read(rival).map(|(_, next)| next)
    }

    fn start(&mut self, next: Next) -> Job {
        match next {
            Next::Read { channel } => Job::Start(self.start_read(channel)),
            Next::LookUp | Next::LookUpAfterReads
                if self.backlog.priority() > self.lookup_priority() =>
            {
                self.start_bundle()
            }
            Next::LookUp | Next::LookUpAfterReads => self.start_lookups(),
            Next::Fetch { channel } => Job::Start(self.start_fetch(channel)),
            Next::Retry { index } => Job::Start(self.start_retry(index)),
            Next::Unpack { index } => Job::Unpack(self.reads.arrived.remove(index)),
            Next::Chore => {
                let (_, chore) = self.next_chore().expect("it was chosen");
                self.start_chore(chore)
            }
        }
    }

    fn next_chore(&mut self) -> Option<(Priority, Chore)> {
        self.chores.peek(|chore, priority| chore.is_live(&self.asks, &self.blobs, priority))
    }

    fn push_chore(&mut self, chore: Chore, priority: Priority) {
        self.chores.push_again(priority, 0, chore, |chore, priority| {
            chore.is_live(&self.asks, &self.blobs, priority)
        });
    }

    fn start_chore(&mut self, chore: Chore) -> Job {
        match chore {
            Chore::Decode(blob) => self.start_decode(blob),
            Chore::Run(ask) => self.start_task(ask),
        }
    }

    /// Fails every request and cancels every read.
    pub fn close(&mut self) {
        let error = Error::closed();
        self.unbundle_all();
        self.backlog
            .take_away()
            .iter()
            .flat_map(|calls| calls.iter())
            .for_each(|call| _ = self.admit(call.clone(), asks::Stage::Away));
        for id in self.asks.keys().collect::<Vec<_>>() {
            self.end_ask(id, Err(error.clone()));
        }
    }
}

impl Chore {
    fn is_live(
        self,
        asks: &SlotMap<AskId, asks::Ask>,
        blobs: &SlotMap<BlobId, blobs::Blob>,
        priority: Priority,
    ) -> bool {
        match self {
            Chore::Decode(blob) => blobs
                .get(blob)
                .is_some_and(|blob| blob.priority == priority && blob.awaits_decoder()),
            Chore::Run(ask) => {
                asks.get(ask).is_some_and(|ask| ask.priority == priority && ask.awaits_worker())
            }
        }
    }
}

//! The shell around the scheduler: the threads that take turns at it, and those that wait for it.
//!
//! A turn, under the scheduler's lock, reports the last job, applies the inbox, picks the next job
//! and puts results in their mailboxes. Jobs, wake-ups and drops all happen outside that lock.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use crate::decoder::Decoders;
use crate::error::guard;
use crate::inbox::{Command, Inbox, Status};
use crate::jobs::{Done, Job};
use crate::mailbox::{Call, Delivery, Mailbox, Wake, deliver};
use crate::memory::{Books, Memory};
use crate::mount::{Access, Mounts};
use crate::platform::turns::offer_core;
use crate::scheduler::{Effects, Pick, Retries, Scheduler};
use crate::sync::{Mutex, thread_local};
use crate::{Clock, Error, LoaderBuilder};

thread_local! {
    /// The address of the runner whose job or turn this thread is inside, and how deep.
    static INSIDE: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// On a virtual clock, how long a waiter really sleeps between looks at other threads' jobs.
const VIRTUAL_NAP: Duration = Duration::from_millis(10);

pub(crate) struct Runner {
    pub inbox: Arc<Inbox>,
    pub memory: Arc<Memory>,
    pub clock: Arc<dyn Clock>,
    pub mounts: Mutex<Mounts>,
    pub decoders: Decoders,
    workers: usize,
    /// `None` once the loader is closed.
    scheduler: Mutex<Option<Scheduler>>,
}

/// One thread's lists, kept between turns so that they are allocated once.
#[derive(Default)]
struct Desk {
    commands: Vec<Command>,
    effects: Effects,
    wakes: Vec<Wake>,
}

/// Marks this thread as inside a runner until it is dropped.
struct Inside((usize, usize));

impl Drop for Inside {
    fn drop(&mut self) {
        INSIDE.with(|inside| inside.set(self.0));
    }
}

impl Runner {
    pub fn new(settings: LoaderBuilder, workers: usize) -> Runner {
        let inbox = Arc::new(Inbox::new(settings.signal));
        let memory = Arc::new(Memory::new(
            Books::new(settings.cache_bytes, settings.pool_bytes),
            settings.allocator,
        ));
        let retries = Retries { count: settings.retries, first_delay: settings.first_retry };
        let decoded_kinds = settings.decoders.keys().copied().collect();
        let scheduler =
            Mutex::new(Some(Scheduler::new(memory.clone(), inbox.clone(), decoded_kinds, retries)));
        let mounts = Mutex::new(Mounts::default());
        Runner {
            inbox,
            memory,
            clock: settings.clock,
            mounts,
            decoders: settings.decoders,
            workers,
            scheduler,
        }
    }

    /// How many of this runner's jobs this thread is inside.
    fn depth(&self) -> usize {
        let (runner, depth) = INSIDE.with(Cell::get);
        if runner == std::ptr::from_ref(self).addr() { depth } else { 0 }
    }

    pub fn is_inside(&self) -> bool {
        self.depth() > 0
    }

    fn enter(&self) -> Inside {
        let now = (std::ptr::from_ref(self).addr(), self.depth() + 1);
        Inside(INSIDE.with(|inside| inside.replace(now)))
    }

    /// The life of a worker thread.
    pub fn work(self: Arc<Runner>) {
        let (_inside, mut desk) = (self.enter(), Desk::default());
        while self.inbox.sleep(&*self.clock) {
            let mut done = None;
            loop {
                let (job, changed) = self.turn(done.take(), Pick::Any, &mut desk);
                offer_core();
                match job {
                    Some(job) => done = Some(job.run(&self)),
                    None if changed => {}
                    None => break,
                }
            }
        }
    }

    pub fn run_job(self: &Arc<Runner>) -> bool {
        self.run_one(Pick::Any)
    }

    fn run_one(self: &Arc<Runner>, pick: Pick<'_>) -> bool {
        let (_inside, mut desk) = (self.enter(), Desk::default());
        let (job, changed) = self.turn(None, pick, &mut desk);
        let Some(job) = job else { return changed };
        self.turn(Some(job.run(self)), Pick::Nothing, &mut desk);
        true
    }

    /// Returns the next job, and whether anything happened.
    fn turn(&self, done: Option<Done>, pick: Pick<'_>, desk: &mut Desk) -> (Option<Job>, bool) {
        let now = self.clock.now();
        let mut locked = self.scheduler.lock();
        let Some(scheduler) = locked.as_mut() else {
            drop(locked);
            _ = guard("a destructor", || drop(done));
            self.memory.trim(false);
            return (None, false);
        };
        std::mem::swap(&mut scheduler.effects, &mut desk.effects);
        let called = self.inbox.collect(&mut desk.commands);
        let mut changed = called || done.is_some() || !desk.commands.is_empty();
        // Commands go first, so that a result is not made for a request that was just cancelled.
        desk.commands.drain(..).for_each(|command| scheduler.command(command, now));
        if let Some(done) = done {
            scheduler.finish(done, now);
        }
        let (job, has_work) = scheduler.next_job(now, pick);
        changed |= job.is_some() || !scheduler.effects.is_empty();
        let bulk = scheduler.is_bulk();
        let status =
            Status { has_work, next_retry: scheduler.next_retry(), counters: scheduler.counters };
        let alarm = self.inbox.publish(status, changed);
        std::mem::swap(&mut scheduler.effects, &mut desk.effects);
        // Under the lock, so that nothing can be delivered after `close` has taken it.
        deliver(&mut desk.effects.deliveries, &mut desk.wakes);
        drop(locked);

        self.inbox.ring(alarm);
        desk.settle();
        // A read trims after it has allocated, so that it can reuse what was just evicted.
        if !matches!(job, Some(Job::Start(_))) {
            self.memory.trim(bulk);
        }
        (job, changed)
    }

    /// Blocks until the mailbox is filled, and returns whether it is. `call` is its only call, if
    /// it has just one.
    pub fn wait(
        self: &Arc<Runner>,
        mailbox: &Mailbox,
        call: Option<&Call>,
        timeout: Duration,
    ) -> bool {
        if mailbox.is_filled() {
            return true;
        }
        let start = self.clock.now();
        let (deadline, is_virtual) =
            (start.saturating_add(timeout), self.clock.skip_ahead(Duration::ZERO));
        let pick = match self.depth() {
            0 => (self.workers == 0).then_some(Pick::Any),
            _ => Some(Pick::For(mailbox, call)),
        };
        loop {
            let epoch = if pick.is_some() || is_virtual { self.inbox.epoch() } else { 0 };
            let worked = pick.is_some_and(|pick| self.run_one(pick));
            if mailbox.is_filled() {
                return true;
            }
            let now = self.clock.now();
            // Work takes no virtual time, so all that is due is done before a virtual wait runs out.
            if is_virtual && (worked || !self.is_at_rest(now)) {
                if !worked {
                    self.inbox.watch(epoch, VIRTUAL_NAP);
                }
                continue;
            }
            if now >= deadline || mailbox.is_filled() {
                return mailbox.is_filled();
            }
            let until = || self.inbox.status().next_retry.map_or(deadline, |due| due.min(deadline));
            if is_virtual {
                self.clock.skip_ahead(until());
            } else if pick.is_none() {
                mailbox.sleep(deadline - now);
            } else if !worked {
                self.inbox.watch(epoch, until().saturating_sub(now));
            }
        }
    }

    /// Whether only the passing of time can bring anything new.
    fn is_at_rest(&self, now: Duration) -> bool {
        let locked = self.scheduler.lock();
        let Some(scheduler) = locked.as_ref() else { return true };
        let (status, depth) = (self.inbox.status(), self.depth());
        let busy =
            self.inbox.is_called() || (depth == 0 && (status.has_work || scheduler.running > 0));
        drop(locked);
        let due = status.next_retry.is_some_and(|due| due <= now);
        if due {
            self.inbox.wake();
        }
        !busy && !due
    }

    /// Fails requests that were submitted after the loader closed.
    pub fn refuse(&self, commands: impl IntoIterator<Item = Command>) {
        let mut desk = Desk::default();
        for command in commands {
            let calls = match &command {
                Command::Submit(call, _) => std::slice::from_ref(call),
                Command::SubmitBundle(bundle) => &bundle.calls,
                _ => &[],
            };
            let refusal = |call: &Arc<Call>| Delivery {
                call: call.clone(),
                result: Some(Err(Error::closed())),
            };
            desk.effects.deliveries.extend(calls.iter().map(refusal));
            desk.commands.push(command);
        }
        deliver(&mut desk.effects.deliveries, &mut desk.wakes);
        desk.settle();
    }

    /// Ends every request and frees what nobody holds. Returns whether the workers are sure to end
    /// promptly.
    pub fn close(&self) -> bool {
        let (commands, mut desk) = (self.inbox.close(), Desk::default());
        let mut scheduler = self.scheduler.lock().take().expect("a loader is closed once");
        self.refuse(commands);
        scheduler.close();
        std::mem::swap(&mut scheduler.effects, &mut desk.effects);
        deliver(&mut desk.effects.deliveries, &mut desk.wakes);
        self.inbox.ring(self.inbox.publish(Status::default(), true));
        desk.settle();
        let prompt = scheduler.running == 0 && self.depth() == 0;
        let mounts = std::mem::take(&mut *self.mounts.lock());
        drop((scheduler, mounts));
        self.memory.books.lock().pool_limit = 0;
        self.memory.trim(false);
        prompt
    }
}

impl Desk {
    /// Does what a turn decided and could not do under the lock.
    fn settle(&mut self) {
        self.wakes.drain(..).for_each(Wake::wake);
        for (mount, read) in self.effects.cancels.drain(..) {
            if let Access::Submit(source) = &mount.access {
                _ = guard("the source", || source.cancel(read));
            }
        }
        for (mount, read, priority) in self.effects.reranks.drain(..) {
            if let Access::Submit(source) = &mount.access {
                _ = guard("the source", || source.set_priority(read, priority));
            }
        }
        if !self.effects.is_empty() {
            _ = guard("a destructor", || self.effects.deliveries.clear());
            self.effects
                .trash
                .drain(..)
                .for_each(|value| _ = guard("a destructor", || drop(value)));
        }
    }
}

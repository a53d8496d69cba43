//! A request, from its lookup to its result.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use slotmap::{Key, KeyData, SlotMap};

use super::fetches::FetchKey;
use super::{AskId, Calls, Chore, Scheduler};
use crate::error::attempt;
use crate::inbox::Work;
use crate::jobs::{Answer, Closure, Job, Lookups, Query, Task};
use crate::mailbox::{Call, CallState, Delivery, Mailbox};
use crate::request::Hooks;
use crate::{Bytes, Error, Output, Priority};

/// Lookups in an archive's index are batched, to spread the cost of a turn.
pub(super) const LOOKUP_BATCH: usize = 256;
/// Those that make system calls or follow dependencies are too slow for an urgent load to wait behind.
pub(super) const SLOW_LOOKUP_BATCH: usize = 16;

pub(super) struct Ask {
    call: Arc<Call>,
    pub priority: Priority,
    pub stage: Stage,
}

pub(super) enum Stage {
    ToLookUp(Query),
    /// Waits for index pages.
    Parked(Box<(Query, Vec<FetchKey>)>),
    Loading {
        closure: Closure,
        missing: u32,
        hooks: Option<Box<Hooks>>,
    },
    ToRun(Task),
    /// A job has its query or its task.
    Away,
}

impl Ask {
    pub fn awaits_worker(&self) -> bool {
        matches!(self.stage, Stage::ToRun(_))
    }

    pub fn add_progress(&self, bytes: u64) {
        // Only the scheduler writes it.
        self.call.done_bytes.store(self.call.done_bytes.load(Relaxed) + bytes, Relaxed);
    }
}

fn awaits_lookup(asks: &SlotMap<AskId, Ask>, id: AskId, priority: Priority) -> bool {
    asks.get(id)
        .is_some_and(|ask| ask.priority == priority && matches!(ask.stage, Stage::ToLookUp(_)))
}

fn id_of(call: &Call) -> AskId {
    match call.key.load(Relaxed) {
        0 => AskId::null(),
        key => KeyData::from_ffi(key).into(),
    }
}

impl Scheduler {
    pub(super) fn submit(&mut self, call: Arc<Call>, work: Work) {
        self.counters.requests += 1;
        // It must not overtake earlier requests of its own priority.
        if matches!(work, Work::Find(_)) && self.backlog.priority() == Some(call.priority()) {
            self.unbundle_all();
        }
        self.enqueue(call, work);
    }

    pub(super) fn enqueue(&mut self, call: Arc<Call>, work: Work) {
        let stage = match work {
            Work::Find(query) => Stage::ToLookUp(query),
            Work::Run(task) => Stage::ToRun(task),
        };
        let id = self.admit(call, stage);
        let ask = &self.asks[id];
        if ask.awaits_worker() {
            self.push_chore(Chore::Run(id), ask.priority);
        } else {
            self.lookups.push(ask.priority, 0, id);
        }
    }

    pub(super) fn admit(&mut self, call: Arc<Call>, stage: Stage) -> AskId {
        self.asks.insert_with_key(|id| {
            call.key.store(id.data().as_ffi(), Relaxed);
            Ask { priority: call.priority(), call, stage }
        })
    }

    /// Catches up with a cancel or a change of priority.
    pub(super) fn review(&mut self, call: Arc<Call>) {
        if id_of(&call).is_null() {
            self.unbundle_all();
        }
        let id = id_of(&call);
        if !self.asks.contains_key(id) {
            return self.effects.discard(call);
        }
        if call.is(CallState::Cancelled) {
            self.counters.cancelled += 1;
            let ended = self.remove_ask(id);
            self.lookups.note_stale(|id, priority| awaits_lookup(&self.asks, id, priority));
            return self.effects.discard((ended, call));
        }
        let new = call.priority();
        let old = std::mem::replace(&mut self.asks[id].priority, new);
        match &self.asks[id].stage {
            _ if new == old => {}
            Stage::ToLookUp(_) => self
                .lookups
                .push_again(new, 0, id, |id, priority| awaits_lookup(&self.asks, id, priority)),
            Stage::Parked(parked) => {
                parked.1.clone().into_iter().for_each(|key| self.rank_fetch(key))
            }
            Stage::Loading { closure, .. } => {
                let blobs: Vec<_> = closure.members.iter().map(|member| member.blob).collect();
                blobs.into_iter().for_each(|blob| self.waiter_moved(blob, Some(old), Some(new)));
            }
            Stage::ToRun(_) => self.push_chore(Chore::Run(id), new),
            Stage::Away => {}
        }
    }

    pub(super) fn lookup_priority(&mut self) -> Option<Priority> {
        self.next_lookup().map(|(priority, _)| priority)
    }

    fn next_lookup(&mut self) -> Option<(Priority, AskId)> {
        self.lookups.peek(|id, priority| awaits_lookup(&self.asks, id, priority))
    }

    pub(super) fn start_lookups(&mut self) -> Job {
        let first = self.lookup_priority();
        let mut queries = Vec::with_capacity(self.lookups.wave().take(self.lookup_batch).count());
        while let Some((_, id)) = self
            .next_lookup()
            .filter(|next| Some(next.0) == first && queries.len() < self.lookup_batch)
        {
            if let Stage::ToLookUp(query) = std::mem::replace(&mut self.asks[id].stage, Stage::Away)
            {
                queries.push((id, query));
            }
        }
        Job::LookUp(queries, None)
    }

    pub(super) fn looked_up(&mut self, mut lookups: Lookups, bundle: Option<Calls>) {
        self.counters.index_reads += lookups.index_reads;
        self.counters.index_bytes_read += lookups.index_bytes;
        let mut slow = lookups.mounts[0].iter().any(|mount| mount.is_folder());
        self.in_file_order = lookups.in_file_order();
        bundle.iter().for_each(|calls| self.backlog.returned(calls));
        // A call that changed while its bundle was away had no id to review, so it is read afresh here.
        let mut bundled = bundle.iter().flat_map(|calls| calls.iter());
        for (mut id, query, answer) in lookups.answers.drain(..) {
            match bundled.next() {
                Some(call) if call.is(CallState::Cancelled) => self.counters.cancelled += 1,
                Some(call) => id = self.admit(call.clone(), Stage::Away),
                None => {}
            }
            match answer {
                Answer::Found(closure) if self.asks.contains_key(id) => {
                    self.counters.lookups += closure.members.len() as u64;
                    slow |= closure.members.len() > SLOW_LOOKUP_BATCH;
                    self.found(id, query, closure, &lookups.mounts);
                }
                Answer::Needs(needs) if self.asks.contains_key(id) => self.park(id, query, needs),
                Answer::Failed(error) => {
                    self.effects.discard(query);
                    self.end_ask(id, Err(error));
                }
                cancelled => self.effects.discard((query, cancelled)),
            }
        }
        self.lookup_batch = if slow { SLOW_LOOKUP_BATCH } else { LOOKUP_BATCH };
        self.effects.discard((lookups, bundle));
    }

    fn found(
        &mut self,
        id: AskId,
        query: Query,
        mut closure: Closure,
        mounts: &[crate::mount::Mounts],
    ) {
        if query.describe {
            let entries = closure.members.into_iter().map(|member| member.entry).collect();
            return self.end_ask(id, Ok(Output::Described(entries)));
        }
        let (mut total, mut missing) = (0, 0);
        for (index, member) in (0..).zip(&mut closure.members) {
            total += member.entry.decoded_bytes();
            self.want(id, index, member, query.request.own_buffer, mounts);
            missing += u32::from(member.bytes.is_none());
        }
        let ask = &mut self.asks[id];
        ask.call.total_bytes.store(total, Relaxed);
        ask.stage = Stage::Loading { closure, missing, hooks: query.request.hooks };
        if missing == 0 {
            self.loaded(id);
        }
    }

    /// Gives a member the bytes that it waited for.
    pub(super) fn supply(&mut self, id: AskId, member: u32, bytes: Bytes) {
        let Stage::Loading { closure, missing, .. } = &mut self.asks[id].stage else {
            unreachable!("it waits for a blob")
        };
        let member = &mut closure.members[member as usize];
        (member.bytes, member.blob) = (Some(bytes), Key::null());
        *missing -= 1;
        if *missing == 0 {
            self.loaded(id);
        }
    }

    fn loaded(&mut self, id: AskId) {
        let ask = &mut self.asks[id];
        let Stage::Loading { closure, hooks, .. } = std::mem::replace(&mut ask.stage, Stage::Away)
        else {
            unreachable!("it was loading")
        };
        let package = closure.into_package();
        let preparer = hooks.as_ref().and_then(|hooks| hooks.preparer.clone());
        if let Some(hooks) = hooks {
            self.effects.discard(hooks);
        }
        let Some(preparer) = preparer else { return self.end_ask(id, Ok(Output::Loaded(package))) };
        ask.stage =
            Stage::ToRun(Box::new(move || match attempt("its preparer", || preparer(&package)) {
                Ok(prepared) => Ok(Output::Prepared(package, prepared)),
                Err(error) => Err(error.in_package(package.name())),
            }));
        let priority = ask.priority;
        self.push_chore(Chore::Run(id), priority);
    }

    /// Fails a request because of one of its members, unless it has ended already.
    pub(super) fn fail_member(&mut self, id: AskId, member: u32, error: Error) {
        if let Some(Ask { stage: Stage::Loading { closure, .. }, .. }) = self.asks.get(id) {
            self.end_ask(id, Err(closure.blame(member, error)));
        }
    }

    pub(super) fn start_task(&mut self, id: AskId) -> Job {
        let Stage::ToRun(task) = std::mem::replace(&mut self.asks[id].stage, Stage::Away) else {
            unreachable!("it was live")
        };
        self.counters.tasks += 1;
        Job::Run(id, task)
    }

    /// A chore that stands between a mailbox and one of its results.
    pub(super) fn chore_for(&self, mailbox: &Mailbox, call: Option<&Call>) -> Option<Chore> {
        let chore = |(id, ask): (AskId, &Ask)| match &ask.stage {
            Stage::ToRun(_) => Some(Chore::Run(id)),
            Stage::Loading { closure, .. } => {
                let mut blobs = closure.members.iter().map(|member| member.blob);
                blobs
                    .find(|&blob| self.blobs.get(blob).is_some_and(|blob| blob.awaits_decoder()))
                    .map(Chore::Decode)
            }
            _ => None,
        };
        match call.map(id_of) {
            Some(id) => chore((id, self.asks.get(id)?)),
            None => self
                .asks
                .iter()
                .filter(|(_, ask)| std::ptr::eq(&*ask.call.mailbox, mailbox))
                .find_map(chore),
        }
    }

    pub(super) fn end_ask(&mut self, id: AskId, result: Result<Output, Error>) {
        let Some(call) = self.remove_ask(id) else { return self.effects.discard(result) };
        match &result {
            _ if call.is(CallState::Cancelled) => self.counters.cancelled += 1,
            Ok(_) => self.counters.ready += 1,
            Err(_) => self.counters.failed += 1,
        }
        self.effects.deliveries.push(Delivery { call, result: Some(result) });
    }

    /// Withdraws a request from all that it waits for.
    fn remove_ask(&mut self, id: AskId) -> Option<Arc<Call>> {
        let Ask { call, priority, stage } = self.asks.remove(id)?;
        match &stage {
            Stage::Away => return Some(call),
            Stage::Parked(parked) => parked.1.iter().for_each(|&key| self.leave_fetch(key, id)),
            Stage::Loading { closure, .. } => {
                closure.members.iter().for_each(|member| self.unwant(member.blob, id, priority))
            }
            Stage::ToLookUp(_) | Stage::ToRun(_) => {}
        }
        self.effects.discard(stage);
        Some(call)
    }
}

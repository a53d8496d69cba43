//! Index pages that lookups wait for. Lookups that lack the same pages share one read.

use rustc_hash::FxHashMap;

use super::asks::Stage;
use super::reads::Cargo;
use super::{AskId, Scheduler};
use crate::archive::pages::PageSet;
use crate::jobs::{Body, Io, Need, Query};
use crate::mount::IndexPart;
use crate::{Error, MountId, Priority, ReadId};

pub(super) type FetchKey = (MountId, IndexPart);
pub(super) type Fetches = FxHashMap<FetchKey, Fetch>;

pub(super) struct Fetch {
    pub priority: Priority,
    waiters: Vec<AskId>,
    read: Option<ReadId>,
}

pub(super) fn awaits_fetch(fetches: &Fetches, key: FetchKey, priority: Priority) -> bool {
    fetches.get(&key).is_some_and(|fetch| fetch.priority == priority && fetch.read.is_none())
}

impl Scheduler {
    pub(super) fn park(&mut self, id: AskId, mut query: Query, mut needs: Vec<Need>) {
        let priority = self.asks[id].priority;
        // Another thread may have ended the read of a part since the lookup missed it.
        needs.retain(|(mount, part)| {
            mount.in_memory(*part).map(|pages| query.supply(mount.id, &pages)).is_none()
        });
        if needs.is_empty() {
            self.asks[id].stage = Stage::ToLookUp(query);
            return self.lookups.push(priority, 0, id);
        }
        let keys: Vec<_> = needs.iter().map(|(mount, part)| (mount.id, *part)).collect();
        for ((mount, _), &key) in needs.iter().zip(&keys) {
            let fetch = self.fetches.entry(key).or_insert(Fetch {
                priority,
                waiters: Vec::new(),
                read: None,
            });
            fetch.waiters.push(id);
            if fetch.waiters.len() == 1 || priority > fetch.priority {
                fetch.priority = priority;
                self.reads.open(mount);
                self.queue_fetch(key, priority);
            }
        }
        self.asks[id].stage = Stage::Parked(Box::new((query, keys)));
    }

    fn queue_fetch(&mut self, key: FetchKey, priority: Priority) {
        if let Some(read) = self.fetches[&key].read {
            return self.rerank_read(read);
        }
        let lanes = &mut self.reads.channel(key.0).index;
        lanes.push_again(priority, 0, key, |key, priority| {
            awaits_fetch(&self.fetches, key, priority)
        });
    }

    /// Catches up with a change in a waiter's priority.
    pub(super) fn rank_fetch(&mut self, key: FetchKey) {
        let Some(fetch) = self.fetches.get_mut(&key) else { return };
        let priority =
            fetch.waiters.iter().map(|&id| self.asks[id].priority).max().unwrap_or(fetch.priority);
        if std::mem::replace(&mut fetch.priority, priority) != priority {
            self.queue_fetch(key, priority);
        }
    }

    pub(super) fn leave_fetch(&mut self, key: FetchKey, id: AskId) {
        let Some(fetch) = self.fetches.get_mut(&key) else { return };
        fetch.waiters.retain(|&waiter| waiter != id);
        if fetch.waiters.is_empty()
            && let Some(read) = self.fetches.remove(&key).and_then(|fetch| fetch.read)
        {
            self.cancel_read(read);
        }
    }

    pub(super) fn start_fetch(&mut self, channel: usize) -> Box<Io> {
        let next = self.reads.channels[channel]
            .index
            .peek(|key, priority| awaits_fetch(&self.fetches, key, priority));
        let (priority, key) = next.expect("it was chosen");
        let range = self.reads.channels[channel].mount.range_of(key.1);
        let body = Body::Index { part: key.1, bytes: Vec::new(), pages: PageSet::default() };
        let io = self.reads.begin(channel, range, priority, body, Cargo::Index(key));
        self.fetches.get_mut(&key).expect("it was live").read = Some(io.id);
        self.counters.index_reads += 1;
        io
    }

    pub(super) fn fetched(&mut self, key: FetchKey, result: Result<&PageSet, &Error>) {
        for id in self.fetches.remove(&key).map(|fetch| fetch.waiters).unwrap_or_default() {
            let ask = &mut self.asks[id];
            let Stage::Parked(parked) = &mut ask.stage else { unreachable!("it waits for pages") };
            let (query, keys) = &mut **parked;
            match result {
                Ok(pages) => query.supply(key.0, pages),
                Err(error) => {
                    let error = error.clone().in_package(query.request.name());
                    self.end_ask(id, Err(error));
                    continue;
                }
            }
            keys.retain(|&other| other != key);
            if keys.is_empty()
                && let Stage::Parked(parked) = std::mem::replace(&mut ask.stage, Stage::Away)
            {
                ask.stage = Stage::ToLookUp(parked.0);
                self.lookups.push(ask.priority, 0, id);
            }
        }
    }
}

//! Many requests made at once, which stay in their bundles until they have been looked up.
//!
//! A bundled request costs the scheduler nothing while it waits. Whatever needs to single one out,
//! such as a cancel, first turns the bundles into ordinary requests.

use std::collections::VecDeque;
use std::sync::Arc;

use slotmap::Key;

use super::asks::LOOKUP_BATCH;
use super::{AskId, Scheduler};
use crate::Priority;
use crate::inbox::Work;
use crate::jobs::{Job, Query};
use crate::mailbox::Call;

pub(crate) type Calls = Arc<[Arc<Call>]>;

/// Requests of one priority: a query for each call.
pub(crate) struct Bundle {
    pub priority: Priority,
    pub calls: Calls,
    pub queries: Vec<Query>,
}

impl Bundle {
    /// A bundle is one job's worth of lookups.
    pub const MOST: usize = LOOKUP_BATCH;
}

#[derive(Default)]
pub(super) struct Backlog {
    /// All of one priority.
    waiting: VecDeque<Bundle>,
    /// Those that a job is looking up.
    away: Vec<Calls>,
}

impl Backlog {
    pub fn priority(&self) -> Option<Priority> {
        self.waiting.front().map(|bundle| bundle.priority)
    }

    pub fn returned(&mut self, calls: &Calls) {
        self.away.retain(|other| !Arc::ptr_eq(other, calls));
    }

    pub fn take_away(&mut self) -> Vec<Calls> {
        std::mem::take(&mut self.away)
    }
}

impl Scheduler {
    pub(super) fn submit_bundle(&mut self, bundle: Bundle) {
        self.counters.requests += bundle.calls.len() as u64;
        if self.backlog.priority().is_none_or(|priority| priority == bundle.priority) {
            self.backlog.waiting.push_back(bundle);
        } else {
            self.unbundle(bundle);
        }
    }

    pub(super) fn unbundle_all(&mut self) {
        while let Some(bundle) = self.backlog.waiting.pop_front() {
            self.unbundle(bundle);
        }
    }

    fn unbundle(&mut self, bundle: Bundle) {
        bundle
            .calls
            .iter()
            .zip(bundle.queries)
            .for_each(|(call, query)| self.enqueue(call.clone(), Work::Find(query)));
    }

    pub(super) fn start_bundle(&mut self) -> Job {
        let bundle = self.backlog.waiting.pop_front().expect("it was chosen");
        if self.lookup_batch < Bundle::MOST {
            self.unbundle(bundle);
            return self.start_lookups();
        }
        self.backlog.away.push(bundle.calls.clone());
        Job::LookUp(
            bundle.queries.into_iter().map(|query| (AskId::null(), query)).collect(),
            Some(bundle.calls),
        )
    }
}

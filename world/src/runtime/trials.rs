//! Reads and prepares the packages that a save has changed, loaded or not, before it is accepted.

use std::collections::VecDeque;

use farfield_loader::{Entry, Kind};

use crate::error::Error;
use crate::io::JobKey;
use crate::rank::{Rank, Ranks};
use crate::residency::{ClaimKey, Need, Owner, Residency, Status};

/// The room that trials ask of the cap, unless one package needs more or all need less.
const ROOM_BYTES: u64 = 16 << 20;
const MOST_AT_ONCE: usize = 64;

fn cost(entry: &Entry) -> u64 {
    entry.footprint_bytes().saturating_add(entry.staging_bytes())
}

pub(super) struct Trials {
    untried: Vec<Entry>,
    running: VecDeque<(JobKey, Entry)>,
    room: Option<ClaimKey>,
    room_bytes: u64,
    /// The packages that are not known to be as they were.
    changes: usize,
}

impl Trials {
    /// A loose file is tried to learn whether it has changed at all; any other package only if a
    /// preparer could refuse it.
    pub(super) fn new(changed: &[Entry], prepared: &[Kind]) -> Self {
        let is_due = |entry: &&Entry| entry.is_loose() || prepared.contains(&entry.kind());
        let untried: Vec<_> = changed.iter().rev().filter(is_due).cloned().collect();
        let costs = untried.iter().map(cost);
        let all = costs.clone().fold(0, u64::saturating_add);
        let room_bytes = costs.fold(all.min(ROOM_BYTES), u64::max);
        Self { untried, running: VecDeque::new(), room: None, room_bytes, changes: changed.len() }
    }

    pub(super) fn is_done(&self) -> bool {
        self.untried.is_empty() && self.running.is_empty()
    }

    pub(super) fn has_changes(&self) -> bool {
        self.changes > 0
    }

    /// Returns whether there was anything to do.
    pub(super) fn advance(&mut self, residency: &mut Residency) -> Result<bool, Error> {
        let Some(room) = self.room else {
            let ranks = Ranks::both(Rank::requested());
            let need = Need { owner: Owner::Restore, ranks, extra_bytes: self.room_bytes };
            self.room = Some(residency.claim(need, std::iter::empty()));
            return Ok(true);
        };
        match residency.status(room) {
            Status::Pending(_) => return Ok(false),
            Status::Ready => {}
            // The cap wins. What is loaded is still tried, as it is loaded again.
            _ => {
                self.untried.clear();
                self.running.drain(..).for_each(|(job, _)| residency.io.cancel(job));
                return Ok(true);
            }
        }
        let mut worked = false;
        while let Some(content) = self.running.front().and_then(|it| residency.io.take(it.0)) {
            let (_, entry) = self.running.pop_front().expect("it has a first");
            self.changes -= usize::from(residency.recognise(&entry, content?));
            worked = true;
        }
        let mut free_bytes =
            self.room_bytes - self.running.iter().map(|it| cost(&it.1)).sum::<u64>();
        while self.running.len() < MOST_AT_ONCE
            && let Some(entry) = self.untried.pop_if(|entry| cost(entry) <= free_bytes)
        {
            free_bytes -= cost(&entry);
            self.running.push_back((residency.try_out(&entry), entry));
            worked = true;
        }
        Ok(worked)
    }

    pub(super) fn abandon(self, residency: &mut Residency) {
        self.running.into_iter().for_each(|(job, _)| residency.io.cancel(job));
        self.room.into_iter().for_each(|room| residency.give_up(room));
    }
}

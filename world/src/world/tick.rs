//! A world's bookkeeping in a frame: the streaming tick, then slices of whatever is queued.

use std::time::Duration;

use farfield_streaming::LevelId;

use super::{LevelState, Phase, Pressure, WorldState};
use crate::change::{Change, Interest, Notice};
use crate::handle::ActorHandle;
use crate::residency::{Owner, Residency};
use crate::stats::Stats;

/// How much of each queue one slice takes. Each is some tens of microseconds.
const INTAKE: usize = 256;
const DRIVES: usize = 32;
const ACTORS: usize = 64;
const RERANKS: usize = 64;
/// Levels ranked again in one frame. More wait for the next, so that it never takes the budget.
const RERANKS_PER_FRAME: usize = 512;

/// Interest changes that may wait their turn. Any more go first, whatever the budget.
const MOST_INTERESTS: usize = 1 << 16;

/// How far frames have caught up with game code's last change to the rules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Upset {
    Unticked,
    Unranked,
    Ranking,
    Calm,
}

/// A walk over the levels to rank them again after viewers moved.
#[derive(Default)]
pub(super) struct Sweep {
    /// The next level, and whether the walk takes in those at their target too. Their ranks matter
    /// only while memory is short.
    next: Option<(LevelId, bool)>,
    pending_stale: bool,
    all_stale: bool,
    /// A whole walk has ended since ranks last went unwatched.
    fresh: bool,
    done_this_frame: usize,
}

impl WorldState {
    pub(crate) fn begin_frame(&mut self, now: Duration) {
        self.now = now;
        self.store.begin_frame();
        self.levels.sweep.done_this_frame = 0;
        self.tick();
        while let Some(&(_, id)) = self.levels.retries.first().filter(|(due, _)| *due <= now) {
            self.levels.retries.pop_first();
            self.retry(id);
            self.retry_guests(Some(id));
        }
    }

    /// Takes in what game code has changed. A flush calls it again, as it must see its own end.
    pub(crate) fn tick(&mut self) {
        if self.phase != Phase::Open {
            return;
        }
        self.streamer.tick(self.now);
        self.levels.incoming.extend(self.streamer.changes().iter().map(|change| change.level()));
        for change in self.streamer.interest_changes() {
            let (viewer, level, entered) = (change.viewer(), change.level(), change.entered());
            self.interests.push_back(Interest { world: self.id, viewer, level, entered });
        }
        let sweep = &mut self.levels.sweep;
        let moved = self.streamer.moved() || self.upset == Upset::Unticked;
        sweep.pending_stale |= moved;
        sweep.all_stale |= moved;
        if self.upset == Upset::Unticked {
            self.upset = Upset::Unranked;
        }
        self.arm_requests();
        self.shift_origin_if_due();

        let streams = self.streamer.level_count() > 1 && !self.hidden;
        let unseen = streams && self.streamer.viewers().next().is_none();
        if !std::mem::replace(&mut self.told_no_viewers, unseen) && unseen {
            self.notify(Notice::NoViewers);
        }
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.phase == Phase::Open && (self.streamer.is_stale() || self.upset == Upset::Unticked)
    }

    /// Does a slice of each kind of bookkeeping. Returns whether there was any.
    pub(crate) fn run_slice(
        &mut self,
        residency: &mut Residency,
        tally: &mut Stats,
        unhurried: bool,
    ) -> bool {
        let mut worked = self.store.reap(INTAKE);
        for _ in 0..INTAKE {
            let Some(id) = self.levels.incoming.pop() else { break };
            self.take_in(id);
            worked = true;
        }
        // A level must not give up its assets before the actors that left it have claimed theirs.
        worked |= self.sync_guests(ACTORS, residency);
        let drives = if self.reload.behind && self.is_open() { 0 } else { DRIVES };
        for _ in 0..drives {
            let Some(id) = self.guests.is_synced().then(|| self.levels.pop_dirty()).flatten()
            else {
                break;
            };
            self.drive(id, residency, tally);
            worked = true;
        }
        worked |= self.place_moved(ACTORS);
        worked |= self.rerank(residency, unhurried);
        worked |= self.advance_restore(residency);
        worked |= self.advance_renewal(residency);
        worked |= self.finish_closing();
        worked
    }

    fn rerank(&mut self, residency: &mut Residency, unhurried: bool) -> bool {
        let contended = residency.shortfall_bytes() > 0;
        let sweep = &mut self.levels.sweep;
        sweep.fresh &= contended || !sweep.all_stale;
        if sweep.next.is_none() {
            let all = contended && (sweep.all_stale || !sweep.fresh);
            if !all && !sweep.pending_stale {
                return false;
            }
            sweep.next = Some((Self::PERSISTENT, all));
            sweep.pending_stale = false;
            sweep.all_stale &= !all;
            if self.upset == Upset::Unranked {
                self.upset = Upset::Ranking;
            }
        }
        if sweep.done_this_frame >= RERANKS_PER_FRAME && !unhurried {
            return false;
        }
        sweep.done_this_frame += RERANKS;

        for _ in 0..RERANKS {
            let Some((from, all)) = self.levels.sweep.next else { break };
            let next = if all {
                self.levels.first_from(from)
            } else {
                self.levels.pending.range(from..).next().copied()
            };
            self.levels.sweep.next = next.map(|id| (LevelId::from_index(id.index() + 1), all));
            let Some(id) = next else {
                if all && !std::mem::replace(&mut self.levels.sweep.fresh, true) {
                    residency.on_ranks_refreshed();
                }
                if self.upset == Upset::Ranking {
                    self.upset = Upset::Calm;
                }
                break;
            };
            self.rerank_level(id, residency);
        }
        true
    }

    /// Ranks every level at once, for a decision that cannot wait for a sweep.
    pub(crate) fn rerank_all(&mut self, residency: &mut Residency) {
        let ids: Vec<_> = self.levels.iter().map(|(id, _)| id).collect();
        ids.into_iter().for_each(|id| self.rerank_level(id, residency));
        self.rerank_guests(residency);
    }

    pub(super) fn rerank_level(&mut self, id: LevelId, residency: &mut Residency) {
        let ranks = self.ranks_of(id);
        let level = &mut self.levels[id];
        let old = std::mem::replace(&mut level.ranks, ranks);
        if old == ranks {
            return;
        }
        // That it does not fit is news again once an inner radius is refused for it.
        if level.short && ranks.keep.is_essential() && !old.keep.is_essential() {
            level.short = false;
            self.levels.touch(id);
        }
        let level = &self.levels[id];
        if let Some(claim) = level.claim {
            residency.set_ranks(claim, ranks);
        }
        if let Some(job) = level.job {
            residency.io.set_priority(job, ranks.work.priority());
        }
        self.guests.rerank(id, ranks, residency);
        self.rerank_staged(id, ranks, residency);
        self.levels.queue_spawning(id);
    }

    /// Whether its levels' ranks are good enough to decide which of them the cap takes.
    pub(crate) fn has_fresh_ranks(&self) -> bool {
        self.levels.sweep.fresh
    }

    pub(crate) fn on_claim_changed(&mut self, owner: Owner) {
        match owner {
            Owner::Level(_, id) => {
                self.levels.touch(id);
                self.stir_reload(id);
            }
            Owner::Guest(_, actor) => self.guests.wake(actor),
            Owner::Hold(_) | Owner::Restore => {}
        }
    }

    pub(crate) fn set_pressure(&mut self, residency: &Residency) {
        self.pressure = Pressure {
            shortfall_bytes: residency.shortfall_bytes(),
            judging: residency.is_judging(),
        };
        self.recheck_short_requests();
    }

    pub(crate) fn has_announcements(&self) -> bool {
        !self.outbox.is_empty() || !self.interests.is_empty()
    }

    /// The next change that needs no work but telling.
    pub(crate) fn next_announcement(&mut self) -> Option<Change> {
        loop {
            let Some(mut change) = self.outbox.pop_front() else {
                let overdue = self.interests.len() > MOST_INTERESTS;
                return overdue.then(|| self.interests.pop_front().map(Change::Interest)).flatten();
            };
            let reparents = matches!(change, Change::Reparent(_));
            if reparents {
                self.hosting.untold.pop_front();
            }
            match &mut change {
                Change::Reparent(batch) | Change::Transfer(batch) => {
                    // The engine may have removed some itself since.
                    let has = |handle: ActorHandle| self.store.is_with_engine(handle.0);
                    batch.actors.retain(|actor| {
                        has(actor.handle) && (!reparents || actor.parent().is_none_or(has))
                    });
                    if batch.is_empty() {
                        continue;
                    }
                    for actor in batch.iter().filter(|_| reparents) {
                        let parent = actor.parent().map(|parent| parent.0);
                        self.hosting.cut.entry(actor.handle.0).and_modify(|told| *told = parent);
                    }
                }
                Change::OriginShift(shift) => self.origin.on_announced(shift),
                _ => {}
            }
            return Some(change);
        }
    }

    pub(crate) fn close(&mut self, residency: &mut Residency) {
        if self.phase == Phase::Open {
            self.phase = Phase::Closing;
            self.requests = Default::default();
            self.cancel_restore(residency);
            self.abandon_staging(residency);
            self.levels.touch_all();
        }
    }

    fn finish_closing(&mut self) -> bool {
        let drained = self.phase == Phase::Closing
            && !self.levels.is_stirring()
            && self.guests.is_synced()
            && !self.is_renewing()
            && self.levels.iter().all(|(_, level)| level.state == LevelState::Removed);
        if drained {
            self.phase = Phase::Closed;
            self.notify(Notice::Closed);
        }
        drained
    }
}

//! How large a batch may be, from what the engine's earlier ones cost; and whose turn it is.

use std::time::Duration;

/// A batch is sized to take this fraction of the budget, which is then the most that a frame
/// overruns if its actors cost twice what was expected.
const BATCHES_PER_BUDGET: u32 = 8;
const LARGEST_BATCH: usize = 1024;
/// While there is both kinds of work, additions get this many times the time that removals do.
const ADDITIONS_PER_REMOVAL: i64 = 3;
/// A turn that seems to cost nothing counts as this, so that turns still alternate.
const LEAST_TURN_NANOS: i64 = 1_000;
/// Neither side is owed more than this, so one slow batch does not shut its side out for long.
const MOST_OWED_NANOS: i64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Work {
    Spawn,
    Despawn,
    TouchUp,
    Upload,
    Release,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    nanos_per_actor: f64,
    /// The largest batch that has been timed. The next may be twice that.
    proven: usize,
}

#[derive(Default)]
pub(super) struct Pace {
    costs: [Cost; 5],
    owed_to_removal_nanos: i64,
    /// The work that the engine has in hand: its kind, its actors and when we began on it.
    open: Option<(Work, usize, Duration)>,
}

impl Pace {
    pub(super) fn batch_size(&self, work: Work, budget: Duration, left: Duration) -> usize {
        let cost = self.costs[work as usize];
        let time = left.min(budget / BATCHES_PER_BUDGET).as_nanos() as f64;
        ((time / cost.nanos_per_actor.max(1.0)) as usize)
            .min(cost.proven * 2)
            .clamp(1, LARGEST_BATCH)
    }

    pub(super) fn is_removals_turn(&self) -> bool {
        self.owed_to_removal_nanos > 0
    }

    pub(super) fn begin(&mut self, work: Work, actors: usize, now: Duration) {
        self.open = Some((work, actors, now));
    }

    pub(super) fn is_timing(&self) -> bool {
        self.open.is_some()
    }

    /// The engine is back for more: what it had in hand took until `now`, our own part included.
    pub(super) fn end(&mut self, now: Duration) {
        let Some((work, actors, began)) = self.open.take() else { return };
        let nanos = i64::try_from(now.saturating_sub(began).as_nanos()).unwrap_or(i64::MAX);
        let turn = nanos.clamp(LEAST_TURN_NANOS, MOST_OWED_NANOS);
        let owed = if matches!(work, Work::Despawn | Work::Release) {
            -turn * ADDITIONS_PER_REMOVAL
        } else {
            turn
        };
        self.owed_to_removal_nanos =
            (self.owed_to_removal_nanos + owed).clamp(-MOST_OWED_NANOS, MOST_OWED_NANOS);

        if actors > 0 {
            // A rise is believed at once and a fall slowly: a batch too small costs little.
            let (cost, sample) = (&mut self.costs[work as usize], nanos as f64 / actors as f64);
            cost.nanos_per_actor = sample.max(cost.nanos_per_actor * 0.75 + sample * 0.25);
            cost.proven = cost.proven.max(actors);
        }
    }

    /// With no removal waiting, none is owed anything, and the other way round.
    pub(super) fn settle_debts(&mut self) {
        self.owed_to_removal_nanos = 0;
    }
}

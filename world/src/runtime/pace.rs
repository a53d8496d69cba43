//! How large a batch may be, from what the engine's earlier ones cost; and whose turn it is.

use std::time::Duration;

/// A batch is sized to take this fraction of the budget, which is then the most that a frame
/// overruns if its actors cost twice what was expected.
const BATCHES_PER_BUDGET: u32 = 8;
const LARGEST_BATCH: usize = 1024;
/// A turn that seems to cost nothing counts as this, so that turns still alternate.
const LEAST_TURN_NANOS: i64 = 1_000;
/// Nor does one count as more than this, so one slow batch does not shut its lane out for long.
const LONGEST_TURN_NANOS: i64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Work {
    Spawn,
    Despawn,
    TouchUp,
    Upload,
    Release,
}

/// Kinds of work that share the frame's time, so that none starves another.
#[derive(Clone, Copy)]
enum Lane {
    TouchUp,
    Addition,
    Removal,
}

impl Work {
    /// Its lane, and what its time weighs: removal gets a third of what either other lane does.
    fn lane(self) -> (Lane, i64) {
        match self {
            Self::TouchUp => (Lane::TouchUp, 1),
            Self::Spawn | Self::Upload => (Lane::Addition, 1),
            Self::Despawn | Self::Release => (Lane::Removal, 3),
        }
    }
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
    /// By lane, its weighted time beyond that of the lane whose turn it last was.
    lead_nanos: [i64; 3],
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

    /// Of what each lane has waiting, that of the lane which has had least time.
    pub(super) fn choose<T>(&mut self, mut waiting: [Option<T>; 3]) -> Option<T> {
        let lanes = (0..waiting.len()).filter(|&lane| waiting[lane].is_some());
        let lane = lanes.min_by_key(|&lane| self.lead_nanos[lane])?;
        let least = self.lead_nanos[lane];
        self.lead_nanos = self.lead_nanos.map(|lead| (lead - least).max(0));
        waiting[lane].take()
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
        let (lane, weight) = work.lane();
        self.lead_nanos[lane as usize] +=
            nanos.clamp(LEAST_TURN_NANOS, LONGEST_TURN_NANOS) * weight;

        if actors > 0 {
            // A rise is believed at once and a fall slowly: a batch too small costs little.
            let (cost, sample) = (&mut self.costs[work as usize], nanos as f64 / actors as f64);
            cost.nanos_per_actor = sample.max(cost.nanos_per_actor * 0.75 + sample * 0.25);
            cost.proven = cost.proven.max(actors);
        }
    }
}

//! A frame overruns its budget by one batch at most, and a batch follows the engine's cost.

use std::time::Duration;

use farfield_world::Change;

use crate::error::{Checked, ensure};

#[derive(Default)]
pub(crate) struct Pace {
    /// The least that the engine spends on spawning or despawning an actor.
    pub actor_cost: Duration,
    /// The open frame's budget and when it is spent; `None` in a flush.
    budget: Option<(Duration, Duration)>,
    worked: bool,
    /// Of this frame and the last: whether the engine has left changes untaken.
    unfinished: [bool; 2],
}

impl Pace {
    /// A frame has been opened just before `now`.
    pub fn begin(&mut self, now: Duration, budget: Option<Duration>) {
        self.budget = budget.map(|budget| (budget, now + budget));
        self.worked = false;
        self.unfinished = [true, self.unfinished[0]];
    }

    /// The frame has no more changes. Returns whether it has used all of its budget.
    pub fn end(&mut self, now: Duration) -> bool {
        self.unfinished[0] = false;
        self.worked && self.budget.is_some_and(|(_, deadline)| now >= deadline)
    }

    /// Whether this frame may begin by telling what the last one did.
    pub(super) fn was_cut_short(&self) -> bool {
        self.unfinished[1]
    }

    pub(super) fn observe(&mut self, change: &Change, asked: Duration) -> Checked {
        let Some((budget, deadline)) = self.budget else { return Ok(()) };
        let actors = match change {
            Change::Spawn(batch) | Change::Despawn(batch) => batch.len(),
            Change::Upload(_) | Change::Release(_) | Change::Update(_) => 0,
            Change::Activate(_) | Change::Deactivate(_) => 0,
            // The rest is news of work that is done, which is not put off for the budget.
            _ => return Ok(()),
        };
        ensure!(
            !std::mem::replace(&mut self.worked, true) || asked < deadline,
            "more work is handed over {:?} after the budget of {budget:?} was spent",
            asked - deadline
        );
        let cost = self.actor_cost * actors as u32;
        ensure!(
            actors <= 1 || cost <= budget,
            "a batch of {actors} actors takes {cost:?}, on a budget of {budget:?}"
        );
        Ok(())
    }
}

//! Takes one level through the table of states, and does what each step entails.

use std::time::Duration;

use farfield_streaming::{LevelId, Target};

use super::detail::Detail;
use super::{LevelState, Outcome, Phase, WorldState};
use crate::change::{Change, LevelChange};
use crate::residency::Residency;
use crate::states::{Content, Spawned, next_state};
use crate::stats::Stats;
use crate::why::{Lap, Stopwatch};

/// A level that failed for a passing reason waits this long, doubling each time up to the most.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(30);

impl WorldState {
    /// Moves a level as far toward its target as it can go without waiting.
    pub(super) fn drive(&mut self, id: LevelId, residency: &mut Residency, tally: &mut Stats) {
        let decision = loop {
            let content = self.poll_content(id, residency);
            let mut decision = self.decide(id, content);
            if decision.target > Target::Unloaded && !self.levels.hold_name(id) {
                decision.target = Target::Unloaded;
            }
            let content =
                if content == Content::Evicted && decision.stay { Content::Ready } else { content };
            let level = &self.levels[id];
            let spawned = Spawned {
                all: !level.has_spawning_left()
                    && !self.guests.is_awaiting(id)
                    && !self.reload.renewal.holds_up(id),
                none: self.store.last_root(id).is_none(),
            };
            match next_state(level.state, decision.target, content, spawned) {
                Some(state) => self.enter(id, state, residency, tally),
                None => break decision,
            }
        };

        let level = &mut self.levels[id];
        level.asked = decision.asked;
        if let Some(claim) = level.claim {
            residency.set_leaving(claim, decision.target <= Target::Unloaded);
        }
        let state = level.state;
        let spawning = (state == LevelState::MakingVisible).then_some(Lap::Spawning);
        level.watch.switch(level.job.map(|_| Lap::Reading).or(spawning), residency.clock);
        self.publish(id, decision.detail);
        self.levels.queue_spawning(id);
        if decision.asked <= Target::Unloaded || self.outcome(id, decision.asked) == Outcome::Ready
        {
            self.levels.pending.remove(&id);
        } else {
            self.levels.pending.insert(id);
        }
        self.check_request(id);

        // A layer holds a level back before a tick lowers its target, and may let go again first.
        let held_back = self.phase == Phase::Open && self.streamer.target(id) > Target::Unloaded;
        let idle =
            decision.asked <= Target::Unloaded && !held_back && self.is_quiet(id, decision.detail);
        match state {
            LevelState::Unloaded if idle => self.levels.remove(id),
            // A level of the map keeps its record, which is what remembers that it was removed.
            LevelState::Removed if !self.is_of_map(id) => self.forget_level(id),
            _ => {}
        }
    }

    /// Whether its guests' claims have caught up with their levels' states.
    pub(crate) fn has_synced_guests(&self) -> bool {
        self.guests.is_synced()
    }

    /// Whether no other level could learn anything from this one's record.
    fn is_quiet(&self, id: LevelId, detail: Detail) -> bool {
        (self.stand_in_of(id).is_none() && self.detail_of(id) == 0) || detail == Detail::default()
    }

    fn enter(
        &mut self,
        id: LevelId,
        state: LevelState,
        residency: &mut Residency,
        tally: &mut Stats,
    ) {
        let from = std::mem::replace(&mut self.levels[id].state, state);
        match state {
            LevelState::Loading => self.start_loading(id, residency),
            LevelState::LoadedNotVisible if from == LevelState::Loading => {
                tally.levels_loaded += 1;
                self.levels[id].failures = 0;
                self.invite_guests(id);
                self.stir_reload(id);
            }
            LevelState::FailedToLoad => {
                tally.levels_failed += 1;
                self.unload(id, residency);
                if self.levels[id].error.as_ref().is_some_and(|error| error.is_passing()) {
                    self.plan_retry(id);
                }
            }
            LevelState::Unloaded => {
                tally.levels_unloaded += u64::from(from.is_loaded());
                self.levels[id].error = None;
                self.unload(id, residency);
                self.levels[id].watch = Stopwatch::default();
                self.dismiss_guests(id);
            }
            LevelState::MakingVisible => {
                self.levels.hiding.remove(id);
                let level = &mut self.levels[id];
                level.cursor = 0;
                level.arrivals = self.play.guests(&level.place).collect();
            }
            LevelState::MakingInvisible => self.levels.hiding.push(id),
            LevelState::LoadedNotVisible => _ = self.levels.hiding.remove(id),
            LevelState::LoadedVisible | LevelState::Removed => {}
        }
        self.bodies.on_level_changed(id);
        if matches!(state, LevelState::MakingVisible | LevelState::Unloaded) {
            self.hosting.on_level_changed();
        }

        let level = &self.levels[id];
        let (name, error) = (level.place.name().clone(), level.error.clone());
        self.outbox.push_back(Change::Level(LevelChange {
            world: self.id,
            level: id,
            name,
            state,
            error,
        }));
    }

    pub(super) fn plan_retry(&mut self, id: LevelId) {
        let level = &mut self.levels[id];
        let delay = (FIRST_RETRY * 2_u32.pow(level.failures.min(8))).min(LONGEST_RETRY);
        level.failures += 1;
        self.levels.retries.insert((self.now.saturating_add(delay), id));
    }

    pub(super) fn retry(&mut self, id: LevelId) {
        if self.levels.get(id).is_some_and(|level| level.state == LevelState::FailedToLoad) {
            self.levels[id].error = None;
            self.levels.touch(id);
        }
    }

    /// Tries again every level, and every single actor, that has failed and is still wanted.
    pub fn retry_failed(&mut self) {
        self.retry_guests(None);
        for id in self.levels.iter().map(|(id, _)| id).collect::<Vec<_>>() {
            self.retry(id);
        }
    }
}

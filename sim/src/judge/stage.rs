//! One world as the stream shows it: levels come whole, in order, and swap without a hole.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use farfield_streaming::{LevelId, Target};
use farfield_world::check::Checker;
use farfield_world::{ActorId, Actors, Area, LevelChange, LevelState, Readiness};
use farfield_world::{WorldId, WorldState};
use rustc_hash::FxHashSet;

use crate::catalog::{MapFacts, Member};
use crate::coverage::{Count, Coverage};
use crate::error::{Checked, ensure};

/// Spawned actors that are remembered for play to pick from.
const RECENT: usize = 64;

struct Seen {
    state: LevelState,
    since: Duration,
    /// It has been visible, and wanted so by its own rules, in every frame since.
    steady: bool,
}

pub(crate) struct Stage {
    /// Some of the actors that were spawned lately.
    pub recent: Vec<ActorId>,
    world: WorldId,
    facts: Arc<MapFacts>,
    levels: BTreeMap<LevelId, Seen>,
    spawns: usize,
    excused: FxHashSet<ActorId>,
    destroyed: FxHashSet<ActorId>,
    /// An inner radius puts levels ahead of those of a higher priority.
    had_inner_radius: bool,
    /// Levels may go at once, with nothing in their place.
    upset: bool,
}

impl Stage {
    pub(super) fn new(world: WorldId, facts: Arc<MapFacts>) -> Self {
        Self {
            recent: Vec::new(),
            world,
            facts,
            levels: BTreeMap::new(),
            spawns: 0,
            excused: FxHashSet::default(),
            destroyed: FxHashSet::default(),
            had_inner_radius: false,
            upset: false,
        }
    }

    /// Play has moved, reparented or destroyed an actor, so its level may be visible without it and
    /// those below it.
    pub fn excuse(&mut self, actor: ActorId) {
        self.excused.insert(actor);
    }

    /// It must not spawn again, unless a save is restored.
    pub fn on_destroyed(&mut self, actor: ActorId) {
        self.destroyed.insert(actor);
    }

    pub fn on_restore(&mut self) {
        self.destroyed.clear();
        self.on_upset();
    }

    /// Play has hidden levels outright, as by switching a layer or removing one.
    pub fn on_upset(&mut self) {
        self.upset = true;
    }

    /// A viewer may come and go within a frame, and leave its mark on the levels' ranks.
    pub(super) fn note_viewers(&mut self, world: &WorldState) {
        let mut viewers = world.streamer().viewers();
        self.had_inner_radius |= viewers.any(|(_, viewer)| viewer.inner_radius() > 0.0);
    }

    pub(super) fn on_opened(&mut self, world: &WorldState, trusted: bool) {
        let streamer = world.streamer();
        for (&id, seen) in self.levels.iter_mut().filter(|(_, seen)| seen.steady) {
            seen.steady = trusted && streamer.target(id) == Target::LoadedVisible;
        }
    }

    fn state(&self, level: LevelId) -> LevelState {
        self.levels.get(&level).map_or(LevelState::Unloaded, |seen| seen.state)
    }

    /// The level's own actors that the engine lacks, for no reason that play gave.
    fn missing<'a>(
        &'a self,
        level: LevelId,
        checker: &'a Checker,
    ) -> impl Iterator<Item = &'a Member> {
        let roster = self.facts.level(level).map_or(&[][..], |level| &level.roster);
        roster.iter().filter(move |&member| {
            let mut line = std::iter::successors(Some(member), |below| {
                below.parent.map(|at| &roster[at as usize])
            });
            !checker.has_actor(self.world, member.id)
                && !line.any(|above| self.excused.contains(&above.id))
        })
    }

    pub(super) fn on_spawned(
        &mut self,
        batch: &Actors,
        world: &WorldState,
        checker: &Checker,
    ) -> Checked {
        for actor in batch {
            ensure!(!self.destroyed.contains(&actor.id()), "{actor:?} was destroyed, and is back");
            match self.recent.get_mut(self.spawns % RECENT) {
                Some(oldest) => *oldest = actor.id(),
                None => self.recent.push(actor.id()),
            }
            self.spawns += 1;
        }
        self.check_order(batch[0].level(), world, checker)
    }

    /// Of urgency, only priority can be judged from outside: the rest lags the viewers by design.
    fn check_order(&self, served: LevelId, world: &WorldState, checker: &Checker) -> Checked {
        if self.had_inner_radius || served == WorldState::PERSISTENT {
            return Ok(());
        }
        let priority = |level| world.streamer().rule(level).priority();
        let own = self.facts.above(served).take(1).map(priority).fold(priority(served), i16::max);
        let waiting =
            self.levels.iter().filter(|(_, seen)| seen.state == LevelState::MakingVisible);
        for (&level, _) in waiting {
            let ahead = level == WorldState::PERSISTENT || priority(level) > own;
            ensure!(
                !ahead || self.missing(level, checker).all(|member| member.roams),
                "level {:?} spawns while {:?}, of a higher priority, waits to",
                world.level_name(served).unwrap_or_default(),
                world.level_name(level).unwrap_or_default()
            );
        }
        Ok(())
    }

    pub(super) fn check_level(
        &self,
        change: &LevelChange,
        world: &WorldState,
        checker: &Checker,
    ) -> Checked {
        let (id, name) = (change.level(), change.name());
        if change.state() == LevelState::LoadedVisible {
            let missing = self.missing(id, checker).next().map(|member| member.id);
            ensure!(missing.is_none(), "level {name:?} is visible without the actor {missing:?}");
        } else if !self.upset && self.levels.get(&id).is_some_and(|seen| seen.steady) {
            let is_visible = |level| self.state(level) == LevelState::LoadedVisible;
            let closing = || matches!(world.readiness(Area::Level(id)), Readiness::Failed(_));
            ensure!(
                self.facts.above(id).any(is_visible) || self.is_replaced(id, world) || closing(),
                "level {name:?} is wanted, and leaves with nothing visible in its place"
            );
        }
        Ok(())
    }

    fn is_replaced(&self, id: LevelId, world: &WorldState) -> bool {
        let under = self.facts.level(id).map_or(&[][..], |level| &level.stands_for);
        let covered = |&level: &LevelId| {
            self.state(level) == LevelState::LoadedVisible
                || !world.streamer().rule(level).layers().is_empty()
                || self.is_replaced(level, world)
        };
        !under.is_empty() && under.iter().all(covered)
    }

    /// Returns how long the level took to load, if it just has.
    pub(super) fn note_level(
        &mut self,
        change: &LevelChange,
        world: &WorldState,
        now: Duration,
        coverage: &mut Coverage,
    ) -> Option<Duration> {
        use LevelState::*;

        let (id, state) = (change.level(), change.state());
        let before = match state {
            Unloaded | Removed => self.levels.remove(&id),
            _ => {
                let wanted = world.streamer().target(id) == Target::LoadedVisible;
                let steady = state == LoadedVisible && wanted;
                self.levels.insert(id, Seen { state, since: now, steady })
            }
        };
        coverage.note(match state {
            Loading => Count::Loading,
            FailedToLoad => Count::FailedToLoad,
            LoadedNotVisible => Count::LoadedNotVisible,
            MakingVisible => Count::MakingVisible,
            LoadedVisible => Count::LoadedVisible,
            MakingInvisible => Count::MakingInvisible,
            Removed => Count::Removed,
            _ => Count::Unloaded,
        });
        let before = before?;
        match (before.state, state) {
            (Loading, LoadedNotVisible) => return Some(now.saturating_sub(before.since)),
            (LoadedNotVisible, Unloaded) if world.streamer().target(id) > Target::Unloaded => {
                coverage.note(Count::Displacement);
            }
            (LoadedVisible, MakingInvisible) if self.is_replaced(id, world) => {
                coverage.note(Count::Swap);
            }
            (Loading, Unloaded) | (MakingVisible, MakingInvisible) => {
                coverage.note(Count::Reversal)
            }
            (MakingInvisible, MakingVisible) => coverage.note(Count::Reversal),
            _ => {}
        }
        None
    }
}

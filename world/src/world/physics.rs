//! Keeps actors with physics still unless the ground around them is there.

use std::collections::{BTreeMap, BTreeSet};

use farfield_streaming::{Aabb, LevelId, Target};

use super::{LevelState, WorldState};
use crate::change::Change;
use crate::collections::{WorkList, filed_under};
use crate::handle::ActorSlot;

/// How far beyond an actor's own extent the levels must be visible. It is looked at again after
/// every couple of metres, so this leaves it several frames at any speed that a game simulates.
const MARGIN_METRES: f64 = 8.0;

#[derive(Default)]
struct Body {
    active: bool,
    /// The levels that must be visible for it to be active.
    ground: Vec<LevelId>,
    /// Where it was last looked at, and how far around.
    centre: [f64; 3],
    radius: f64,
}

#[derive(Default)]
pub(super) struct Bodies {
    bodies: BTreeMap<ActorSlot, Body>,
    /// By level of their ground, and whether they are active.
    resting: BTreeSet<((LevelId, bool), ActorSlot)>,
    unsure: WorkList<ActorSlot>,
}

impl Bodies {
    pub(super) fn insert(&mut self, slot: ActorSlot) {
        self.bodies.insert(slot, Body::default());
        self.unsure.push(slot);
    }

    pub(super) fn remove(&mut self, slot: ActorSlot) {
        if let Some(body) = self.bodies.remove(&slot) {
            body.ground
                .iter()
                .for_each(|&level| _ = self.resting.remove(&((level, body.active), slot)));
            self.unsure.remove(slot);
        }
    }

    fn replace(&mut self, slot: ActorSlot, body: Body) {
        self.remove(slot);
        self.resting.extend(body.ground.iter().map(|&level| ((level, body.active), slot)));
        self.bodies.insert(slot, body);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    pub(super) fn is_active(&self, slot: ActorSlot) -> bool {
        self.bodies.get(&slot).is_some_and(|body| body.active)
    }

    pub(super) fn has_unsure(&self) -> bool {
        !self.unsure.is_empty()
    }

    /// Has the actor looked at again, if it has physics.
    pub(super) fn unsettle(&mut self, slot: ActorSlot) {
        if self.bodies.contains_key(&slot) {
            self.unsure.push(slot);
        }
    }

    pub(super) fn on_level_changed(&mut self, level: LevelId) {
        for active in [true, false] {
            self.unsure.extend(filed_under(&self.resting, (level, active)));
        }
    }

    /// Levels have come or gone within `region`, or anywhere.
    pub(super) fn on_ground_changed(&mut self, region: Option<Aabb>) {
        let near = |body: &Body| {
            region.is_none_or(|region| region.distance_to(body.centre) <= body.radius)
        };
        self.unsure
            .extend(self.bodies.iter().filter(|(_, body)| near(body)).map(|(&slot, _)| slot));
    }

    /// Puts up to `most` of the active actors that rest on a level first in line. Returns whether
    /// there were any.
    pub(super) fn unsettle_active_on(&mut self, level: LevelId, most: usize) -> bool {
        let active = filed_under(&self.resting, (level, true)).take(most);
        active.map(|slot| self.unsure.push_front(slot)).count() > 0
    }
}

impl WorldState {
    /// Looks at up to `most` actors, and activates or deactivates those that need it. Also
    /// returns how many it looked at.
    pub(super) fn switch_bodies(&mut self, most: usize) -> (Option<Change>, usize) {
        let (mut actors, mut activating, mut seen) = (Vec::new(), false, 0);
        while seen < most {
            let Some(slot) = self.bodies.unsure.pop() else { break };
            seen += 1;
            let body = self.survey_ground(slot);
            if body.active != self.bodies.is_active(slot) {
                if !actors.is_empty() && body.active != activating {
                    self.bodies.unsure.push_front(slot);
                    break;
                }
                activating = body.active;
                actors.push(self.view(slot));
            }
            self.bodies.replace(slot, body);
        }
        (
            self.batch(actors).map(if activating { Change::Activate } else { Change::Deactivate }),
            seen,
        )
    }

    fn survey_ground(&self, slot: ActorSlot) -> Body {
        let live = &self.store[slot];
        let centre = self.view(slot).world_transform().translation();
        let extent = live
            .record()
            .bounds()
            .map_or(0.0, |bounds| bounds.size().into_iter().fold(0.0, f64::max));
        let radius = extent + MARGIN_METRES;

        // What a viewer there would have, whether or not one is there; and what is there anyway.
        let mut ground = vec![live.level];
        _ = self.streamer.needed_at(centre, radius, |level, target| {
            ground.extend((target == Target::LoadedVisible).then_some(level));
        });
        let around = Aabb::new(centre.map(|at| at - radius), centre.map(|at| at + radius));
        let mut near = Vec::new();
        self.streamer.levels_touching(&around, |id| {
            let within =
                self.streamer.bounds(id).is_some_and(|bounds| bounds.distance_to(centre) <= radius);
            near.extend(within.then_some(id));
        });
        ground.extend(near.iter().filter(|&&id| {
            self.levels.get(id).is_some_and(|level| {
                level.asked == Target::LoadedVisible || level.state > LevelState::LoadedNotVisible
            })
        }));
        // A level that is off is no reason to wait, unless it is all that could hold the actor up.
        if !near.iter().any(|id| ground.contains(id)) {
            ground.extend(near);
        }
        // A removed level is no longer in the index, but holds the actor up until it has gone.
        let known = &self.bodies.bodies[&slot].ground;
        ground.extend(
            known.iter().filter(|&&id| self.level_state(id) == LevelState::MakingInvisible),
        );
        ground.retain(|&level| level == live.level || self.detail_of(level) == 0);
        ground.sort_unstable();
        ground.dedup();

        let active =
            ground.iter().all(|&level| self.level_state(level) == LevelState::LoadedVisible);
        Body { active, ground, centre, radius }
    }
}

//! Which level a loose actor belongs to, and moving it to another.

use std::collections::{BTreeMap, VecDeque};

use farfield_streaming::{Aabb, LayerId, LevelId, Target};

use super::{Phase, WorldState};
use crate::change::Change;
use crate::collections::WorkList;
use crate::data::ActorId;
use crate::handle::ActorSlot;
use crate::play::{Place, Record};

/// An actor belongs to the nearest level within this distance, and else to the persistent one.
const REACH_METRES: f64 = 64.0;
/// An actor this far above or below a level is in it: a floor's bounds may have no height.
const HEADROOM_METRES: f64 = 4.0;

#[derive(Default)]
pub(super) struct Hosting {
    /// Loose roots that may belong to another level by now.
    pub(super) moved: WorkList<ActorId>,
    /// Those that the persistent level keeps until the level where they stand is there.
    in_transit: WorkList<ActorId>,
    /// For each `Reparent` that the engine has yet to take, the actor and its parent before.
    pub(super) untold: VecDeque<(ActorSlot, Option<ActorSlot>)>,
    /// Doomed actors that were cut from a parent that has gone, and the one the engine has for each.
    pub(super) cut: BTreeMap<ActorSlot, Option<ActorSlot>>,
}

impl Hosting {
    pub(super) fn start_over(&mut self, unplaced: WorkList<ActorId>) {
        (self.moved, self.in_transit) = (unplaced, WorkList::default());
    }

    pub(super) fn on_level_changed(&mut self) {
        while let Some(id) = self.in_transit.pop() {
            self.moved.push(id);
        }
    }
}

fn distance(bounds: &Aabb, [x, y, z]: [f64; 3]) -> f64 {
    let y = y
        - (y - y.clamp(bounds.min()[1], bounds.max()[1])).clamp(-HEADROOM_METRES, HEADROOM_METRES);
    bounds.distance_to([x, y, z])
}

impl WorldState {
    /// Places up to `most` actors that have moved. Returns whether there were any.
    pub(super) fn place_moved(&mut self, most: usize) -> bool {
        // Whether a level is wanted must be known before an actor is sent to wait in it.
        if self.hosting.moved.is_empty() || !self.levels.incoming.is_empty() {
            return false;
        }
        for _ in 0..most {
            let Some(id) = self.hosting.moved.pop() else { break };
            self.place(id);
        }
        true
    }

    pub(super) fn place_if_moved(&mut self, id: ActorId) -> bool {
        let moved = self.hosting.moved.remove(id);
        if moved {
            self.place(id);
        }
        moved
    }

    fn place(&mut self, id: ActorId) {
        let Some((record, loose)) = self.play.loose(id).filter(|(_, loose)| loose.parent.is_none())
        else {
            return;
        };
        let home = record.home.as_ref().and_then(|home| self.level_at(home));
        // One that was cooked as always loaded stays so.
        if self.phase != Phase::Open || home == Some(Self::PERSISTENT) {
            return;
        }
        let position = record.transform.unwrap_or_else(|| loose.record().transform()).translation();
        // A recook may have dropped it from the map.
        let current = self.level_at(&record.place);
        let current =
            current.filter(|&level| self.is_of_map(level) || self.added.get(level).is_some());
        let near = |level| {
            self.streamer
                .bounds(level)
                .is_none_or(|bounds| distance(&bounds, position) <= REACH_METRES)
        };
        if !loose.record().flags().is_mobile()
            && (current.is_some_and(|level| level == Self::PERSISTENT || near(level))
                || matches!(record.place, Place::Added(_)))
        {
            return;
        }

        // An actor of a data layer stays in that layer, and so is never left to the persistent level.
        let layers = home.map_or(&[][..], |home| self.streamer.rule(home).layers());
        let best = self.level_around(position, layers, current);
        let arriving = |level: LevelId| {
            let record = self.levels.get(level);
            let wanted = self
                .streamer
                .target(level)
                .max(record.map_or(Target::Unloaded, |level| level.asked));
            wanted == Target::LoadedVisible && !record.is_some_and(|level| level.state.is_shown())
        };
        let host = match best.filter(|&level| !(self.store.alive(id).is_some() && arriving(level)))
        {
            Some(level) => level,
            None => {
                let stays = current.filter(|_| !layers.is_empty());
                self.hosting.in_transit.push(id);
                stays.unwrap_or(Self::PERSISTENT)
            }
        };
        if Some(host) != current {
            let place = self.place_of(host).expect("the streamer named it");
            self.rehome(id, &place);
            // One that a recook has cut from its parent is about to be replaced.
            if self.store.alive(id).is_none_or(|slot| self.store[slot].parent.is_none()) {
                self.follow_record(id, false);
            }
        }
    }

    /// The smallest full-detail level at a position, or else the nearest.
    fn level_around(
        &self,
        position: [f64; 3],
        layers: &[LayerId],
        current: Option<LevelId>,
    ) -> Option<LevelId> {
        let mut best: Option<((f64, f64, bool), LevelId)> = None;
        let mut consider = |level: LevelId, reach: f64| {
            let Some(bounds) = self.streamer.bounds(level) else { return };
            let [width, _, depth] = bounds.size();
            let score = (distance(&bounds, position), width + depth, Some(level) != current);
            let fits = level != Self::PERSISTENT
                && self.detail_of(level) == 0
                && self.streamer.rule(level).layers() == layers;
            if fits && score.0 <= reach && best.is_none_or(|(best, _)| score < best) {
                best = Some((score, level));
            }
        };
        // The position is finite, so the query cannot fail.
        _ = self.streamer.needed_at(position, REACH_METRES, |level, target| {
            if target == Target::LoadedVisible {
                consider(level, REACH_METRES);
            }
        });
        // A level that only a request holds counts while it is there, and for those within it.
        let [low, high] = [-1.0, 1.0]
            .map(|side| [position[0], position[1] + side * HEADROOM_METRES, position[2]]);
        self.streamer.levels_touching(&Aabb::new(low, high), |level| {
            if Some(level) == current || self.level_state(level).is_shown() {
                consider(level, 0.0);
            }
        });
        best.map(|(_, level)| level)
    }

    /// Records that a loose actor, and all below it, belong to `place`.
    pub(super) fn rehome(&mut self, root: ActorId, place: &Place) {
        for id in self.play.subtree(root) {
            if let Some(record) = self.play.get(id).filter(|record| record.place != *place) {
                let touched = record.touched || id == root;
                self.set_record(
                    id,
                    Some(Record { place: place.clone(), touched, ..Record::clone(record) }),
                );
            }
        }
    }

    /// Moves a spawned loose actor to the level and parent that its record gives. If the engine has
    /// neither, it is despawned, to wait for them.
    pub(super) fn follow_record(&mut self, id: ActorId, tell_parent: bool) {
        let (Some(slot), Some((record, loose))) = (self.store.alive(id), self.play.loose(id))
        else {
            return;
        };
        let parent = loose.parent.map(|parent| self.store.alive(parent));
        let (level, parent) = match (parent, self.levels.shown(&record.place)) {
            (Some(Some(parent)), _) if !self.is_stale_below(parent, slot) => {
                (self.store[parent].level, Some(parent))
            }
            (None, Some(level)) => (level, None),
            _ => return self.doom(slot),
        };
        let (left, old_parent) = (self.store[slot].level, self.store[slot].parent);
        self.store.relink(slot, level, parent);
        if tell_parent {
            self.hosting.untold.push_back((slot, old_parent));
            self.outbox.extend(self.batch(vec![self.view(slot)]).map(Change::Reparent));
        }
        if left != level {
            self.tell_transfer(slot, left);
        }
    }

    /// Stale actors hang as the old edition had them, which their records no longer tell.
    fn is_stale_below(&self, slot: ActorSlot, top: ActorSlot) -> bool {
        let mut above = std::iter::successors(Some(slot), |&slot| self.store[slot].parent);
        self.is_renewing() && above.any(|slot| slot == top)
    }

    /// Tells the engine that an actor, with all below it, has left a level for the one it is in.
    pub(super) fn tell_transfer(&mut self, slot: ActorSlot, left: LevelId) {
        let moved: Vec<_> = self.store.subtree(slot).collect();
        moved.iter().for_each(|&slot| self.bodies.unsettle(slot));
        let actors = moved.into_iter().map(|slot| self.view(slot)).collect();
        self.outbox.extend(self.batch(actors).map(Change::Transfer));
        self.levels.touch(left);
    }
}

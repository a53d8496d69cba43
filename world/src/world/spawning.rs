//! Batches of actors for the engine: spawns, despawns and updates.

use std::collections::BTreeMap;
use std::sync::Arc;

use farfield_streaming::LevelId;

use super::loading::bind;
use super::queries::Lineage;
use super::{LevelState, WorldState};
use crate::actors::{Actor, Actors, Body, Fate};
use crate::change::{Change, Notice};
use crate::data::ActorId;
use crate::error::{Error, ErrorKind};
use crate::handle::ActorSlot;
use crate::rank::Rank;
use crate::residency::Residency;

/// Actors that one batch may look at and pass over, beyond those that it spawns.
const MOST_SKIPPED: usize = 128;

impl WorldState {
    pub(super) fn batch(&self, actors: Vec<Actor>) -> Option<Actors> {
        (!actors.is_empty()).then_some(Actors { world: self.id, actors })
    }

    /// Whether there are actors to update, activate or deactivate, or interest to tell of.
    pub(crate) fn has_touch_ups(&self) -> bool {
        !self.updated.is_empty() || self.bodies.has_unsure() || !self.interests.is_empty()
    }

    /// Does one of those, each in turn. Returns the change, if any, and the actors looked at.
    pub(crate) fn touch_up(&mut self, most: usize) -> (Option<Change>, usize) {
        for _ in 0..3 {
            self.touch_up_turn = (self.touch_up_turn + 1) % 3;
            match self.touch_up_turn {
                0 if !self.interests.is_empty() => {
                    return (self.interests.pop_front().map(Change::Interest), 0);
                }
                1 if self.bodies.has_unsure() => return self.switch_bodies(most),
                2 if !self.updated.is_empty() => {
                    let batch = self.update_batch(most);
                    let count = batch.as_ref().map_or(0, |batch| batch.len());
                    return (batch.map(Change::Update), count);
                }
                _ => {}
            }
        }
        (None, 0)
    }

    fn update_batch(&mut self, most: usize) -> Option<Actors> {
        let slots: Vec<_> = std::iter::from_fn(|| self.updated.pop()).take(most).collect();
        let view = |slot| Actor { moved: self.store.set_moved(slot, false), ..self.view(slot) };
        let actors = slots.into_iter().map(view).collect();
        self.batch(actors)
    }

    pub(crate) fn next_spawn_rank(&self) -> Option<Rank> {
        self.levels.next_to_spawn().map(|(rank, _)| rank)
    }

    /// Spawns up to `most` actors of the most urgent level.
    pub(crate) fn spawn_batch(&mut self, most: usize, residency: &Residency) -> Option<Change> {
        let (_, id) = self.levels.next_to_spawn()?;
        let change = match self.has_heir_next(id) {
            true => self.replace_batch(id, most, residency),
            false => self.fresh_batch(id, most, residency),
        };
        if !self.levels[id].has_spawning_left() {
            self.levels.queue_spawning(id);
            self.levels.touch(id);
        }
        change
    }

    fn fresh_batch(&mut self, id: LevelId, most: usize, residency: &Residency) -> Option<Change> {
        let body = self.levels[id].body.clone().expect("a level that is shown is loaded");
        let mut actors = Vec::with_capacity(most.min(body.data.len() as usize));
        let (mut cursor, mut skipped, mut lineage) =
            (self.levels[id].cursor, 0, Lineage::default());
        while actors.len() < most && skipped < MOST_SKIPPED {
            if self.is_renewing() {
                self.levels[id].cursor = cursor;
                if self.has_heir_next(id) {
                    break;
                }
            }
            let slot = if cursor < body.data.len() {
                self.spawn_native(id, &body, &mut cursor)
            } else if let Some(guest) = self.levels[id].arrivals.pop_front() {
                self.spawn_guest(id, guest, residency)
            } else {
                break;
            };
            match slot {
                Some(slot) => actors.push(self.view_in(slot, &mut lineage)),
                None => skipped += 1,
            }
        }
        self.levels[id].cursor = cursor;
        self.batch(actors).map(Change::Spawn)
    }

    /// Spawns the level's own actor at `cursor` if it should be, and moves the cursor on. Going
    /// over a level again is harmless, which is how it makes up for actors that it lost.
    pub(super) fn spawn_native(
        &mut self,
        level: LevelId,
        body: &Arc<Body>,
        cursor: &mut u32,
    ) -> Option<ActorSlot> {
        let (index, actor) = (*cursor, body.data.actor(*cursor));
        *cursor = actor.subtree_end();
        match self.play.get(actor.id()) {
            _ if self.is_body_stale(body) => return None,
            Some(record) if record.home.is_none() => return self.refuse_twin(actor.id(), "play"),
            Some(record) if record.destroyed || record.loose.is_some() => return None,
            _ => {}
        }
        if actor.flags().is_mobile() && actor.parent().is_none() {
            self.adopt(body, index);
            return None;
        }
        if let Some(slot) = self.store.spawned(actor.id()) {
            let live = &self.store[slot];
            if self.is_actor_stale(slot) {
                return None;
            } else if live.fate == Fate::Alive && live.level == level {
                *cursor = index + 1;
            } else if live.fate == Fate::Alive {
                return self
                    .refuse_twin(actor.id(), &format!("level {:?}", live.body.place.name()));
            }
            return None;
        }
        let parent = actor.parent().map(|parent| body.data.actor(parent).id());
        let parent = self.parent_in(level, parent)?;
        *cursor = index + 1;
        self.refit_native(body, index);
        let slot = self.insert(body.clone(), index, level, parent);
        // Its guests' turn has passed if it is being spawned again.
        if self.levels[level].state == LevelState::LoadedVisible {
            self.levels[level].arrivals.extend(self.play.children(actor.id()));
        }
        Some(slot)
    }

    fn refuse_twin(&mut self, actor: ActorId, maker: &str) -> Option<ActorSlot> {
        let error = Error::new(
            ErrorKind::Duplicate,
            format_args!("{maker} has made an actor of the same id"),
        );
        self.notify(Notice::ActorFailed { actor, error });
        None
    }

    /// The slot to hang a level's actor from, unless its parent has yet to have its turn.
    pub(super) fn parent_in(
        &self,
        level: LevelId,
        id: Option<ActorId>,
    ) -> Option<Option<ActorSlot>> {
        let Some(id) = id else { return Some(None) };
        let slot = self.store.alive(id)?;
        (self.store[slot].level == level && !self.is_actor_stale(slot)).then_some(Some(slot))
    }

    pub(super) fn spawn_guest(
        &mut self,
        level: LevelId,
        id: ActorId,
        residency: &Residency,
    ) -> Option<ActorSlot> {
        let parent = self.play.loose(id).filter(|_| self.store.spawned(id).is_none())?.1.parent;
        let parent = self.parent_in(level, parent)?;
        let (body, index, _) = self.guest_body(level, id, residency)?;
        let slot = self.insert(body, index, level, parent);
        self.levels[level].arrivals.extend(self.play.children(id));
        Some(slot)
    }

    pub(super) fn is_guest_ready(
        &self,
        level: LevelId,
        id: ActorId,
        residency: &Residency,
    ) -> bool {
        self.play.loose(id).is_some_and(|(record, loose)| {
            record.place == self.levels[level].place && self.guests.is_ready(id, loose, residency)
        })
    }

    /// What a level's guest is made from, and its parent, once it is ready.
    pub(super) fn guest_body(
        &self,
        level: LevelId,
        id: ActorId,
        residency: &Residency,
    ) -> Option<(Arc<Body>, u32, Option<ActorId>)> {
        let (record, loose) =
            self.play.loose(id).filter(|_| self.is_guest_ready(level, id, residency))?;
        let edition = residency.edition();
        let assets = bind(&loose.data, loose.record().assets(), edition, residency)
            .expect("its claim is on these very assets");
        let body = Body::new(loose.data.clone(), assets, record.place.clone(), true, edition);
        Some((Arc::new(body), loose.index, loose.parent))
    }

    fn insert(
        &mut self,
        body: Arc<Body>,
        index: u32,
        level: LevelId,
        parent: Option<ActorSlot>,
    ) -> ActorSlot {
        let has_physics = body.data.actor(index).flags().has_physics();
        let slot = self.store.insert(body, index, level, parent);
        if has_physics {
            self.bodies.insert(slot);
        }
        slot
    }

    pub(crate) fn has_despawns(&self) -> bool {
        !self.doomed.is_empty() || !self.levels.hiding.is_empty()
    }

    /// Despawns up to `most` actors, or first deactivates those that rest on a level that leaves.
    pub(crate) fn despawn_batch(&mut self, most: usize) -> Option<Change> {
        let mut actors = Vec::new();
        while let Some(&root) = self.doomed.front().filter(|_| actors.len() < most) {
            if !self.store.is_with_engine(root) || self.despawn_tree(root, most, &mut actors) {
                self.doomed.pop_front();
            }
        }
        if actors.is_empty() {
            let level = self.levels.hiding.pop()?;
            // The persistent level goes last, as others' actors may want its managers while they go.
            if level == Self::PERSISTENT
                && (!self.levels.hiding.is_empty() || self.levels.is_stirring())
            {
                self.levels.hiding.push(level);
                return None;
            }
            self.levels.hiding.push_front(level);
            if self.bodies.unsettle_active_on(level, most) {
                return self.switch_bodies(most).0;
            }
            while let Some(root) = self.store.last_root(level).filter(|_| actors.len() < most) {
                // One that has been driven out of the level must not go with it.
                if self.place_if_moved(self.store[root].id) {
                    break;
                }
                self.despawn_tree(root, most, &mut actors);
            }
            if self.store.last_root(level).is_none() {
                self.levels.hiding.remove(level);
                self.levels.touch(level);
            }
        }
        self.batch(actors).map(Change::Despawn)
    }

    /// Despawns from the leaves up until `actors` has `most`. Returns whether the root has gone.
    pub(super) fn despawn_tree(
        &mut self,
        root: ActorSlot,
        most: usize,
        actors: &mut Vec<Actor>,
    ) -> bool {
        let (mut from, mut lineage) = (root, Lineage::default());
        while actors.len() < most {
            let slot = self.store.last_leaf(from);
            actors.push(self.view_in(slot, &mut lineage));
            self.retire(slot);
            match self.store[slot].parent.filter(|_| slot != root) {
                Some(parent) => from = parent,
                None => return true,
            }
        }
        false
    }

    /// Forgets an actor and all below it at once, as the engine has removed them itself.
    pub(super) fn retire_tree(&mut self, root: ActorSlot) {
        // The engine went by the parents that it has been told of. Where game code has changed one
        // since, the link is cut: what the engine still has is despawned, and the rest forgotten.
        let mut told: BTreeMap<_, _> = self.hosting.untold.iter().rev().copied().collect();
        told.extend(&self.hosting.cut);
        let told_parent = |slot: &ActorSlot| match told.get(slot) {
            Some(&parent) => parent,
            None => self.store.get(*slot)?.parent,
        };
        let is_gone = |from| {
            std::iter::successors(from, told_parent).take(self.store.len()).any(|slot| slot == root)
        };
        let moved = told.keys().copied().filter(|&slot| self.store.is_with_engine(slot));
        let cuts: Vec<_> = moved
            .map(|slot| (slot, is_gone(Some(slot))))
            .filter(|&(slot, gone)| gone != is_gone(self.store[slot].parent))
            .collect();
        let mut tops = vec![root];
        for &(slot, _) in &cuts {
            self.store.relink(slot, self.store[slot].level, None);
        }
        for (slot, gone) in cuts {
            if gone {
                tops.extend((slot != root).then_some(slot));
            } else {
                self.store.doom(slot);
                self.doomed.push_front(slot);
                self.hosting.cut.insert(slot, told[&slot]);
            }
        }
        for top in tops {
            let slots: Vec<_> = self.store.subtree(top).collect();
            self.levels.touch(self.store[top].level);
            slots.into_iter().rev().for_each(|slot| self.retire(slot));
        }
    }

    fn retire(&mut self, slot: ActorSlot) {
        let live = &self.store[slot];
        let (id, level, superseded) = (live.id, live.level, live.superseded);
        self.store.retire(slot);
        self.bodies.remove(slot);
        self.updated.remove(slot);
        self.hosting.cut.remove(&slot);
        if self.store[slot].body.is_loose || self.play.loose(id).is_some() {
            self.guests.wake(id);
        }
        if superseded {
            self.respawn(id, level);
        }
    }

    /// Has an actor spawned if it should be and is not. `near` is the level that last had it.
    pub(super) fn respawn(&mut self, id: ActorId, near: LevelId) {
        let home = self.play.get(id).and_then(|record| self.levels.holder(&record.place));
        let level = home.unwrap_or(near);
        let index = self.levels.get(level).and_then(|level| level.body.as_ref()?.data.find(id));
        if let Some(index) = index {
            self.levels[level].cursor = self.levels[level].cursor.min(index);
            self.levels.queue_spawning(level);
        }
    }

    /// Queues a spawned actor, and all below it, to be despawned.
    pub(super) fn doom(&mut self, slot: ActorSlot) {
        if self.store[slot].fate == Fate::Alive {
            self.store.doom(slot);
            self.doomed.push_back(slot);
        }
    }
}

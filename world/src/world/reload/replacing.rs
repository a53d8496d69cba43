//! Puts a level's new actors in the places of the stale ones that have their ids.
//!
//! One that has not changed is kept, in whichever level it now is. Any other is despawned with all
//! below it, and spawned again before anything else happens, so that no frame is drawn without it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use farfield_streaming::LevelId;

use super::renewal::{Patience, Stall};
use crate::actors::{Body, Fate};
use crate::change::{Asset, Change};
use crate::data::ActorId;
use crate::format::ActorRecord;
use crate::handle::ActorSlot;
use crate::play::{Place, Record, refresh};
use crate::residency::Residency;
use crate::world::WorldState;
use crate::world::queries::Lineage;

/// Actors that one batch may look at and keep.
const MOST_KEPT: usize = 64;
/// A level stores `f32` offsets from the middle of its content, so an edit anywhere in it rounds
/// all its positions anew.
const ROUNDING_METRES: f64 = 5e-4;
/// The same for rotation and scale, as a fraction.
const ROUNDING: f64 = 2.5e-7;

/// A level's next actor to spawn, if a stale one has its id.
struct Heir {
    id: ActorId,
    stale: ActorSlot,
    /// Its place in the level's body, unless it is a guest.
    native: Option<u32>,
}

fn assets<'a>(body: &'a Body, record: ActorRecord<'a>) -> impl Iterator<Item = &'a Asset> {
    record.assets().filter_map(|index| body.asset(index))
}

fn stand_alike(old: ActorRecord<'_>, new: ActorRecord<'_>) -> bool {
    let near = |a: [f64; 3], b: [f64; 3]| (0..3).all(|n| (a[n] - b[n]).abs() <= ROUNDING_METRES);
    let (a, b) = (old.transform().cols(), new.transform().cols());
    let mut axes = a[..3].as_flattened().iter().zip(b[..3].as_flattened());
    near(a[3], b[3])
        && axes.all(|(a, b)| (a - b).abs() <= ROUNDING * a.abs())
        && match (old.bounds(), new.bounds()) {
            (Some(a), Some(b)) => near(a.min(), b.min()) && near(a.max(), b.max()),
            (a, b) => a == b,
        }
}

impl WorldState {
    fn next_heir(&self, id: LevelId) -> Option<Heir> {
        let level = &self.levels[id];
        let body = level.body.as_ref()?;
        let data = &body.data;
        let native = Some(level.cursor).filter(|&cursor| cursor < data.len());
        let id = match native.map(|index| data.actor(index)) {
            Some(_) if self.is_body_stale(body) => return None,
            Some(actor) if actor.flags().is_mobile() || !self.is_static(actor.id()) => return None,
            Some(actor) => actor.id(),
            None => *level.arrivals.front()?,
        };
        let stale = self.store.spawned(id).filter(|&slot| self.is_actor_stale(slot))?;
        Some(Heir { id, stale, native })
    }

    pub(in crate::world) fn has_heir_next(&self, level: LevelId) -> bool {
        self.is_renewing() && self.next_heir(level).is_some()
    }

    /// Whether play leaves the actor to the level that it was cooked in.
    fn is_static(&self, id: ActorId) -> bool {
        self.play.get(id).is_none_or(|record| !record.destroyed && record.loose.is_none())
    }

    /// Goes through a level's heirs until about `most` actors are to be replaced, and despawns those.
    pub(in crate::world) fn replace_batch(
        &mut self,
        level: LevelId,
        most: usize,
        residency: &Residency,
    ) -> Option<Change> {
        let (mut actors, mut kept) = (Vec::new(), 0);
        while actors.len() < most
            && kept < MOST_KEPT
            && let Some(Heir { id, stale, native }) = self.next_heir(level)
        {
            let own = self.levels[level].body.clone().expect("it is shown");
            let new = match native {
                Some(index) => {
                    let parent = own.data.actor(index).parent().map(|it| own.data.actor(it).id());
                    Some((own.clone(), index, parent))
                }
                None => self.guest_body(level, id, residency),
            };
            let new = new.and_then(|(body, index, parent)| {
                Some((body, index, self.parent_in(level, parent)?))
            });
            // Whether the level goes on with those below it.
            let descend = match new {
                None => false,
                Some(_) if self.store[stale].fate != Fate::Alive => self.stall(level, id, Some(id)),
                Some((body, index, parent)) if self.is_unchanged(stale, &body, index, parent) => {
                    // A transfer is told after this batch, which must then not have its actors.
                    let transfers = self.store[stale].level != level;
                    if transfers && !actors.is_empty() {
                        break;
                    }
                    kept = if transfers { MOST_KEPT } else { kept };
                    self.keep_actor(stale, level, body, index);
                    true
                }
                Some(_) => {
                    // Those below it can have their turn only once it is back.
                    let descend = self.take_away(level, stale, &mut actors, residency);
                    kept = if descend { MOST_KEPT } else { kept };
                    descend
                }
            };
            kept += 1;
            let level = &mut self.levels[level];
            match native {
                Some(index) if descend => level.cursor = index + 1,
                Some(index) => level.cursor = own.data.actor(index).subtree_end(),
                None => _ = level.arrivals.pop_front(),
            }
        }
        self.batch(actors).map(Change::Despawn)
    }

    fn is_unchanged(
        &self,
        slot: ActorSlot,
        body: &Body,
        index: u32,
        parent: Option<ActorSlot>,
    ) -> bool {
        let live = &self.store[slot];
        let (old, new) = (live.record(), body.data.actor(index));
        let moved = self.play.get(live.id).is_some_and(|record| record.transform.is_some());
        live.parent == parent
            && (old.name(), old.class(), old.flags()) == (new.name(), new.class(), new.flags())
            && (moved || stand_alike(old, new))
            && assets(&live.body, old).map(Asset::handle).eq(assets(body, new).map(Asset::handle))
            && old.tags().eq(new.tags())
            && old.properties().eq(new.properties())
    }

    fn keep_actor(&mut self, slot: ActorSlot, level: LevelId, body: Arc<Body>, index: u32) {
        let id = self.store[slot].id;
        if !body.is_loose {
            self.refit_native(&body, index);
        }
        self.store.set_body(slot, body, index);
        self.levels[level].arrivals.extend(self.play.children(id));
        let left = self.store[slot].level;
        if left != level {
            self.store.relink(slot, level, None);
            self.tell_transfer(slot, left);
        }
    }

    fn stall(&mut self, level: LevelId, actor: ActorId, blocker: Option<ActorId>) -> bool {
        self.reload.renewal.stalls.push(Stall { level, actor, blocker });
        false
    }

    /// Whether the actor's old self is on its way out, or it is a guest whose new assets are on
    /// their way in.
    pub(super) fn blocks(&self, id: ActorId) -> bool {
        let Some(slot) = self.store.spawned(id).filter(|&slot| self.is_actor_stale(slot)) else {
            return false;
        };
        let host = self.play.loose(id).and_then(|(record, _)| self.levels.shown(&record.place));
        self.store[slot].fate == Fate::Doomed
            || host.is_some_and(|host| self.guests.is_coming(host, id))
    }

    /// Despawns a tree into `actors`, and notes what comes back. Returns whether the level must
    /// still go through what is below its root.
    fn take_away(
        &mut self,
        level: LevelId,
        root: ActorSlot,
        actors: &mut Vec<crate::Actor>,
        residency: &Residency,
    ) -> bool {
        let tree: Vec<_> = self.store.subtree(root).map(|slot| self.store[slot].id).collect();
        if let Some(&blocker) = tree[1..].iter().find(|&&id| self.blocks(id)) {
            return self.stall(level, tree[0], Some(blocker));
        }
        if tree[1..].iter().any(|&id| self.should_leave_first(level, tree[0], id)) {
            return self.stall(level, tree[0], None);
        }
        let from = actors.len();
        self.levels.touch(self.store[root].level);
        self.despawn_tree(root, usize::MAX, actors);

        // Its root first, and then whatever the recook has taken out from below that.
        let (mut back, mut left_out) = (BTreeSet::new(), false);
        for id in tree {
            let parent = self.new_parent(level, id).and_then(|it| self.parent_in(level, it));
            if parent.is_some() && !back.contains(&id) {
                left_out |= self.plan_comeback(level, id, &mut back, residency);
            }
        }
        actors[from..].iter_mut().for_each(|actor| actor.replaced = back.contains(&actor.id()));
        left_out
    }

    /// Whether an actor is no longer below `root`, and may yet be given its new place. Despawned
    /// with its old parent, it would be missing until then.
    fn should_leave_first(&self, level: LevelId, root: ActorId, id: ActorId) -> bool {
        let mut above = std::iter::successors(Some(id), |&id| self.new_parent(level, id)?);
        let has_place = |(other, _)| self.level_state(other).is_shown() && self.has_own(other, id);
        !above.any(|above| above == root)
            && match self.reload.renewal.patience {
                Patience::UntilLoaded => true,
                Patience::WhileFewer(_) => self.levels.iter().any(has_place),
                Patience::Spent => false,
            }
    }

    fn has_own(&self, level: LevelId, id: ActorId) -> bool {
        match self.play.loose(id) {
            Some((record, _)) => record.place == self.levels[level].place,
            None => self.new_parent(level, id).is_some(),
        }
    }

    /// The parent that an actor has now, if it belongs to the level.
    fn new_parent(&self, level: LevelId, id: ActorId) -> Option<Option<ActorId>> {
        if let Some((_, loose)) = self.play.loose(id) {
            return Some(loose.parent);
        }
        let data = &self.levels[level].body.as_ref().filter(|it| !self.is_body_stale(it))?.data;
        Some(data.actor(data.find(id)?).parent().map(|parent| data.actor(parent).id()))
    }

    /// Notes an actor and all below it that can spawn at once. Returns whether one was left out as
    /// its old self stands elsewhere.
    fn plan_comeback(
        &mut self,
        level: LevelId,
        root: ActorId,
        back: &mut BTreeSet<ActorId>,
        residency: &Residency,
    ) -> bool {
        let data = self.levels[level].body.as_ref().expect("it is shown").data.clone();
        let (mut line, mut left_out) = (VecDeque::from([root]), false);
        while let Some(id) = line.pop_front() {
            let native = data.find(id).filter(|_| self.is_static(id));
            if self.store.spawned(id).is_some() {
                left_out = true;
            } else if native.is_some() || self.is_guest_ready(level, id, residency) {
                let (first, end) =
                    native.map_or((0, 0), |it| (it + 1, data.actor(it).subtree_end()));
                let next =
                    |&child: &u32| Some(data.actor(child).subtree_end()).filter(|&it| it < end);
                let children = std::iter::successors((first < end).then_some(first), next);
                let children = children.map(|child| data.actor(child).id());
                line.extend(children.filter(|&child| self.is_static(child)));
                line.extend(self.play.children(id));
                back.insert(id);
                self.reload.renewal.comeback.push((level, id));
            }
        }
        left_out
    }

    pub(crate) fn has_comeback(&self) -> bool {
        !self.reload.renewal.comeback.is_empty()
    }

    /// Spawns what the last batch took away. It waits until now, so that they come with the state
    /// that the engine stored for them.
    pub(crate) fn comeback_batch(&mut self, residency: &Residency) -> Option<Change> {
        let (mut actors, mut lineage) = (Vec::new(), Lineage::default());
        for (level, id) in std::mem::take(&mut self.reload.renewal.comeback) {
            let body = self.levels[level].body.clone().expect("no level has moved on since");
            let slot = match body.data.find(id).filter(|_| self.is_static(id)) {
                Some(mut index) => self.spawn_native(level, &body, &mut index),
                None => self.spawn_guest(level, id, residency),
            };
            actors.extend(slot.map(|slot| self.view_in(slot, &mut lineage)));
            self.levels.queue_spawning(level);
        }
        self.batch(actors).map(Change::Spawn)
    }

    /// Brings play's record of a static actor into line with where it is cooked now.
    pub(in crate::world) fn refit_native(&mut self, body: &Body, index: u32) {
        let actor = body.data.actor(index);
        let Some(record) = self.play.get(actor.id()).cloned() else { return };
        if matches!(record.place, Place::Map(_)) && record.place != body.place {
            let (home, place) = (Some(body.place.clone()), body.place.clone());
            self.play
                .put(actor.id(), Some(Arc::new(Record { home, place, ..Record::clone(&record) })));
        }
        let parent = actor.parent().map(|parent| body.data.actor(parent).id());
        if record.transform.is_some() && record.moved_under.as_ref().map(|under| under.0) != parent
        {
            refresh(&mut self.play, actor.id(), &body.data).expect("a static actor is not copied");
        }
    }
}

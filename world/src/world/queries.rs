//! Reading a world's actors.

use std::sync::Arc;

use farfield_streaming::LevelId;
use slotmap::Key;

use super::WorldState;
use crate::actors::{Actor, ActorKey, Body, Fate, Label};
use crate::data::{ActorId, Transform};
use crate::handle::{ActorHandle, ActorSlot};

/// A line of ancestors with their transforms to the world, the root first. A walk over a tree keeps
/// one, so that an actor costs the same at any depth.
#[derive(Default)]
pub(super) struct Lineage(Vec<(ActorSlot, Transform)>);

impl WorldState {
    /// An actor that is spawned, or that waits in an unloaded place: one that is mobile, or was
    /// spawned or reparented in play.
    pub fn actor(&self, key: impl Into<ActorKey>) -> Option<Actor> {
        match key.into() {
            ActorKey::Id(id) => {
                self.store.alive(id).map(|slot| self.view(slot)).or_else(|| self.view_waiting(id))
            }
            ActorKey::Handle(handle) => self.store.get(handle.0).map(|_| self.view(handle.0)),
        }
    }

    /// Follows a reference: the actor's handle, only while it is spawned.
    pub fn resolve(&self, id: ActorId) -> Option<ActorHandle> {
        self.store.alive(id).map(ActorHandle)
    }

    /// The transform to the world of the actor that [`actor`](Self::actor) would find. Unlike
    /// that, it never allocates.
    pub fn world_transform(&self, id: ActorId) -> Option<Transform> {
        let own = |id| {
            let record = match self.store.alive(id) {
                Some(slot) => self.store[slot].record(),
                None => self.play.loose(id)?.1.record(),
            };
            let moved = self.play.get(id).and_then(|changes| changes.transform);
            Some(moved.unwrap_or_else(|| record.transform()))
        };
        let above = std::iter::successors(self.parent_of(id), |&id| self.parent_of(id));
        own(id).map(|own_transform| {
            above.map_while(own).fold(own_transform, |below, parent| parent * below)
        })
    }

    /// How many actors the engine has.
    pub fn actor_count(&self) -> usize {
        self.store.len()
    }

    /// Every spawned actor, level by level.
    pub fn actors(&self) -> impl Iterator<Item = Actor> {
        self.views(self.store.all())
    }

    /// One level's spawned actors, parents first. Its settings actor, if any, leads.
    pub fn actors_in(&self, level: LevelId) -> impl Iterator<Item = Actor> {
        self.views(self.store.in_level(level))
    }

    /// The spawned actors of that name. Like those below, it visits no other.
    pub fn actors_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Actor> + 'a {
        self.views(self.store.labelled(Label::Name, name)).filter(move |actor| actor.name() == name)
    }

    /// The spawned actors of that class.
    pub fn actors_of_class<'a>(&'a self, class: &'a str) -> impl Iterator<Item = Actor> + 'a {
        self.views(self.store.labelled(Label::Class, class))
            .filter(move |actor| actor.class() == class)
    }

    /// The spawned actors with that tag.
    pub fn actors_tagged<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = Actor> + 'a {
        self.views(self.store.labelled(Label::Tag, tag))
            .filter(move |actor| actor.tags().any(|other| other == tag))
    }

    /// The spawned actors that replicate.
    pub fn replicating_actors(&self) -> impl Iterator<Item = Actor> {
        self.views(self.store.all_replicating())
    }

    /// One level's spawned actors that replicate.
    pub fn replicating_actors_in(&self, level: LevelId) -> impl Iterator<Item = Actor> {
        self.views(self.store.replicating(level))
    }

    /// Whether an actor with physics has been [activated](crate::Change::Activate).
    pub fn is_active(&self, handle: ActorHandle) -> bool {
        self.bodies.is_active(handle.0)
    }

    fn views(&self, slots: impl Iterator<Item = ActorSlot>) -> impl Iterator<Item = Actor> {
        let mut lineage = Lineage::default();
        slots
            .filter(|&slot| self.store[slot].fate == Fate::Alive)
            .map(move |slot| self.view_in(slot, &mut lineage))
    }

    pub(super) fn view(&self, slot: ActorSlot) -> Actor {
        self.view_in(slot, &mut Lineage::default())
    }

    /// An actor's transform to the world, leaving it at the end of `lineage`.
    fn trace(&self, slot: ActorSlot, lineage: &mut Lineage) -> Option<Transform> {
        let line = &mut lineage.0;
        let parent = self.store.get(slot)?.parent;
        let known = line.iter().rposition(|&(other, _)| other == slot || Some(other) == parent);
        line.truncate(known.map_or(0, |at| at + 1));
        let (from, last) = (line.len(), line.last().map(|&(last, _)| last));
        let upward = std::iter::successors(Some(slot), |&slot| {
            self.store[slot].parent.filter(|&above| self.store.get(above).is_some())
        });
        line.extend(upward.take_while(|&slot| Some(slot) != last).map(|slot| {
            let live = &self.store[slot];
            let moved = self.play.get(live.id).and_then(|record| record.transform);
            (slot, moved.unwrap_or_else(|| live.record().transform()))
        }));
        line[from..].reverse();
        for at in from.max(1)..line.len() {
            line[at].1 = line[at - 1].1 * line[at].1;
        }
        line.last().map(|&(_, transform)| transform)
    }

    pub(super) fn view_in(&self, slot: ActorSlot, lineage: &mut Lineage) -> Actor {
        let live = &self.store[slot];
        let parent =
            live.parent.and_then(|parent| Some((self.store.get(parent)?.id, ActorHandle(parent))));
        Actor {
            handle: ActorHandle(slot),
            spawned: live.fate != Fate::Retired,
            moved: false,
            replaced: false,
            parent,
            level: live.level,
            body: live.body.clone(),
            index: live.index,
            changes: self.play.get(live.id).cloned(),
            above: live.parent.and_then(|parent| self.trace(parent, lineage)),
            origin: self.origin.queued,
        }
    }

    fn view_waiting(&self, id: ActorId) -> Option<Actor> {
        let (record, loose) = self.play.loose(id)?;
        let handle = |id| ActorHandle(self.store.alive(id).unwrap_or_else(ActorSlot::null));
        Some(Actor {
            handle: handle(id),
            spawned: false,
            moved: false,
            replaced: false,
            parent: loose.parent.map(|parent| (parent, handle(parent))),
            level: self.level_at(&record.place).unwrap_or(Self::PERSISTENT),
            body: Arc::new(Body::new(
                loose.data.clone(),
                Vec::new(),
                record.place.clone(),
                true,
                self.reload.edition,
            )),
            index: loose.index,
            changes: self.play.get(id).cloned(),
            above: loose.parent.map(|parent| self.waiting_transform(parent)),
            origin: self.origin.queued,
        })
    }

    /// An actor's transform to the world, as far as it is known: a static ancestor that is not
    /// spawned counts as the world.
    fn waiting_transform(&self, mut id: ActorId) -> Transform {
        let mut below = Transform::IDENTITY;
        loop {
            if let Some(slot) = self.store.alive(id) {
                return self.view(slot).world_transform() * below;
            }
            let Some((record, loose)) = self.play.loose(id) else { return below };
            below = record.transform.unwrap_or_else(|| loose.record().transform()) * below;
            let Some(parent) = loose.parent else { return below };
            id = parent;
        }
    }
}

//! What play does to actors: spawn, move, change, reparent and destroy. All of it is remembered
//! by id, so it survives unloading and goes into saves.

use std::sync::Arc;

use farfield_streaming::LevelId;

use super::WorldState;
use crate::actors::{Actor, ActorKey, Body, Fate};
use crate::change::Notice;
use crate::data::{ActorDef, ActorId, Transform, Value};
use crate::error::{Error, ErrorKind};
use crate::handle::ActorSlot;
use crate::play::{Loose, Place, Record};

/// An actor's level and ground are looked at again when it crosses a lattice this fine.
const STEP_METRES: f64 = 2.0;

/// Who made an edit. The engine is not told of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum By {
    Game,
    Engine,
}

fn invalid(actor: ActorId, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, format_args!("actor {actor}: {why}"))
}

impl WorldState {
    /// The level that new actors go into; at first the persistent one.
    pub fn current_level(&self) -> LevelId {
        self.current_level
    }

    /// Sets the level that new actors go into. It need not be loaded.
    pub fn set_current_level(&mut self, level: LevelId) -> Result<(), Error> {
        self.check_level(level)?;
        self.current_level = level;
        Ok(())
    }

    /// Adds an actor to its parent's level, or else the current one; a mobile actor goes to the
    /// level where it stands. It is spawned once that level is visible and its assets are uploaded.
    ///
    /// Fails if its id is in use (see [`new_actor_id`](Self::new_actor_id)), its parent is unknown
    /// or a number is not finite. A missing asset is a [`Notice::ActorFailed`], and so, later, is a cooked
    /// actor that turns out to have this id.
    pub fn spawn(&mut self, actor: ActorDef) -> Result<ActorId, Error> {
        self.spawn_loose(actor, None)
    }

    /// Like [`spawn`](Self::spawn), with a copy of a cooked template's actors below `root`. They
    /// have the ids that [`ActorId::in_spawn`] gives, once the template has loaded.
    pub fn spawn_from(&mut self, template: &str, root: ActorDef) -> Result<ActorId, Error> {
        let Some((template, _)) = self.cooked.catalog.template(template) else {
            let known: Vec<_> = self.cooked.catalog.templates().take(20).collect();
            let why = format!("the archive has no template {template:?}; it has {known:?}");
            return Err(Error::new(ErrorKind::NotFound, why));
        };
        self.spawn_loose(root, Some(template.into()))
    }

    /// Whether the archive has a template of that name, ignoring case.
    pub fn has_template(&self, name: &str) -> bool {
        self.cooked.catalog.template(name).is_some()
    }

    pub(super) fn spawn_loose(
        &mut self,
        actor: ActorDef,
        template: Option<Arc<str>>,
    ) -> Result<ActorId, Error> {
        let id = actor.id;
        if self.store.spawned(id).is_some() || self.play.get(id).is_some() {
            return Err(Error::new(
                ErrorKind::Duplicate,
                format_args!("there is an actor {id} already"),
            ));
        }
        let place = match actor.parent {
            Some(parent) => self.place_of_actor(&self.find_present(parent.into())?),
            None => self.place_of(self.current_level).expect("the current level is in the world"),
        };
        let loose = Loose::copy(actor).map_err(|error| Error::new(ErrorKind::Invalid, error))?;
        self.set_record(id, Some(Record::spawned(&place, Loose { template, ..loose })));
        self.note_travel(id);
        self.place_if_moved(id);
        Ok(id)
    }

    /// Moves an actor: `transform` is to its parent, or for a root to the world. The engine gets a
    /// [`Change::Update`](crate::Change::Update). For the engine's own moves, see
    /// [`report`](Self::report).
    pub fn set_transform(
        &mut self,
        actor: impl Into<ActorKey>,
        transform: Transform,
    ) -> Result<(), Error> {
        self.move_actor(actor.into(), transform, By::Game)
    }

    /// Sets a property. The engine gets a [`Change::Update`](crate::Change::Update).
    pub fn set_property(
        &mut self,
        actor: impl Into<ActorKey>,
        key: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        self.change_property(actor.into(), key, Some(value.into()), By::Game)
    }

    /// Removes a property, even a cooked one.
    pub fn remove_property(&mut self, actor: impl Into<ActorKey>, key: &str) -> Result<(), Error> {
        self.change_property(actor.into(), key, None, By::Game)
    }

    /// Stores the host's own bytes with an actor, to come back as its [state](Actor::state) at
    /// every later spawn. It works while the actor despawns, and the engine is not told.
    pub fn set_state(&mut self, actor: impl Into<ActorKey>, state: &[u8]) -> Result<(), Error> {
        let actor = self.find(actor.into())?;
        self.edit(actor, By::Engine, |record| record.state = Some(state.into()));
        Ok(())
    }

    /// Gives an actor a new parent, or none, where it stands. It moves to that parent's level with
    /// all below it. The engine gets a [`Change::Reparent`](crate::Change::Reparent).
    pub fn reparent(
        &mut self,
        actor: impl Into<ActorKey>,
        parent: Option<ActorKey>,
    ) -> Result<(), Error> {
        self.change_parent(actor.into(), parent, By::Game)
    }

    /// Destroys an actor and all below it, for good.
    pub fn destroy(&mut self, actor: impl Into<ActorKey>) -> Result<(), Error> {
        self.destroy_actor(actor.into(), By::Game)
    }

    fn find(&self, key: ActorKey) -> Result<Actor, Error> {
        self.actor(key).ok_or_else(|| match key {
            ActorKey::Id(id) => Error::new(
                ErrorKind::NotFound,
                format_args!("actor {id} is neither spawned nor waiting in an unloaded place"),
            ),
            ActorKey::Handle(_) => Error::new(ErrorKind::Stale, "the actor has been despawned"),
        })
    }

    /// An actor whose place in the tree can change: not one that is gone, or a static one that is
    /// no longer spawned.
    pub(super) fn find_present(&self, key: ActorKey) -> Result<Actor, Error> {
        self.find(self.find(key)?.id().into())
    }

    fn place_of_actor(&self, actor: &Actor) -> Place {
        actor.changes.as_ref().map_or(&actor.body.place, |record| &record.place).clone()
    }

    /// Whether writes to the actor are dropped, as it is destroyed or its state was replaced.
    fn is_past(&self, actor: &Actor) -> bool {
        let live = self.store.get(actor.handle.0);
        match &actor.changes {
            _ if live.is_some_and(|live| live.superseded) => true,
            Some(record) => record.destroyed,
            None => actor.body.is_loose,
        }
    }

    /// Changes an actor's record, making one if it has none. Returns whether it did.
    fn edit(&mut self, actor: Actor, by: By, change: impl FnOnce(&mut Record)) -> bool {
        if self.is_past(&actor) {
            return false;
        }
        let (id, slot) = (actor.id(), actor.handle.0);
        if actor.changes.is_none() {
            self.play.put(id, Some(Arc::new(Record::at_home(&actor.body.place))));
        }
        // With its view gone the record is not shared, and is changed in place.
        drop(actor);
        let record = self.play.get_mut(id).expect("it has a record now");
        record.touched = true;
        change(record);
        if by == By::Game && self.store.is_with_engine(slot) {
            self.updated.push(slot);
        }
        true
    }

    pub(super) fn move_actor(
        &mut self,
        key: ActorKey,
        transform: Transform,
        by: By,
    ) -> Result<(), Error> {
        let actor = self.find(key)?;
        let (id, slot) = (actor.id(), actor.handle.0);
        let from = actor.world_transform().translation();
        let to = actor.above.map_or(transform, |above| above * transform);
        if !transform.is_finite() || !to.is_finite() {
            return Err(invalid(id, "its transform must be finite"));
        }
        let to = to.translation();
        // A doomed actor's view has its old parent, so its transform would mean another thing.
        let reparented = actor
            .changes
            .as_ref()
            .is_some_and(|record| record.loose.is_some() && record.parent() != actor.parent_id());
        let under = actor.parent_id().zip(actor.above).map(Box::new);
        let fell =
            self.settings().kill_height().is_some_and(|height| to[1] < height && from[1] >= height);
        let fallen = fell.then(|| actor.name().into());
        let change =
            |record: &mut Record| (record.transform, record.moved_under) = (Some(transform), under);
        if reparented || !self.edit(actor, by, change) {
            return Ok(());
        }
        if by == By::Game {
            self.store.set_moved(slot, true);
        }
        if let Some(name) = fallen {
            self.notify(Notice::FellOut { actor: id, name });
        }
        let cell = |position: [f64; 3]| position.map(|at| (at / STEP_METRES).floor());
        if cell(from) != cell(to) {
            self.note_travel(id);
            if !self.bodies.is_empty() && self.store.is_with_engine(slot) {
                self.store.subtree(slot).for_each(|slot| self.bodies.unsettle(slot));
            }
        }
        Ok(())
    }

    fn note_travel(&mut self, id: ActorId) {
        if self
            .play
            .loose(id)
            .is_some_and(|(_, loose)| loose.parent.is_none() && loose.record().flags().is_mobile())
        {
            self.hosting.moved.push(id);
        }
    }

    pub(super) fn change_property(
        &mut self,
        key: ActorKey,
        name: &str,
        value: Option<Value>,
        by: By,
    ) -> Result<(), Error> {
        let actor = self.find(key)?;
        if let Some(Err(why)) = value.as_ref().map(Value::check) {
            return Err(invalid(actor.id(), format_args!("the property {name:?} {why}")));
        }
        self.edit(actor, by, |record| _ = record.properties.insert(name.into(), value));
        Ok(())
    }

    pub(super) fn change_parent(
        &mut self,
        key: ActorKey,
        parent: Option<ActorKey>,
        by: By,
    ) -> Result<(), Error> {
        let actor = self.find_present(key)?;
        let parent = parent.map(|parent| self.find_present(parent)).transpose()?;
        let (id, parent_id) = (actor.id(), parent.as_ref().map(Actor::id));
        if parent_id == actor.parent_id() {
            return Ok(());
        }
        if std::iter::successors(parent_id, |&above| self.parent_of(above)).any(|above| above == id)
        {
            return Err(invalid(id, "it cannot be put below itself"));
        }
        let top = |id| std::iter::successors(Some(id), |&above| self.parent_of(above)).last();
        if [Some(id), parent_id]
            .into_iter()
            .flatten()
            .filter_map(top)
            .any(|top| self.actor(top).is_none())
        {
            return Err(invalid(id, "it or its new parent hangs from an actor that is not loaded"));
        }
        let to_parent = parent
            .as_ref()
            .map_or(Some(Transform::IDENTITY), |parent| parent.world_transform().inverse());
        let transform = to_parent
            .map(|to_parent| to_parent * actor.world_transform())
            .filter(Transform::is_finite);
        let transform = transform
            .ok_or_else(|| invalid(id, "its new parent's transform cannot be inverted"))?;
        let place = self.place_of_actor(parent.as_ref().unwrap_or(&actor));

        if self.play.loose(id).is_none() {
            self.loosen(actor.handle.0);
        }
        let mut record = Record::clone(self.play.get(id).expect("it is loose now"));
        (record.touched, record.transform) = (true, Some(transform));
        record.loose =
            record.loose.map(|loose| Loose { parent: parent_id, adopted: false, ..loose });
        self.set_record(id, Some(record));
        self.rehome(id, &place);
        self.follow_record(id, by == By::Game);
        self.note_travel(id);
        Ok(())
    }

    pub(super) fn parent_of(&self, id: ActorId) -> Option<ActorId> {
        match self.play.loose(id) {
            Some((_, loose)) => loose.parent,
            None => Some(self.store[self.store[self.store.spawned(id)?].parent?].id),
        }
    }

    /// Copies a spawned static actor, and all below it, out of its level's package.
    fn loosen(&mut self, root: ActorSlot) {
        let (body, mut index) = (self.store[root].body.clone(), self.store[root].index);
        let end = body.data.actor(index).subtree_end();
        let stale = self.is_body_stale(&body);
        self.reload.misfit |= stale;
        while index < end {
            let actor = body.data.actor(index);
            let known = self.play.get(actor.id());
            // While a reload replaces actors, some are of the old edition and some of the new.
            let spawned = self.store.spawned(actor.id());
            let own = spawned.filter(|&slot| Arc::ptr_eq(&self.store[slot].body, &body));
            if known.is_some_and(|record| record.destroyed || record.loose.is_some())
                || (stale && own != spawned)
            {
                index = actor.subtree_end();
                continue;
            }
            index += 1;
            let loose = Loose::copy(actor.to_def()).expect("it was read from a valid level");
            if let Some(slot) = own {
                let assets = actor.assets().zip(loose.record().assets());
                let mut assets: Vec<_> =
                    assets.filter_map(|(old, new)| Some((new, body.asset(old)?.clone()))).collect();
                assets.sort_unstable_by_key(|(index, _)| *index);
                let body =
                    Body::new(loose.data.clone(), assets, body.place.clone(), true, body.edition());
                self.store.set_body(slot, Arc::new(body), loose.index);
            }
            let record =
                known.map_or_else(|| Record::at_home(&body.place), |record| Record::clone(record));
            self.set_record(
                actor.id(),
                Some(Record { touched: true, loose: Some(loose), ..record }),
            );
        }
    }

    pub(super) fn destroy_actor(&mut self, key: ActorKey, by: By) -> Result<(), Error> {
        let actor = self.find(key)?;
        let spawned = match key {
            ActorKey::Id(id) => self.store.spawned(id),
            ActorKey::Handle(handle) => {
                Some(handle.0).filter(|&slot| self.store.is_with_engine(slot))
            }
        };
        if !self.is_past(&actor) {
            // What was attached to it, or to a static actor below it, goes too.
            let mut below = if actor.body.is_loose {
                0..0
            } else {
                actor.index + 1..actor.body.data.actor(actor.index).subtree_end()
            };
            let mut gone = self.play.subtree(actor.id());
            while let Some(index) = below.next() {
                let part = actor.body.data.actor(index);
                if self.play.loose(part.id()).is_some() {
                    below = part.subtree_end()..below.end;
                } else {
                    gone.extend(&self.play.subtree(part.id())[1..]);
                }
            }
            for id in gone {
                let remains = self.play.get(id).map_or_else(
                    || Record::at_home(&actor.body.place).remains(),
                    |record| record.remains(),
                );
                self.set_record(id, remains);
            }
        }
        match (spawned, by) {
            (Some(slot), By::Engine) => self.retire_tree(slot),
            (Some(slot), By::Game) if self.store[slot].fate == Fate::Alive => self.doom(slot),
            _ => {}
        }
        Ok(())
    }
}

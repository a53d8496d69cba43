//! One level's play changes, out of one world and into another.

use std::collections::{BTreeMap, BTreeSet};

use farfield_streaming::LevelId;

use super::WorldState;
use crate::data::ActorId;
use crate::error::{Error, ErrorKind};
use crate::play::{Loose, Place, Record};
use crate::save::LevelChanges;

/// Records to set, or to remove.
type Edits = BTreeMap<ActorId, Option<Record>>;

impl WorldState {
    /// What play has changed in one level, and in the actors that have left it, for a server to
    /// send to the clients that have it in range. It costs those changes.
    pub fn export_level(&self, level: LevelId) -> Result<LevelChanges, Error> {
        self.check_level(level)?;
        let place = self.place_of(level).expect("it is in the world");
        let records = self.changed_in(&place).map(|(id, record)| (id, record.clone())).collect();
        Ok(LevelChanges { map: self.map_name().into(), map_hash: self.cooked.hash, place, records })
    }

    fn changed_in(
        &self,
        place: &Place,
    ) -> impl Iterator<Item = (ActorId, &std::sync::Arc<Record>)> + use<'_> {
        let ids = self.play.natives(place).chain(self.play.guests(place));
        ids.filter_map(|id| Some((id, self.play.get(id).filter(|record| record.needs_saving())?)))
    }

    /// Makes a level as it is in the world that [exported](Self::export_level) it, which must run
    /// the same cook of the map. An actor that has only moved or changed is updated; one with
    /// another parent is spawned again; the rest are left alone.
    pub fn apply_level(&mut self, changes: &LevelChanges) -> Result<(), Error> {
        self.check_same_map(&changes.map)?;
        let refuse = |why: &str| {
            let name = changes.level_name();
            Error::new(ErrorKind::Save, format_args!("the changes of level {name:?} {why}"))
        };
        if changes.map_hash != self.cooked.hash {
            return Err(refuse("come from another cook of the map"));
        }
        let level = self
            .level_at(&changes.place)
            .ok_or_else(|| refuse("are of a level that this world lacks"))?;

        let mut edits: Edits = self
            .changed_in(&changes.place)
            .map(|(id, ours)| (id, unheard_of(ours, &changes.place)))
            .collect();
        edits.extend(changes.records.iter().map(|(id, record)| (*id, Some(Record::clone(record)))));
        edits.retain(|&id, record| record.as_ref() != self.play.get(id).map(|ours| &**ours));
        if self.makes_a_cycle(&edits) {
            return Err(refuse("would put an actor below itself"));
        }

        let ids: Vec<_> = edits.keys().copied().collect();
        edits.into_iter().for_each(|(id, record)| self.replace_record(id, record, level));
        for id in ids {
            let Some((record, loose)) = self.play.loose(id) else { continue };
            if loose.parent.is_none_or(|parent| self.play.loose(parent).is_none()) {
                self.rehome(id, &record.place.clone());
                self.follow_record(id, false);
            }
        }
        Ok(())
    }

    fn makes_a_cycle(&self, edits: &Edits) -> bool {
        let parent_of = |id: &ActorId| match edits.get(id) {
            Some(record) => record.as_ref()?.parent(),
            None => self.play.get(*id)?.parent(),
        };
        let mut acyclic = BTreeSet::new();
        edits.keys().any(|&id| {
            let mut line = BTreeSet::new();
            let above = std::iter::successors(Some(id), parent_of);
            let ends = above.take_while(|id| !acyclic.contains(id)).all(|id| line.insert(id));
            acyclic.extend(line);
            !ends
        })
    }

    fn replace_record(&mut self, id: ActorId, record: Option<Record>, level: LevelId) {
        /// What the engine's actor is made from, unless it is destroyed.
        fn body(record: Option<&Record>) -> Option<Option<&Loose>> {
            record.map_or(Some(None), |record| (!record.destroyed).then_some(record.loose.as_ref()))
        }
        let old = self.play.get(id);
        let home = old.and_then(|old| self.levels.holder(old.home.as_ref()?));
        let same_body = body(old.map(|old| &**old)) == body(record.as_ref());
        let moved =
            old.and_then(|old| old.transform) != record.as_ref().and_then(|new| new.transform);
        if let Some(root) = self.store.spawned(id) {
            let tree: Vec<_> = self.store.subtree(root).collect();
            if same_body && self.store.alive(id).is_some() {
                self.updated.push(root);
                if moved {
                    self.store.set_moved(root, true);
                }
                tree.into_iter().for_each(|slot| self.bodies.unsettle(slot));
            } else {
                tree.into_iter().for_each(|slot| self.store.supersede(slot));
                self.doom(root);
            }
        }
        self.set_record(id, record);
        self.respawn(id, home.unwrap_or(level));
    }
}

/// What becomes of our record of an actor that the changes of `place` do not mention.
fn unheard_of(ours: &Record, place: &Place) -> Option<Record> {
    match &ours.home {
        // It has moved on. Until another level's changes say where, it waits in none.
        Some(home) if home != place => {
            let loose = ours
                .loose
                .clone()
                .map(|loose| Loose { parent: loose.parent.filter(|_| loose.adopted), ..loose });
            Some(Record { place: Place::Added("".into()), loose, ..ours.clone() })
        }
        _ => ours.undone(),
    }
}

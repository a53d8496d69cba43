//! What play has changed, by actor id. It outlives levels, and is what a save holds.

mod catch_up;
mod rebase;
mod record;

use std::collections::BTreeSet;
use std::sync::Arc;

use farfield_streaming::LevelId;

pub(crate) use self::rebase::{Rebased, rebase, refresh};
pub(crate) use self::record::{Expansion, Loose, Place, Record};
use crate::collections::{IdMap, filed_under};
use crate::data::ActorId;
use crate::format::{LevelData, MapData};

/// Records whose actors are no longer in the map.
pub(crate) type Orphans = Arc<Vec<(ActorId, Arc<Record>)>>;

#[derive(Default)]
pub(crate) struct Play {
    records: IdMap<Arc<Record>>,
    /// By a place's key: whether the actor is a guest there, and its id. A guest is also listed,
    /// as no guest, in the level that it was cooked in.
    places: BTreeSet<((u64, bool), ActorId)>,
    /// Loose actors by their parents.
    children: BTreeSet<(ActorId, ActorId)>,
    pub(crate) orphans: Orphans,
    /// The actors whose records have changed since a reload took its snapshot.
    journal: Option<BTreeSet<ActorId>>,
}

impl Play {
    /// Before any play: every mobile actor of the map waits where it was cooked.
    pub(crate) fn new(map: &MapData, mobiles: Option<&Arc<LevelData>>) -> Self {
        let mut play = Self::default();
        let Some(data) = mobiles else { return play };
        for (root, &home) in data.mobile_roots().zip(map.mobile_homes()) {
            for (id, record) in Record::adopt(data, root, &Place::of_map(map, home)) {
                play.put(id, Some(Arc::new(record)));
            }
        }
        play
    }

    pub(crate) fn get(&self, id: ActorId) -> Option<&Arc<Record>> {
        self.records.get(id)
    }

    pub(crate) fn loose(&self, id: ActorId) -> Option<(&Record, &Loose)> {
        let record = self.records.get(id)?;
        Some((record, record.loose.as_ref()?))
    }

    /// For changes that leave its places and its parent as they are.
    pub(crate) fn get_mut(&mut self, id: ActorId) -> Option<&mut Record> {
        self.note(id);
        self.records.get_mut(id).map(Arc::make_mut)
    }

    /// Sets or removes a record, and returns the one before.
    pub(crate) fn put(&mut self, id: ActorId, record: Option<Arc<Record>>) -> Option<Arc<Record>> {
        self.note(id);
        let old = self.records.remove(id);
        if let Some(old) = &old {
            for key in old.listings() {
                self.places.remove(&(key, id));
            }
            if let Some(parent) = old.parent() {
                self.children.remove(&(parent, id));
            }
        }
        if let Some(record) = record {
            self.places.extend(record.listings().map(|key| (key, id)));
            self.children.extend(record.parent().map(|parent| (parent, id)));
            self.records.insert(id, record);
        }
        old
    }

    /// The loose actors that belong to a level.
    pub(crate) fn guests(&self, place: &Place) -> impl Iterator<Item = ActorId> + use<'_> {
        filed_under(&self.places, (place.key(), true))
    }

    /// The actors cooked in a level that play has changed, wherever they are now, but for guests.
    pub(crate) fn natives(&self, place: &Place) -> impl Iterator<Item = ActorId> + use<'_> {
        filed_under(&self.places, (place.key(), false))
    }

    pub(crate) fn children(&self, parent: ActorId) -> impl Iterator<Item = ActorId> {
        filed_under(&self.children, parent)
    }

    /// An actor and the loose ones below it, parents first.
    pub(crate) fn subtree(&self, root: ActorId) -> Vec<ActorId> {
        let mut ids = vec![root];
        let mut next = 0;
        while let Some(&id) = ids.get(next) {
            ids.extend(self.children(id));
            next += 1;
        }
        ids
    }

    /// Cuts a loose actor from its parent if that has come to lie below it, as when play and a
    /// recook have put each of two actors below the other.
    pub(crate) fn break_cycle(&mut self, id: ActorId) {
        let parent_of = |id: &ActorId| self.get(*id)?.parent();
        let mut seen = BTreeSet::new();
        let above = std::iter::successors(parent_of(&id), parent_of);
        if above.take_while(|&above| seen.insert(above)).any(|above| above == id)
            && let Some((record, loose)) = self.loose(id)
        {
            let loose = Some(Loose { parent: None, adopted: false, ..loose.clone() });
            self.put(id, Some(Arc::new(Record { loose, touched: true, ..record.clone() })));
        }
    }

    pub(crate) fn begin_journal(&mut self) {
        self.journal = Some(BTreeSet::new());
    }

    pub(crate) fn end_journal(&mut self) {
        self.journal = None;
    }

    pub(crate) fn has_journal(&self) -> bool {
        self.journal.is_some()
    }

    fn note(&mut self, id: ActorId) {
        self.journal.iter_mut().for_each(|journal| _ = journal.insert(id));
    }

    /// A copy that later play does not affect, in constant time.
    pub(crate) fn snapshot(&self) -> IdMap<Arc<Record>> {
        self.records.clone()
    }
}

impl Place {
    pub(crate) fn of_map(map: &MapData, level: LevelId) -> Self {
        Self::Map(map.level_name(level).into())
    }
}

//! What play has changed, as a value that can be stored or sent.

mod file;
mod format;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use farfield_streaming::LayerState;

use crate::collections::IdMap;
use crate::data::{ActorId, AddedLevel};
use crate::play::{Orphans, Place, Record};

/// Ends a walk up the parents of a save that was tampered with, where they may go round.
const MOST_ANCESTORS: usize = 10_000;

pub(crate) struct Snapshot {
    pub(crate) map: String,
    pub(crate) map_hash: u64,
    pub(crate) ids_made: u64,
    /// In the order that the added levels' rules number them.
    pub(crate) layers: Vec<(String, LayerState)>,
    pub(crate) added: Vec<Arc<AddedLevel>>,
    pub(crate) records: IdMap<Arc<Record>>,
    pub(crate) orphans: Orphans,
}

impl Snapshot {
    /// The records worth saving, in no meaningful order. Of two with one id, the later counts.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (ActorId, &Arc<Record>)> {
        // An added level's mobile actor is saved whole, but only if play has touched a part of it.
        let root = |id| {
            let above = std::iter::successors(Some(id), |&id| self.records.get(id)?.parent());
            above.take(MOST_ANCESTORS).last()
        };
        let added =
            self.records.iter().filter(|(_, record)| matches!(record.home, Some(Place::Added(_))));
        let touched: BTreeSet<_> =
            added.filter(|(_, record)| record.touched).map(|(id, _)| root(id)).collect();
        let records = self.records.iter().filter(move |&(id, record)| {
            record.touched || (record.needs_saving() && touched.contains(&root(id)))
        });
        self.orphans.iter().map(|(id, record)| (*id, record)).chain(records)
    }
}

/// All that play had changed in a world at one moment. Cheap to clone.
///
/// [`WorldState::save`](crate::WorldState::save) takes one, and
/// [`restore`](crate::WorldState::restore) puts it back. Stored, it is versioned and checksummed.
#[derive(Clone)]
pub struct Save(Arc<Snapshot>);

impl Save {
    pub(crate) fn new(snapshot: Snapshot) -> Self {
        Self(Arc::new(snapshot))
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        &self.0
    }

    /// The map that it is a save of.
    pub fn map_name(&self) -> &str {
        &self.0.map
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save").field("map", &self.map_name()).finish_non_exhaustive()
    }
}

/// What a restore found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restored {
    orphans: Arc<[ActorId]>,
}

impl Restored {
    pub(crate) fn new(orphans: &Orphans) -> Self {
        Self { orphans: orphans.iter().map(|(id, _)| *id).collect() }
    }

    /// The actors that the save has changes for and the map no longer has, with those that play
    /// had attached to them, in order of id. The changes are applied to nothing, and stay in later
    /// saves in case the actors come back.
    pub fn orphans(&self) -> &[ActorId] {
        &self.orphans
    }
}

/// What play has changed in one level. See
/// [`WorldState::export_level`](crate::WorldState::export_level).
#[derive(Clone)]
pub struct LevelChanges {
    pub(crate) map: String,
    pub(crate) map_hash: u64,
    pub(crate) place: Place,
    pub(crate) records: Vec<(ActorId, Arc<Record>)>,
}

impl LevelChanges {
    /// The level's name.
    pub fn level_name(&self) -> &str {
        self.place.name()
    }

    /// Whether the level is as it was cooked.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }
}

impl fmt::Debug for LevelChanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("LevelChanges");
        fields.field("level", &self.level_name()).field("actors", &self.records.len()).finish()
    }
}

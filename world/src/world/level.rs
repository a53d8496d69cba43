//! What is kept for a level that is wanted or in memory. Any other costs nothing here.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use farfield_streaming::{LevelId, Target};
use rustc_hash::FxHashMap;

use super::detail::Detail;
use super::{LevelState, WorldState};
use crate::actors::Body;
use crate::change::Asset;
use crate::collections::WorkList;
use crate::data::ActorId;
use crate::error::Error;
use crate::format::LevelData;
use crate::io::JobKey;
use crate::play::Place;
use crate::rank::{Rank, Ranks};
use crate::residency::ClaimKey;
use crate::why::Stopwatch;

pub(super) struct Level {
    pub(super) place: Place,
    pub(super) state: LevelState,
    /// What rules ask of it, or of the levels that it is shown with.
    pub(super) asked: Target,
    pub(super) ranks: Ranks,
    pub(super) detail: Detail,

    pub(super) claim: Option<ClaimKey>,
    /// For an added level, the job that makes its actors, and what it made.
    pub(super) job: Option<JobKey>,
    pub(super) made: Option<Arc<LevelData>>,
    /// What that is known or expected to cost; 0 before there is anything to go by.
    pub(super) made_bytes: u64,
    /// How many of its assets have had their handles looked up for its body, and those handles.
    pub(super) bound: (u32, Vec<(u32, Asset)>),
    pub(super) body: Option<Arc<Body>>,
    pub(super) error: Option<Error>,
    pub(super) failures: u32,
    /// It waits for memory that nothing will free.
    pub(super) short: bool,
    pub(super) loaded_fraction: f32,
    /// Its own stages, and those of the claims that it has given up.
    pub(super) watch: Stopwatch,

    /// The next of its own actors to spawn.
    pub(super) cursor: u32,
    /// Guests that may be ready to spawn.
    pub(super) arrivals: VecDeque<ActorId>,
    /// Its places in the queues, if it is in them.
    dirty_at: Option<Rank>,
    showing_at: Option<Rank>,
}

impl Level {
    pub(super) fn has_spawning_left(&self) -> bool {
        !self.arrivals.is_empty()
            || self.body.as_ref().is_some_and(|body| self.cursor < body.data.len())
    }
}

#[derive(Default)]
pub(super) struct Levels {
    records: BTreeMap<LevelId, Box<Level>>,
    /// The level that holds a name. One that is added under the name of one still leaving waits.
    holders: FxHashMap<Place, LevelId>,
    /// Levels whose target may have changed, before they are ranked...
    pub(super) incoming: WorkList<LevelId>,
    /// ...and after.
    dirty: BTreeSet<(Rank, LevelId)>,
    /// Levels that are not yet as they are asked to be.
    pub(super) pending: BTreeSet<LevelId>,
    showing: BTreeSet<(Rank, LevelId)>,
    pub(super) hiding: WorkList<LevelId>,
    pub(super) retries: BTreeSet<(Duration, LevelId)>,
    pub(super) sweep: super::tick::Sweep,
}

impl std::ops::Index<LevelId> for Levels {
    type Output = Level;

    fn index(&self, id: LevelId) -> &Level {
        &self.records[&id]
    }
}

impl std::ops::IndexMut<LevelId> for Levels {
    fn index_mut(&mut self, id: LevelId) -> &mut Level {
        self.records.get_mut(&id).expect("the level has a record")
    }
}

/// Moves a level within a queue, into it or out of it.
fn requeue(
    queue: &mut BTreeSet<(Rank, LevelId)>,
    id: LevelId,
    at: &mut Option<Rank>,
    to: Option<Rank>,
) {
    if *at != to {
        if let Some(rank) = std::mem::replace(at, to) {
            queue.remove(&(rank, id));
        }
        queue.extend(to.map(|rank| (rank, id)));
    }
}

impl Levels {
    pub(super) fn get(&self, id: LevelId) -> Option<&Level> {
        self.records.get(&id).map(|level| &**level)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (LevelId, &Level)> {
        self.records.iter().map(|(&id, level)| (id, &**level))
    }

    pub(super) fn first_from(&self, from: LevelId) -> Option<LevelId> {
        self.records.range(from..).next().map(|(&id, _)| id)
    }

    pub(super) fn holder(&self, place: &Place) -> Option<LevelId> {
        self.holders.get(place).copied()
    }

    /// The level of that name, if it is visible or on its way there.
    pub(super) fn shown(&self, place: &Place) -> Option<LevelId> {
        self.holder(place).filter(|&id| self[id].state.is_shown())
    }

    /// Takes the level's name if it is free. Returns whether the level has it.
    pub(super) fn hold_name(&mut self, id: LevelId) -> bool {
        let place = &self.records[&id].place;
        self.holder(place).unwrap_or_else(|| *self.holders.entry(place.clone()).or_insert(id)) == id
    }

    pub(super) fn drop_name(&mut self, id: LevelId) {
        let place = &self.records[&id].place;
        if self.holder(place) == Some(id) {
            self.holders.remove(place);
        }
    }

    pub(super) fn remove(&mut self, id: LevelId) {
        self.drop_name(id);
        let mut level = self.records.remove(&id).expect("the level has a record");
        requeue(&mut self.dirty, id, &mut level.dirty_at, None);
        self.pending.remove(&id);
    }

    /// Has the level looked at again, if it has a record.
    pub(super) fn touch(&mut self, id: LevelId) {
        if let Some(level) = self.records.get_mut(&id) {
            let rank = level.dirty_at.unwrap_or(level.ranks.work);
            requeue(&mut self.dirty, id, &mut level.dirty_at, Some(rank));
        }
    }

    pub(super) fn touch_all(&mut self) {
        self.incoming.extend(self.records.keys().copied());
    }

    pub(super) fn pop_dirty(&mut self) -> Option<LevelId> {
        let (_, id) = self.dirty.pop_first()?;
        self[id].dirty_at = None;
        Some(id)
    }

    /// Whether some level may be about to change state without waiting for anything.
    pub(super) fn is_stirring(&self) -> bool {
        !self.incoming.is_empty() || !self.dirty.is_empty()
    }

    pub(super) fn is_dirty(&self, id: LevelId) -> bool {
        self.get(id).is_some_and(|level| level.dirty_at.is_some())
    }

    /// Puts the level in the queue for spawning, or takes it out, as its state requires.
    pub(super) fn queue_spawning(&mut self, id: LevelId) {
        let level = self.records.get_mut(&id).expect("the level has a record");
        let rank =
            (level.state.is_shown() && level.has_spawning_left()).then_some(level.ranks.work);
        requeue(&mut self.showing, id, &mut level.showing_at, rank);
    }

    pub(super) fn next_to_spawn(&self) -> Option<(Rank, LevelId)> {
        self.showing.first().copied()
    }
}

impl WorldState {
    /// Queues a level whose target may have changed, giving it a record if it has none.
    pub(super) fn take_in(&mut self, id: LevelId) {
        if self.levels.get(id).is_none() {
            let Some(place) = self.place_of(id) else { return };
            let level = Level {
                place,
                state: LevelState::Unloaded,
                asked: Target::Unloaded,
                ranks: self.ranks_of(id),
                detail: Detail::default(),
                claim: None,
                job: None,
                made: None,
                made_bytes: 0,
                bound: Default::default(),
                body: None,
                error: None,
                failures: 0,
                short: false,
                loaded_fraction: 0.0,
                watch: Stopwatch::default(),
                cursor: 0,
                arrivals: VecDeque::new(),
                dirty_at: None,
                showing_at: None,
            };
            self.levels.records.insert(id, Box::new(level));
        }
        // Giving up is cheap, and frees the disk and the memory for whatever is wanted instead.
        let leaving = self.streamer.target(id) <= Target::Unloaded;
        let Levels { records, dirty, pending, .. } = &mut self.levels;
        let level = records.get_mut(&id).expect("it has just been given one");
        requeue(
            dirty,
            id,
            &mut level.dirty_at,
            Some(if leaving { Rank::FIRST } else { level.ranks.work }),
        );
        pending.insert(id);
    }

    /// A level's name, unless there is no such level.
    pub(super) fn place_of(&self, id: LevelId) -> Option<Place> {
        match self.levels.get(id) {
            Some(level) => Some(level.place.clone()),
            None if self.is_of_map(id) => Some(Place::of_map(self.map(), id)),
            None => self.added.get(id).map(|added| Place::Added(added.name.clone())),
        }
    }

    /// The level that goes by a name now.
    pub(super) fn level_at(&self, place: &Place) -> Option<LevelId> {
        self.levels.holder(place).or_else(|| match place {
            Place::Map(name) => self.map().level_named(name),
            Place::Added(name) => self.added.named(name),
        })
    }

    pub(super) fn is_of_map(&self, id: LevelId) -> bool {
        self.map().has_level(id)
    }
}

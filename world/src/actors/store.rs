//! The spawned actors of one world: a tree per level, and indices that spare any scan.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use farfield_streaming::LevelId;
use slotmap::SlotMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::change::Asset;
use crate::collections::{IdMap, filed_under};
use crate::data::ActorId;
use crate::format::{ActorRecord, LevelData};
use crate::handle::ActorSlot;
use crate::play::Place;
use crate::residency::EditionId;

/// What one spawned actor costs in this store, and so counts toward the memory cap.
pub(crate) const ACTOR_OVERHEAD_BYTES: u64 = 192;

/// Actors' records, with the assets that they name as the engine knows them.
pub(crate) struct Body {
    pub(crate) data: Arc<LevelData>,
    /// By index in the data's table of assets, sorted. Kinds that are not loaded are left out.
    pub(crate) assets: Vec<(u32, Asset)>,
    /// The level that the records were loaded with.
    pub(crate) place: Place,
    /// It is one loose actor's, not a level's.
    pub(crate) is_loose: bool,
    /// The latest edition that it is true of.
    edition: AtomicU32,
}

impl Body {
    pub(crate) fn new(
        data: Arc<LevelData>,
        assets: Vec<(u32, Asset)>,
        place: Place,
        is_loose: bool,
        edition: EditionId,
    ) -> Self {
        Self { data, assets, place, is_loose, edition: edition.into() }
    }

    pub(crate) fn edition(&self) -> EditionId {
        self.edition.load(Ordering::Relaxed)
    }

    pub(crate) fn set_edition(&self, edition: EditionId) {
        self.edition.store(edition, Ordering::Relaxed);
    }

    pub(crate) fn asset(&self, index: u32) -> Option<&Asset> {
        let at = self.assets.binary_search_by_key(&index, |(index, _)| *index).ok()?;
        Some(&self.assets[at].1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Alive,
    /// Still with the engine, but due to be despawned.
    Doomed,
    /// Despawned. Its handle works until the next frame, so that the engine can store its state.
    Retired,
}

pub(crate) struct Live {
    pub(crate) id: ActorId,
    pub(crate) body: Arc<Body>,
    pub(crate) index: u32,
    pub(crate) level: LevelId,
    pub(crate) fate: Fate,
    /// Newer state has replaced this spawn, so what the engine writes about it is ignored.
    pub(crate) superseded: bool,
    /// Game code has moved it, and the engine has not heard.
    moved: bool,
    pub(crate) parent: Option<ActorSlot>,
    first_child: Option<ActorSlot>,
    /// Siblings form a ring, so the first also knows the last.
    next: ActorSlot,
    previous: ActorSlot,
}

impl Live {
    pub(crate) fn record(&self) -> ActorRecord<'_> {
        self.body.data.actor(self.index)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Label {
    Name,
    Class,
    Tag,
}

impl Label {
    fn hash(self, text: &str) -> u64 {
        xxh3_64_with_seed(text.as_bytes(), self as u64)
    }
}

fn labels(record: ActorRecord<'_>) -> impl Iterator<Item = u64> {
    let own = [(Label::Name, record.name()), (Label::Class, record.class())];
    let all = own.into_iter().chain(record.tags().map(|tag| (Label::Tag, tag)));
    all.filter(|(_, text)| !text.is_empty()).map(|(label, text)| label.hash(text))
}

#[derive(Default)]
pub(crate) struct Store {
    slots: SlotMap<ActorSlot, Live>,
    ids: IdMap<ActorSlot>,
    labels: BTreeSet<(u64, ActorSlot)>,
    replicating: BTreeSet<(LevelId, ActorSlot)>,
    first_roots: BTreeMap<LevelId, ActorSlot>,
    retired: VecDeque<ActorSlot>,
    /// How many of the retired were despawned in an earlier frame.
    expired: usize,
}

impl std::ops::Index<ActorSlot> for Store {
    type Output = Live;

    fn index(&self, slot: ActorSlot) -> &Live {
        &self.slots[slot]
    }
}

impl Store {
    /// How many the engine has.
    pub(crate) fn len(&self) -> usize {
        self.slots.len() - self.retired.len()
    }

    pub(crate) fn get(&self, slot: ActorSlot) -> Option<&Live> {
        self.slots.get(slot)
    }

    /// The actor's slot, if the engine has it.
    pub(crate) fn spawned(&self, id: ActorId) -> Option<ActorSlot> {
        self.ids.get(id).copied()
    }

    /// The actor's slot, if the engine has it and is to keep it.
    pub(crate) fn alive(&self, id: ActorId) -> Option<ActorSlot> {
        self.spawned(id).filter(|&slot| self.slots[slot].fate == Fate::Alive)
    }

    pub(crate) fn is_with_engine(&self, slot: ActorSlot) -> bool {
        self.slots.get(slot).is_some_and(|live| live.fate != Fate::Retired)
    }

    pub(crate) fn insert(
        &mut self,
        body: Arc<Body>,
        index: u32,
        level: LevelId,
        parent: Option<ActorSlot>,
    ) -> ActorSlot {
        let id = body.data.actor(index).id();
        let slot = self.slots.insert_with_key(|slot| Live {
            id,
            body,
            index,
            level,
            fate: Fate::Alive,
            superseded: false,
            moved: false,
            parent,
            first_child: None,
            next: slot,
            previous: slot,
        });
        let record = self.slots[slot].record();
        self.labels.extend(labels(record).map(|label| (label, slot)));
        if record.flags().replicates() {
            self.replicating.insert((level, slot));
        }
        self.ids.insert(id, slot);
        self.link(slot);
        slot
    }

    /// Takes an actor with no children out of the world.
    pub(crate) fn retire(&mut self, slot: ActorSlot) {
        self.unlink(slot);
        let live = &mut self.slots[slot];
        debug_assert!(live.first_child.is_none());
        live.fate = Fate::Retired;
        for label in labels(live.record()) {
            self.labels.remove(&(label, slot));
        }
        self.replicating.remove(&(live.level, slot));
        self.ids.remove(live.id);
        self.retired.push_back(slot);
    }

    pub(crate) fn begin_frame(&mut self) {
        self.expired = self.retired.len();
    }

    /// Frees up to `most` slots whose handles have expired. Returns whether there were any.
    pub(crate) fn reap(&mut self, most: usize) -> bool {
        let count = self.expired.min(most);
        self.expired -= count;
        for slot in self.retired.drain(..count) {
            self.slots.remove(slot);
        }
        count > 0
    }

    pub(crate) fn supersede_retired(&mut self) {
        for &slot in &self.retired {
            self.slots[slot].superseded = true;
        }
    }

    pub(crate) fn supersede(&mut self, slot: ActorSlot) {
        self.slots[slot].superseded = true;
    }

    /// Sets whether the engine has yet to hear of a move, and returns what that was.
    pub(crate) fn set_moved(&mut self, slot: ActorSlot, moved: bool) -> bool {
        self.slots.get_mut(slot).is_some_and(|live| std::mem::replace(&mut live.moved, moved))
    }

    /// Marks the actor and all below it as due to be despawned.
    pub(crate) fn doom(&mut self, root: ActorSlot) {
        for slot in self.subtree(root).collect::<Vec<_>>() {
            self.slots[slot].fate = Fate::Doomed;
        }
    }

    /// Gives the actor another record, with the same name, class, tags and flags.
    pub(crate) fn set_body(&mut self, slot: ActorSlot, body: Arc<Body>, index: u32) {
        let live = &mut self.slots[slot];
        (live.body, live.index) = (body, index);
    }

    /// Moves the actor, with all below it, under a parent or to the roots of a level.
    pub(crate) fn relink(&mut self, root: ActorSlot, level: LevelId, parent: Option<ActorSlot>) {
        self.unlink(root);
        for slot in self.subtree(root).collect::<Vec<_>>() {
            let old = std::mem::replace(&mut self.slots[slot].level, level);
            if self.replicating.remove(&(old, slot)) {
                self.replicating.insert((level, slot));
            }
        }
        self.slots[root].parent = parent;
        self.link(root);
    }

    fn first_sibling(&self, slot: ActorSlot) -> Option<ActorSlot> {
        let live = &self.slots[slot];
        match live.parent {
            Some(parent) => self.slots[parent].first_child,
            None => self.first_roots.get(&live.level).copied(),
        }
    }

    fn set_first_sibling(&mut self, slot: ActorSlot, first: Option<ActorSlot>) {
        let live = &self.slots[slot];
        match (live.parent, first) {
            (Some(parent), _) => self.slots[parent].first_child = first,
            (None, Some(first)) => _ = self.first_roots.insert(live.level, first),
            (None, None) => _ = self.first_roots.remove(&live.level),
        }
    }

    fn link(&mut self, slot: ActorSlot) {
        let Some(first) = self.first_sibling(slot) else {
            return self.set_first_sibling(slot, Some(slot));
        };
        let last = std::mem::replace(&mut self.slots[first].previous, slot);
        self.slots[last].next = slot;
        (self.slots[slot].previous, self.slots[slot].next) = (last, first);
    }

    fn unlink(&mut self, slot: ActorSlot) {
        let Live { next, previous, .. } = self.slots[slot];
        if self.first_sibling(slot) == Some(slot) {
            self.set_first_sibling(slot, (next != slot).then_some(next));
        }
        self.slots[previous].next = next;
        self.slots[next].previous = previous;
        (self.slots[slot].previous, self.slots[slot].next) = (slot, slot);
    }

    pub(crate) fn last_root(&self, level: LevelId) -> Option<ActorSlot> {
        self.first_roots.get(&level).map(|&first| self.slots[first].previous)
    }

    /// The actor at or below `slot` that despawns first.
    pub(crate) fn last_leaf(&self, mut slot: ActorSlot) -> ActorSlot {
        while let Some(first) = self.slots[slot].first_child {
            slot = self.slots[first].previous;
        }
        slot
    }

    /// The actor after `slot`, parents first, without rising above `top`.
    fn after(&self, mut slot: ActorSlot, top: Option<ActorSlot>) -> Option<ActorSlot> {
        if let Some(child) = self.slots[slot].first_child {
            return Some(child);
        }
        while Some(slot) != top {
            let live = &self.slots[slot];
            if self.first_sibling(slot) != Some(live.next) {
                return Some(live.next);
            }
            slot = live.parent?;
        }
        None
    }

    /// The actor and all below it, parents first.
    pub(crate) fn subtree(&self, root: ActorSlot) -> impl Iterator<Item = ActorSlot> {
        std::iter::successors(Some(root), move |&slot| self.after(slot, Some(root)))
    }

    /// In the order spawned, parents first.
    pub(crate) fn in_level(&self, level: LevelId) -> impl Iterator<Item = ActorSlot> {
        std::iter::successors(self.first_roots.get(&level).copied(), |&slot| self.after(slot, None))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = ActorSlot> {
        self.first_roots.keys().flat_map(|&level| self.in_level(level))
    }

    /// Those that have this name, class or tag, and rarely one whose text has the same hash.
    pub(crate) fn labelled(
        &self,
        label: Label,
        text: &str,
    ) -> impl Iterator<Item = ActorSlot> + use<'_> {
        filed_under(&self.labels, label.hash(text))
    }

    pub(crate) fn replicating(&self, level: LevelId) -> impl Iterator<Item = ActorSlot> {
        filed_under(&self.replicating, level)
    }

    pub(crate) fn all_replicating(&self) -> impl Iterator<Item = ActorSlot> {
        self.replicating.iter().map(|&(_, slot)| slot)
    }
}

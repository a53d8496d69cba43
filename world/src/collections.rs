//! Small containers whose worst single operation stays short, however large they grow.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::KeyData;

use crate::data::ActorId;
use crate::handle::ActorSlot;

const SHARD_BITS: u32 = 8;

/// What a sorted index files under its keys.
pub(crate) trait Filed: Copy + Ord {
    /// No other sorts before it.
    fn least() -> Self;
}

impl Filed for ActorId {
    fn least() -> Self {
        Self::from_bits(0)
    }
}

impl Filed for ActorSlot {
    fn least() -> Self {
        KeyData::from_ffi(0).into()
    }
}

/// All that is filed under `key`, in order.
pub(crate) fn filed_under<K: Copy + Ord, V: Filed>(
    index: &BTreeSet<(K, V)>,
    key: K,
) -> impl Iterator<Item = V> {
    let onward = index.range((key, V::least())..);
    onward.take_while(move |(other, _)| *other == key).map(|&(_, filed)| filed)
}

/// A map by actor id, in shards. Growing rehashes one shard, and a clone shares them all until
/// they are written, which is what makes a save's snapshot cheap.
#[derive(Clone)]
pub(crate) struct IdMap<V> {
    shards: Box<[Arc<FxHashMap<ActorId, V>>]>,
}

impl<V> Default for IdMap<V> {
    fn default() -> Self {
        Self { shards: std::iter::repeat_n(Arc::default(), 1 << SHARD_BITS).collect() }
    }
}

fn shard_of(id: ActorId) -> usize {
    // Users may number their ids 1, 2, 3, so the bits are mixed first.
    (id.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SHARD_BITS)) as usize
}

impl<V: Clone> IdMap<V> {
    pub(crate) fn get(&self, id: ActorId) -> Option<&V> {
        self.shards[shard_of(id)].get(&id)
    }

    pub(crate) fn get_mut(&mut self, id: ActorId) -> Option<&mut V> {
        self.shard_mut(id).get_mut(&id)
    }

    pub(crate) fn insert(&mut self, id: ActorId, value: V) -> Option<V> {
        self.shard_mut(id).insert(id, value)
    }

    pub(crate) fn remove(&mut self, id: ActorId) -> Option<V> {
        self.shard_mut(id).remove(&id)
    }

    /// In no meaningful order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (ActorId, &V)> {
        self.shards.iter().flat_map(|shard| shard.iter().map(|(&id, value)| (id, value)))
    }

    fn shard_mut(&mut self, id: ActorId) -> &mut FxHashMap<ActorId, V> {
        Arc::make_mut(&mut self.shards[shard_of(id)])
    }
}

/// A first-in, first-out queue that holds each item once.
pub(crate) struct WorkList<T> {
    /// May still hold items that were removed.
    order: VecDeque<T>,
    members: FxHashSet<T>,
}

impl<T> Default for WorkList<T> {
    fn default() -> Self {
        Self { order: VecDeque::new(), members: FxHashSet::default() }
    }
}

impl<T: Copy + Eq + Hash> WorkList<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// In no order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = T> {
        self.members.iter().copied()
    }

    pub(crate) fn push(&mut self, item: T) {
        if self.members.insert(item) {
            self.order.push_back(item);
        }
    }

    /// Puts the item first, whether or not it was queued.
    pub(crate) fn push_front(&mut self, item: T) {
        self.members.insert(item);
        self.order.push_front(item);
    }

    pub(crate) fn remove(&mut self, item: T) -> bool {
        let removed = self.members.remove(&item);
        if self.members.is_empty() {
            self.order.clear();
        }
        removed
    }

    pub(crate) fn pop(&mut self) -> Option<T> {
        loop {
            let item = self.order.pop_front()?;
            if self.remove(item) {
                return Some(item);
            }
        }
    }
}

impl<T: Copy + Eq + Hash> Extend<T> for WorkList<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

//! Actors as the engine and game code see them.

use std::fmt;
use std::sync::Arc;

use farfield_streaming::{Aabb, LevelId};

use super::Body;
use crate::change::Asset;
use crate::data::{ActorId, Transform, ValueRef};
use crate::format::ActorRecord;
use crate::handle::{ActorHandle, WorldId};
use crate::play::Record;

/// Names an actor to a call: by its id, or by the handle of its present spawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ActorKey {
    /// Finds it if it is spawned, or waits in an unloaded place.
    Id(ActorId),
    /// Finds it until the end of the frame that despawns it.
    Handle(ActorHandle),
}

impl From<ActorId> for ActorKey {
    fn from(id: ActorId) -> Self {
        Self::Id(id)
    }
}

impl From<ActorHandle> for ActorKey {
    fn from(handle: ActorHandle) -> Self {
        Self::Handle(handle)
    }
}

/// An actor as it was at one moment: what was cooked, with what play has changed on top. It reads
/// its level's bytes in place and keeps them in memory, so take what you need and drop it.
#[derive(Clone)]
pub struct Actor {
    pub(crate) handle: ActorHandle,
    pub(crate) spawned: bool,
    pub(crate) moved: bool,
    pub(crate) replaced: bool,
    pub(crate) parent: Option<(ActorId, ActorHandle)>,
    pub(crate) level: LevelId,
    pub(crate) body: Arc<Body>,
    pub(crate) index: u32,
    pub(crate) changes: Option<Arc<Record>>,
    /// The parent's transform to the world.
    pub(crate) above: Option<Transform>,
    pub(crate) origin: [f64; 3],
}

impl Actor {
    fn record(&self) -> ActorRecord<'_> {
        self.body.data.actor(self.index)
    }

    /// What to key the engine's object by. Stale if the actor is not [spawned](Self::is_spawned).
    pub fn handle(&self) -> ActorHandle {
        self.handle
    }

    /// False for an actor that waits in an unloaded place.
    pub fn is_spawned(&self) -> bool {
        self.spawned
    }

    /// In an [`Update`](crate::Change::Update), whether its transform is among what changed. If it
    /// is not, the engine keeps its own, which may be newer.
    pub fn was_moved(&self) -> bool {
        self.moved
    }

    /// In a [`Despawn`](crate::Change::Despawn), whether a [reload](crate::Runtime::reload) has
    /// changed it, so that the next [`Spawn`](crate::Change::Spawn), in this frame, brings it back
    /// under a new handle. Only what game code does between the two can prevent that.
    pub fn is_replaced(&self) -> bool {
        self.replaced
    }

    /// Its id, which is the same in every spawn, run and cook.
    pub fn id(&self) -> ActorId {
        self.record().id()
    }

    /// Its name, which need not be unique.
    pub fn name(&self) -> &str {
        self.record().name()
    }

    /// Its class; empty if it has none.
    pub fn class(&self) -> &str {
        self.record().class()
    }

    /// Its tags.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.record().tags()
    }

    /// Its parent's handle. The parent is in the same level, and is spawned whenever it is.
    pub fn parent(&self) -> Option<ActorHandle> {
        self.parent.map(|(_, handle)| handle)
    }

    /// Its parent's id.
    pub fn parent_id(&self) -> Option<ActorId> {
        self.parent.map(|(id, _)| id)
    }

    /// The level that it belongs to; the persistent one if it waits for a level that was removed.
    pub fn level(&self) -> LevelId {
        self.level
    }

    /// The name of the level that it belongs to.
    pub fn level_name(&self) -> &str {
        self.changes.as_ref().map_or(&self.body.place, |changes| &changes.place).name()
    }

    /// Its transform to its parent, or for a root to the world.
    pub fn transform(&self) -> Transform {
        let moved = self.changes.as_ref().and_then(|changes| changes.transform);
        moved.unwrap_or_else(|| self.record().transform())
    }

    /// Its transform to the world.
    pub fn world_transform(&self) -> Transform {
        let own = self.transform();
        self.above.map_or(own, |above| above * own)
    }

    /// For an engine with a hierarchy: its transform to its parent, or for a root to the
    /// [origin](crate::WorldState::origin), as a column-major matrix.
    pub fn local_matrix(&self) -> [f32; 16] {
        self.transform().to_matrix_f32(self.local_origin())
    }

    /// The same as a translation, a rotation `[x, y, z, w]` and a scale. Any shear is lost.
    pub fn local_trs(&self) -> ([f32; 3], [f32; 4], [f32; 3]) {
        let (origin, (translation, rotation, scale)) =
            (self.local_origin(), self.transform().to_trs());
        let translation = std::array::from_fn(|axis| (translation[axis] - origin[axis]) as f32);
        (translation, rotation.map(|part| part as f32), scale.map(|part| part as f32))
    }

    fn local_origin(&self) -> [f64; 3] {
        if self.parent.is_some() { [0.0; 3] } else { self.origin }
    }

    /// For an engine with none: its transform to the origin, as a column-major matrix.
    pub fn matrix(&self) -> [f32; 16] {
        self.world_transform().to_matrix_f32(self.origin)
    }

    /// The bounds of its own geometry in the world, where it was cooked or first spawned.
    pub fn bounds(&self) -> Option<Aabb> {
        self.record().bounds()
    }

    /// Its assets, in order, without those of kinds that this runtime does not load. None while
    /// it is not spawned.
    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        self.record().assets().filter_map(|index| self.body.asset(index))
    }

    /// One property.
    pub fn property(&self, key: &str) -> Option<ValueRef<'_>> {
        match self.changes.as_ref().and_then(|changes| changes.properties.get(key)) {
            Some(changed) => changed.as_ref().map(ValueRef::from),
            None => self.record().property(key),
        }
    }

    /// Its properties: those that play has not touched, then those that it set, each by key.
    pub fn properties(&self) -> impl Iterator<Item = (&str, ValueRef<'_>)> {
        let changed = self.changes.as_ref().map(|changes| &changes.properties);
        let kept =
            move |(key, _): &(&str, _)| changed.is_none_or(|changed| !changed.contains_key(*key));
        let set = changed.into_iter().flatten();
        let set =
            set.filter_map(|(key, value)| Some((key.as_str(), ValueRef::from(value.as_ref()?))));
        self.record().properties().filter(kept).chain(set)
    }

    /// The bytes that the host last [stored](crate::WorldState::set_state) for it.
    pub fn state(&self) -> Option<&[u8]> {
        self.changes.as_ref()?.state.as_deref()
    }

    /// Whether it belongs to the level where it now is.
    pub fn is_mobile(&self) -> bool {
        self.record().flags().is_mobile()
    }

    /// Whether it should stay still until it is [activated](crate::Change::Activate).
    pub fn has_physics(&self) -> bool {
        self.record().flags().has_physics()
    }

    /// Whether a server sends it to clients.
    pub fn replicates(&self) -> bool {
        self.record().flags().replicates()
    }

    /// Whether it has no place in the world.
    pub fn is_manager(&self) -> bool {
        self.record().flags().is_manager()
    }
}

impl fmt::Debug for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Actor");
        fields.field("id", &self.id()).field("name", &self.name());
        fields.field("level", &self.level_name()).finish_non_exhaustive()
    }
}

/// A batch of one world's actors, never empty. It is a slice of [`Actor`].
#[derive(Clone, Debug)]
pub struct Actors {
    pub(crate) world: WorldId,
    pub(crate) actors: Vec<Actor>,
}

impl Actors {
    /// Their world.
    pub fn world(&self) -> WorldId {
        self.world
    }
}

impl std::ops::Deref for Actors {
    type Target = [Actor];

    fn deref(&self) -> &[Actor] {
        &self.actors
    }
}

impl<'a> IntoIterator for &'a Actors {
    type Item = &'a Actor;
    type IntoIter = std::slice::Iter<'a, Actor>;

    fn into_iter(self) -> Self::IntoIter {
        self.actors.iter()
    }
}

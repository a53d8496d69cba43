use std::fmt;

use farfield_streaming::Aabb;

use crate::data::{ActorDef, ActorId, Transform, ValueRef};
use crate::format::{ActorRecord, LevelData};

/// The actors of a level or a template.
pub struct LevelContents {
    data: LevelData,
    world: Vec<Transform>,
}

impl LevelContents {
    pub(super) fn new(data: LevelData) -> Self {
        let mut world: Vec<Transform> = Vec::with_capacity(data.len() as usize);
        for actor in (0..data.len()).map(|index| data.actor(index)) {
            let local = actor.transform();
            world.push(actor.parent().map_or(local, |parent| world[parent as usize] * local));
        }
        Self { data, world }
    }

    /// The bounds that it was given, or else those of its content.
    pub fn bounds(&self) -> Option<Aabb> {
        self.data.bounds()
    }

    /// The assets that its actors name, sorted, each once.
    pub fn assets(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.data.asset_count()).map(|asset| self.data.asset_name(asset))
    }

    /// Its actors: the settings actor first, and each parent just before its descendants.
    pub fn actors(&self) -> impl ExactSizeIterator<Item = ActorInfo<'_>> {
        (0..self.data.len()).map(|index| ActorInfo { level: self, index })
    }

    /// The actor with this id.
    pub fn find(&self, id: ActorId) -> Option<ActorInfo<'_>> {
        self.data.find(id).map(|index| ActorInfo { level: self, index })
    }
}

impl fmt::Debug for LevelContents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.data.fmt(f)
    }
}

/// An actor as it was built.
#[derive(Clone, Copy)]
pub struct ActorInfo<'a> {
    level: &'a LevelContents,
    index: u32,
}

impl<'a> ActorInfo<'a> {
    fn record(&self) -> ActorRecord<'a> {
        self.level.data.actor(self.index)
    }

    /// Its id.
    pub fn id(&self) -> ActorId {
        self.record().id()
    }

    /// Its name.
    pub fn name(&self) -> &'a str {
        self.record().name()
    }

    /// Its class, which may be empty.
    pub fn class(&self) -> &'a str {
        self.record().class()
    }

    /// The actor that it is attached to.
    pub fn parent(&self) -> Option<ActorInfo<'a>> {
        self.record().parent().map(|index| Self { level: self.level, index })
    }

    /// Its transform relative to its parent; for a root, to the world.
    pub fn transform(&self) -> Transform {
        self.record().transform()
    }

    /// Its transform in the world.
    pub fn world_transform(&self) -> Transform {
        self.level.world[self.index as usize]
    }

    /// The bounds of its own geometry in the world, rounded outward.
    pub fn bounds(&self) -> Option<Aabb> {
        self.record().bounds()
    }

    /// The names of its assets, as they were given.
    pub fn assets(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let data = &self.level.data;
        self.record().assets().map(move |asset| data.asset_name(asset))
    }

    /// Its tags.
    pub fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.record().tags()
    }

    /// Its properties, in the order of their keys.
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, ValueRef<'a>)> + use<'a> {
        self.record().properties()
    }

    /// One of its properties.
    pub fn property(&self, key: &str) -> Option<ValueRef<'a>> {
        self.record().property(key)
    }

    /// Whether it is the root of a [mobile](ActorDef::mobile) tree.
    pub fn is_mobile(&self) -> bool {
        self.record().flags().is_mobile()
    }

    /// See [`ActorDef::physics`].
    pub fn has_physics(&self) -> bool {
        self.record().flags().has_physics()
    }

    /// See [`ActorDef::replicates`].
    pub fn replicates(&self) -> bool {
        self.record().flags().replicates()
    }

    /// See [`ActorDef::manager`].
    pub fn is_manager(&self) -> bool {
        self.record().flags().is_manager()
    }

    /// Whether it is its level's settings actor.
    pub fn is_settings(&self) -> bool {
        self.record().flags().is_settings()
    }

    /// A description from which it can be built again. A settings actor becomes a plain manager:
    /// a level gets its own from [`LevelDef::settings`](crate::build::LevelDef::settings).
    pub fn to_def(&self) -> ActorDef {
        self.record().to_def()
    }
}

impl fmt::Debug for ActorInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_def().fmt(f)
    }
}

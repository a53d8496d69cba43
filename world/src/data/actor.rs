use std::collections::BTreeMap;

use farfield_streaming::Aabb;

use super::{ActorId, Transform, Value};

/// The description of an actor, from which a level is built or a live actor is spawned.
///
/// Nothing is checked until it is used.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ActorDef {
    pub(crate) id: ActorId,
    pub(crate) name: String,
    pub(crate) class: String,
    pub(crate) transform: Transform,
    pub(crate) parent: Option<ActorId>,
    pub(crate) assets: Vec<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) properties: BTreeMap<String, Value>,
    pub(crate) bounds: Option<Aabb>,
    pub(crate) flags: ActorFlags,
    /// Boxed, as few actors have one and a cook holds millions.
    pub(crate) placement: Option<Box<Placement>>,
}

/// What a root actor asks of the partitioner.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Placement {
    pub always_loaded: bool,
    pub range: Option<f64>,
    /// Sorted, each once.
    pub layers: Vec<String>,
    pub level: Option<String>,
    pub anchor: Option<Aabb>,
}

impl ActorDef {
    /// A static root actor at the origin, with an empty class and nothing attached.
    pub fn new(id: ActorId, name: impl Into<String>) -> Self {
        Self {
            id,
            name: name.into(),
            class: String::new(),
            transform: Transform::IDENTITY,
            parent: None,
            assets: Vec::new(),
            tags: Vec::new(),
            properties: BTreeMap::new(),
            bounds: None,
            flags: ActorFlags::default(),
            placement: None,
        }
    }

    /// Its id.
    pub fn id(&self) -> ActorId {
        self.id
    }

    /// Its name, which need not be unique.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What kind of thing it is, in the game's own words.
    pub fn class(mut self, class: impl Into<String>) -> Self {
        self.class = class.into();
        self
    }

    /// Its transform: relative to its parent, or for a root to the world.
    pub fn transform(mut self, transform: Transform) -> Self {
        self.transform = transform;
        self
    }

    /// Attaches it to another actor of the same level, which may be listed before or after it.
    pub fn parent(mut self, parent: ActorId) -> Self {
        self.parent = Some(parent);
        self
    }

    /// Adds an asset that must be uploaded before it spawns. The engine sees them in this order.
    pub fn asset(mut self, name: impl Into<String>) -> Self {
        // Most actors have one, and a growing `Vec` would make room for four.
        if self.assets.is_empty() {
            self.assets.reserve_exact(1);
        }
        self.assets.push(name.into());
        self
    }

    /// Adds a tag, unless it has that one already.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        let tag = tag.into();
        if !self.tags.contains(&tag) {
            self.tags.push(tag);
        }
        self
    }

    /// Sets a property, replacing any of the same key.
    pub fn property(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.properties.insert(key.into(), value.into());
        self
    }

    /// The bounds of its own geometry, without its children's, in the world. An actor with none
    /// counts as its position.
    pub fn bounds(mut self, bounds: Aabb) -> Self {
        self.bounds = Some(bounds);
        self
    }

    /// Whether it belongs, with its children, to the level where it now is.
    ///
    /// A mobile actor is always a root. Below static actors it is detached, and keeps its place in
    /// the world; anywhere below another mobile actor it stays attached and travels with that one.
    pub fn mobile(self, mobile: bool) -> Self {
        self.flag(ActorFlags::MOBILE, mobile)
    }

    /// Whether it is activated only while the static levels around it are visible.
    pub fn physics(self, physics: bool) -> Self {
        self.flag(ActorFlags::PHYSICS, physics)
    }

    /// Whether a server sends it to clients. Such actors can be iterated without visiting the rest.
    pub fn replicates(self, replicates: bool) -> Self {
        self.flag(ActorFlags::REPLICATES, replicates)
    }

    /// Whether it has no place. A manager has no bounds, does not count toward its level's, and
    /// cannot be mobile. The partitioner puts one that is a root in the persistent level.
    pub fn manager(self, manager: bool) -> Self {
        self.flag(ActorFlags::MANAGER, manager)
    }

    /// For the partitioner, on a root: keeps it loaded wherever the viewers are.
    pub fn always_loaded(mut self, always: bool) -> Self {
        if always || self.placement.is_some() {
            self.placement.get_or_insert_default().always_loaded = always;
        }
        self
    }

    /// For the partitioner, on a root: its streaming range in metres, instead of the map's default.
    pub fn range(mut self, metres: f64) -> Self {
        self.placement.get_or_insert_default().range = Some(metres);
        self
    }

    /// For the partitioner, on a root: adds it to a data layer of the map.
    pub fn layer(mut self, name: impl Into<String>) -> Self {
        let (name, layers) = (name.into(), &mut self.placement.get_or_insert_default().layers);
        if let Err(at) = layers.binary_search(&name) {
            layers.insert(at, name);
        }
        self
    }

    /// For the partitioner, on a root: puts it in the level of this name instead of a cell.
    pub fn level(mut self, name: impl Into<String>) -> Self {
        self.placement.get_or_insert_default().level = Some(name.into());
        self
    }

    /// For the partitioner, on a root: chooses its cell as if its tree had these bounds. Roots with
    /// the same anchor, range and layers share a level, and so load together.
    pub fn anchor(mut self, bounds: Aabb) -> Self {
        self.placement.get_or_insert_default().anchor = Some(bounds);
        self
    }

    fn flag(mut self, flag: u8, on: bool) -> Self {
        self.flags = self.flags.with(flag, on);
        self
    }
}

/// An actor's yes-or-no facts, with the bits that they have in a level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ActorFlags(u8);

impl ActorFlags {
    pub const MOBILE: u8 = 1;
    pub const PHYSICS: u8 = 2;
    pub const REPLICATES: u8 = 4;
    pub const MANAGER: u8 = 8;
    pub const SETTINGS: u8 = 16;

    /// `None` if an unknown bit is set.
    pub fn from_bits(bits: u8) -> Option<Self> {
        (bits < 32).then_some(Self(bits))
    }

    pub fn to_bits(self) -> u8 {
        self.0
    }

    pub fn with(self, flag: u8, on: bool) -> Self {
        Self(if on { self.0 | flag } else { self.0 & !flag })
    }

    pub fn is_mobile(self) -> bool {
        self.0 & Self::MOBILE != 0
    }

    pub fn has_physics(self) -> bool {
        self.0 & Self::PHYSICS != 0
    }

    pub fn replicates(self) -> bool {
        self.0 & Self::REPLICATES != 0
    }

    pub fn is_manager(self) -> bool {
        self.0 & Self::MANAGER != 0
    }

    pub fn is_settings(self) -> bool {
        self.0 & Self::SETTINGS != 0
    }
}

use std::collections::BTreeMap;

use farfield_streaming::{Aabb, LayerState};
use farfield_world::Value;

use crate::collision::Collider;

pub(crate) type Properties = BTreeMap<String, Value>;

pub(super) const PLAYER_START: &str = "PlayerStart";
pub(crate) const LEVEL_SCRIPT: &str = "LevelScript";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Plain,
    Camera,
    Light,
    /// A directional light, which shines everywhere.
    Sun,
}

/// A node's properties, and what the cooker reads in them.
#[derive(Clone, Default)]
pub(crate) struct Traits {
    pub properties: Properties,
    pub role: Role,
    /// The explicit id.
    pub key: Option<String>,
    pub class: Option<String>,
    pub tags: Vec<String>,
    pub mobile: bool,
    pub physics: bool,
    pub replicates: bool,
    pub manager: bool,
    pub always_loaded: Option<bool>,
    pub keep_together: Option<bool>,
    /// It is the top of a skeleton or of an animated tree, which nothing may leave.
    pub rig: bool,
    pub range: Option<f64>,
    /// It and its descendants keep the map's range, however small they are.
    pub full_range: bool,
    pub layers: Vec<String>,
    /// The state that `layers` start in.
    pub layer_state: Option<LayerState>,
    /// Empty for a level of its own, named after it.
    pub level: Option<String>,
    /// The rule of `level`.
    pub load: Option<Load>,
    pub links: Vec<Link>,
    /// Each `Value::Actor` in its properties, at any depth, holds the position of a node. Unlike a
    /// link, that does not make the two load together.
    pub numbered: bool,
    /// What it replaces from afar.
    pub stands_for: Vec<Target>,
    pub volume: Option<Box<Volume>>,
    pub collider: Option<Box<Collider>>,
    /// Its look is not drawn, though it may give it a shape.
    pub is_hidden: bool,
    /// It has no look, but its assets are drawn, within its bounds.
    pub draws: bool,
    /// Its bounds in the scene's space, where the source gives them so.
    pub scene_bounds: Option<Aabb>,
}

/// Where nodes disagree about one level, the later of these wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Load {
    Manual,
    Range,
    Always,
}

/// A property that refers to other nodes.
#[derive(Clone)]
pub(crate) struct Link {
    /// With none, the nodes only load together.
    pub property: Option<String>,
    pub targets: Vec<Target>,
    /// Otherwise the property is its one target.
    pub is_list: bool,
}

#[derive(Clone)]
pub(crate) enum Target {
    /// A position in the scene's nodes.
    Node(usize),
    /// An explicit id, or a node's name.
    Name(String),
}

/// What makes a node a volume.
#[derive(Clone, Default)]
pub(crate) struct Volume {
    /// Names of levels, or of nodes in them. With none, it serves the level that it is in.
    pub levels: Vec<String>,
    pub is_sphere: bool,
    /// In the node's own space. If there are any, its shape is their hull.
    pub points: Vec<[f64; 3]>,
    pub preloads: bool,
    pub blocking: bool,
    pub disabled: bool,
}

impl Traits {
    pub(super) fn is_start(&self) -> bool {
        self.class.as_deref() == Some(PLAYER_START)
    }

    /// Whether it leaves a static parent.
    pub(super) fn breaks_away(&self) -> bool {
        self.mobile || self.manager || self.is_start() || !self.stands_for.is_empty()
    }

    /// For a node that is instanced: what it keeps as a group, and what each instance gets.
    pub fn share_out(&self) -> (Self, Self) {
        let mut each = Self { key: None, keep_together: None, ..self.clone() };
        let mut properties: Properties = self
            .key
            .as_ref()
            .and_then(|_| each.properties.remove_entry("id"))
            .into_iter()
            .collect();
        // Only the mesh is repeated: a light or a camera stays one.
        let (role, mut class) = (std::mem::take(&mut each.role), None);
        if role != Role::Plain {
            let kinds = ["light", "camera"];
            let is_its = |key: &str| key.split_once('.').is_some_and(|it| kinds.contains(&it.0));
            properties.extend(each.properties.extract_if(.., |key, _| is_its(key)));
            class = each.class.take_if(|class| kinds.contains(&class.as_str()));
        }
        let is_proxy = !self.stands_for.is_empty();
        let group = Self {
            role,
            class,
            key: self.key.clone(),
            keep_together: self.keep_together.or(Some(false)),
            level: each.level.take(),
            load: self.load,
            stands_for: std::mem::take(&mut each.stands_for),
            always_loaded: self.level.as_ref().and_then(|_| each.always_loaded.take()),
            range: if is_proxy { each.range.take() } else { self.range },
            properties,
            ..Self::default()
        };
        (group, each)
    }
}

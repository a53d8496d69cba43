//! Descriptions that both a running world and an archive's writer take.

use farfield::{ActorDef, ActorId, LayerState, Rule, Shape, Target};

use self::farfield_layer_state::*;
use self::farfield_rule_kind::*;
use self::farfield_shape_kind::*;
use self::farfield_target::*;
use crate::abi::*;

/// An actor to spawn, generate or build. Its last fields are read only by the partitioner.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_actor_desc {
    /// `sizeof(farfield_actor_desc)`.
    pub size: usize,
    /// Its id. By default, a spawned actor gets a new one, and any other that of its name under
    /// its parent.
    pub id: u64,
    /// Its name, which need not be unique. Required.
    pub name: *const c_char,
    /// What kind of thing it is, in the game's own words.
    pub class_name: *const c_char,
    /// To its parent, or for a root to the world.
    pub transform: farfield_transform,
    /// The id of its parent, which is in the same level; by default it is a root.
    pub parent_id: u64,
    /// The names of the assets that must be uploaded before it spawns.
    pub assets: *const *const c_char,
    /// How many assets it has.
    pub asset_count: usize,
    /// Its tags.
    pub tags: *const *const c_char,
    /// How many tags it has.
    pub tag_count: usize,
    /// Its properties, each with a `key`.
    pub properties: *const farfield_value,
    /// How many properties it has.
    pub property_count: usize,
    /// The bounds of its own geometry in the world; by default it counts as its position.
    pub bounds: farfield_box,
    /// It belongs, with its children, to the level where it now is.
    pub mobile: MaybeUninit<bool>,
    /// It is activated only while the levels around it are visible.
    pub physics: MaybeUninit<bool>,
    /// A server sends it to clients.
    pub replicates: MaybeUninit<bool>,
    /// It has no place.
    pub manager: MaybeUninit<bool>,
    /// On a root: it is loaded wherever the viewers are.
    pub always_loaded: MaybeUninit<bool>,
    /// On a root: its streaming range in metres; by default the map's.
    pub range: f64,
    /// On a root: the data layers that it is in.
    pub layers: *const *const c_char,
    /// How many layers it is in.
    pub layer_count: usize,
    /// On a root: the level that it goes into, in place of a cell.
    pub level: *const c_char,
    /// On a root: the bounds that choose its cell; by default those of its tree.
    pub anchor: farfield_box,
}

sized!(farfield_actor_desc, anchor);

impl farfield_actor_desc {
    pub(crate) unsafe fn def(&self) -> Result<ActorDef, Failure> {
        let name = text(self.name, "name")?;
        self.named(name).map_err(|why| why.about(format_args!("actor {name:?}")))
    }

    unsafe fn named(&self, name: &str) -> Result<ActorDef, Failure> {
        let parent = non_zero(self.parent_id).map(ActorId::from_bits);
        let by_name = || parent.map_or_else(|| ActorId::from_name(name), |it| it.child(name));
        let id = non_zero(self.id).map_or_else(by_name, ActorId::from_bits);
        let mut def = ActorDef::new(id, name)
            .class(optional_text(self.class_name, "class_name")?.unwrap_or_default())
            .transform(self.transform.transform("transform")?)
            .mobile(flag(self.mobile))
            .physics(flag(self.physics))
            .replicates(flag(self.replicates))
            .manager(flag(self.manager))
            .always_loaded(flag(self.always_loaded));
        def = parent.into_iter().fold(def, ActorDef::parent);
        def =
            texts(self.assets, self.asset_count, "assets")?.into_iter().fold(def, ActorDef::asset);
        def = texts(self.tags, self.tag_count, "tags")?.into_iter().fold(def, ActorDef::tag);
        def =
            texts(self.layers, self.layer_count, "layers")?.into_iter().fold(def, ActorDef::layer);
        def = optional_text(self.level, "level")?.into_iter().fold(def, ActorDef::level);
        def = non_zero(finite(self.range, "range")?).into_iter().fold(def, ActorDef::range);
        for (key, value) in properties(self.properties, self.property_count)? {
            def = def.property(key, value);
        }
        if let Some(bounds) = non_zero(self.bounds) {
            def = def.bounds(bounds.aabb("bounds")?);
        }
        if let Some(anchor) = non_zero(self.anchor) {
            def = def.anchor(anchor.aabb("anchor")?);
        }
        Ok(def)
    }
}

/// The id of an actor that was given an explicit key. It survives renaming and reparenting.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_id_from_key(
    key: *const c_char,
    out_id: *mut u64,
) -> farfield_status {
    guard(|| {
        let out = output(out_id, "out_id")?;
        *out = ActorId::from_key(text(key, "key")?).to_bits();
        Ok(())
    })
}

/// The id of an actor with no key: from its name and its parent's id, which is zero for a root.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_id_from_name(
    parent_id: u64,
    name: *const c_char,
    out_id: *mut u64,
) -> farfield_status {
    guard(|| {
        let (out, name) = (output(out_id, "out_id")?, text(name, "name")?);
        let parent = non_zero(parent_id).map(ActorId::from_bits);
        *out = parent.map_or_else(|| ActorId::from_name(name), |it| it.child(name)).to_bits();
        Ok(())
    })
}

/// The id that a cooked actor has in the added level of this name, which is an instance.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_id_in_instance(
    id: u64,
    instance: *const c_char,
    out_id: *mut u64,
) -> farfield_status {
    guard(|| {
        let out = output(out_id, "out_id")?;
        *out = ActorId::from_bits(id).in_instance(text(instance, "instance")?).to_bits();
        Ok(())
    })
}

/// The id that an actor of a template has below the root that was spawned from it.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_id_in_spawn(
    id: u64,
    root_id: u64,
    out_id: *mut u64,
) -> farfield_status {
    guard(|| {
        *output(out_id, "out_id")? =
            ActorId::from_bits(id).in_spawn(ActorId::from_bits(root_id)).to_bits();
        Ok(())
    })
}

/// When a level is wanted. Volumes and requests can ask for a level under any rule.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_rule_kind {
    /// While a viewer is within `range` of its bounds.
    FARFIELD_RULE_DISTANCE = 0,
    /// For as long as it exists.
    FARFIELD_RULE_ALWAYS = 1,
    /// Only through volumes and requests.
    FARFIELD_RULE_MANUAL = 2,
}

choices!(farfield_rule_kind: FARFIELD_RULE_DISTANCE, FARFIELD_RULE_ALWAYS, FARFIELD_RULE_MANUAL);

/// How a level streams.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_rule_desc {
    /// `sizeof(farfield_rule_desc)`.
    pub size: usize,
    /// When it is wanted.
    pub kind: MaybeUninit<farfield_rule_kind>,
    /// From -32768 to 32767. A higher one goes before any nearer level.
    pub priority: i32,
    /// Distance is measured on the ground plane alone.
    pub ignore_height: MaybeUninit<bool>,
    /// A flush is due whenever it is needed and is not there.
    pub blocking: MaybeUninit<bool>,
    /// In metres; by default the map's.
    pub range: f64,
}

sized!(farfield_rule_desc, range);

impl farfield_rule_desc {
    /// `None` if the descriptor was null.
    pub(crate) unsafe fn rule(&self) -> Result<Option<Rule>, Failure> {
        let range = non_zero(finite(self.range, "range")?);
        let rule = match choice(self.kind, "kind")? {
            FARFIELD_RULE_DISTANCE => range.map_or(Rule::distance(), Rule::within),
            FARFIELD_RULE_ALWAYS => Rule::always(),
            FARFIELD_RULE_MANUAL => Rule::manual(),
        };
        let rule = rule
            .with_priority(priority(self.priority, "priority")?)
            .with_ignore_height(flag(self.ignore_height))
            .with_blocking(flag(self.blocking));
        rule.check()?;
        Ok((self.size != 0).then_some(rule))
    }
}

/// Which fields of a shape are read.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_shape_kind {
    /// `center`, `half_size` and `rotation`.
    FARFIELD_SHAPE_BOX = 0,
    /// `center` and `radius`.
    FARFIELD_SHAPE_SPHERE = 1,
    /// The convex hull of `points`, which are not all in one plane.
    FARFIELD_SHAPE_CONVEX = 2,
}

choices!(farfield_shape_kind: FARFIELD_SHAPE_BOX, FARFIELD_SHAPE_SPHERE, FARFIELD_SHAPE_CONVEX);

/// A region of the world, in metres.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_shape_desc {
    /// `sizeof(farfield_shape_desc)`.
    pub size: usize,
    /// Which other fields are read.
    pub kind: MaybeUninit<farfield_shape_kind>,
    /// Its middle.
    pub center: [f64; 3],
    /// Half its length along each of its axes.
    pub half_size: [f64; 3],
    /// A quaternion (x, y, z, w); by default it is not turned.
    pub rotation: [f64; 4],
    /// Its radius.
    pub radius: f64,
    /// Three numbers for each point.
    pub points: *const f64,
    /// How many points there are.
    pub point_count: usize,
}

sized!(farfield_shape_desc, point_count);

impl farfield_shape_desc {
    pub(crate) unsafe fn shape(&self) -> Result<Shape, Failure> {
        Ok(match choice(self.kind, "kind")? {
            FARFIELD_SHAPE_BOX => {
                let rotation = non_zero(self.rotation).unwrap_or([0.0, 0.0, 0.0, 1.0]);
                Shape::cuboid(self.center, self.half_size, rotation)?
            }
            FARFIELD_SHAPE_SPHERE => Shape::sphere(self.center, self.radius)?,
            FARFIELD_SHAPE_CONVEX => {
                Shape::convex(array(self.points.cast(), self.point_count, "points")?)?
            }
        })
    }
}

/// The most that a viewer, a volume or a request asks of a level.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_target {
    /// That its actors are spawned.
    FARFIELD_TARGET_VISIBLE = 0,
    /// That its assets are uploaded, and no more.
    FARFIELD_TARGET_LOADED = 1,
}

choices!(farfield_target: FARFIELD_TARGET_VISIBLE, FARFIELD_TARGET_LOADED);

impl From<farfield_target> for Target {
    fn from(target: farfield_target) -> Self {
        match target {
            FARFIELD_TARGET_VISIBLE => Self::LoadedVisible,
            FARFIELD_TARGET_LOADED => Self::LoadedNotVisible,
        }
    }
}

/// How far the levels of a data layer may go.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_layer_state {
    /// They follow their rules.
    #[default]
    FARFIELD_LAYER_ACTIVE = 0,
    /// They may load, but stay hidden.
    FARFIELD_LAYER_LOADED = 1,
    /// They stay unloaded.
    FARFIELD_LAYER_UNLOADED = 2,
}

choices!(farfield_layer_state:
    FARFIELD_LAYER_ACTIVE, FARFIELD_LAYER_LOADED, FARFIELD_LAYER_UNLOADED
);

impl From<farfield_layer_state> for LayerState {
    fn from(state: farfield_layer_state) -> Self {
        match state {
            FARFIELD_LAYER_ACTIVE => Self::Active,
            FARFIELD_LAYER_LOADED => Self::Loaded,
            FARFIELD_LAYER_UNLOADED => Self::Unloaded,
        }
    }
}

impl From<LayerState> for farfield_layer_state {
    fn from(state: LayerState) -> Self {
        match state {
            LayerState::Unloaded => FARFIELD_LAYER_UNLOADED,
            LayerState::Loaded => FARFIELD_LAYER_LOADED,
            _ => FARFIELD_LAYER_ACTIVE,
        }
    }
}

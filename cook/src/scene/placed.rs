//! What the scenes of one map add up to, before it is cut into levels.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use farfield_streaming::{Aabb, LayerState};
use farfield_world::build::VolumeDef;
use farfield_world::{ActorDef, ActorId, Transform};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::Keys;
use super::{Home, IdScope, Look, PERSISTENT, Scene};
use crate::text::folded;

#[derive(Default)]
pub(crate) struct Placed {
    pub actors: Vec<ActorDef>,
    pub objects: Vec<Object>,
    pub drawn: Vec<Drawn>,
    pub needs: Vec<Tie>,
    pub covers: Vec<Tie>,
    /// The object of each actor that a tie can lead to.
    pub holders: FxHashMap<ActorId, usize>,
    /// Those of them that have no assets, so that to stand in for one is to stand in for all its
    /// object.
    pub collections: FxHashSet<ActorId>,
    pub volumes: Vec<PlacedVolume>,
    /// By folded name: its spelling, and the state that it starts in if a scene says.
    pub layers: BTreeMap<String, (String, Option<LayerState>)>,
    /// Around the geometry placed since it was last taken, but for what is always loaded.
    pub bounds: Option<Aabb>,
    pub(super) keys: Keys,
    /// The explicit ids of all the map's scenes, placed or not.
    pub(super) expected: FxHashSet<ActorId>,
    /// Folded names that levels and volumes have taken from their nodes.
    pub(super) taken: FxHashSet<(&'static str, String)>,
    given: FxHashSet<String>,
}

/// A root actor with its tree, which goes to one level.
pub(crate) struct Object {
    /// A position in the actors.
    pub root: usize,
    pub home: Rc<Home>,
    pub extent: Aabb,
    /// Its cell is chosen by this instead of its extent.
    pub anchor: Option<Box<Aabb>>,
    /// The first of the objects that it loads together with, if there are any.
    pub group: Option<usize>,
    pub is_manager: bool,
    pub draws: bool,
    /// It is only there to be seen, so it need not be where it is too small to see.
    pub is_scenery: bool,
}

/// A static actor with a model.
#[derive(Clone)]
pub(crate) struct Drawn {
    pub id: ActorId,
    pub look: Arc<Look>,
    pub world: Transform,
    pub bounds: Aabb,
}

/// From an object to an actor that it needs, or stands in for.
pub(crate) struct Tie {
    pub object: usize,
    pub on: ActorId,
    /// For messages.
    pub place: String,
}

pub(crate) struct PlacedVolume {
    /// It serves no level yet.
    pub def: VolumeDef,
    pub levels: Vec<String>,
    pub path: PathBuf,
    pub place: String,
}

impl Placed {
    /// For a map that has these levels beside its persistent one.
    pub fn with_levels<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        Self { given: names.chain([PERSISTENT]).map(folded).collect(), ..Self::default() }
    }

    pub fn is_given(&self, level: &str) -> bool {
        self.given.contains(&folded(level))
    }

    /// Lets any scene refer to this one's explicit ids.
    pub fn expect_keys(&mut self, scene: &Scene, scope: &IdScope) {
        let keys = scene.nodes.iter().filter_map(|node| node.traits().key.as_ref());
        self.expected.extend(keys.map(|key| ActorId::from_key(&scope.prefixed(key))));
    }

    pub(super) fn declare_layer(&mut self, name: &str, state: Option<LayerState>) {
        let (spelling, first) = self.layers.entry(folded(name)).or_insert((name.to_owned(), None));
        if name < spelling.as_str() {
            name.clone_into(spelling);
        }
        *first = first.iter().copied().chain(state).min();
    }

    /// `name`, or if a level or volume (`kind`) has it already, one that ends in the actor's id.
    pub(super) fn free_name(&mut self, kind: &'static str, name: String, id: ActorId) -> String {
        if self.taken.insert((kind, folded(&name))) { name } else { format!("{name}~{id}") }
    }
}

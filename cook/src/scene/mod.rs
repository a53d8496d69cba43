//! An imported scene, whatever its source, and how it becomes actors.

mod extents;
mod fingerprint;
mod home;
mod ids;
mod json;
mod links;
mod place;
mod placed;
mod reading;
mod survey;
mod traits;
mod volume;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use farfield_content::MESH_KIND;
use farfield_streaming::{Aabb, LayerState};
use farfield_world::Transform;

pub(crate) use self::extents::Extents;
pub(crate) use self::fingerprint::Fingerprint;
pub(crate) use self::home::{Home, Level, PERSISTENT};
pub(crate) use self::ids::IdScope;
pub(crate) use self::json::{from_json, from_matrix};
pub(crate) use self::place::{Destination, Placement};
pub(crate) use self::placed::{Drawn, Object, Placed};
pub(crate) use self::reading::{STREAMING_KEYS, VOLUME_KEYS};
pub(crate) use self::traits::{LEVEL_SCRIPT, Link, Load, Properties, Role, Target, Traits};
use crate::collision::Solid;
use crate::store::Asset;

#[derive(Default)]
pub(crate) struct Scene {
    pub path: PathBuf,
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    /// The states that its data layers start in, where it knows them.
    pub layers: Vec<(String, LayerState)>,
    pub suggests: Option<Measures>,
    /// Assets to write whether or not an actor has them.
    pub keeps: Vec<Arc<Asset>>,
    /// The line of each node, in a source that has one for each.
    pub lines: Vec<usize>,
}

/// What suits a scene, in its own units, if the user does not say.
#[derive(Clone, Copy)]
pub(crate) struct Measures {
    pub cell_size: f64,
    pub range: f64,
}

#[derive(Default)]
pub(crate) struct Node {
    pub parent: Option<u32>,
    pub name: Box<str>,
    /// False if the name is empty, or borrowed from a mesh or from a node that is instanced.
    pub is_named: bool,
    /// A lasting name that no sibling has, to make its id from instead of `name`.
    pub identity: Option<Box<str>>,
    pub local: Transform,
    pub look: Option<Arc<Look>>,
    pub attached: Option<Arc<Attached>>,
    pub solid: Option<Arc<Solid>>,
    pub traits: Option<Arc<Traits>>,
}

/// What a node draws.
pub(crate) struct Look {
    pub model: Arc<Asset>,
    /// Of what survives exporting again: names, size and triangles.
    pub fingerprint: Fingerprint,
}

/// Assets of any kind, which an actor lists after its model, and the room that they take.
#[derive(Clone, Default)]
pub(crate) struct Attached {
    pub assets: Vec<Arc<Asset>>,
    /// In the node's own space.
    pub bounds: Option<Aabb>,
    /// The node's look is not where its vertices are, so `bounds` replace its own.
    pub posed: bool,
}

impl Look {
    pub fn meshes(&self) -> impl Iterator<Item = &Arc<Asset>> {
        self.model.dependencies.iter().filter(|asset| asset.kind == MESH_KIND)
    }
}

impl Node {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), is_named: !name.is_empty(), ..Self::default() }
    }

    pub fn traits(&self) -> &Traits {
        static NONE: LazyLock<Traits> = LazyLock::new(Traits::default);
        self.traits.as_deref().unwrap_or(&NONE)
    }

    /// Its look, unless that is hidden, or only gives it a shape.
    fn drawn(&self) -> Option<&Arc<Look>> {
        let is_hidden =
            self.traits().is_hidden || self.solid.as_ref().is_some_and(|solid| solid.hides_look);
        self.look.as_ref().filter(|_| !is_hidden && self.traits().volume.is_none())
    }

    pub fn parent(&self) -> Option<usize> {
        self.parent.map(|parent| parent as usize)
    }

    /// Whether it draws, lights and sees nothing itself.
    fn is_empty(&self) -> bool {
        self.look.is_none()
            && self.traits().role == Role::Plain
            && self.traits().scene_bounds.is_none()
            && self.attached.as_ref().is_none_or(|attached| attached.bounds.is_none())
    }
}

impl Scene {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    /// The node, then its parent, and so on.
    fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.nodes[index].parent())
    }

    /// A node's path of names, for messages.
    pub fn describe(&self, index: usize) -> String {
        if let Some(line) = self.lines.get(index) {
            return format!("line {line}, actor \"{}\"", self.nodes[index].name);
        }
        let mut names: Vec<&str> =
            self.lineage(index).take(8).map(|index| &*self.nodes[index].name).collect();
        names.reverse();
        format!("node \"{}\"", names.join("/"))
    }
}

pub(crate) fn union(a: Option<Aabb>, b: Option<Aabb>) -> Option<Aabb> {
    a.into_iter().chain(b).reduce(|a, b| a.union(b))
}

/// The longest side of a box.
pub(crate) fn span(bounds: &Aabb) -> f64 {
    bounds.size().into_iter().fold(0.0, f64::max)
}

/// A name without the `.001` that Blender gives a copy.
pub(crate) fn unnumbered(name: &str) -> &str {
    let is_count = |digits: &str| digits.len() >= 3 && digits.bytes().all(|it| it.is_ascii_digit());
    name.rsplit_once('.').filter(|(_, digits)| is_count(digits)).map_or(name, |(stem, _)| stem)
}

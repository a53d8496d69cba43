//! An imported scene, whatever its source, and how it becomes actors.

mod extents;
mod fingerprint;
mod ids;
mod place;
mod traits;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use farfield_world::Transform;

pub(crate) use self::extents::Extents;
pub(crate) use self::fingerprint::Fingerprint;
pub(crate) use self::ids::{IdScope, Keys};
pub(crate) use self::place::{Destination, Placed, Placement};
pub(crate) use self::traits::{Properties, Role, Traits};
use crate::store::Asset;

pub(crate) struct Scene {
    pub path: PathBuf,
    /// Parents come before their children.
    pub nodes: Vec<Node>,
}

pub(crate) struct Node {
    pub parent: Option<u32>,
    pub name: Box<str>,
    /// False if the name is empty, or borrowed from a mesh or from a node that is instanced.
    pub is_named: bool,
    pub local: Transform,
    pub look: Option<Arc<Look>>,
    pub traits: Option<Arc<Traits>>,
}

/// What a node draws.
pub(crate) struct Look {
    pub model: Arc<Asset>,
    /// Of what survives exporting again: names, size and triangles.
    pub fingerprint: Fingerprint,
}

impl Node {
    pub fn traits(&self) -> &Traits {
        static NONE: LazyLock<Traits> = LazyLock::new(Traits::default);
        self.traits.as_deref().unwrap_or(&NONE)
    }

    fn parent(&self) -> Option<usize> {
        self.parent.map(|parent| parent as usize)
    }

    /// Whether it draws, lights and sees nothing itself.
    fn is_empty(&self) -> bool {
        self.look.is_none() && self.traits().role == Role::Plain
    }
}

impl Scene {
    /// A node's path of names, for messages.
    fn describe(&self, index: usize) -> String {
        let ancestors = std::iter::successors(Some(index), |&index| self.nodes[index].parent());
        let mut names: Vec<&str> =
            ancestors.take(8).map(|index| &*self.nodes[index].name).collect();
        names.reverse();
        format!("node \"{}\"", names.join("/"))
    }
}

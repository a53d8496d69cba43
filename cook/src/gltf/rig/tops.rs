//! The top node of each rig, and the numbers by which its payloads know the nodes below.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use farfield_content::RIG_PROPERTY;
use farfield_world::{Transform, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{attach, traits_of};
use crate::scene::{Fingerprint, Node, Role, Target, Traits};
use crate::store::Asset;

pub struct Rig {
    /// `None` if a node must be added above the branches. A clip's transforms are relative to the
    /// parent, so what it moves cannot be the top, which is placed in the world.
    top: Option<usize>,
    branches: Vec<Range<usize>>,
    /// Where an added top stands, so that the rig is found where its parts are.
    origin: [f64; 3],
    targets: i64,
    pub clips: Vec<Arc<Asset>>,
}

/// A node that a skin or a clip refers to.
#[derive(Clone, Copy)]
pub struct Member {
    pub rig: usize,
    pub target: u32,
    /// What was taken from its translation, in putting it under an added top.
    pub shift: [f64; 3],
}

#[derive(Default)]
pub struct Rigs {
    pub all: Vec<Rig>,
    pub members: BTreeMap<usize, Member>,
}

impl Rigs {
    pub fn targets(&self) -> impl Iterator<Item = (usize, u32)> {
        self.members.iter().map(|(&place, member)| (place, member.target))
    }

    /// A node's number is a hash of its path of names from the top. So rigs that are alike share
    /// their payloads, and a clip of one plays on another with the same skeleton.
    pub fn add(
        &mut self,
        nodes: &mut [Node],
        top: Option<usize>,
        branches: Vec<Range<usize>>,
        is_target: &[bool],
    ) {
        let first =
            branches.iter().find(|it| nodes[it.start].look.is_none()).unwrap_or(&branches[0]);
        let origin = if top.is_some() { [0.0; 3] } else { nodes[first.start].local.translation() };
        let mut paths = FxHashMap::<usize, Fingerprint>::default();
        let (mut namesakes, mut taken) = (FxHashMap::<u64, u64>::default(), FxHashSet::default());
        for place in branches.iter().cloned().flatten() {
            let node = &mut nodes[place];
            let above = node.parent.and_then(|parent| paths.get(&(parent as usize)).copied());
            let mut path = Fingerprint::default();
            if top != Some(place) {
                path = above.unwrap_or_default().text(&node.name);
                path = path.number(*namesakes.entry(path.0).and_modify(|it| *it += 1).or_default());
            }
            paths.insert(place, path);

            let shift = if above.is_none() { origin } else { [0.0; 3] };
            let at = node.local.translation();
            node.local = node.local.with_translation([0, 1, 2].map(|axis| at[axis] - shift[axis]));
            if is_target[place] {
                let mut target = path.0 as u32;
                while !taken.insert(target) {
                    target = target.wrapping_add(1);
                }
                self.members.insert(place, Member { rig: self.all.len(), target, shift });
            }
        }
        self.all.push(Rig {
            top,
            branches,
            origin,
            targets: taken.len() as i64,
            clips: Vec::new(),
        });
    }

    pub fn add_tops(self, mut nodes: Vec<Node>) -> Vec<Node> {
        let mut added = BTreeMap::new();
        for rig in self.all {
            let first = rig.branches[0].start;
            let mut top = match rig.top {
                Some(top) => std::mem::take(&mut nodes[top]),
                None => rig.new_top(&nodes[first]),
            };
            let traits = traits_of(&mut top);
            traits.rig = true;
            traits.properties.insert(RIG_PROPERTY.to_owned(), Value::Int(rig.targets));
            for branch in &rig.branches {
                for (place, node) in branch.clone().zip(&nodes[branch.clone()]) {
                    let is_skinned = self.members.contains_key(&place) && node.attached.is_some();
                    if place == branch.start || is_skinned {
                        lift(node, traits);
                    }
                }
            }
            rig.clips.into_iter().for_each(|clip| attach(&mut top, clip));
            match rig.top {
                Some(place) => nodes[place] = top,
                None => drop(added.insert(first, (top, rig.branches))),
            }
        }
        insert(nodes, added)
    }
}

impl Rig {
    /// It has no name, so it is no part of the ids below it.
    fn new_top(&self, first: &Node) -> Node {
        let name = first.traits().key.as_deref().or(first.is_named.then_some(&*first.name));
        Node {
            parent: first.parent,
            identity: name.map(|name| format!("@rig {name}").into()),
            local: Transform::from_translation(self.origin),
            ..Node::default()
        }
    }
}

/// Whether a node has a say in how it streams, which it loses inside a rig.
pub fn says_where(traits: &Traits) -> bool {
    traits.mobile
        || traits.manager
        || traits.role == Role::Sun
        || traits.volume.is_some()
        || !traits.stands_for.is_empty()
        || traits.always_loaded.is_some()
        || traits.keep_together == Some(false)
        || traits.range.is_some()
        || traits.level.is_some()
        || !traits.layers.is_empty()
}

/// What an artist says of a character's mesh, or of a door, is meant for the whole rig.
fn lift(node: &Node, top: &mut Traits) {
    let own = node.traits();
    top.mobile |= own.mobile;
    top.always_loaded = top.always_loaded.or(own.always_loaded);
    top.range = top.range.or(own.range);
    if let (None, Some(level)) = (&top.level, &own.level) {
        top.level = Some(if level.is_empty() { node.name.to_string() } else { level.clone() });
        top.load = own.load;
    }
    if top.layers.is_empty() {
        (top.layers, top.layer_state) = (own.layers.clone(), own.layer_state);
    }
}

/// Puts each new top before the first of its branches, and hangs them all on it.
fn insert(nodes: Vec<Node>, mut tops: BTreeMap<usize, (Node, Vec<Range<usize>>)>) -> Vec<Node> {
    let firsts: Vec<usize> = tops.keys().copied().collect();
    let moved = |place: usize| place + firsts.partition_point(|&first| first <= place);
    let (mut all, mut adopted) = (Vec::with_capacity(nodes.len() + tops.len()), BTreeMap::new());
    for (place, mut node) in nodes.into_iter().enumerate() {
        let parent = node.parent.map(|parent| moved(parent as usize) as u32);
        if let Some((top, branches)) = tops.remove(&place) {
            adopted.extend(branches.into_iter().map(|branch| (branch.start, all.len() as u32)));
            all.push(Node { parent, ..top });
        }
        node.parent = adopted.remove(&place).or(parent);
        if !node.traits().links.is_empty() || !node.traits().stands_for.is_empty() {
            let Traits { links, stands_for, .. } = traits_of(&mut node);
            for target in links.iter_mut().flat_map(|link| &mut link.targets).chain(stands_for) {
                if let Target::Node(place) = target {
                    *place = moved(*place);
                }
            }
        }
        all.push(node);
    }
    all
}

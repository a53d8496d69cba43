//! Actor ids. Saves keep them, so these rules must never change; `docs/cooking.md` states them for
//! users.

use farfield_world::{ActorId, Transform};
use rustc_hash::FxHashMap;

use super::{Fingerprint, Node, Scene};
use crate::error::{CookError, Result};

/// What makes the ids of one use of a scene differ from those of another.
#[derive(Clone, Default)]
pub(crate) struct IdScope {
    /// The first name of every path.
    pub root: Option<String>,
    /// Put before every explicit id.
    pub key_prefix: String,
}

impl IdScope {
    pub(super) fn prefixed(&self, key: &str) -> String {
        format!("{}{key}", self.key_prefix)
    }
}

/// The explicit ids of one map, and who has each.
#[derive(Default)]
pub(crate) struct Keys(FxHashMap<String, String>);

/// A node among those that it must be told from. The order of the fields is the order of sorting.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sibling<'a> {
    name: (&'a str, bool),
    place: Fingerprint,
    content: Fingerprint,
    model: u128,
    index: usize,
}

pub(super) fn assign(scene: &Scene, scope: &IdScope, keys: &mut Keys) -> Result<Vec<ActorId>> {
    let nodes = &scene.nodes;
    let (children, contents) = (Children::of(scene), contents(scene));
    // A nameless group is no part of any path, so wrapping nodes in one changes no id.
    // Nor is the top that a rig is given, though it has an identity for the sake of its own id.
    let is_transparent = |index: usize| {
        let node = &nodes[index];
        node.is_empty() && if node.traits().rig { &node.name } else { node.known_as().0 }.is_empty()
    };

    let mut ids = vec![ActorId::from_bits(0); nodes.len()];
    let roots = (0..nodes.len()).filter(|&index| nodes[index].parent.is_none());
    let mut families =
        vec![(scope.root.as_deref().map(ActorId::from_name), roots.collect::<Vec<_>>())];
    while let Some((parent, members)) = families.pop() {
        let mut siblings = Vec::with_capacity(members.len());
        let mut waiting: Vec<(usize, Transform)> =
            members.iter().rev().map(|&at| (at, nodes[at].local)).collect();
        while let Some((index, transform)) = waiting.pop() {
            let node = &nodes[index];
            if let Some(key) = &node.traits().key {
                ids[index] = keys.claim(scope.prefixed(key), scene, index)?;
                families.push((Some(ids[index]), children.of_node(index).collect()));
                continue;
            }
            if is_transparent(index) {
                waiting.extend(
                    children.of_node(index).map(|child| (child, transform * nodes[child].local)),
                );
            }
            let model = node.look.as_ref().map_or(0, |look| look.model.blob.hash);
            let (name, place) = (node.known_as(), Fingerprint::of_place(&transform));
            siblings.push(Sibling { name, place, content: contents[index], model, index });
        }
        siblings.sort_unstable();

        for namesakes in siblings.chunk_by(|a, b| a.name == b.name) {
            let (name, is_named) = namesakes[0].name;
            let by_name =
                parent.map_or_else(|| ActorId::from_name(name), |parent| parent.child(name));
            for stacked in namesakes.chunk_by(|a, b| a.place == b.place) {
                let by_place = match namesakes {
                    [_] if is_named => by_name,
                    _ => by_name
                        .distinguished(&stacked[0].place.number(is_named.into()).0.to_le_bytes()),
                };
                tell_apart(stacked, by_place, &mut ids);
                // Their children form one family, so that an edit to one child, which changes its
                // parent's content, leaves the ids of the others alone.
                let parents = stacked.iter().filter(|sibling| !is_transparent(sibling.index));
                let family: Vec<usize> =
                    parents.flat_map(|sibling| children.of_node(sibling.index)).collect();
                if !family.is_empty() {
                    families.push((Some(by_place), family));
                }
            }
        }
    }
    Ok(ids)
}

/// Gives ids to siblings of one name and place. Exact twins can only be counted, and are
/// interchangeable.
fn tell_apart(stacked: &[Sibling], by_place: ActorId, ids: &mut [ActorId]) {
    if let [only] = stacked {
        ids[only.index] = by_place;
        return;
    }
    for twins in stacked.chunk_by(|a, b| a.content == b.content) {
        for (count, twin) in (0..).zip(twins) {
            ids[twin.index] = by_place.distinguished(&twin.content.number(count).0.to_le_bytes());
        }
    }
}

/// A fingerprint of each node's look, properties and descendants, whatever their order.
fn contents(scene: &Scene) -> Vec<Fingerprint> {
    let mut contents = vec![Fingerprint::default(); scene.nodes.len()];
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        let look = node.look.as_ref().map_or(0, |look| look.fingerprint.0);
        contents[index] = contents[index].number(look).entries(&node.traits().properties);
        // All that tells apart the actors of a manifest that has no ids or transforms.
        if let Some(bounds) = node.traits().scene_bounds {
            contents[index] = contents[index].measures([bounds.min(), bounds.max()].concat());
        }
        if node.traits().draws {
            let assets = node.attached.iter().flat_map(|attached| &attached.assets);
            contents[index] =
                assets.fold(contents[index], |content, asset| content.text(&asset.name));
        }
        if let Some(parent) = node.parent() {
            let placed =
                contents[index].text(&node.name).number(Fingerprint::of_place(&node.local).0);
            contents[parent].0 = contents[parent].0.wrapping_add(placed.0);
        }
    }
    contents
}

impl Node {
    /// The name that its id is made from, and whether that is its own.
    fn known_as(&self) -> (&str, bool) {
        self.identity.as_deref().map_or((&self.name, self.is_named), |identity| (identity, true))
    }
}

impl Keys {
    fn claim(&mut self, key: String, scene: &Scene, index: usize) -> Result<ActorId> {
        let (id, holder) = (ActorId::from_key(&key), scene.describe(index));
        match self.0.insert(key.clone(), format!("{holder} of {}", scene.path.display())) {
            Some(first) => {
                Err(CookError::invalid(format_args!("{holder} repeats the id `{key}` of {first}")))
            }
            None => Ok(id),
        }
    }
}

/// Each node's children, as linked lists.
struct Children {
    first: Vec<Option<u32>>,
    next: Vec<Option<u32>>,
}

impl Children {
    fn of(scene: &Scene) -> Self {
        let (mut first, mut next) = (vec![None; scene.nodes.len()], vec![None; scene.nodes.len()]);
        for (index, node) in scene.nodes.iter().enumerate().rev() {
            next[index] = node.parent().and_then(|parent| first[parent].replace(index as u32));
        }
        Self { first, next }
    }

    fn of_node(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.first[index], |&child| self.next[child as usize])
            .map(|child| child as usize)
    }
}

//! Collision that is marked in a node's name, as Godot and Unreal have it.

use farfield_content::RIG_TARGET_PROPERTY;
use farfield_world::Transform;
use rustc_hash::FxHashMap;

use super::{Collider, Fit, Form};
use crate::scene::{Node, unnumbered};

/// With whether the mesh is only there to collide.
const SUFFIXES: [(&str, Fit, bool); 4] = [
    ("col", Fit::Mesh, false),
    ("convcol", Fit::Hull, false),
    ("colonly", Fit::Mesh, true),
    ("convcolonly", Fit::Hull, true),
];

const PREFIXES: [(&str, Fit); 4] = [
    ("UCX_", Fit::Hull),
    ("UBX_", Fit::ModelledBox),
    ("USP_", Fit::Sphere),
    ("UCP_", Fit::Capsule),
];

pub(super) fn collider(node: &Node) -> Option<Collider> {
    let by_suffix = || {
        let (_, word) = unnumbered(&node.name).trim_end().rsplit_once(['-', '_', '$'])?;
        let found = SUFFIXES.iter().find(|(suffix, ..)| word.eq_ignore_ascii_case(suffix));
        // An empty called `wall_col` is more likely a collection or a column.
        found.filter(|(.., only)| *only || node.look.is_some()).map(|&(_, fit, only)| (fit, only))
    };
    let (fit, only) = prefixed(node).map(|(fit, _)| (fit, true)).or_else(by_suffix)?;
    Some(Collider { form: Form::Fitted(fit), only, is_trigger: false })
}

/// The shape, and the rest of the name.
fn prefixed(node: &Node) -> Option<(Fit, &str)> {
    let (start, rest) = node.name.split_at_checked(4).filter(|_| node.look.is_some())?;
    let found = PREFIXES.iter().find(|(prefix, _)| start.eq_ignore_ascii_case(prefix));
    found.map(|&(_, fit)| (fit, rest))
}

/// Makes `UCX_crate_01` a child of its sibling `crate`, so that the two load and move together.
///
/// Nodes change their positions in the list, so nothing may refer to them by those.
pub(super) fn adopt(nodes: &mut Vec<Node>) {
    if !nodes.iter().any(|node| prefixed(node).is_some()) {
        return;
    }
    let mut owners = FxHashMap::<_, Option<(usize, Transform)>>::default();
    let mut is_leaf = vec![true; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.parent().into_iter().for_each(|parent| is_leaf[parent] = false);
        if node.is_named && prefixed(node).is_none() {
            // The top that a rig is given comes between a node and its siblings.
            let is_added = |top: &&Node| top.traits().rig && top.name.is_empty();
            let top = node.parent().map(|parent| &nodes[parent]).filter(is_added);
            let outside = top.map(|top| (top.parent, top.local * node.local));
            for (parent, place) in [(node.parent, node.local)].into_iter().chain(outside) {
                let owner = owners.entry((parent, &*node.name));
                owner.and_modify(|it| *it = None).or_insert(Some((index, place)));
            }
        }
    }
    let adoption = |(node, is_leaf): (&Node, bool)| -> Option<(usize, Transform)> {
        // A clip moves its targets relative to the parents that they have now.
        let is_target = || node.traits().properties.contains_key(RIG_TARGET_PROPERTY);
        let (_, rest) = prefixed(node).filter(|_| is_leaf && !is_target())?;
        let (stem, copy) = rest.split_at(unnumbered(rest).len());
        let numbered = stem.rsplit_once('_').filter(|(_, count)| count.parse::<u32>().is_ok());
        let bare = numbered.map_or(stem, |(bare, _)| bare);
        let names = [rest, &format!("{bare}{copy}"), stem, bare];
        let (owner, place) =
            names.into_iter().find_map(|name| owners.get(&(node.parent, name)).copied())??;
        Some((owner, place.inverse()? * node.local))
    };
    let adoptions: Vec<_> = nodes.iter().zip(is_leaf).map(adoption).collect();

    let (mut places, mut adopted) = (Vec::with_capacity(nodes.len()), Vec::new());
    for (mut node, adoption) in std::mem::take(nodes).into_iter().zip(adoptions) {
        places.push(nodes.len() as u32);
        if let Some((owner, local)) = adoption {
            adopted.push((owner, Node { local, ..node }));
        } else {
            node.parent = node.parent().map(|parent| places[parent]);
            nodes.push(node);
        }
    }
    nodes.extend(
        adopted.into_iter().map(|(owner, node)| Node { parent: Some(places[owner]), ..node }),
    );
}

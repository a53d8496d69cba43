//! What Blender's exporter is known to lose, told by the traces that it leaves.

use rustc_hash::FxHashMap;

use super::json::{Document, Node};
use super::tree::Visit;
use crate::scene::unnumbered;

/// The root that the exporter writes with Full Collection Hierarchy.
const ROOT: &str = "Scene Collection";

pub const HOLLOW_INSTANCES: &str = "instances of a collection look empty: with Full Collection \
    Hierarchy, Blender exports only what is in a child collection of theirs";

/// The nodes that seem to be instances of a collection, exported without its objects.
///
/// The exporter fills only the instance that has the collection's own name. So these are the bare
/// `Pine.001` and `Pine.002`, where a `Pine` that is not their parent has children.
pub fn hollow_instances(document: &Document, visits: &[Visit]) -> Vec<usize> {
    let node = |visit: &Visit| &document.nodes[visit.node];
    if visits.first().is_none_or(|root| node(root).name.as_deref() != Some(ROOT)) {
        return Vec::new();
    }
    let is_empty = |it: &Node| it.mesh.is_none() && it.camera.is_none() && it.extensions.is_none();
    let (filled, bare): (Vec<_>, Vec<_>) = (visits.iter().enumerate())
        .filter(|(_, visit)| is_empty(node(visit)))
        .partition(|(_, visit)| !node(visit).children.is_empty());
    let filled: FxHashMap<_, _> = (filled.into_iter())
        .filter_map(|(at, visit)| Some((node(visit).name.as_deref()?, at)))
        .collect();
    let is_hollow = |visit: &&Visit| {
        let name = node(visit).name.as_deref().unwrap_or_default();
        let original = unnumbered(name);
        original != name && filled.get(original).is_some_and(|&at| visit.parent != Some(at))
    };
    bare.into_iter().map(|(_, visit)| visit).filter(is_hollow).map(|visit| visit.node).collect()
}

//! The shape of the node tree.

use super::json::{Document, Int, Part};
use crate::CookLimits;
use crate::error::{Result, ensure};

/// A node of the scene that is cooked.
pub struct Visit {
    pub node: usize,
    /// A position in the list of visits.
    pub parent: Option<usize>,
    /// By itself, or by a node above it.
    pub is_hidden: bool,
}

/// The default scene, else the first; `None` if the file has none.
pub fn scene(document: &Document) -> Result<Option<usize>> {
    match document.scene {
        Some(index) if !document.scenes.is_empty() => {
            index.of(&document.scenes, "scene").map(|_| Some(index.0))
        }
        _ => Ok((!document.scenes.is_empty()).then_some(0)),
    }
}

/// The nodes of the scene, or with none all nodes, parents first. The whole file must be a forest.
pub fn walk(document: &Document, scene: Option<usize>, limits: &CookLimits) -> Result<Vec<Visit>> {
    let nodes = &document.nodes;
    let part = |index: usize| Part("node", index, &nodes[index].name);
    let mut parents = vec![None; nodes.len()];
    let mut shared = None;
    for (index, node) in nodes.iter().enumerate() {
        for child in &node.children {
            child
                .of(nodes, "node")
                .map_err(|error| error.in_part(format_args!("the children of {}", part(index))))?;
            if let Some(other) = parents[child.0].replace(index) {
                shared = shared.or(Some((child.0, other, index)));
            }
        }
    }
    if let Some(index) = find_cycle(document) {
        ensure!(false, "{} is in a cycle: it is its own descendant", part(index));
    }
    if let Some((child, a, b)) = shared {
        ensure!(false, "{} is a child twice, of {} and of {}", part(child), part(a), part(b));
    }

    let roots: Vec<Int> = match scene {
        Some(scene) => document.scenes[scene].nodes.clone(),
        None => (0..nodes.len()).filter(|&index| parents[index].is_none()).map(Int).collect(),
    };
    let mut stack: Vec<_> = roots.into_iter().rev().map(|root| (root, None, 1)).collect();
    let (mut visits, mut seen) = (Vec::<Visit>::new(), vec![false; nodes.len()]);
    while let Some((index, parent, depth)) = stack.pop() {
        let node = index.of(nodes, "node").map_err(|error| error.in_part("the scene"))?;
        ensure!(
            !std::mem::replace(&mut seen[index.0], true),
            "{} is in the scene twice",
            part(index.0)
        );
        limits.check_depth(depth).map_err(|error| error.in_part(part(index.0)))?;
        if let Some(mesh) = node.mesh {
            mesh.of(&document.meshes, "mesh").map_err(|error| error.in_part(part(index.0)))?;
        }
        stack.extend(
            node.children.iter().rev().map(|&child| (child, Some(visits.len()), depth + 1)),
        );
        let is_hidden = node.hides() || parent.is_some_and(|at: usize| visits[at].is_hidden);
        visits.push(Visit { node: index.0, parent, is_hidden });
    }
    Ok(visits)
}

/// A node on a cycle, by a depth-first search that keeps its own stack.
fn find_cycle(document: &Document) -> Option<usize> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        Open,
        Done,
    }
    let mut marks = vec![Mark::New; document.nodes.len()];
    let mut stack: Vec<(usize, bool)> =
        (0..marks.len()).rev().map(|index| (index, false)).collect();
    while let Some((index, leaving)) = stack.pop() {
        match marks[index] {
            _ if leaving => marks[index] = Mark::Done,
            Mark::Open => return Some(index),
            Mark::Done => {}
            Mark::New => {
                marks[index] = Mark::Open;
                stack.push((index, true));
                stack.extend(document.nodes[index].children.iter().map(|child| (child.0, false)));
            }
        }
    }
    None
}

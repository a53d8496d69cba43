//! Which branches of the tree must stay together.

use std::collections::BTreeMap;

use farfield_streaming::Aabb;

use super::Tree;
use super::tops::{Rigs, says_where};
use crate::gltf::json::Int;
use crate::scene::{Node, span};

/// The parts that one animation moves are one object if, with what lies between them, they are no
/// larger than this, in metres. An exporter may also put every door of a town in one animation.
const OBJECT_SIZE: f64 = 32.0;

/// Sets of siblings. Each node stands for its whole branch.
pub struct Groups {
    parents: Vec<Option<usize>>,
    /// Nodes are depth first, so a branch runs from its node to here.
    ends: Vec<usize>,
    /// The box around each branch; `None` if anything in it has a say in how it streams.
    extents: Vec<Option<Aabb>>,
    /// For a node in a set: itself, or a sibling that is nearer to the set's leader.
    leaders: Vec<Option<usize>>,
}

impl Groups {
    pub fn new(tree: &Tree) -> Self {
        let (nodes, worlds) = (&tree.nodes, &tree.worlds);
        let parents: Vec<_> = nodes.iter().map(|it| it.parent.map(|it| it as usize)).collect();
        let mut ends: Vec<usize> = (1..=nodes.len()).collect();
        let mut extents: Vec<_> =
            worlds.iter().map(|it| Some(Aabb::point(it.translation()))).collect();
        for node in (0..tree.places.len()).map(Int) {
            let Some(shape) = tree.shape(node) else { continue };
            for place in tree.drawers(node) {
                extents[place] = Some(worlds[place].transform_bounds(&shape.bounds));
            }
        }
        for (place, node) in nodes.iter().enumerate().rev() {
            extents[place].take_if(|_| says_where(node.traits()));
            if let Some(parent) = parents[place] {
                ends[parent] = ends[parent].max(ends[place]);
                extents[parent] = extents[parent].zip(extents[place]).map(|(a, b)| a.union(b));
            }
        }
        Self { parents, ends, extents, leaders: vec![None; nodes.len()] }
    }

    /// The lowest siblings whose branches hold all the members.
    fn branches(&self, mut members: Vec<usize>) -> Vec<usize> {
        members.sort_unstable();
        let (Some(&first), Some(&last)) = (members.first(), members.last()) else { return members };
        let lineage = |place| std::iter::successors(Some(place), |&place| self.parents[place]);
        let fork = lineage(first).find(|&place| self.ends[place] > last);
        if fork == Some(first) {
            return vec![first];
        }
        let mut branches: Vec<usize> = Vec::new();
        for member in members {
            if branches.last().is_none_or(|&branch| self.ends[branch] <= member) {
                branches.extend(lineage(member).find(|&place| self.parents[place] == fork));
            }
        }
        branches
    }

    fn leader(&mut self, mut place: usize) -> usize {
        loop {
            let above = *self.leaders[place].get_or_insert(place);
            if above == place {
                return place;
            }
            self.leaders[place] = self.leaders[above];
            place = above;
        }
    }

    pub fn join(&mut self, members: Vec<usize>) {
        let mut leader = None;
        for branch in self.branches(members) {
            let own = self.leader(branch);
            self.leaders[own] = Some(*leader.get_or_insert(own));
        }
    }

    /// `scale` is the metres in a unit.
    pub fn join_if_one_object(&mut self, members: Vec<usize>, scale: f64) {
        let branches = self.branches(members);
        let extents = branches.iter().map(|&branch| self.extents[branch]);
        let whole = extents.reduce(|a, b| Some(a?.union(b?))).flatten();
        if whole.is_some_and(|whole| span(&whole) * scale <= OBJECT_SIZE) {
            self.join(branches);
        }
    }

    /// Each set that lies in no other becomes a rig.
    pub fn into_rigs(mut self, nodes: &mut [Node], is_moved: &[bool], is_target: &[bool]) -> Rigs {
        let (mut sets, mut place) = (BTreeMap::<usize, Vec<_>>::new(), 0);
        while place < nodes.len() {
            if self.leaders[place].is_none() {
                place += 1;
                continue;
            }
            sets.entry(self.leader(place)).or_default().push(place..self.ends[place]);
            place = self.ends[place];
        }
        let mut rigs = Rigs::default();
        for branches in sets.into_values() {
            let size: usize = branches.iter().map(|branch| branch.len()).sum();
            let top = match &branches[..] {
                [only] if !is_moved[only.start] => Some(only.start),
                // Such as the armature above a skeleton and its mesh.
                _ => self.parents[branches[0].start].filter(|&parent| {
                    nodes[parent].look.is_none() && self.ends[parent] - parent == size + 1
                }),
            };
            rigs.add(nodes, top, branches, is_target);
        }
        rigs
    }
}

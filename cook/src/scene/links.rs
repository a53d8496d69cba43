//! Finding the node that a name refers to.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Scene, Target, unnumbered};
use crate::text::folded;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Found {
    One(usize),
    Several,
    Nothing,
}

/// The names that a scene's nodes refer to.
#[derive(Default)]
pub(super) struct Names<'a> {
    keys: FxHashMap<&'a str, usize>,
    /// What has a name at or below a node; `None` is the whole scene.
    exact: FxHashMap<(Option<usize>, &'a str), Found>,
    loose: FxHashMap<(Option<usize>, String), Found>,
}

/// Without case, or the number of a copy.
fn loosely(name: &str) -> String {
    folded(unnumbered(name))
}

impl<'a> Names<'a> {
    pub fn of(scene: &'a Scene) -> Self {
        let mut wanted = FxHashSet::default();
        for traits in scene.nodes.iter().filter_map(|node| node.traits.as_deref()) {
            let targets = traits.links.iter().flat_map(|link| &link.targets);
            wanted.extend(targets.chain(&traits.stands_for).filter_map(|target| match target {
                Target::Name(name) => Some(loosely(name)),
                Target::Node(_) => None,
            }));
            wanted.extend(traits.volume.iter().flat_map(|it| &it.levels).map(|it| loosely(it)));
        }
        let mut names = Self::default();
        if wanted.is_empty() {
            return names;
        }
        for (index, node) in scene.nodes.iter().enumerate() {
            names.keys.extend(node.traits().key.as_deref().map(|key| (key, index)));
            if node.is_named && wanted.contains(&loosely(&node.name)) {
                record(&mut names.exact, scene, index, &*node.name);
                record(&mut names.loose, scene, index, folded(unnumbered(&node.name)));
            }
        }
        names
    }

    /// By explicit id, else by name. Of namesakes, the nearest relative of `from` is meant.
    pub fn find(&self, scene: &Scene, from: usize, name: &'a str) -> Found {
        let scopes = || scene.lineage(from).map(Some).chain([None]);
        let by_key = self.keys.get(name).map(|&index| Found::One(index));
        by_key
            .or_else(|| scopes().find_map(|scope| self.exact.get(&(scope, name)).copied()))
            .or_else(|| scopes().find_map(|scope| self.loose.get(&(scope, folded(name))).copied()))
            .unwrap_or(Found::Nothing)
    }
}

fn record<K: Clone + Eq + std::hash::Hash>(
    table: &mut FxHashMap<(Option<usize>, K), Found>,
    scene: &Scene,
    index: usize,
    name: K,
) {
    for scope in scene.lineage(index).map(Some).chain([None]) {
        match table.entry((scope, name.clone())) {
            Entry::Vacant(entry) => _ = entry.insert(Found::One(index)),
            Entry::Occupied(entry) if *entry.get() == Found::Several => return,
            Entry::Occupied(mut entry) => _ = entry.insert(Found::Several),
        }
    }
}

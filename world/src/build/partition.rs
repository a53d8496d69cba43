use std::collections::hash_map::Entry;
use std::fmt::Write;
use std::ops::Range;

use farfield_streaming::{Aabb, Cell, Grid, Rule};
use rustc_hash::FxHashMap;

use super::{BuildError, LevelDef, MapDef};
use crate::data::{ActorDef, Placement};
use crate::format::{Forest, FormatError, WorldLimits, names};

/// Cuts a list of actors into streaming levels, on a loose hierarchical [`Grid`].
///
/// A root stays with its whole tree, which goes to the first of these that applies:
///
/// 1. the level that the root [names](ActorDef::level), which is added if the map lacks it;
/// 2. if it is [always loaded](ActorDef::always_loaded) or a [manager](ActorDef::manager), the
///    persistent level, or with data layers an always-loaded level in them;
/// 3. the cell that its bounds, or its [anchor](ActorDef::anchor), belong to,
///    where each [range](ActorDef::range) and set of
///    [layers](ActorDef::layer) has a level of its own.
///
/// Cells are added so that neighbours in space are neighbours in the file. The same input gives the
/// same levels, in time and memory proportional to it (but for sorting the cells).
#[derive(Clone, Debug)]
#[must_use]
pub struct Partitioner {
    cell_size: f64,
    limits: WorldLimits,
}

impl Default for Partitioner {
    fn default() -> Self {
        Self::new()
    }
}

impl Partitioner {
    /// With cells of 128 m.
    pub fn new() -> Self {
        Self { cell_size: 128.0, limits: WorldLimits::default() }
    }

    /// The width of the smallest cells, in metres. A larger object goes to a larger cell.
    pub fn cell_size(mut self, metres: f64) -> Self {
        self.cell_size = metres;
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: WorldLimits) -> Self {
        self.limits = limits;
        self
    }

    /// Adds `actors` to `map`, whose own levels stay. Every parent must be among `actors`.
    ///
    /// A mobile actor below static ones becomes a root. Unless it asks for a place of its own, it
    /// takes the level, range and layers of the root that it left.
    pub fn partition(&self, mut map: MapDef, actors: Vec<ActorDef>) -> Result<MapDef, BuildError> {
        self.add_levels(&mut map, actors).map_err(|error| error.within("map", &map.name))?;
        Ok(map)
    }

    fn add_levels(&self, map: &mut MapDef, actors: Vec<ActorDef>) -> Result<(), BuildError> {
        let grid = Grid::new(self.cell_size).map_err(BuildError::invalid)?;
        let forest = Forest::new(&actors, &self.limits)?;
        let mut plan = Plan::new(&mut map.levels);
        let unplaced = Placement::default();
        for tree in forest.trees() {
            let members = &forest.order()[tree.clone()];
            let [root, former] =
                [members[0], forest.former_root(members[0])].map(|at| &actors[at as usize]);
            let placement = root.placement.as_ref().or(former.placement.as_ref());
            let placement = placement.map_or(&unplaced, Box::as_ref);
            let cell = || {
                let point = Aabb::point(forest.world(members[0]).translation());
                let extent = placement.anchor.or_else(|| forest.extent(&actors, members));
                grid.cell_of(&extent.unwrap_or(point))
            };
            plan.place(tree, root, placement, cell).map_err(|why| FormatError::about(root, why))?;
        }
        let trees = plan.finish(&self.limits)?;

        let mut sizes = vec![0; map.levels.len()];
        trees.iter().for_each(|(tree, level)| sizes[*level] += tree.len());
        map.levels.iter_mut().zip(sizes).for_each(|(level, size)| level.actors.reserve_exact(size));
        let mut actors: Vec<_> = actors.into_iter().map(Some).collect();
        for (tree, level) in trees {
            for &at in &forest.order()[tree] {
                let mut actor = actors[at as usize].take().expect("an actor is in one tree");
                if forest.parent(at).is_none() {
                    (actor.parent, actor.transform) = (None, *forest.world(at));
                }
                actor.placement = None;
                map.levels[level].actors.push(actor);
            }
        }
        Ok(())
    }
}

/// What the trees of one generated level share. Those with no cell are always loaded.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Group {
    cell: Option<Cell>,
    range_bits: Option<u64>,
    layers: Vec<String>,
}

enum Home {
    Level(usize),
    Group(usize),
}

/// Where each tree goes.
struct Plan<'a> {
    levels: &'a mut Vec<LevelDef>,
    /// How many of `levels` the map came with. Their rules are not the partitioner's to change.
    given: usize,
    by_name: FxHashMap<String, usize>,
    groups: FxHashMap<Group, usize>,
    trees: Vec<(Range<usize>, Home)>,
}

impl<'a> Plan<'a> {
    fn new(levels: &'a mut Vec<LevelDef>) -> Self {
        let by_name = levels.iter().map(|level| names::folded(&level.name)).zip(0..).collect();
        Self { given: levels.len(), levels, by_name, groups: FxHashMap::default(), trees: vec![] }
    }

    fn place(
        &mut self,
        tree: Range<usize>,
        root: &ActorDef,
        placement: &Placement,
        cell: impl FnOnce() -> Cell,
    ) -> Result<(), String> {
        if let Some(range) = placement.range.filter(|range| !range.is_finite() || *range < 0.0) {
            return Err(format!("its range must be finite and not negative, not {range}"));
        }
        if placement.anchor.is_some_and(|anchor| !anchor.is_valid()) {
            return Err("its anchor is not finite, or is inside out".to_owned());
        }
        let always = placement.always_loaded || root.flags.is_manager();
        let home = if let Some(name) = &placement.level {
            Home::Level(self.named_level(name, placement)?)
        } else if always && placement.layers.is_empty() {
            Home::Level(0)
        } else {
            let group = Group {
                cell: (!always).then(cell),
                range_bits: placement.range.filter(|_| !always).map(f64::to_bits),
                layers: placement.layers.clone(),
            };
            let next = self.groups.len();
            Home::Group(*self.groups.entry(group).or_insert(next))
        };
        self.trees.push((tree, home));
        Ok(())
    }

    /// A level that is made here gets its actors' layers and the widest rule that they ask for.
    fn named_level(&mut self, name: &str, placement: &Placement) -> Result<usize, String> {
        let index = *self.by_name.entry(names::folded(name)).or_insert_with(|| {
            self.levels.push(LevelDef::new(name));
            self.levels.len() - 1
        });
        let level = &mut self.levels[index];
        if index >= self.given {
            if placement.always_loaded {
                level.rule = Rule::always();
            } else if let Some(range) = placement.range.filter(|_| !level.rule.is_always()) {
                let widest = level.rule.range().map_or(range, |other| other.max(range));
                level.rule = Rule::within(widest);
            }
            if level.layers.is_empty() {
                level.layers.clone_from(&placement.layers);
            }
        }
        if !placement.layers.is_empty() && placement.layers != level.layers {
            return Err(format!(
                "it is in data layers {:?}, but its level {:?} is in {:?}",
                placement.layers, level.name, level.layers
            ));
        }
        Ok(index)
    }

    /// Adds a level for each group, and gives each tree with the index of its level.
    fn finish(mut self, limits: &WorldLimits) -> Result<Vec<(Range<usize>, usize)>, FormatError> {
        limits.check_levels(self.levels.len() + self.groups.len())?;
        let mut groups: Vec<_> = std::mem::take(&mut self.groups).into_iter().collect();
        groups.sort_unstable();
        let mut level_of = vec![0; groups.len()];
        self.levels.reserve_exact(groups.len());
        for in_cell in groups.chunk_by(|a, b| a.0.cell == b.0.cell) {
            let mut variant = 0;
            for (group, index) in in_cell {
                variant += usize::from(group.range_bits.is_some() || !group.layers.is_empty());
                let mut level = LevelDef::new(self.free_name(group.cell, variant));
                level.layers.clone_from(&group.layers);
                level.cell = group.cell;
                level_of[*index] = self.levels.len();
                self.levels.push(match (group.cell, group.range_bits) {
                    (None, _) => level.always_loaded(),
                    (_, Some(bits)) => level.range(f64::from_bits(bits)),
                    _ => level,
                });
            }
        }
        let level = |home| match home {
            Home::Level(level) => level,
            Home::Group(group) => level_of[group],
        };
        Ok(self.trees.into_iter().map(|(tree, home)| (tree, level(home))).collect())
    }

    /// `c3_-2` for X and Z; then `y1` for a height, `t2` for a tier and `.1` for a variant.
    fn free_name(&mut self, cell: Option<Cell>, variant: usize) -> String {
        let mut name = cell.map_or("always".into(), |cell| format!("c{cell}"));
        if variant != 0 {
            write!(name, ".{variant}").expect("a string takes any text");
        }
        loop {
            if let Entry::Vacant(free) = self.by_name.entry(name.clone()) {
                free.insert(self.levels.len());
                return name;
            }
            name.push('+');
        }
    }
}

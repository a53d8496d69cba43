//! What each level costs, read from the index, in a form that is quick to add up.

use std::sync::Arc;

use farfield_loader::{Archive, Kind};
use farfield_streaming::LevelId;
use rustc_hash::FxHashMap;

use crate::actors::ACTOR_OVERHEAD_BYTES;
use crate::inspect::{InspectError, MapInfo};

pub(super) struct Package {
    pub(super) name: Arc<str>,
    pub(super) kind: Kind,
    pub(super) memory_bytes: u64,
    stored_bytes: u64,
    scratch_bytes: u64,
    dependencies: Box<[u32]>,
}

/// Bytes of one sort, in memory or on disk.
#[derive(Default)]
pub(super) struct Weights {
    /// By level: what no other level needs.
    pub(super) own: Vec<u64>,
    /// By bundle.
    pub(super) shared: Vec<u64>,
}

/// Packages that the very same levels need, such as a model and its textures, are one *bundle*.
#[derive(Default)]
pub(super) struct Costs {
    /// The levels' own come first, in order of id.
    pub(super) packages: Vec<Package>,
    /// By level: whether its data layers let it load.
    allowed: Vec<bool>,
    bundles: Vec<Box<[u32]>>,
    pub(super) memory: Weights,
    pub(super) stored: Weights,
    /// The runtime keeps this free from the first read that needs it.
    pub(super) scratch_bytes: u64,
}

pub(super) fn actor_bytes(map: &MapInfo, level: LevelId) -> u64 {
    map.level(level).map_or(0, |level| u64::from(level.actor_count()) * ACTOR_OVERHEAD_BYTES)
}

impl Costs {
    pub(super) fn read(
        archive: &Archive,
        map: &MapInfo,
        allowed: Vec<bool>,
    ) -> Result<Self, InspectError> {
        let listed = Self { packages: list(archive, map)?, allowed, ..Self::default() };
        let (bundle_of, users) = listed.sort_into_bundles(map);
        let (mut memory, mut stored) = (Weights::default(), Weights::default());
        let (mut bundles, mut scratch_bytes) = (Vec::new(), 0);
        let mut numbers = FxHashMap::default();
        let (mut walk, mut weighed) = (Walk::new(&listed), vec![false; users.len()]);
        for level in map.levels().map(|level| level.id()) {
            let (mut own, mut own_stored, mut shared) = (actor_bytes(map, level), 0, Vec::new());
            walk.needs_of(level, |at| {
                let package = &listed.packages[at];
                if listed.allows(level) {
                    scratch_bytes = scratch_bytes.max(package.scratch_bytes);
                }
                if users[at] == 1 {
                    own += package.memory_bytes;
                    own_stored += package.stored_bytes;
                    return;
                }
                let bundle = *numbers.entry(bundle_of[at]).or_insert_with(|| {
                    memory.shared.push(0);
                    stored.shared.push(0);
                    memory.shared.len() - 1
                });
                if !std::mem::replace(&mut weighed[at], true) {
                    memory.shared[bundle] += package.memory_bytes;
                    stored.shared[bundle] += package.stored_bytes;
                }
                shared.push(bundle as u32);
            });
            shared.sort_unstable();
            shared.dedup();
            bundles.push(shared.into());
            memory.own.push(own);
            stored.own.push(own_stored);
        }
        Ok(Self { bundles, memory, stored, scratch_bytes, ..listed })
    }

    /// For each package, a number that it shares with those of the same users, and how many those
    /// are. Each level splits every class into what it needs and what it does not.
    fn sort_into_bundles(&self, map: &MapInfo) -> (Vec<u64>, Vec<u32>) {
        let (mut classes, mut users) = (vec![0; self.packages.len()], vec![0; self.packages.len()]);
        let (mut walk, mut last) = (Walk::new(self), 0);
        for level in map.levels() {
            let mut splits = FxHashMap::default();
            walk.needs_of(level.id(), |package| {
                users[package] += 1;
                classes[package] = *splits.entry(classes[package]).or_insert_with(|| {
                    last += 1;
                    last
                });
            });
        }
        (classes, users)
    }

    pub(super) fn allows(&self, level: LevelId) -> bool {
        self.allowed[level.index() as usize]
    }

    pub(super) fn shared_by(&self, level: LevelId) -> &[u32] {
        &self.bundles[level.index() as usize]
    }
}

/// The map's levels, then all that they depend on.
fn list(archive: &Archive, map: &MapInfo) -> Result<Vec<Package>, InspectError> {
    let mut names: Vec<Arc<str>> = map.levels().map(|level| level.package().into()).collect();
    let mut numbers: FxHashMap<Arc<str>, u32> = names.iter().cloned().zip(0..).collect();
    let mut packages = Vec::new();
    while let Some(name) = names.get(packages.len()).cloned() {
        let entry = archive.entry(&name)?.ok_or_else(|| {
            let (file, map) = (archive.name(), map.name());
            InspectError(format!("{file}: the map {map:?} needs the missing package {name:?}"))
        })?;
        let number = |name: &str| {
            numbers.get(name).copied().unwrap_or_else(|| {
                let (name, number) = (Arc::<str>::from(name), names.len() as u32);
                numbers.insert(name.clone(), number);
                names.push(name);
                number
            })
        };
        packages.push(Package {
            name,
            kind: entry.kind(),
            memory_bytes: entry.footprint_bytes(),
            stored_bytes: entry.stored_bytes(),
            scratch_bytes: entry.staging_bytes(),
            dependencies: entry.dependencies().map(number).collect(),
        });
    }
    Ok(packages)
}

/// Follows dependencies, for one level after another.
pub(super) struct Walk<'a> {
    packages: &'a [Package],
    seen_in: Vec<u32>,
    walks: u32,
    stack: Vec<u32>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(costs: &'a Costs) -> Self {
        let packages = &costs.packages;
        Self { packages, seen_in: vec![0; packages.len()], walks: 0, stack: Vec::new() }
    }

    /// Visits the level's package and all below it, once each.
    pub(super) fn needs_of(&mut self, level: LevelId, mut each: impl FnMut(usize)) {
        self.walks += 1;
        self.stack.push(level.index());
        while let Some(at) = self.stack.pop().map(|at| at as usize) {
            if std::mem::replace(&mut self.seen_in[at], self.walks) != self.walks {
                each(at);
                self.stack.extend(&self.packages[at].dependencies);
            }
        }
    }
}

//! Where a map needs the most memory, and how fast a disk it needs, from the index alone. It
//! blocks, and is for tools.
//!
//! ```no_run
//! use farfield_world::budget::Budgeter;
//! use farfield_world::inspect::Inspector;
//!
//! let archive = farfield_loader::Archive::open("city.pack")?;
//! let map = Inspector::new(&archive).map("city")?;
//! let budget = Budgeter::new(&archive, &map).measure()?;
//! let peak = budget.peak();
//! println!("{} bytes at {:?}", peak.bytes, peak.at);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The figures are for one viewer with the default settings, however it came to where it rests.
//! They count what the cap counts. They cannot know of the sizes that an engine corrects, or of
//! levels and actors that game code adds.

mod costs;
mod holding;
mod search;
mod speed;
mod zone;

use std::cmp::Reverse;
use std::fmt;

use farfield_loader::{Archive, Kind};
use farfield_streaming::{Aabb, LayerState, LevelId};

use self::costs::{Costs, Walk};
use self::holding::Holding;
use self::search::{Effort, Search};
use self::zone::Zone;
use crate::inspect::{InspectError, MapInfo};

/// Says what game code will have switched on, before a map is [measured](Self::measure).
#[derive(Debug)]
#[must_use]
pub struct Budgeter<'a> {
    archive: &'a Archive,
    map: &'a MapInfo,
    layers: Vec<LayerState>,
    requested: Vec<LevelId>,
}

impl<'a> Budgeter<'a> {
    /// For a map of that archive, with its layers and volumes as they start.
    pub fn new(archive: &'a Archive, map: &'a MapInfo) -> Self {
        let layers = map.layers().map(|(_, state)| state).collect();
        Self { archive, map, layers, requested: Vec::new() }
    }

    /// Switches a data layer. One that the map does not have changes nothing.
    pub fn layer(mut self, name: &str, state: LayerState) -> Self {
        if let Some(at) = self.map.layers().position(|(other, _)| other == name) {
            self.layers[at] = state;
        }
        self
    }

    /// Counts a level everywhere, as when game code asks for it by name.
    pub fn request(mut self, level: LevelId) -> Self {
        self.requested.extend(self.map.level(level).map(|level| level.id()));
        self
    }

    /// Reads the entries of the map's levels and assets, and no payload. Fails if one is missing.
    pub fn measure(self) -> Result<Budget<'a>, InspectError> {
        let Self { archive, map, layers, requested: mut everywhere } = self;
        let is_on = |index: u16| layers.get(usize::from(index)) != Some(&LayerState::Unloaded);
        let allowed = map.levels().map(|level| {
            let layers = level.rule().layers();
            layers.is_empty() || layers.iter().any(|layer| is_on(layer.index()))
        });
        let costs = Costs::read(archive, map, allowed.collect())?;
        everywhere.extend(map.levels().filter(|l| l.rule().is_always()).map(|l| l.id()));
        Ok(Budget { zones: Zone::all_of(map, &costs), map, costs, everywhere })
    }
}

/// What each place in a map costs.
pub struct Budget<'a> {
    map: &'a MapInfo,
    costs: Costs,
    zones: Vec<Zone<'a>>,
    everywhere: Vec<LevelId>,
}

/// The most memory that a map needs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Peak {
    /// No place needs more, so under a cap of this much all that a resting viewer wants will fit.
    pub bytes: u64,
    /// The worst place that was found. It needs `bytes` unless the search ran out of steps, as it
    /// may on a very large map that costs much the same everywhere.
    pub at: [f64; 3],
}

/// What one place needs. Its packages, actors and scratch memory add up to `bytes`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Needs<'a> {
    /// With every level that can linger there, in the margin past its range.
    pub bytes: u64,
    /// For a viewer that starts there, and so has no such level.
    pub fresh_bytes: u64,
    /// What farfield keeps for the levels' actors.
    pub actor_bytes: u64,
    /// Room to decompress the map's largest block.
    pub scratch_bytes: u64,
    /// The levels, in order of id.
    pub levels: Vec<LevelId>,
    /// Their own packages and their assets, each once, the largest first.
    pub packages: Vec<Needed<'a>>,
}

/// A package that a place needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needed<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its kind.
    pub kind: Kind,
    /// What it takes in memory.
    pub bytes: u64,
    /// How many of the levels there need it.
    pub users: u32,
    /// The first of those.
    pub first_user: LevelId,
}

/// Where travel asks the most of the disk.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Intake {
    /// Stored bytes for each metre travelled. Times a speed, it is the disk's bytes a second.
    pub bytes_per_metre: f64,
    /// The place.
    pub at: [f64; 3],
    /// The direction of travel, of length 1 unless travel reads nothing.
    pub heading: [f64; 3],
}

impl Budget<'_> {
    /// Searches all of space. The same archive always gives the same answer.
    pub fn peak(&self) -> Peak {
        let all = (0..self.zones.len() as u32).collect();
        let found =
            self.search().most_in(Aabb::new([f64::MIN; 3], [f64::MAX; 3]), all, Effort::PEAK);
        let around: Vec<_> = self.zones.iter().filter(|zone| zone.contains(found.at)).collect();
        Peak { bytes: found.bound + self.costs.scratch_bytes, at: zone::deepest(&around, found.at) }
    }

    /// What one place needs. It costs the whole map.
    pub fn at(&self, place: [f64; 3]) -> Needs<'_> {
        let (mut fresh, mut lingering) = (self.memory(), self.memory());
        for zone in self.zones.iter().filter(|zone| zone.contains(place)) {
            lingering.enter(zone);
            if zone.takes_in(place) {
                fresh.enter(zone);
            }
        }
        let (levels, costs): (Vec<_>, _) = (lingering.levels().collect(), &self.costs);
        let mut users = vec![(0, LevelId::from_index(0)); costs.packages.len()];
        let mut walk = Walk::new(costs);
        for &level in levels.iter().rev() {
            walk.needs_of(level, |package| users[package] = (users[package].0 + 1, level));
        }
        let used = costs.packages.iter().zip(users).filter(|(_, (users, _))| *users > 0);
        let mut packages: Vec<_> = used
            .map(|(package, (users, first_user))| Needed {
                name: &package.name,
                kind: package.kind,
                bytes: package.memory_bytes,
                users,
                first_user,
            })
            .collect();
        packages.sort_by_key(|package| (Reverse(package.bytes), package.name));
        Needs {
            bytes: lingering.bytes() + costs.scratch_bytes,
            fresh_bytes: fresh.bytes() + costs.scratch_bytes,
            actor_bytes: levels.iter().map(|&level| costs::actor_bytes(self.map, level)).sum(),
            scratch_bytes: costs.scratch_bytes,
            levels,
            packages,
        }
    }

    /// What a level takes with nothing else loaded, and the part of that which no other level
    /// shares. Both are 0 for a level that the map does not have.
    pub fn level_bytes(&self, level: LevelId) -> (u64, u64) {
        self.map.level(level).map_or((0, 0), |_| {
            let weights = &self.costs.memory;
            let own = weights.own[level.index() as usize];
            let shared = self.costs.shared_by(level).iter().map(|&at| weights.shared[at as usize]);
            (own + shared.sum::<u64>(), own)
        })
    }

    /// Cuts `area` into columns along X and rows along Z, and gives, row by row, the most that a
    /// brief search finds in each cell at any height. It is for pictures, and is no upper bound.
    pub fn heat(&self, area: Aabb, columns: usize, rows: usize) -> Vec<u64> {
        let mut cells = self.search().grid(area, [columns, rows]);
        cells.iter_mut().for_each(|bytes| *bytes += self.costs.scratch_bytes);
        cells
    }

    /// The steepest intake on straight, level lines in eight directions within the map's bounds, if
    /// every level is to be read before the viewer is within half its range. It is an estimate: it leaves
    /// out look-ahead, which helps, and volumes and the disk's latency, which do not.
    pub fn intake(&self) -> Intake {
        let stored = Holding::new(self.map, &self.costs, &self.costs.stored, &self.everywhere);
        let across = |area| speed::steepest(&self.zones, area, stored);
        self.map.bounds().map_or_else(Intake::default, across)
    }

    /// The levels that only game code can ask for, which are left out unless they were
    /// [requested](Budgeter::request). Those of unloaded layers are among them.
    pub fn left_out(&self) -> Vec<LevelId> {
        let mut holding = self.memory();
        self.zones.iter().for_each(|zone| holding.enter(zone));
        self.map.levels().map(|level| level.id()).filter(|&level| !holding.has(level)).collect()
    }

    fn memory(&self) -> Holding<'_> {
        Holding::new(self.map, &self.costs, &self.costs.memory, &self.everywhere)
    }

    fn search(&self) -> Search<'_> {
        Search::new(&self.zones, self.memory())
    }
}

impl fmt::Debug for Budget<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Budget").field("map", &self.map.name()).finish_non_exhaustive()
    }
}

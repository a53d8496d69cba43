//! The bytes of a changing set of wanted levels, with all that they bring along, each counted once.

use farfield_streaming::LevelId;

use super::costs::{Costs, Weights};
use super::zone::Zone;
use crate::inspect::MapInfo;

pub(super) struct Holding<'a> {
    map: &'a MapInfo,
    costs: &'a Costs,
    weights: &'a Weights,
    /// By level: the reasons for which it is loaded.
    loads: Vec<u32>,
    /// By stand-in: the reasons for which the levels under it are.
    refinements: Vec<u32>,
    /// By bundle: the loaded levels that need it.
    users: Vec<u32>,
    bytes: u64,
    /// Steps taken, by which a search bounds its time without a clock.
    pub(super) work: u64,
}

/// Counts one more or one fewer, and says whether that was the first or the last.
fn turns(count: &mut u32, more: bool) -> bool {
    *count = if more { *count + 1 } else { *count - 1 };
    *count == u32::from(more)
}

impl<'a> Holding<'a> {
    pub(super) fn new(
        map: &'a MapInfo,
        costs: &'a Costs,
        weights: &'a Weights,
        wanted: &[LevelId],
    ) -> Self {
        let (loads, refinements) = (vec![0; weights.own.len()], vec![0; weights.own.len()]);
        let users = vec![0; weights.shared.len()];
        let mut holding =
            Self { map, costs, weights, loads, refinements, users, bytes: 0, work: 0 };
        wanted.iter().for_each(|&level| holding.want(level, true));
        holding
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn has(&self, level: LevelId) -> bool {
        self.loads[level.index() as usize] > 0
    }

    pub(super) fn levels(&self) -> impl Iterator<Item = LevelId> {
        self.map.levels().map(|level| level.id()).filter(|&level| self.has(level))
    }

    pub(super) fn enter(&mut self, zone: &Zone) {
        zone.levels().iter().for_each(|&level| self.want(level, true));
    }

    pub(super) fn leave(&mut self, zone: &Zone) {
        zone.levels().iter().for_each(|&level| self.want(level, false));
    }

    /// A wanted level brings every stand-in above it, and the whole group under each of those.
    fn want(&mut self, mut level: LevelId, more: bool) {
        if !self.costs.allows(level) {
            return;
        }
        self.load(level, more);
        let map = self.map;
        while let Some(stand_in) = map.level(level).and_then(|level| map.level(level.stand_in()?)) {
            level = stand_in.id();
            if !turns(&mut self.refinements[level.index() as usize], more) {
                break;
            }
            self.load(level, more);
            stand_in.stands_for().iter().for_each(|&finer| self.load(finer, more));
        }
    }

    fn load(&mut self, level: LevelId, more: bool) {
        self.work += 2;
        let at = level.index() as usize;
        if !self.costs.allows(level) || !turns(&mut self.loads[at], more) {
            return;
        }
        let (mut bytes, bundles) = (self.weights.own[at], self.costs.shared_by(level));
        for &bundle in bundles {
            if turns(&mut self.users[bundle as usize], more) {
                bytes += self.weights.shared[bundle as usize];
            }
        }
        self.work += bundles.len() as u64;
        self.bytes = if more { self.bytes + bytes } else { self.bytes - bytes };
    }
}

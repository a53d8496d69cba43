use farfield_streaming::{Aabb, LayerState, LevelId, Rule, Volume};
use rustc_hash::FxHashMap;

use super::{MAGIC, StandIns, VERSION, parts};
use crate::data::Settings;
use crate::format::FormatError;
use crate::format::wire::Writer;

/// What a map says of one level.
pub(crate) struct LevelRow {
    pub name: String,
    pub rule: Rule,
    pub bounds: Option<Aabb>,
    pub actors: u32,
}

/// A map to be written, with every name resolved and checked.
pub(crate) struct MapParts {
    pub name: String,
    pub settings: Settings,
    pub layers: Vec<(String, LayerState)>,
    /// The persistent level first.
    pub levels: Vec<LevelRow>,
    /// From [`search_order`](super::names::search_order).
    pub search_order: Vec<u32>,
    pub stand_ins: StandIns,
    pub volumes: Vec<(String, Volume)>,
    pub mobile_homes: Vec<LevelId>,
    /// Of the levels' bytes, so that any change to an actor changes the map's bytes too.
    pub digest: u64,
}

impl MapParts {
    pub fn encode(&self) -> Result<Vec<u8>, FormatError> {
        let mut out = Writer::new();
        out.header(MAGIC, VERSION);
        out.count(self.levels.len());
        out.str(&self.name);
        parts::write_settings(&mut out, &self.settings);
        out.count(self.layers.len());
        self.layers.iter().for_each(|(name, state)| parts::write_layer(&mut out, name, *state));
        self.write_levels(&mut out);
        self.write_names(&mut out);
        out.count(self.stand_ins.pairs().len());
        for (level, stand_in) in self.stand_ins.pairs() {
            out.u32(level.index());
            out.u32(stand_in.index());
        }
        out.count(self.volumes.len());
        for (name, volume) in &self.volumes {
            out.str(name);
            parts::write_volume(&mut out, volume);
        }
        out.count(self.mobile_homes.len());
        self.mobile_homes.iter().for_each(|level| out.u32(level.index()));
        out.u64(self.digest);
        out.finish()
    }

    fn write_levels(&self, out: &mut Writer) {
        let (mut rules, mut index_of) = (Vec::new(), FxHashMap::default());
        for level in &self.levels {
            index_of.entry(&level.rule).or_insert_with(|| {
                rules.push(&level.rule);
                rules.len() - 1
            });
        }
        out.count(rules.len());
        rules.iter().for_each(|rule| parts::write_rule(out, rule));
        for level in &self.levels {
            out.count(index_of[&level.rule]);
            out.option(level.bounds.as_ref(), Writer::bounds);
        }
        self.levels.iter().for_each(|level| out.u32(level.actors));
    }

    fn write_names(&self, out: &mut Writer) {
        out.count(self.levels.iter().map(|level| level.name.len()).sum());
        self.levels.iter().for_each(|level| out.raw(level.name.as_bytes()));
        let mut end = 0;
        for level in &self.levels {
            end += level.name.len();
            out.count(end);
        }
        self.search_order.iter().for_each(|&level| out.u32(level));
    }
}

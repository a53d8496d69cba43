use std::fmt;

use farfield_streaming::{Aabb, LayerId, LayerState, LevelId, Rule, Streamer, Volume};

use crate::data::Settings;
use crate::format::MapData;

/// What a map says of itself and of its levels.
pub struct MapInfo {
    pub(super) data: MapData,
    pub(super) streamer: Streamer,
}

impl MapInfo {
    /// Its name.
    pub fn name(&self) -> &str {
        self.data.name()
    }

    /// Its settings; the defaults if it was given none.
    pub fn settings(&self) -> &Settings {
        self.data.settings()
    }

    /// The union of its levels' bounds.
    pub fn bounds(&self) -> Option<Aabb> {
        self.levels().filter_map(|level| level.bounds()).reduce(|a, b| a.union(b))
    }

    /// Its levels in the order of their ids, which is that of the file. The persistent is first.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = LevelInfo<'_>> {
        (0..self.data.level_count()).map(|at| LevelInfo { map: self, id: LevelId::from_index(at) })
    }

    /// The level with this id, if the map has one.
    pub fn level(&self, id: LevelId) -> Option<LevelInfo<'_>> {
        self.data.has_level(id).then_some(LevelInfo { map: self, id })
    }

    /// The level called `name`, in any case and with or without its folders; a full name wins.
    /// The error lists the matches if there are several, and is empty if there is none.
    pub fn find_level(&self, name: &str) -> Result<LevelInfo<'_>, Vec<LevelInfo<'_>>> {
        let info = |id| LevelInfo { map: self, id };
        self.data.find_level(name).map(info).map_err(|ids| ids.into_iter().map(info).collect())
    }

    /// Its data layers in the order of their ids, each with the state that it starts in.
    pub fn layers(&self) -> impl ExactSizeIterator<Item = (&str, LayerState)> {
        let state = |index| self.streamer.layer(LayerId::from_index(index as u16));
        self.data.layers().iter().enumerate().map(move |(index, name)| (&**name, state(index)))
    }

    /// Its volumes, with their names.
    pub fn volumes(&self) -> impl ExactSizeIterator<Item = (&str, &Volume)> {
        let volume = |id| self.streamer.volume(id).expect("the map added the volume");
        self.data.volumes().iter().map(move |(name, id)| (&**name, volume(*id)))
    }
}

impl fmt::Debug for MapInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapInfo").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// What a map says of one level.
#[derive(Clone, Copy)]
pub struct LevelInfo<'a> {
    map: &'a MapInfo,
    id: LevelId,
}

impl<'a> LevelInfo<'a> {
    /// Its id, which a world running the map uses too.
    pub fn id(&self) -> LevelId {
        self.id
    }

    /// Its name.
    pub fn name(&self) -> &'a str {
        self.map.data.level_name(self.id)
    }

    /// The name of its package, whose entry lists every asset that it needs.
    pub fn package(&self) -> String {
        self.map.data.level_package(self.id)
    }

    /// How many actors it has, with its settings actor.
    pub fn actor_count(&self) -> u32 {
        self.map.data.actor_count(self.id)
    }

    /// The bounds that streaming measures to; `None` if nothing in it has a place.
    pub fn bounds(&self) -> Option<Aabb> {
        self.map.streamer.bounds(self.id)
    }

    /// When it is wanted.
    pub fn rule(&self) -> &'a Rule {
        self.map.streamer.rule(self.id)
    }

    /// If it streams by distance: its own range in metres, or else the map's default.
    pub fn range(&self) -> Option<f64> {
        self.map.streamer.range(self.id)
    }

    /// Its range with the hysteresis: how far a viewer can go before it leaves.
    pub fn leaving_range(&self) -> Option<f64> {
        self.map.streamer.leaving_range(self.id)
    }

    /// 0 is full; a stand-in has one more than the coarsest level that it stands for.
    pub fn detail(&self) -> u8 {
        self.map.data.detail(self.id)
    }

    /// The level that stands in for this one.
    pub fn stand_in(&self) -> Option<LevelId> {
        self.map.data.stand_in(self.id)
    }

    /// The levels that this one stands in for, in order.
    pub fn stands_for(&self) -> &'a [LevelId] {
        self.map.data.stands_for(self.id)
    }
}

impl fmt::Debug for LevelInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LevelInfo").field("name", &self.name()).finish_non_exhaustive()
    }
}

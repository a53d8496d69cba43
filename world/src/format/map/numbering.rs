//! Level ids that outlast a recook. A map that is read for the first time numbers its levels by
//! their rows; one that replaces another in a running world takes over the ids that its levels had.

use farfield_streaming::{LevelId, VolumeId};

use super::{MapData, StandIns};

const NO_ROW: u32 = u32::MAX;

#[derive(Debug)]
pub(super) struct Numbering {
    /// By row.
    ids: Box<[LevelId]>,
    /// By id.
    rows: Box<[u32]>,
}

impl MapData {
    pub(super) fn row_of(&self, level: LevelId) -> Option<u32> {
        let row = match &self.numbering {
            Some(numbering) => *numbering.rows.get(level.index() as usize)?,
            None => level.index(),
        };
        (row < self.level_count() && self.id_of(row) == level).then_some(row)
    }

    pub fn has_level(&self, level: LevelId) -> bool {
        self.row_of(level).is_some()
    }

    /// The id of the level in a row, which is what the map's other packages call it.
    pub fn id_of(&self, row: u32) -> LevelId {
        self.numbering.as_ref().map_or(LevelId::from_index(row), |it| it.ids[row as usize])
    }

    /// In the order of their rows.
    pub fn level_ids(&self) -> impl Iterator<Item = LevelId> {
        (0..self.level_count()).map(|row| self.id_of(row))
    }

    /// The level that has just this name.
    pub fn level_named(&self, name: &str) -> Option<LevelId> {
        self.find_level(name).ok().filter(|&level| self.level_name(level) == name)
    }

    /// Gives the levels of a map that was just read these ids, by row, and lists `layers` in place
    /// of its own.
    pub fn renumber(&mut self, ids: Vec<LevelId>, layers: Vec<String>) {
        let id_of = |level: LevelId| ids[level.index() as usize];
        let pairs = self.stand_ins.pairs().iter();
        let mut pairs: Vec<_> = pairs.map(|&(level, above)| (id_of(level), id_of(above))).collect();
        pairs.sort_unstable();
        self.stand_ins = StandIns::new(pairs).expect("other ids make the same forest");
        self.mobile_homes.iter_mut().for_each(|home| *home = id_of(*home));
        self.layers = layers;

        let mut rows = vec![NO_ROW; ids.iter().max().map_or(0, |id| id.index() as usize + 1)];
        ids.iter().zip(0..).for_each(|(id, row)| rows[id.index() as usize] = row);
        self.numbering = Some(Numbering { ids: ids.into(), rows: rows.into() });
    }

    pub fn set_volumes(&mut self, volumes: Vec<(String, VolumeId)>) {
        self.volumes = volumes;
    }
}

use farfield_streaming::LevelId;

use super::wire::{Reader, Writer};
use super::{FormatError, require};
use crate::data::ActorId;

const MAGIC: [u8; 4] = *b"FFAD";
const VERSION: u32 = 1;

/// The level that each actor of a map was built in.
#[derive(Debug)]
pub(crate) struct Directory {
    ids: Vec<ActorId>,
    levels: Vec<LevelId>,
    level_count: u32,
}

impl Directory {
    /// `actors` are sorted by id.
    pub fn encode(level_count: usize, actors: &[(ActorId, u32)]) -> Result<Vec<u8>, FormatError> {
        let mut writer = Writer::new();
        writer.header(MAGIC, VERSION);
        writer.count(level_count);
        writer.count(actors.len());
        actors.iter().for_each(|&(id, _)| writer.id(id));
        actors.iter().for_each(|&(_, level)| writer.u32(level));
        writer.finish()
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, FormatError> {
        let mut reader = Reader::new(bytes);
        reader.header(MAGIC, VERSION, "directory of actors")?;
        let level_count = reader.u32()?;
        let count = reader.count(12)?;
        let (ids, _) = reader.table(count, 8)?.as_chunks();
        let (levels, _) = reader.table(count, 4)?.as_chunks();
        reader.finish()?;
        let ids: Vec<_> =
            ids.iter().map(|id| ActorId::from_bits(u64::from_le_bytes(*id))).collect();
        let levels: Vec<_> =
            levels.iter().map(|level| LevelId::from_index(u32::from_le_bytes(*level))).collect();
        require(ids.is_sorted_by(|a, b| a < b), "actor ids are repeated or out of order")?;
        require(levels.iter().all(|level| level.index() < level_count), "a level is out of range")?;
        Ok(Self { ids, levels, level_count })
    }

    /// How many levels its map has. Every answer of [`level_of`](Self::level_of) is below this.
    pub fn level_count(&self) -> u32 {
        self.level_count
    }

    pub fn level_of(&self, id: ActorId) -> Option<LevelId> {
        self.ids.binary_search(&id).ok().map(|at| self.levels[at])
    }
}

//! A map's package.

mod encode;
pub(crate) mod names;
mod numbering;
pub(crate) mod parts;
mod stand_ins;

use farfield_streaming::{Aabb, Config, LayerId, LevelId, Rule, Streamer, VolumeId};

pub(crate) use self::encode::{LevelRow, MapParts};
use self::names::Names;
pub(crate) use self::stand_ins::{StandInFault, StandIns};
use super::wire::Reader;
use super::{FormatError, WorldLimits, require};
use crate::data::Settings;

const MAGIC: [u8; 4] = *b"FFMP";
const VERSION: u32 = 1;
const NOT_OURS: &str = "the level is of the map";

/// What a map says beyond what its [`Streamer`] holds: 12 bytes a level, and its name.
/// Level 0 is the persistent level.
#[derive(Debug)]
pub(crate) struct MapData {
    name: String,
    settings: Settings,
    layers: Vec<String>,
    actor_counts: Box<[u32]>,
    names: Names,
    stand_ins: StandIns,
    volumes: Vec<(String, VolumeId)>,
    mobile_homes: Vec<LevelId>,
    /// `None` while each level's id is its row.
    numbering: Option<numbering::Numbering>,
}

impl MapData {
    /// As many as a [`LayerId`] can tell apart.
    pub const MAX_LAYERS: usize = 1 << 16;

    /// Also gives a streamer with every level, volume and layer state of the map. It has `config`,
    /// but for the default range, which is the map's.
    pub fn parse(
        bytes: &[u8],
        limits: &WorldLimits,
        config: Config,
    ) -> Result<(Self, Streamer), FormatError> {
        let mut reader = Reader::new(bytes);
        reader.header(MAGIC, VERSION, "map")?;
        let count = reader.u32()?;
        limits.check_levels(count as usize)?;
        require(count > 0, "it has no persistent level")?;
        let name = reader.str()?.to_owned();
        let settings = parts::read_settings(&mut reader)?;
        let mut streamer = Streamer::new(config.default_range(settings.default_range()))
            .map_err(|error| FormatError::new(error.to_string()))?;
        let layers = read_layers(&mut reader, &mut streamer)?;
        read_levels(&mut reader, count, layers.len(), &mut streamer)?;
        let actor_counts = read_numbers(&mut reader, count as usize)?;
        limits.check_actors(actor_counts.iter().copied().max().unwrap_or(0) as usize)?;
        let names = Names::read(&mut reader, count)?;
        let stand_ins = read_stand_ins(&mut reader, count)?;
        let mut volumes = Vec::new();
        for _ in 0..reader.u32()? {
            let (name, volume) = (reader.str()?, parts::read_volume(&mut reader, count)?);
            volumes.push((name.into(), streamer.add_volume(volume).map_err(FormatError::damaged)?));
        }
        let homes = (0..reader.count(4)?).map(|_| parts::read_level(&mut reader, count));
        let mobile_homes = homes.collect::<Result<_, _>>()?;
        let _digest = reader.u64()?;
        reader.finish()?;
        let map = Self {
            name,
            settings,
            layers,
            actor_counts,
            names,
            stand_ins,
            volumes,
            mobile_homes,
            numbering: None,
        };
        Ok((map, streamer))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn level_count(&self) -> u32 {
        self.actor_counts.len() as u32
    }

    pub fn level_name(&self, level: LevelId) -> &str {
        self.names.get(self.row_of(level).expect(NOT_OURS))
    }

    pub fn level_package(&self, level: LevelId) -> String {
        super::level_package(&self.name, self.level_name(level))
    }

    /// With its settings actor, if it has one.
    pub fn actor_count(&self, level: LevelId) -> u32 {
        self.actor_counts[self.row_of(level).expect(NOT_OURS) as usize]
    }

    /// Ignores case, and `name` may leave out leading folders; a full name wins. The error lists
    /// the matches in order, and is empty if there is none.
    pub fn find_level(&self, name: &str) -> Result<LevelId, Vec<LevelId>> {
        match self.names.find(name) {
            &[row] => Ok(self.id_of(row)),
            matches => {
                let mut levels: Vec<_> = matches.iter().map(|&row| self.id_of(row)).collect();
                levels.sort_unstable();
                Err(levels)
            }
        }
    }

    /// Like the next two, it accepts a level that is not the map's.
    pub fn stand_in(&self, level: LevelId) -> Option<LevelId> {
        self.stand_ins.stand_in(level)
    }

    pub fn stands_for(&self, level: LevelId) -> &[LevelId] {
        self.stand_ins.stands_for(level)
    }

    /// 0 is full; a stand-in has one more than the coarsest level that it stands for.
    pub fn detail(&self, level: LevelId) -> u8 {
        self.stand_ins.detail(level)
    }

    /// A [`LayerId`] is an index into these.
    pub fn layers(&self) -> &[String] {
        &self.layers
    }

    pub fn volumes(&self) -> &[(String, VolumeId)] {
        &self.volumes
    }

    /// A level package with an exact copy of every mobile tree of the map, if there is one.
    pub fn mobiles_package(&self) -> Option<String> {
        (!self.mobile_homes.is_empty()).then(|| super::mobiles_package(&self.name))
    }

    /// For each root of the mobiles package, the level that it was built in.
    pub fn mobile_homes(&self) -> &[LevelId] {
        &self.mobile_homes
    }

    pub fn directory_package(&self) -> String {
        super::directory_package(&self.name)
    }
}

fn read_numbers(reader: &mut Reader, count: usize) -> Result<Box<[u32]>, FormatError> {
    Ok(reader.table(count, 4)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

fn read_layers(reader: &mut Reader, streamer: &mut Streamer) -> Result<Vec<String>, FormatError> {
    let count = reader.count(5)?;
    require(count <= MapData::MAX_LAYERS, "it has too many layers")?;
    let read = |index| {
        let (name, state) = parts::read_layer(reader)?;
        streamer.set_layer(LayerId::from_index(index as u16), state);
        Ok(name)
    };
    (0..count).map(read).collect()
}

fn read_levels(
    reader: &mut Reader,
    count: u32,
    layers: usize,
    streamer: &mut Streamer,
) -> Result<(), FormatError> {
    let rule_count = reader.count(9)?;
    require(rule_count <= count as usize, "it has more rules than levels")?;
    let rules = (0..rule_count).map(|_| parts::read_rule(reader, layers));
    let rules = rules.collect::<Result<Vec<_>, _>>()?;
    let row = |reader: &mut Reader| -> Result<(Option<Aabb>, &Rule), FormatError> {
        let rule = rules.get(reader.u32()? as usize);
        let rule = rule.ok_or_else(|| FormatError::damaged("a rule is out of range"))?;
        Ok((reader.option(Reader::bounds)?, rule))
    };

    // Read twice, so that the rows never need to be in memory beside the streamer's copy.
    let mut again = reader.clone();
    let (_, persistent) = row(reader)?;
    let always = persistent.is_always() && persistent.layers().is_empty();
    require(always, "its persistent level is not always loaded")?;
    (1..count).try_for_each(|_| row(reader).map(drop))?;
    let rows = (0..count).map(|_| row(&mut again).expect("the rows were read once"));
    let rows = rows.map(|(bounds, rule)| (bounds, rule.clone()));
    streamer.add_levels(rows).map_err(FormatError::damaged)
}

fn read_stand_ins(reader: &mut Reader, levels: u32) -> Result<StandIns, FormatError> {
    let count = reader.count(8)?;
    let mut pairs = Vec::with_capacity(count.min(levels as usize));
    let mut last = LevelId::from_index(0);
    for _ in 0..count {
        let pair = (parts::read_level(reader, levels)?, parts::read_level(reader, levels)?);
        require(last < pair.0 && pair.1.index() > 0, "a stand-in is out of order")?;
        last = pair.0;
        pairs.push(pair);
    }
    StandIns::new(pairs).map_err(|_| FormatError::damaged("its stand-ins are no forest"))
}

//! What an archive says, read apart from any running world: what play picks from, and what the
//! judge holds the world to.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use farfield_loader::{Archive, Entry, Kind};
use farfield_streaming::{Aabb, LevelId};
use farfield_world::inspect::{InspectError, Inspector, LevelInfo};
use farfield_world::{ActorId, DIRECTORY_KIND, LEVEL_KIND, MAP_KIND, MAP_LIST_KIND};
use rustc_hash::FxHashMap;

use crate::Error;

pub(crate) struct Catalog {
    /// Never empty.
    pub maps: Vec<Arc<MapFacts>>,
    /// The maps that the game layer makes without an archive.
    empty_maps: [Arc<MapFacts>; 2],
    pub templates: Vec<String>,
    pub assets: Vec<Entry>,
    asset_places: FxHashMap<String, usize>,
    /// What holding every package at once would cost.
    pub total_bytes: u64,
    pub actors: usize,
}

pub(crate) struct MapFacts {
    pub name: String,
    /// By id.
    pub levels: Vec<LevelFacts>,
    pub layers: Vec<String>,
    pub volumes: Vec<String>,
    /// Regions in which something streams, each with the distance at which it does. Never empty.
    pub sights: Vec<(Aabb, f64)>,
}

pub(crate) struct LevelFacts {
    pub name: String,
    pub stand_in: Option<LevelId>,
    pub stands_for: Vec<LevelId>,
    /// Parents first.
    pub roster: Vec<Member>,
}

pub(crate) struct Member {
    pub id: ActorId,
    /// Its parent's place in the roster.
    pub parent: Option<u32>,
    /// It is mobile, or below one that is.
    pub roams: bool,
}

impl Catalog {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::read(&Archive::open(path).map_err(Error::new)?)
    }

    /// Reads the index, every map and every level, but no asset.
    pub fn read(archive: &Archive) -> Result<Self, Error> {
        let catalog = Self::inspect(archive).map_err(Error::new)?;
        if catalog.maps.is_empty() {
            let why = "it holds no map; `farfield cook` makes an archive that does";
            return Err(Error::new(format_args!("{}: {why}", archive.name())));
        }
        Ok(catalog)
    }

    fn inspect(archive: &Archive) -> Result<Self, InspectError> {
        let inspector = Inspector::new(archive);
        let (mut assets, mut total_bytes) = (Vec::new(), 0u64);
        for entry in archive.entries() {
            let entry = entry?;
            total_bytes = total_bytes.saturating_add(entry.footprint_bytes());
            let ours = [LEVEL_KIND, MAP_KIND, MAP_LIST_KIND, DIRECTORY_KIND];
            if !entry.is_tombstone() && !ours.contains(&entry.kind()) {
                assets.push(entry);
            }
        }
        let maps = inspector.maps()?.into_iter().map(|name| MapFacts::read(&inspector, name));
        let maps: Vec<_> = maps.map(|map| map.map(Arc::new)).collect::<Result<_, _>>()?;
        Ok(Self {
            actors: maps.iter().flat_map(|map| &map.levels).map(|level| level.roster.len()).sum(),
            maps,
            empty_maps: ["", "transition"].map(|name| Arc::new(MapFacts::empty(name))),
            templates: inspector.templates()?,
            asset_places: assets.iter().map(|entry| entry.name().into()).zip(0..).collect(),
            assets,
            total_bytes,
        })
    }

    pub fn map(&self, name: &str) -> Option<&Arc<MapFacts>> {
        self.maps.iter().chain(&self.empty_maps).find(|map| map.name == name)
    }

    pub fn asset(&self, name: &str) -> Option<&Entry> {
        self.asset_places.get(name).map(|&place| &self.assets[place])
    }

    pub fn kinds(&self) -> BTreeSet<Kind> {
        self.assets.iter().map(Entry::kind).collect()
    }
}

impl MapFacts {
    fn empty(name: &str) -> Self {
        let (levels, layers, volumes) = Default::default();
        Self {
            name: name.into(),
            levels,
            layers,
            volumes,
            sights: vec![(Aabb::point([0.0; 3]), 1.0)],
        }
    }

    fn read(inspector: &Inspector, name: String) -> Result<Self, InspectError> {
        let map = inspector.map(&name)?;
        let range = map.settings().default_range();
        let levels = map.levels().filter_map(|level| Some((level.bounds()?, level.range()?)));
        let volumes = map.volumes().map(|(_, volume)| (volume.shape().bounds(), range / 8.0));
        let mut sights: Vec<_> = levels.chain(volumes).collect();
        if sights.is_empty() {
            sights.push((map.bounds().unwrap_or(Aabb::point([0.0; 3])), range));
        }
        let levels = map.levels().map(|level| LevelFacts::read(inspector, &level));
        Ok(Self {
            name,
            levels: levels.collect::<Result<_, _>>()?,
            layers: map.layers().map(|(name, _)| name.into()).collect(),
            volumes: map.volumes().map(|(name, _)| name.into()).collect(),
            sights,
        })
    }

    /// `None` for a level that was added in play.
    pub fn level(&self, id: LevelId) -> Option<&LevelFacts> {
        self.levels.get(id.index() as usize)
    }

    /// The level's stand-in, then that one's, and so on.
    pub fn above(&self, id: LevelId) -> impl Iterator<Item = LevelId> {
        std::iter::successors(Some(id), |&id| self.level(id)?.stand_in).skip(1)
    }
}

impl LevelFacts {
    fn read(inspector: &Inspector, level: &LevelInfo) -> Result<Self, InspectError> {
        let contents = inspector.level(level)?;
        let mut roster: Vec<Member> = Vec::with_capacity(contents.actors().len());
        for actor in contents.actors() {
            // A parent comes just before its descendants, so it is the last actor or above that.
            let last = roster.len().checked_sub(1).map(|last| last as u32);
            let mut line = std::iter::successors(last, |&at| roster[at as usize].parent);
            let parent =
                actor.parent().and_then(|of| line.find(|&at| roster[at as usize].id == of.id()));
            let roams = parent.map_or(actor.is_mobile(), |at| roster[at as usize].roams);
            roster.push(Member { id: actor.id(), parent, roams });
        }
        Ok(Self {
            name: level.name().into(),
            stand_in: level.stand_in(),
            stands_for: level.stands_for().into(),
            roster,
        })
    }
}

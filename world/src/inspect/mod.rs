//! Reads an archive's maps, levels and actors with no running world. It blocks, and is for tools.
//!
//! ```no_run
//! use farfield_loader::Archive;
//! use farfield_world::inspect::Inspector;
//!
//! let archive = Archive::open("city.pack")?;
//! let inspector = Inspector::new(&archive);
//! for name in inspector.maps()? {
//!     for level in inspector.map(&name)?.levels() {
//!         for actor in inspector.level(&level)?.actors() {
//!             println!("{} is at {:?}", actor.name(), actor.world_transform().translation());
//!         }
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod level;
mod map;

use farfield_loader::{Archive, Bytes, Kind};
use farfield_streaming::{Config, LevelId};

pub use self::level::{ActorInfo, LevelContents};
pub use self::map::{LevelInfo, MapInfo};
use crate::data::ActorId;
use crate::format::{
    self, Catalog, DIRECTORY_KIND, Directory, FormatError, LEVEL_KIND, LevelData, MAP_KIND,
    MAP_LIST_KIND, MapData, WorldLimits,
};

/// Why something could not be inspected. The message names the file, the package and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct InspectError(pub(crate) String);

impl From<farfield_loader::Error> for InspectError {
    fn from(error: farfield_loader::Error) -> Self {
        Self(error.to_string())
    }
}

/// Reads the worlds of one archive. Every call reads and validates afresh.
#[derive(Clone)]
pub struct Inspector<'a> {
    archive: &'a Archive,
    limits: WorldLimits,
    config: Config,
}

impl<'a> Inspector<'a> {
    /// With the default limits.
    pub fn new(archive: &'a Archive) -> Self {
        Self { archive, limits: WorldLimits::default(), config: Config::default() }
    }

    /// Replaces the limits.
    #[must_use]
    pub fn limits(mut self, limits: WorldLimits) -> Self {
        self.limits = limits;
        self
    }

    /// The game's streaming settings, if not the defaults. They bear on leaving ranges.
    #[must_use]
    pub fn streaming(mut self, config: Config) -> Self {
        self.config = config;
        self
    }

    /// The names of its maps, the default first. An archive of plain files has none.
    pub fn maps(&self) -> Result<Vec<String>, InspectError> {
        Ok(self.catalog()?.maps().into())
    }

    /// The names of its templates, sorted.
    pub fn templates(&self) -> Result<Vec<String>, InspectError> {
        Ok(self.catalog()?.templates().map(String::from).collect())
    }

    /// Reads a map, but none of its levels.
    pub fn map(&self, name: &str) -> Result<MapInfo, InspectError> {
        self.read(&format::map_package(name), MAP_KIND, |bytes| {
            let (data, streamer) = MapData::parse(&bytes, &self.limits, self.config.clone())?;
            Ok(MapInfo { data, streamer })
        })
    }

    /// Reads a level of a map, but none of its assets.
    pub fn level(&self, level: &LevelInfo) -> Result<LevelContents, InspectError> {
        self.contents(&level.package())
    }

    /// Reads a template.
    pub fn template(&self, name: &str) -> Result<LevelContents, InspectError> {
        self.contents(&format::template_package(name))
    }

    /// Reads a map's mobile actors with their children, if it has any, and none of its levels.
    pub fn mobiles(&self, map: &MapInfo) -> Result<Option<LevelContents>, InspectError> {
        map.data.mobiles_package().map(|package| self.contents(&package)).transpose()
    }

    /// Reads which level each actor of a map was built in, and none of its levels.
    pub fn directory(&self, map: &MapInfo) -> Result<ActorDirectory, InspectError> {
        self.read(&map.data.directory_package(), DIRECTORY_KIND, |bytes| {
            let directory = Directory::parse(&bytes)?;
            let same = directory.level_count() == map.data.level_count();
            format::require(same, "it is the directory of another map")?;
            Ok(ActorDirectory(directory))
        })
    }

    fn catalog(&self) -> Result<Catalog, InspectError> {
        match self.archive.entry(format::MAPS_PACKAGE)? {
            Some(entry) if entry.kind() == MAP_LIST_KIND => {
                self.read(entry.name(), MAP_LIST_KIND, |bytes| Catalog::parse(&bytes))
            }
            _ => Ok(Catalog::default()),
        }
    }

    fn contents(&self, package: &str) -> Result<LevelContents, InspectError> {
        self.read(package, LEVEL_KIND, |bytes| {
            LevelData::parse(bytes, &self.limits).map(LevelContents::new)
        })
    }

    fn read<T>(
        &self,
        package: &str,
        kind: Kind,
        parse: impl FnOnce(Bytes) -> Result<T, FormatError>,
    ) -> Result<T, InspectError> {
        let parsed = match self.archive.entry(package)?.map(|entry| entry.kind()) {
            Some(found) if found != kind => {
                Err(FormatError::new(format!("its kind is {found}, not {kind}")))
            }
            _ => parse(self.archive.read(package)?),
        };
        let file = self.archive.name();
        parsed.map_err(|error| InspectError(format!("{file}: package {package:?}: {error}")))
    }
}

/// The level that each actor of a map was built in.
#[derive(Debug)]
pub struct ActorDirectory(Directory);

impl ActorDirectory {
    /// `None` if the map has no such actor.
    pub fn level_of(&self, actor: ActorId) -> Option<LevelId> {
        self.0.level_of(actor)
    }
}

//! The packages that hold worlds. `docs/world-format.md` specifies them.
//!
//! Parsing validates everything, so accessors cannot fail. An index out of range is the caller's
//! fault, and panics.

mod catalog;
mod directory;
mod envelope;
mod error;
mod forest;
mod level;
mod limits;
mod map;
mod packages;
pub(crate) mod wire;

pub(crate) use catalog::Catalog;
pub(crate) use directory::Directory;
pub use envelope::Envelope;
pub use error::FormatError;
pub(crate) use error::require;
pub(crate) use forest::Forest;
pub(crate) use level::{ActorRecord, LevelData, LevelEncoder};
pub use limits::WorldLimits;
pub(crate) use map::{LevelRow, MapData, MapParts, StandInFault, StandIns, names, parts};
pub use packages::{DIRECTORY_KIND, LEVEL_KIND, MAP_KIND, MAP_LIST_KIND};
pub(crate) use packages::{
    MAPS_PACKAGE, directory_package, level_package, map_package, mobiles_package, template_package,
};

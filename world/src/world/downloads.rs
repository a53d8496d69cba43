//! Which packages a part of a map needs in order to run offline.

use std::collections::BTreeSet;

use farfield_loader::Request;
use farfield_streaming::LevelId;

use super::WorldState;
use crate::error::Error;
use crate::format::{MAPS_PACKAGE, MapData, map_package, template_package};
use crate::map::Cooked;

/// The part of a map to [download](crate::Runtime::download).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Region {
    /// Every level of the map.
    All,
    /// All that a viewer would load anywhere within a radius, in metres, of a position, whatever
    /// the data layers, and the levels that lie there and load only on request. A viewer with a
    /// range scale above 1 needs a larger radius.
    ///
    /// Make one with [`around`](Self::around).
    #[non_exhaustive]
    Around {
        /// The centre.
        position: [f64; 3],
        /// In metres.
        radius: f64,
    },
    /// One level.
    Level(LevelId),
}

impl Region {
    /// What lies [within](Self::Around) `radius` metres of `position`.
    pub const fn around(position: [f64; 3], radius: f64) -> Self {
        Self::Around { position, radius }
    }
}

impl WorldState {
    /// The requests for a region. This costs the levels that are found by their place; the rest
    /// is left to whichever thread goes through the result.
    pub(crate) fn requests_for(
        &self,
        region: Region,
    ) -> Result<impl Iterator<Item = Request> + Send + use<>, Error> {
        let mut levels = Vec::new();
        self.streamer.needed_always(|level, _| levels.push(level));
        match region {
            Region::All => {}
            Region::Around { position, radius } => {
                self.streamer.reachable_from(position, radius, |level| levels.push(level))?;
            }
            Region::Level(level) => {
                self.check_level(level)?;
                levels.push(level);
            }
        }
        let added = levels.extract_if(.., |&mut level| !self.is_of_map(level));
        let added = added.filter(|&level| self.added.get(level).is_some());
        let sources: Vec<_> = added.filter_map(|level| self.package_of(level)).collect();
        let cooked = self.cooked.clone();
        let list = move || {
            if cooked.blank.is_some() {
                return Vec::new();
            }
            let levels = match region {
                Region::All => cooked.map.level_ids().collect(),
                _ => with_stand_ins(&cooked.map, levels),
            };
            let levels = levels.into_iter().map(|level| cooked.map.level_package(level));
            opening(&cooked).chain(levels.chain(sources).map(Request::new)).collect()
        };
        Ok(std::iter::once_with(list).flatten())
    }
}

/// What opening the map and restoring a save read, and the templates, which play may use anywhere.
fn opening(cooked: &Cooked) -> impl Iterator<Item = Request> {
    let map = &cooked.map;
    let alone = [MAPS_PACKAGE.into(), map_package(map.name()), map.directory_package()];
    let alone = alone.into_iter().chain(map.mobiles_package());
    let templates = cooked.catalog.templates().map(template_package).map(Request::new);
    alone.map(|name| Request::new(name).without_dependencies()).chain(templates)
}

/// A level is loaded with its stand-in and all else under that, and so on upward.
fn with_stand_ins(map: &MapData, levels: Vec<LevelId>) -> BTreeSet<LevelId> {
    let mut stand_ins = BTreeSet::new();
    for mut level in levels.iter().copied() {
        while let Some(above) = map.stand_in(level).filter(|&above| stand_ins.insert(above)) {
            level = above;
        }
    }
    let groups = stand_ins.iter().flat_map(|&above| map.stands_for(above)).copied();
    groups.chain(stand_ins.iter().copied()).chain(levels).collect()
}

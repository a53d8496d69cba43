//! What the partitioner made of a map, as distant detail needs to see it.

use farfield_streaming::{Cell, Grid};
use farfield_world::build::MapDef;

use crate::scene::Drawn;

pub(crate) struct Layout {
    pub map: String,
    pub grid: Grid,
    pub default_range: f64,
    /// The partitioner's own levels, in the order of the file. None has a stand-in.
    pub levels: Vec<CellLevel>,
}

pub(crate) struct CellLevel {
    pub name: String,
    pub cell: Cell,
    /// `None` is the map's default.
    pub range: Option<f64>,
    pub layers: Vec<String>,
    pub drawn: Vec<Drawn>,
}

impl Layout {
    pub(super) fn of(map: &MapDef, grid: Grid, default_range: f64, mut drawn: Vec<Drawn>) -> Self {
        drawn.sort_unstable_by_key(|drawn| drawn.id);
        let find = |id| Some(drawn[drawn.binary_search_by_key(&id, |it| it.id).ok()?].clone());
        let levels = map.level_defs().iter().filter_map(|level| {
            Some(CellLevel {
                cell: level.cell()?,
                name: level.name().to_owned(),
                range: level.own_range(),
                layers: level.layer_names().to_vec(),
                drawn: level.actor_defs().iter().filter_map(|actor| find(actor.id())).collect(),
            })
        });
        Self { map: map.name().to_owned(), grid, default_range, levels: levels.collect() }
    }
}

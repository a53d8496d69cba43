//! What a budget's report shows beside its summary.

use farfield_streaming::Aabb;
use farfield_world::budget::{Budget, Needs};
use farfield_world::inspect::MapInfo;
use serde::Serialize;

use crate::input::Opened;
use crate::report::Scene;

/// Cells along the heat map's longer side.
const CELLS: f64 = 192.0;
/// The part of the map's size by which the heat map overhangs it.
const MARGIN: f64 = 0.06;
/// No picture tells apart what lies beyond this.
const FURTHEST_METRES: f64 = 1e15;

#[derive(Serialize)]
pub struct Details {
    scene: Scene,
    /// By level: what it takes alone, and the part of that which no other shares.
    level_bytes: Vec<(u64, u64)>,
    /// The levels of the worst place.
    held: Vec<u32>,
    heat: Heat,
}

#[derive(Serialize)]
struct Heat {
    /// The least X and Z, then the greatest.
    area: [f64; 4],
    columns: usize,
    cells: Vec<u64>,
}

impl Details {
    pub fn new(opened: &Opened, budget: &Budget, needs: &Needs) -> Self {
        Self {
            scene: Scene::of(opened),
            level_bytes: opened.map.levels().map(|level| budget.level_bytes(level.id())).collect(),
            held: needs.levels.iter().map(|level| level.index()).collect(),
            heat: heat(&opened.map, budget),
        }
    }
}

fn heat(map: &MapInfo, budget: &Budget) -> Heat {
    let volumes = map.volumes().map(|(_, volume)| volume.shape().bounds());
    let all = volumes.chain(map.bounds()).reduce(|a, b| a.union(b));
    let all = all.unwrap_or(Aabb::point([0.0; 3]));
    let [min, max] =
        [all.min(), all.max()].map(|at| at.map(|c| c.clamp(-FURTHEST_METRES, FURTHEST_METRES)));
    let all = Aabb::new(min, max);
    let ([x, _, z], [width, _, depth]) = (all.center(), all.size());
    let longest = width.max(depth).max(1.0);
    let cell = longest * (1.0 + 2.0 * MARGIN) / CELLS;
    let [columns, rows] =
        [width, depth].map(|side| ((side + 2.0 * MARGIN * longest) / cell).ceil());
    let [across, down] = [columns, rows].map(|count| count * cell / 2.0);
    let area = Aabb::new([x - across, 0.0, z - down], [x + across, 0.0, z + down]);
    Heat {
        area: [x - across, z - down, x + across, z + down],
        columns: columns as usize,
        cells: budget.heat(area, columns as usize, rows as usize),
    }
}

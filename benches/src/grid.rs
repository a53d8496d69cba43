//! The streaming tick's workloads: maps of evenly spread levels, and viewers that roam them.

use std::f64::consts::TAU;
use std::fmt;
use std::time::Duration;

use farfield_streaming::{Aabb, Config, Rule, Streamer, Viewer, ViewerId};
use fastrand::Rng;

/// Every level's range, in metres.
pub const RANGE: f64 = 500.0;
/// The time between ticks.
pub const FRAME: Duration = Duration::from_nanos(16_666_667);

const CELL: f64 = 128.0;
const METRES_PER_TICK: f64 = 1.0;

/// How large a map's levels are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizes {
    /// Tiles of 128 m.
    Even,
    /// Log-uniform from 1 m to 10 km, placed at random, as many to the square kilometre as tiles.
    Mixed,
}

/// A square map and its viewers, which move at 60 m/s.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// How large the levels are.
    pub sizes: Sizes,
    /// How many levels there are.
    pub levels: u32,
    /// How many viewers there are.
    pub viewers: usize,
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = if self.sizes == Sizes::Even { "grid" } else { "mixed" };
        write!(f, "{sizes}, {} levels, {} viewer", self.levels, self.viewers)?;
        f.write_str(if self.viewers == 1 { "" } else { "s" })
    }
}

impl Workload {
    /// Each kind of map and number of viewers, at 10,000, 100,000 and a million levels.
    pub fn families() -> [[Workload; 3]; 4] {
        [(Sizes::Even, 1), (Sizes::Even, 64), (Sizes::Mixed, 1), (Sizes::Mixed, 64)].map(
            |(sizes, viewers)| {
                [10_000, 100_000, 1_000_000].map(|levels| Workload { sizes, levels, viewers })
            },
        )
    }

    fn columns(&self) -> u32 {
        f64::from(self.levels).sqrt().ceil() as u32
    }

    /// The levels' bounds. All stand on the ground, where the viewers are.
    pub fn bounds(&self) -> impl ExactSizeIterator<Item = Aabb> + use<> {
        let (sizes, columns, mut rng) = (self.sizes, self.columns(), Rng::with_seed(1));
        (0..self.levels).map(move |index| {
            let ([x, z], half) = match sizes {
                Sizes::Even => {
                    ([index % columns, index / columns].map(|i| f64::from(i) + 0.5), CELL / 2.0)
                }
                Sizes::Mixed => {
                    ([(); 2].map(|()| rng.f64() * f64::from(columns)), 1e4f64.powf(rng.f64()) / 2.0)
                }
            };
            let (x, z) = (x * CELL, z * CELL);
            Aabb::new([x - half, 0.0, z - half], [x + half, half.min(200.0), z + half])
        })
    }

    /// The viewers at their starting places. Every call gives the same routes.
    pub fn routes(&self) -> Routes {
        let (side, mut rng) = (f64::from(self.columns()) * CELL, Rng::with_seed(2));
        let mut inside = || RANGE + rng.f64() * (side - 2.0 * RANGE);
        let positions = (0..self.viewers).map(|_| [inside(), 0.0, inside()]).collect();
        let courses = (0..self.viewers).map(|_| (rng.f64() * TAU, 0.0)).collect();
        Routes { side, rng, positions, courses }
    }

    /// A streamer that holds the map and the viewers, and has had its first tick.
    pub fn start(&self, config: Config) -> Streaming {
        let mut streamer =
            Streamer::new(config.default_range(RANGE)).expect("the settings are valid");
        let levels = self.bounds().map(|bounds| (Some(bounds), Rule::distance()));
        streamer.add_levels(levels).expect("the levels are valid");
        let add =
            |&position| streamer.add_viewer(Viewer::at(position)).expect("the position is finite");
        let viewers = self.routes().positions.iter().map(add).collect();
        streamer.tick(Duration::ZERO);
        Streaming { streamer, viewers, now: Duration::ZERO }
    }
}

/// Viewers that wander in straights and curves, and turn back at the map's edge.
#[derive(Clone, Debug)]
pub struct Routes {
    side: f64,
    rng: Rng,
    positions: Vec<[f64; 3]>,
    /// Each viewer's heading, and how much it turns in a tick.
    courses: Vec<(f64, f64)>,
}

impl Routes {
    /// Moves every viewer on by one tick, and returns their positions.
    pub fn advance(&mut self) -> &[[f64; 3]] {
        for (position, (heading, turn)) in self.positions.iter_mut().zip(&mut self.courses) {
            if self.rng.u32(..300) == 0 {
                *turn = (self.rng.f64() - 0.5).powi(3) * 0.04;
            }
            *heading += *turn;
            let (sin, cos) = heading.sin_cos();
            let (x, z) = (position[0] + cos * METRES_PER_TICK, position[2] + sin * METRES_PER_TICK);
            if [x, z].iter().all(|c| (RANGE..self.side - RANGE).contains(c)) {
                *position = [x, 0.0, z];
            } else {
                *heading += TAU / 2.0;
            }
        }
        &self.positions
    }
}

/// A streamer under a workload.
#[derive(Debug)]
pub struct Streaming {
    streamer: Streamer,
    viewers: Vec<ViewerId>,
    now: Duration,
}

impl Streaming {
    /// A whole tick: moves the viewers, ticks, and returns the number of changes.
    pub fn tick(&mut self, positions: &[[f64; 3]]) -> usize {
        for (&viewer, &position) in self.viewers.iter().zip(positions) {
            self.streamer.move_viewer(viewer, position).expect("the position is finite");
        }
        self.now += FRAME;
        self.streamer.tick(self.now);
        self.streamer.changes().len()
    }

    /// The streamer.
    pub fn streamer(&mut self) -> &mut Streamer {
        &mut self.streamer
    }
}

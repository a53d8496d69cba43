//! The streaming tick beside `rstar`, on the grid workloads.
//!
//! farfield runs with its defaults, so its tick includes hysteresis and look-ahead, which the peer
//! is spared. `rstar` is bulk-loaded and runs in both three dimensions and two (which gives the same
//! answers on these maps); each figure is the better of the two. Every tick is timed singly.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::Instant;

use farfield_benches::grid::{RANGE, Streaming, Workload};
use farfield_streaming::{Config, LevelId, Target};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, PointDistance, RTree};

/// One figure of each round, in microseconds, for farfield and for what it is held against.
pub struct Comparison {
    /// The workload and the measure.
    pub name: String,
    /// What farfield is held against.
    pub against: &'static str,
    /// farfield's figures.
    pub ours: Vec<f64>,
    /// The other's.
    pub theirs: Vec<f64>,
    /// The target: ours over theirs is at most this. `None` where the row is only reported.
    pub at_most: Option<f64>,
}

/// Runs interleaved rounds of one of `Workload::families`. It panics if the contenders disagree.
pub fn compare(family: [Workload; 3], rounds: usize) -> Vec<Comparison> {
    let mut contests = family.map(Contest::new);
    for _ in 0..rounds {
        contests.iter_mut().for_each(Contest::round);
    }
    let mut rows = Vec::new();
    for contest in &contests {
        let mut row = |measure,
                       against,
                       figure: fn(&Times) -> f64,
                       peer: fn(&Round) -> &[Times; 2],
                       at_most| {
            rows.push(Comparison {
                name: format!("{}: {measure}", contest.workload),
                against,
                ours: contest.rounds.iter().map(|round| figure(&round.ours)).collect(),
                theirs: contest
                    .rounds
                    .iter()
                    .map(peer)
                    .map(|[a, b]| figure(a).min(figure(b)))
                    .collect(),
                at_most,
            });
        };
        row("mean", "rstar, bare queries", |times| times.mean, |round| &round.bare, Some(1.0));
        row("p99", "rstar and diffing", |times| times.p99, |round| &round.diffed, Some(1.0));
        // A lone viewer searches the index on fewer than one tick in a hundred. This row shows those.
        if contest.workload.viewers == 1 {
            row("p99.9", "rstar and diffing", |times| times.p999, |round| &round.diffed, None);
        }
    }
    let means = |contest: &Contest| contest.rounds.iter().map(|round| round.ours.mean).collect();
    rows.push(Comparison {
        name: format!("{}: mean", family[2]),
        against: "farfield, 10000 levels",
        ours: means(&contests[2]),
        theirs: means(&contests[0]),
        at_most: Some(1.5),
    });
    rows
}

struct Times {
    mean: f64,
    p99: f64,
    p999: f64,
}

fn time(route: &[Vec<[f64; 3]>], mut tick: impl FnMut(&[[f64; 3]]) -> usize) -> Times {
    let timed = |positions: &Vec<_>| {
        let start = Instant::now();
        black_box(tick(positions));
        start.elapsed().as_secs_f64() * 1e6
    };
    let mut micros: Vec<f64> = route.iter().map(timed).collect();
    micros.sort_by(f64::total_cmp);
    let rank = |fraction: f64| micros[(micros.len() as f64 * fraction).ceil() as usize - 1];
    Times {
        mean: micros.iter().sum::<f64>() / micros.len() as f64,
        p99: rank(0.99),
        p999: rank(0.999),
    }
}

struct Round {
    ours: Times,
    bare: [Times; 2],
    diffed: [Times; 2],
}

struct Contest {
    workload: Workload,
    routes: farfield_benches::grid::Routes,
    ours: Streaming,
    /// With no hysteresis, so that its visible levels must equal the peer's. It is not timed.
    exact: Streaming,
    flat: Peer<2>,
    solid: Peer<3>,
    rounds: Vec<Round>,
}

impl Contest {
    fn new(workload: Workload) -> Self {
        Self {
            workload,
            routes: workload.routes(),
            ours: workload.start(Config::default()),
            exact: workload.start(Config::default().hysteresis(0.0)),
            flat: Peer::new(workload),
            solid: Peer::new(workload),
            rounds: Vec::new(),
        }
    }

    /// Every contender travels the same new stretch of the routes.
    fn round(&mut self) {
        let ticks = (4000 / self.workload.viewers).max(200);
        let route: Vec<_> = (0..ticks).map(|_| self.routes.advance().to_vec()).collect();
        let Self { ours, flat, solid, .. } = self;
        self.rounds.push(Round {
            ours: time(&route, |at| ours.tick(at)),
            bare: [time(&route, |at| flat.query(at)), time(&route, |at| solid.query(at))],
            diffed: [time(&route, |at| flat.diff(at)), time(&route, |at| solid.diff(at))],
        });
        route.iter().for_each(|at| _ = self.exact.tick(at));
        self.check(&route[ticks - 1]);
    }

    fn check(&mut self, positions: &[[f64; 3]]) {
        let visible = |streaming: &mut Streaming| -> BTreeSet<u32> {
            let streamer = streaming.streamer();
            let shown =
                |&index: &u32| streamer.target(LevelId::from_index(index)) == Target::LoadedVisible;
            (0..streamer.level_count()).filter(shown).collect()
        };
        let (in_range, ours) = (self.solid.wanted(), visible(&mut self.ours));
        let in_hysteresis =
            positions.iter().flat_map(|&at| self.solid.within(at, RANGE * 1.1)).collect();
        let agree = self.flat.wanted() == in_range && visible(&mut self.exact) == in_range;
        assert!(
            agree && ours.is_superset(&in_range) && ours.is_subset(&in_hysteresis),
            "{}",
            self.workload
        );
    }
}

/// Streaming on an R-tree in `D` dimensions.
struct Peer<const D: usize> {
    tree: RTree<GeomWithData<Rectangle<[f64; D]>, u32>>,
    /// What each viewer had in range on the last tick.
    previous: Vec<Vec<u32>>,
    found: Vec<u32>,
    /// How many viewers have each level in range. Counting needs no sort and no hash.
    counts: Vec<u16>,
    changes: Vec<(u32, bool)>,
}

fn project<const D: usize>([x, y, z]: [f64; 3]) -> [f64; D] {
    std::array::from_fn(|axis| [x, z, y][axis])
}

impl<const D: usize> Peer<D> {
    fn new(workload: Workload) -> Self {
        let entries = workload.bounds().zip(0..).map(|(bounds, index)| {
            GeomWithData::new(
                Rectangle::from_corners(project(bounds.min()), project(bounds.max())),
                index,
            )
        });
        Self {
            tree: RTree::bulk_load(entries.collect()),
            previous: vec![Vec::new(); workload.viewers],
            found: Vec::new(),
            counts: vec![0; workload.levels as usize],
            changes: Vec::new(),
        }
    }

    fn within(&self, position: [f64; 3], range: f64) -> impl Iterator<Item = u32> {
        self.tree.locate_within_distance(project(position), range * range).map(|entry| entry.data)
    }

    /// The same levels as `within`, by internal iteration over a box, which is faster.
    fn visit(&self, position: [f64; 3], mut each: impl FnMut(u32)) {
        let center = project(position);
        let around = AABB::from_corners(center.map(|c| c - RANGE), center.map(|c| c + RANGE));
        _ = self.tree.locate_in_envelope_intersecting_int(around, |entry| {
            if entry.distance_2(&center) <= RANGE * RANGE {
                each(entry.data);
            }
            ControlFlow::<()>::Continue(())
        });
    }

    fn query(&self, positions: &[[f64; 3]]) -> usize {
        let mut found = 0;
        positions.iter().for_each(|&at| self.visit(at, |_| found += 1));
        found
    }

    fn diff(&mut self, positions: &[[f64; 3]]) -> usize {
        self.changes.clear();
        let mut found = std::mem::take(&mut self.found);
        for (viewer, &at) in positions.iter().enumerate() {
            found.clear();
            self.visit(at, |level| found.push(level));
            // The tree yields levels in a fixed order, so most ticks end here.
            if found == self.previous[viewer] {
                continue;
            }
            for (levels, entering) in [(&found, true), (&self.previous[viewer], false)] {
                for &level in levels {
                    let count = &mut self.counts[level as usize];
                    *count = if entering { *count + 1 } else { *count - 1 };
                    if *count == u16::from(entering) {
                        self.changes.push((level, entering));
                    }
                }
            }
            std::mem::swap(&mut found, &mut self.previous[viewer]);
        }
        self.found = found;
        self.changes.len()
    }

    fn wanted(&self) -> BTreeSet<u32> {
        (0..).zip(&self.counts).filter(|&(_, &count)| count > 0).map(|(level, _)| level).collect()
    }
}

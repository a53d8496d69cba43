//! The streamer, through its public interface.

mod bad_input;
mod distance;
mod geometry;
mod levels;
mod memory;
mod oracle;
mod random;
mod viewers;
mod volumes;

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use farfield_streaming::{Aabb, Config, LevelId, Rule, Streamer, Target, Viewer, ViewerId};

const FRAME: Duration = Duration::from_micros(16_667);

/// A streamer with a clock, and a world laid out along the X axis.
struct Rig {
    streamer: Streamer,
    now: Duration,
}

impl Rig {
    fn new() -> Rig {
        Rig::with(Config::default())
    }

    fn with(config: Config) -> Rig {
        Rig { streamer: Streamer::new(config).unwrap(), now: Duration::ZERO }
    }

    /// Adds a level that is one point on the X axis.
    fn level(&mut self, x: f64, rule: Rule) -> LevelId {
        self.add_level(Some(Aabb::point(at(x))), rule).unwrap()
    }

    fn join(&mut self, viewer: Viewer) -> ViewerId {
        self.add_viewer(viewer).unwrap()
    }

    /// Ticks after `time` has passed, and returns the changes.
    fn wait(&mut self, time: Duration) -> Vec<(LevelId, Target)> {
        self.now += time;
        self.streamer.tick(self.now);
        self.changes().iter().map(|change| (change.level(), change.target())).collect()
    }

    fn step(&mut self) -> Vec<(LevelId, Target)> {
        self.wait(FRAME)
    }

    fn go(&mut self, viewer: ViewerId, x: f64) -> Vec<(LevelId, Target)> {
        self.move_viewer(viewer, at(x)).unwrap();
        self.step()
    }
}

impl Deref for Rig {
    type Target = Streamer;

    fn deref(&self) -> &Streamer {
        &self.streamer
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Streamer {
        &mut self.streamer
    }
}

fn at(x: f64) -> [f64; 3] {
    [x, 0.0, 0.0]
}

/// A viewer that never looks ahead.
fn still(x: f64) -> Viewer {
    Viewer::at(at(x)).with_velocity([0.0; 3])
}

/// A square of 128 m tiles with one corner at the origin.
fn tiles(side: u32) -> impl ExactSizeIterator<Item = (Option<Aabb>, Rule)> {
    (0..side * side).map(move |index| {
        let (x, z) = (f64::from(index % side) * 128.0, f64::from(index / side) * 128.0);
        (Some(Aabb::new([x, 0.0, z], [x + 128.0, 40.0, z + 128.0])), Rule::distance())
    })
}

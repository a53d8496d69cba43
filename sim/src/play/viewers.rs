//! Viewers that walk, turn, dither and teleport, and come and go.

use std::time::Duration;

use farfield_streaming::{Target, Viewer, ViewerId};
use farfield_world::WorldState;
use fastrand::Rng;

use super::Player;
use crate::coverage::Count;
use crate::error::{Checked, ensure};
use crate::rig::{Dice, Rig};

const MOST_VIEWERS: usize = 3;

pub(super) struct Walker {
    pub id: ViewerId,
    viewer: Viewer,
    velocity: [f64; 3],
    /// It tells the world its velocity and where it faces.
    tells: bool,
    /// Where it last teleported from.
    left: [f64; 3],
}

impl Player {
    /// A place in or near something that streams, and the range of that.
    pub(super) fn somewhere(&self, rng: &mut Rng) -> ([f64; 3], f64) {
        let (bounds, range) = rng.pick(&self.facts.sights);
        // However far a level is seen, numbers must stay in range.
        let range = range.min(1e6);
        let stray = rng.pick(&[0.0, 0.0, 0.7, 1.2]) * range;
        let position = std::array::from_fn(|axis| {
            let stray = if axis == 1 { stray / 16.0 } else { stray };
            rng.between(bounds.min()[axis] - stray, bounds.max()[axis] + stray)
        });
        (position, range)
    }

    /// Up to two ranges a second.
    fn some_velocity(&self, rng: &mut Rng) -> [f64; 3] {
        let speed = self.somewhere(rng).1 * rng.pick(&[0.0, 0.1, 0.5, 2.0]);
        [1.0, 0.02, 1.0].map(|share| rng.between(-1.0, 1.0) * share * speed)
    }

    pub(super) fn add_walker(&mut self, rig: &mut Rig, world: &mut WorldState) -> Checked {
        let rng = &mut rig.rng;
        let (position, range) = self.somewhere(rng);
        let mut viewer = Viewer::at(position)
            .with_range_scale(rng.pick(&[0.5, 1.0, 1.0, 1.0, 1.4]))
            .with_priority(rng.i16(-3..=3) / 2);
        if rng.one_in(8) {
            viewer = viewer.with_inner_radius(range / 6.0);
        } else if !self.walkers.is_empty() && rng.one_in(4) {
            viewer = viewer.with_limit(Target::LoadedNotVisible);
        }
        let (id, velocity) = (world.add_viewer(viewer.clone())?, self.some_velocity(rng));
        let tells = rng.one_in(3);
        rig.log(format_args!("add {viewer:.1?}"));
        self.walkers.push(Walker { id, viewer, velocity, tells, left: position });
        Ok(())
    }

    pub(super) fn change_viewers(&mut self, rig: &mut Rig, world: &mut WorldState) -> Checked {
        let count = self.walkers.len();
        if count == MOST_VIEWERS || (count > 0 && rig.rng.one_in(if count == 1 { 8 } else { 2 })) {
            let index = rig.rng.usize(..count);
            rig.log(format_args!("remove viewer {index}"));
            return Ok(world.remove_viewer(self.walkers.remove(index).id)?);
        }
        self.add_walker(rig, world)
    }

    pub(super) fn walk(&mut self, rig: &mut Rig, world: &mut WorldState, dt: Duration) -> Checked {
        if self.walkers.is_empty() && rig.rng.one_in(8) {
            self.add_walker(rig, world)?;
        }
        // Real loads take more frames than simulated ones.
        let patience = if rig.machine.time.is_real() { 600 } else { 80 };
        for index in 0..self.walkers.len() {
            let Walker { ref viewer, mut velocity, mut left, .. } = self.walkers[index];
            let from = viewer.position();
            let mut to = std::array::from_fn(|axis| from[axis] + velocity[axis] * dt.as_secs_f64());
            match rig.rng.u32(..patience) {
                jump @ 0..3 => {
                    to = if jump == 0 { left } else { self.somewhere(&mut rig.rng).0 };
                    left = from;
                    rig.log(format_args!("viewer {index} teleports to {to:.0?}"));
                    rig.judge.coverage.note(Count::Teleport);
                }
                3..5 => velocity = self.some_velocity(&mut rig.rng),
                5..8 => velocity = velocity.map(|part| -part),
                _ => {}
            }
            let walker = &mut self.walkers[index];
            (walker.velocity, walker.left) = (velocity, left);
            walker.place(world, to)?;
        }
        Ok(())
    }

    pub(super) fn halt(&mut self, world: &mut WorldState) -> Checked {
        for walker in &mut self.walkers {
            walker.velocity = [0.0; 3];
            walker.place(world, walker.viewer.position())?;
            let kept = world.streamer().viewer(walker.id);
            ensure!(kept == Some(&walker.viewer), "{:?} has become {kept:?}", walker.viewer);
        }
        Ok(())
    }
}

impl Walker {
    fn place(&mut self, world: &mut WorldState, position: [f64; 3]) -> Checked {
        self.viewer = self.viewer.clone().with_position(position);
        if !self.tells {
            return Ok(world.move_viewer(self.id, position)?);
        }
        self.viewer =
            self.viewer.clone().with_velocity(self.velocity).with_direction(self.velocity);
        Ok(world.set_viewer(self.id, self.viewer.clone())?)
    }
}

//! A viewer's velocity, and how far it has come.

use std::time::Duration;

use crate::vector::{self, Vec3};
use crate::{Config, Viewer};

/// Nanoseconds on the caller's clock.
pub(crate) type Time = u64;

pub(crate) const NEVER: Time = Time::MAX;

pub(crate) fn time(duration: Duration) -> Time {
    duration.as_nanos().min(u128::from(NEVER - 1)) as Time
}

/// The seconds over which an estimated velocity is smoothed, so that a viewer that jitters or
/// circles does not swing its look-ahead about.
const SMOOTHING: f64 = 1.0;
/// A viewer that has not moved for this long is at rest. One whose position comes over a network
/// is still on most ticks, so a single tick says nothing.
const REST: Time = 500_000_000;
/// Velocities are clamped to this, so that no product with one overflows.
const TOP_SPEED: f64 = 1e100;

/// The times of this tick and the one before.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) now: Time,
    pub(crate) previous: Time,
}

impl Clock {
    fn seconds_since(&self, then: Time) -> f64 {
        (self.now - then) as f64 * 1e-9
    }
}

#[derive(Default)]
pub(crate) struct Motion {
    /// The position at the last tick, if there was one.
    position: Option<Vec3>,
    pub(crate) velocity: Vec3,
    /// From the viewer to where it will be at the end of the look-ahead.
    pub(crate) lead: Vec3,
    /// When the viewer last moved, while it has an estimated velocity.
    moved_at: Option<Time>,
}

impl Motion {
    /// Brings the velocity up to date, and returns a bound on how far the viewer and its
    /// look-ahead point have moved.
    pub(crate) fn advance(&mut self, viewer: &Viewer, clock: Clock, config: &Config) -> f64 {
        let step = vector::sub(
            viewer.position,
            self.position.replace(viewer.position).unwrap_or(viewer.position),
        );
        let distance = vector::length(step);
        let top_speed = config.teleport_speed.min(TOP_SPEED);
        if let Some(stated) = viewer.velocity() {
            (self.velocity, self.moved_at) = (stated.map(|c| c.clamp(-TOP_SPEED, TOP_SPEED)), None);
        } else if step != [0.0; 3] && distance <= top_speed * clock.seconds_since(clock.previous) {
            let seconds =
                clock.seconds_since(self.moved_at.replace(clock.now).unwrap_or(clock.previous));
            let travelled = vector::add(vector::scale(self.velocity, SMOOTHING), step);
            self.velocity = vector::scale(travelled, 1.0 / (SMOOTHING + seconds));
        } else if step != [0.0; 3] || self.moved_at.is_none() || clock.now >= self.rests_at() {
            (self.velocity, self.moved_at) = ([0.0; 3], None);
        }
        let lead = vector::scale(self.velocity, config.look_ahead.as_secs_f64());
        distance + vector::length(vector::sub(lead, std::mem::replace(&mut self.lead, lead)))
    }

    /// When the estimated velocity drops to zero, unless the viewer moves first.
    pub(crate) fn rests_at(&self) -> Time {
        self.moved_at.map_or(NEVER, |moved_at| moved_at.saturating_add(REST))
    }
}

//! All that a streamer keeps for one viewer.

use std::mem;

use crate::forest::Forest;
use crate::levels::Levels;
use crate::motion::{self, Clock, Motion, NEVER, Time};
use crate::neighbourhood::{Neighbourhood, Probe};
use crate::vector::{self, Vec3};
use crate::volume_table::{Visitor, Visits, VolumeTable};
use crate::{Config, Target, Viewer, ViewerId};

/// The odometer starts again past this many metres, before small steps are lost on it.
const ODOMETER_LIMIT: f64 = 1e9;
/// How fast a viewer at rest is assumed to be able to set off, in metres a second.
const NOMINAL_SPEED: f64 = 10.0;

pub(crate) struct Tracker {
    pub(crate) id: ViewerId,
    pub(crate) viewer: Viewer,
    /// The viewer is queued for the next tick.
    pub(crate) queued: bool,
    /// A range or the viewer's limit changed.
    pub(crate) reset: bool,
    /// The earliest alarm that is set for the viewer.
    pub(crate) alarm: Time,
    /// One for each stand of ranged levels that there was at the last update.
    pub(crate) neighbourhoods: Vec<Neighbourhood>,
    pub(crate) visits: Visits,
    motion: Motion,
    /// Grows by at least as much as the viewer or its look-ahead point moves.
    odometer: f64,
}

impl Tracker {
    pub(crate) fn new(id: ViewerId, viewer: Viewer) -> Self {
        Self {
            id,
            viewer,
            queued: false,
            reset: false,
            alarm: NEVER,
            neighbourhoods: Vec::new(),
            visits: Visits::default(),
            motion: Motion::default(),
            odometer: 0.0,
        }
    }

    /// Has the next tick update the viewer.
    #[inline]
    pub(crate) fn enqueue(&mut self, queue: &mut Vec<ViewerId>) {
        if !mem::replace(&mut self.queued, true) {
            queue.push(self.id);
        }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.viewer.limit() > Target::Unloaded
    }

    pub(crate) fn velocity(&self) -> Vec3 {
        self.motion.velocity
    }

    /// Brings the viewer's claims up to date, and returns when time alone will next change them.
    pub(crate) fn update(
        &mut self,
        clock: Clock,
        config: &Config,
        ranged: &Forest,
        volumes: &VolumeTable,
        levels: &mut Levels,
    ) -> Time {
        let step = self.motion.advance(&self.viewer, clock, config);
        if !self.is_on() {
            self.release(volumes, levels);
            return self.motion.rests_at();
        }
        // Rounded up, so that it never falls behind the viewer.
        self.odometer = (self.odometer + step) * (1.0 + 4.0 * f64::EPSILON);
        let reset = mem::take(&mut self.reset) || self.odometer > ODOMETER_LIMIT;
        if reset {
            self.odometer = 0.0;
        }
        let (position, shows) =
            (self.viewer.position, self.viewer.limit() == Target::LoadedVisible);
        let probe = Probe {
            viewer: self.id,
            position,
            lead: self.motion.lead,
            lead_length: vector::length(self.motion.lead),
            odometer: self.odometer,
            range_scale: self.viewer.range_scale(),
            default_range: config.default_range,
            stretch: 1.0 + config.hysteresis,
            shows,
        };
        if self.neighbourhoods.len() < ranged.stands().len() {
            self.neighbourhoods.resize_with(ranged.stands().len(), Neighbourhood::new);
        }
        for (neighbourhood, stand) in self.neighbourhoods.iter_mut().zip(ranged.stands()) {
            if reset {
                neighbourhood.reset(&probe, stand, levels);
            }
            neighbourhood.update(&probe, stand, levels);
        }
        let visitor = Visitor { viewer: self.id, position, shows, restate: reset };
        let cooled = self.visits.update(
            &visitor,
            clock.now,
            motion::time(config.cool_down),
            volumes,
            levels,
        );
        cooled.min(self.motion.rests_at())
    }

    /// Gives up every claim.
    pub(crate) fn release(&mut self, volumes: &VolumeTable, levels: &mut Levels) {
        self.neighbourhoods
            .drain(..)
            .for_each(|neighbourhood| neighbourhood.release(self.id, levels));
        self.visits.end_all(self.id, volumes, levels);
    }

    /// How soon the viewer needs something that lies at `offset`, which is `distance` long.
    pub(crate) fn seconds_to(&self, offset: Vec3, distance: f64, view_bias: f64) -> f64 {
        if distance == 0.0 || distance.is_infinite() {
            return distance;
        }
        let toward = offset.map(|c| c / distance);
        // A viewer can turn, so half of its speed counts to the side and a quarter behind.
        let velocity = self.motion.velocity;
        let speed = vector::length(velocity);
        let closing = (0.5 * (speed + vector::dot(velocity, toward))).max(0.25 * speed);
        let facing = self.viewer.direction().and_then(vector::direction);
        let turned =
            facing.map_or(0.0, |facing| (0.5 - 0.5 * vector::dot(facing, toward)).clamp(0.0, 1.0));
        self.weighted(distance / (NOMINAL_SPEED + closing) * (1.0 + view_bias * turned))
    }

    /// The same, if the viewer stood still and faced nowhere.
    pub(crate) fn resting_seconds_to(&self, distance: f64) -> f64 {
        self.weighted(distance / NOMINAL_SPEED)
    }

    fn weighted(&self, seconds: f64) -> f64 {
        let priority = f64::from(self.viewer.priority());
        if priority < 0.0 { seconds * (1.0 - priority) } else { seconds / (1.0 + priority) }
    }
}

//! The streamer and its tick. Its other methods are in the modules below, by subject.

mod levels;
mod queries;
mod viewers;
mod volumes;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;
use std::{fmt, mem};

use crate::forest::Forest;
use crate::levels::Levels;
use crate::motion::{self, Clock, NEVER, Time};
use crate::paged::Slab;
use crate::tracker::Tracker;
use crate::volume_table::VolumeTable;
use crate::{Config, Error, InterestChange, TargetChange, ViewerId};

/// Turns viewers, volumes, data layers and requests into a target for every level.
///
/// Change the inputs in any order, then [`tick`](Self::tick) and read the
/// [`changes`](Self::changes). A call that returns an error has changed nothing. The same calls
/// always give the same results in the same order.
///
/// A [`LevelId`](crate::LevelId) that is forgotten, or was never given out, reads as a removed level
/// with no bounds, and changing it does nothing.
pub struct Streamer {
    config: Config,
    levels: Levels,
    /// The levels with bounds and a distance rule.
    ranged: Forest,
    /// The other levels with bounds.
    unranged: Forest,
    volumes: VolumeTable,
    trackers: Slab<Tracker>,
    /// The viewers that the next tick must update.
    queue: Vec<ViewerId>,
    /// When to update a viewer though no input has changed. An entry is void unless it is that
    /// viewer's `alarm`.
    alarms: BinaryHeap<Reverse<(Time, ViewerId)>>,
    clock: Clock,
    stale: bool,
    moved: bool,
    changes: Vec<TargetChange>,
    interest_changes: Vec<InterestChange>,
}

impl fmt::Debug for Streamer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Streamer")
            .field("config", &self.config)
            .field("levels", &self.level_count())
            .field("viewers", &self.viewers().count())
            .finish_non_exhaustive()
    }
}

impl Streamer {
    /// A streamer with no levels or viewers. It refuses a NaN, infinite or negative setting.
    pub fn new(config: Config) -> Result<Streamer, Error> {
        config.check()?;
        Ok(Self {
            config,
            levels: Levels::default(),
            ranged: Forest::default(),
            unranged: Forest::default(),
            volumes: VolumeTable::default(),
            trackers: Slab::default(),
            queue: Vec::new(),
            alarms: BinaryHeap::new(),
            clock: Clock::default(),
            stale: false,
            moved: false,
            changes: Vec::new(),
            interest_changes: Vec::new(),
        })
    }

    /// Brings every target up to date.
    ///
    /// `now` is measured from any fixed moment; if it goes back, time stands still until it catches
    /// up. The cost follows what is near the viewers that moved. With nothing to do, a tick takes
    /// constant time and does not allocate.
    pub fn tick(&mut self, now: Duration) {
        let clock = Clock { now: motion::time(now).max(self.clock.now), previous: self.clock.now };
        self.clock = clock;
        self.changes.clear();
        self.interest_changes.clear();
        self.ring_alarms();
        self.moved = mem::take(&mut self.stale) || !self.queue.is_empty();
        if !self.moved {
            return;
        }
        for id in self.queue.drain(..) {
            let Some(tracker) = self.trackers.get_mut(id.slot, id.generation) else { continue };
            tracker.queued = false;
            let alarm =
                tracker.update(clock, &self.config, &self.ranged, &self.volumes, &mut self.levels);
            if alarm < tracker.alarm {
                tracker.alarm = alarm;
                self.alarms.push(Reverse((alarm, id)));
            }
        }
        self.levels.commit();
        self.levels.settle(&mut self.changes);
        self.levels.settle_interest(&mut self.interest_changes);
    }

    fn ring_alarms(&mut self) {
        while let Some(&Reverse((time, id))) = self.alarms.peek()
            && time <= self.clock.now
        {
            self.alarms.pop();
            if let Some(tracker) = self.trackers.get_mut(id.slot, id.generation)
                && tracker.alarm == time
            {
                tracker.alarm = NEVER;
                tracker.enqueue(&mut self.queue);
            }
        }
    }

    /// The levels whose target the last tick changed, each once, in the order of their ids.
    pub fn changes(&self) -> &[TargetChange] {
        &self.changes
    }

    /// Whether the last tick may have changed an urgency, or whether a level blocks.
    pub fn moved(&self) -> bool {
        self.moved
    }

    /// Whether an input has changed since the last tick.
    pub fn is_stale(&self) -> bool {
        self.stale
    }

    /// The time before which a tick will change nothing unless an input does: a cool-down may end
    /// then, or a viewer come to rest. `None` if time alone will never change anything.
    pub fn next_deadline(&self) -> Option<Duration> {
        self.alarms.peek().map(|&Reverse((time, _))| Duration::from_nanos(time))
    }

    /// Starts or stops recording [`interest_changes`](Self::interest_changes). It is off at first.
    /// Levels that are already in a viewer's interest are not reported as entering.
    pub fn track_interest(&mut self, track: bool) {
        self.levels.track_interest(track);
    }

    /// The levels that entered or left a viewer's interest in the last tick, by viewer and level.
    ///
    /// A level is in a viewer's interest while it is in range or held by one of that viewer's
    /// volumes, whatever its data layers say. Look-ahead and requests do not count.
    pub fn interest_changes(&self) -> &[InterestChange] {
        &self.interest_changes
    }
}

//! The game loop of a flight: an engine that only counts.

use std::path::Path;
use std::time::Duration;

use farfield_streaming::{LevelId, Viewer, ViewerId};
use farfield_world::{Area, Change, Readiness, World};

use super::Options;
use super::logs::{Kept, Logs, Moment};
use super::pacing::Pacer;
use super::route::{self, Leg, Place, Route};
use super::stats::{FlightSummary, Tally};
use crate::failure::{Failure, Result};
use crate::progress::Bar;
use crate::units::{counted, place, size};

/// A wait in which nothing is read and nothing changes for this long has failed.
const PATIENCE: Duration = Duration::from_secs(60);
/// With nothing to do and nothing being read, a wait is for game time alone, such as the dwell
/// before one level may displace another. It then passes this much a frame.
const SKIP: Duration = Duration::from_millis(100);

pub struct Flight<'a> {
    world: World,
    viewer: ViewerId,
    /// `None` once the world is closing.
    position: Option<Place>,
    options: &'a Options,
    logs: Logs,
    /// The open frame's changes, each with the time at which it was taken.
    kept: Vec<(Duration, Kept)>,
    pacer: Pacer,
    last_frame: Duration,
    /// Game time that the next frame gets beyond the real.
    skipped: Duration,
    tally: Tally,
    bar: Bar,
}

impl<'a> Flight<'a> {
    pub fn new(
        mut world: World,
        options: &'a Options,
        pacer: Pacer,
        logs: Logs,
        route: &Route,
    ) -> Result<Self> {
        let position = route.legs()[0].end();
        let quiet = logs.has_stream();
        Ok(Self {
            viewer: world.add_viewer(Viewer::at(position))?,
            world,
            position: Some(position),
            options,
            logs,
            kept: Vec::with_capacity(1024),
            pacer,
            last_frame: Duration::ZERO,
            skipped: Duration::ZERO,
            tally: Tally::new(),
            bar: if quiet { Bar::hidden() } else { Bar::percent("loading") },
        })
    }

    pub fn run(mut self, pack: &Path, route: &Route) -> Result<FlightSummary> {
        let (mut done, total) = (0, route.legs().iter().map(steps).sum());
        for leg in route.legs() {
            let bar = self.bar.clone();
            let show = move |part: f64| bar.set(done + (part * steps(leg) as f64) as u64, total);
            done += steps(leg);
            if let Leg::Fly(path) = leg {
                self.follow(path, &show)?;
            }
            self.position = Some(leg.end());
            self.bar.set_label("loading".into());
            let began = self.pacer.now();
            let ended =
                self.wait(|flight| match flight.world.readiness(Area::Viewer(flight.viewer)) {
                    Readiness::Pending(part) => {
                        show(if matches!(leg, Leg::Jump(_)) { part.into() } else { 1.0 });
                        false
                    }
                    // Stand-ins may still be changing places, and what is there when the wait ends
                    // must not depend on the order in which reads came.
                    _ => !flight.world.readiness(Area::All).is_pending(),
                })?;
            if !ended {
                return Err(stalled(pack, &format!("at {}", place(leg.end()))));
            }
            let wait = began..self.pacer.now();
            self.tally.wait_ended(&wait);
            self.logs.ready(self.tally.last_frame(), wait, leg.end())?;
        }

        self.bar.set_label("closing".into());
        self.bar.set(1, 1);
        self.position = None;
        self.world.runtime_mut().begin_close();
        if !self.wait(|flight| flight.world.runtime().is_closed())? {
            return Err(stalled(pack, "while closing"));
        }
        let mut summary = self.tally.finish(pack, &self.world, self.options, self.pacer.now());
        summary.report = self.logs.finish(&summary)?;
        Ok(summary)
    }

    /// Moves along `path` at 60 Hz.
    fn follow(&mut self, path: &route::Path, show: impl Fn(f64)) -> Result {
        self.bar.set_label("flying".into());
        let (start, mut seconds) = (self.pacer.now(), 0.0);
        while seconds < path.seconds() {
            self.pacer.next_frame();
            seconds = (self.pacer.now() - start).as_secs_f64();
            self.position = Some(path.at(seconds));
            self.frame(true)?;
            show((seconds / path.seconds()).min(1.0));
        }
        Ok(())
    }

    /// Runs frames until `is_over`, each as soon as there may be something to do. Returns false if
    /// it gave up.
    fn wait(&mut self, is_over: impl Fn(&Self) -> bool) -> Result<bool> {
        let (mut bytes_read, mut last_sign) = (0, self.pacer.now());
        loop {
            let outcome = self.frame(false)?;
            if is_over(self) {
                return Ok(true);
            }
            let stats = self.world.stats();
            let read_before = std::mem::replace(&mut bytes_read, stats.bytes_read);
            if outcome.changed || bytes_read != read_before || self.pacer.is_disk_busy() {
                last_sign = self.pacer.now();
            } else if self.pacer.now() - last_sign > PATIENCE {
                return Ok(false);
            }
            if !outcome.changed && (!outcome.spent_budget || self.pacer.is_virtual()) {
                self.pacer.nap();
                if stats.jobs_outstanding == 0 {
                    self.skipped = SKIP;
                }
            }
        }
    }

    fn frame(&mut self, moving: bool) -> Result<FrameOutcome> {
        let start = self.pacer.now();
        let elapsed = start - std::mem::replace(&mut self.last_frame, start);
        let dt = elapsed + std::mem::take(&mut self.skipped);
        let mut changed = false;
        if let Some(position) = self.position {
            self.world.move_viewer(self.viewer, position)?;
        }
        let mut frame = self.world.frame(dt, self.options.frame_budget);
        while let Some(change) = frame.next() {
            changed = true;
            let taken = self.logs.is_on().then(|| self.pacer.now());
            let (actors, spawned) = match &change {
                Change::Spawn(actors) => (actors.len(), actors.len()),
                Change::Despawn(actors) => (actors.len(), 0),
                _ => (0, 0),
            };
            self.pacer.work(actors, self.options.spawn_cost * spawned as u32);
            if let Change::Level(level) = &change {
                self.tally.level_changed(level);
            }
            self.kept.extend(taken.and_then(|taken| Some((taken, Kept::of(change)?))));
        }
        drop(frame);
        let spent = self.pacer.now() - start;

        let stats = self.world.stats();
        let late: Option<Vec<LevelId>> = moving.then(|| self.world.late_levels().collect());
        self.tally.frame_ended(spent, &stats, late.as_deref());
        self.logs.frame(&Moment {
            frame: self.tally.last_frame(),
            time: start..start + spent,
            position: self.position,
            late: late.as_deref(),
            changes: &self.kept,
            stats: &stats,
            world: &self.world,
        })?;
        self.kept.clear();
        if changed && !self.bar.is_hidden() {
            let actors = counted(stats.actors_spawned - stats.actors_despawned, "actor");
            self.bar.set_message(format!("{actors}, {}", size(stats.memory.total_bytes)));
        }
        Ok(FrameOutcome { changed, spent_budget: spent >= self.options.frame_budget })
    }
}

struct FrameOutcome {
    changed: bool,
    spent_budget: bool,
}

/// A leg's share of the progress bar: about the milliseconds that it takes.
fn steps(leg: &Leg) -> u64 {
    50 + (leg.seconds() * 1e3) as u64
}

fn stalled(pack: &Path, when: &str) -> Failure {
    Failure::at(pack, format_args!("streaming stalled {when}: nothing happened for {PATIENCE:?}"))
}

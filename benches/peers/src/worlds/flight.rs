//! The flight: over the 6.3 km city at 100 m/s and 60 Hz in real time, with a teleport, into `hecs`.
//!
//! A frame's time runs from moving the viewer until the frame is dropped, so it includes the
//! engine's work. The frames in which the first view loads, before take-off, count too. A frame is
//! late if a level within half its range is not visible, which is found by scanning the map, off
//! the clock. The teleport lasts until the first frame after it that is not late.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use farfield_benches::city::LEGS;
use farfield_benches::grid::FRAME;
use farfield_cook::Cooker;
use farfield_loader::Bytes;
use farfield_streaming::{LevelId, Viewer, ViewerId};
use farfield_world::{Actor, ActorHandle, Area, AssetHandle, Change, LevelState, Readiness, World};

use super::{BUDGET, Runs, arguments, city, print_figures, process};
use crate::Result;
use crate::report::Bound::{AtLeast, AtMost};
use crate::report::{Report, Role, Row};
use crate::session::{Session, progress};

/// What the rest of an engine spends on an actor that spawns.
const ACTOR_COST: Duration = Duration::from_micros(20);
/// With the budget, and half as many without. Each takes 21 s.
const MOST_FLIGHTS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(60);

const FIGURES: [&str; 10] = [
    "frames",
    "mean, ms",
    "99th percentile, ms",
    "worst frame, ms",
    "worst frame by the thread's CPU time, ms",
    "late frames outside the teleport",
    "late frames of the teleport",
    "frames until the first view is ready",
    "actors spawned",
    "most actors alive",
];
const WORST: usize = 3;
const LATE: usize = 5;
/// How many of the figures a child returns. Each frame's wall and CPU time follow them.
const COUNTS: usize = FIGURES.len() - LATE;

pub fn compare(session: &Session, report: &mut Report) -> Result<()> {
    let title = format!("The flight over 6.3 km of {}", city::origin());
    if !session.wants(&title) {
        return Ok(());
    }
    let archive = session.folder.join("city.pack");
    // The scan for late levels knows nothing of stand-ins.
    Cooker::new().proxies(false).cook(&city::scene(session, 6.3)?, &archive)?;

    let mut cases = [Runs::new("2 ms budget"), Runs::new("no budget")];
    let row = |samples| Row::new("", Role::Farfield, samples);
    let (mut all_wall, mut all_cpu) = (row(Vec::new()), row(Vec::new()));
    for round in 0..session.runs.min(MOST_FLIGHTS) {
        let modes = if round % 2 == 0 { &["budget", "unlimited"][..] } else { &["budget"] };
        for (&mode, case) in modes.iter().zip(&mut cases) {
            progress(&format!("flight {}, {}", round + 1, case.label));
            let values = session.run_child(&arguments(mode, &archive))?;
            let (counts, times) = values.split_at(COUNTS);
            let [wall, cpu] =
                [0, 1].map(|clock| row(times[clock..].iter().step_by(2).copied().collect()));
            let frames = wall.samples.len() as f64;
            let mean = wall.samples.iter().sum::<f64>() / frames;
            let times = [frames, mean, wall.quantile(0.99), wall.quantile(1.0), cpu.quantile(1.0)];
            case.values.push([&times, counts].concat());
            if mode == "budget" {
                all_wall.samples.extend(wall.samples);
                all_cpu.samples.extend(cpu.samples);
            }
        }
    }
    progress("");
    print_figures(&title, &FIGURES, &cases);
    let (frames, tail) = (all_wall.samples.len(), all_wall.quantile(0.999));
    println!(
        "Over all {frames} frames with a budget, the 99.9th percentile is {tail:.3} ms, \
         or {:.3} ms by the thread's CPU time.\n",
        all_cpu.quantile(0.999)
    );

    let [budgeted, unlimited] = &cases;
    let overrun = tail / millis(BUDGET);
    report.target("B7", "flight: 99.9th percentile over the budget", overrun, AtMost(1.25));
    report.target("B7", "flight: late outside the teleport", budgeted.most(LATE), AtMost(0.0));
    let gain = unlimited.most(WORST) / budgeted.most(WORST);
    report.target("B7", "flight: worst frame, shorter than with no budget", gain, AtLeast(10.0));
    Ok(())
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// The arguments are `budget` or `unlimited`, and an archive.
pub fn child(arguments: &[String]) -> Result<Vec<f64>> {
    let [mode, archive] = arguments else { return Err("expected a mode and a file".into()) };
    let mut world = World::open(archive)?;
    let mut flight = Flight {
        viewer: world.add_viewer(Viewer::at(LEGS[0].start))?,
        world,
        engine: Engine::default(),
        budget: if mode == "budget" { BUDGET } else { Duration::MAX },
        next_frame: Instant::now(),
        times: Vec::with_capacity(1 << 13),
        most_alive: 0,
    };
    let first_view = flight.wait_for_first_view()?;
    let (mut late, mut late_in_teleport) = (0, 0);
    for (index, leg) in LEGS.into_iter().enumerate() {
        let mut teleporting = index > 0;
        for position in leg.positions() {
            flight.frame(position)?;
            let is_late = flight.is_late(position);
            teleporting &= is_late;
            *if teleporting { &mut late_in_teleport } else { &mut late } += u32::from(is_late);
        }
        if teleporting {
            return Err("streaming never caught up with the teleport".into());
        }
    }
    flight.close()?;
    let spawned = flight.world.stats().actors_spawned as u32;
    let counts: [_; COUNTS] = [late, late_in_teleport, first_view, spawned, flight.most_alive];
    Ok(counts.into_iter().map(f64::from).chain(flight.times).collect())
}

struct Flight {
    world: World,
    viewer: ViewerId,
    engine: Engine,
    budget: Duration,
    next_frame: Instant,
    /// Each frame's wall time and CPU time, in milliseconds.
    times: Vec<f64>,
    most_alive: u32,
}

impl Flight {
    /// Returns the frames that it took.
    fn wait_for_first_view(&mut self) -> Result<u32> {
        for frames in 1..PATIENCE.div_duration_f64(FRAME) as u32 {
            self.frame(LEGS[0].start)?;
            match self.world.readiness(Area::Viewer(self.viewer)) {
                Readiness::Ready => return Ok(frames),
                Readiness::Pending(_) => {}
                other => return Err(format!("the first view did not load: {other:?}").into()),
            }
        }
        Err("the first view took too long".into())
    }

    fn frame(&mut self, position: [f64; 3]) -> Result<()> {
        std::thread::sleep(self.next_frame.saturating_duration_since(Instant::now()));
        let (cpu_start, start) = (process::thread_time(), Instant::now());
        self.world.move_viewer(self.viewer, position)?;
        let mut frame = self.world.frame(FRAME, self.budget);
        while let Some(change) = frame.next() {
            self.engine.apply(change);
        }
        drop(frame);
        let (end, cpu_end) = (Instant::now(), process::thread_time());
        self.times.extend([millis(end - start), millis(cpu_end - cpu_start)]);
        self.most_alive = self.most_alive.max(self.engine.ecs.len());
        self.next_frame = (self.next_frame + FRAME).max(end);
        Ok(())
    }

    fn is_late(&self, position: [f64; 3]) -> bool {
        let map = self.world.streamer();
        map.level_ids().any(|level| {
            let reach = map.bounds(level).zip(map.range(level));
            reach.is_some_and(|(bounds, range)| bounds.distance_to(position) <= range / 2.0)
                && !self.engine.visible.contains(&level)
        })
    }

    /// Checks that the engine had what the world says, and that closing takes it all away.
    fn close(&mut self) -> Result<()> {
        let agree = self.engine.ecs.len() as usize == self.world.actor_count();
        let mut closing = self.world.close();
        while let Some(change) = closing.next() {
            self.engine.apply(change);
        }
        let is_empty = self.engine.ecs.is_empty() && self.engine.assets.is_empty();
        if agree && is_empty { Ok(()) } else { Err("the engine and the world disagree".into()) }
    }
}

#[derive(Default)]
struct Engine {
    ecs: hecs::World,
    entities: HashMap<ActorHandle, hecs::Entity>,
    assets: HashMap<AssetHandle, Option<Bytes>>,
    visible: HashSet<LevelId>,
}

impl Engine {
    fn apply(&mut self, change: Change) {
        match change {
            Change::Upload(upload) => {
                self.assets.insert(upload.asset().handle(), upload.bytes().cloned());
            }
            Change::Release(asset) => {
                self.assets.remove(&asset.handle()).expect("it was uploaded");
            }
            Change::Spawn(actors) => {
                actors.iter().for_each(|actor| self.spawn(actor));
                let until = Instant::now() + ACTOR_COST * actors.len() as u32;
                while Instant::now() < until {}
            }
            Change::Despawn(actors) => {
                for actor in actors.iter() {
                    let entity = self.entities.remove(&actor.handle()).expect("it was spawned");
                    self.ecs.despawn(entity).expect("it is alive");
                }
            }
            Change::Level(level) if level.state() == LevelState::LoadedVisible => {
                self.visible.insert(level.level());
            }
            Change::Level(level) => _ = self.visible.remove(&level.level()),
            _ => {}
        }
    }

    fn spawn(&mut self, actor: &Actor) {
        let model = actor.assets().next().map(|asset| asset.handle());
        assert!(model.is_none_or(|model| self.assets.contains_key(&model)), "it was uploaded");
        let parent = actor.parent().map(|parent| self.entities[&parent]);
        let name = actor.name().to_owned();
        let entity = self.ecs.spawn((actor.id(), name, actor.local_matrix(), parent, model));
        self.entities.insert(actor.handle(), entity);
    }
}

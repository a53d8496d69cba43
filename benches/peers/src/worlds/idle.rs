//! What an idle frame does: nothing, with the workers asleep.
//!
//! A viewer travels, stops, and rests until the garbage is collected. Then it is put where it
//! already is before each frame, as a game would do: for two seconds at 60 Hz, which would show a
//! worker that polls, and then back to back for half an hour of game time.

use std::thread::sleep;
use std::time::{Duration, Instant};

use farfield_benches::grid::FRAME;
use farfield_benches::tiles::Tiles;
use farfield_streaming::{Viewer, ViewerId};
use farfield_world::{Area, Readiness, World};

use super::process::Workers;
use super::{BUDGET, archive_of, arguments, heap, print_figures, run_cases, system_calls};
use crate::Result;
use crate::report::Bound::AtMost;
use crate::report::Report;
use crate::session::Session;

/// About 40 MiB are in view.
const WORLD: Tiles = Tiles { side: 14, actors: 100, own_assets: 1 };
const TIGHT_CAP_BYTES: u64 = 16 << 20;
const PACED_FRAMES: u32 = 120;
const RAPID_FRAMES: u32 = 108_000;
/// Ten seconds of game time, which is twice what garbage waits.
const QUIET_FRAMES: u32 = 600;
const MOST_RUNS: usize = 3;

const FIGURES: [&str; 7] = [
    "allocations",
    "system calls",
    "the workers' context switches",
    "the workers' CPU time, ns",
    "a frame, ns",
    "frames",
    "actors alive",
];

pub fn compare(session: &Session, report: &mut Report) -> Result<()> {
    let title = "Idle frames";
    if !session.wants(title) {
        return Ok(());
    }
    let archive = archive_of(session, "tiles", WORLD)?;
    let cases = [
        ("the view fits", arguments("roomy", &archive)),
        ("the view overflows the cap", arguments("tight", &archive)),
    ];
    let cases = run_cases(session, session.runs.min(MOST_RUNS), cases)?;
    print_figures(title, &FIGURES, &cases);
    for (figure, what) in ["allocating", "calling the system", "waking a worker"].iter().enumerate()
    {
        let most = cases[0].most(figure).max(cases[1].most(figure));
        report.target("B8", &format!("idle frames: {what}"), most, AtMost(0.0));
    }
    Ok(())
}

/// The arguments are `roomy` or `tight`, and an archive.
pub fn child(arguments: &[String]) -> Result<Vec<f64>> {
    let [mode, archive] = arguments else { return Err("expected a mode and a file".into()) };
    let (builder, is_tight) = (World::builder(), mode == "tight");
    heap::start_counting();
    let mut world =
        if is_tight { builder.memory_cap(TIGHT_CAP_BYTES) } else { builder }.open(archive)?;
    let viewer = world.add_viewer(Viewer::at(WORLD.centre()))?;
    arrive_and_rest(&mut world, viewer)?;
    match world.readiness(Area::Viewer(viewer)) {
        Readiness::Ready if !is_tight => {}
        Readiness::DoesNotFit { .. } if is_tight => {}
        other => return Err(format!("the resting view is {other:?}").into()),
    }

    system_calls::start_counting()?;
    let workers_before = Workers::now()?;
    let (mut allocations, mut calls, mut changes) = (0, 0, 0);
    let mut count = |frames: u32| -> Result<Duration> {
        let (allocations_before, calls_before) = (heap::allocations(), system_calls::count());
        let start = Instant::now();
        for _ in 0..frames {
            changes += frame(&mut world, viewer, WORLD.centre())?;
        }
        allocations += heap::allocations() - allocations_before;
        calls += system_calls::count() - calls_before;
        Ok(start.elapsed() / frames)
    };
    for _ in 0..PACED_FRAMES {
        count(1)?;
        sleep(FRAME);
    }
    let each = count(RAPID_FRAMES)?;
    // A worker that the last frame woke has time to show it.
    sleep(FRAME);
    let workers = Workers::now()?;
    if changes > 0 || heap::allocations() == 0 {
        return Err("the frames were not idle, or allocations go uncounted".into());
    }
    Ok(vec![
        allocations as f64,
        calls as f64,
        workers.context_switches - workers_before.context_switches,
        workers.cpu_nanos - workers_before.cpu_nanos,
        each.as_nanos() as f64,
        f64::from(PACED_FRAMES + RAPID_FRAMES),
        world.actor_count() as f64,
    ])
}

/// Returns the number of changes.
fn frame(world: &mut World, viewer: ViewerId, position: [f64; 3]) -> Result<usize> {
    world.move_viewer(viewer, position)?;
    let mut frame = world.frame(FRAME, BUDGET);
    Ok(std::iter::from_fn(|| frame.next()).count())
}

fn arrive_and_rest(world: &mut World, viewer: ViewerId) -> Result<()> {
    let [x, y, z] = WORLD.centre();
    let mut quiet = 0;
    for metres_left in (0..300).rev().chain(std::iter::repeat_n(0, 100_000)) {
        let changes = frame(world, viewer, [x - f64::from(metres_left), y, z])?;
        let is_busy = metres_left > 0 || changes > 0 || world.stats().jobs_outstanding > 0;
        quiet = if is_busy { 0 } else { quiet + 1 };
        if quiet == QUIET_FRAMES {
            // The workers may still be freeing what was collected.
            sleep(Duration::from_millis(100));
            return Ok(());
        }
        sleep(Duration::from_micros(200));
    }
    Err("the world never came to rest".into())
}

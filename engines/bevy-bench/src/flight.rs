//! One run: an app with no renderer, in which a contender streams the city.
//!
//! A frame's time is the whole of `App::update`. The app does nothing but stream, and keep the
//! transforms, bounds and visibility of what has been streamed.

use std::path::Path;
use std::time::{Duration, Instant};

use bevy::asset::AssetMetaCheck;
use bevy::camera::visibility::VisibilityPlugin;
use bevy::image::{CompressedImageFormats, ImageLoader};
use bevy::math::DVec3;
use bevy::mesh::MeshPlugin;
use bevy::prelude::*;
use bevy::tasks::{IoTaskPool, TaskPoolBuilder};
use bevy::time::TimePlugin;
use farfield_benches::Result;
use farfield_benches::city::LEGS;
use farfield_benches::grid::FRAME;
use farfield_benches::report::{Role, Row};

use crate::census;
use crate::export::{self, Cell};

/// Each contender loads on this many threads.
pub const THREADS: usize = 2;
/// Between the frames of a loading screen. Spinning would take a core from the threads that load.
const NAP: Duration = Duration::from_millis(1);
/// After a flight, for whatever is still to come or go.
const SETTLING_FRAMES: u32 = 30;
const PATIENCE: Duration = Duration::from_secs(20);

pub const FLIGHT_FIGURES: [&str; 8] = [
    "worst frame, ms",
    "worst frame by the main thread's CPU time, ms",
    "99th percentile, ms",
    "median, ms",
    "mean, ms",
    "first view, ms",
    "late frames outside the teleport",
    "late frames of the teleport",
];
pub const LOADING_FIGURES: [&str; 1] = ["first view, ms"];

/// What the city is streamed around.
#[derive(Component)]
pub struct Eye;

pub trait Contender {
    fn add_plugins(&self, app: &mut App);
    /// Starts streaming, on the clock.
    fn open(&self, world: &mut World, folder: &Path, eye: Entity) -> Result<()>;
    /// Whether all of a cell is spawned, with its meshes.
    fn is_visible(&self, world: &World, cell: usize) -> bool;
    /// Whether the visible cells have their textures too.
    fn has_textures(&self, _: &World) -> bool {
        true
    }
    fn texture(&self, world: &World, drawn: Entity) -> Option<AssetId<Image>>;
}

/// Loads the first view as fast as it will go. Returns [`LOADING_FIGURES`], and then a census.
pub fn load(contender: &dyn Contender, folder: &Path) -> Result<Vec<f64>> {
    let mut run = Run::new(contender, folder, false)?;
    let first_view = run.first_view(folder)?;
    Ok([&[first_view][..], &census::take(run.app.world_mut(), contender)?].concat())
}

/// Flies the route at 60 Hz in real time. Returns [`FLIGHT_FIGURES`], and then a census.
pub fn fly(contender: &dyn Contender, folder: &Path) -> Result<Vec<f64>> {
    let mut run = Run::new(contender, folder, true)?;
    let first_view = run.first_view(folder)?;
    let (mut late, mut late_in_teleport) = (0.0, 0.0);
    for (index, leg) in LEGS.into_iter().enumerate() {
        let mut teleporting = index > 0;
        for position in leg.positions() {
            run.position = position;
            run.frame();
            let is_late = !run.has_all_within(0.5);
            teleporting &= is_late;
            *if teleporting { &mut late_in_teleport } else { &mut late } += f64::from(is_late);
        }
    }
    let times = Row::new("", Role::Farfield, run.times.clone());
    let mean = times.samples.iter().sum::<f64>() / times.samples.len() as f64;
    let [worst, tail, median] = [1.0, 0.99, 0.5].map(|at| times.quantile(at));
    let figures: [_; FLIGHT_FIGURES.len()] =
        [worst, millis(run.most_cpu), tail, median, mean, first_view, late, late_in_teleport];

    (0..SETTLING_FRAMES).for_each(|_| run.frame());
    run.wait_for_view()?;
    Ok([&figures[..], &census::take(run.app.world_mut(), contender)?].concat())
}

struct Run<'a> {
    contender: &'a dyn Contender,
    app: App,
    eye: Entity,
    position: [f64; 3],
    /// The judge's own copy.
    cells: Vec<Cell>,
    is_paced: bool,
    next_frame: Instant,
    /// Of each frame, in milliseconds.
    times: Vec<f64>,
    /// The most that the main thread has run in a frame.
    most_cpu: Duration,
}

impl<'a> Run<'a> {
    fn new(contender: &'a dyn Contender, folder: &Path, is_paced: bool) -> Result<Self> {
        // Bevy would give a machine of two cores one thread for loading.
        IoTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
        let file_path = folder.display().to_string();
        let assets = AssetPlugin { file_path, meta_check: AssetMetaCheck::Never, ..default() };
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, assets));
        app.add_plugins((ImagePlugin::default(), MeshPlugin, VisibilityPlugin));
        app.register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE));
        contender.add_plugins(&mut app);
        app.finish();
        app.cleanup();
        let eye = app.world_mut().spawn((Eye, Transform::default())).id();
        // Schedules are built by their first run, which is no part of streaming.
        (0..3).for_each(|_| app.update());

        let (cells, position) = (export::read_cells(folder)?, LEGS[0].start);
        let (next_frame, times) = (Instant::now(), Vec::with_capacity(1 << 12));
        Ok(Self {
            contender,
            app,
            eye,
            position,
            cells,
            is_paced,
            next_frame,
            times,
            most_cpu: Duration::ZERO,
        })
    }

    /// The milliseconds from opening until every cell in range is visible.
    fn first_view(&mut self, folder: &Path) -> Result<f64> {
        let start = Instant::now();
        self.next_frame = start;
        self.contender.open(self.app.world_mut(), folder, self.eye)?;
        self.wait_for_view()?;
        Ok(millis(start.elapsed()))
    }

    fn wait_for_view(&mut self) -> Result<()> {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            self.frame();
            if self.has_all_within(1.0) && self.contender.has_textures(self.app.world()) {
                return Ok(());
            }
        }
        Err("the view did not load".into())
    }

    fn frame(&mut self) {
        std::thread::sleep(self.next_frame.saturating_duration_since(Instant::now()));
        let place = Transform::from_translation(DVec3::from(self.position).as_vec3());
        self.app.world_mut().entity_mut(self.eye).insert(place);
        let (cpu_start, start) = (thread_time(), Instant::now());
        self.app.update();
        let end = Instant::now();
        self.most_cpu = self.most_cpu.max(thread_time() - cpu_start);
        self.times.push(millis(end - start));
        self.next_frame =
            if self.is_paced { (self.next_frame + FRAME).max(end) } else { end + NAP };
    }

    /// Whether every cell within a share of its range is visible.
    fn has_all_within(&self, share: f64) -> bool {
        self.cells.iter().enumerate().all(|(index, cell)| {
            cell.distance_to(self.position) > cell.range * share
                || self.contender.is_visible(self.app.world(), index)
        })
    }
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// How long this thread has run, which leaves out the time that it waited for a core.
fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one `timespec`, to which it is given a pointer.
    let result = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    assert_eq!(result, 0, "each thread has a clock");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

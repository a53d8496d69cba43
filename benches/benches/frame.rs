//! What a frame costs the game thread, before an engine that does nothing with its changes.
//!
//! The loader has no workers. Its jobs run between frames, off the clock, so every run does the
//! same work however fast its frames follow one another.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput, criterion_main};
use farfield_benches::grid::{FRAME, Routes, Sizes, Workload};
use farfield_benches::tiles::Tiles;
use farfield_loader::Loader;
use farfield_streaming::{Viewer, ViewerId};
use farfield_world::{Area, Change, LevelRequest, LevelState, World};
use tempfile::TempDir;

/// 100,000 levels, 40 km across.
const LARGE: Tiles = Tiles { side: 317, actors: 8, own_assets: 0 };
const CROWDED: Tiles = Tiles { side: 1, actors: 10_000, own_assets: 0 };
const CROWDED_LEVEL: &str = "c0_0";

struct Archive(TempDir);

impl Archive {
    fn new(tiles: Tiles) -> Self {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        tiles.write(&folder.path().join("tiles.pack")).expect("the archive can be written");
        Self(folder)
    }

    fn open(&self) -> World {
        let loader = Loader::builder().workers(0).build().expect("it needs no thread");
        loader.mount(self.0.path().join("tiles.pack")).expect("the archive is whole");
        let builder = World::builder().loader(loader);
        builder.open_mounted().expect("the archive has a map")
    }
}

/// Runs a frame with no budget. Returns the actors that came or went.
fn frame(world: &mut World) -> usize {
    let (mut frame, mut actors) = (world.frame(FRAME, Duration::MAX), 0);
    while let Some(change) = frame.next() {
        if let Change::Spawn(batch) | Change::Despawn(batch) = black_box(&change) {
            actors += batch.len();
        }
    }
    actors
}

fn run_jobs(world: &World) {
    while world.runtime().loader().run_job() {}
}

fn load_all(world: &mut World) {
    let mut flush = world.flush(Area::All, Duration::from_secs(600));
    while flush.next().is_some() {}
    flush.finish().expect("the area loads");
}

/// The large map, loaded around viewers that roam it at 60 m/s.
struct Roaming {
    world: World,
    viewers: Vec<ViewerId>,
    routes: Routes,
}

impl Roaming {
    fn new(archive: &Archive, viewers: usize) -> Self {
        let levels = LARGE.side * LARGE.side;
        let mut routes = Workload { sizes: Sizes::Even, levels, viewers }.routes();
        let mut world = archive.open();
        let add = |&at| world.add_viewer(Viewer::at(at)).expect("the position is finite");
        let viewers = routes.advance().iter().map(add).collect();
        load_all(&mut world);
        Self { world, viewers, routes }
    }

    fn timed_frame(&mut self) -> Duration {
        run_jobs(&self.world);
        let positions = self.routes.advance();
        let start = Instant::now();
        for (&viewer, &position) in self.viewers.iter().zip(positions) {
            self.world.move_viewer(viewer, position).expect("the position is finite");
        }
        frame(&mut self.world);
        start.elapsed()
    }
}

fn large_map(c: &mut Criterion) {
    // Each is built only if a benchmark that needs it is selected.
    let archive = std::cell::LazyCell::new(|| Archive::new(LARGE));
    let mut resting = None;
    c.bench_function("frame/idle", |b| {
        let world = &mut resting.get_or_insert_with(|| Roaming::new(&archive, 1)).world;
        b.iter(|| frame(world));
    });
    for (name, viewers) in [("frame/a moving viewer", 1), ("frame/1,000 moving viewers", 1000)] {
        let mut roaming = None;
        c.bench_function(name, |b| {
            let roaming = roaming.get_or_insert_with(|| Roaming::new(&archive, viewers));
            b.iter_custom(|count| (0..count).map(|_| roaming.timed_frame()).sum());
        });
    }
}

/// Shows or hides the crowded level, which stays loaded.
fn switch(world: &mut World, visible: bool) -> Duration {
    let request = if visible { LevelRequest::visible() } else { LevelRequest::hidden() };
    let _request = world.load_level(CROWDED_LEVEL, request).expect("the map has the level");
    let goal = if visible { LevelState::LoadedVisible } else { LevelState::LoadedNotVisible };
    let level = world.level(CROWDED_LEVEL).expect("the map has the level");
    let (start, mut actors) = (Instant::now(), 0);
    while world.level_state(level) != goal {
        actors += frame(world);
    }
    // Despawned actors are freed in the frame that follows.
    frame(world);
    let spent = start.elapsed();
    assert_eq!(actors, CROWDED.actors as usize);
    run_jobs(world);
    spent
}

fn actors(c: &mut Criterion) {
    let archive = Archive::new(CROWDED);
    let mut world = archive.open();
    let _request = world.load_level(CROWDED_LEVEL, LevelRequest::hidden());
    load_all(&mut world);

    let mut group = c.benchmark_group("actors");
    group.throughput(Throughput::Elements(CROWDED.actors.into()));
    for (phase, name) in ["spawn", "despawn"].into_iter().enumerate() {
        let mut cycle = || [true, false].map(|visible| switch(&mut world, visible))[phase];
        group.bench_function(name, |b| b.iter_custom(|count| (0..count).map(|_| cycle()).sum()));
    }
}

fn all() {
    let mut criterion = (Criterion::default().sample_size(20))
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    large_map(&mut criterion);
    actors(&mut criterion);
}

criterion_main!(all);

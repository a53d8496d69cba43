//! A world, a seeded disk and an engine, stepped together in virtual time.

use std::sync::Arc;
use std::time::Duration;

use farfield::loader::sim::{SimSource, VirtualClock};
use farfield::loader::{Archive, Clock, Loader};
use farfield::{
    ActorHandle, Area, AssetHandle, Flushed, LevelState, Readiness, RuntimeBuilder, Viewer,
    ViewerId, World,
};

use crate::{Engine, id};

/// The time from one frame to the next.
pub const FRAME: Duration = Duration::from_micros(16_667);
/// A wait that takes more frames than this is a hang.
const PATIENCE_FRAMES: usize = 5_000;

/// Every frame is checked for the stream's promises and the cap. Dropping the rig closes the world
/// and checks that nothing is left.
pub struct Rig {
    /// The world under test.
    pub world: World,
    /// What takes its changes.
    pub engine: Engine,
    /// What it reads from.
    pub disk: SimSource,
    /// The time, for the loader and for the budget.
    pub clock: VirtualClock,
    /// Each frame's budget.
    pub budget: Duration,
    /// The most memory that a frame may end with, if that is not the cap: for a while after the
    /// cap is lowered or a size is corrected, the total is still on its way down.
    pub allowed_bytes: Option<u64>,
}

impl Rig {
    /// Runs an archive's first map with the defaults.
    pub fn new(archive: Vec<u8>) -> Self {
        Self::with(archive, 1, |builder| builder)
    }

    /// The seed picks the disk's latencies, from 0.1 to 5 ms.
    pub fn with(
        archive: Vec<u8>,
        seed: u64,
        set_up: impl FnOnce(RuntimeBuilder) -> RuntimeBuilder,
    ) -> Self {
        Self::mounting(archive, seed, set_up, |loader, disk| {
            loader.mount_source(disk.clone()).expect("a mount");
        })
    }

    /// Like [`with`](Self::with), but `mount` says where the archive is read from.
    pub fn mounting(
        archive: Vec<u8>,
        seed: u64,
        set_up: impl FnOnce(RuntimeBuilder) -> RuntimeBuilder,
        mount: impl FnOnce(&Loader, &SimSource),
    ) -> Self {
        let clock = VirtualClock::new();
        let engine = Engine::new(
            &Archive::from_bytes("test.pack", archive.clone()).expect("an archive"),
            clock.clone(),
        );
        let disk = SimSource::new(archive, &clock, seed);
        disk.set_latency(Duration::from_micros(100), Duration::from_millis(5));
        let loader =
            Loader::builder().workers(0).clock(Arc::new(clock.clone())).build().expect("a loader");
        mount(&loader, &disk);
        let world = set_up(World::builder().loader(loader)).open_mounted().expect("a world");
        Self { world, engine, disk, clock, budget: Duration::from_millis(2), allowed_bytes: None }
    }

    /// Adds a viewer on the X axis.
    pub fn viewer(&mut self, x: f64) -> ViewerId {
        self.world.add_viewer(Viewer::at([x, 0.0, 0.0])).expect("a finite place")
    }

    /// Moves a viewer along the X axis.
    pub fn move_to(&mut self, viewer: ViewerId, x: f64) {
        self.world.move_viewer(viewer, [x, 0.0, 0.0]).expect("a viewer and a finite place");
    }

    /// Moves a viewer, and runs until nothing more happens, garbage included.
    pub fn visit(&mut self, viewer: ViewerId, x: f64) {
        self.move_to(viewer, x);
        self.settle();
    }

    fn run_jobs(&self) {
        while self.world.runtime().loader().run_job() {}
    }

    /// Runs one frame, and the workers until the next. Returns the time that the frame took.
    pub fn frame(&mut self) -> Duration {
        let began = self.clock.now();
        self.engine.take(&mut self.world.frame(FRAME, self.budget));
        let took = self.clock.now() - began;
        for _ in 0..4 {
            self.run_jobs();
            self.check_memory();
            self.clock.advance(FRAME.saturating_sub(took) / 4);
        }
        self.run_jobs();
        took
    }

    fn check_memory(&self) {
        let memory = self.world.stats().memory;
        assert!(
            memory.total_bytes <= self.allowed_bytes.unwrap_or(memory.cap_bytes),
            "over the cap: {memory:?}, {:?}",
            self.world.runtime().loader().ledger()
        );
    }

    /// Runs this many frames.
    pub fn run(&mut self, frames: usize) {
        (0..frames).for_each(|_| _ = self.frame());
    }

    /// Runs frames until the condition holds, which may be at once.
    #[track_caller]
    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        for _ in 0..PATIENCE_FRAMES {
            if done(self) {
                return;
            }
            self.frame();
        }
        let levels: Vec<_> = self
            .world
            .active_levels()
            .map(|(level, state)| (self.world.level_name(level), state))
            .collect();
        panic!("it never happened: {:?}\n{levels:?}", self.world.stats());
    }

    /// Runs frames until the area is no longer pending.
    #[track_caller]
    pub fn wait(&mut self, area: Area) -> Readiness {
        self.run_until(|rig| !rig.world.readiness(area).is_pending());
        self.world.readiness(area)
    }

    /// Runs until everything is as asked, then for longer than any cool-down or garbage lasts.
    #[track_caller]
    pub fn settle(&mut self) {
        for _ in 0..50 {
            self.wait(Area::All);
            let told = self.engine.log.len();
            for _ in 0..8 {
                self.engine.take(&mut self.world.frame(Duration::from_secs(1), self.budget));
                self.frame();
            }
            if self.engine.log.len() == told {
                return;
            }
        }
        panic!("it never comes to rest: {:?}", &self.engine.log[self.engine.log.len() - 30..]);
    }

    /// Blocks until the area is there, for ten virtual seconds at most.
    pub fn flush(&mut self, area: Area) -> Flushed {
        let mut frame = self.world.flush(area, Duration::from_secs(10));
        self.engine.take(&mut frame);
        frame.flushed().expect("it has ended")
    }

    /// Acknowledges a deferred upload. Returns whether it was still awaited.
    pub fn acknowledge(&mut self, upload: AssetHandle) -> bool {
        self.engine.checker.set_deferred(upload, false);
        self.world.runtime_mut().acknowledge(upload)
    }

    /// The state of the level of that name.
    pub fn state(&self, level: &str) -> LevelState {
        self.world.level_state(self.world.level(level).expect("a level"))
    }

    /// The streaming levels that are visible, in the map's order.
    pub fn visible(&self) -> Vec<&str> {
        let levels = self.world.active_levels().skip_while(|(level, _)| level.index() == 0);
        let visible = levels.filter(|(_, state)| *state == LevelState::LoadedVisible);
        visible.filter_map(|(level, _)| self.world.level_name(level)).collect()
    }

    /// The engine's handle for the actor of that name.
    #[track_caller]
    pub fn handle(&self, name: &str) -> ActorHandle {
        self.engine.actor(id(name)).expect("it is spawned").actor.handle()
    }

    /// How often a package's payload has been read.
    pub fn reads_of(&self, package: &str) -> usize {
        self.disk.packages_read().iter().filter(|name| *name == package).count()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        self.engine.hook = None;
        self.disk.release_all();
        let mut frame = self.world.close();
        self.engine.take(&mut frame);
        assert_eq!(frame.flushed(), Some(Flushed::Ready));
        drop(frame);
        self.engine.checker.check_closed().expect("the engine has nothing left");
        let stats = self.world.stats();
        let memory = stats.memory;
        assert_eq!((memory.live_bytes, memory.garbage_bytes, memory.shortfall_bytes), (0, 0, 0));
        assert_eq!((stats.jobs_outstanding, stats.uploads_outstanding), (0, 0));
        assert_eq!(stats.uploads, stats.releases);
    }
}

//! An engine before a host that checks and logs all that it is given.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use farfield::build::{LevelDef, MapDef};
use farfield::check::Checker;
use farfield::game::{
    ContextId, ContextKind, Engine, EngineBuilder, Error, Event, Frame, Game, HookResult, Output,
    PLAYER_START, PlayerId, Travel,
};
use farfield::loader::sim::{SimSource, VirtualClock};
use farfield::loader::{Clock, Loader};
use farfield::{ActorDef, Change, Runtime, RuntimeBuilder};
use farfield_tests::{Blueprint, FRAME, actor, tile};

thread_local! {
    /// Hooks write here too, so that the log shows them in order among the outputs.
    static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn log(line: impl Into<String>) -> HookResult {
    LOG.with_borrow_mut(|log| log.push(line.into()));
    Ok(())
}

pub fn lines() -> Vec<String> {
    LOG.with_borrow(Vec::clone)
}

pub fn clear() {
    LOG.take();
}

pub fn count(line: &str) -> usize {
    LOG.with_borrow(|log| log.iter().filter(|other| *other == line).count())
}

/// Panics unless the log has these, in this order, among others.
#[track_caller]
pub fn assert_order(expected: &[&str]) {
    let lines = lines();
    let mut rest = lines.iter();
    for line in expected {
        assert!(rest.any(|other| other == line), "no {line:?} where it is due in {lines:#?}");
    }
}

pub fn start(name: &str, x: f64) -> ActorDef {
    actor(name, x).class(PLAYER_START)
}

/// A map with the actor `NAME.sky`, and the tiles `NAME.near` at 0 and `NAME.far` at 5 km. Each tile
/// uses `shared.mesh`. There are two starts on the first, and one tagged `far` on the second.
pub fn map_with(name: &str, more: impl FnOnce(LevelDef) -> LevelDef) -> MapDef {
    let ground = |part: &str, x| {
        let rock = actor(&format!("{name}.{part}.rock"), x + 1.0).asset("shared.mesh");
        tile(&format!("{name}.{part}"), x).actor(rock)
    };
    let persistent = LevelDef::new("persistent")
        .actor(actor(&format!("{name}.sky"), 0.0).asset(format!("{name}.sky.mesh")))
        .actors([
            start("start 1", 10.0),
            start("start 2", 20.0),
            start("start 3", 5010.0).tag("far"),
        ]);
    MapDef::new(name)
        .persistent(more(persistent))
        .levels([ground("near", 0.0), ground("far", 5000.0)])
}

pub fn map(name: &str) -> MapDef {
    map_with(name, |level| level)
}

pub fn archive(maps: impl IntoIterator<Item = MapDef>) -> Blueprint {
    let mut maps = maps.into_iter();
    let first = Blueprint::new().map(|_| maps.next().unwrap());
    maps.fold(first, Blueprint::other_map)
}

pub fn three_maps() -> Blueprint {
    archive(["a", "b", "c"].map(map))
}

#[derive(Default)]
pub struct Host {
    pub checker: Checker,
    pub errors: Vec<Error>,
    pub actor_cost: Duration,
    clock: VirtualClock,
}

impl Host {
    pub fn take(&mut self, frame: &mut Frame<'_>) {
        while let Some(output) = frame.next() {
            match output {
                Output::Change(change) => self.apply(&change),
                Output::Event(_, event) => {
                    _ = log(event.to_string());
                    if let Event::Error(error) | Event::TravelFailed { error, .. } = event {
                        self.errors.push(error);
                    }
                }
            }
        }
    }

    fn apply(&mut self, change: &Change) {
        self.checker.observe(change).unwrap_or_else(|broken| panic!("{broken}: {:#?}", lines()));
        let (verb, actors) = match change {
            Change::Spawn(actors) => ("spawn", actors),
            Change::Despawn(actors) => ("despawn", actors),
            Change::Update(actors) => ("update", actors),
            Change::Upload(upload) => {
                return drop(log(format!("upload {}", upload.asset().name())));
            }
            Change::Notice(_, notice) => return drop(log(notice.to_string())),
            _ => return,
        };
        actors.iter().for_each(|actor| _ = log(format!("{verb} {}", actor.name())));
        self.clock.advance(self.actor_cost * actors.len() as u32);
    }
}

/// Dropping it closes the engine, and checks that nothing is left and that every error was expected.
pub struct Rig {
    pub engine: Engine,
    pub main: ContextId,
    pub host: Host,
    pub disk: SimSource,
    pub clock: VirtualClock,
    pub budget: Duration,
}

impl Rig {
    pub fn new(archive: Blueprint, builder: EngineBuilder) -> Self {
        Self::with(archive, builder, Runtime::builder())
    }

    pub fn with(archive: Blueprint, builder: EngineBuilder, runtime: RuntimeBuilder) -> Self {
        clear();
        let host = Host::default();
        let clock = host.clock.clone();
        let disk = SimSource::new(archive.build(), &clock, 1);
        disk.set_latency(Duration::from_micros(100), Duration::from_millis(5));
        let loader = Loader::builder().workers(0).clock(Arc::new(clock.clone())).build().unwrap();
        loader.mount_source(disk.clone()).unwrap();
        let mut engine = builder.runtime(runtime.loader(loader)).build().unwrap();
        let main = engine.add_context(ContextKind::Game).id();
        Self { engine, main, host, disk, clock, budget: Duration::from_millis(2) }
    }

    /// Three plain maps, of which this one is being played.
    pub fn playing(url: &str, builder: EngineBuilder) -> Self {
        let mut rig = Self::new(three_maps(), builder);
        rig.open(url);
        rig
    }

    pub fn game(&mut self) -> Game<'_> {
        self.engine.game(self.main).unwrap()
    }

    /// Runs one frame, and the workers until the next. Returns the time that the frame took.
    pub fn frame_of(&mut self, dt: Duration) -> Duration {
        let began = self.clock.now();
        self.host.take(&mut self.engine.frame(dt, self.budget));
        let took = self.clock.now() - began;
        for _ in 0..4 {
            self.clock.advance(FRAME / 4);
            while self.engine.runtime().loader().run_job() {}
        }
        took
    }

    pub fn frame(&mut self) -> Duration {
        self.frame_of(FRAME)
    }

    /// Runs for far longer than anything in these maps takes.
    pub fn run(&mut self) {
        (0..80).for_each(|_| _ = self.frame());
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        let mut flush = self.engine.flush(Duration::from_secs(10));
        self.host.take(&mut flush);
        flush.finish()
    }

    /// Does something, and runs.
    pub fn act<T>(&mut self, action: impl FnOnce(&mut Game<'_>) -> T) -> T {
        let result = action(&mut self.game());
        self.run();
        result
    }

    pub fn open(&mut self, url: &str) {
        self.act(|game| game.open_level(url).unwrap());
    }

    pub fn glide(&mut self, url: &str) {
        self.act(|game| game.travel(Travel::to(url).unwrap().seamless()).unwrap());
    }

    pub fn login(&mut self, url: &str) -> PlayerId {
        self.act(|game| game.login(url).unwrap())
    }

    /// Where on the X axis a player's pawn is spawned.
    pub fn pawn_x(&mut self, player: PlayerId) -> Option<f64> {
        let game = self.game();
        let pawn = game.world().actor(game.player(player)?.pawn()?)?;
        pawn.is_spawned().then(|| pawn.world_transform().translation()[0])
    }

    pub fn has(&mut self, actor: &str) -> bool {
        self.game().find_actor(actor).is_some()
    }

    /// Takes the one error that there has been, which must say this.
    #[track_caller]
    pub fn error(&mut self, says: &str) -> Error {
        let [error] = <[_; 1]>::try_from(std::mem::take(&mut self.host.errors)).unwrap();
        assert!(error.to_string().contains(says), "{error}");
        error
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        self.disk.release_all();
        let mut frame = self.engine.close();
        self.host.take(&mut frame);
        frame.finish().unwrap();
        self.host.checker.check_closed().unwrap();
        assert_eq!(self.host.errors, []);
        let stats = self.engine.runtime().stats();
        assert_eq!((stats.memory.live_bytes, stats.jobs_outstanding), (0, 0));
        assert!(self.engine.is_closed());
    }
}

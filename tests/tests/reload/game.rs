//! The game layer over a reload.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use farfield::Runtime;
use farfield::build::{LevelDef, MapDef};
use farfield::check::Checker;
use farfield::game::{
    ContextKind, Engine, Event, HookResult, LevelScript, Output, PLAYER_START, Script, script_actor,
};
use farfield::loader::Loader;
use farfield_tests::{Blueprint, FRAME, actor, at, id, tile};

type Log = Arc<Mutex<Vec<String>>>;

struct Diary(&'static str, Log);

impl LevelScript for Diary {
    fn begin_play(&mut self, _: &mut Script<'_>) -> HookResult {
        self.1.lock().unwrap().push(format!("{} begins", self.0));
        Ok(())
    }

    fn end_play(&mut self, _: &mut Script<'_>) -> HookResult {
        self.1.lock().unwrap().push(format!("{} ends", self.0));
        Ok(())
    }
}

fn design(version: usize, script: &str) -> Vec<u8> {
    let persistent = LevelDef::new("persistent").actor(actor("start", 10.0).class(PLAYER_START));
    let persistent = persistent.actor(script_actor("persistent", "kept"));
    let hall =
        tile("hall", 0.0).actor(script_actor("hall", script)).actor(actor("chair", version as f64));
    let other = LevelDef::new("persistent").actor(actor("statue", version as f64));
    let body = actor("body", 0.0).asset(format!("body {version}.mesh"));
    Blueprint::new()
        .map(|map| map.persistent(persistent).level(hall))
        .other_map(MapDef::new("other").persistent(other))
        .template(LevelDef::new("Pawn").actor(body))
        .build()
}

/// Runs for far longer than anything here takes, and gives the events.
fn run(engine: &mut Engine, checker: &mut Checker) -> Vec<Event> {
    let mut events = Vec::new();
    for _ in 0..80 {
        let mut frame = engine.frame(FRAME, Duration::MAX);
        while let Some(output) = frame.next() {
            match output {
                Output::Change(change) => checker.observe(&change).unwrap(),
                Output::Event(_, event) => events.push(event),
            }
        }
        checker.check_frame().unwrap();
        while frame.runtime().loader().run_job() {}
    }
    events
}

#[test]
fn players_and_scripts_go_on_and_later_travel_sees_the_new_version() {
    let folder = tempfile::tempdir().unwrap();
    let (path, draft) = (folder.path().join("game.pack"), folder.path().join("draft"));
    std::fs::write(&path, design(1, "old")).unwrap();
    let (log, mut checker) = (Log::default(), Checker::new());
    let runtime = Runtime::builder().loader(Loader::builder().workers(0).build().unwrap());
    let builder = ["kept", "old", "new"].into_iter().fold(Engine::builder(), |builder, name| {
        let log = log.clone();
        builder.script(name, move || Diary(name, log.clone()))
    });
    let mut engine = builder.runtime(runtime).open(&path).unwrap();
    let main = engine.add_context(ContextKind::Game).id();
    engine.game(main).unwrap().open_level("map").unwrap();
    run(&mut engine, &mut checker);
    let player = engine.game(main).unwrap().login("?name=Ada").unwrap();
    run(&mut engine, &mut checker);
    let mut game = engine.game(main).unwrap();
    let pawn = game.player(player).unwrap().pawn().unwrap();
    let handle = game.world().resolve(pawn).unwrap();
    game.world_mut().set_transform(pawn, at(40.0)).unwrap();
    log.lock().unwrap().clear();

    std::fs::write(&draft, design(2, "new")).unwrap();
    std::fs::rename(&draft, &path).unwrap();
    let promise = engine.runtime_mut().reload();
    let events = run(&mut engine, &mut checker);
    assert!(events.is_empty() && promise.result() == Some(Ok(())), "{events:?}");
    assert_eq!(*log.lock().unwrap(), ["old ends", "new begins"]);
    let mut game = engine.game(main).unwrap();
    assert_eq!(
        (game.player(player).unwrap().pawn(), game.world().resolve(pawn)),
        (Some(pawn), Some(handle))
    );
    let body = game.world().actor(id("body").in_spawn(pawn)).unwrap();
    assert_eq!(
        (body.assets().next().unwrap().name(), body.world_transform()),
        ("body 2.mesh", at(40.0))
    );

    game.open_level("other").unwrap();
    run(&mut engine, &mut checker);
    assert_eq!(engine.game(main).unwrap().world().world_transform(id("statue")), Some(at(2.0)));
}

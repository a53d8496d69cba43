//! Choosing a mode, and what any mode can do.

use std::time::Duration;

use farfield::Settings;
use farfield::build::LevelDef;
use farfield::game::{Cinematic, Engine, ErrorKind, Game, GameMode, HookResult};
use farfield_tests::{actor, at, id};

use crate::support::*;

#[derive(Default)]
struct Counter {
    ticks: u32,
    forbids_pause: bool,
    fails: bool,
}

impl GameMode for Counter {
    fn tick(&mut self, game: &mut Game<'_>, _: Duration) -> HookResult {
        self.ticks += 1;
        if std::mem::take(&mut self.fails) {
            game.load_level("cellar")?;
        }
        Ok(())
    }

    fn can_pause(&mut self, _: &mut Game<'_>) -> bool {
        !self.forbids_pause
    }

    fn level_reset(&mut self, game: &mut Game<'_>) -> HookResult {
        log(format!("level_reset, with the coin: {}", game.find_actor("coin").is_some()))
    }
}

fn counter() -> Rig {
    let archive = archive([map_with("a", |level| level.actor(actor("coin", 0.0)))]);
    let mut rig = Rig::new(archive, Engine::builder().mode("counter", Counter::default));
    rig.open("a?game=counter");
    rig
}

#[test]
fn the_url_chooses_the_mode_then_the_persistent_level_then_the_default() {
    let wants = |mode| Settings::default().with_game_mode(mode);
    let annex = LevelDef::new("annex").always_loaded().settings(wants("match"));
    let maps = archive([map("set").settings(wants("MATCH")), map("unset").level(annex)]);
    let builder = Engine::builder().mode("counter", Counter::default).default_mode("counter");
    let mut rig = Rig::new(maps, builder);
    for (url, mode) in [("set?Game=Base", "base"), ("set", "match"), ("unset", "counter")] {
        rig.open(url);
        assert_eq!(rig.game().state().mode_name(), mode);
        assert_eq!(rig.game().mode::<Counter>().is_some(), mode == "counter");
    }
    let unknown = Engine::builder().default_mode("golf").build().unwrap_err();
    assert_eq!(unknown.kind(), ErrorKind::NotFound);
}

#[test]
fn a_pause_stops_ticks_and_time_but_not_streaming() {
    let mut rig = counter();
    let progress =
        |game: &mut Game<'_>| (game.mode::<Counter>().unwrap().ticks, game.state().elapsed());
    rig.act(|game| game.pause(true));
    let before = rig.act(progress);
    let ann = rig.login("");
    assert_eq!((rig.act(progress), rig.pawn_x(ann)), (before, Some(10.0)));

    rig.act(|game| game.pause(false));
    assert!(rig.act(progress).1 > before.1);
    assert_order(&["paused", "no longer paused"]);

    rig.game().mode_mut::<Counter>().unwrap().forbids_pause = true;
    rig.act(|game| game.pause(true));
    rig.error("does not allow a pause");
    assert!(!rig.game().state().is_paused());
}

#[test]
fn restarting_the_game_opens_the_same_url_afresh() {
    let mut rig = counter();
    let ann = rig.login("");
    rig.act(|game| game.world_mut().destroy(id("coin")).unwrap());
    rig.act(|game| game.restart_game().unwrap());
    assert_eq!(count("arrived at \"a?game=counter\""), 2);
    assert!(rig.has("coin") && rig.pawn_x(ann).is_some());
    assert!(rig.game().mode::<Counter>().unwrap().ticks < 80);
}

#[test]
fn resetting_the_level_undoes_play_and_restarts_the_players() {
    let mut rig = counter();
    let (ann, world) = (rig.login(""), rig.game().world_id());
    rig.act(|game| {
        let pawn = game.player(ann).unwrap().pawn().unwrap();
        game.player_state_mut(ann).unwrap().score = 2;
        game.world_mut().set_transform(pawn, at(70.0)).unwrap();
        game.world_mut().destroy(id("coin")).unwrap();
        game.world_mut().spawn(actor("litter", 0.0)).unwrap();
    });
    clear();
    rig.act(|game| game.reset_level());
    assert_order(&[
        "level_reset, with the coin: true",
        "the level is reset",
        "player 1 has a pawn",
    ]);
    assert_eq!((rig.pawn_x(ann), rig.has("litter")), (Some(10.0), false));
    assert!(
        ["Controller", "Hud", "PlayerState", "GameState", "Session"].iter().all(|it| rig.has(it))
    );
    let game = rig.game();
    assert_eq!((game.world_id(), game.state().player(ann).unwrap().score), (world, 2));
}

#[test]
fn a_reset_that_cannot_be_read_is_reported_and_play_goes_on() {
    let mut rig = counter();
    let ann = rig.login("");
    rig.disk.corrupt("@directory/a");
    rig.act(|game| game.reset_level());
    rig.error("cannot reset the level");
    assert_eq!(rig.pawn_x(ann), Some(10.0));
}

#[test]
fn restoring_a_save_in_play_leaves_each_player_one_of_everything() {
    let mut rig = counter();
    let (ann, bob) = (rig.login(""), rig.login(""));
    let save = rig.game().world().save();
    let pawn = rig.game().player(ann).unwrap().pawn().unwrap();
    rig.act(|game| (game.logout(bob), game.world_mut().set_transform(pawn, at(70.0)).unwrap()));
    let cy = rig.login("#far");
    rig.act(|game| game.world_mut().restore(&save).unwrap());
    assert_eq!([ann, cy].map(|it| rig.pawn_x(it)), [Some(10.0), Some(5010.0)]);
    assert_eq!(["Pawn", "Controller"].map(|it| rig.game().actors_of_class(it).count()), [2, 2]);
}

#[test]
fn cinematic_mode_and_a_pause_end_with_their_world() {
    let mut rig = counter();
    rig.act(|game| (game.set_cinematic(Some(Cinematic::FULL)), game.pause(true)));
    assert_eq!(rig.game().state().cinematic(), Some(Cinematic::FULL));
    rig.open("a");
    assert_order(&["in cinematic mode", "no longer paused", "out of cinematic mode"]);
    assert_eq!(rig.game().state().cinematic(), None);
}

#[test]
fn a_hooks_error_is_reported_with_its_name_and_play_goes_on() {
    let mut rig = counter();
    let ticks = rig.act(|game| {
        let mode = game.mode_mut::<Counter>().unwrap();
        mode.fails = true;
        mode.ticks
    });
    let error = rig.error("`tick` of the mode \"counter\": the map \"a\" has no level \"cellar\"");
    assert_eq!(error.kind(), ErrorKind::Hook);
    assert_eq!(rig.game().mode::<Counter>().unwrap().ticks, ticks + 80);
}

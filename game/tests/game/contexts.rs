//! Contexts and the game instance.

use farfield::build::LevelDef;
use farfield::game::{
    ContextId, ContextKind, Engine, ErrorKind, Event, Game, GameInstance, HookResult, LevelScript,
    Phase, Script, script_actor,
};
use farfield::{Aabb, AddedLevel, Generating, LevelState, Rule, WorldState};
use farfield_tests::{actor, at, id};

use crate::support::*;

struct Herald;

impl LevelScript for Herald {
    fn begin_play(&mut self, _: &mut Script<'_>) -> HookResult {
        log("the script begins")
    }
}

#[derive(Default)]
struct Diary {
    maps: Vec<String>,
}

impl GameInstance for Diary {
    fn world_added(&mut self, _: farfield::game::ContextId, world: &mut WorldState) {
        world.set_generator("weeds", |level: &Generating| {
            Ok(LevelDef::new(level.name()).actor(actor("weed", 0.0)))
        });
    }

    fn event(&mut self, game: &mut Game<'_>, event: &Event) -> HookResult {
        if let Event::Arrived { .. } = event {
            self.maps.push(game.world().map_name().into());
        }
        Ok(())
    }
}

fn saved(world: &WorldState) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save().write_to(&mut bytes).unwrap();
    bytes
}

fn rig_with(kind: ContextKind) -> (Rig, ContextId) {
    let scripted = map_with("a", |level| level.actor(script_actor("persistent", "Herald")));
    let builder = Engine::builder().script("Herald", || Herald).instance(Diary::default());
    let mut rig = Rig::new(archive([scripted, map("b")]), builder);
    let mut game = rig.engine.add_context(kind);
    game.open_level("a").unwrap();
    let id = game.id();
    rig.run();
    (rig, id)
}

#[test]
fn only_played_kinds_run_a_mode_and_scripts_and_an_inactive_one_shows_nothing() {
    use ContextKind::*;
    for (kind, plays, shows) in [
        (Game, true, true),
        (PlayInEditor, true, true),
        (Editor, false, true),
        (Preview, false, true),
        (Inactive, false, false),
    ] {
        let (mut rig, id) = rig_with(kind);
        let mut game = rig.engine.game(id).unwrap();
        assert_eq!(
            (game.kind(), game.phase(), game.has_authority()),
            (kind, Phase::Playing, plays)
        );
        assert_eq!((count("the script begins") == 1, count("spawn a.sky") == 1), (plays, shows));
        game.login("").unwrap();
        rig.run();
        assert_eq!(count("player 1 is refused: this world has no game mode") == 0, plays);
    }
}

#[test]
fn an_editors_map_is_put_aside_and_taken_up_with_no_reading() {
    let (mut rig, id) = rig_with(ContextKind::Editor);
    let reads = rig.disk.reads_submitted();
    for (kind, state) in [
        (ContextKind::Inactive, LevelState::LoadedNotVisible),
        (ContextKind::Editor, LevelState::LoadedVisible),
    ] {
        rig.engine.game(id).unwrap().set_kind(kind).unwrap();
        rig.run();
        assert_eq!(rig.engine.game(id).unwrap().world().level_state(WorldState::PERSISTENT), state);
    }
    assert_eq!(rig.disk.reads_submitted(), reads);
    assert!(rig.engine.game(id).unwrap().set_kind(ContextKind::Game).is_err());
}

#[test]
fn play_in_editor_runs_a_copy_and_leaves_the_original_untouched() {
    let (mut rig, editor) = rig_with(ContextKind::Editor);
    let mut game = rig.engine.game(editor).unwrap();
    let world = game.world_mut();
    world.spawn(actor("crate", 5.0)).unwrap();
    world.set_transform(id("start 1"), at(15.0)).unwrap();
    let plot = AddedLevel::generated("plot", "weeds", Aabb::point([0.0; 3]));
    world.add_level(plot.rule(Rule::always())).unwrap();
    let before = saved(world);

    rig.main = rig.engine.play_in_editor(editor, "?game=match").unwrap().id();
    let ann = rig.login("");
    assert_eq!((rig.game().kind(), rig.pawn_x(ann)), (ContextKind::PlayInEditor, Some(15.0)));
    assert!(rig.has("weed") && count("upload a.sky.mesh") == 1);
    rig.act(|game| game.world_mut().destroy(id("crate")).unwrap());
    rig.act(|game| game.restart_game().unwrap());
    assert!(rig.has("crate"));
    assert!(rig.engine.play_in_editor(rig.main, "").is_err());

    rig.engine.remove_context(rig.main).unwrap();
    rig.run();
    assert_eq!(rig.engine.game(rig.main).unwrap_err().kind(), ErrorKind::Stale);
    let game = rig.engine.game(editor).unwrap();
    assert_eq!(saved(game.world()), before);
    assert!(game.find_actor("crate").is_some() && game.find_actor("Pawn").is_none());
}

#[test]
fn two_games_travel_apart_and_one_instance_outlives_it_all() {
    let (mut rig, other) = rig_with(ContextKind::Game);
    let bob = rig.engine.game(other).unwrap().login("").unwrap();
    rig.open("a");
    let ann = rig.login("");
    rig.glide("b");
    assert!(rig.game().player(bob).is_none() && rig.pawn_x(ann).is_some());
    rig.main = other;
    assert!(rig.has("a.near.floor") && rig.pawn_x(bob).is_some());
    assert_eq!(rig.game().instance::<Diary>().unwrap().maps, ["a", "a", "b"]);
    assert_eq!(count("upload shared.mesh"), 1);
}

#[test]
fn removing_a_context_in_mid_travel_answers_every_login_and_leaves_nothing() {
    let mut rig = Rig::playing("a", Engine::builder());
    rig.login("");
    rig.disk.hold("b.sky.mesh");
    rig.glide("b");
    rig.login("");
    rig.engine.remove_context(rig.main).unwrap();
    assert_eq!(rig.game().login("").unwrap_err().kind(), ErrorKind::Stale);
    rig.run();
    assert_order(&["player 1 logged out", "player 2 is refused: the game has ended"]);
    assert_eq!((rig.engine.contexts().len(), rig.engine.runtime().worlds().count()), (0, 0));
}

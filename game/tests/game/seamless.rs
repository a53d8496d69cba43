//! Seamless travel.

use std::time::Duration;

use farfield::build::{LevelDef, MapDef};
use farfield::game::{
    Engine, EngineBuilder, Game, GameMode, HookResult, Phase, PlayerId, PlayerStatus, Role, Rules,
};
use farfield::{ActorDef, ActorId, Runtime, Value, ValueRef};
use farfield_tests::{actor, at, id};

use crate::support::*;

#[derive(Default)]
struct Keeper {
    ticks: u32,
    kept: Vec<ActorId>,
}

impl GameMode for Keeper {
    fn init(&mut self, game: &mut Game<'_>) -> HookResult {
        log(format!(
            "init in {} with {} travelling",
            game.world().map_name(),
            game.counts().travelling
        ))
    }

    fn tick(&mut self, _: &mut Game<'_>, _: Duration) -> HookResult {
        self.ticks += 1;
        Ok(())
    }

    fn end_play(&mut self, game: &mut Game<'_>) -> HookResult {
        log(format!("end_play in {}", game.world().map_name()))
    }

    fn post_login(&mut self, _: &mut Game<'_>, _: PlayerId) -> HookResult {
        log("post_login")
    }

    fn start_player(&mut self, _: &mut Game<'_>, _: PlayerId) -> HookResult {
        log("start_player")
    }

    fn kept_actors(&mut self, _: &mut Game<'_>) -> Vec<ActorId> {
        self.kept.clone()
    }
}

fn keeper() -> EngineBuilder {
    Engine::builder().mode("keeper", Keeper::default).default_mode("keeper")
}

#[test]
fn the_mode_lasts_into_the_transition_map_and_the_players_beyond() {
    let mut rig = Rig::playing("a?MaxPlayers=3", keeper());
    let (ann, bot) = (rig.login("?Name=Ann"), rig.act(|game| game.add_bot("Bot").unwrap()));
    let mut game = rig.game();
    let controller = game.player(ann).unwrap().controller();
    game.world_mut().set_state(controller, b"bindings").unwrap();
    game.player_state_mut(ann).unwrap().score = 7;
    game.state_properties_mut().insert("round".into(), Value::Int(2));
    let ticks = game.mode::<Keeper>().unwrap().ticks;

    rig.disk.hold("b.far.mesh");
    clear();
    rig.glide("b#far");
    let game = rig.game();
    assert_eq!((game.phase(), game.world().map_name()), (Phase::InTransition, "transition"));
    assert_eq!(game.mode::<Keeper>().unwrap().ticks, ticks + 80);
    assert_eq!((game.session().unwrap().max_players, game.state().properties().len()), (3, 1));
    assert_eq!((game.counts().travelling, game.counts().players), (1, 0));
    assert_eq!(game.player(ann).unwrap().status(), PlayerStatus::Travelling);
    assert!(game.world().resolve(controller).is_some() && rig.has("GameState") && !rig.has("Pawn"));

    rig.disk.release_all();
    rig.run();
    assert_order(&[
        "in the transition map",
        "despawn a.sky",
        "upload b.far.mesh",
        "end_play in transition",
        "init in b with 1 travelling",
        "arrived at \"b#far\"",
        "player 1 rejoined",
        "start_player",
        "player 1 has a pawn",
    ]);
    assert_eq!(count("post_login") + count("player 1 logged out"), 0);
    assert_eq!((rig.pawn_x(ann), rig.pawn_x(bot)), (Some(5010.0), Some(5010.0)));
    let game = rig.game();
    assert!(game.mode::<Keeper>().unwrap().ticks < 80 && game.state().properties().is_empty());
    assert_eq!((game.session().unwrap().max_players, game.counts().players), (16, 1));
    assert_eq!(game.state().player(ann).unwrap().score, 7);
    assert_eq!(game.world().actor(controller).unwrap().state(), Some(&b"bindings"[..]));
    assert_eq!(game.world().streamer().viewers().count(), 2, "a preload is left");
}

#[test]
fn shared_assets_are_neither_read_nor_uploaded_again_however_slow_the_load() {
    let runtime = Runtime::builder().garbage_delay(Duration::ZERO);
    let mut rig = Rig::with(three_maps(), Engine::builder(), runtime);
    rig.open("a");
    rig.login("");
    rig.disk.hold("b.sky.mesh");
    rig.glide("b");
    rig.frame_of(Duration::from_secs(600));
    rig.disk.release_all();
    rig.run();
    assert!(rig.has("b.near.rock"));
    assert_eq!(count("upload shared.mesh"), 1);
    assert_eq!(rig.disk.packages_read().iter().filter(|name| *name == "shared.mesh").count(), 1);
    assert!(rig.engine.runtime().asset("a.near.mesh").is_none(), "the old map's own must go");
}

#[test]
fn the_actors_that_the_mode_lists_come_along_as_they_are() {
    let flag = [actor("pole", 3.0), actor("flag", 1.0).parent(id("pole")).asset("flag.mesh")];
    let mut rig = Rig::new(archive([map_with("a", |it| it.actors(flag)), map("b")]), keeper());
    rig.open("a");
    let mut game = rig.game();
    let world = game.world_mut();
    let ribbon = ActorDef::new(world.new_actor_id(), "ribbon").parent(id("flag"));
    let ribbon = world.spawn(ribbon.transform(at(0.5))).unwrap();
    world.set_property(id("flag"), "holder", "red").unwrap();
    game.mode_mut::<Keeper>().unwrap().kept = vec![ribbon, id("flag"), id("gone"), id("flag")];

    rig.glide("b");
    let mut game = rig.game();
    let (flag, ribbon) = (game.find_actor("flag").unwrap(), game.find_actor("ribbon").unwrap());
    assert_eq!(flag.property("holder"), Some(ValueRef::Text("red")));
    assert_eq!((ribbon.parent_id(), ribbon.world_transform()), (Some(flag.id()), at(4.5)));
    assert_ne!(game.world_mut().new_actor_id(), ribbon.id());
    assert!(rig.has("b.sky") && !rig.has("pole") && count("upload flag.mesh") == 1);
}

#[test]
fn a_kept_pawn_is_moved_to_its_start_and_a_controller_of_another_class_is_replaced() {
    struct Racing;
    impl GameMode for Racing {
        fn rules(&self) -> Rules {
            Rules::base().class(Role::Controller, "Wheel")
        }
    }
    let mut rig = Rig::playing("a", keeper().mode("racing", || Racing).class("Wheel", |it| it));
    let ann = rig.login("");
    let mut game = rig.game();
    let pawn = game.player(ann).unwrap().pawn().unwrap();
    game.world_mut().set_property(pawn, "armour", 5).unwrap();
    game.mode_mut::<Keeper>().unwrap().kept = vec![pawn];

    rig.glide("b?game=racing#far");
    assert_eq!((rig.pawn_x(ann), rig.has("Controller")), (Some(5010.0), false));
    let game = rig.game();
    assert_eq!(game.world().actor(pawn).unwrap().property("armour"), Some(ValueRef::Int(5)));
    assert_eq!(
        game.world().actor(game.player(ann).unwrap().controller()).unwrap().class(),
        "Wheel"
    );
}

#[test]
fn a_named_transition_map_is_shown_between_the_two() {
    let lift = MapDef::new("lift").persistent(LevelDef::new("cabin").actor(actor("cabin", 0.0)));
    let mut rig = Rig::new(three_maps().other_map(lift), Engine::builder().transition_map("lift"));
    rig.open("a");
    rig.glide("b");
    assert_order(&["despawn a.sky", "spawn cabin", "despawn cabin", "spawn b.sky"]);
}

#[test]
fn a_missing_transition_map_is_reported_and_left_out() {
    let mut rig = Rig::playing("a", Engine::builder().transition_map("lift"));
    rig.glide("b");
    rig.error("the transition map is left out: there is no map \"lift\"");
    assert!(rig.has("b.sky"));
}

#[test]
fn a_missing_map_leaves_the_running_world_alone() {
    let mut rig = Rig::playing("a", Engine::builder());
    let ann = rig.login("");
    rig.glide("nowhere");
    rig.error("no map \"nowhere\"");
    assert_eq!((rig.pawn_x(ann), count("in the transition map")), (Some(10.0), 0));
}

#[test]
fn a_destination_that_breaks_on_the_way_leads_back_with_the_scores() {
    let mut rig = Rig::playing("a", Engine::builder());
    let ann = rig.login("");
    rig.game().player_state_mut(ann).unwrap().score = 7;
    rig.disk.corrupt("b.sky.mesh");
    rig.glide("b");
    rig.error("b.sky.mesh");
    assert_order(&["in the transition map", "travelling to \"a\"", "player 1 rejoined"]);
    assert_eq!(rig.game().state().player(ann).unwrap().score, 7);
}

#[test]
fn logins_wait_for_the_destination_and_logouts_do_not() {
    let mut rig = Rig::playing("a", Engine::builder());
    let ann = rig.login("?Name=Ann");
    rig.game().player_state_mut(ann).unwrap().score = 7;
    rig.disk.hold("b.sky.mesh");
    rig.glide("b");
    clear();
    rig.act(|game| game.logout(ann));
    let (ann, bob) = (rig.login("?Name=Ann"), rig.login("?Name=Bob"));
    rig.act(|game| game.logout(bob));
    rig.disk.release_all();
    rig.run();
    assert_order(&[
        "player 1 logged out",
        "player 3 is refused: the player left during the travel",
        "arrived at \"b\"",
        "player 2 logged in",
    ]);
    assert_eq!(
        Vec::from_iter(rig.game().state().players().map(|it| (it.id(), it.score))),
        [(ann, 7)]
    );
}

//! Travels that meet hooks, saves and each other.

use std::time::Duration;

use farfield::game::{
    ContextKind, Departure, Engine, Game, GameMode, HookResult, Phase, PlayerId, Travel,
};
use farfield::{ActorId, Runtime, ValueRef};
use farfield_tests::{actor, at, id};

use crate::support::*;

type Deed = Option<fn(&mut Game<'_>) -> HookResult>;

#[derive(Default)]
struct Eager {
    each_tick: Deed,
    at_logout: Deed,
    kept: Vec<ActorId>,
}

impl GameMode for Eager {
    fn tick(&mut self, game: &mut Game<'_>, _: Duration) -> HookResult {
        self.each_tick.map_or(Ok(()), |deed| deed(game))
    }

    fn logout(&mut self, game: &mut Game<'_>, _: PlayerId, _: Departure) -> HookResult {
        self.at_logout.map_or(Ok(()), |deed| deed(game))
    }

    fn pawn_lost(&mut self, _: &mut Game<'_>, _: PlayerId) -> HookResult {
        log("pawn_lost")
    }

    fn kept_actors(&mut self, _: &mut Game<'_>) -> Vec<ActorId> {
        self.kept.clone()
    }
}

/// Plays `a`, which has a flag on a pole.
fn eager() -> Rig {
    let flag = [actor("pole", 3.0), actor("flag", 1.0).parent(id("pole"))];
    let maps = archive([map_with("a", |level| level.actors(flag)), map("b"), map("c")]);
    let mut rig = Rig::new(maps, Engine::builder().mode("it", Eager::default).default_mode("it"));
    rig.open("a");
    rig
}

fn mode<'a>(game: &'a mut Game<'_>) -> &'a mut Eager {
    game.mode_mut().unwrap()
}

#[test]
fn a_mode_that_asks_for_the_same_travel_in_every_tick_arrives_once() {
    let hard: Deed = Some(|game| Ok(game.open_level("b")?));
    let seamless: Deed = Some(|game| Ok(game.travel(Travel::to("b")?.seamless())?));
    for deed in [hard, seamless] {
        let mut rig = eager();
        rig.act(|game| mode(game).each_tick = deed);
        assert_eq!([count("travelling to \"b\""), count("arrived at \"b\"")], [1, 1]);
    }
}

#[test]
fn a_travel_that_a_tick_replaces_at_the_last_moment_does_not_arrive() {
    for frames in 1..12 {
        let mut rig = eager();
        let first = rig.game().world_id();
        rig.game().open_level("b").unwrap();
        (0..frames).for_each(|_| _ = rig.frame());
        if rig.game().world_id() == first {
            rig.act(|game| mode(game).each_tick = Some(|game| Ok(game.open_level("c")?)));
            assert_eq!([count("the world has changed"), count("arrived at \"c\"")], [2, 1]);
        }
    }
}

#[test]
fn a_copy_of_an_editors_world_restarts_though_that_is_asked_in_every_tick() {
    let mut rig = eager();
    let mut editor = rig.engine.add_context(ContextKind::Editor);
    editor.open_level("b").unwrap();
    let editor = editor.id();
    rig.run();
    rig.main = rig.engine.play_in_editor(editor, "").unwrap().id();
    rig.run();
    clear();
    rig.act(|game| mode(game).each_tick = Some(|game| Ok(game.restart_game()?)));
    assert_eq!([count("travelling to \"b\""), count("arrived at \"b\"")], [1, 1]);
}

#[test]
fn what_a_mode_does_about_a_leaver_does_not_follow_a_hard_travel() {
    let mut rig = eager();
    let ann = rig.login("");
    mode(&mut rig.game()).at_logout = Some(|game| {
        game.add_bot("Stand-in")?;
        Ok(game.open_level("c")?)
    });
    rig.open("b");
    assert_eq!(count("player 2 is refused: the world has ended"), 1);
    assert_eq!((rig.has("b.sky"), rig.pawn_x(ann)), (true, Some(10.0)));
    assert_eq!(rig.game().counts().bots, 0);
}

#[test]
fn a_url_with_a_host_leaves_nobody_in_the_transition_map() {
    let mut rig = eager();
    let ann = rig.login("");
    rig.game().player_state_mut(ann).unwrap().score = 7;
    rig.disk.hold("b.sky.mesh");
    rig.glide("b");
    rig.open("server/c");
    assert_order(&["in the transition map", "connect to \"server/c\"", "arrived at \"a\""]);
    assert_eq!((rig.pawn_x(ann), rig.game().state().player(ann).unwrap().score), (Some(10.0), 7));
}

#[test]
fn the_way_back_is_taken_up_again_if_what_replaced_it_fails() {
    let maps = three_maps().asset("b.sky.mesh", 2_000_000, &[]);
    let mut rig = Rig::with(maps, Engine::builder(), Runtime::builder().memory_cap(1_000_000));
    rig.open("a");
    rig.game().open_level("b").unwrap();
    assert!((0..80).any(|_| (rig.frame(), !rig.host.errors.is_empty()).1));
    rig.error("bytes short");
    rig.open("nowhere");
    rig.error("no map \"nowhere\"");
    assert!(rig.has("a.sky") && rig.game().phase() == Phase::Playing);
}

#[test]
fn a_seamless_travel_with_a_save_puts_the_pawn_back() {
    let mut rig = eager();
    let ann = rig.login("");
    let save = rig.act(|game| {
        let pawn = game.player(ann).unwrap().pawn().unwrap();
        game.world_mut().set_transform(pawn, at(5050.0)).unwrap();
        game.world().save()
    });
    rig.glide("b");
    let bob = rig.login("");
    rig.act(|game| game.travel(Travel::to("a").unwrap().seamless().restore(save)).unwrap());
    assert_eq!([ann, bob].map(|it| rig.pawn_x(it)), [Some(5050.0), Some(10.0)]);
    assert_eq!(rig.game().actors_of_class("Controller").count(), 2);
}

#[test]
fn an_actor_that_is_kept_into_its_own_map_takes_the_place_of_the_cooked_one() {
    for kept in ["pole", "flag"] {
        let mut rig = eager();
        let mut game = rig.game();
        game.world_mut().set_property(id("flag"), "holder", "red").unwrap();
        mode(&mut game).kept = vec![id(kept)];
        rig.glide("a");
        let game = rig.game();
        assert_eq!(["pole", "flag"].map(|it| game.world().actors_named(it).count()), [1, 1]);
        let flag = game.find_actor("flag").unwrap();
        assert_eq!(flag.property("holder"), Some(ValueRef::Text("red")));
    }
}

#[test]
fn restoring_a_save_from_before_a_player_came_is_not_their_death() {
    for budget in [Duration::ZERO, Duration::MAX] {
        let mut rig = eager();
        let save = rig.game().world().save();
        let ann = rig.login("");
        rig.budget = budget;
        rig.act(|game| game.world_mut().restore(&save).unwrap());
        rig.run();
        assert_eq!((count("pawn_lost"), rig.pawn_x(ann)), (0, Some(10.0)));
    }
}

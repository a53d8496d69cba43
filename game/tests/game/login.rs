//! Logging in, starts and pawns.

use std::time::Duration;

use farfield::build::{LevelDef, MapDef};
use farfield::game::{
    Departure, Engine, ErrorKind, Game, GameMode, HookResult, Login, PlayerId, PlayerStatus, Role,
    Rules, Travel,
};
use farfield::{ActorId, Runtime, Transform, Value};
use farfield_tests::{actor, at, id, tile};

use crate::support::*;

struct Doorman;

fn note(game: &Game<'_>, hook: &str, player: PlayerId) -> HookResult {
    let state = game.state().player(player).unwrap();
    log(format!("{hook} {} with {}, {} counted", state.name, state.score, game.counts().players))
}

impl GameMode for Doorman {
    fn pre_login(&mut self, game: &mut Game<'_>, login: &Login) -> Result<(), String> {
        _ = log(format!("pre_login with {} in", game.players().len()));
        if login.name() == Some("Eve") { Err("banned".into()) } else { Ok(()) }
    }

    fn login(&mut self, game: &mut Game<'_>, player: PlayerId) -> HookResult {
        game.world().actor(game.player(player).unwrap().controller()).ok_or("no controller")?;
        note(game, "login", player)
    }

    fn post_login(&mut self, game: &mut Game<'_>, player: PlayerId) -> HookResult {
        note(game, "post_login", player)
    }

    fn start_player(&mut self, _: &mut Game<'_>, _: PlayerId) -> HookResult {
        log("start_player")
    }

    fn choose_start(&mut self, game: &mut Game<'_>, player: PlayerId) -> Transform {
        _ = log("choose_start");
        game.find_start(player)
    }

    fn possessed(&mut self, _: &mut Game<'_>, _: PlayerId, _: ActorId) -> HookResult {
        log("possessed")
    }

    fn pawn_lost(&mut self, game: &mut Game<'_>, player: PlayerId) -> HookResult {
        game.restart_player(player);
        log("pawn_lost")
    }

    fn logout(&mut self, game: &mut Game<'_>, player: PlayerId, why: Departure) -> HookResult {
        log(format!("{player} goes: {why:?}"))?;
        note(game, "logout", player)
    }
}

fn doorman() -> Rig {
    Rig::playing("a?game=doorman", Engine::builder().mode("doorman", || Doorman))
}

#[test]
fn login_runs_its_five_steps_in_order() {
    let mut rig = doorman();
    let ann = rig.login("?Name=Ann");
    rig.game().player_state_mut(ann).unwrap().score = 4;
    rig.act(|game| game.logout(ann));
    rig.frame_of(Duration::from_secs(10));
    rig.login("?Name=Ann");
    assert_order(&[
        "logout Ann with 4, 1 counted",
        "despawn Pawn",
        "pre_login with 0 in",
        "login Ann with 0, 0 counted",
        "post_login Ann with 4, 1 counted",
        "start_player",
        "choose_start",
        "spawn a.near.floor",
        "spawn Pawn",
        "possessed",
    ]);
}

#[test]
fn a_login_that_is_asked_before_the_first_map_waits_for_it() {
    let mut rig = Rig::new(three_maps(), Engine::builder());
    let ann = rig.login("");
    rig.open("a");
    assert_eq!(rig.pawn_x(ann), Some(10.0));
    assert_eq!(rig.game().state().player(ann).unwrap().name, "Player 1");
    assert!(!lines().iter().any(|line| line.contains("no viewer")));
}

#[test]
fn the_mode_may_refuse_with_a_reason_and_nothing_is_made() {
    let mut rig = doorman();
    clear();
    rig.login("?Name=Eve");
    assert_eq!(lines(), ["pre_login with 0 in", "player 1 is refused: banned"]);
    assert_eq!(rig.game().login("?Name=%").unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn the_session_limits_players_and_spectators_apart_and_bots_not_at_all() {
    let mut rig = Rig::playing("a?MaxPlayers=1?MaxSpectators=1", Engine::builder());
    for url in ["", "", "?SpectatorOnly", "?SpectatorOnly=1"] {
        rig.login(url);
    }
    rig.act(|game| [game.add_bot("X").unwrap(), game.add_bot("Y").unwrap()]);
    assert_order(&[
        "player 2 is refused: the session is full",
        "player 4 is refused: the session has no room for another spectator",
    ]);
    let counts = rig.game().counts();
    assert_eq!((counts.players, counts.spectators, counts.bots, counts.travelling), (1, 1, 2, 0));
    let of = |class| rig.game().actors_of_class(class).count();
    assert_eq!(["Pawn", "Spectator", "Controller", "PlayerState", "Hud"].map(of), [3, 1, 4, 4, 2]);

    rig.game().session_mut().unwrap().max_players = 2;
    rig.login("");
    assert_eq!(rig.game().counts().players, 2);
}

#[test]
fn a_returning_players_state_is_kept_for_300_seconds() {
    for (away, score) in [(299, 4), (301, 0)] {
        let mut rig = Rig::playing("a", Engine::builder());
        let ann = rig.login("?Name=Ann");
        let mut game = rig.game();
        let state = game.player_state_mut(ann).unwrap();
        (state.score, state.properties) = (4, [("team".into(), Value::Int(1))].into());
        game.logout(ann);
        rig.frame();
        rig.frame_of(Duration::from_secs(away));
        let ann = rig.login("?Name=Ann");
        let state = rig.game().state().player(ann).cloned().unwrap();
        assert_eq!((state.score, state.properties.len()), (score, usize::from(score > 0)));
        assert_eq!(count("player 2 has been here before"), usize::from(score > 0));
    }
}

#[test]
fn an_account_is_in_once_and_its_state_cannot_be_claimed_by_name() {
    let mut rig = Rig::playing("a", Engine::builder());
    let login = |url: &str| Login::new(url.parse().unwrap()).with_account("7");
    let ann = rig.act(|game| game.login_with(login("?Name=Ann")).unwrap());
    rig.act(|game| game.login_with(login("?Name=Twin")).unwrap());
    assert_order(&["player 2 is refused: that account is logged in already"]);

    rig.game().player_state_mut(ann).unwrap().score = 4;
    rig.act(|game| game.logout(ann));
    rig.login("?Name=Ann");
    rig.act(|game| game.login_with(login("?Name=Anna")).unwrap());
    let game = rig.game();
    let states = game.state().players().map(|state| (state.name.as_str(), state.score));
    assert_eq!(Vec::from_iter(states), [("Ann", 0), ("Anna", 4)]);
}

#[test]
fn a_player_takes_the_start_of_the_portal_or_else_a_free_one() {
    let mut rig = Rig::playing("a", Engine::builder());
    let urls = ["#FAR", "?SpectatorOnly", "#unknown", "", "", "#far"];
    let players = rig.act(|game| urls.map(|url| game.login(url).unwrap()));
    assert_eq!(players.map(|it| rig.pawn_x(it).unwrap()), [5010.0, 10.0, 10.0, 20.0, 10.0, 5010.0]);
}

#[test]
fn a_map_with_no_start_starts_players_at_the_origin() {
    let mut rig = Rig::new(archive([MapDef::new("bare").level(tile("t", 0.0))]), Engine::builder());
    rig.open("");
    let ann = rig.login("");
    assert_eq!(rig.pawn_x(ann), Some(0.0));
}

#[test]
fn the_pawn_waits_until_its_place_is_ready_and_then_is_a_viewer() {
    let mut rig = Rig::playing("a", Engine::builder());
    rig.disk.hold("a.near.mesh");
    let ann = rig.login("");
    assert_eq!(rig.game().player(ann).unwrap().status(), PlayerStatus::Waiting);
    assert!(!rig.has("Pawn"));
    rig.disk.release_all();
    rig.run();

    let pawn = rig.game().find_actor("Pawn").unwrap().handle();
    rig.act(|game| game.world_mut().report().transforms([(pawn, at(5050.0))]).unwrap());
    assert!(rig.has("a.far.floor") && !rig.has("a.near.floor"));
    assert_eq!((count("spawn Pawn"), rig.pawn_x(ann)), (1, Some(5050.0)));
}

#[test]
fn a_start_with_broken_ground_is_reported_once_and_gets_its_pawn_when_mended() {
    let mut rig = Rig::playing("a", Engine::builder());
    rig.disk.corrupt("a.near.mesh");
    let ann = rig.login("");
    rig.error("the start of player 1: level \"a.near\"");
    assert_eq!(rig.pawn_x(ann), None);
    rig.disk.heal();
    rig.act(|game| game.world_mut().retry_failed());
    assert_eq!(rig.pawn_x(ann), Some(10.0));
}

#[test]
fn a_view_that_overflows_the_cap_does_not_keep_the_pawn_away() {
    let archive = archive([map("a").level(tile("big", 300.0))]).asset("big.mesh", 500_000, &[]);
    let mut rig = Rig::with(archive, Engine::builder(), Runtime::builder().memory_cap(100_000));
    rig.open("a");
    let ann = rig.login("");
    assert_eq!((rig.pawn_x(ann), rig.has("big.floor")), (Some(10.0), false));
}

#[test]
fn a_destroyed_pawn_is_lost_and_a_restart_makes_another() {
    let mut rig = doorman();
    let ann = rig.login("");
    let pawn = rig.game().player(ann).unwrap().pawn().unwrap();
    clear();
    rig.act(|game| game.world_mut().destroy(pawn).unwrap());
    assert_order(&["pawn_lost", "player 1 has no pawn", "despawn Pawn", "spawn Pawn", "possessed"]);

    rig.act(|game| game.world_mut().set_transform(pawn, at(70.0)).unwrap());
    rig.act(|game| game.restart_player(ann));
    assert_eq!((rig.pawn_x(ann), count("pawn_lost"), count("spawn Pawn")), (Some(10.0), 1, 2));
    rig.act(|game| game.restart_player(PlayerId::from_bits(9)));
    assert_eq!(rig.error("player 9 is not logged in").kind(), ErrorKind::Stale);
}

#[test]
fn a_possessed_actor_is_taken_from_its_holder_and_the_viewer_follows_it() {
    let car = actor("car", 30.0).mobile(true);
    let mut rig = Rig::new(archive([map_with("a", |level| level.actor(car))]), Engine::builder());
    rig.open("a");
    let (ann, bob) = (rig.login(""), rig.login(""));
    rig.act(|game| [ann, bob].map(|player| game.possess(player, Some(id("car")))));
    rig.act(|game| game.world_mut().set_transform(id("car"), at(5020.0)).unwrap());
    assert_eq!((rig.pawn_x(ann), rig.pawn_x(bob)), (None, Some(5020.0)));
    assert!(rig.has("a.far.floor"));
    rig.act(|game| game.possess(bob, Some(id("boat"))));
    rig.error("not in the world");
}

#[test]
fn the_mode_names_the_class_of_each_role() {
    const CLASSES: [(Role, &str); 7] = [
        (Role::Pawn, "Knight"),
        (Role::Controller, "Pad"),
        (Role::Spectator, "Drone"),
        (Role::Hud, "Visor"),
        (Role::PlayerState, "Sheet"),
        (Role::GameState, "Board"),
        (Role::Session, "Gate"),
    ];
    struct Named;
    impl GameMode for Named {
        fn rules(&self) -> Rules {
            CLASSES.iter().fold(Rules::base(), |rules, &(role, class)| rules.class(role, class))
        }

        fn pawn_class(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<String> {
            game.player(player)?.login().url().option("Class").map(String::from)
        }
    }
    let builder = Engine::builder().mode("named", || Named);
    let register = |it: farfield::game::EngineBuilder, &(_, class): &(_, &'static str)| {
        it.class(class, move |actor| actor.asset(format!("{class}.mesh")))
    };
    let mut archive = three_maps().template(LevelDef::new("knight").actor(actor("sword", 0.0)));
    for (_, class) in CLASSES {
        archive = archive.asset(&format!("{class}.mesh"), 100, &[]);
    }
    let mut rig = Rig::new(archive, CLASSES[1..].iter().fold(builder, register));
    rig.open("a?game=named");
    rig.act(|game| ["", "?SpectatorOnly"].map(|url| game.login(url).unwrap()));
    assert_eq!(CLASSES.map(|it| rig.game().actors_of_class(it.1).count()), [1, 2, 1, 2, 2, 1, 1]);
    assert!(rig.has("sword") && count("upload Drone.mesh") == 1);

    let odd = rig.login("?Class=Dragon");
    assert_eq!(rig.error("no pawn for player 3").kind(), ErrorKind::NotFound);
    assert_eq!(rig.game().player(odd).unwrap().status(), PlayerStatus::Idle);
}

#[test]
fn a_pawn_whose_asset_is_missing_leaves_its_player_idle_and_free_to_restart() {
    struct Unlucky(Vec<&'static str>);
    impl GameMode for Unlucky {
        fn pawn_class(&mut self, _: &mut Game<'_>, _: PlayerId) -> Option<String> {
            self.0.pop().map(String::from)
        }
    }
    let builder = Engine::builder().mode("unlucky", || Unlucky(vec!["Ghost"]));
    let builder = builder.class("Ghost", |actor| actor.asset("absent.mesh"));
    let mut rig = Rig::playing("a?game=unlucky", builder);
    let ann = rig.login("");
    let error = rig.error("no pawn for player 1");
    assert!(error.kind() == ErrorKind::NotFound && error.to_string().contains("absent.mesh"));
    assert_eq!(rig.game().player(ann).unwrap().status(), PlayerStatus::Idle);

    rig.act(|game| game.restart_player(ann));
    assert_eq!(rig.game().player(ann).unwrap().status(), PlayerStatus::Playing);
}

#[test]
fn an_unknown_class_in_the_rules_fails_the_travel() {
    struct Odd;
    impl GameMode for Odd {
        fn rules(&self) -> Rules {
            Rules::base().class(Role::Hud, "Visor")
        }
    }
    let mut rig = Rig::playing("a", Engine::builder().mode("odd", || Odd));
    rig.open("b?game=odd");
    let error = rig.error("the mode \"odd\": there is no template or class \"Visor\"");
    assert!(error.kind() == ErrorKind::NotFound && rig.has("a.sky"));
}

#[test]
fn a_logout_says_whether_the_player_will_be_back() {
    let mut rig = doorman();
    let ann = rig.login("?Name=Ann");
    rig.login("?Name=Bob");
    rig.act(|game| game.add_bot("X").unwrap());
    rig.act(|game| game.logout(ann));
    rig.open("b?game=doorman");
    rig.act(|game| game.travel(Travel::to("a").unwrap().client()).unwrap());
    let mut departures = lines();
    departures.retain(|line| line.contains("goes:"));
    assert_eq!(
        departures,
        [
            "player 1 goes: Left",
            "player 2 goes: Travelling",
            "player 3 goes: WorldEnded",
            "player 2 goes: WorldEnded"
        ]
    );
}

//! What frames and flushes promise.

use std::time::Duration;

use farfield::ErrorKind::{NotFound, TimedOut, Upload};
use farfield::build::LevelDef;
use farfield::game::{
    Engine, Game, GameMode, HookResult, LevelScript, Output, Phase, PlayerId, Rules, Script,
    Travel, script_actor,
};
use farfield::loader::sim::VirtualClock;
use farfield::{ActorDef, Change};
use farfield_tests::{FRAME, actor, id};

use crate::support::*;

#[test]
fn travel_keeps_to_the_frame_budget() {
    let crowded = |name| {
        map_with(name, |level| level.actors((0..2000).map(|n| actor(&format!("{name} {n}"), 0.0))))
    };
    for travel in [Travel::to("b").unwrap(), Travel::to("b").unwrap().seamless()] {
        let mut rig = Rig::new(archive(["a", "b"].map(crowded)), Engine::builder());
        rig.host.actor_cost = Duration::from_micros(20);
        rig.open("a");
        let ann = rig.login("");
        rig.game().travel(travel).unwrap();
        let longest = (0..100).map(|_| rig.frame()).max().unwrap();
        assert!(longest >= rig.budget / 2 && longest <= rig.budget * 9 / 8, "{longest:?}");
        assert!(rig.has("b 1999") && rig.pawn_x(ann).is_some());
    }
}

#[test]
fn a_crowd_logs_in_over_many_frames_while_streaming_goes_on() {
    struct Slow(Option<VirtualClock>);
    impl GameMode for Slow {
        fn post_login(&mut self, _: &mut Game<'_>, _: PlayerId) -> HookResult {
            self.0.iter().for_each(|clock| clock.advance(Duration::from_micros(250)));
            Ok(())
        }
    }
    let mut rig =
        Rig::playing("a?game=slow?MaxPlayers=200", Engine::builder().mode("slow", || Slow(None)));
    rig.game().mode_mut::<Slow>().unwrap().0 = Some(rig.clock.clone());
    (0..200).for_each(|_| _ = rig.game().login("").unwrap());
    assert!((0..60).all(|_| rig.frame() <= rig.budget));
    assert_order(&["player 1 has a pawn", "player 200 logged in", "player 200 has a pawn"]);
}

#[test]
fn a_mode_that_spawns_every_frame_holds_up_no_match_pawn_or_travel() {
    struct Fountain;
    impl GameMode for Fountain {
        fn rules(&self) -> Rules {
            Rules::for_match()
        }

        fn tick(&mut self, game: &mut Game<'_>, _: Duration) -> HookResult {
            let id = game.world_mut().new_actor_id();
            game.world_mut().spawn(ActorDef::new(id, "drop"))?;
            Ok(())
        }
    }
    let mut rig = Rig::playing("a?game=fountain", Engine::builder().mode("fountain", || Fountain));
    let ann = rig.login("");
    assert_eq!(rig.pawn_x(ann), Some(10.0));
    rig.glide("b?game=fountain#far");
    assert_eq!(rig.pawn_x(ann), Some(5010.0));
}

#[test]
fn a_frame_with_no_budget_still_gets_everything_done() {
    let mut rig = Rig::new(three_maps(), Engine::builder());
    rig.budget = Duration::ZERO;
    rig.open("a");
    let ann = rig.login("");
    rig.glide("b");
    rig.run();
    assert!(rig.has("b.near.floor") && rig.pawn_x(ann).is_some());
}

#[test]
fn requests_made_in_a_hook_follow_it_in_order_and_a_travel_waits_for_the_next_frame() {
    struct Eager;
    impl GameMode for Eager {
        fn post_login(&mut self, game: &mut Game<'_>, player: PlayerId) -> HookResult {
            game.open_level("b")?;
            game.pause(true);
            game.logout(player);
            log(format!("paused: {}, players: {}", game.state().is_paused(), game.players().len()))
        }
    }
    let mut rig = Rig::playing("a?game=eager", Engine::builder().mode("eager", || Eager));
    rig.game().login("").unwrap();
    rig.frame();
    assert_order(&[
        "paused: false, players: 1",
        "player 1 logged in",
        "paused",
        "player 1 logged out",
    ]);
    assert_eq!(count("travelling to \"b\""), 0);
    rig.frame();
    assert_eq!(count("travelling to \"b\""), 1);
}

struct Idle;

impl LevelScript for Idle {}

#[test]
fn scripts_that_answer_each_other_for_ever_hang_no_frame_and_fill_no_memory() {
    struct Storm;
    impl LevelScript for Storm {
        fn event(&mut self, script: &mut Script<'_>, _: &str, _: &farfield::Value) -> HookResult {
            (0..2).for_each(|_| script.broadcast("more", true));
            Ok(())
        }
    }
    let stormy = map_with("a", |level| level.actor(script_actor("persistent", "Storm")));
    let mut rig = Rig::new(archive([stormy]), Engine::builder().script("Storm", || Storm));
    rig.open("a");
    rig.game().broadcast("more", true);
    (0..20).for_each(|_| _ = rig.frame());
    rig.error("65536 requests wait");
}

#[test]
fn a_full_queue_loses_no_logout() {
    let mut rig = Rig::new(archive([map_with("a", |level| level)]), Engine::builder());
    rig.open("a");
    let ann = rig.login("");
    (0..70_000).for_each(|_| rig.game().broadcast("noise", true));
    rig.game().logout(ann);
    (0..20).for_each(|_| _ = rig.frame());
    rig.error("65536 requests wait");
    assert!(rig.game().state().players().next().is_none());
}

#[test]
fn an_idle_frame_allocates_nothing() {
    let more =
        |level: LevelDef| level.actors([script_actor("persistent", "Idle"), actor("raft", 9.0)]);
    let mut rig =
        Rig::new(archive([map_with("a", more)]), Engine::builder().script("Idle", || Idle));
    rig.open("a?game=match");
    let [ann, ..] = ["", "#far", "?SpectatorOnly"].map(|url| rig.login(url));
    rig.glide("a?game=match");
    let pawn = rig.game().player(ann).unwrap().pawn().unwrap();
    rig.act(|game| game.world_mut().reparent(pawn, Some(id("raft").into())).unwrap());
    (0..20).for_each(|_| _ = rig.frame_of(Duration::from_secs(1)));
    let counted = allocation_counter::measure(|| {
        (0..1000).for_each(|_| assert!(rig.engine.frame(FRAME, rig.budget).next().is_none()));
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn frames_that_are_dropped_early_lose_nothing() {
    let script = |rig: &mut Rig| {
        rig.game().open_level("a?game=match").unwrap();
        rig.game().login("").unwrap();
    };
    let mut rig = Rig::new(three_maps(), Engine::builder());
    script(&mut rig);
    let mut events = Vec::new();
    for _ in 0..200 {
        match rig.engine.frame(FRAME, rig.budget).next() {
            Some(Output::Change(change)) => rig.host.checker.observe(&change).unwrap(),
            Some(Output::Event(_, event)) => events.push(event.to_string()),
            None => {}
        }
        rig.clock.advance(FRAME);
        while rig.engine.runtime().loader().run_job() {}
    }
    drop(rig);
    let mut rig = Rig::new(three_maps(), Engine::builder());
    script(&mut rig);
    rig.run();
    assert_order(&Vec::from_iter(events.iter().map(String::as_str)));
    assert_eq!((events.len(), events[7].as_str()), (8, "player 1 has a pawn"));
}

#[test]
fn a_flush_ends_with_everyone_on_the_ground() {
    let mut rig = Rig::new(three_maps(), Engine::builder());
    let ann = rig.game().login("").unwrap();
    for travel in [Travel::to("a?game=match"), Travel::to("b?game=match").map(Travel::seamless)] {
        rig.game().travel(travel.unwrap()).unwrap();
        assert_eq!((rig.flush(), rig.pawn_x(ann)), (Ok(()), Some(10.0)));
    }
    assert!(rig.has("b.near.floor") && rig.game().state().elapsed().is_zero());
}

#[test]
fn a_flush_says_why_it_did_not_end_well() {
    let mut rig = Rig::playing("a", Engine::builder());
    rig.game().open_level("nowhere").unwrap();
    assert_eq!(rig.flush().unwrap_err().kind(), NotFound);
    rig.error("nowhere");

    for stalled in ["@map/b", "b.sky.mesh"] {
        rig.disk.release_all();
        rig.disk.hold(stalled);
        rig.game().open_level("b").unwrap();
        assert_eq!(rig.flush().unwrap_err().kind(), TimedOut);
    }

    rig.disk.release_all();
    let (mut flush, mut deferred) = (rig.engine.flush(Duration::from_secs(10)), Vec::new());
    while let Some(output) = flush.next() {
        if let Output::Change(change) = output {
            rig.host.checker.observe(&change).unwrap();
            if let Change::Upload(upload) = change {
                deferred.push(flush.runtime_mut().defer(&upload).unwrap());
            }
        }
    }
    assert_eq!(flush.finish().unwrap_err().kind(), Upload);
    assert!(rig.engine.runtime_mut().acknowledge(deferred[0]));
    assert_eq!((rig.flush(), rig.game().phase(), rig.has("b.sky")), (Ok(()), Phase::Playing, true));
}

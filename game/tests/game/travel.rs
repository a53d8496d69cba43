//! Asking to travel, and hard travel.

use farfield::ErrorKind::{DoesNotFit, Load, NotFound, Save};
use farfield::game::{Engine, ErrorKind, Phase, Travel, TravelType};
use farfield::{Runtime, Settings};
use farfield_tests::{actor, at, id};

use crate::support::*;

#[test]
fn asking_only_records_and_a_later_request_replaces_it() {
    let mut rig = Rig::playing("a", Engine::builder());
    let reads = rig.disk.reads_submitted();
    rig.game().open_level("b").unwrap();
    rig.game().open_level("c").unwrap();
    assert_eq!(rig.game().pending_travel().unwrap().map(), "c");
    assert!(!rig.engine.runtime().loader().run_job() && rig.disk.reads_submitted() == reads);

    clear();
    rig.frame();
    assert_eq!(lines(), ["travelling to \"c\""]);
    rig.run();
    assert_eq!(rig.game().world().map_name(), "c");
    assert_eq!(rig.game().pending_travel(), None);
    assert!(!rig.disk.packages_read().contains(&"@map/b".into()));
}

#[test]
fn an_empty_url_opens_the_first_map() {
    let mut rig = Rig::playing("?x=1", Engine::builder());
    assert_eq!(rig.game().last_url().to_string(), "a?x=1");
}

#[test]
fn the_travel_type_says_what_is_kept_from_the_last_url() {
    let mut rig = Rig::playing("a?x=1#far", Engine::builder());
    for (kind, asked, last) in [
        (TravelType::Relative, "?y", "a?x=1?y#far"),
        (TravelType::Partial, "b?-y", "b?x=1"),
        (TravelType::Absolute, "c", "c"),
    ] {
        rig.act(|game| game.travel(Travel::to(asked).unwrap().kind(kind)).unwrap());
        assert_eq!(rig.game().last_url().to_string(), last);
    }
}

#[test]
fn a_hard_travel_ends_the_old_world_before_it_shows_the_new() {
    let mut rig = Rig::playing("a", Engine::builder());
    let (ann, bot) = (rig.login("?Name=Ann"), rig.act(|game| game.add_bot("Bot").unwrap()));
    rig.game().player_state_mut(ann).unwrap().score = 3;
    clear();
    rig.open("b#far");
    assert_order(&[
        "travelling to \"b#far\"",
        "upload b.sky.mesh",
        "player 1 logged out",
        "the world has changed",
        "despawn a.sky",
        "the world is closed",
        "spawn b.sky",
        "arrived at \"b#far\"",
        "player 1 logged in",
    ]);
    assert_eq!(rig.pawn_x(ann), Some(5010.0));
    assert_eq!(rig.game().state().player(ann).unwrap().score, 0);
    assert!(rig.game().player(bot).is_none());
    assert_eq!(rig.engine.runtime().worlds().count(), 1);
}

#[test]
fn a_missing_or_broken_map_is_an_error_and_the_old_world_goes_on() {
    for (url, damaged, kind, says) in [
        ("nowhere", None, NotFound, "no map \"nowhere\"; the maps are [\"a\", \"b\", \"c\"]"),
        ("b", Some("@map/b"), Load, "@map/b"),
        ("b", Some("@level/b/persistent"), Load, "@level/b/persistent"),
        ("b", Some("b.sky.mesh"), Load, "b.sky.mesh"),
    ] {
        let mut rig = Rig::playing("a", Engine::builder());
        let (ann, world) = (rig.login(""), rig.game().world_id());
        damaged.into_iter().for_each(|package| rig.disk.corrupt(package));
        clear();
        rig.open(url);
        assert_eq!(rig.error(says).kind(), kind);
        assert!(!lines().iter().any(|line| line.contains("spawn")), "{:?}", lines());
        assert_eq!((rig.game().world_id(), rig.pawn_x(ann)), (world, Some(10.0)));
        assert_eq!(rig.game().last_url().map(), "a");
        assert_eq!(rig.engine.runtime().worlds().count(), 1);
    }
}

#[test]
fn a_malformed_url_or_an_unknown_mode_is_refused_at_once() {
    let mut rig = Rig::playing("a", Engine::builder());
    rig.game().open_level("b").unwrap();
    assert_eq!(rig.game().open_level("c??").unwrap_err().kind(), ErrorKind::Invalid);
    let error = rig.game().open_level("c?game=golf").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert_eq!(
        error.to_string(),
        r#"there is no game mode "golf"; registered are ["base", "match"]"#
    );
    assert_eq!(rig.game().pending_travel().unwrap().map(), "b");
}

#[test]
fn an_unknown_mode_in_a_map_or_a_bad_limit_fails_the_travel() {
    let golf = map("b").settings(Settings::default().with_game_mode("golf"));
    let mut rig = Rig::new(archive([map("a"), golf]), Engine::builder());
    rig.open("a");
    rig.open("b");
    assert_eq!(rig.error("\"golf\"").kind(), ErrorKind::NotFound);
    rig.open("b?game=base?MaxPlayers=many");
    assert_eq!(rig.error("MaxPlayers is \"many\"").kind(), ErrorKind::Invalid);
    assert!(rig.has("a.sky"));
}

#[test]
fn a_url_with_a_host_is_handed_to_the_host() {
    let mut rig = Rig::playing("a?game=match", Engine::builder());
    clear();
    rig.open("server:7777/b?game=theirs");
    assert_eq!(lines(), ["connect to \"server:7777/b?game=theirs\""]);
    let game = rig.game();
    assert_eq!(game.last_remote_url().unwrap().host(), Some("server"));
    assert_eq!((game.last_url().map(), game.pending_travel()), ("a", None));

    let welcome = Travel::from(game.last_remote_url().unwrap().clone()).client();
    rig.act(|game| game.travel(welcome).unwrap());
    assert!(rig.has("b.sky") && !rig.game().has_authority());
}

/// W15.
#[test]
fn of_travels_that_overtake_each_other_only_the_last_arrives() {
    let stalls = ["@map/b", "@level/b/persistent", "b.sky.mesh"];
    for (seamless, stalled) in [false, true].into_iter().flat_map(|it| stalls.map(|at| (it, at))) {
        let go = if seamless { Rig::glide } else { Rig::open };
        let mut rig = Rig::new(three_maps(), Engine::builder());
        for package in ["a.near.mesh", stalled, "@map/c"] {
            rig.disk.hold(package);
        }
        rig.open("a");
        let ann = rig.login("");
        go(&mut rig, "b");
        clear();
        go(&mut rig, "c");
        assert_eq!(rig.frame(), std::time::Duration::ZERO, "a frame waited");
        rig.disk.release("@map/c");
        rig.run();
        assert_order(&["no longer travelling to \"b\"", "arrived at \"c\"", "player 1 has a pawn"]);

        rig.disk.release_all();
        rig.run();
        let late = ["spawn a.", "spawn b.", "upload a.", "upload b.", "arrived at \"b"];
        assert!(!lines().iter().any(|line| late.iter().any(|late| line.starts_with(late))));
        assert_eq!((rig.pawn_x(ann), rig.engine.runtime().worlds().count()), (Some(10.0), 1));
    }
}

#[test]
fn asking_for_the_same_travel_every_frame_does_not_start_it_over() {
    let mut rig = Rig::playing("a", Engine::builder());
    for _ in 0..50 {
        if rig.game().last_url().map() == "a" {
            rig.game().open_level("b").unwrap();
        }
        rig.frame();
    }
    assert_eq!([count("travelling to \"b\""), count("arrived at \"b\"")], [1, 1]);
}

fn heavy_maps(b_bytes: usize) -> Rig {
    let archive = three_maps().asset("a.sky.mesh", 600_000, &[]).asset("b.sky.mesh", b_bytes, &[]);
    let mut rig = Rig::with(archive, Engine::builder(), Runtime::builder().memory_cap(1_000_000));
    rig.open("a");
    rig
}

#[test]
fn maps_that_do_not_fit_side_by_side_follow_each_other() {
    for go in [Rig::open, Rig::glide] {
        let mut rig = heavy_maps(600_000);
        go(&mut rig, "b");
        assert!(rig.has("b.sky") && rig.engine.runtime().stats().memory.peak_bytes <= 1_000_000);
    }
}

#[test]
fn a_map_that_never_fits_leads_back_to_the_last() {
    for go in [Rig::open, Rig::glide] {
        let mut rig = heavy_maps(2_000_000);
        let ann = rig.login("");
        go(&mut rig, "b");
        assert_eq!(rig.error("bytes short").kind(), DoesNotFit);
        assert!(rig.has("a.sky") && rig.game().phase() == Phase::Playing);
        assert_eq!(rig.pawn_x(ann), Some(10.0));
    }
}

#[test]
fn a_travel_with_a_save_puts_the_world_and_the_pawn_back() {
    let coin = map_with("a", |level| level.actor(actor("coin", 0.0)));
    let mut rig = Rig::new(archive([coin, map("b")]), Engine::builder());
    rig.open("a");
    let (ann, bob) = (rig.login(""), rig.login(""));
    let save = rig.act(|game| {
        let pawn = game.player(ann).unwrap().pawn().unwrap();
        game.world_mut().set_transform(pawn, at(5050.0)).unwrap();
        game.world_mut().destroy(id("coin")).unwrap();
        game.logout(bob);
        game.world().save()
    });
    rig.act(|game| game.travel(Travel::to("b").unwrap().restore(save.clone())).unwrap());
    assert_eq!(rig.error("the save is of the map \"a\"").kind(), Save);

    rig.open("b");
    rig.act(|game| game.travel(Travel::to("a").unwrap().restore(save)).unwrap());
    assert_eq!((rig.pawn_x(ann), rig.has("coin")), (Some(5050.0), false));
    assert_eq!(rig.game().actors_of_class("Controller").count(), 1, "Bob's is still there");
}

//! The table of match states.

use std::time::Duration;

use farfield::game::{Engine, Game, GameMode, HookResult, MatchState, MatchState::*, Rules};

use crate::support::*;

struct Duel {
    delayed: bool,
}

impl GameMode for Duel {
    fn rules(&self) -> Rules {
        Rules::for_match().delayed_start(self.delayed)
    }

    fn ready_to_end_match(&mut self, game: &mut Game<'_>) -> bool {
        game.state().players().any(|player| player.score >= 3)
    }

    fn match_state_changed(&mut self, game: &mut Game<'_>, from: MatchState) -> HookResult {
        log(format!("{from:?} to {:?}", game.state().match_state().unwrap()))
    }

    fn match_started(&mut self, _: &mut Game<'_>) -> HookResult {
        log("match_started")
    }

    fn match_ended(&mut self, _: &mut Game<'_>) -> HookResult {
        log("match_ended")
    }
}

fn duel(delayed: bool) -> Rig {
    Rig::playing("a?game=duel", Engine::builder().mode("duel", move || Duel { delayed }))
}

fn state(rig: &mut Rig) -> MatchState {
    rig.game().state().match_state().unwrap()
}

/// A match that has been brought to this state.
fn duel_in(wanted: MatchState) -> Rig {
    let mut rig = duel(true);
    if matches!(wanted, InProgress | WaitingPostMatch) {
        rig.act(|game| game.start_match());
    }
    match wanted {
        WaitingPostMatch => rig.act(|game| game.end_match()),
        Aborted => rig.act(|game| game.abort_match()),
        LeavingMap => {
            rig.disk.hold("@map/c");
            rig.open("c");
        }
        EnteringMap => {
            rig.game().open_level("c?game=duel").unwrap();
            while state(&mut rig) != EnteringMap {
                rig.frame();
            }
        }
        _ => {}
    }
    assert_eq!(state(&mut rig), wanted);
    clear();
    rig
}

#[test]
fn the_base_mode_has_no_match() {
    let mut rig = Rig::playing("a", Engine::builder());
    assert_eq!(rig.game().state().match_state(), None);
    rig.act(|game| game.start_match());
    rig.error("runs no match");
}

#[test]
fn a_match_enters_the_map_and_waits_once_play_starts() {
    let mut rig = duel(false);
    assert_order(&["the match is EnteringMap", "spawn a.sky", "the match is WaitingToStart"]);
    rig.login("?SpectatorOnly");
    assert_eq!(state(&mut rig), WaitingToStart);
    assert!(rig.has("Spectator"));
}

#[test]
fn a_player_or_a_bot_starts_it_after_streaming_is_ready_and_then_gets_a_pawn() {
    for bot in [false, true] {
        let mut rig = duel(false);
        rig.disk.hold("a.near.mesh");
        let player = rig.act(|game| if bot { game.add_bot("X") } else { game.login("") }.unwrap());
        assert_eq!(state(&mut rig), WaitingToStart);
        rig.disk.release_all();
        rig.run();
        assert_order(&["spawn a.near.floor", "WaitingToStart to InProgress", "spawn Pawn"]);
        let latecomer = rig.login("");
        assert_eq!([player, latecomer].map(|it| rig.pawn_x(it)), [Some(10.0), Some(20.0)]);
    }
}

#[test]
fn a_delayed_start_waits_for_the_hand_and_that_for_streaming() {
    let mut rig = duel(true);
    let ann = rig.login("");
    assert_eq!((state(&mut rig), rig.pawn_x(ann)), (WaitingToStart, None));
    rig.disk.hold("a.far.mesh");
    rig.act(|game| (game.login("#far").unwrap(), game.start_match()));
    assert_eq!(state(&mut rig), WaitingToStart);
    rig.disk.release_all();
    rig.run();
    assert_eq!((state(&mut rig), rig.pawn_x(ann)), (InProgress, Some(10.0)));
}

#[test]
fn it_ends_by_hand_or_by_the_modes_check() {
    for by_hand in [false, true] {
        let mut rig = duel(false);
        let ann = rig.login("");
        rig.act(|game| match by_hand {
            true => game.end_match(),
            false => game.player_state_mut(ann).unwrap().score = 3,
        });
        assert_eq!((state(&mut rig), count("match_ended")), (WaitingPostMatch, 1));
        let latecomer = rig.login("");
        assert_eq!(rig.pawn_x(latecomer), None);
    }
}

#[test]
fn a_step_that_the_table_lacks_is_an_error() {
    let mut rig = duel_in(WaitingToStart);
    rig.act(|game| game.end_match());
    rig.error("a match that is WaitingToStart cannot end");
    let mut rig = duel_in(WaitingPostMatch);
    rig.act(|game| game.start_match());
    rig.error("a match that is WaitingPostMatch cannot start");
}

#[test]
fn a_travel_leaves_the_map_from_any_state() {
    for from in [EnteringMap, WaitingToStart, InProgress, WaitingPostMatch, Aborted] {
        let mut rig = duel_in(from);
        rig.game().open_level("b").unwrap();
        rig.frame();
        assert_eq!(lines()[0], format!("{from:?} to LeavingMap"));
    }
}

#[test]
fn it_can_be_aborted_from_any_state() {
    for from in [EnteringMap, WaitingToStart, InProgress, WaitingPostMatch, LeavingMap] {
        let mut rig = duel_in(from);
        rig.act(|game| game.abort_match());
        assert_eq!(state(&mut rig), Aborted);
    }
}

#[test]
fn a_failed_travel_puts_the_match_back_without_starting_it_again() {
    let mut rig = duel_in(InProgress);
    rig.disk.hold("@map/b");
    rig.disk.corrupt("@map/b");
    rig.open("b");
    let ann = rig.login("");
    assert_eq!(rig.pawn_x(ann), None);
    rig.disk.release_all();
    rig.run();
    rig.error("@map/b");
    assert_order(&["InProgress to LeavingMap", "LeavingMap to InProgress"]);
    assert_eq!((count("match_started"), rig.pawn_x(ann)), (0, Some(10.0)));
}

#[test]
fn elapsed_time_runs_only_while_the_match_is_in_progress() {
    let mut rig = duel(true);
    assert_eq!(rig.game().state().elapsed(), Duration::ZERO);
    rig.game().start_match();
    rig.flush().unwrap();
    rig.frame_of(Duration::from_secs(9));
    rig.game().end_match();
    rig.flush().unwrap();
    rig.run();
    assert_eq!(rig.game().state().elapsed(), Duration::from_secs(9));
}

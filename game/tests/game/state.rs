//! The game state, on its way to a client.

use farfield::game::{Cinematic, ContextKind, Engine, GameState, Travel};
use farfield::{ActorId, Value};

use crate::support::*;

fn server() -> Rig {
    let mut rig = Rig::playing("a?game=match", Engine::builder());
    let ann = rig.login("?Name=Änn");
    rig.act(|game| {
        let state = game.player_state_mut(ann).unwrap();
        (state.score, state.properties) = (-3, [("team".into(), "red".into())].into());
        game.state_properties_mut().insert("flag".into(), [1.0, 2.0].into());
        game.login("?SpectatorOnly").unwrap();
        game.add_bot("X").unwrap();
        let mut cinematic = Cinematic::default();
        cinematic.hides_hud = true;
        game.set_cinematic(Some(cinematic));
        game.pause(true);
    });
    rig
}

#[test]
fn a_client_has_no_mode_and_takes_the_servers_state() {
    let mut rig = server();
    let sent = rig.game().state().clone();
    let received = GameState::from_bytes(&sent.to_bytes().unwrap()).unwrap();
    assert!(rig.game().apply_state(received.clone()).is_err());

    rig.main = rig.engine.add_context(ContextKind::Game).id();
    rig.act(|game| game.travel(Travel::to("a?game=match").unwrap().client()).unwrap());
    assert!(!rig.game().has_authority() && !rig.has("GameState"));
    clear();
    rig.act(|game| game.apply_state(received).unwrap());
    assert_eq!(lines(), ["the match is InProgress", "paused", "in cinematic mode"]);
    assert_eq!(*rig.game().state(), sent);
    assert!(sent.players().len() == 3 && !sent.elapsed().is_zero());

    rig.act(|game| game.end_match());
    rig.error("runs no match");
}

#[test]
fn bytes_that_are_cut_or_changed_are_refused() {
    let bytes = server().game().state().to_bytes().unwrap();
    for at in 0..bytes.len() {
        assert!(GameState::from_bytes(&bytes[..at]).is_err());
        let mut changed = bytes.clone();
        changed[at] ^= 0x81;
        assert!(GameState::from_bytes(&changed).is_err());
    }
    let error = GameState::from_bytes(&vec![0; GameState::MAX_BYTES + 1]).unwrap_err();
    assert!(error.to_string().contains("over the limit"));
}

/// Saves hold it.
#[test]
fn the_id_of_a_pawn_never_changes() {
    let mut rig = Rig::playing("a", Engine::builder());
    let player = rig.login("");
    let first =
        ActorId::from_key("@game").child("Pawn").child("").distinguished(&1_u64.to_le_bytes());
    assert_eq!(rig.game().player(player).unwrap().pawn(), Some(first));
}

#[test]
fn a_number_that_is_not_finite_is_refused_by_the_sender() {
    let mut rig = server();
    rig.game().state_properties_mut().insert("speed".into(), Value::Float(f64::NAN));
    assert!(rig.game().state().to_bytes().unwrap_err().to_string().contains("not finite"));
}

//! The archive in play, with the save, a level's changes and a game state.

use std::collections::BTreeMap;

use farfield::build::LevelDef;
use farfield::game::{GameState, MatchState};
use farfield::{Generating, LayerState, LevelChanges, Save, Value};
use farfield_tests::{Rig, actor, id};
use xxhash_rust::xxh3::xxh3_128;

use super::text::{self, actor_line, data, flags, list, or_none};
use super::{Lines, assert_listing, bytes, difference, open, path, world};

/// With a viewer in the village, and these files mounted over the archive.
fn vale(patches: &[&str]) -> Rig {
    let mut rig = Rig::mounting(
        bytes("v1/world.pack"),
        1,
        |builder| builder,
        |loader, disk| {
            loader.mount_source(disk.clone()).unwrap();
            patches.iter().for_each(|name| _ = loader.mount(path(name)).unwrap());
        },
    );
    // The listings say which actors there must be.
    rig.engine.checker.forget_expectations();
    rig.world.set_generator("forest", |_: &Generating| {
        Ok(LevelDef::new("wood").actor(actor("tree", 60.0)))
    });
    rig.viewer(0.0);
    rig.settle();
    rig
}

/// What the engine has been given.
fn actors(rig: &Rig) -> Lines {
    assert_eq!(rig.engine.notices().next(), None);
    let mut lines = Vec::from_iter(rig.engine.actors().map(|seen| {
        let (actor, assets) = (&seen.actor, seen.actor.assets().map(|it| it.name()));
        let state = actor.state().map(|it| format!(" state {}", data(it))).unwrap_or_default();
        actor_line!(actor, actor.level_name(), actor.parent_id(), assets) + &state
    }));
    lines.sort();
    lines
}

fn state(rig: &mut Rig) -> Lines {
    let world = &rig.world;
    let mut lines = Vec::from_iter(world.layers().map(|(name, it)| format!("layer {name} {it:?}")));
    lines.extend(world.active_levels().map(|(level, state)| {
        let (name, rule) = (world.level_name(level).unwrap(), world.streamer().rule(level));
        let bounds = text::bounds(world.streamer().bounds(level));
        format!("level {name} {state:?} bounds {bounds} {}", text::rule(rule))
    }));
    lines.extend(actors(rig));
    lines.push(format!("next id {}", rig.world.new_actor_id()));
    lines
}

/// What the save changes in a world, and its orphans.
fn restore(mut rig: Rig) -> Lines {
    let (before, save) = (state(&mut rig), Save::read_file(path("v1/played.save")).unwrap());
    let promise = rig.world.restore(&save).unwrap();
    rig.settle();
    let orphans = list(promise.result().unwrap().unwrap().orphans());
    let mut lines = vec![format!("save of {}, orphans {orphans}", save.map_name())];
    lines.extend(difference(&before, &state(&mut rig)));
    lines
}

#[test]
fn every_level_of_version_1_spawns_as_it_is_listed() {
    let listed = world::lines(&open("v1/world.pack"));
    let mut rig = vale(&[]);
    rig.world.set_layer("night", LayerState::Active).unwrap();
    let (viewer, _) = rig.world.streamer().viewers().next().unwrap();
    let places: [(_, &[&str]); 4] = [
        // In the volume of the cellar.
        ([0.0, -15.0, 0.0], &["town/village", "town/Ærø", "crypt", "field", "lamps"]),
        ([-900.0, 0.0, 0.0], &["lamps", "far"]),
        ([-3000.0, 0.0, 0.0], &["lamps", "farther"]),
        ([1e7, 0.0, 0.0], &["lamps", "frontier"]),
    ];
    for (place, levels) in places {
        rig.world.move_viewer(viewer, place).unwrap();
        rig.settle();
        assert_eq!(rig.visible(), levels);
        let starts = levels.iter().chain(&["persistent"]).map(|name| format!("actor {name}: "));
        let lines = starts.flat_map(|start| listed.iter().filter(move |it| it.starts_with(&start)));
        let mut expected = Vec::from_iter(lines.cloned());
        expected.sort();
        assert_eq!(actors(&rig), expected);
    }
}

#[test]
fn the_save_of_version_1_restores_whole() {
    assert_listing("v1/played.txt", &restore(vale(&[])));
}

#[test]
fn the_save_of_version_1_restores_into_a_later_cook() {
    let (same, later) = (restore(vale(&[])), restore(vale(&["v1/patch.pack"])));
    assert_eq!(later[0], format!("save of vale, orphans [{}]", id("post")));
    let kept = same[1..].iter().filter(|line| !line.contains(": post #"));
    assert_eq!(Vec::from_iter(&later[1..]), Vec::from_iter(kept));
}

#[test]
fn the_level_changes_of_version_1_apply_whole() {
    let changes = LevelChanges::from_bytes(&bytes("v1/village.changes")).unwrap();
    let mut rig = vale(&[]);
    let before = actors(&rig);
    rig.world.apply_level(&changes).unwrap();
    rig.settle();
    let mut lines = vec![format!("changes of {}", changes.level_name())];
    lines.extend(difference(&before, &actors(&rig)));
    assert_listing("v1/village.txt", &lines);
}

#[test]
fn the_game_state_of_version_1_reads_whole() {
    let state = GameState::from_bytes(&bytes("v1/match.state")).unwrap();
    let properties = |all: &BTreeMap<String, Value>| {
        text::properties(all.iter().map(|(key, value)| (key.as_str(), value.as_ref())))
    };
    let cinematic = state.cinematic().map(|it| {
        flags([
            ("hides pawns", it.hides_pawns),
            ("hides the HUD", it.hides_hud),
            ("blocks movement", it.blocks_movement),
            ("blocks turning", it.blocks_turning),
        ])
    });
    let (paused, cinematic) = (flags([("paused", state.is_paused())]), or_none(cinematic));
    let mut lines = vec![
        format!("mode {} {:?} after {:?}", state.mode_name(), state.match_state(), state.elapsed()),
        format!("{paused} cinematic {cinematic} {}", properties(state.properties())),
    ];
    lines.extend(state.players().map(|it| {
        let flags = flags([("spectator", it.is_spectator()), ("bot", it.is_bot())]);
        let (id, own) = (it.id().to_bits(), properties(&it.properties));
        format!("player {id} {} {flags} score {} {own}", it.name, it.score)
    }));
    assert_listing("v1/match.txt", &lines);
}

#[test]
fn the_states_of_a_match_keep_their_numbers() {
    use MatchState::*;
    let mut bytes = bytes("v1/match.state");
    // After the mode's name and the type of the next value.
    let at = bytes.windows(5).position(|name| name == b"match").unwrap() + 6;
    let states = [EnteringMap, WaitingToStart, InProgress, WaitingPostMatch, LeavingMap, Aborted];
    for (number, state) in (0..).zip(states) {
        bytes[at] = number;
        let checksum = xxh3_128(&bytes[32..]);
        bytes[16..32].copy_from_slice(&checksum.to_le_bytes());
        assert_eq!(GameState::from_bytes(&bytes).unwrap().match_state(), Some(state));
    }
}

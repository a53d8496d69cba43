//! Game modes, players and level scripts.

use bevy_farfield::prelude::*;
use farfield::ActorId;
use farfield::build::MapDef;
use farfield::game::{
    Event as Happening, Game, GameMode, HookResult, LevelScript, PLAYER_START, Script, Travel,
    script_actor,
};

use crate::components::{Health, with_doors};
use crate::rig::Rig;
use crate::worlds::*;

#[test]
fn a_player_gets_a_pawn_whose_entity_the_world_streams_around() {
    let start = actor("start", [3.0, 0.0, 0.0]).class(PLAYER_START);
    let map = land().persistent(farfield::build::LevelDef::new("always").actor(start));
    let pack = Pack::of([map]);
    let mut rig = Rig::with(FarfieldPlugin::open(pack.path()).game(|game| game));
    rig.watch(|it: &GameEvent| match it.event {
        Happening::Possessed { pawn, .. } => Some(pawn),
        _ => None,
    });
    rig.settle();
    rig.streaming().game().unwrap().login("?Name=Ann").unwrap();
    rig.run_until(|rig| rig.status().is_loading());
    rig.run_until(|rig| rig.status().is_ready());
    assert!(rig.actors().contains(&"house".into()));
    rig.settle();

    let [pawn] = *rig.seen::<ActorId>() else { panic!("one pawn") };
    let pawn = rig.streaming().entity(pawn).unwrap();
    rig.visit(pawn, TOWER);
    let actors = rig.actors();
    assert!(actors.contains(&"tower".into()) && !actors.contains(&"house".into()), "{actors:?}");
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_level_script_runs_and_its_error_is_a_message() {
    struct Lamplighter;

    impl LevelScript for Lamplighter {
        fn begin_play(&mut self, script: &mut Script<'_>) -> HookResult {
            script.world_mut().set_property(id("lamp"), "lit", true)?;
            Err("out of oil".into())
        }
    }

    let actors = [actor("lamp", [0.0; 3]), script_actor("street", "Lamplighter")];
    let pack = Pack::of([MapDef::new("town").level(level("street", VILLAGE, actors))]);
    let plugin = FarfieldPlugin::open(pack.path());
    let mut rig = Rig::with(plugin.game(|game| game.script("Lamplighter", || Lamplighter)));
    rig.enter(VILLAGE);
    assert_eq!(rig.get::<Properties>("lamp").unwrap().get("lit").unwrap().as_bool(), Some(true));
    rig.assert_one_error("out of oil");
}

#[test]
fn a_seamless_travel_keeps_the_components_of_the_actors_that_it_takes() {
    struct Haulage;

    impl GameMode for Haulage {
        fn kept_actors(&mut self, _: &mut Game<'_>) -> Vec<ActorId> {
            vec![id("well")]
        }
    }

    let pack = Pack::of([land(), sea()]);
    let plugin = FarfieldPlugin::open(pack.path());
    let plugin = plugin.game(|game| game.mode("haulage", || Haulage).default_mode("haulage"));
    let mut rig = with_doors(Rig::with(plugin));
    rig.enter(VILLAGE);
    rig.edit("well").insert(Health(5));
    rig.place("well", [2.0, 0.0, 0.0]);
    rig.streaming().travel(Travel::to("sea").unwrap().seamless()).unwrap();
    rig.settle();

    assert_eq!(rig.streaming().map_name(), "sea");
    assert_eq!(rig.get("well"), Some(Health(5)));
    rig.assert_at("well", [2.0, 0.0, 0.0]);
    assert_eq!(rig.errors(), []);
}

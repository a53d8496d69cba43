//! Play that leaves every kind of record.

use std::time::Duration;

use farfield::build::LevelDef;
use farfield::game::{Cinematic, ContextKind, Engine};
use farfield::loader::{BoxError, Loader, MemorySource};
use farfield::{Aabb, ActorDef, AddedLevel, Generating, LayerState, Rule, Runtime};
use farfield_tests::{Rig, actor, at, id};

use crate::archive::{turned, values};

pub fn save_and_changes(archive: Vec<u8>) -> Result<(Vec<u8>, Vec<u8>), BoxError> {
    let mut rig = Rig::new(archive);
    rig.world.set_generator("forest", |_: &Generating| {
        Ok(LevelDef::new("wood").actor(actor("tree", 60.0)))
    });
    rig.viewer(0.0);
    let world = &mut rig.world;
    world.set_layer("night", LayerState::Active)?;
    world.set_layer("quest", LayerState::Unloaded)?;
    let rule = Rule::within(75.5).with_ignore_height(true).with_priority(-2);
    let rule = rule.with_layer(world.layer("night")?);
    world.add_level(AddedLevel::instance("home", "hut", turned([30.0, 0.0, 8.0])).rule(rule))?;
    let wood = Aabb::new([50.0, 0.0, -5.0], [70.0, 1.0, 5.0]);
    let rule = Rule::always().with_blocking(true);
    world.add_level(AddedLevel::generated("wood", "forest", wood).rule(rule))?;
    rig.settle();

    let world = &mut rig.world;
    world.destroy(id("coin"))?;
    world.set_transform(id("post"), turned([33.1, 0.0, -1.0]))?;
    world.set_transform(id("door"), at(1.75))?;
    world.set_state(id("door"), &[0, 127, 255])?;
    world.remove_property(id("sign"), "lit")?;
    for (key, value) in values() {
        world.set_property(id("sign"), &key, value)?;
    }
    world.set_transform(id("cart"), at(180.0))?;
    world.set_property(id("tree"), "felled", true)?;
    world.set_property(id("cat").in_instance("home"), "fed", true)?;
    world.destroy(id("bulb").in_instance("home"))?;

    let flag = ActorDef::new(world.new_actor_id(), "flag").class("Flag").tag("red");
    let flag = flag.parent(id("house")).transform(at(0.5)).property("team", 2).replicates(true);
    world.spawn(
        flag.bounds(Aabb::new([9.0, 1.0, 18.0], [11.0, 3.0, 20.0])).asset("collision/mesh"),
    )?;
    let player = ActorDef::new(world.new_actor_id(), "player").transform(at(40.0));
    let player = world.spawn(player.mobile(true).physics(true))?;
    world.reparent(id("sword"), Some(player.into()))?;
    world.spawn_from("lantern", actor("lit lantern", 12.0))?;
    rig.settle();
    // No frame follows, so its template is still to be put below it.
    rig.world.spawn_from("lantern", actor("new lantern", 13.0))?;

    let mut save = Vec::new();
    rig.world.save().write_to(&mut save)?;
    Ok((save, rig.world.export_level(rig.world.level("town/village")?)?.to_bytes()?))
}

pub fn game_state(archive: Vec<u8>) -> Result<Vec<u8>, BoxError> {
    let loader = Loader::builder().workers(0).build()?;
    loader.mount_source(MemorySource::new("world.pack", archive))?;
    let mut engine = Engine::builder().runtime(Runtime::builder().loader(loader)).build()?;
    let main = engine.add_context(ContextKind::Game).id();
    let run = |engine: &mut Engine| {
        for _ in 0..50 {
            let mut frame = engine.frame(Duration::from_millis(125), Duration::from_secs(60));
            while frame.next().is_some() {}
            drop(frame);
            while engine.runtime().loader().run_job() {}
        }
    };
    engine.game(main)?.open_level("arena?game=match")?;
    run(&mut engine);
    let ann = engine.game(main)?.login("?Name=Änn")?;
    run(&mut engine);

    let mut game = engine.game(main)?;
    let state = game.player_state_mut(ann)?;
    (state.score, state.properties) = (-3, [("team".into(), "red".into())].into());
    *game.state_properties_mut() = values();
    game.login("?SpectatorOnly")?;
    game.add_bot("Bob")?;
    let mut cinematic = Cinematic::default();
    (cinematic.hides_hud, cinematic.blocks_movement) = (true, true);
    game.set_cinematic(Some(cinematic));
    game.pause(true);
    run(&mut engine);
    Ok(engine.game(main)?.state().to_bytes()?)
}

//! Saves: taking, storing and restoring them, also after the map was cooked again.

use farfield::{
    ActorDef, AddedLevel, Area, Change, ErrorKind, Flushed, Generating, LayerState, Notice,
    Restored, Save, ValueRef,
};
use farfield_tests::{Blueprint, Rig, actor, at, id, tile};

use crate::NOWHERE;
use crate::added_levels::{chunk, forest};

pub fn bytes_of(save: &Save) -> Vec<u8> {
    let mut bytes = Vec::new();
    save.write_to(&mut bytes).unwrap();
    bytes
}

fn restore(rig: &mut Rig, bytes: &[u8]) -> Restored {
    let promise = rig.world.restore(&Save::read_from(bytes).unwrap()).unwrap();
    assert!(rig.world.readiness(Area::All).is_pending());
    rig.settle();
    promise.result().unwrap().unwrap()
}

/// A street of posts, a coin and a car, without the actors named in `deleted`.
fn town(cell_size: f64, deleted: &[&str]) -> Rig {
    let posts = (0..40).map(|n| actor(&format!("post{n}"), f64::from(n) * 50.0));
    let car =
        [actor("car", 5.0).mobile(true).asset("car.mesh"), actor("wheel", 1.0).parent(id("car"))];
    let actors: Vec<ActorDef> = posts
        .chain(car)
        .chain([actor("coin", 7.0)])
        .filter(|actor| !deleted.contains(&actor.name()))
        .collect();
    let blueprint = Blueprint::new()
        .map(|map| map.layer("night", LayerState::Unloaded))
        .level(tile("lamps", 0.0).layer("night"));
    let mut rig = Rig::new(
        blueprint
            .partition(cell_size, actors.clone())
            .template(tile("hut", 0.0))
            .asset("tree.mesh", 10, &[])
            .build(),
    );
    actors.iter().for_each(|actor| rig.engine.checker.excuse(actor.id()));
    rig.world.set_generator("forest", forest);
    rig
}

/// A town in which one of everything has happened.
fn played() -> Rig {
    let mut rig = town(128.0, &[]);
    rig.viewer(0.0);
    rig.settle();
    let world = &mut rig.world;
    world.destroy(id("coin")).unwrap();
    world.set_transform(id("post1"), at(55.0)).unwrap();
    world.set_property(id("post2"), "paint", "red").unwrap();
    world.set_state(id("post3"), b"dented").unwrap();
    world.set_transform(id("car"), at(1500.0)).unwrap();
    world.spawn(actor("flag", 1.0).parent(id("post4")).property("team", 2)).unwrap();
    world.reparent(id("post5"), Some(id("post0").into())).unwrap();
    world.set_layer("night", LayerState::Active).unwrap();
    world.add_level(AddedLevel::instance("home", "hut", at(30.0))).unwrap();
    world.add_level(chunk("wood", 0.0)).unwrap();
    rig.settle();
    rig.world.set_property(id("wood.tree"), "felled", true).unwrap();
    rig
}

fn assert_as_played(rig: &mut Rig) {
    let seen = |name| &rig.engine.actor(id(name)).unwrap_or_else(|| panic!("no {name}")).actor;
    assert!(
        !rig.engine.has("coin")
            && !rig.engine.has("car")
            && rig.engine.has("lamps.floor")
            && rig.engine.has("hut.floor")
    );
    assert_eq!(
        (seen("post1").transform(), seen("post2").property("paint")),
        (at(55.0), Some(ValueRef::Text("red")))
    );
    assert_eq!(
        (seen("post3").state(), seen("wood.tree").property("felled")),
        (Some(&b"dented"[..]), Some(ValueRef::Bool(true)))
    );
    assert_eq!(
        (seen("flag").world_transform(), seen("flag").property("team")),
        (at(201.0), Some(ValueRef::Int(2)))
    );
    assert_eq!(
        (seen("post5").parent_id(), seen("post5").world_transform()),
        (Some(id("post0")), at(250.0))
    );
    rig.viewer(1500.0);
    rig.settle();
    assert_eq!(rig.engine.actor(id("wheel")).unwrap().position, [1501.0, 0.0, 0.0]);
}

#[test]
fn a_save_restores_into_a_running_world_and_after_a_recook() {
    let bytes = bytes_of(&played().world.save());
    for cell_size in [128.0, 40.0, 700.0] {
        let mut rig = town(cell_size, &[]);
        rig.viewer(0.0);
        rig.settle();
        assert_eq!(restore(&mut rig, &bytes).orphans(), []);
        if cell_size == 128.0 {
            assert!(bytes_of(&rig.world.save()) == bytes, "saving again gives the same bytes");
        }
        assert_as_played(&mut rig);
    }
}

#[test]
fn restoring_undoes_all_later_play_with_no_level_read_again() {
    let mut rig = town(128.0, &[]);
    let pristine = bytes_of(&rig.world.save());
    rig = played();
    // What the engine writes as the old actors go must not reach the restored ones.
    rig.engine.hook = Some(Box::new(|change, frame, _| {
        if let Change::Despawn(actors) = change {
            let world = frame.world_mut(actors.world()).unwrap();
            actors.iter().for_each(|actor| world.set_state(actor.handle(), b"stale").unwrap());
        }
    }));
    let levels_read = |rig: &Rig| {
        rig.disk.packages_read().iter().filter(|name| name.starts_with("@level")).count()
    };
    let before = levels_read(&rig);
    restore(&mut rig, &pristine);
    assert!(rig.engine.has("coin") && rig.engine.has("car"));
    assert!(
        ["flag", "lamps.floor", "hut.floor", "wood.tree"].iter().all(|name| !rig.engine.has(name))
    );
    assert_eq!((bytes_of(&rig.world.save()), levels_read(&rig)), (pristine, before));
}

#[test]
fn a_save_is_not_affected_by_later_play() {
    let mut rig = played();
    let (save, bytes) = (rig.world.save(), bytes_of(&rig.world.save()));
    rig.world.set_property(id("post2"), "paint", "blue").unwrap();
    rig.world.destroy(id("post4")).unwrap();
    assert!(bytes_of(&save) == bytes && bytes_of(&rig.world.save()) != bytes);
}

#[test]
fn entries_whose_actors_have_gone_are_reported_and_kept_for_their_return() {
    let bytes = bytes_of(&played().world.save());
    let mut rig = town(128.0, &["coin", "car", "wheel", "post4"]);
    rig.viewer(0.0);
    rig.viewer(1500.0);
    let mut gone = ["coin", "car", "flag"].map(id);
    gone.sort();
    assert_eq!(restore(&mut rig, &bytes).orphans(), gone);
    assert!(!rig.engine.has("car") && !rig.engine.has("flag") && rig.engine.has("post6"));

    let carried = bytes_of(&rig.world.save());
    let mut rig = town(64.0, &[]);
    rig.viewer(0.0);
    assert_eq!(restore(&mut rig, &carried).orphans(), []);
    assert_as_played(&mut rig);
}

#[test]
fn a_generator_that_has_lost_a_changed_actor_is_reported() {
    let bytes = bytes_of(&played().world.save());
    let mut rig = town(128.0, &[]);
    rig.world
        .set_generator("forest", |it: &Generating| Ok(farfield::build::LevelDef::new(it.name())));
    rig.viewer(0.0);
    restore(&mut rig, &bytes);
    assert!(rig.engine.notices().any(
        |notice| matches!(notice, Notice::Orphans { actors, .. } if actors == &[id("wood.tree")])
    ));
}

#[test]
fn a_flush_carries_a_restore_through() {
    let save = played().world.save();
    let mut rig = town(128.0, &[]);
    let viewer = rig.viewer(0.0);
    let promise = rig.world.restore(&save).unwrap();
    assert_eq!(rig.flush(Area::Viewer(viewer)), Flushed::Ready);
    assert!(promise.result().unwrap().is_ok());
    assert_as_played(&mut rig);
}

#[test]
fn a_save_that_does_not_suit_the_world_is_refused_and_changes_nothing() {
    let save = played().world.save();
    let mut rig = Rig::new(
        Blueprint::strip(1, 10)
            .template(tile("hut", 0.0))
            .other_map(farfield::build::MapDef::new("moon"))
            .build(),
    );
    assert!(rig.world.restore(&save).unwrap_err().to_string().contains("no generator \"forest\""));
    let runtime = rig.world.runtime_mut();
    let map = runtime.load_map(Some("moon")).wait(std::time::Duration::MAX).unwrap();
    let moon = runtime.add_world(map);
    assert!(
        runtime
            .world_mut(moon)
            .unwrap()
            .restore(&save)
            .unwrap_err()
            .to_string()
            .contains("of the map \"map\"")
    );
    assert!(rig.wait(Area::All).is_ready());
}

#[test]
fn a_save_cut_at_any_length_or_with_any_byte_changed_is_an_error() {
    let bytes = bytes_of(&played().world.save());
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        let kind = |damaged: &[u8]| Save::read_from(damaged).unwrap_err().kind();
        let of_change = if (4..8).contains(&at) { ErrorKind::Unsupported } else { ErrorKind::Save };
        assert_eq!((kind(&bytes[..at]), kind(&changed)), (ErrorKind::Save, of_change));
    }
    let mut newer = bytes;
    newer[4] = 2;
    assert!(
        Save::read_from(&newer[..]).unwrap_err().to_string().contains("newer than this farfield")
    );
}

#[test]
fn a_save_that_was_tampered_with_under_a_right_checksum_never_panics() {
    let bytes = bytes_of(&played().world.save());
    let mut rig = town(128.0, &[]);
    let viewer = rig.viewer(0.0);
    let mut restored = 0;
    for at in 32..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        let checksum = xxhash_rust::xxh3::xxh3_128(&changed[32..]);
        changed[16..32].copy_from_slice(&checksum.to_le_bytes());
        if Save::read_from(&changed[..]).and_then(|save| rig.world.restore(&save)).is_ok() {
            assert_ne!(rig.flush(Area::Viewer(viewer)), Flushed::TimedOut);
            restored += 1;
        }
    }
    assert!(restored > 100);
}

#[test]
fn saves_are_written_by_workers_in_order_and_a_failure_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot.save");
    let mut rig = played();
    let first = rig.world.save();
    rig.world.destroy(id("post6")).unwrap();
    let second = rig.world.save();
    let runtime = rig.world.runtime_mut();
    let promises = [runtime.write_save(first, &path), runtime.write_save(second.clone(), &path)];
    assert!(!path.exists(), "the game thread writes nothing");
    let nowhere = runtime.write_save(second.clone(), folder.path().join("missing/slot.save"));
    let full = runtime.write_save_to(second.clone(), std::io::Cursor::new([0; 10]));
    drop(rig);

    assert_eq!(promises.map(|promise| promise.result()), [Some(Ok(())), Some(Ok(()))]);
    assert!(nowhere.result().unwrap().unwrap_err().to_string().contains("missing/slot.save"));
    assert_eq!(full.result().unwrap().unwrap_err().kind(), ErrorKind::Save);
    assert_eq!(bytes_of(&Save::read_file(&path).unwrap()), bytes_of(&second));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    let absent = Save::read_file(folder.path().join("other.save")).unwrap_err();
    assert!(absent.kind() == ErrorKind::NotFound && absent.to_string().contains("other.save"));
    assert_eq!(Save::read_file(folder.path()).unwrap_err().kind(), ErrorKind::Save);
}

#[test]
fn a_closed_world_is_saved_with_the_state_that_its_actors_left_with() {
    let mut rig = town(128.0, &[]);
    let viewer = rig.viewer(NOWHERE);
    rig.visit(viewer, 0.0);
    rig.engine.hook = Some(Box::new(|change, frame, _| {
        if let Change::Despawn(actors) = change {
            let world = frame.world_mut(actors.world()).unwrap();
            actors.iter().for_each(|actor| world.set_state(actor.handle(), b"last").unwrap());
        }
    }));
    rig.engine.take(&mut rig.world.close());
    let bytes = bytes_of(&rig.world.save());
    let mut rig = town(128.0, &[]);
    restore(&mut rig, &bytes);
    assert_eq!(rig.world.actor(id("wheel")).unwrap().state(), Some(&b"last"[..]));
}

#[test]
fn saving_before_a_restore_has_taken_effect_gives_the_save_being_restored() {
    let save = played().world.save();
    let mut rig = town(128.0, &[]);
    rig.world.restore(&save).unwrap();
    rig.frame();
    rig.engine.take(&mut rig.world.close());
    assert!(bytes_of(&rig.world.save()) == bytes_of(&save));
}

fn level_of(actors: Vec<ActorDef>) -> Rig {
    let mut rig = Rig::new(Blueprint::new().level(tile("a", 0.0).actors(actors.clone())).build());
    actors.iter().for_each(|actor| rig.engine.checker.excuse(actor.id()));
    rig.viewer(0.0);
    rig.settle();
    rig
}

#[test]
fn a_carried_actor_is_what_the_recook_made_of_it_even_far_from_home() {
    let mut rig = level_of(vec![actor("sword", 2.0).asset("old.mesh")]);
    rig.world.spawn(actor("player", 0.0)).unwrap();
    rig.world.reparent(id("sword"), Some(id("player").into())).unwrap();
    let bytes = bytes_of(&rig.world.save());

    let mut rig = level_of(vec![
        actor("sword", 2.0).asset("new.mesh"),
        actor("gem", 1.0).parent(id("sword")),
    ]);
    let viewer = rig.world.streamer().viewers().next().unwrap().0;
    rig.visit(viewer, NOWHERE);
    restore(&mut rig, &bytes);
    let sword = &rig.engine.actor(id("sword")).unwrap().actor;
    assert_eq!(sword.assets().map(|asset| asset.name()).collect::<Vec<_>>(), ["new.mesh"]);
    assert_eq!(rig.engine.actor(id("gem")).unwrap().position, [3.0, 0.0, 0.0]);
}

#[test]
fn a_moved_actor_keeps_its_place_when_a_recook_changes_its_parent() {
    let loose = || vec![actor("post", 80.0), actor("box", 80.0)];
    let attached = || vec![actor("post", 80.0), actor("box", 0.0).parent(id("post"))];
    for (before, x, after) in [(loose(), 85.0, attached()), (attached(), 5.0, loose())] {
        let mut rig = level_of(before);
        rig.world.set_transform(id("box"), at(x)).unwrap();
        let bytes = bytes_of(&rig.world.save());
        let mut rig = level_of(after);
        restore(&mut rig, &bytes);
        assert_eq!(rig.engine.actor(id("box")).unwrap().position, [85.0, 0.0, 0.0]);
    }
}

#[test]
fn a_request_that_a_layer_holds_back_ends_though_it_was_made_during_a_restore() {
    let mut rig = town(128.0, &[]);
    rig.viewer(0.0);
    rig.settle();
    rig.budget = std::time::Duration::ZERO;
    let (save, actors) = (rig.world.save(), rig.world.actor_count());
    rig.world.restore(&save).unwrap();
    rig.run_until(|rig| rig.world.actor_count() < actors);
    let promise = rig.world.load_level("lamps", farfield::LevelRequest::visible()).unwrap();
    rig.settle();
    assert_eq!(promise.result().unwrap().unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_restore_reads_under_the_cap_and_fails_if_that_cannot_be() {
    let crowd = (0..3_000).map(|n| actor(&format!("extra{n}"), 0.0));
    let blueprint = Blueprint::strip(1, 90_000).level(tile("far", 9e4).actors(crowd));
    let mut rig = Rig::with(blueprint.build(), 1, |builder| builder.memory_cap(100_000));
    rig.viewer(-100.0);
    rig.settle();
    let save = rig.world.save();
    restore(&mut rig, &bytes_of(&save));
    assert_eq!((rig.visible(), rig.reads_of("t0.mesh")), (vec!["t0"], 2), "it made room");

    rig.allowed_bytes = Some(100_000);
    rig.world.runtime_mut().set_memory_cap(10_000).unwrap();
    let promise = rig.world.restore(&save).unwrap();
    rig.settle();
    assert_eq!(promise.result().unwrap().unwrap_err().kind(), ErrorKind::DoesNotFit);
}

//! A reload that meets something else: a new world, a restore, a flush.

use std::time::Duration;

use farfield::build::{LevelDef, MapDef};
use farfield::{Area, Flushed};
use farfield_tests::{Blueprint, actor, at, id};

use crate::support::*;

/// Calls `meet` after each number of steps that a reload takes, and then sees the reload through.
fn at_any_point(meet: impl Fn(&mut Studio)) {
    for frames in 0.. {
        let mut studio =
            Studio::served(Blueprint::strip(3, 1000), 1, |builder| builder).seen_from(0.0);
        studio.world.destroy(id("t1.floor")).unwrap();
        studio.settle();
        studio.budget = Duration::ZERO;
        studio.save(Blueprint::strip(4, 2000));
        let promise = studio.world.reload();
        studio.run(frames);
        if promise.result().is_some() {
            return;
        }
        meet(&mut studio);
        studio.finish(&promise).unwrap();
        let floors = ["t0.floor", "t1.floor", "t3.floor"].map(|name| studio.engine.has(name));
        assert_eq!(floors, [true, false, true], "after {frames} frames");
    }
}

#[test]
fn a_restore_at_any_point_of_a_reload_ends_and_so_does_the_reload() {
    at_any_point(|studio| {
        let save = studio.world.save();
        let restored = studio.world.restore(&save).unwrap();
        studio.run_until(|_| restored.result().is_some());
        restored.result().unwrap().unwrap();
    });
}

#[test]
fn a_flush_at_any_point_of_a_reload_ends_with_the_new_version() {
    at_any_point(|studio| {
        assert_eq!(studio.flush(Area::All), Flushed::Ready);
        assert!(studio.engine.has("t3.floor") && !studio.world.runtime().is_reloading());
    });
}

#[test]
fn a_save_is_restored_into_a_map_that_was_read_before_a_reload() {
    let design = |x| {
        let level = LevelDef::new("persistent").actor(actor("statue", x));
        Blueprint::strip(1, 1000).other_map(MapDef::new("other").persistent(level))
    };
    let mut studio = Studio::new(design(1.0));
    let map = studio.world.runtime().load_map(Some("other")).wait(Duration::from_secs(60)).unwrap();
    studio.recook(design(2.0));

    let runtime = studio.world.runtime_mut();
    let other = runtime.add_world(map);
    let save = runtime.world(other).unwrap().save();
    let restored = runtime.world_mut(other).unwrap().restore(&save).unwrap();
    studio.run_until(|rig| {
        let runtime = rig.world.runtime();
        runtime.world(other).unwrap().readiness(Area::All).is_ready() && !runtime.is_reloading()
    });
    restored.result().unwrap().unwrap();
    let world = studio.world.runtime().world(other).unwrap();
    assert_eq!(world.world_transform(id("statue")), Some(at(2.0)));
}

//! A reload under the frame's budget and the memory cap.

use std::time::Duration;

use farfield::{Area, Flushed, LevelState, Readiness};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, actor, tile};

use crate::support::*;

const MESH_BYTES: usize = 100_000;

#[test]
fn thousands_of_actors_are_replaced_within_the_budget_and_none_is_ever_missing() {
    let design = |bytes| {
        let rocks = (0..3000).map(|n| actor(&format!("rock {n}"), 5.0).asset("rock.mesh"));
        Blueprint::new().level(tile("a", 0.0).actors(rocks)).asset("rock.mesh", bytes, &[])
    };
    let mut studio = Studio::with(design(100), |builder| builder);
    studio.engine.actor_cost = Duration::from_micros(10);
    let mut studio = studio.seen_from(0.0);
    studio.save(design(200));
    studio.engine.log.clear();
    let promise = studio.world.reload();
    while promise.result().is_none() {
        assert!(studio.frame() <= studio.budget * 5 / 4);
        assert_eq!(studio.world.actor_count(), 3001);
    }
    assert_eq!(studio.told(Spawn).len(), 3000);
}

#[test]
fn at_the_cap_the_near_levels_are_replaced_with_no_hole_and_the_far_give_way() {
    let cap = 13 * MESH_BYTES as u64 / 2;
    let studio = Studio::with(Blueprint::strip(6, MESH_BYTES), |builder| builder.memory_cap(cap));
    let mut studio = studio.seen_from(0.0);
    assert_eq!(studio.visible().len(), 6);
    studio.save(Blueprint::strip(6, MESH_BYTES + 1));
    studio.engine.log.clear();
    let promise = studio.world.reload();
    studio.run_until(|rig| {
        assert!(rig.engine.has("t0.floor") && rig.engine.has("t1.floor"));
        promise.result().is_some()
    });
    studio.finish(&promise).unwrap();
    assert_eq!((studio.visible().len(), studio.told(Release).len()), (6, 6));
}

#[test]
fn a_level_that_does_not_fit_twice_goes_and_comes_again() {
    let cap = 3 * MESH_BYTES as u64 / 2;
    let studio = Studio::with(Blueprint::strip(1, MESH_BYTES), |builder| builder.memory_cap(cap));
    let mut studio = studio.seen_from(0.0);
    studio.save(Blueprint::strip(1, MESH_BYTES + 1));
    studio.reload().unwrap();
    studio.engine.assert_order(&[Release("t0.mesh".into()), Upload("t0.mesh".into())]);
    assert_eq!(studio.state("t0"), LevelState::LoadedVisible);
}

#[test]
fn nothing_is_replaced_until_the_deferred_uploads_are_acknowledged() {
    let mut studio = Studio::new(Blueprint::strip(1, 1000));
    studio.engine.defers = true;
    studio.save(Blueprint::strip(1, 2000));
    studio.world.reload();
    assert_eq!(studio.flush(Area::All), Flushed::AwaitingAcknowledgements);
    assert_eq!(studio.told(Despawn), NONE);
    let (_, upload) = studio.engine.deferred.pop().unwrap();
    studio.acknowledge(upload);
    assert_eq!((studio.flush(Area::All), studio.reloads()), (Flushed::Ready, 1));
    assert_eq!(studio.told(Despawn), ["t0.floor"]);
}

#[test]
fn a_reload_ends_while_the_viewer_never_stops() {
    let mut studio = Studio::served(Blueprint::strip(400, 1000), 1, |builder| builder);
    let viewer = studio.viewer(0.0);
    studio.settle();
    studio.save(Blueprint::strip(400, 2000));
    let promise = studio.world.reload();
    for x in (0..10_000).step_by(100) {
        studio.move_to(viewer, f64::from(x));
        studio.frame();
    }
    assert_eq!(promise.result(), Some(Ok(())));
}

#[test]
fn the_game_thread_opens_no_file_and_streaming_goes_on_meanwhile() {
    let mut studio = Studio::served(Blueprint::strip(30, 1000), 1, |builder| builder);
    let viewer = studio.viewer(0.0);
    studio.settle();
    studio.save(Blueprint::strip(30, 2000));
    studio.disk.hold_payloads();
    let promise = studio.world.reload();
    while studio.world.frame(Duration::ZERO, Duration::MAX).next().is_some() {}
    assert_eq!(studio.disk.reads_submitted(), 0);

    studio.move_to(viewer, 2500.0);
    assert_eq!(studio.wait(Area::Viewer(viewer)), Readiness::Ready);
    assert!(
        studio.world.runtime().is_reloading() && studio.world.readiness(Area::All).is_pending()
    );
    studio.disk.release_all();
    studio.finish(&promise).unwrap();
}

//! Urgency and the frame budget.

use std::time::Duration;

use farfield::{Area, LevelRequest, LevelState, Settings};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, Rig, actor, tile};

use crate::package;

fn wide(blueprint: Blueprint) -> Blueprint {
    blueprint.map(|map| map.settings(Settings::default().with_default_range(20_000.0)))
}

fn crowd(name: &str, x: f64, count: usize) -> impl Iterator<Item = farfield::ActorDef> {
    (0..count).map(move |n| actor(&format!("{name}.{n}"), x))
}

/// W1
#[test]
fn after_a_teleport_the_destination_is_read_next_and_the_queue_never() {
    let mut rig = Rig::new(wide(Blueprint::strip(200, 300_000)).level(tile("there", 1e6)).build());
    rig.settle();
    rig.disk.hold_payloads();
    let viewer = rig.viewer(0.0);
    rig.run(30);
    assert!(rig.world.stats().jobs_outstanding >= 200);
    let before = rig.disk.packages_read().len();
    assert!(before < 200, "{before} reads were submitted, so few are queued");

    rig.move_to(viewer, 1e6);
    rig.run(5);
    rig.disk.release_all();
    rig.settle();
    let mut after = rig.disk.packages_read().split_off(before);
    after.sort();
    assert_eq!(after, [package("there"), "there.mesh".into()]);
    assert_eq!(rig.visible(), ["there"]);
}

/// W2
#[test]
fn a_near_level_that_arrives_last_spawns_before_the_far_ones_that_wait() {
    let far = (0..50).map(|n| {
        tile(&format!("far{n}"), 2000.0 + f64::from(n) * 100.0).actors(crowd(
            &format!("far{n}"),
            2000.0,
            100,
        ))
    });
    let near = tile("near", 1.0).actors(crowd("near", 1.0, 100));
    let mut rig = Rig::new(
        wide(Blueprint::new())
            .map(|map| map.levels(far))
            .level(near)
            .asset("near.mesh", 2_000_000, &[])
            .build(),
    );
    rig.engine.actor_cost = Duration::from_micros(200);
    rig.disk.hold("near.mesh");
    rig.viewer(0.0);
    rig.run_until(|rig| rig.engine.has("far0.floor") && rig.world.stats().jobs_outstanding == 1);
    assert!(rig.visible().len() < 5);
    rig.disk.release_all();
    rig.settle();

    let arrived =
        rig.engine.log.iter().position(|event| *event == Upload("near.mesh".into())).unwrap();
    let spawns: Vec<_> = rig.engine.log[arrived..]
        .iter()
        .filter_map(|event| if let Spawn(name) = event { Some(name) } else { None })
        .collect();
    assert!(spawns.len() > 4000);
    assert!(spawns[..101].iter().all(|name| name.starts_with("near")), "{:?}", &spawns[..101]);
}

#[test]
fn a_level_of_higher_priority_spawns_before_a_nearer_one() {
    let mut rig = Rig::new(
        Blueprint::new().level(tile("near", 0.0)).level(tile("sky", 400.0).priority(1)).build(),
    );
    let viewer = rig.world.preload([0.0; 3]).unwrap();
    rig.wait(Area::Viewer(viewer));
    rig.viewer(0.0);
    rig.settle();
    rig.engine.assert_order(&[Spawn("sky.floor".into()), Spawn("near.floor".into())]);
}

/// W3
#[test]
fn ten_thousand_actors_come_and_go_with_no_frame_over_by_more_than_a_batch() {
    let archive =
        Blueprint::new().level(tile("a", 0.0).manual().actors(crowd("a", 1.0, 9_999))).build();
    for cost in [3, 20, 170].map(Duration::from_micros) {
        let mut rig = Rig::new(archive.clone());
        rig.engine.actor_cost = cost;
        for (visible, end) in [(true, LevelState::LoadedVisible), (false, LevelState::Unloaded)] {
            if visible {
                rig.world.load_level("a", LevelRequest::visible())
            } else {
                rig.world.unload_level("a")
            }
            .unwrap();
            let mut frames = 0;
            while rig.state("a") != end {
                // With a steady cost, the last batch is cut to fit, down to one actor.
                assert!(rig.frame() <= rig.budget + cost);
                frames += 1;
            }
            assert_eq!(rig.engine.actors().count(), if visible { 10_000 } else { 0 });
            let least = (cost * 10_000).div_duration_f64(rig.budget);
            assert!(
                f64::from(frames) < least * 1.1 + 6.0,
                "{frames} frames leave the budget unused"
            );
        }
        assert!(cost * rig.engine.largest_batch as u32 <= rig.budget / 8);
    }
}

#[test]
fn batches_shrink_as_soon_as_the_engine_slows_down() {
    let mut rig =
        Rig::new(Blueprint::new().level(tile("a", 0.0).actors(crowd("a", 1.0, 5_000))).build());
    rig.engine.actor_cost = Duration::from_micros(2);
    rig.viewer(0.0);
    rig.run_until(|rig| rig.engine.has("a.500"));
    assert!(rig.engine.largest_batch > 100);
    rig.engine.actor_cost = Duration::from_micros(100);
    rig.frame();
    rig.engine.largest_batch = 0;
    rig.run(5);
    assert_eq!(rig.engine.largest_batch, 2);
}

#[test]
fn a_budget_of_zero_still_makes_progress() {
    let mut rig = Rig::new(Blueprint::strip(5, 100).build());
    (rig.budget, rig.engine.actor_cost) = (Duration::ZERO, Duration::from_millis(1));
    let viewer = rig.viewer(0.0);
    assert!(rig.wait(Area::Viewer(viewer)).is_ready());
    assert_eq!(rig.engine.largest_batch, 1);
}

#[test]
fn removal_gets_its_share_while_urgent_spawns_never_end() {
    let levels = [("old", 300), ("new", 20_000)]
        .map(|(name, count)| tile(name, 0.0).manual().actors(crowd(name, 1.0, count)));
    let mut rig = Rig::new(Blueprint::new().map(|map| map.levels(levels)).build());
    rig.engine.actor_cost = Duration::from_micros(50);
    rig.world.load_level("old", LevelRequest::visible()).unwrap();
    rig.settle();
    rig.world.load_level("new", LevelRequest::visible()).unwrap();
    rig.run_until(|rig| rig.state("new") == LevelState::MakingVisible);
    let before = rig.world.stats().actors_spawned;
    rig.world.unload_level("old").unwrap();
    rig.run_until(|rig| rig.state("old") == LevelState::Unloaded);
    let meanwhile = rig.world.stats().actors_spawned - before;
    assert!((600..1200).contains(&meanwhile), "{meanwhile} spawned while 301 despawned");
}

#[test]
fn a_frame_stops_uploading_at_its_limit_in_bytes() {
    let mut rig = Rig::with(Blueprint::strip(6, 1000).build(), 1, |builder| {
        builder.upload_bytes_per_frame(2000)
    });
    rig.disk.set_latency(Duration::ZERO, Duration::ZERO);
    rig.viewer(100.0);
    let per_frame: Vec<_> = (0..10)
        .map(|_| (rig.world.stats().uploads, rig.frame(), rig.world.stats().uploads))
        .map(|(before, _, after)| after - before)
        .filter(|&count| count > 0)
        .collect();
    assert_eq!(per_frame, [2, 2, 2]);
}

#[test]
fn updates_that_would_fill_every_frame_do_not_starve_streaming() {
    let mut rig = Rig::new(Blueprint::strip(1, 10).build());
    let ids: Vec<_> = crowd("a", 0.0, 300).map(|actor| rig.world.spawn(actor).unwrap()).collect();
    rig.settle();
    let clock = rig.clock.clone();
    rig.engine.hook = Some(Box::new(move |change, _, _| {
        if let farfield::Change::Update(actors) = change {
            clock.advance(Duration::from_micros(10) * actors.len() as u32);
        }
    }));
    rig.viewer(0.0);
    for frame in 0..10 {
        ids.iter()
            .for_each(|&id| rig.world.set_transform(id, farfield_tests::at(frame.into())).unwrap());
        rig.frame();
    }
    assert_eq!(rig.visible(), ["t0"]);
    assert!(ids.iter().all(|&id| rig.engine.actor(id).unwrap().position[0] > 5.0));
}

#[test]
fn a_stream_of_news_does_not_starve_streaming() {
    let mut rig = Rig::new(Blueprint::strip(30, 10).build());
    rig.world.track_interest(true);
    rig.budget = Duration::ZERO;
    let (_, pacer) = (rig.viewer(0.0), rig.viewer(2000.0));
    for frame in 0..600 {
        rig.move_to(pacer, f64::from(2000 + frame % 2 * 200));
        rig.world.set_origin([f64::from(frame), 0.0, 0.0]).unwrap();
        rig.frame();
    }
    assert_eq!(rig.state("t0"), LevelState::LoadedVisible);
}

#[test]
fn the_persistent_level_spawns_first_and_despawns_last() {
    let director = actor("director", 0.0).manager(true);
    let mut rig = Rig::new(Blueprint::strip(3, 10).partition(128.0, vec![director]).build());
    rig.viewer(0.0);
    rig.settle();
    rig.engine.take(&mut rig.world.close());
    let actors: Vec<_> =
        rig.engine.log.iter().filter(|event| matches!(event, Spawn(_) | Despawn(_))).collect();
    assert_eq!([actors[0], actors[7]], [&Spawn("director".into()), &Despawn("director".into())]);
}

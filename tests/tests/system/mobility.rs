//! Actors that travel, and actors with physics.

use farfield::{LayerState, LevelState, ViewerId, WorldState};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, Rig, actor, at, id, tile};

use crate::NOWHERE;

/// Three kilometres of road, with a car in the first tile.
fn road() -> Rig {
    let car = actor("car", 10.0).mobile(true).physics(true).asset("car.mesh");
    let home =
        tile("t0", 0.0).actor(car).actor(actor("wheel", 1.0).parent(id("car")).asset("wheel.mesh"));
    let rest = (1..30).map(|n| tile(&format!("t{n}"), f64::from(n) * 100.0));
    let mut rig = Rig::new(
        Blueprint::new()
            .level(home)
            .map(|map| map.levels(rest))
            .asset("t20.mesh", 2_000_000, &[])
            .build(),
    );
    ["car", "wheel"].into_iter().for_each(|name| rig.engine.checker.excuse(id(name)));
    rig
}

fn drive(rig: &mut Rig, viewer: ViewerId, from: u32, to: u32) {
    let car = rig.handle("car");
    for x in (from..=to).step_by(5).map(f64::from) {
        rig.world.report().transforms([(car, at(x))]).unwrap();
        rig.move_to(viewer, x);
        rig.frame();
    }
}

fn level_of(rig: &Rig, name: &str) -> String {
    rig.world.actor(id(name)).unwrap().level_name().into()
}

/// W25
#[test]
fn a_driven_car_is_never_respawned_and_is_found_where_it_was_left() {
    let mut rig = road();
    let viewer = rig.viewer(10.0);
    rig.settle();
    drive(&mut rig, viewer, 10, 2150);
    rig.settle();
    assert_eq!(
        [
            Spawn("car".into()),
            Despawn("wheel".into()),
            Update("car".into()),
            Deactivate("car".into())
        ]
        .map(|event| rig.engine.count(&event)),
        [1, 0, 0, 0]
    );
    assert_eq!((level_of(&rig, "wheel"), rig.state("t0")), ("t21".into(), LevelState::Unloaded));

    rig.visit(viewer, 10.0);
    assert!(!rig.engine.has("car"), "it is not at home any more");
    rig.visit(viewer, 2100.0);
    assert_eq!(rig.engine.actor(id("wheel")).unwrap().position, [2151.0, 0.0, 0.0]);
    assert_eq!(rig.engine.count(&Spawn("car".into())), 2);
}

#[test]
fn a_car_teleported_with_its_viewer_stays_spawned_and_still_until_the_ground_arrives() {
    let mut rig = road();
    let viewer = rig.viewer(10.0);
    rig.settle();
    let car = rig.handle("car");
    rig.disk.hold("t20.mesh");
    drive(&mut rig, viewer, 2050, 2050);
    assert!(!rig.world.is_active(car));
    rig.run(600);
    assert_eq!(
        (rig.world.actor(car).unwrap().level(), rig.world.is_active(car)),
        (WorldState::PERSISTENT, false)
    );
    rig.disk.release_all();
    rig.settle();
    assert_eq!(
        (level_of(&rig, "car"), rig.handle("car"), rig.world.is_active(car)),
        ("t20".into(), car, true)
    );
    assert_eq!(rig.engine.count(&Release("car.mesh".into())), 0);
}

#[test]
fn a_mobile_actor_in_an_unloaded_place_is_read_moved_and_destroyed_by_id() {
    let mut rig = road();
    rig.viewer(2500.0);
    rig.settle();
    let wheel = rig.world.actor(id("wheel")).unwrap();
    assert_eq!(
        (wheel.is_spawned(), wheel.level_name(), wheel.world_transform()),
        (false, "t0", at(11.0))
    );

    rig.world.set_transform(id("car"), at(2550.0)).unwrap();
    rig.settle();
    assert_eq!(
        (rig.engine.actor(id("wheel")).unwrap().position, rig.reads_of("t0.mesh")),
        ([2551.0, 0.0, 0.0], 0)
    );

    rig.world.set_transform(id("car"), at(550.0)).unwrap();
    rig.settle();
    assert_eq!(
        (
            rig.engine.has("wheel"),
            level_of(&rig, "wheel"),
            rig.engine.count(&Release("car.mesh".into()))
        ),
        (false, "t5".into(), 1)
    );

    rig.world.destroy(id("car")).unwrap();
    rig.viewer(300.0);
    rig.settle();
    assert!(!rig.engine.has("car") && rig.world.actor(id("wheel")).is_none());
}

#[test]
fn a_mobile_actor_spawned_in_play_belongs_to_where_it_stands() {
    let mut rig = road();
    rig.world.spawn(actor("horse", 1250.0).mobile(true)).unwrap();
    rig.world.spawn(actor("bird", NOWHERE).mobile(true)).unwrap();
    rig.settle();
    assert_eq!([level_of(&rig, "horse"), level_of(&rig, "bird")], ["t12", "persistent"]);
    assert!(!rig.engine.has("horse") && rig.engine.has("bird"));
}

#[test]
fn a_mobile_actor_stays_in_its_data_layer() {
    let night = tile("night", 0.0).layer("night").actor(actor("owl", 10.0).mobile(true));
    let mut rig = Rig::new(
        Blueprint::strip(3, 100)
            .map(|map| map.layer("night", LayerState::Active))
            .level(night)
            .build(),
    );
    rig.viewer(0.0);
    rig.settle();
    rig.world.set_transform(id("owl"), at(250.0)).unwrap();
    rig.settle();
    rig.world.set_layer("night", LayerState::Unloaded).unwrap();
    rig.settle();
    assert!(!rig.engine.has("owl"));
}

#[test]
fn a_body_is_active_only_between_the_arrival_and_the_leaving_of_the_ground_beside_it() {
    let props = tile("props", 0.0)
        .range(2000.0)
        .actor(actor("crate", 98.0).physics(true))
        .actor(actor("barrel", 20.0).physics(true));
    let mut rig = Rig::new(Blueprint::new().level(props).level(tile("ground", 100.0)).build());
    let viewer = rig.viewer(-1000.0);
    rig.settle();
    assert!(rig.world.is_active(rig.handle("barrel")) && !rig.world.is_active(rig.handle("crate")));
    rig.visit(viewer, 0.0);
    rig.visit(viewer, -1000.0);
    rig.visit(viewer, NOWHERE);
    rig.engine.assert_order(&[
        Level("ground".into(), LevelState::LoadedVisible),
        Activate("crate".into()),
        Deactivate("crate".into()),
        Despawn("ground.floor".into()),
        Deactivate("barrel".into()),
        Despawn("props.floor".into()),
    ]);
    assert_eq!(rig.engine.count(&Activate("crate".into())), 1);
}

#[test]
fn a_moving_body_is_stopped_short_of_ground_that_has_not_arrived() {
    let mut rig = road();
    rig.disk.hold("t20.mesh");
    rig.viewer(1900.0);
    rig.world.set_transform(id("car"), at(1900.0)).unwrap();
    rig.run(60);
    let (car, mut x) = (rig.handle("car"), 1900.0);
    while rig.world.is_active(car) && x < 2100.0 {
        x += 1.5;
        rig.world.report().transforms([(car, at(x))]).unwrap();
        rig.frame();
    }
    assert!((1985.0..1997.0).contains(&x), "it stopped at {x}");
}

#[test]
fn a_body_is_deactivated_before_a_removed_level_is_despawned() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    rig.viewer(0.0);
    rig.world.spawn(actor("ball", 50.0).physics(true)).unwrap();
    rig.settle();
    let level = rig.world.level("t0").unwrap();
    rig.world.remove_level(level).unwrap();
    rig.settle();
    rig.engine.assert_order(&[
        Spawn("t0.floor".into()),
        Activate("ball".into()),
        Deactivate("ball".into()),
        Despawn("t0.floor".into()),
    ]);
}

#[test]
fn a_car_driven_over_a_level_that_is_only_loaded_stays_spawned() {
    use farfield::build::{LevelDef, VolumeDef};
    let cellar = LevelDef::new("cellar")
        .manual()
        .bounds(farfield::Aabb::new([40.0, -3.0, -5.0], [60.0, -1.0, 5.0]));
    let near = VolumeDef::new("near", farfield::Shape::sphere([50.0, 0.0, 0.0], 40.0).unwrap());
    let near = near.target(farfield::Target::LoadedNotVisible).level("cellar");
    let mut rig =
        Rig::new(Blueprint::strip(1, 10).level(cellar).map(|map| map.volume(near)).build());
    let viewer = rig.viewer(0.0);
    rig.world.spawn(actor("car", 0.0).mobile(true)).unwrap();
    rig.settle();
    drive(&mut rig, viewer, 0, 100);
    assert_eq!(rig.engine.count(&Despawn("car".into())), 0);
}

#[test]
fn a_body_on_a_requested_level_is_active_only_while_that_is_there() {
    let mut rig = Rig::new(Blueprint::new().level(tile("arena", 0.0).manual()).build());
    rig.world.spawn(actor("ball", 50.0).physics(true)).unwrap();
    for there in [false, true, false] {
        if there {
            rig.world.load_level("arena", farfield::LevelRequest::visible()).unwrap();
            rig.wait(farfield::Area::All);
            rig.world.spawn(actor("cart", 50.0).mobile(true)).unwrap();
        } else {
            rig.world.unload_level("arena").unwrap();
        }
        rig.settle();
        assert_eq!(
            (rig.world.is_active(rig.handle("ball")), rig.engine.has("cart")),
            (there, there)
        );
    }
}

//! What arrives, when, and that it all leaves.

use std::time::Duration;

use bevy_asset::Assets;
use bevy_ecs::prelude::*;
use bevy_farfield::*;
use bevy_math::Vec3;
use bevy_mesh::{Indices, Mesh, Mesh3d, VertexAttributeValues};
use bevy_transform::prelude::*;
use farfield::content::{MATERIAL_KIND, MESH_KIND, MODEL_KIND};
use farfield::{ActorDef, ActorId, Area, Change, Flushed, Kind, LevelState, Viewer};

use crate::rig::{Archive, NOWHERE, Rig, TOWER, VILLAGE};

#[test]
fn actors_arrive_with_their_names_parents_and_places() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.viewer(VILLAGE);
    rig.settle();

    assert_eq!(rig.actors(), ["crate", "door", "house"]);
    rig.assert_at("house", [10.0, 0.0, 20.0]);
    rig.assert_at("door", [9.0, 2.0, 17.0]);
    let (house, door) = (rig.named("house"), rig.named("door"));
    assert_eq!(rig.world().get::<ChildOf>(door), Some(&ChildOf(house)));
    assert_eq!(rig.world().get::<Transform>(door).unwrap().scale, Vec3::splat(0.5));
    let actor = rig.actor("house");
    assert_eq!(actor.id(), ActorId::from_key("house"));
    assert_eq!(rig.streaming().entity(actor.handle()), Some(house));
    assert_eq!(rig.streaming().actor(actor.handle()).unwrap().class(), "Building");
    assert_eq!(rig.errors(), []);
}

#[test]
fn meshes_arrive_with_their_vertices_and_are_shared() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.viewer(VILLAGE);
    rig.settle();
    let [house, door, wooden_crate] = ["house", "door", "crate"].map(|name| rig.named(name));
    let world = rig.app.world();

    let parts = world.get::<Children>(house).unwrap().iter().filter(|&child| child != door);
    let [wall, roof] = parts.collect::<Vec<_>>()[..] else { panic!("the house has two parts") };
    let floats = |entity, attribute| rig.mesh(entity).attribute(attribute).unwrap().as_float3();
    assert_eq!(
        floats(wall, Mesh::ATTRIBUTE_POSITION).unwrap(),
        [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 2.0, 0.0], [0.0, 2.0, 0.0]]
    );
    assert_eq!(rig.mesh(wall).indices(), Some(&Indices::U16(vec![0, 1, 2, 0, 2, 3])));
    let uvs = vec![[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
    let uvs = VertexAttributeValues::Float32x2(uvs);
    assert_eq!(rig.mesh(wall).attribute(Mesh::ATTRIBUTE_UV_0), Some(&uvs));
    let red = VertexAttributeValues::Float32x4(vec![[1.0, 0.0, 0.0, 1.0]; 3]);
    assert_eq!(rig.mesh(roof).attribute(Mesh::ATTRIBUTE_COLOR), Some(&red));
    assert_eq!(world.get::<MaterialName>(wall).unwrap().get(), Some("materials/village/brick"));
    assert_eq!(world.get::<MaterialName>(roof).unwrap().get(), None);

    // The door was cooked with four vertices and no normals.
    assert_eq!(floats(door, Mesh::ATTRIBUTE_NORMAL).unwrap(), [[0.0, 0.0, 1.0]; 6]);
    assert_eq!(world.get::<Mesh3d>(door), world.get::<Mesh3d>(wooden_crate));
    assert_eq!(world.resource::<Assets<Mesh>>().len(), 3);
}

#[test]
fn leaving_returns_entity_and_asset_counts_to_where_they_were() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    let viewer = rig.viewer(NOWHERE);
    rig.settle();
    let before = rig.world().entities().count_spawned();
    for _ in 0..2 {
        rig.visit(viewer, VILLAGE);
        assert_eq!(rig.counts(), (6, 3));
        rig.visit(viewer, TOWER);
        assert_eq!((rig.actors(), rig.counts()), (vec!["tower".into()], (2, 1)));
        rig.visit(viewer, NOWHERE);
        assert_eq!(rig.counts(), (1, 0));
        assert_eq!(rig.world().entities().count_spawned(), before);
    }
}

#[test]
fn with_real_workers_a_flush_brings_the_area_and_closing_takes_it() {
    let archive = Archive::village();
    let mut rig = Rig::with_plugin(FarfieldPlugin::open(archive.path()));
    rig.viewer(VILLAGE);
    assert_eq!(flush(rig.world(), Area::All, Duration::MAX), Some(Flushed::Ready));
    assert_eq!(rig.counts(), (6, 3));

    assert!(close(rig.world()).unwrap().is_closed());
    assert_eq!(rig.counts(), (1, 0));
    rig.app.update();
    assert_eq!(flush(rig.world(), Area::All, Duration::MAX), None);
}

#[test]
fn a_viewer_streams_where_its_parent_puts_it_until_it_is_removed() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.settle();
    let vehicle = rig.world().spawn(Transform::from_translation(TOWER)).id();
    let camera = rig.world().spawn((StreamingViewer::default(), ChildOf(vehicle))).id();
    rig.settle();
    assert_eq!(rig.actors(), ["tower"]);
    assert_eq!(rig.streaming().stats().uploads, 2, "only the tower's mesh and model");

    let far_sighted = StreamingViewer(Viewer::at([0.0; 3]).with_range_scale(20.0));
    rig.world().entity_mut(camera).insert(far_sighted);
    rig.settle();
    let id = rig.streaming().viewer(camera).unwrap();
    assert!(rig.streaming().readiness(Area::Viewer(id)).is_ready());
    assert_eq!(rig.actors().len(), 4);

    rig.world().entity_mut(camera).remove::<StreamingViewer>();
    rig.settle();
    assert_eq!((rig.streaming().viewer(camera), rig.counts()), (None, (2, 0)));
}

#[test]
fn the_work_of_observers_counts_toward_the_budget() {
    const COST: Duration = Duration::from_micros(100);
    let posts = (0..2000).map(|n| ActorDef::new(ActorId::from_bits(n), "post"));
    let archive = Archive::of(posts, &[]);
    let mut rig = Rig::new(&archive);
    let clock = rig.clock.clone();
    rig.app.add_observer(move |_: On<Add, StreamedActor>| clock.advance(COST));
    let clock = rig.clock.clone();
    rig.app.add_observer(move |_: On<Remove, StreamedActor>| clock.advance(COST));
    let viewer = rig.viewer(VILLAGE);

    for (at, count) in [(VILLAGE, 2000), (NOWHERE, 0)] {
        rig.world().get_mut::<Transform>(viewer).unwrap().translation = at;
        for _ in 0..300 {
            let before = rig.streaming().actor_count();
            rig.frame();
            // The budget of 2 ms is 20 actors, and a frame may overrun by a batch.
            let done = rig.streaming().actor_count().abs_diff(before);
            assert!(done <= 40, "{done} actors in one frame");
        }
        assert_eq!(rig.actors().len(), count);
    }
}

#[test]
fn a_mesh_that_the_game_holds_outlives_its_release() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    let viewer = rig.viewer(TOWER);
    rig.settle();
    let tower = rig.named("tower");
    let mesh = rig.world().get::<Mesh3d>(tower).unwrap().clone();
    let copy = rig.world().spawn(mesh).id();
    rig.visit(viewer, NOWHERE);
    assert_eq!(rig.mesh(copy).count_vertices(), 3);

    rig.world().despawn(copy);
    rig.settle();
    assert_eq!(rig.counts(), (1, 0));
}

#[test]
fn level_states_and_other_kinds_of_asset_are_passed_on() {
    let archive = Archive::village();
    let mut rig = Rig::configured(&archive, |builder| {
        builder.only_kinds([MESH_KIND, MODEL_KIND, MATERIAL_KIND].map(Kind::new))
    });
    rig.watch(|StreamingChange(change): &StreamingChange| match change {
        Change::Upload(upload) => Some(format!("upload {}", upload.asset().name())),
        Change::Release(asset) => Some(format!("release {}", asset.name())),
        _ => None,
    });
    rig.watch(|StreamingChange(change): &StreamingChange| match change {
        Change::Level(level) if level.name().contains("c0_0") => Some(level.state()),
        _ => None,
    });
    let viewer = rig.viewer(VILLAGE);
    rig.settle();
    rig.visit(viewer, NOWHERE);

    let expected = ["upload materials/village/brick", "release materials/village/brick"];
    assert_eq!(rig.seen::<String>(), expected);
    use LevelState::*;
    let rise = [Loading, LoadedNotVisible, MakingVisible, LoadedVisible];
    let fall = [MakingInvisible, LoadedNotVisible, Unloaded];
    assert_eq!(rig.seen::<LevelState>(), [&rise[..], &fall].concat());
}

#[test]
fn a_flight_over_the_demo_city_keeps_an_entity_for_each_actor() {
    let archive = Archive::city();
    let mut rig = Rig::new(&archive);
    let viewer = rig.viewer(NOWHERE);
    rig.settle();
    let before = (rig.world().entities().count_spawned(), rig.counts());
    let mut actors = rig.world().query::<&StreamedActor>();
    let mut drawn = rig.world().query_filtered::<Entity, With<Mesh3d>>();
    let mut most = 0;
    for metres in (-600..600).step_by(20) {
        rig.world().get_mut::<Transform>(viewer).unwrap().translation = Vec3::X * metres as f32;
        rig.frame();
        let count = actors.iter(rig.world()).count();
        assert_eq!(count, rig.streaming().actor_count());
        assert!(drawn.iter(rig.app.world()).all(|entity| rig.mesh(entity).count_vertices() > 0));
        most = most.max(count);
    }
    assert!(most > 100, "only {most} actors came");
    rig.visit(viewer, NOWHERE);
    assert_eq!((rig.world().entities().count_spawned(), rig.counts()), before);
    assert_eq!(rig.errors(), []);
}

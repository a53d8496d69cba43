//! Collision, and what an app that draws nothing reads.

use bevy_ecs::prelude::*;
use bevy_farfield::{CollisionShape, ContentSettings, StreamedCollision, StreamingChange};
use bevy_math::Vec3;
use bevy_mesh::Mesh3d;
use farfield::content::{COLLISION_KIND, Collision, CollisionShape as Cooked, SurfaceBuffer};
use farfield::{Change, Kind};

use crate::stage::*;

const SOUND: Kind = Kind::new(*b"SOND");

fn yard() -> Pack {
    let ground = SurfaceBuffer::new(&CORNERS, &[[0, 1, 2], [0, 2, 3]]);
    let ground = Collision::new(Cooked::Mesh(ground.surface()));
    let zone =
        Collision::new(Cooked::Sphere { center: [1.0, 2.0, 3.0], radius: 4.0 }).with_trigger(true);
    Scene::default()
        .mesh("m", square())
        .model("model", &[("m", None)])
        .asset("ground", COLLISION_KIND, ground.write().unwrap(), &[])
        .asset("zone", COLLISION_KIND, zone.write().unwrap(), &[])
        .asset("wind", SOUND, vec![1, 2, 3], &[])
        .actor(actor("lawn").asset("model").asset("ground").asset("wind"))
        .actor(actor("gate").asset("ground").asset("zone"))
        .pack()
}

#[test]
fn collision_is_a_component_and_a_shared_asset() {
    let mut stage = Stage::new(yard());
    let (lawn, gate) =
        (stage.of::<StreamedCollision>("lawn"), stage.of::<StreamedCollision>("gate"));
    let (points, triangles) = (CORNERS.map(Vec3::from).into(), [[0, 1, 2], [0, 2, 3]].into());
    assert_eq!(*lawn.shape(), CollisionShape::Mesh { points, triangles });
    assert_eq!(stage.asset(lawn.handle().unwrap()), lawn.shape());
    assert_eq!((lawn.handle(), lawn.is_trigger()), (gate.handle(), false));

    let zone = stage.get::<StreamedCollision>(stage.of::<Children>("gate")[0]);
    let sphere = CollisionShape::Sphere { center: Vec3::new(1.0, 2.0, 3.0), radius: 4.0 };
    assert_eq!((zone.shape(), zone.is_trigger()), (&sphere, true));
    stage.assert_leaves_nothing();
}

#[test]
fn a_server_reads_only_collision() {
    for (app, content) in
        [(minimal_app(), ContentSettings::default()), (asset_app(), ContentSettings::server())]
    {
        let mut stage = Stage::with(yard(), app, content);
        assert_eq!((stage.all::<StreamedCollision>().len(), stage.all::<Mesh3d>().len()), (3, 0));
        assert_eq!(stage.streaming().stats().uploads, 2);
        stage.assert_leaves_nothing();
    }
}

#[test]
fn assets_of_the_games_own_kinds_are_passed_on() {
    #[derive(Resource, Default)]
    struct Heard(Vec<String>);

    let mut app = asset_app();
    let listen = |mut changes: MessageReader<StreamingChange>, mut heard: ResMut<Heard>| {
        heard.0.extend(changes.read().filter_map(|StreamingChange(change)| match change {
            Change::Upload(upload) => Some(format!("upload {}", upload.asset().name())),
            Change::Release(asset) => Some(format!("release {}", asset.name())),
            _ => None,
        }));
    };
    app.init_resource::<Heard>().add_systems(bevy_app::Last, listen);
    let mut stage = Stage::with(yard(), app, painting().kind(SOUND));
    stage.leave();
    assert_eq!(stage.world().resource::<Heard>().0, ["upload wind", "release wind"]);
}

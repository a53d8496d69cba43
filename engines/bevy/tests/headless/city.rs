//! However the cooked city is left, the counts of entities and assets return to where they were.

use bevy_asset::{Asset, AssetApp, AssetPlugin, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_farfield::prelude::*;
use bevy_image::Image;
use bevy_math::Vec3;
use bevy_mesh::{Mesh, Mesh3d, MeshPlugin};

use crate::rig::{Rig, minimal_app};
use crate::worlds::*;

#[cfg(feature = "render")]
type Material = bevy_pbr::StandardMaterial;

#[cfg(not(feature = "render"))]
#[derive(Asset, bevy_reflect::TypePath)]
struct Material(#[dependency] Option<Handle<Image>>);

#[cfg(not(feature = "render"))]
#[derive(Component)]
struct Wears(#[expect(dead_code, reason = "it keeps the material")] Handle<Material>);

fn rig(plugin: FarfieldPlugin) -> Rig {
    let mut app = minimal_app();
    app.add_plugins((AssetPlugin::default(), MeshPlugin));
    app.init_asset::<Image>().init_asset::<Material>();
    #[cfg(not(feature = "render"))]
    let plugin = plugin.content(ContentSettings::default().materials(Wears, |cooked, _| {
        Some(Material(cooked.texture(farfield::content::Slot::BaseColor)))
    }));
    Rig::within(app, plugin)
}

fn assets<A: Asset>(rig: &Rig) -> &Assets<A> {
    rig.app.world().resource()
}

/// Of entities, meshes, images and materials.
fn counts(rig: &Rig) -> [usize; 4] {
    let entities = rig.entity_count() as usize;
    [entities, assets::<Mesh>(rig).len(), assets::<Image>(rig).len(), assets::<Material>(rig).len()]
}

#[track_caller]
fn assert_whole(rig: &mut Rig) {
    rig.actors();
    let mut drawn = rig.world().query::<&Mesh3d>();
    let is_there = |mesh: &Handle<Mesh>| assets(rig).contains(mesh);
    assert!(drawn.iter(rig.app.world()).all(|mesh| is_there(&mesh.0)));
}

#[test]
fn leaving_returns_the_counts_even_while_it_loads() {
    let pack = Pack::city();
    let mut rig = rig(FarfieldPlugin::open(pack.path()));
    let viewer = rig.enter(NOWHERE);
    let before = counts(&rig);

    for metres in (-600..=0).step_by(40) {
        rig.put(viewer, Vec3::X * metres as f32);
        rig.frame();
        assert_whole(&mut rig);
    }
    rig.settle();
    let there = counts(&rig);
    assert!(there.iter().zip(before).all(|(there, before)| *there > before), "{there:?}");
    rig.visit(viewer, NOWHERE);
    assert_eq!(counts(&rig), before);

    for frames in 1..6 {
        rig.put(viewer, Vec3::ZERO);
        (0..frames).for_each(|_| rig.frame());
        rig.visit(viewer, NOWHERE);
        assert_eq!(counts(&rig), before, "after {frames} frames there");
    }
    rig.visit(viewer, Vec3::ZERO);
    assert_eq!((counts(&rig), rig.errors()), (there, &[][..]));
}

#[test]
fn a_restore_and_a_travel_upload_nothing_again_and_closing_leaves_nothing() {
    let pack = Pack::city();
    let mut rig = rig(FarfieldPlugin::default());
    rig.enter(Vec3::ZERO);
    // Bevy keeps the systems that a save runs as entities.
    bevy_farfield::report_changes(rig.world());
    let before = counts(&rig);
    rig.streaming().open(pack.path());
    rig.settle();
    let there = (counts(&rig), rig.streaming().stats().uploads);

    let save = bevy_farfield::snapshot(rig.world()).unwrap();
    rig.streaming().restore(&save);
    rig.settle();
    rig.streaming().open_level("").unwrap();
    rig.settle();
    assert_whole(&mut rig);
    assert_eq!((counts(&rig), rig.streaming().stats().uploads), there);

    rig.streaming().close();
    rig.settle();
    assert_eq!((counts(&rig), rig.errors()), (before, &[][..]));
}

#[test]
fn a_server_has_the_same_actors_and_reads_none_of_their_looks() {
    let pack = Pack::city();
    let (mut client, mut server) = (rig(FarfieldPlugin::open(pack.path())), Rig::new(&pack));
    client.enter(Vec3::ZERO);
    server.enter(Vec3::ZERO);
    assert_eq!(server.actors(), client.actors());
    assert_eq!(server.world().query_filtered::<(), With<Mesh3d>>().iter(server.world()).len(), 0);
    assert_eq!((server.streaming().stats().uploads, server.errors()), (0, &[][..]));
}

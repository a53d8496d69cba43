//! Every failure reaches the game as a message that names its cause.

use bevy_app::App;
use bevy_asset::AssetPlugin;
use bevy_farfield::prelude::*;
use bevy_math::Vec3;
use bevy_mesh::MeshPlugin;
use farfield::LayerState;
use farfield::build::MapDef;

use crate::rig::{Rig, minimal_app};
use crate::worlds::*;

#[test]
fn what_cannot_be_opened_is_named_and_another_can_be() {
    let pack = Pack::of([sea()]);
    std::fs::write(pack.beside("junk.pack"), "no archive").unwrap();
    for (archive, words) in [
        (Archive::new(pack.beside("absent.pack")), "absent.pack"),
        (Archive::new(pack.beside("junk.pack")), "junk.pack"),
        (Archive::new(pack.path()).patch(pack.beside("absent.patch")), "absent.patch"),
        (Archive::new(pack.path()).map("atlantis"), "atlantis"),
    ] {
        let mut rig = Rig::with(FarfieldPlugin::open(archive));
        rig.enter(VILLAGE);
        rig.assert_one_error(words);
        assert_eq!(rig.status(), Status::Failed(rig.errors()[0].clone()));

        rig.streaming().open(pack.path());
        rig.settle();
        assert_eq!((rig.status(), rig.actors()), (Status::Ready, vec!["boat".into()]));
    }
}

#[test]
fn a_travel_that_fails_leaves_the_map_in_play() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.enter(VILLAGE);
    let house = rig.named("house");
    rig.streaming().open_level("atlantis").unwrap();
    rig.settle();
    rig.assert_one_error("atlantis");
    assert_eq!((rig.status(), rig.named("house")), (Status::Ready, house));
}

#[test]
fn a_level_that_fails_is_reported_and_loading_ends_without_it() {
    let pack =
        Pack::of([MapDef::new("map").level(level("yard", VILLAGE, [actor("post", [0.0; 3])]))]);
    let mut rig = Rig::new(&pack);
    rig.settle();
    let bounds = farfield::Aabb::new([0.0; 3], [1.0; 3]);
    rig.streaming().set_generator("broken", |_: &farfield::Generating| Err("no seed".into()));
    rig.streaming().add_level(farfield::AddedLevel::generated("wood", "broken", bounds)).unwrap();
    rig.viewer(VILLAGE);
    rig.frame();
    rig.run_until(|rig| rig.status().is_ready());
    rig.assert_one_error("no seed");
    assert_eq!(rig.actors(), ["post"]);
}

#[test]
fn an_actor_with_a_missing_asset_is_reported() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.settle();
    rig.streaming().spawn(actor("statue", [0.0; 3]).asset("marble")).unwrap();
    rig.settle();
    rig.assert_one_error("marble");
}

#[test]
fn an_unknown_level_or_layer_is_reported_once() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.world().spawn(RequestedLevel::visible("attic"));
    rig.settle();
    rig.world().spawn(RequestedLevel::visible("cellar"));
    rig.settle();
    rig.assert_one_error("attic");

    let mut rig = Rig::new(&pack);
    rig.streaming().set_layer("noon", LayerState::Active).unwrap();
    rig.settle();
    rig.assert_one_error("noon");
}

#[test]
fn a_viewer_at_no_place_is_reported_once_and_can_recover() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(VILLAGE);
    rig.visit(viewer, Vec3::NAN);
    rig.visit(viewer, TOWER);
    rig.assert_one_error("position");
    assert_eq!(rig.actors(), ["tower"]);
}

#[test]
fn an_actor_at_no_place_is_reported_once_and_comes_back_where_it_last_was() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(VILLAGE);
    for at in [[6.0, 0.0, 0.0], [f32::NAN; 3], [f32::NAN; 3]] {
        rig.place("cart", at);
        rig.frame();
    }
    rig.leave_and_return(viewer);
    rig.assert_one_error("finite");
    rig.assert_at("cart", [6.0, 0.0, 0.0]);
}

#[test]
fn settings_that_allow_no_world_are_an_error_and_nothing_opens() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::with(FarfieldPlugin::open(pack.path()).game(|it| it.default_mode("polo")));
    rig.enter(VILLAGE);
    rig.assert_one_error("polo");
    let failed = Status::Failed(rig.errors()[0].clone());
    assert_eq!(rig.status(), failed);

    rig.streaming().open(pack.path());
    rig.settle();
    assert_eq!((rig.status(), rig.actors().len()), (failed, 0));
}

#[test]
fn adding_the_plugin_before_bevys_own_is_an_error() {
    for is_early in [false, true] {
        let mut app = minimal_app();
        let add_meshes = |app: &mut App| _ = app.add_plugins((AssetPlugin::default(), MeshPlugin));
        if !is_early {
            add_meshes(&mut app);
        }
        let mut rig = Rig::within(app, FarfieldPlugin::default());
        if is_early {
            add_meshes(&mut rig.app);
        }
        rig.app.finish();
        rig.frame();
        assert_eq!(rig.errors(), is_early.then_some(StreamingError::AddedTooEarly).as_slice());
    }
}

#[test]
fn an_app_needs_no_other_plugin() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::within(App::new(), FarfieldPlugin::open(pack.path()));
    rig.enter(VILLAGE);
    assert_eq!(rig.errors(), []);
    assert_eq!(rig.actors(), VILLAGERS);
}

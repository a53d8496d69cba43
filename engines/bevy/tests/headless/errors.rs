//! Every failure reaches the game as a message that names its cause.

use bevy_farfield::{FarfieldPlugin, Streaming};
use bevy_math::Vec3;
use farfield::build::AssetDef;
use farfield::content::{MESH_KIND, MODEL_KIND, Model, Part};
use farfield::{ActorDef, ActorId, ErrorKind, Kind};

use crate::rig::{Archive, Rig, TOWER, VILLAGE};

#[track_caller]
fn assert_one_error(rig: &Rig, kind: ErrorKind, words: &str) {
    let [error] = rig.errors() else { panic!("one error, not {:?}", rig.errors()) };
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

fn statue() -> ActorDef {
    ActorDef::new(ActorId::from_key("statue"), "statue").asset("marble")
}

#[test]
fn a_missing_archive_is_reported_and_the_app_runs_on() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::with_plugin(FarfieldPlugin::open(folder.path().join("absent.pack")));
    rig.viewer(VILLAGE);
    (0..3).for_each(|_| rig.app.update());
    assert_one_error(&rig, ErrorKind::NotFound, "absent.pack");
    assert!(!rig.world().contains_resource::<Streaming>());
}

#[test]
fn a_bad_mesh_fails_its_level() {
    let mesh = AssetDef::new(Kind::new(MESH_KIND), b"no mesh".to_vec());
    let archive = Archive::of([statue()], &[("marble", mesh)]);
    let mut rig = Rig::new(&archive);
    rig.viewer(VILLAGE);
    rig.settle();
    assert_one_error(&rig, ErrorKind::Load, "marble");
    assert_eq!(rig.counts(), (1, 0));
}

#[test]
fn a_model_without_its_mesh_fails_its_level() {
    let model = Model::write(&[Part::new("plinth", None, 1)]).unwrap();
    let archive =
        Archive::of([statue()], &[("marble", AssetDef::new(Kind::new(MODEL_KIND), model))]);
    let mut rig = Rig::new(&archive);
    rig.viewer(VILLAGE);
    rig.settle();
    assert_one_error(&rig, ErrorKind::Upload, "plinth");
    assert_eq!(rig.counts(), (1, 0));
}

#[test]
fn an_actor_with_a_missing_asset_is_reported() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    rig.streaming().spawn(statue()).unwrap();
    rig.settle();
    assert_one_error(&rig, ErrorKind::NotFound, "marble");
}

#[test]
fn a_viewer_at_no_place_is_reported_once_and_can_recover() {
    let archive = Archive::village();
    let mut rig = Rig::new(&archive);
    let viewer = rig.viewer(Vec3::NAN);
    rig.settle();
    rig.visit(viewer, TOWER);
    assert_one_error(&rig, ErrorKind::Invalid, "position");
    assert_eq!(rig.actors(), ["tower"]);
}

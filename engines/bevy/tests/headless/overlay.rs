//! What the overlay hands to Bevy's gizmos.

use bevy_asset::{AssetPlugin, Assets};
use bevy_color::{Color, LinearRgba};
use bevy_farfield::prelude::*;
use bevy_farfield::{Overlay, OverlayGizmos, OverlayPlugin};
use bevy_gizmos::{GizmoAsset, GizmoHandles, GizmoPlugin};
use bevy_math::Vec3;
use bevy_mesh::MeshPlugin;
use farfield::{LayerState, LevelState, Shape, Volume};

use crate::rig::{Rig, minimal_app};
use crate::worlds::{Pack, TOWER, VILLAGE, land};

fn rig(pack: &Pack) -> Rig {
    let mut app = minimal_app();
    app.add_plugins((AssetPlugin::default(), MeshPlugin, GizmoPlugin, OverlayPlugin::default()));
    Rig::within(app, FarfieldPlugin::open(pack.path()))
}

/// The ends of the lines that a frame draws, with their colours.
fn drawn(rig: &mut Rig) -> Vec<(Vec3, LinearRgba)> {
    rig.frame();
    let world = rig.app.world();
    let handles = world.resource::<GizmoHandles>().handles();
    let Some(handle) = &handles[&std::any::TypeId::of::<OverlayGizmos>()] else {
        return Vec::new();
    };
    let lines = world.resource::<Assets<GizmoAsset>>().get(handle).unwrap().buffer();
    let points = lines.list_positions.iter().chain(&lines.strip_positions).copied();
    let colors = lines.list_colors.iter().chain(&lines.strip_colors).copied();
    points.zip(colors).filter(|(point, _)| point.is_finite()).collect()
}

/// The corners of the box around all that is drawn in a colour.
fn extent(rig: &mut Rig, color: Color) -> Option<[Vec3; 2]> {
    let points = drawn(rig).into_iter().filter(|(_, other)| *other == color.to_linear());
    points.map(|(point, _)| [point; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

fn of_state(rig: &mut Rig, state: LevelState) -> Option<[Vec3; 2]> {
    extent(rig, Overlay::color(state))
}

#[test]
fn levels_are_boxed_in_the_colours_of_their_states() {
    let pack = Pack::of([land()]);
    let mut rig = rig(&pack);
    rig.world().resource_mut::<Overlay>().names = false;
    let viewer = rig.enter(VILLAGE);
    let village = Some([VILLAGE - 50.0, VILLAGE + 50.0]);
    assert_eq!(of_state(&mut rig, LevelState::LoadedVisible), village);
    assert_eq!(of_state(&mut rig, LevelState::LoadedNotVisible), None);

    rig.streaming().set_layer("night", LayerState::Loaded).unwrap();
    rig.settle();
    assert_eq!(of_state(&mut rig, LevelState::LoadedNotVisible), village);

    rig.visit(viewer, TOWER);
    assert_eq!(of_state(&mut rig, LevelState::LoadedVisible), Some([TOWER - 50.0, TOWER + 50.0]));
    assert_eq!(of_state(&mut rig, LevelState::LoadedNotVisible), None);
}

#[test]
fn boxes_and_rings_follow_the_origin() {
    let pack = Pack::of([land()]);
    let mut rig = rig(&pack);
    rig.world().resource_mut::<Overlay>().names = false;
    rig.enter(TOWER);
    rig.streaming().set_origin(TOWER.as_dvec3().into()).unwrap();
    rig.settle();
    let tower = [Vec3::splat(-50.0), Vec3::splat(50.0)];
    assert_eq!(of_state(&mut rig, LevelState::LoadedVisible), Some(tower));
    let [min, max] = extent(&mut rig, Color::WHITE).unwrap();
    let reach = Vec3::new(500.0, 0.0, 500.0);
    assert!(min.abs_diff_eq(-reach, 0.01) && max.abs_diff_eq(reach, 0.01), "{min} to {max}");
}

#[test]
fn volumes_in_range_are_drawn() {
    let pack = Pack::of([land()]);
    let mut rig = rig(&pack);
    let viewer = rig.enter(VILLAGE);
    let cellar = rig.streaming().level("cellar").unwrap();
    let shape = Shape::cuboid([100.0, 0.0, 0.0], [1.0, 2.0, 3.0], [0.0, 0.0, 0.0, 1.0]).unwrap();
    rig.streaming().add_volume(Volume::new(shape).with_level(cellar)).unwrap();
    let cyan = Color::srgb(0.0, 1.0, 1.0);
    let corners = [Vec3::new(99.0, -2.0, -3.0), Vec3::new(101.0, 2.0, 3.0)];
    assert_eq!(extent(&mut rig, cyan), Some(corners));
    rig.visit(viewer, TOWER);
    assert_eq!(extent(&mut rig, cyan), None);
}

#[test]
fn names_and_the_whole_overlay_can_be_switched_off() {
    let pack = Pack::of([land()]);
    let mut rig = rig(&pack);
    rig.enter(VILLAGE);
    let with_names = drawn(&mut rig).len();
    rig.world().resource_mut::<Overlay>().names = false;
    let without = drawn(&mut rig).len();
    assert!(0 < without && without < with_names, "{without} and {with_names}");

    rig.world().resource_mut::<Overlay>().toggle();
    assert_eq!(drawn(&mut rig), []);
    rig.world().resource_mut::<Overlay>().toggle();
    assert_eq!(drawn(&mut rig).len(), without);
}

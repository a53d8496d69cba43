//! Draws levels in the colours of their states, with volumes and the viewers' ranges.

use std::f32::consts::FRAC_PI_2;

use bevy_app::{App, Plugin, PostUpdate};
use bevy_camera::Camera;
use bevy_color::palettes::css;
use bevy_color::{Alpha, Color};
use bevy_ecs::prelude::*;
use bevy_gizmos::prelude::*;
use bevy_math::bounding::Aabb3d;
use bevy_math::{DQuat, DVec3, Isometry3d, Quat, Vec2, Vec3};
use bevy_reflect::Reflect;
use bevy_transform::TransformSystems;
use bevy_transform::components::{GlobalTransform, Transform};
use farfield::streaming::Form;
use farfield::{Aabb, LevelId, LevelState, Volume};

use crate::Streaming;

/// Only the nearest are drawn.
const MOST_LEVELS: usize = 1024;
const MOST_NAMES: usize = 32;
const MOST_VOLUMES: usize = 256;
const MOST_VIEWERS: usize = 64;
/// The height of a name, as a share of its level's width.
const NAME_HEIGHT: f32 = 0.04;

type Lines<'w, 's> = Gizmos<'w, 's, OverlayGizmos>;

/// Adds the [`Overlay`]. The app needs Bevy's `GizmoPlugin`, which `DefaultPlugins` has.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OverlayPlugin(Overlay);

impl OverlayPlugin {
    /// Whether the overlay is shown at first, as it is by default.
    pub fn visible(mut self, visible: bool) -> Self {
        self.0.visible = visible;
        self
    }
}

impl Plugin for OverlayPlugin {
    fn build(&self, app: &mut App) {
        let in_front = GizmoConfig { depth_bias: -1.0, ..GizmoConfig::default() };
        app.insert_gizmo_config(OverlayGizmos, in_front).insert_resource(self.0.clone());
        let is_shown = |overlay: Res<Overlay>| overlay.visible;
        let draw = (draw_levels, draw_viewers).after(TransformSystems::Propagate);
        app.add_systems(PostUpdate, draw.run_if(is_shown));
    }
}

/// The overlay's gizmos, whose width, depth bias and render layers are in `GizmoConfigStore`.
#[derive(Clone, Copy, Debug, Default, Reflect, GizmoConfigGroup)]
#[reflect(no_auto_register)]
pub struct OverlayGizmos;

/// A box around each level that is wanted or in memory, in the [colour](Self::color) of its state,
/// with the names of the nearest. Each viewer has a white ring at the default range, within which
/// volumes are drawn in cyan, or in grey while they are switched off.
///
/// It draws the 1,024 nearest levels, 64 viewers and 256 volumes at most, and costs nothing while
/// it is hidden.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct Overlay {
    /// Whether it is drawn.
    pub visible: bool,
    /// Whether levels are named.
    pub names: bool,
    /// Whether proxies and other stand-ins are drawn too, more faintly.
    pub stand_ins: bool,
}

impl Default for Overlay {
    fn default() -> Self {
        Self { visible: true, names: true, stand_ins: false }
    }
}

impl Overlay {
    /// Shows it if it is hidden, and hides it if it is shown.
    pub fn toggle(&mut self) {
        self.visible = !self.visible;
    }

    /// The colour of a state, as for a legend.
    pub fn color(state: LevelState) -> Color {
        Color::from(match state {
            LevelState::Loading => css::YELLOW,
            LevelState::FailedToLoad => css::RED,
            LevelState::LoadedNotVisible => css::DODGER_BLUE,
            LevelState::MakingVisible => css::ORANGE,
            LevelState::LoadedVisible => css::LIME,
            LevelState::MakingInvisible => css::MAGENTA,
            _ => css::GRAY,
        })
    }
}

fn local_box(streaming: &Streaming, bounds: Aabb) -> Aabb3d {
    let [min, max] = [bounds.min(), bounds.max()].map(|at| streaming.to_local(at.into()).into());
    Aabb3d { min, max }
}

fn draw_levels(
    mut lines: Lines,
    overlay: Res<Overlay>,
    streaming: Res<Streaming>,
    cameras: Query<(&Camera, &GlobalTransform)>,
) {
    let camera = cameras.iter().find(|(camera, _)| camera.is_active);
    let facing = camera.map_or(Quat::IDENTITY, |(_, place)| place.rotation());
    for (rank, (level, state, bounds)) in nearest_levels(&streaming, &overlay).enumerate() {
        let alpha = if streaming.level_detail(level) == 0 { 1.0 } else { 0.3 };
        let (color, bounds) =
            (Overlay::color(state).with_alpha(alpha), local_box(&streaming, bounds));
        lines.aabb_3d(bounds, Transform::IDENTITY, color);
        if overlay.names && rank < MOST_NAMES {
            let top = Vec3::from(bounds.min.midpoint(bounds.max)).with_y(bounds.max.y);
            let size = bounds.max - bounds.min;
            let name = streaming.level_name(level).unwrap_or_default();
            let height = NAME_HEIGHT * size.x.max(size.z);
            lines.text(Isometry3d::new(top, facing), name, height, Vec2::ZERO, color);
        }
    }
}

fn nearest_levels(
    streaming: &Streaming,
    overlay: &Overlay,
) -> impl Iterator<Item = (LevelId, LevelState, Aabb)> {
    let rules = streaming.streamer();
    let mut levels = Vec::new();
    for (level, state) in streaming.active_levels() {
        if let Some(bounds) = rules.bounds(level)
            && (overlay.stand_ins || streaming.level_detail(level) == 0)
        {
            let viewers = rules.viewers().take(MOST_VIEWERS);
            let distances = viewers.map(|(_, viewer)| bounds.distance_to(viewer.position()));
            levels.push((distances.fold(f64::INFINITY, f64::min), (level, state, bounds)));
        }
    }
    levels.sort_by(|a, b| a.0.total_cmp(&b.0));
    levels.into_iter().take(MOST_LEVELS).map(|(_, level)| level)
}

fn draw_viewers(mut lines: Lines, streaming: Res<Streaming>) {
    let (rules, mut drawn) = (streaming.streamer(), Vec::new());
    for (_, viewer) in rules.viewers().take(MOST_VIEWERS) {
        let (centre, range) = (viewer.position(), rules.default_range() * viewer.range_scale());
        let flat = Quat::from_rotation_x(FRAC_PI_2);
        let ring = Isometry3d::new(streaming.to_local(centre.into()), flat);
        lines.circle(ring, range as f32, Color::WHITE).resolution(64);

        let near = Aabb::new(centre.map(|at| at - range), centre.map(|at| at + range));
        rules.volumes_touching(&near, |id, volume| {
            if drawn.len() < MOST_VOLUMES && !drawn.contains(&id) {
                drawn.push(id);
                draw_volume(&mut lines, &streaming, volume);
            }
        });
    }
}

fn draw_volume(lines: &mut Lines, streaming: &Streaming, volume: &Volume) {
    let color = if volume.is_enabled() { css::AQUA } else { css::GRAY };
    let (shape, local) = (volume.shape(), |at: [f64; 3]| streaming.to_local(at.into()));
    match shape.form() {
        Form::Sphere { center, radius } => _ = lines.sphere(local(center), radius as f32, color),
        Form::Cuboid { center, half_size, rotation } => {
            let rotation = DQuat::from_array(rotation).normalize().as_quat();
            let scale = 2.0 * DVec3::from(half_size).as_vec3();
            lines.cube(Transform { translation: local(center), rotation, scale }, color);
        }
        Form::Convex(_) => {
            shape.hull_faces().for_each(|face| lines.lineloop(face.map(local), color))
        }
        _ => lines.aabb_3d(local_box(streaming, shape.bounds()), Transform::IDENTITY, color),
    }
}

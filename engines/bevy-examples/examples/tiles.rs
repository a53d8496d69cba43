//! Walks through a cooked Tiled map or world, with W, A, S and D.
//!
//! Objects of the class `collision` are walls.

use std::f32::consts::FRAC_PI_2;
use std::path::PathBuf;

use bevy::camera::ScalingMode;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_farfield::prelude::*;
use clap::Parser;
use farfield::game::Event;
use farfield::{Actor, Viewer};
use farfield_bevy_examples::display::Display;
use farfield_bevy_examples::flying::axis;
use farfield_bevy_examples::start::{self, numbers};

const METRES_PER_SECOND: f32 = 8.0;

#[derive(Parser, Resource, Clone)]
#[command(about = "Walks through a Tiled world")]
struct Options {
    /// The archive; with the feature `remote`, also an address
    archive: PathBuf,
    /// Where to start, in place of the map's middle. A tile is a metre wide by default
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
    at: Option<[f64; 2]>,
    /// How much the window shows from top to bottom
    #[arg(long, value_name = "METRES", default_value_t = 22.5)]
    height: f32,
    /// How many layers lie under the walker
    #[arg(long, default_value_t = 3)]
    layers_below: u8,
    /// Show changes to the archive as they are cooked
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    display: Display,
}

#[derive(Component)]
struct Walker;

/// In X and Z, from the entity.
#[derive(Component)]
struct Wall(Rect);

fn main() -> AppExit {
    let options = Options::parse();
    App::new()
        .add_plugins(options.display.clone())
        .add_plugins(FarfieldPlugin::open(&options.archive).watch(options.watch))
        .map_class("collision", wall)
        .insert_resource(options)
        .insert_resource(ClearColor(Color::BLACK))
        .add_systems(Startup, spawn_walker)
        .add_systems(Update, walk.run_if(world_ready))
        .add_observer(set_out)
        .run()
}

fn wall(actor: &Actor) -> Wall {
    let Some(bounds) = actor.bounds() else { return Wall(Rect::EMPTY) };
    let place = DVec3::from(actor.world_transform().translation());
    let [min, max] =
        [bounds.min(), bounds.max()].map(|at| (DVec3::from(at) - place).xz().as_vec2());
    Wall(Rect { min, max })
}

/// The walker stays at Y = 0, on the map. Layers are a metre apart above it, and the camera higher.
fn spawn_walker(world: &mut World) {
    let options = world.resource::<Options>().clone();
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: options.height };
    let camera = (
        Camera3d::default(),
        Projection::from(OrthographicProjection {
            scaling_mode,
            ..OrthographicProjection::default_3d()
        }),
        Transform::from_xyz(0.0, 500.0, 0.0).looking_to(Vec3::NEG_Y, Vec3::NEG_Z),
        (Msaa::Off, Tonemapping::None, DebandDither::Disabled),
    );
    let paint = StandardMaterial {
        base_color: Color::srgb(0.9, 0.15, 0.2),
        unlit: true,
        alpha_mode: AlphaMode::Blend,
        ..default()
    };
    let body = (
        Mesh3d(world.add_asset(Circle::new(0.4))),
        MeshMaterial3d::<StandardMaterial>(world.add_asset(paint)),
        Transform::from_xyz(0.0, f32::from(options.layers_below) - 0.01, 0.0)
            .with_rotation(Quat::from_rotation_x(-FRAC_PI_2)),
    );
    world.spawn((Walker, Transform::default(), Visibility::default(), children![camera, body]));
}

/// Once the map's bounds are known, places the walker and streams around it.
fn set_out(
    news: On<GameEvent>,
    walker: Single<Entity, (With<Walker>, Without<StreamingViewer>)>,
    (options, streaming): (Res<Options>, Res<Streaming>),
    mut commands: Commands,
) {
    let Event::Arrived { .. } = news.event else { return };
    let [x, z] = options.at.unwrap_or_else(|| start::middle(&streaming).xz().into());
    // The range must reach past the window's corners.
    let scale = (1.2 * f64::from(options.height) / streaming.streamer().default_range()).max(1.0);
    commands.entity(*walker).insert((
        Transform::from_translation(streaming.to_local(DVec3::new(x, 0.0, z))),
        StreamingViewer(Viewer::at([0.0; 3]).with_range_scale(scale)),
    ));
}

fn walk(
    mut walker: Single<&mut Transform, With<Walker>>,
    walls: Query<(&Wall, &GlobalTransform)>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let is_blocked = |at: Vec3| {
        walls
            .iter()
            .any(|(wall, place)| wall.0.inflate(0.3).contains((at - place.translation()).xz()))
    };
    let stride = METRES_PER_SECOND * time.delta_secs().min(0.1);
    let across = Vec3::X * axis(&keys, KeyCode::KeyA, KeyCode::KeyD);
    let down = Vec3::Z * axis(&keys, KeyCode::KeyW, KeyCode::KeyS);
    for direction in [across, down] {
        let next = walker.translation + direction * stride;
        // A walker who starts in a wall may leave it.
        if !is_blocked(next) || is_blocked(walker.translation) {
            walker.translation = next;
        }
    }
}

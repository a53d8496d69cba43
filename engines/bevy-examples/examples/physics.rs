//! Crates and balls on streamed hills, with Avian.
//!
//! Space throws those nearby into the air. Fly away: they freeze before their ground goes, and are
//! where they were when you return. `src/bodies.rs` has all that joins farfield to Avian.

use avian3d::prelude::*;
use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy_farfield::prelude::*;
use clap::Parser;
use farfield_bevy_examples::display::Display;
use farfield_bevy_examples::flying::{self, Flying};
use farfield_bevy_examples::{bodies, hills, sky};

#[derive(Parser)]
#[command(about = "Drops crates and balls on streamed hills")]
struct Options {
    #[command(flatten)]
    display: Display,
}

fn main() -> Result<AppExit, farfield::loader::BoxError> {
    let options = Options::parse();
    let folder = tempfile::tempdir()?;
    let archive = folder.path().join("hills.pack");
    hills::write(&archive, [24, 24], 6, 90.0)?;

    Ok(App::new()
        .add_plugins((options.display, flying::plugin, bodies::plugin))
        .add_plugins(FarfieldPlugin::open(archive))
        .add_systems(Startup, spawn_camera)
        .add_systems(Update, throw.run_if(input_just_pressed(KeyCode::Space)))
        .run())
}

fn spawn_camera(mut commands: Commands) {
    let place =
        Transform::from_xyz(396.0, 9.0, 388.0).looking_to(vec3(-0.55, -0.25, -0.8), Vec3::Y);
    let lens = Projection::from(PerspectiveProjection { far: 1e6, ..default() });
    let camera = (Camera3d::default(), lens, place, Flying { speed: 20.0 });
    let camera = commands.spawn((camera, StreamingViewer::default())).id();
    commands.run_system_cached_with(sky::spawn_sky, camera);
    commands.spawn(sky::sun(150.0));
}

fn throw(
    camera: Single<&Transform, With<Camera>>,
    mut bodies: Query<(&Transform, &mut LinearVelocity), With<Activated>>,
) {
    for (place, mut velocity) in &mut bodies {
        let away = place.translation - camera.translation;
        if away.length() < 50.0 {
            velocity.0 = 4.0 * away.with_y(0.0).normalize_or_zero() + 10.0 * Vec3::Y;
        }
    }
}

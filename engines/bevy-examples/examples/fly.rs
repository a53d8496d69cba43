//! Flies through any archive.
//!
//! W, A, S, D, Q and E move, Shift hurries, the wheel sets the speed, and dragging turns.

use std::path::PathBuf;

use bevy::camera::Exposure;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_farfield::Clips;
use bevy_farfield::prelude::*;
use clap::Parser;
use farfield::game::Event;
use farfield_bevy_examples::display::Display;
use farfield_bevy_examples::flying::{self, Flying};
use farfield_bevy_examples::sky;
use farfield_bevy_examples::start::{self, numbers};

#[derive(Parser, Resource, Clone)]
#[command(about = "Flies through an archive")]
struct Options {
    /// The archive; with the feature `remote`, also an address
    archive: PathBuf,
    /// Which of its maps, in place of the first
    #[arg(long)]
    map: Option<String>,
    /// Show changes to the archive as they are cooked
    #[arg(long)]
    watch: bool,
    /// Where to start, in place of a view of the map's middle
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    at: Option<[f64; 3]>,
    /// What to face
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    look_at: Option<[f64; 3]>,
    /// Light the map by its own lights alone
    #[arg(long)]
    no_daylight: bool,
    /// The camera's exposure: lower is brighter
    #[arg(long, value_name = "EV100", default_value_t = 9.7, allow_hyphen_values = true)]
    exposure: f32,
    #[command(flatten)]
    display: Display,
}

fn main() -> AppExit {
    let options = Options::parse();
    let mut archive = Archive::new(&options.archive);
    if let Some(map) = &options.map {
        archive = archive.map(map);
    }
    App::new()
        .add_plugins((options.display.clone(), flying::plugin))
        .add_plugins(FarfieldPlugin::open(archive).watch(options.watch))
        .insert_resource(options)
        .add_systems(Startup, spawn_camera)
        .add_systems(Update, play_first_clips)
        .add_observer(take_off)
        .run()
}

fn spawn_camera(mut commands: Commands, options: Res<Options>) {
    let lens = Projection::from(PerspectiveProjection { far: 1e6, ..default() });
    let camera =
        commands.spawn((Camera3d::default(), lens, Exposure { ev100: options.exposure })).id();
    if !options.no_daylight {
        commands.run_system_cached_with(sky::spawn_sky, camera);
    }
}

/// Once the map's bounds are known, places the camera and streams around it.
fn take_off(
    news: On<GameEvent>,
    camera: Single<Entity, (With<Camera>, Without<StreamingViewer>)>,
    (options, streaming): (Res<Options>, Res<Streaming>),
    mut commands: Commands,
) {
    let Event::Arrived { .. } = news.event else { return };
    let target = options.look_at.map_or_else(|| start::middle(&streaming), DVec3::from);
    let eye = options.at.map_or_else(|| start::overlook(&streaming, target), DVec3::from);
    let place = Transform::from_translation(streaming.to_local(eye));
    let distance = (eye.distance(target) as f32).clamp(1.0, 500.0);
    commands.entity(*camera).insert((
        place.looking_at(streaming.to_local(target), Vec3::Y),
        StreamingViewer::default(),
        OriginAnchor::default(),
        Flying { speed: distance / 5.0 },
    ));
    if !options.no_daylight {
        commands.spawn(sky::sun(3.0 * distance));
    }
}

fn play_first_clips(mut rigs: Query<(&Clips, &mut AnimationPlayer), Changed<Clips>>) {
    for (clips, mut player) in &mut rigs {
        if let Some((_, clip)) = clips.iter().next() {
            player.play(clip).repeat();
        }
    }
}

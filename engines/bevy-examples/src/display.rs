//! The window's options, and saving a picture of it.

use std::path::PathBuf;
use std::time::Duration;

use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::PipelineCache;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::render::{MainWorld, RenderApp, RenderPlugin};
use bevy_farfield::{OverlayPlugin, Status, Streaming};

use crate::hud::{self, Statistics};
use crate::start::numbers;

/// Drawn with every pipeline compiled before the picture is taken, since one may ask for another.
const CALM_FRAMES: u32 = 2;

/// The options that every example has. As a plugin, it adds Bevy's own, the overlay and the HUD.
#[derive(clap::Args, Resource, Clone)]
pub struct Display {
    /// The window's size, in pixels
    #[arg(long, value_name = "WIDTH,HEIGHT", default_value = "1280,720", value_parser = numbers::<2>)]
    size: [f64; 2],
    /// Start with the overlay of cells shown
    #[arg(long)]
    overlay: bool,
    /// Start with the statistics hidden
    #[arg(long)]
    no_statistics: bool,
    /// Save a picture once the view is ready, and exit
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// Let so many seconds of game time pass before the picture
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, requires = "screenshot")]
    after: f32,
}

#[derive(Resource, Default)]
struct Progress {
    seconds_ready: f32,
    calm_frames: u32,
    is_taken: bool,
}

impl Plugin for Display {
    fn build(&self, app: &mut App) {
        let resolution = self.size.map(|pixels| (pixels as u32).max(1)).into();
        let window = Window { title: "farfield".into(), resolution, ..default() };
        let synchronous_pipeline_compilation = self.screenshot.is_some();
        let bevy = DefaultPlugins
            .set(WindowPlugin { primary_window: Some(window), ..default() })
            .set(RenderPlugin { synchronous_pipeline_compilation, ..default() });
        // A picture must know of the pipelines of the frame before.
        let bevy = if self.screenshot.is_some() {
            bevy.disable::<PipelinedRenderingPlugin>()
        } else {
            bevy
        };
        app.add_plugins((bevy, OverlayPlugin::default().visible(self.overlay), hud::plugin));
        if self.no_statistics {
            let hide =
                |mut it: Single<&mut Visibility, With<Statistics>>| **it = Visibility::Hidden;
            app.add_systems(PostStartup, hide);
        }
        if self.screenshot.is_some() {
            app.insert_resource(self.clone()).init_resource::<Progress>();
            // Nobody watches the loading screen, so streaming need not leave time for it.
            let hurry = |mut it: ResMut<Streaming>| it.set_loading_budget(Duration::from_secs(5));
            app.add_systems(Startup, hurry).add_systems(Last, photograph);
            app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, watch_pipelines);
        }
    }
}

fn watch_pipelines(pipelines: Res<PipelineCache>, mut main: ResMut<MainWorld>) {
    if pipelines.waiting_pipelines().next().is_some() {
        main.resource_mut::<Progress>().calm_frames = 0;
    }
}

/// Nothing is drawn until the view is ready, which spares a software renderer.
fn photograph(
    mut commands: Commands,
    mut camera: Single<&mut Camera>,
    mut progress: ResMut<Progress>,
    (options, streaming, time): (Res<Display>, Res<Streaming>, Res<Time>),
) {
    let has_viewer = streaming.streamer().viewers().next().is_some();
    match streaming.status() {
        Status::Ready if has_viewer => progress.seconds_ready += time.delta_secs(),
        Status::Failed(_) => _ = commands.write_message(AppExit::error()),
        _ => {}
    }
    camera.is_active = progress.seconds_ready > options.after && !progress.is_taken;
    progress.calm_frames = if camera.is_active { progress.calm_frames + 1 } else { 0 };
    if camera.is_active {
        info!("drawing a frame");
    }
    if progress.calm_frames > CALM_FRAMES {
        progress.is_taken = true;
        commands.spawn(Screenshot::primary_window()).observe(save);
    }
}

fn save(shot: On<ScreenshotCaptured>, options: Res<Display>, mut exit: MessageWriter<AppExit>) {
    let Some(path) = &options.screenshot else { return };
    let write = || -> Result { Ok(shot.image.clone().try_into_dynamic()?.to_rgb8().save(path)?) };
    let result = write().inspect_err(|error| error!("cannot write {}: {error}", path.display()));
    exit.write(if result.is_ok() { AppExit::Success } else { AppExit::error() });
}

//! A loading screen, and statistics. Tab shows the overlay of cells, and H hides the statistics.

use bevy::prelude::*;
use bevy_farfield::{Overlay, Status, Streaming};
use farfield::LevelState;

/// The text in the corner.
#[derive(Component)]
pub struct Statistics;

#[derive(Component)]
struct LoadingScreen;

#[derive(Component)]
struct Bar;

#[derive(Component)]
struct Caption;

/// Adds both. The app needs the `OverlayPlugin`.
pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn);
    app.add_systems(Update, (show_loading, show_statistics, toggle));
}

fn spawn(mut commands: Commands) {
    let corner = Node { margin: px(10).all(), padding: px(8).all(), ..default() };
    let (font, shade) = (TextFont::from_font_size(13.0), Color::BLACK.with_alpha(0.75));
    let corner = Node { position_type: PositionType::Absolute, ..corner };
    commands.spawn((Statistics, Text::default(), font, corner, BackgroundColor(shade)));

    let screen = Node {
        width: percent(100),
        height: percent(100),
        padding: px(40).all(),
        row_gap: px(16),
        flex_direction: FlexDirection::Column,
        align_items: AlignItems::Center,
        justify_content: JustifyContent::Center,
        ..default()
    };
    let track = Node { width: px(400), height: px(6), ..default() };
    let bar = (Bar, Node::default(), BackgroundColor(Color::WHITE));
    commands.spawn((
        (LoadingScreen, screen, BackgroundColor(Color::srgb(0.06, 0.08, 0.12)), GlobalZIndex(1)),
        children![
            (Caption, Text::default()),
            (track, BackgroundColor(Color::WHITE.with_alpha(0.1)), children![bar]),
        ],
    ));
}

fn show_loading(
    streaming: Res<Streaming>,
    mut screen: Single<&mut Visibility, With<LoadingScreen>>,
    mut bar: Single<&mut Node, With<Bar>>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    let (text, fraction) = match streaming.status() {
        Status::Loading(fraction) => (format!("Loading {}", streaming.map_name()), *fraction),
        Status::Failed(error) => (error.to_string(), 0.0),
        _ => {
            screen.set_if_neq(Visibility::Hidden);
            return;
        }
    };
    **screen = Visibility::Inherited;
    (caption.0, bar.width) = (text, percent(100.0 * fraction));
}

fn show_statistics(
    streaming: Res<Streaming>,
    time: Res<Time<Real>>,
    mut text: Single<&mut Text, With<Statistics>>,
) {
    let (stats, mib) = (streaming.stats(), |bytes: u64| bytes as f64 / f64::from(1 << 20));
    let count = |wanted| streaming.active_levels().filter(|(_, state)| *state == wanted).count();
    let [visible, hidden, failed] =
        [LevelState::LoadedVisible, LevelState::LoadedNotVisible, LevelState::FailedToLoad]
            .map(count);
    let [frame, ours] = [time.delta(), streaming.frame_time()].map(|time| time.as_secs_f64() * 1e3);
    let viewer = streaming.streamer().viewers().next();
    let [x, y, z] = viewer.map_or([0.0; 3], |(_, viewer)| viewer.position());
    text.0 = [
        format!("{} at {x:.0},{y:.0},{z:.0}", streaming.map_name()),
        format!("frame   {frame:.1} ms, of which streaming {ours:.2}"),
        format!(
            "levels  {visible} visible, {hidden} hidden, {} pending, {failed} failed",
            stats.levels_pending
        ),
        format!("actors  {}", streaming.actor_count()),
        format!(
            "memory  {:.1} of {:.0} MiB",
            mib(stats.memory.total_bytes),
            mib(stats.memory.cap_bytes)
        ),
        format!("read    {:.1} MiB", mib(stats.bytes_read)),
        "W A S D move, Tab cells, H hides this".to_owned(),
    ]
    .join("\n");
    if let Some(error) = streaming.runtime().reload_error() {
        text.0 += &format!("\nnot reloaded: {error}");
    }
}

fn toggle(
    keys: Res<ButtonInput<KeyCode>>,
    mut overlay: ResMut<Overlay>,
    mut statistics: Single<&mut Visibility, With<Statistics>>,
) {
    if keys.just_pressed(KeyCode::Tab) {
        overlay.toggle();
    }
    if keys.just_pressed(KeyCode::KeyH) {
        statistics.toggle_inherited_hidden();
    }
}

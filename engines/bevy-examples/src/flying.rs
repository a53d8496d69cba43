//! A camera that flies: W, A, S, D, Q and E move it, and the mouse turns it while a button is held.

use bevy::input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll};
use bevy::prelude::*;

const RADIANS_PER_PIXEL: f32 = 0.003;

/// Has the keyboard and the mouse steer this entity. The wheel changes its speed.
#[derive(Component)]
pub struct Flying {
    /// In metres a second, and five times that with Shift.
    pub speed: f32,
}

/// Steers whatever is [`Flying`].
pub fn plugin(app: &mut App) {
    app.add_systems(Update, (turn, advance).chain());
}

/// -1, 0 or 1, by which of two keys is held.
pub fn axis(keys: &ButtonInput<KeyCode>, less: KeyCode, more: KeyCode) -> f32 {
    f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))
}

fn turn(
    mut place: Single<&mut Transform, With<Flying>>,
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
) {
    if buttons.any_pressed([MouseButton::Left, MouseButton::Right]) {
        let (yaw, pitch, _) = place.rotation.to_euler(EulerRot::YXZ);
        let angles = Vec2::new(yaw, pitch) - motion.delta * RADIANS_PER_PIXEL;
        place.rotation =
            Quat::from_euler(EulerRot::YXZ, angles.x, angles.y.clamp(-1.55, 1.55), 0.0);
    }
}

fn advance(
    flyer: Single<(&mut Transform, &mut Flying)>,
    keys: Res<ButtonInput<KeyCode>>,
    wheel: Res<AccumulatedMouseScroll>,
    time: Res<Time>,
) {
    let (mut place, mut flying) = flyer.into_inner();
    flying.speed *= 1.2_f32.powf(wheel.delta.y.clamp(-1.0, 1.0));
    let direction = place.forward() * axis(&keys, KeyCode::KeyS, KeyCode::KeyW)
        + place.right() * axis(&keys, KeyCode::KeyA, KeyCode::KeyD)
        + Vec3::Y * axis(&keys, KeyCode::KeyQ, KeyCode::KeyE);
    let boost = if keys.pressed(KeyCode::ShiftLeft) { 5.0 } else { 1.0 };
    place.translation += direction.normalize_or_zero() * flying.speed * boost * time.delta_secs();
}

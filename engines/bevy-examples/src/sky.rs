//! Daylight: a sun, a sky and haze.

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::prelude::*;
use bevy_farfield::Unshifted;

const ZENITH: Color = Color::srgb(0.25, 0.5, 0.95);
const HORIZON: Color = Color::srgb(0.8, 0.89, 1.0);
const GROUND: Color = Color::srgb(0.45, 0.45, 0.42);
/// So large that a camera within some kilometres of the origin is as good as at its centre.
const DOME_METRES: f32 = 200_000.0;

/// Surrounds a camera with a sky, which also lights what it sees.
pub fn spawn_sky(In(camera): In<Entity>, world: &mut World) {
    let mut dome = Sphere::new(DOME_METRES).mesh().ico(12).expect("it is not too fine");
    let points = dome.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|points| points.as_float3());
    let colors: Vec<_> =
        points.into_iter().flatten().map(|at| color(at[1] / DOME_METRES)).collect();
    dome.insert_attribute(Mesh::ATTRIBUTE_COLOR, colors);
    let paint = StandardMaterial { unlit: true, fog_enabled: false, cull_mode: None, ..default() };
    let dome =
        (Mesh3d(world.add_asset(dome)), MeshMaterial3d::<StandardMaterial>(world.add_asset(paint)));
    world.spawn((dome, NotShadowCaster, Unshifted));

    let mut images = world.resource_mut::<Assets<Image>>();
    let top = ZENITH.mix(&Color::WHITE, 0.6);
    let light = EnvironmentMapLight::hemispherical_gradient(&mut images, top, HORIZON, GROUND);
    let falloff = FogFalloff::from_visibility(25_000.0);
    let haze = DistanceFog { color: HORIZON, falloff, ..default() };
    world.entity_mut(camera).insert((
        EnvironmentMapLight { intensity: 500.0, ..light },
        haze,
        Tonemapping::KhronosPbrNeutral,
    ));
}

/// Of the sky, by the sine of the angle above the horizon.
fn color(height: f32) -> [f32; 4] {
    let blueness = (height * 2.5).clamp(0.0, 1.0).powf(0.7);
    HORIZON.mix(&ZENITH, blueness).to_linear().to_f32_array()
}

/// A sun that casts shadows up to so many metres from the camera.
pub fn sun(reach: f32) -> impl Bundle {
    let color = Color::srgb(1.0, 0.95, 0.86);
    let shadows = CascadeShadowConfigBuilder {
        num_cascades: 3,
        minimum_distance: 0.0,
        first_cascade_far_bound: reach / 8.0,
        maximum_distance: reach,
        ..default()
    };
    (
        DirectionalLight { color, illuminance: 3400.0, shadow_maps_enabled: true, ..default() },
        shadows.build(),
        Transform::default().looking_to(Vec3::new(0.45, -0.7, -0.6), Vec3::Y),
    )
}

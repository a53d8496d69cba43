//! Lights and cameras, as the cooker writes them.

use std::f32::consts::PI;

use bevy_camera::{Camera, Projection, ScalingMode};
use bevy_color::Color;
use bevy_farfield::{StreamedActor, StreamedCamera};
use bevy_light::{DirectionalLight, PointLight, SpotLight};
use serde_json::json;

use crate::stage::*;

fn stage() -> Stage {
    let light = |name, index| json!({"name": name, "extensions": {"KHR_lights_punctual": {"light": index}}});
    let lights = json!([
        {"type": "directional", "intensity": 500, "color": [1, 0.5, 0.25]},
        {"type": "point", "intensity": 1000},
        {"type": "spot", "intensity": 2, "range": 7, "spot": {"innerConeAngle": 0.25, "outerConeAngle": 0.5}},
    ]);
    let scene = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": {"KHR_lights_punctual": {"lights": lights}},
        "cameras": [
            {"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.25}},
            {"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 3, "znear": 1, "zfar": 9}},
        ],
        "nodes": [
            light("sun", 0), light("bulb", 1), light("torch", 2),
            {"name": "eye", "camera": 0}, {"name": "plan", "camera": 1},
        ],
    });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("room.gltf");
    std::fs::write(&path, scene.to_string()).unwrap();
    Stage::new(Pack::cook(&path))
}

#[test]
fn lights_are_in_bevys_units() {
    let stage = stage();
    let sun = stage.of::<DirectionalLight>("sun");
    assert_eq!((sun.illuminance, sun.color), (500.0, Color::linear_rgb(1.0, 0.5, 0.25)));
    let bulb = stage.of::<PointLight>("bulb");
    assert_eq!((bulb.intensity, bulb.range), (4000.0 * PI, 100.0));
    let torch = stage.of::<SpotLight>("torch");
    assert_eq!((torch.intensity, torch.range), (8.0 * PI, 7.0));
    assert_eq!((torch.inner_angle, torch.outer_angle), (0.25, 0.5));
}

#[test]
fn a_light_follows_its_properties_and_keeps_what_the_game_set() {
    let mut stage = stage();
    let (bulb, id) = (stage.named("bulb"), stage.of::<StreamedActor>("bulb").id());
    stage.app.world_mut().get_mut::<PointLight>(bulb).unwrap().radius = 0.5;
    stage.streaming().set_property(id, "light.intensity", 1.0).unwrap();
    stage.run(2);
    let light = stage.get::<PointLight>(bulb);
    assert_eq!((light.intensity, light.radius), (4.0 * PI, 0.5));

    stage.streaming().remove_property(id, "light.type").unwrap();
    stage.run(2);
    assert_eq!(stage.all::<PointLight>(), []);
}

#[test]
fn cameras_are_only_data() {
    let stage = stage();
    assert_eq!(stage.all::<Camera>(), []);
    let lenses = ["eye", "plan"].map(|name| stage.of::<StreamedCamera>(name).projection());
    let [Projection::Perspective(eye), Projection::Orthographic(plan)] = lenses else {
        panic!("{lenses:?}")
    };
    assert_eq!((eye.fov, eye.near), (0.5, 0.25));
    assert_eq!((plan.near, plan.far), (1.0, 9.0));
    assert!(matches!(plan.scaling_mode, ScalingMode::Fixed { width: 4.0, height: 6.0 }));
}

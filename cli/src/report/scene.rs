//! A map seen from above, as both reports draw it.

use std::f64::consts::TAU;

use farfield_streaming::{Aabb, Form, LayerState, Shape};
use farfield_world::inspect::LevelInfo;
use serde::Serialize;

use super::{Table, centimetres};
use crate::input::Opened;

/// A list for each fact about the levels, in order of id.
#[derive(Default, Serialize)]
pub struct Scene {
    names: Vec<String>,
    /// The least X and Z, then the greatest.
    boxes: Vec<Option<[f64; 4]>>,
    details: Vec<u8>,
    actors: Vec<u32>,
    /// Rows of `rules`.
    ruled_by: Vec<u32>,
    rules: Table<Rule>,
    volumes: Vec<Volume>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Rule {
    text: String,
    range_cm: Option<u64>,
}

#[derive(Serialize)]
struct Volume {
    name: String,
    enabled: bool,
    /// Its outline is their convex hull, in X and Z.
    points: Vec<[f64; 2]>,
}

impl Scene {
    pub fn of(Opened { map, layers: switched, .. }: &Opened) -> Self {
        let layers = map.layers().map(|(name, start)| {
            let state = switched.iter().rfind(|(other, _)| other == name).map_or(start, |to| to.1);
            match state {
                LayerState::Unloaded => format!("{name} (unloaded)"),
                LayerState::Loaded => format!("{name} (loaded, not active)"),
                _ => name.into(),
            }
        });
        let (layers, mut scene): (Vec<_>, _) = (layers.collect(), Self::default());
        for level in map.levels() {
            scene.names.push(level.name().into());
            scene.boxes.push(level.bounds().map(|bounds| {
                let (min, max) = (bounds.min(), bounds.max());
                [min[0], min[2], max[0], max[2]].map(centimetres)
            }));
            scene.details.push(level.detail());
            scene.actors.push(level.actor_count());
            scene.ruled_by.push(scene.rules.number(rule(&level, &layers)));
        }
        scene.volumes.extend(map.volumes().map(|(name, volume)| {
            let points = corners(volume.shape()).into_iter();
            let points = points.map(|[x, _, z]| [x, z].map(centimetres)).collect();
            Volume { name: name.into(), enabled: volume.is_enabled(), points }
        }));
        scene
    }
}

fn rule(level: &LevelInfo, layers: &[String]) -> Rule {
    let mut text = match level.range() {
        Some(range) if level.rule().ignores_height() => {
            format!("within {range:.0} m, at any height")
        }
        Some(range) => format!("within {range:.0} m"),
        None if level.rule().is_always() => "always".into(),
        None => "by volume or request".into(),
    };
    for layer in level.rule().layers() {
        text += &format!("; layer {}", layers[usize::from(layer.index())]);
    }
    Rule { text, range_cm: level.range().map(|range| (range * 100.0).round() as u64) }
}

fn corners(shape: &Shape) -> Vec<[f64; 3]> {
    match shape.form() {
        Form::Convex(points) => points.into(),
        Form::Sphere { center: [x, y, z], radius } => (0..32)
            .map(|step| (f64::from(step) * TAU / 32.0).sin_cos())
            .map(|(sin, cos)| [x + radius * cos, y, z + radius * sin])
            .collect(),
        Form::Cuboid { center, half_size, rotation } => {
            let turn = glam::DQuat::from_array(rotation).normalize();
            let place =
                |corner| (glam::DVec3::from(center) + turn * glam::DVec3::from(corner)).into();
            Aabb::new(half_size.map(|half| -half), half_size).corners().map(place).into()
        }
        _ => shape.bounds().corners().into(),
    }
}

//! The JSON forms of an actor and of a level.

use std::collections::HashMap;
use std::fmt::{Display, Write};

use farfield_cook::ActorFacts;
use farfield_world::Value;
use farfield_world::inspect::MapInfo;
use serde::{Serialize, Serializer};

use crate::summary::Bounds;

/// Serialises as the text that `T` displays.
pub struct Text<T>(pub T);

impl<T: Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

#[derive(Serialize)]
pub struct ActorRecord<'a> {
    id: Text<farfield_world::ActorId>,
    name: &'a str,
    class: &'a str,
    tags: Vec<&'a str>,
    assets: Vec<&'a str>,
    map: &'a str,
    level: &'a str,
    detail: u8,
    triangles: u64,
    bounds: Option<Bounds>,
    properties: serde_json::Map<String, serde_json::Value>,
}

impl<'a> ActorRecord<'a> {
    pub fn new(actor: &ActorFacts<'a>) -> Self {
        Self {
            id: Text(actor.id()),
            name: actor.name(),
            class: actor.info().class(),
            tags: actor.info().tags().collect(),
            assets: actor.info().assets().collect(),
            map: actor.map(),
            level: actor.level(),
            detail: actor.detail(),
            triangles: actor.triangles(),
            bounds: actor.bounds().map(Bounds::from),
            properties: actor.properties().map(|(key, value)| (key.into(), json(&value))).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct LevelRecord<'a> {
    name: &'a str,
    map: &'a str,
    load: &'static str,
    range: Option<f64>,
    layers: Vec<&'a str>,
    volumes: Vec<&'a str>,
    detail: u8,
    stand_in: Option<&'a str>,
    actors: u32,
    bounds: Option<Bounds>,
}

impl<'a> LevelRecord<'a> {
    pub fn all_of(map: &'a MapInfo) -> impl Iterator<Item = Self> {
        let layers: Vec<_> = map.layers().map(|(name, _)| name).collect();
        let mut volumes = HashMap::<_, Vec<_>>::new();
        for (name, volume) in map.volumes() {
            volume.levels().iter().for_each(|&level| volumes.entry(level).or_default().push(name));
        }
        map.levels().map(move |level| Self {
            name: level.name(),
            map: map.name(),
            load: match level.rule() {
                rule if rule.is_always() => "always",
                rule if rule.is_manual() => "manual",
                _ => "range",
            },
            range: level.range(),
            layers: level
                .rule()
                .layers()
                .iter()
                .map(|id| layers[usize::from(id.index())])
                .collect(),
            volumes: volumes.remove(&level.id()).unwrap_or_default(),
            detail: level.detail(),
            stand_in: level.stand_in().and_then(|id| map.level(id)).map(|far| far.name()),
            actors: level.actor_count(),
            bounds: level.bounds().map(Bounds::from),
        })
    }
}

fn json(value: &Value) -> serde_json::Value {
    match value {
        Value::Bool(value) => (*value).into(),
        Value::Int(value) => (*value).into(),
        Value::Float(value) => (*value).into(),
        Value::Text(text) => text.as_str().into(),
        Value::Bytes(bytes) => {
            let mut hex = String::with_capacity(bytes.len() * 2);
            bytes.iter().for_each(|byte| _ = write!(hex, "{byte:02x}"));
            hex.into()
        }
        Value::Actor(id) => id.to_string().into(),
        Value::List(items) => items.iter().map(json).collect(),
        Value::Map(map) => map.iter().map(|(key, item)| (key.as_str(), json(item))).collect(),
        _ => serde_json::Value::Null,
    }
}

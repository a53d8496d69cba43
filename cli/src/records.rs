//! The JSON form of an actor.

use std::fmt::{Display, Write};

use farfield_cook::ActorFacts;
use farfield_world::Value;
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
            map: actor.map(),
            level: actor.level(),
            detail: actor.detail(),
            triangles: actor.triangles(),
            bounds: actor.bounds().map(Bounds::from),
            properties: actor.properties().map(|(key, value)| (key.into(), json(&value))).collect(),
        }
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

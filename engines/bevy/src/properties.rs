//! An actor's properties, as a component and as what serde reads.

use bevy_ecs::prelude::*;
use farfield::{Actor, Value, ValueRef};
use serde_json::Value as Json;

/// An actor's properties, on every actor's entity. To change one, call
/// [`set_property`](farfield::WorldState::set_property) on [`Streaming`](crate::Streaming): this
/// follows by the end of the frame, budget allowing.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Properties(Box<[(Box<str>, Value)]>);

impl Properties {
    pub(crate) fn of(actor: &Actor) -> Self {
        let owned = actor.properties().map(|(key, value)| (key.into(), value.to_value()));
        let mut entries: Box<[(Box<str>, _)]> = owned.collect();
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        Self(entries)
    }

    /// One property.
    pub fn get(&self, key: &str) -> Option<ValueRef<'_>> {
        let at = self.0.binary_search_by(|(other, _)| (**other).cmp(key)).ok()?;
        Some(self.0[at].1.as_ref())
    }

    /// All of them, in order of key.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, ValueRef<'_>)> {
        self.0.iter().map(|(key, value)| (&**key, value.as_ref()))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub(crate) fn to_json(value: ValueRef<'_>) -> Json {
    match value {
        ValueRef::Bool(value) => value.into(),
        ValueRef::Int(value) => value.into(),
        // Editors write 2 as 2.0 as readily as the reverse, and serde reads only one for the other.
        ValueRef::Float(value) if (value as i64) as f64 == value => (value as i64).into(),
        ValueRef::Float(value) => value.into(),
        ValueRef::Text(text) => text.into(),
        ValueRef::Bytes(bytes) => bytes.into(),
        ValueRef::Actor(id) => id.to_bits().into(),
        ValueRef::List(list) => list.iter().map(to_json).collect(),
        ValueRef::Map(map) => map.iter().map(|(key, value)| (key, to_json(value))).collect(),
        _ => Json::Null,
    }
}

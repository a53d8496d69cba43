use std::collections::{BTreeMap, btree_map};
use std::{fmt, slice};

use super::ActorId;
use crate::format::FormatError;
use crate::format::wire::{Reader, Writer};

/// The value of a property. [`ValueRef`] is the borrowed form.
///
/// To be stored, its numbers must be finite and it may nest [`Value::MAX_DEPTH`] deep.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// No value.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A real number.
    Float(f64),
    /// Text.
    Text(String),
    /// Bytes that farfield does not look into.
    Bytes(Vec<u8>),
    /// A reference to an actor of the same map, in any level.
    Actor(ActorId),
    /// Values in order.
    List(Vec<Value>),
    /// Values by key.
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// How many lists and maps may lie one within another.
    pub const MAX_DEPTH: usize = 128;

    /// Borrows it, at no cost.
    pub fn as_ref(&self) -> ValueRef<'_> {
        match self {
            Self::Null => ValueRef::Null,
            Self::Bool(value) => ValueRef::Bool(*value),
            Self::Int(value) => ValueRef::Int(*value),
            Self::Float(value) => ValueRef::Float(*value),
            Self::Text(text) => ValueRef::Text(text),
            Self::Bytes(bytes) => ValueRef::Bytes(bytes),
            Self::Actor(id) => ValueRef::Actor(*id),
            Self::List(items) => ValueRef::List(ListRef(Items::Owned(items))),
            Self::Map(entries) => ValueRef::Map(MapRef(Items::Owned(entries))),
        }
    }

    /// It as levels and saves hold it, for a message of your own. Fails if it cannot be stored.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FormatError> {
        self.check().map_err(|why| FormatError::new(format!("a value {why}")))?;
        let mut writer = Writer::new();
        writer.value(self);
        writer.finish()
    }

    /// Why it cannot be stored, as the end of a sentence about it.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        self.check_within(Self::MAX_DEPTH)
    }

    fn check_within(&self, depth: usize) -> Result<(), &'static str> {
        match self {
            Self::Float(value) if !value.is_finite() => Err("holds a number that is not finite"),
            Self::List(_) | Self::Map(_) if depth == 0 => Err("nests more than 128 deep"),
            Self::List(items) => items.iter().try_for_each(|item| item.check_within(depth - 1)),
            Self::Map(map) => map.values().try_for_each(|item| item.check_within(depth - 1)),
            _ => Ok(()),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool, i32 => Int, u32 => Int, i64 => Int, f32 => Float, f64 => Float,
    &str => Text, String => Text, &[u8] => Bytes, Vec<u8> => Bytes, ActorId => Actor,
    Vec<Value> => List, BTreeMap<String, Value> => Map,
}

impl<const N: usize> From<[f64; N]> for Value {
    fn from(numbers: [f64; N]) -> Self {
        Self::List(numbers.map(Self::Float).into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl From<ValueRef<'_>> for Value {
    fn from(value: ValueRef<'_>) -> Self {
        value.to_value()
    }
}

impl<'a> From<&'a Value> for ValueRef<'a> {
    fn from(value: &'a Value) -> Self {
        value.as_ref()
    }
}

/// A [`Value`] read in place, from a level's bytes or from an owned one. It never allocates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ValueRef<'a> {
    /// No value.
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A real number.
    Float(f64),
    /// Text.
    Text(&'a str),
    /// Bytes that farfield does not look into.
    Bytes(&'a [u8]),
    /// A reference to an actor of the same map, in any level.
    Actor(ActorId),
    /// Values in order.
    List(ListRef<'a>),
    /// Values by key.
    Map(MapRef<'a>),
}

impl<'a> ValueRef<'a> {
    /// Reads in place what [`Value::to_bytes`] wrote. Any bytes are safe to give it.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let mut reader = Reader::new(bytes);
        let value = reader.value()?;
        reader.finish().map(|()| value)
    }

    /// An owned copy.
    pub fn to_value(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => Value::Bool(value),
            Self::Int(value) => Value::Int(value),
            Self::Float(value) => Value::Float(value),
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => bytes.into(),
            Self::Actor(id) => Value::Actor(id),
            Self::List(list) => Value::List(list.iter().map(Self::to_value).collect()),
            Self::Map(map) => {
                Value::Map(map.iter().map(|(key, item)| (key.into(), item.to_value())).collect())
            }
        }
    }

    /// The value, if it is a `Bool`.
    pub fn as_bool(self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(value) } else { None }
    }

    /// The value, if it is an `Int`.
    pub fn as_i64(self) -> Option<i64> {
        if let Self::Int(value) = self { Some(value) } else { None }
    }

    /// The value, if it is a `Float` or an `Int`: editors write `2.0` as `2`.
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Float(value) => Some(value),
            Self::Int(value) => Some(value as f64),
            _ => None,
        }
    }

    /// The value, if it is `Text`.
    pub fn as_str(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The value, if it is an `Actor`.
    pub fn as_actor(self) -> Option<ActorId> {
        if let Self::Actor(id) = self { Some(id) } else { None }
    }
}

#[derive(Clone, Copy)]
enum Items<'a, Owned> {
    Owned(Owned),
    /// A count, and that many items in bytes that have been validated.
    Stored(u32, &'a [u8]),
}

/// The items of a [`ValueRef::List`].
#[derive(Clone, Copy)]
pub struct ListRef<'a>(Items<'a, &'a [Value]>);

impl<'a> ListRef<'a> {
    pub(crate) fn stored(count: u32, bytes: &'a [u8]) -> Self {
        Self(Items::Stored(count, bytes))
    }

    /// How many items it has.
    pub fn len(self) -> usize {
        match self.0 {
            Items::Owned(items) => items.len(),
            Items::Stored(count, _) => count as usize,
        }
    }

    /// Whether it has no item.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Its items, in order.
    pub fn iter(self) -> impl Iterator<Item = ValueRef<'a>> + use<'a> {
        let (owned, mut stored) = match self.0 {
            Items::Owned(items) => (items.iter(), Reader::new(&[])),
            Items::Stored(_, bytes) => (slice::Iter::default(), Reader::new(bytes)),
        };
        owned.map(Value::as_ref).chain(std::iter::from_fn(move || stored.next_value()))
    }
}

/// The entries of a [`ValueRef::Map`].
#[derive(Clone, Copy)]
pub struct MapRef<'a>(Items<'a, &'a BTreeMap<String, Value>>);

impl<'a> MapRef<'a> {
    pub(crate) fn stored(count: u32, bytes: &'a [u8]) -> Self {
        Self(Items::Stored(count, bytes))
    }

    /// How many entries it has.
    pub fn len(self) -> usize {
        match self.0 {
            Items::Owned(entries) => entries.len(),
            Items::Stored(count, _) => count as usize,
        }
    }

    /// Whether it has no entry.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Its entries, in the order of their keys.
    pub fn iter(self) -> impl Iterator<Item = (&'a str, ValueRef<'a>)> + use<'a> {
        let (owned, mut stored) = match self.0 {
            Items::Owned(entries) => (entries.iter(), Reader::new(&[])),
            Items::Stored(_, bytes) => (btree_map::Iter::default(), Reader::new(bytes)),
        };
        owned.map(|(key, value)| (key.as_str(), value.as_ref())).chain(std::iter::from_fn(
            move || {
                if stored.is_empty() {
                    return None;
                }
                Some((stored.str().ok()?, stored.next_value()?))
            },
        ))
    }

    /// The value of `key`. It visits the entries before it.
    pub fn get(self, key: &str) -> Option<ValueRef<'a>> {
        self.iter().find(|(other, _)| *other == key).map(|(_, value)| value)
    }
}

impl PartialEq for ListRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl PartialEq for MapRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl fmt::Debug for ListRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl fmt::Debug for MapRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

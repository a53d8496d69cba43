use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned, transmute};

use super::Texts;
use crate::container::Name;

/// The value of a property of a [`Tile`](crate::Tile) or a [`Tileset`](crate::Tileset).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TileValue<'a> {
    /// No value.
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A finite real number.
    Float(f64),
    /// Text.
    Text(&'a str),
}

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct PropertyRow {
    key: Name,
    value: [u8; 8],
    kind: u8,
    reserved: [u8; 3],
}

impl PropertyRow {
    pub fn new(texts: &mut Texts, key: &str, value: TileValue<'_>) -> Self {
        let key = texts.add(key);
        let (kind, value) = match value {
            TileValue::Null => (0, [0; 8]),
            TileValue::Bool(flag) => (1, u64::from(flag).to_le_bytes()),
            TileValue::Int(whole) => (2, whole.to_le_bytes()),
            TileValue::Float(number) => (3, number.to_le_bytes()),
            TileValue::Text(text) => (4, transmute!(texts.add(text))),
        };
        Self { key, value, kind, reserved: [0; 3] }
    }

    pub fn is_known(&self) -> bool {
        self.kind <= 4
    }

    /// `None` if the row is not valid.
    pub fn get<'a>(&self, texts: &'a str) -> Option<(&'a str, TileValue<'a>)> {
        let value = match self.kind {
            0 => TileValue::Null,
            1 => TileValue::Bool(self.value != [0; 8]),
            2 => TileValue::Int(i64::from_le_bytes(self.value)),
            3 => TileValue::Float(Some(f64::from_le_bytes(self.value)).filter(|n| n.is_finite())?),
            4 => TileValue::Text(Name::get(transmute!(self.value), texts)?),
            _ => return None,
        };
        Some((self.key.get(texts)?, value))
    }
}

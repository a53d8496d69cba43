//! The little-endian primitives that every world format is made of.

use std::collections::BTreeMap;

use farfield_streaming::Aabb;

use super::{FormatError, require};
use crate::data::{ActorId, ListRef, MapRef, Transform, Value, ValueRef};

mod tag {
    pub const NULL: u8 = 0;
    pub const BOOL: u8 = 1;
    pub const INT: u8 = 2;
    pub const FLOAT: u8 = 3;
    pub const TEXT: u8 = 4;
    pub const BYTES: u8 = 5;
    pub const ACTOR: u8 = 6;
    pub const LIST: u8 = 7;
    pub const MAP: u8 = 8;
}

/// Appends to a buffer. What cannot be written (a length past 32 bits, a value nested too deep) is
/// remembered, and fails [`finish`](Self::finish).
#[derive(Default)]
pub(crate) struct Writer {
    bytes: Vec<u8>,
    fault: Option<&'static str>,
}

macro_rules! numbers {
    ($($number:ident),*) => {
        impl Writer {$(
            #[inline]
            pub fn $number(&mut self, value: $number) {
                self.raw(&value.to_le_bytes());
            }
        )*}

        impl Reader<'_> {$(
            #[inline]
            pub fn $number(&mut self) -> Result<$number, FormatError> {
                self.array().map($number::from_le_bytes)
            }
        )*}
    };
}

numbers!(u8, u16, i16, u32, u64, i64, f64);

impl Writer {
    pub fn new() -> Self {
        Self::default()
    }

    /// How many bytes have been written.
    pub fn position(&self) -> usize {
        self.bytes.len()
    }

    pub fn finish(self) -> Result<Vec<u8>, FormatError> {
        self.fault.map_or(Ok(self.bytes), |fault| Err(FormatError::new(fault)))
    }

    /// The start of a package.
    pub fn header(&mut self, magic: [u8; 4], version: u32) {
        self.raw(&magic);
        self.u32(version);
    }

    /// Bytes with no length before them.
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn bool(&mut self, value: bool) {
        self.u8(value.into());
    }

    /// A count, length or offset, in 32 bits.
    pub fn count(&mut self, count: usize) {
        let count = self.narrow(count);
        self.u32(count);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.raw(bytes);
    }

    pub fn str(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub fn id(&mut self, id: ActorId) {
        self.u64(id.to_bits());
    }

    pub fn point(&mut self, point: [f64; 3]) {
        point.into_iter().for_each(|value| self.f64(value));
    }

    pub fn bounds(&mut self, bounds: &Aabb) {
        self.point(bounds.min());
        self.point(bounds.max());
    }

    pub fn transform(&mut self, transform: &Transform) {
        transform.cols().into_iter().for_each(|column| self.point(column));
    }

    /// A flag, then the value if there is one.
    pub fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.bool(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    pub fn value(&mut self, value: &Value) {
        self.value_within(value, Value::MAX_DEPTH);
    }

    /// Keys with their values, each of which may nest to the full depth.
    pub fn properties(&mut self, properties: &BTreeMap<String, Value>) {
        self.entries(properties, Value::MAX_DEPTH);
    }

    fn value_within(&mut self, value: &Value, depth: usize) {
        match value {
            Value::Null => self.u8(tag::NULL),
            Value::Bool(value) => self.tagged(tag::BOOL).bool(*value),
            Value::Int(value) => self.tagged(tag::INT).i64(*value),
            Value::Float(value) => self.tagged(tag::FLOAT).f64(*value),
            Value::Text(text) => self.tagged(tag::TEXT).str(text),
            Value::Bytes(bytes) => self.tagged(tag::BYTES).bytes(bytes),
            Value::Actor(id) => self.tagged(tag::ACTOR).id(*id),
            Value::List(_) | Value::Map(_) if depth == 0 => {
                self.fault = Some("a value nests more than 128 deep");
            }
            Value::List(items) => self.tagged(tag::LIST).sized(items.len(), |writer| {
                items.iter().for_each(|item| writer.value_within(item, depth - 1));
            }),
            Value::Map(entries) => self.tagged(tag::MAP).entries(entries, depth - 1),
        }
    }

    fn entries(&mut self, entries: &BTreeMap<String, Value>, depth: usize) {
        self.sized(entries.len(), |writer| {
            for (key, value) in entries {
                writer.str(key);
                writer.value_within(value, depth);
            }
        });
    }

    fn tagged(&mut self, tag: u8) -> &mut Self {
        self.u8(tag);
        self
    }

    /// A count, then items behind their length in bytes, so that a reader can step over them.
    fn sized(&mut self, count: usize, items: impl FnOnce(&mut Self)) {
        self.count(count);
        self.u32(0);
        let start = self.bytes.len();
        items(self);
        let length = self.narrow(self.bytes.len() - start);
        self.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }

    fn narrow(&mut self, count: usize) -> u32 {
        u32::try_from(count).unwrap_or_else(|_| {
            self.fault = Some("a part of the data is larger than the format's 4 GiB");
            0
        })
    }
}

/// Takes checked values from the front of a slice. No input makes it panic or allocate more than a
/// constant times its length.
#[derive(Clone)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Fails if bytes are left over.
    pub fn finish(self) -> Result<(), FormatError> {
        require(self.is_empty(), "bytes follow its end")
    }

    /// Checks the start of a package, and returns its version. `what` is a noun such as "level".
    pub fn header(&mut self, magic: [u8; 4], newest: u32, what: &str) -> Result<u32, FormatError> {
        if self.array()? != magic {
            return Err(FormatError::new(format!("this is not a farfield {what}")));
        }
        let version = self.u32()?;
        if version > newest {
            return Err(FormatError::newer(format!(
                "this {what} has format version {version}, which is newer than this farfield \
                 reads (version {newest}); update farfield"
            )));
        }
        require(version > 0, "its format version is 0")?;
        Ok(version)
    }

    #[inline]
    pub fn raw(&mut self, length: usize) -> Result<&'a [u8], FormatError> {
        let (taken, rest) = self.rest.split_at_checked(length).ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(taken)
    }

    /// `count` rows of `width` bytes.
    pub fn table(&mut self, count: usize, width: usize) -> Result<&'a [u8], FormatError> {
        self.raw(count.checked_mul(width).ok_or_else(cut_short)?)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], FormatError> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(*taken)
    }

    pub fn bool(&mut self) -> Result<bool, FormatError> {
        let byte = self.u8()?;
        require(byte <= 1, "a flag is neither 0 nor 1")?;
        Ok(byte == 1)
    }

    /// A count of items that take at least `least_bytes` each. It fails unless that many could
    /// follow, so the count is safe to allocate for.
    #[inline]
    pub fn count(&mut self, least_bytes: usize) -> Result<usize, FormatError> {
        let count = self.u32()? as usize;
        if count.saturating_mul(least_bytes) > self.rest.len() {
            return Err(cut_short());
        }
        Ok(count)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], FormatError> {
        let length = self.u32()?;
        self.raw(length as usize)
    }

    pub fn str(&mut self) -> Result<&'a str, FormatError> {
        str::from_utf8(self.bytes()?).map_err(|_| FormatError::damaged("text is not UTF-8"))
    }

    pub fn id(&mut self) -> Result<ActorId, FormatError> {
        self.u64().map(ActorId::from_bits)
    }

    pub fn finite(&mut self) -> Result<f64, FormatError> {
        let value = self.f64()?;
        require(value.is_finite(), "a number is not finite")?;
        Ok(value)
    }

    /// Three finite numbers.
    pub fn point(&mut self) -> Result<[f64; 3], FormatError> {
        Ok([self.finite()?, self.finite()?, self.finite()?])
    }

    /// A finite box that is not inside out.
    pub fn bounds(&mut self) -> Result<Aabb, FormatError> {
        let (min, max) = (self.point()?, self.point()?);
        require((0..3).all(|axis| min[axis] <= max[axis]), "a box is inside out")?;
        Ok(Aabb::new(min, max))
    }

    /// A finite transform.
    pub fn transform(&mut self) -> Result<Transform, FormatError> {
        Ok(Transform::from_cols([self.point()?, self.point()?, self.point()?, self.point()?]))
    }

    pub fn option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, FormatError>,
    ) -> Result<Option<T>, FormatError> {
        if self.bool()? { read(self).map(Some) } else { Ok(None) }
    }

    /// A value, validated to its leaves.
    pub fn value(&mut self) -> Result<ValueRef<'a>, FormatError> {
        self.value_within(Value::MAX_DEPTH)
    }

    /// What [`Writer::properties`] wrote, validated to its leaves.
    pub fn properties(&mut self) -> Result<MapRef<'a>, FormatError> {
        self.entries(Value::MAX_DEPTH)
    }

    /// Like [`properties`](Self::properties) in constant time, for bytes validated before.
    pub fn trusted_properties(&mut self) -> Result<MapRef<'a>, FormatError> {
        Ok(MapRef::stored(self.u32()?, self.bytes()?))
    }

    /// The next value of bytes that were validated before, without looking inside it.
    pub fn next_value(&mut self) -> Option<ValueRef<'a>> {
        if self.is_empty() { None } else { self.shallow_value().ok() }
    }

    fn shallow_value(&mut self) -> Result<ValueRef<'a>, FormatError> {
        Ok(match self.u8()? {
            tag::NULL => ValueRef::Null,
            tag::BOOL => ValueRef::Bool(self.bool()?),
            tag::INT => ValueRef::Int(self.i64()?),
            tag::FLOAT => ValueRef::Float(self.f64()?),
            tag::TEXT => ValueRef::Text(self.str()?),
            tag::BYTES => ValueRef::Bytes(self.bytes()?),
            tag::ACTOR => ValueRef::Actor(self.id()?),
            tag::LIST => ValueRef::List(ListRef::stored(self.u32()?, self.bytes()?)),
            tag::MAP => ValueRef::Map(self.trusted_properties()?),
            _ => return Err(FormatError::damaged("a value has an unknown type")),
        })
    }

    fn value_within(&mut self, depth: usize) -> Result<ValueRef<'a>, FormatError> {
        let Some(&tag @ (tag::LIST | tag::MAP)) = self.rest.first() else {
            return self.shallow_value();
        };
        require(depth > 0, "a value nests more than 128 deep")?;
        self.u8()?;
        if tag == tag::MAP {
            return self.entries(depth - 1).map(ValueRef::Map);
        }
        let (count, bytes) = (self.u32()?, self.bytes()?);
        let mut items = Reader::new(bytes);
        for _ in 0..count {
            items.value_within(depth - 1)?;
        }
        items.finish()?;
        Ok(ValueRef::List(ListRef::stored(count, bytes)))
    }

    fn entries(&mut self, depth: usize) -> Result<MapRef<'a>, FormatError> {
        let (count, bytes) = (self.u32()?, self.bytes()?);
        let mut entries = Reader::new(bytes);
        let mut last = None;
        for _ in 0..count {
            let key = Some(entries.str()?);
            require(last < key, "keys are repeated or out of order")?;
            last = key;
            entries.value_within(depth)?;
        }
        entries.finish()?;
        Ok(MapRef::stored(count, bytes))
    }
}

#[cold]
fn cut_short() -> FormatError {
    FormatError::new("the data is cut short")
}

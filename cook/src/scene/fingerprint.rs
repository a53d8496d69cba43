use farfield_world::{Transform, Value};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A running hash. Ids are made from it and saves keep them, so what goes into one must never
/// change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fingerprint(pub u64);

impl Fingerprint {
    pub fn of_place(transform: &Transform) -> Self {
        Self::default().measures(transform.cols().into_iter().flatten())
    }

    fn bytes(self, bytes: &[u8]) -> Self {
        Self(xxh3_64_with_seed(bytes, self.0))
    }

    pub fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes())
    }

    pub fn number(self, number: u64) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    /// Rounds to about a millimetre, to ignore an exporter's noise. With a power of two as the
    /// step, the round numbers that people type do not fall on a boundary.
    pub fn measures(self, values: impl IntoIterator<Item = f64>) -> Self {
        values.into_iter().fold(self, |hash, value| {
            hash.number(((value * 1024.0).round() as i64).cast_unsigned())
        })
    }

    pub fn entries<'a>(self, entries: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Self {
        entries.into_iter().fold(self, |hash, (key, value)| hash.text(key).value(value))
    }

    fn value(self, value: &Value) -> Self {
        match value {
            Value::Bool(flag) => self.text("flag").number(u64::from(*flag)),
            Value::Int(whole) => self.text("number").number((*whole as f64).to_bits()),
            Value::Float(number) => self.text("number").number(number.to_bits()),
            Value::Text(text) => self.text("text").text(text),
            Value::List(items) => items.iter().fold(self.text("list"), Self::value).text("end"),
            Value::Map(map) => self.text("map").entries(map).text("end"),
            _ => self.text("null"),
        }
    }
}

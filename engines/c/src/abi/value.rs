//! The values of properties, both ways.

use farfield::{ActorId, Value, ValueRef};

use self::farfield_value_kind::*;
use super::*;

/// Which field of a value is set.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_value_kind {
    /// None.
    FARFIELD_VALUE_NULL = 0,
    /// `boolean`.
    FARFIELD_VALUE_BOOL = 1,
    /// `integer`. In a value from farfield, `real` has it too, since editors write 2.0 as 2.
    FARFIELD_VALUE_INTEGER = 2,
    /// `real`, which is finite.
    FARFIELD_VALUE_REAL = 3,
    /// `text`. In a value from farfield, `count` is its length.
    FARFIELD_VALUE_TEXT = 4,
    /// `count` of `bytes`. In a value from farfield, they are aligned to 16.
    FARFIELD_VALUE_BYTES = 5,
    /// `actor`, the id of an actor of the same map.
    FARFIELD_VALUE_ACTOR = 6,
    /// `count` of `items`, in order.
    FARFIELD_VALUE_LIST = 7,
    /// `count` of `items`, each with a `key`.
    FARFIELD_VALUE_MAP = 8,
}

choices!(farfield_value_kind:
    FARFIELD_VALUE_NULL, FARFIELD_VALUE_BOOL, FARFIELD_VALUE_INTEGER, FARFIELD_VALUE_REAL,
    FARFIELD_VALUE_TEXT, FARFIELD_VALUE_BYTES, FARFIELD_VALUE_ACTOR, FARFIELD_VALUE_LIST,
    FARFIELD_VALUE_MAP
);

/// A property, or a part of one. Values nest up to 128 deep. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_value {
    /// Its name, if it is a property or an item of a map.
    pub key: *const c_char,
    /// Which of the other fields are set.
    pub kind: MaybeUninit<farfield_value_kind>,
    /// True or false.
    pub boolean: MaybeUninit<bool>,
    /// A whole number.
    pub integer: i64,
    /// A real number.
    pub real: f64,
    /// An actor's id.
    pub actor: u64,
    /// Text.
    pub text: *const c_char,
    /// Bytes that farfield does not look into.
    pub bytes: *const c_void,
    /// The items of a list or a map.
    pub items: *const farfield_value,
    /// How many bytes or items there are.
    pub count: usize,
}

impl farfield_value {
    fn of_kind(kind: farfield_value_kind) -> Self {
        // SAFETY: zero is a value of every field.
        Self { kind: MaybeUninit::new(kind), ..unsafe { std::mem::zeroed() } }
    }

    pub(crate) unsafe fn read(&self) -> Result<Value, Failure> {
        self.read_within(Value::MAX_DEPTH)
    }

    unsafe fn read_within(&self, depth: usize) -> Result<Value, Failure> {
        let items = || array(self.items, self.count, "items").map(<[_]>::iter);
        Ok(match choice(self.kind, "kind")? {
            FARFIELD_VALUE_NULL => Value::Null,
            FARFIELD_VALUE_BOOL => flag(self.boolean).into(),
            FARFIELD_VALUE_INTEGER => self.integer.into(),
            FARFIELD_VALUE_REAL => finite(self.real, "real")?.into(),
            FARFIELD_VALUE_TEXT => text(self.text, "text")?.into(),
            FARFIELD_VALUE_BYTES => bytes(self.bytes, self.count, "bytes")?.into(),
            FARFIELD_VALUE_ACTOR => ActorId::from_bits(self.actor).into(),
            FARFIELD_VALUE_LIST | FARFIELD_VALUE_MAP if depth == 0 => {
                return Err(Failure::invalid("a value nests more than 128 deep, or holds itself"));
            }
            FARFIELD_VALUE_LIST => Value::List(
                items()?.map(|item| item.read_within(depth - 1)).collect::<Result<_, _>>()?,
            ),
            FARFIELD_VALUE_MAP => {
                let entry = |item: &Self| {
                    Ok((text(item.key, "key")?.to_owned(), item.read_within(depth - 1)?))
                };
                Value::Map(items()?.map(entry).collect::<Result<_, Failure>>()?)
            }
        })
    }
}

/// Reads values that have keys.
pub(crate) unsafe fn properties(
    from: *const farfield_value,
    count: usize,
) -> Result<Vec<(String, Value)>, Failure> {
    let read = |property: &farfield_value| {
        let key = text(property.key, "key")?;
        let value = property.read().map_err(|why| why.about(format_args!("property {key:?}")))?;
        Ok((key.to_owned(), value))
    };
    array(from, count, "properties")?.iter().map(read).collect()
}

impl Arena {
    pub(crate) fn value(&self, value: ValueRef<'_>) -> farfield_value {
        let of = farfield_value::of_kind;
        let nested = |kind, (items, count)| farfield_value { items, count, ..of(kind) };
        match value {
            ValueRef::Bool(it) => {
                farfield_value { boolean: MaybeUninit::new(it), ..of(FARFIELD_VALUE_BOOL) }
            }
            ValueRef::Int(integer) => {
                farfield_value { integer, real: integer as f64, ..of(FARFIELD_VALUE_INTEGER) }
            }
            ValueRef::Float(real) => farfield_value { real, ..of(FARFIELD_VALUE_REAL) },
            ValueRef::Text(it) => {
                farfield_value { text: self.text(it), count: it.len(), ..of(FARFIELD_VALUE_TEXT) }
            }
            ValueRef::Bytes(it) => farfield_value {
                bytes: self.bytes(it),
                count: it.len(),
                ..of(FARFIELD_VALUE_BYTES)
            },
            ValueRef::Actor(id) => {
                farfield_value { actor: id.to_bits(), ..of(FARFIELD_VALUE_ACTOR) }
            }
            ValueRef::List(list) => {
                nested(FARFIELD_VALUE_LIST, self.array(list.iter().map(|item| self.value(item))))
            }
            ValueRef::Map(map) => nested(FARFIELD_VALUE_MAP, self.properties(map.iter())),
            _ => of(FARFIELD_VALUE_NULL),
        }
    }

    pub(crate) fn properties<'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a str, ValueRef<'a>)>,
    ) -> (*const farfield_value, usize) {
        let keyed = |(key, value)| farfield_value { key: self.text(key), ..self.value(value) };
        self.array(entries.into_iter().map(keyed))
    }
}

/// The one of an actor's properties, or of a map's items, that has this key; or null.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_value_find(
    values: *const farfield_value,
    count: usize,
    key: *const c_char,
) -> *const farfield_value {
    let (Ok(values), Ok(key)) = (array(values, count, "values"), text(key, "key")) else {
        return std::ptr::null();
    };
    let has_key = |value: &&farfield_value| text(value.key, "key").is_ok_and(|it| it == key);
    values.iter().find(has_key).map_or(std::ptr::null(), std::ptr::from_ref)
}

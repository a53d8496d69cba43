//! Custom properties, and the classes that give them defaults.

use std::collections::BTreeMap;

use farfield_world::Value;

use crate::CookLimits;
use crate::error::Result;

pub(super) type Properties = BTreeMap<String, Property>;

/// In the value of a property whose type is a class, the name of that class.
const CLASS_KEY: &str = "tiled.class";

#[derive(Clone)]
pub(super) enum Property {
    /// A flag, a number, a text, a colour or an enum.
    Plain(Value),
    /// A path from the input's folder.
    File(String),
    /// The id of an object; 0 is none.
    Object(u32),
    Class(String, Properties),
    List(Vec<Property>),
}

/// The members of each class of a project, with their defaults in full.
#[derive(Default)]
pub(super) struct Classes(pub BTreeMap<String, Properties>);

impl Classes {
    /// Adds the members of `class` that `properties` lacks, and likewise within them.
    pub fn complete(&self, class: Option<&str>, properties: &mut Properties) {
        self.fill(class.and_then(|class| self.0.get(class)), properties);
    }

    fn fill(&self, defaults: Option<&Properties>, properties: &mut Properties) {
        for (key, property) in properties.iter_mut() {
            self.fill_within(defaults.and_then(|defaults| defaults.get(key)), property);
        }
        defaults.into_iter().for_each(|defaults| inherit(properties, defaults));
    }

    /// A class may give one of its members other defaults than that member's own class does.
    pub fn fill_within(&self, default: Option<&Property>, property: &mut Property) {
        match (property, default) {
            (Property::Class(_, members), Some(Property::Class(_, defaults))) => {
                self.fill(Some(defaults), members);
            }
            (Property::Class(class, members), _) => self.complete(Some(class), members),
            (Property::List(items), _) => {
                items.iter_mut().for_each(|item| self.fill_within(None, item));
            }
            _ => {}
        }
    }
}

/// The bytes of properties made so far. Each object and chunk gets a copy of those that it
/// inherits, so a small file can ask for very many.
#[derive(Default)]
pub(super) struct Weight(u64);

impl Weight {
    pub fn add(&mut self, values: &BTreeMap<String, Value>, limits: &CookLimits) -> Result<()> {
        self.0 += Self::of_map(values) as u64;
        limits.check_properties(self.0)
    }

    fn of_map(values: &BTreeMap<String, Value>) -> usize {
        values.iter().map(|(key, value)| key.len() + Self::of(value)).sum()
    }

    fn of(value: &Value) -> usize {
        size_of::<Value>()
            + match value {
                Value::Text(text) => text.len(),
                Value::List(items) => items.iter().map(Self::of).sum(),
                Value::Map(members) => Self::of_map(members),
                _ => 0,
            }
    }
}

/// Adds those of `others` that `properties` lacks.
pub(super) fn inherit(properties: &mut Properties, others: &Properties) {
    for (key, other) in others {
        if !properties.contains_key(key) {
            properties.insert(key.clone(), other.clone());
        }
    }
}

/// As an actor has them. `object` gives the value of a reference.
pub(super) fn values(
    properties: &Properties,
    object: &mut dyn FnMut(u32) -> Value,
) -> BTreeMap<String, Value> {
    properties.iter().map(|(key, property)| (key.clone(), property.value(true, object))).collect()
}

impl Property {
    /// JSON names no class within a class, so neither is one named here.
    fn value(&self, names_class: bool, object: &mut dyn FnMut(u32) -> Value) -> Value {
        match self {
            Self::Plain(value) => value.clone(),
            Self::File(path) => path.as_str().into(),
            Self::Object(0) => Value::Null,
            Self::Object(id) => object(*id),
            Self::List(items) => {
                Value::List(items.iter().map(|it| it.value(true, object)).collect())
            }
            Self::Class(class, members) => {
                let members =
                    members.iter().map(|(key, it)| (key.clone(), it.value(false, object)));
                let class = (names_class && !class.is_empty()).then_some(class.as_str());
                Value::Map(members.chain(class.map(|it| (CLASS_KEY.into(), it.into()))).collect())
            }
        }
    }

    /// How many values it is, and how deep they nest.
    pub fn extent(&self) -> (usize, usize) {
        let add = |(count, depth): (usize, usize), inner: &Self| {
            let inner = inner.extent();
            (count + inner.0, depth.max(inner.1 + 1))
        };
        match self {
            Self::Class(_, members) => members.values().fold((1, 1), add),
            Self::List(items) => items.iter().fold((1, 1), add),
            _ => (1, 0),
        }
    }
}

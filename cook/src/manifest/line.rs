//! One line of a manifest: a JSON object, whose keys are taken one by one.

use std::fmt::{self, Display};

use farfield_streaming::Aabb;
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer};
use serde_json::{Map, Value as Json};

use crate::error::{CookError, Result, ensure};
use crate::text::suggestion;
use crate::world_toml::Vector;

pub(super) struct Line(Map<String, Json>);

/// A plain map would keep the last of a repeated key, and say nothing.
impl<'de> Deserialize<'de> for Line {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Keys;

        impl<'de> de::Visitor<'de> for Keys {
            type Value = Line;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object, in { }")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<Line, A::Error> {
                let mut map = Map::new();
                while let Some((key, value)) = entries.next_entry::<String, Json>()? {
                    if map.contains_key(&key) {
                        return Err(de::Error::custom(format_args!("`{key}` is there twice")));
                    }
                    map.insert(key, value);
                }
                map.retain(|_, value| !value.is_null());
                Ok(Line(map))
            }
        }
        deserializer.deserialize_map(Keys)
    }
}

impl Line {
    pub fn parse(text: &str) -> Result<Self> {
        serde_json::from_str(text).map_err(|error| {
            let whole = error.to_string();
            let cause = whole.rsplit_once(" at line ").map_or(&*whole, |(cause, _)| cause);
            let is_spread = error.is_eof() || !text.trim_start().starts_with('{');
            let hint = match text.chars().find(|it| "\u{a0}\u{200b}“”‘’".contains(*it)) {
                _ if is_spread => "; a manifest has one whole object on each line".to_owned(),
                Some(stray) => {
                    format!(
                        "; the line has U+{:04X}, which is no plain space or quote",
                        stray as u32
                    )
                }
                None if cause.contains("escape") => "; write a path with /".to_owned(),
                None => String::new(),
            };
            CookError::invalid(format_args!("column {}: {cause}{hint}", error.column().max(1)))
        })
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn only(&self, known: &[&[&str]]) -> Result<()> {
        let known = || known.iter().flat_map(|keys| keys.iter().copied());
        match self.0.keys().find(|key| !known().any(|known| known == *key)) {
            Some(key) => Err(CookError::invalid(format_args!(
                "unknown key `{key}`{}",
                suggestion(key, known())
            ))),
            None => Ok(()),
        }
    }

    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.0.remove(key).map(serde_json::from_value).transpose();
        value.map_err(|error| {
            at(key, error.to_string().replace("expected f64", "expected a number"))
        })
    }

    /// One name, or a list of them.
    pub fn names(&mut self, key: &str) -> Result<Vec<String>> {
        let names = match self.0.get(key) {
            Some(Json::String(_)) => Vec::from_iter(self.take::<String>(key)?),
            _ => self.take(key)?.unwrap_or_default(),
        };
        ensure!(!names.iter().any(String::is_empty), "`{key}`: a name is empty");
        Ok(names)
    }

    pub fn bounds(&mut self, key: &str) -> Result<Option<Aabb>> {
        let Some(mut corners) = self.take::<Self>(key)? else { return Ok(None) };
        let mut read = || {
            corners.only(&[&["min", "max"]])?;
            let (min, max) = (corners.take::<Vector>("min")?, corners.take::<Vector>("max")?);
            let bounds = min.zip(max).map(|(min, max)| Aabb::new(min.0, max.0));
            ensure!(bounds.is_some(), "it needs a `min` and a `max`");
            ensure!(bounds.is_some_and(|it| it.is_valid()), "`min` is above `max`");
            Ok(bounds)
        };
        read().map_err(|error| at(key, error))
    }

    /// The keys that have not been taken.
    pub fn rest(self) -> Map<String, Json> {
        self.0
    }
}

/// An error in the value of `key`.
pub(super) fn at(key: &str, cause: impl Display) -> CookError {
    CookError::invalid(format_args!("`{key}`: {cause}"))
}

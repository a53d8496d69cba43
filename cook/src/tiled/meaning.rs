//! The streaming properties that a map and its layers pass down.

use std::fmt::Display;

use farfield_world::Value;

use crate::scene::{Properties, Role, Traits};
use crate::warnings::Warnings;

/// On a map or a layer, these hold for all that is in it.
const FOR_ALL: [&str; 7] =
    ["always_loaded", "range", "layer", "layer_state", "level", "load", "tags"];

/// And these for its objects.
const FOR_OBJECTS: [&str; 3] = ["mobile", "physics", "replicates"];

fn is_among(keys: &[&str], key: &str) -> bool {
    keys.contains(&key.strip_prefix("farfield_").unwrap_or(key))
}

/// What a map or a layer, with those around it, says of its content.
#[derive(Clone, Default)]
pub(super) struct Passed(Properties);

impl Passed {
    /// Within the map or layer `name`, which has `properties`.
    pub fn within(&self, name: &str, properties: &Properties) -> Self {
        let mut passed = self.clone();
        for (key, value) in properties {
            if is_among(&["level"], key) && *value == Value::Bool(true) {
                passed.0.insert(key.clone(), name.into());
            } else if is_among(&FOR_ALL, key) || is_among(&FOR_OBJECTS, key) {
                passed.0.insert(key.clone(), value.clone());
            }
        }
        passed
    }

    /// For a map, a layer or a chunk. No other of its properties means anything.
    pub fn scenery(&self, own: Properties, warnings: &mut Warnings, place: impl Display) -> Traits {
        let mut meant = self.0.clone();
        meant.retain(|key, _| is_among(&FOR_ALL, key));
        Traits { properties: own, ..Traits::authored(meant, Role::Plain, warnings, place) }
    }

    /// An `id` that an object only has from its template, tile or class is shared, so it is no id.
    pub fn object(
        &self,
        mut own: Properties,
        is_its_own: impl Fn(&str) -> bool,
        warnings: &mut Warnings,
        place: impl Display,
    ) -> Traits {
        let is_shared_id = |key: &String, _: &mut Value| is_among(&["id"], key) && !is_its_own(key);
        let shared: Vec<_> = own.extract_if(.., is_shared_id).collect();
        let mut lent = self.0.clone();
        lent.retain(|key, _| !own.contains_key(key));
        own.extend(lent.clone());
        let mut traits = Traits::authored(own, Role::Plain, warnings, place);
        traits.properties.retain(|key, _| !lent.contains_key(key));
        traits.properties.extend(shared);
        traits
    }
}

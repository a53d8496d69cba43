use std::collections::BTreeMap;

use farfield_world::Value;

pub(crate) type Properties = BTreeMap<String, Value>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Plain,
    Camera,
    Light,
    /// A directional light, which shines everywhere.
    Sun,
}

/// A node's properties, and what the cooker reads in them.
#[derive(Clone, Default)]
pub(crate) struct Traits {
    pub properties: Properties,
    pub role: Role,
    /// The explicit id.
    pub key: Option<String>,
    pub class: Option<String>,
    pub tags: Vec<String>,
    pub mobile: bool,
    pub physics: bool,
    pub replicates: bool,
    pub manager: bool,
    pub always_loaded: Option<bool>,
    pub keep_together: Option<bool>,
}

impl Traits {
    /// `mistyped` is told each key whose value cannot have its meaning, and what it should be.
    pub fn new(properties: Properties, role: Role, mistyped: impl FnMut(&str, &str)) -> Self {
        let mut reader = Reader { properties: &properties, mistyped };
        let class = match role {
            Role::Plain => None,
            Role::Camera => Some("camera".to_owned()),
            Role::Light | Role::Sun => Some("light".to_owned()),
        };
        Self {
            role,
            key: reader.read("id", "text or a whole number", key).filter(|key| !key.is_empty()),
            class: reader.read("class", "text", text).filter(|class| !class.is_empty()).or(class),
            tags: reader.read("tags", "text or a list of texts", tags).unwrap_or_default(),
            mobile: reader.flag("mobile").unwrap_or(false),
            physics: reader.flag("physics").unwrap_or(false),
            replicates: reader.flag("replicates").unwrap_or(false),
            manager: reader.flag("manager").unwrap_or(false),
            always_loaded: reader.flag("always_loaded"),
            keep_together: reader.flag("keep_together"),
            properties,
        }
    }

    /// For a node that is instanced: what it keeps as a group, and what each instance gets.
    pub fn share_out(&self) -> (Self, Self) {
        let mut each = Self { key: None, keep_together: None, ..self.clone() };
        let properties = self
            .key
            .as_ref()
            .and_then(|_| each.properties.remove_entry("id"))
            .into_iter()
            .collect();
        let keep_together = self.keep_together.or(Some(false));
        (Self { key: self.key.clone(), keep_together, properties, ..Self::default() }, each)
    }
}

struct Reader<'a, F> {
    properties: &'a Properties,
    mistyped: F,
}

impl<F: FnMut(&str, &str)> Reader<'_, F> {
    fn read<T>(
        &mut self,
        key: &str,
        expected: &str,
        convert: fn(&Value) -> Option<T>,
    ) -> Option<T> {
        let converted = convert(self.properties.get(key).filter(|value| **value != Value::Null)?);
        if converted.is_none() {
            (self.mistyped)(key, expected);
        }
        converted
    }

    /// Some editors have only numbers or text for custom properties.
    fn flag(&mut self, name: &str) -> Option<bool> {
        self.read(name, "true or false", |value| match value {
            Value::Bool(flag) => Some(*flag),
            other => match key(other)?.trim().to_ascii_lowercase().as_str() {
                "1" | "true" | "yes" => Some(true),
                "0" | "false" | "no" => Some(false),
                _ => None,
            },
        })
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_ref().as_str().map(str::to_owned)
}

fn key(value: &Value) -> Option<String> {
    match value {
        Value::Int(whole) => Some(whole.to_string()),
        Value::Float(number) if number.fract() == 0.0 => Some(number.to_string()),
        other => text(other),
    }
}

fn tags(value: &Value) -> Option<Vec<String>> {
    let mut tags: Vec<String> = match value {
        Value::List(items) => items.iter().map(text).collect::<Option<_>>()?,
        other => text(other)?.split(',').map(|tag| tag.trim().to_owned()).collect(),
    };
    tags.retain(|tag| !tag.is_empty());
    Some(tags)
}

//! The properties that mean something to the cooker, as editors write them.

use std::fmt::Display;

use farfield_streaming::LayerState;
use farfield_world::Value;

use super::traits::{LEVEL_SCRIPT, PLAYER_START, Volume};
use super::{Link, Load, Properties, Role, Target, Traits};
use crate::collision::{Collider, Fit, Form};
use crate::text::composed;
use crate::warnings::Warnings;

/// Before a key, it frees the plain key for the game's own use.
const PREFIX: &str = "farfield_";

/// The keys that any kind of source can have.
pub(crate) const STREAMING_KEYS: [&str; 19] = [
    "id",
    "class",
    "tags",
    "mobile",
    "physics",
    "replicates",
    "manager",
    "always_loaded",
    "keep_together",
    "range",
    "layer",
    "layer_state",
    "level",
    "load",
    "references",
    "stands_in_for",
    "player_start",
    "level_script",
    "volume",
];
/// Read only beside `volume`.
pub(crate) const VOLUME_KEYS: [&str; 4] = ["volume_shape", "target", "blocking", "enabled"];

const PASSED_DOWN: [&str; 9] = [
    "always_loaded",
    "keep_together",
    "range",
    "layer",
    "layer_state",
    "level",
    "load",
    "collision",
    "collision_only",
];

fn keys() -> impl Iterator<Item = &'static str> {
    STREAMING_KEYS.into_iter().chain(["volume_shape", "collision", "collision_only"])
}

/// Other words that people try, and the key that they are after.
const SYNONYMS: [(&str, &str); 6] = [
    ("tag", "tags"),
    ("datalayer", "layer"),
    ("datalayers", "layer"),
    ("refs", "references"),
    ("movable", "mobile"),
    ("streamingrange", "range"),
];

/// Words that are a letter away from a key, and no slip.
const WORDS: [&str; 8] =
    ["lever", "later", "ranged", "ranger", "clash", "clasp", "managed", "laser"];

impl Traits {
    /// As [`new`](Self::new), with a warning of each value and key that looks like a slip.
    pub fn authored(
        properties: Properties,
        role: Role,
        warnings: &mut Warnings,
        place: impl Display,
    ) -> Self {
        for key in properties.keys() {
            if let Some(meant) = misspelt(key).filter(|meant| !properties.contains_key(meant)) {
                let what = format_args!("`{key}` is a plain property; did you mean `{meant}`?");
                warnings.note(what, &place);
            }
        }
        Self::new(properties, role, |key, expected| {
            let what = format_args!("`{key}` is not {expected}, so it is kept as a plain property");
            warnings.note(what, &place);
        })
    }

    /// `mistyped` is told each key whose value cannot have its meaning, and what it should be.
    pub fn new(mut properties: Properties, role: Role, mistyped: impl FnMut(&str, &str)) -> Self {
        let mut reader = Reader::new(&properties, mistyped);
        let script = reader.read("level_script", "text", name);
        let class = match role {
            _ if reader.flag("player_start") == Some(true) => Some(PLAYER_START.to_owned()),
            _ if script.is_some() => Some(LEVEL_SCRIPT.to_owned()),
            Role::Plain => reader.read("class", "text", name),
            Role::Camera => reader.read("class", "text", name).or(Some("camera".to_owned())),
            _ => reader.read("class", "text", name).or(Some("light".to_owned())),
        };
        let level = reader.read("level", "a name, or true", |value| match value {
            Value::Bool(own) => Some(own.then(String::new)),
            other => name(other).map(Some),
        });
        let level = level.flatten();
        let range = reader.read("range", "a number of metres above 0, or `full`", |value| {
            if word(value).as_deref() == Some("full") {
                Some(None)
            } else {
                metres(value).map(Some)
            }
        });
        let stands_for = reader.read("stands_in_for", "a list of names", names).unwrap_or_default();
        let traits = Self {
            role,
            key: reader.read("id", "text or a whole number", key),
            tags: reader.read("tags", "text or a list of texts", names).unwrap_or_default(),
            mobile: reader.flag("mobile").unwrap_or(false),
            physics: reader.flag("physics").unwrap_or(false),
            replicates: reader.flag("replicates").unwrap_or(false),
            manager: reader.flag("manager").unwrap_or(false) || script.is_some(),
            always_loaded: reader.flag("always_loaded"),
            keep_together: reader.flag("keep_together"),
            range: range.flatten(),
            full_range: range == Some(None),
            layers: reader.read("layer", "a name or a list of names", names).unwrap_or_default(),
            layer_state: reader.choice("layer_state", &LAYER_STATES),
            load: level.as_ref().and_then(|_| reader.choice("load", &LOADS)),
            links: reader.links(),
            stands_for: stands_for.into_iter().map(Target::Name).collect(),
            volume: reader.volume().map(Box::new),
            collider: reader.collider().map(Box::new),
            class,
            level,
            ..Self::default()
        };
        properties.extend(script.map(|script| ("script".to_owned(), script.into())));
        Self { properties, ..traits }
    }

    /// Whether all that its properties say is for the nodes below it.
    pub(super) fn only_directs(&self) -> bool {
        let directs = |key: &String| PASSED_DOWN.contains(&key.strip_prefix(PREFIX).unwrap_or(key));
        self.properties.keys().all(directs)
    }

    /// Whether its properties have a value for this key.
    pub fn says(&self, key: &str) -> bool {
        Reader::new(&self.properties, |_: &str, _: &str| {}).entry(key).is_some()
    }
}

const LAYER_STATES: [(&str, LayerState); 3] = [
    ("unloaded", LayerState::Unloaded),
    ("loaded", LayerState::Loaded),
    ("active", LayerState::Active),
];
const SHAPES: [(&str, bool); 3] = [("hull", false), ("box", false), ("sphere", true)];
const LOADS: [(&str, Load); 3] =
    [("always", Load::Always), ("range", Load::Range), ("manual", Load::Manual)];

struct Reader<'a, F> {
    properties: &'a Properties,
    has_prefixed: bool,
    mistyped: F,
}

impl<'a, F: FnMut(&str, &str)> Reader<'a, F> {
    fn new(properties: &'a Properties, mistyped: F) -> Self {
        let has_prefixed = properties.keys().any(|key| key.starts_with(PREFIX));
        Self { properties, has_prefixed, mistyped }
    }

    /// An empty text is how an editor leaves a property unset.
    fn entry(&self, key: &str) -> Option<(&'a String, &'a Value)> {
        let prefixed = self.has_prefixed.then(|| format!("{PREFIX}{key}"));
        let prefixed = prefixed.and_then(|key| self.properties.get_key_value(&key));
        prefixed.or_else(|| self.properties.get_key_value(key)).filter(|(_, value)| match value {
            Value::Null => false,
            Value::Text(text) => !text.trim().is_empty(),
            _ => true,
        })
    }

    fn read<T>(
        &mut self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        let (key, value) = self.entry(key)?;
        let converted = convert(value);
        if converted.is_none() {
            (self.mistyped)(key, expected);
        }
        converted
    }

    fn flag(&mut self, key: &str) -> Option<bool> {
        self.read(key, "true or false", flag)
    }

    fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        self.entry(key)?;
        let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
        self.read(key, &format!("one of `{}`", words.join("`, `")), |value| {
            let word = word(value)?;
            choices.iter().find(|(choice, _)| *choice == word).map(|(_, value)| *value)
        })
    }

    /// `references`, and every property that points at an object.
    fn links(&mut self) -> Vec<Link> {
        let listed = self.entry("references").map(|(key, _)| key);
        let named = self.read("references", "a list of names or ids", names);
        let own = listed.zip(named).map(|(key, names)| (key, names, true));
        let pointers = self.properties.iter().filter_map(|(key, value)| {
            let is_free = keys().all(|it| it != key.strip_prefix(PREFIX).unwrap_or(key));
            Some((key, vec![composed(pointee(value, &["Object"])?)], false)).filter(|_| is_free)
        });
        let link = |(key, names, is_list): (&String, Vec<String>, bool)| Link {
            property: Some(key.clone()),
            targets: names.into_iter().map(Target::Name).collect(),
            is_list,
        };
        own.into_iter().chain(pointers).map(link).collect()
    }

    fn collider(&mut self) -> Option<Collider> {
        let expected = "one of `box`, `sphere`, `capsule`, `cylinder`, `hull`, `mesh`, `none`";
        let form = self.read("collision", expected, |value| {
            Some(Form::Fitted(match (flag(value), word(value).as_deref()) {
                (Some(false), _) | (_, Some("none")) => return Some(Form::None),
                (Some(true), _) | (_, Some("mesh" | "trimesh")) => Fit::Mesh,
                (_, Some("hull" | "convex" | "convex_hull")) => Fit::Hull,
                (_, Some("box")) => Fit::Box,
                (_, Some("sphere")) => Fit::Sphere,
                (_, Some("capsule")) => Fit::Capsule,
                (_, Some("cylinder")) => Fit::Cylinder,
                _ => return None,
            }))
        });
        let only = self.flag("collision_only") == Some(true);
        let form = form.or(only.then_some(Form::Fitted(Fit::Mesh)))?;
        Some(Collider { form, only, is_trigger: self.flag("trigger") == Some(true) })
    }

    fn volume(&mut self) -> Option<Volume> {
        let levels =
            self.read("volume", "the names of levels, or true", |value| match value {
                Value::Bool(own) => Some(own.then(Vec::new)),
                // The loudness of a sound, most likely.
                Value::Int(_) | Value::Float(_) => Some(None),
                other => names(other).map(Some),
            })??;
        Some(Volume {
            points: Vec::new(),
            levels,
            is_sphere: self.choice("volume_shape", &SHAPES) == Some(true),
            preloads: self.choice("target", &[("visible", false), ("loaded", true)]) == Some(true),
            blocking: self.flag("blocking") == Some(true),
            disabled: self.flag("enabled") == Some(false),
        })
    }
}

/// The key that `written` seems meant to be, if it is none.
fn misspelt(written: &str) -> Option<String> {
    let (prefix, own) = written.strip_prefix(PREFIX).map_or(("", written), |own| (PREFIX, own));
    if keys().any(|key| key == own) || own.len() > 24 {
        return None;
    }
    let letters = |key: &str| key.replace(['_', '-', ' '], "").to_lowercase();
    let own = letters(super::unnumbered(own));
    let is_near = |key: &&str| {
        key.bytes().next() == own.bytes().next()
            && strsim::osa_distance(&letters(key), &own) <= (key.len() / 5).min(2)
    };
    let synonym = SYNONYMS.iter().find(|(word, _)| *word == own).map(|(_, key)| *key);
    let meant = synonym.or_else(|| keys().find(is_near))?;
    (!WORDS.contains(&own.as_str())).then(|| format!("{prefix}{meant}"))
}

/// The name in what Blender writes for a property that points at one of its data-blocks.
fn pointee<'a>(value: &'a Value, types: &[&str]) -> Option<&'a str> {
    let Value::Map(map) = value else { return None };
    let field = |key| map.get(key)?.as_ref().as_str();
    field("name").filter(|_| map.len() == 2 && field("type").is_some_and(|it| types.contains(&it)))
}

fn name(value: &Value) -> Option<String> {
    let text = value.as_ref().as_str().or_else(|| pointee(value, &["Object", "Collection"]))?;
    Some(composed(text.trim()))
}

/// Text with commas or semicolons is a list, and so is a list that was typed into a text field.
fn names(value: &Value) -> Option<Vec<String>> {
    let mut names: Vec<String> = match value {
        Value::List(items) => items.iter().map(|it| name(it).or(key(it))).collect::<Option<_>>()?,
        Value::Text(text) => {
            let typed = text.trim().strip_prefix('[').and_then(|text| text.strip_suffix(']'));
            let quotes: &[char] = if typed.is_some() { &['"', '\''] } else { &[] };
            let items = typed.unwrap_or(text).split([',', ';']);
            items.map(|item| composed(item.trim().trim_matches(quotes))).collect()
        }
        other => vec![name(other).or(key(other))?],
    };
    names.retain(|name| !name.is_empty());
    Some(names)
}

fn key(value: &Value) -> Option<String> {
    match value {
        Value::Int(whole) => Some(whole.to_string()),
        Value::Float(number) if number.fract() == 0.0 => Some(number.to_string()),
        other => other.as_ref().as_str().map(composed),
    }
}

fn word(value: &Value) -> Option<String> {
    Some(key(value)?.trim().to_ascii_lowercase())
}

/// Some editors have only numbers or text for custom properties.
fn flag(value: &Value) -> Option<bool> {
    match value {
        Value::Bool(flag) => Some(*flag),
        other => match word(other)?.as_str() {
            "1" | "true" | "yes" | "on" => Some(true),
            "0" | "false" | "no" | "off" => Some(false),
            _ => None,
        },
    }
}

fn metres(value: &Value) -> Option<f64> {
    let typed = || word(value)?.trim_end_matches('m').trim_end().parse().ok();
    value.as_ref().as_f64().or_else(typed).filter(|metres| metres.is_finite() && *metres > 0.0)
}

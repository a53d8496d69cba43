//! Values as a listing has them. Floats are written so that they read back exactly.

use std::fmt::{Debug, Display};

use farfield::{Aabb, Rule, Settings, Transform, ValueRef};
use xxhash_rust::xxh3::xxh3_64;

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", "))
}

pub fn numbers<T: Debug>(items: impl IntoIterator<Item = T>) -> String {
    format!("{:?}", Vec::from_iter(items))
}

/// The names of those that are set.
pub fn flags<const N: usize>(flags: [(&str, bool); N]) -> String {
    list(flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0))
}

pub fn or_none(text: Option<impl Display>) -> String {
    text.map_or("none".into(), |text| text.to_string())
}

pub fn data(bytes: &[u8]) -> String {
    if bytes.len() > 32 {
        return format!("<{} bytes, XXH3 {:016x}>", bytes.len(), xxh3_64(bytes));
    }
    format!("<{}>", String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))))
}

pub fn bounds(bounds: Option<Aabb>) -> String {
    or_none(bounds.map(|it| format!("{:?} to {:?}", it.min(), it.max())))
}

pub fn transform(transform: Transform) -> String {
    // Adding zero turns -0, which a product may give, into 0.
    let [x, y, z, at] = transform.cols().map(|column| column.map(|number| number + 0.0));
    if [x, y, z] == Transform::IDENTITY.cols()[..3] {
        return format!("{at:?}");
    }
    format!("{at:?} with axes {:?}", [x, y, z])
}

fn value(it: ValueRef<'_>) -> String {
    match it {
        ValueRef::Null => "null".into(),
        ValueRef::Bool(flag) => flag.to_string(),
        ValueRef::Int(number) => number.to_string(),
        ValueRef::Float(number) => format!("{number:?}"),
        ValueRef::Text(text) => format!("\"{text}\""),
        ValueRef::Bytes(bytes) => data(bytes),
        ValueRef::Actor(id) => format!("#{id}"),
        ValueRef::List(items) => list(items.iter().map(value)),
        ValueRef::Map(map) => properties(map.iter()),
        other => panic!("no pinned file has {other:?}"),
    }
}

pub fn properties<'a>(all: impl IntoIterator<Item = (&'a str, ValueRef<'a>)>) -> String {
    let mut all = Vec::from_iter(all.into_iter().map(|(key, it)| format!("{key}: {}", value(it))));
    all.sort();
    format!("{{{}}}", all.join(", "))
}

pub fn rule(rule: &Rule) -> String {
    let flags = flags([
        ("always", rule.is_always()),
        ("manual", rule.is_manual()),
        ("ignores height", rule.ignores_height()),
        ("blocks", rule.blocks()),
    ]);
    let (range, layers) = (or_none(rule.range()), list(rule.layers().iter().map(|it| it.index())));
    format!("rule {flags} range {range} priority {} layers {layers}", rule.priority())
}

pub fn settings(settings: &Settings) -> String {
    format!(
        "gravity {:?} kill height {} unit {} mode {} range {}",
        settings.gravity(),
        or_none(settings.kill_height()),
        settings.metres_per_unit(),
        or_none(settings.game_mode()),
        settings.default_range(),
    )
}

/// One line for an actor as it was built or as it is in play, so that the two can be compared.
macro_rules! actor_line {
    ($actor:expr, $level:expr, $parent:expr, $assets:expr) => {{
        use $crate::pinned::text::*;
        let actor = $actor;
        let flags = flags([
            ("mobile", actor.is_mobile()),
            ("physics", actor.has_physics()),
            ("replicates", actor.replicates()),
            ("manager", actor.is_manager()),
        ]);
        format!(
            "actor {}: {} #{} class \"{}\" {flags} parent {} at {} bounds {} assets {} tags {} {}",
            $level,
            actor.name(),
            actor.id(),
            actor.class(),
            or_none($parent),
            transform(actor.transform()),
            bounds(actor.bounds()),
            list($assets),
            list(actor.tags()),
            properties(actor.properties()),
        )
    }};
}
pub(super) use actor_line;

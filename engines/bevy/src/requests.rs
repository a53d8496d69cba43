//! Levels that are asked for by name, and data layers.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use farfield::{Error, LayerState, LevelId, LevelRequest};

use crate::streaming::Streaming;

/// Asks for a level for as long as this component exists, whatever the viewers do. Any number may
/// ask for the same one. It waits for a map to open. If that lacks the level, it is an error once,
/// and waits for the level to be added.
#[derive(Component, Reflect, Clone, Debug, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, PartialEq, no_auto_register)]
#[must_use]
pub struct RequestedLevel {
    name: String,
    terms: Terms,
}

#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(no_auto_register)]
struct Terms {
    visible: bool,
    blocking: bool,
}

impl RequestedLevel {
    /// Loads it and spawns its actors. The name ignores case, and may leave out folders.
    pub fn visible(name: impl Into<String>) -> Self {
        Self { name: name.into(), terms: Terms { visible: true, blocking: false } }
    }

    /// Only loads it.
    pub fn hidden(name: impl Into<String>) -> Self {
        Self { name: name.into(), terms: Terms::default() }
    }

    /// Until it is there, the status is [`Loading`](crate::Status::Loading).
    pub fn blocking(mut self, blocking: bool) -> Self {
        self.terms.blocking = blocking;
        self
    }

    /// The level's name, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }
}

#[derive(Default)]
pub(crate) struct Requests {
    /// The names that the current world lacks, which have been reported.
    missing: BTreeSet<String>,
    /// What it has been asked for.
    levels: BTreeMap<LevelId, Terms>,
    /// Layers that were set before there was a map.
    layers: BTreeMap<String, LayerState>,
}

impl Requests {
    pub(crate) fn start_over(&mut self) {
        (self.missing, self.levels) = Default::default();
    }
}

impl Streaming {
    /// Switches a [data layer](farfield::WorldState::set_layer). While there is no map, or another
    /// archive is to be opened, it waits for the next map, and any error comes as a message.
    pub fn set_layer(&mut self, name: &str, state: LayerState) -> Result<(), Error> {
        if self.has_map() && self.opening.is_open() {
            return (**self).set_layer(name, state);
        }
        self.requests.layers.insert(name.into(), state);
        Ok(())
    }
}

pub(crate) fn sync(streaming: ResMut<Streaming>, asked: Query<&RequestedLevel>) -> Vec<Error> {
    let (streaming, mut errors) = (streaming.into_inner(), Vec::new());
    if !streaming.has_map() || !streaming.opening.is_open() {
        return errors;
    }
    while let Some((name, state)) = streaming.requests.layers.pop_first() {
        errors.extend(streaming.set_layer(&name, state).err());
    }

    // Play, a restore and a reload all add levels, so names are looked up afresh.
    let reported = std::mem::take(&mut streaming.requests.missing);
    let mut wanted = BTreeMap::<_, Terms>::new();
    for request in &asked {
        match streaming.level(&request.name) {
            Ok(level) => {
                let terms = wanted.entry(level).or_default();
                terms.visible |= request.terms.visible;
                terms.blocking |= request.terms.blocking;
            }
            Err(error) => {
                let is_first = streaming.requests.missing.insert(request.name.clone());
                errors.extend((is_first && !reported.contains(&request.name)).then_some(error));
            }
        }
    }
    let before = std::mem::take(&mut streaming.requests.levels);
    let withdrawn = before.keys().filter(|level| !wanted.contains_key(level));
    let new = wanted.keys().filter(|level| before.get(level) != wanted.get(level));
    for level in withdrawn.chain(new) {
        let Some(name) = streaming.level_name(*level).map(str::to_owned) else { continue };
        let Some(terms) = wanted.get(level) else {
            // The level may have been removed.
            _ = streaming.unload_level(&name);
            continue;
        };
        let request = if terms.visible { LevelRequest::visible() } else { LevelRequest::hidden() };
        let request = request.blocking(terms.blocking);
        errors.extend(streaming.load_level(&name, request).err());
    }
    streaming.requests.levels = wanted;
    errors
}

//! A level that is added in play, as game code describes it and as a save keeps it.

use std::sync::Arc;

use farfield_streaming::{Aabb, Rule};

use super::{ActorId, Transform};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum AddedContent {
    Instance { source: String, transform: Transform },
    Generated { generator: String, bounds: Aabb },
}

/// A level to [add](crate::WorldState::add_level) to a running world. It streams by distance unless given
/// another rule.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct AddedLevel {
    pub(crate) name: Arc<str>,
    pub(crate) content: AddedContent,
    pub(crate) rule: Rule,
}

impl AddedLevel {
    /// A copy of `source`, a template of the archive or a level of the map, moved by `transform`.
    /// Its actors have ids of their own, given by [`ActorId::in_instance`], and their references
    /// to each other follow.
    pub fn instance(name: &str, source: &str, transform: Transform) -> Self {
        let content = AddedContent::Instance { source: source.into(), transform };
        Self { name: name.into(), content, rule: Rule::distance() }
    }

    /// A level that the [generator](crate::WorldState::set_generator) of that name fills.
    pub fn generated(name: &str, generator: &str, bounds: Aabb) -> Self {
        let content = AddedContent::Generated { generator: generator.into(), bounds };
        Self { name: name.into(), content, rule: Rule::distance() }
    }

    /// When it is wanted.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.rule = rule;
        self
    }
}

impl ActorId {
    /// The id that this cooked actor has in the [instance](AddedLevel::instance) of that name.
    #[must_use]
    pub fn in_instance(self, instance: &str) -> Self {
        self.distinguished(instance.as_bytes())
    }
}

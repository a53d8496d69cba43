//! Where a node asks to be. What a node does not say, it takes from its parent.

use super::{Load, Placed, Traits};
use crate::text::folded;

pub(crate) const PERSISTENT: &str = "persistent";

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Home {
    /// It outranks `level`.
    pub always: bool,
    pub level: Option<Level>,
    /// Folded and sorted, each once.
    pub layers: Vec<String>,
    pub range: Option<f64>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Level {
    pub name: String,
    /// The plan has it already, with a rule and layers that no node can change.
    pub is_given: bool,
    pub load: Option<Load>,
}

impl Level {
    pub fn given(name: &str) -> Self {
        Self { name: name.to_owned(), is_given: true, load: None }
    }

    pub(super) fn authored(name: String, placed: &Placed) -> Self {
        Self { is_given: placed.is_given(&name), name, load: None }
    }

    pub fn is(&self, other: &Self) -> bool {
        folded(&self.name) == folded(&other.name)
    }
}

impl Home {
    pub fn level(&self) -> Option<&Level> {
        self.level.as_ref().filter(|_| !self.always)
    }

    /// Whether it is there for as long as the world is.
    pub fn is_permanent(&self) -> bool {
        self.layers.is_empty()
            && self.level().map_or(self.always, |level| {
                level.load == Some(Load::Always) || folded(&level.name) == PERSISTENT
            })
    }

    /// The home of a child with these traits, if it is another. `level` is the one that they name.
    pub(super) fn restated(&self, traits: &Traits, level: Option<Level>) -> Option<Self> {
        let stands_in = !traits.stands_for.is_empty();
        let says_nothing = traits.always_loaded.is_none() && traits.range.is_none() && !stands_in;
        if says_nothing && level.is_none() && traits.layers.is_empty() {
            return None;
        }
        let mut home = self.clone();
        let names_level = level.is_some();
        if let Some(level) = level {
            let always = (traits.always_loaded == Some(true)).then_some(Load::Always);
            home.level = Some(Level { load: always.or(traits.load), ..level });
            home.always = false;
        } else {
            home.always = traits.always_loaded.unwrap_or(home.always);
        }
        if !traits.layers.is_empty() {
            home.layers = traits.layers.iter().map(|layer| folded(layer)).collect();
            home.layers.sort_unstable();
            home.layers.dedup();
        }
        if !home.layers.is_empty()
            && let Some(left) = home.level.take_if(|level| level.is_given)
        {
            home.always |= folded(&left.name) == PERSISTENT;
        }
        if names_level || home.level.is_none() {
            home.range = traits.range.or(home.range);
        }
        if stands_in {
            (home.level, home.range) = (None, traits.range);
        }
        Some(home).filter(|home| home != self)
    }
}

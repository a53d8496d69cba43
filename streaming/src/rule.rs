//! When a level asks to be loaded.

use std::hash::{Hash, Hasher};

use crate::error::check_amount;
use crate::{Error, LayerId};

/// When a level is wanted. Volumes and requests can ask for a level under any rule.
///
/// Levels with equal rules share one copy of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    when: When,
    ignores_height: bool,
    blocks: bool,
    priority: i16,
    /// Sorted, each once.
    layers: Vec<LayerId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum When {
    Always,
    DefaultRange,
    Within(Metres),
    Manual,
}

/// Compared by its bits, so that a rule can be a key.
#[derive(Clone, Copy, Debug)]
struct Metres(f64);

impl PartialEq for Metres {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Metres {}

impl Hash for Metres {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl Default for Rule {
    fn default() -> Self {
        Self::distance()
    }
}

impl Rule {
    const fn new(when: When) -> Self {
        Self { when, ignores_height: false, blocks: false, priority: 0, layers: Vec::new() }
    }

    /// Wanted for as long as the level exists.
    pub const fn always() -> Self {
        Self::new(When::Always)
    }

    /// Wanted while a viewer is within the default range of the level's bounds.
    pub const fn distance() -> Self {
        Self::new(When::DefaultRange)
    }

    /// Wanted while a viewer is within `range` metres of the level's bounds.
    pub const fn within(range: f64) -> Self {
        Self::new(When::Within(Metres(range)))
    }

    /// Wanted only through volumes and requests.
    pub const fn manual() -> Self {
        Self::new(When::Manual)
    }

    /// Measures distance on the ground plane (X and Z) alone.
    #[must_use]
    pub fn with_ignore_height(mut self, ignore: bool) -> Self {
        self.ignores_height = ignore;
        self
    }

    /// Sets the level's priority. Higher is sooner; the default is zero.
    #[must_use]
    pub fn with_priority(mut self, priority: i16) -> Self {
        self.priority = priority;
        self
    }

    /// Says that play should wait for the level whenever it is needed.
    #[must_use]
    pub fn with_blocking(mut self, blocking: bool) -> Self {
        self.blocks = blocking;
        self
    }

    /// Puts the level in one more data layer. The most active of its layers caps its target.
    #[must_use]
    pub fn with_layer(mut self, layer: LayerId) -> Self {
        if let Err(at) = self.layers.binary_search(&layer) {
            self.layers.insert(at, layer);
        }
        self
    }

    /// The same rule, in no data layer.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    #[must_use]
    pub fn without_layers(&self) -> Self {
        Self { layers: Vec::new(), ..*self }
    }

    /// Whether this is [`Rule::always`].
    pub fn is_always(&self) -> bool {
        self.when == When::Always
    }

    /// Whether this is [`Rule::manual`].
    pub fn is_manual(&self) -> bool {
        self.when == When::Manual
    }

    /// The range given to [`Rule::within`]; `None` for every other rule.
    pub fn range(&self) -> Option<f64> {
        match self.when {
            When::Within(range) => Some(range.0),
            _ => None,
        }
    }

    pub(crate) fn is_ranged(&self) -> bool {
        !self.is_always() && !self.is_manual()
    }

    /// Whether distance is measured on the ground plane alone.
    pub fn ignores_height(&self) -> bool {
        self.ignores_height
    }

    /// The level's priority.
    pub fn priority(&self) -> i16 {
        self.priority
    }

    /// Whether play should wait for the level.
    pub fn blocks(&self) -> bool {
        self.blocks
    }

    /// The level's data layers, in order, each once.
    pub fn layers(&self) -> &[LayerId] {
        &self.layers
    }

    /// Refuses a range that is NaN, infinite or negative, as adding a level would.
    pub fn check(&self) -> Result<(), Error> {
        self.range().map_or(Ok(()), |range| check_amount("a level's range", range))
    }
}

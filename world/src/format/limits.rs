use super::FormatError;

/// The largest maps and levels that are read or written. Each is checked before memory is
/// allocated. Raise them alike for the writer and for the runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct WorldLimits {
    levels: u32,
    actors: u32,
    depth: u32,
}

impl Default for WorldLimits {
    fn default() -> Self {
        Self { levels: 4_000_000, actors: 4_000_000, depth: 10_000 }
    }
}

impl WorldLimits {
    /// Bounded only by the format.
    pub(crate) const NONE: Self = Self { levels: u32::MAX, actors: u32::MAX, depth: u32::MAX };

    /// The most levels in a map. The default is 4 million.
    pub fn max_levels(mut self, levels: u32) -> Self {
        self.levels = levels;
        self
    }

    /// The most actors in a level. The default is 4 million.
    pub fn max_actors(mut self, actors: u32) -> Self {
        self.actors = actors;
        self
    }

    /// The most actors on a path from a root to a leaf. The default is 10,000.
    pub fn max_depth(mut self, depth: u32) -> Self {
        self.depth = depth;
        self
    }

    pub(crate) fn check_levels(&self, levels: usize) -> Result<(), FormatError> {
        within(levels, self.levels, "levels in a map", "max_levels")
    }

    pub(crate) fn check_actors(&self, actors: usize) -> Result<(), FormatError> {
        within(actors, self.actors, "actors in a level", "max_actors")
    }

    pub(crate) fn check_depth(&self, depth: usize) -> Result<(), FormatError> {
        within(depth, self.depth, "actors deep in a tree", "max_depth")
    }
}

#[inline]
fn within(found: usize, limit: u32, what: &str, setting: &str) -> Result<(), FormatError> {
    if found <= limit as usize {
        return Ok(());
    }
    Err(FormatError::new(format!(
        "{found} {what} is over the limit of {limit}; raise WorldLimits::{setting}"
    )))
}

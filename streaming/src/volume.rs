//! A region that asks for levels while a viewer is in it.

use crate::{LevelId, Shape, Target};

/// A region that asks for its levels while a viewer is inside, and for a cool-down afterwards.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    shape: Shape,
    target: Target,
    blocks: bool,
    pub(crate) enabled: bool,
    pub(crate) levels: Vec<LevelId>,
}

impl Volume {
    /// An enabled volume that makes its levels visible, and does not block. It serves none yet.
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            target: Target::LoadedVisible,
            blocks: false,
            enabled: true,
            levels: Vec::new(),
        }
    }

    /// Sets what it asks for: `LoadedVisible` or `LoadedNotVisible`.
    #[must_use]
    pub fn with_target(mut self, target: Target) -> Self {
        self.target = target;
        self
    }

    /// Says that play should wait for its levels while a viewer is inside.
    #[must_use]
    pub fn with_blocking(mut self, blocking: bool) -> Self {
        self.blocks = blocking;
        self
    }

    /// Switches it on or off.
    #[must_use]
    pub fn with_enabled(mut self, enabled: bool) -> Self {
        self.enabled = enabled;
        self
    }

    /// Adds a level to those it asks for.
    #[must_use]
    pub fn with_level(mut self, level: LevelId) -> Self {
        self.levels.push(level);
        self
    }

    /// The same volume, serving no level.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    #[must_use]
    pub fn without_levels(&self) -> Self {
        Self { shape: self.shape.clone(), levels: Vec::new(), ..*self }
    }

    /// The region.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The target that it asks for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether play should wait for its levels.
    pub fn blocks(&self) -> bool {
        self.blocks
    }

    /// Whether it is switched on.
    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// The levels that it asks for.
    pub fn levels(&self) -> &[LevelId] {
        &self.levels
    }
}

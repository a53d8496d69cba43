//! What a streamer says about a level.

use crate::{LevelId, ViewerId, VolumeId};

/// The state that a level should be brought to. Later ones are higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Target {
    /// The level was removed. This overrides every rule.
    UnloadedAndRemoved,
    /// Nothing asks for the level.
    Unloaded,
    /// In memory, but hidden.
    LoadedNotVisible,
    /// In memory and shown.
    LoadedVisible,
}

/// What game code [asks](crate::Streamer::request) of a level. A bare [`Target`] is one that does
/// not block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Request {
    pub(crate) target: Target,
    pub(crate) blocking: bool,
}

impl Request {
    /// Asks for `target`, while play goes on.
    pub fn new(target: Target) -> Self {
        Self { target, blocking: false }
    }

    /// Says that play should wait for the level.
    pub fn blocking(self, blocking: bool) -> Self {
        Self { blocking, ..self }
    }
}

impl From<Target> for Request {
    fn from(target: Target) -> Self {
        Self::new(target)
    }
}

/// How far the levels of a data layer may go. Later ones are more active.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LayerState {
    /// They stay unloaded.
    Unloaded,
    /// They may load, but stay hidden.
    Loaded,
    /// They follow their rules.
    #[default]
    Active,
}

impl LayerState {
    pub(crate) fn cap(self) -> Target {
        match self {
            Self::Unloaded => Target::Unloaded,
            Self::Loaded => Target::LoadedNotVisible,
            Self::Active => Target::LoadedVisible,
        }
    }
}

/// A level whose target changed in a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetChange {
    pub(crate) level: LevelId,
    pub(crate) target: Target,
}

impl TargetChange {
    /// The level.
    pub fn level(&self) -> LevelId {
        self.level
    }

    /// Its new target.
    pub fn target(&self) -> Target {
        self.target
    }
}

/// A level that entered or left one viewer's interest in a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InterestChange {
    pub(crate) viewer: ViewerId,
    pub(crate) level: LevelId,
    pub(crate) entered: bool,
}

impl InterestChange {
    /// The viewer. If the level left, the viewer may have been removed.
    pub fn viewer(&self) -> ViewerId {
        self.viewer
    }

    /// The level.
    pub fn level(&self) -> LevelId {
        self.level
    }

    /// Whether the level entered; otherwise it left.
    pub fn entered(&self) -> bool {
        self.entered
    }
}

/// One way in which one viewer asks for a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Asker {
    pub(crate) viewer: ViewerId,
    pub(crate) volume: Option<VolumeId>,
    pub(crate) target: Target,
    pub(crate) ahead: bool,
}

impl Asker {
    /// The viewer.
    pub fn viewer(&self) -> ViewerId {
        self.viewer
    }

    /// The volume through which it asks; `None` if it asks by distance.
    pub fn volume(&self) -> Option<VolumeId> {
        self.volume
    }

    /// What it asks for, before data layers cap that.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether the level is in range only of where the viewer is heading.
    pub fn is_ahead(&self) -> bool {
        self.ahead
    }
}

/// How soon a level is needed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Urgency {
    pub(crate) seconds: f32,
    pub(crate) resting_seconds: f32,
    pub(crate) priority: i16,
    pub(crate) essential: bool,
}

impl Urgency {
    /// The time until a viewer could reach the level, weighted by that viewer's priority and view
    /// direction. It is zero for an always-loaded or requested level, and never negative or NaN.
    pub fn seconds(&self) -> f32 {
        self.seconds
    }

    /// The same, as if every viewer stood still and faced nowhere. Turning on the spot does not
    /// change it, so it suits choosing what to keep.
    pub fn resting_seconds(&self) -> f32 {
        self.resting_seconds
    }

    /// The priority of the level's rule. Higher is sooner.
    pub fn priority(&self) -> i16 {
        self.priority
    }

    /// Whether the level is within the inner radius of a viewer.
    pub fn is_essential(&self) -> bool {
        self.essential
    }
}

//! The eight states of a level, and the one table that moves it among them.

use std::fmt;

use farfield_streaming::Target;

/// How far a level has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LevelState {
    /// Taken out of the world for good.
    Removed,
    /// Not in memory, except perhaps as garbage.
    Unloaded,
    /// Waiting for memory, being read, or having its assets uploaded.
    Loading,
    /// It could not be loaded. It is tried again when it is next wanted, when
    /// [told to](crate::WorldState::retry_failed), and after a while if the cause may pass.
    FailedToLoad,
    /// Its assets are with the engine, and none of its actors is.
    LoadedNotVisible,
    /// Its actors are being spawned.
    MakingVisible,
    /// All its actors are spawned.
    LoadedVisible,
    /// Its actors are being despawned.
    MakingInvisible,
}

impl LevelState {
    /// Whether its assets are with the engine.
    pub fn is_loaded(self) -> bool {
        self >= Self::LoadedNotVisible
    }

    /// Whether it is visible or on its way there.
    pub(crate) fn is_shown(self) -> bool {
        matches!(self, Self::MakingVisible | Self::LoadedVisible)
    }
}

impl fmt::Display for LevelState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// How it stands with a level's packages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Absent,
    Ready,
    Failed,
    /// The memory cap wants it back.
    Evicted,
}

/// How many of a level's actors the engine has. For a level with none, both are true.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spawned {
    pub(crate) all: bool,
    pub(crate) none: bool,
}

/// The state that follows, or `None` if the level is at its target or waits for something.
pub(crate) fn next_state(
    state: LevelState,
    target: Target,
    content: Content,
    spawned: Spawned,
) -> Option<LevelState> {
    use LevelState::*;

    let load = target >= Target::LoadedNotVisible;
    let keep = load && content != Content::Evicted;
    let show = keep && target == Target::LoadedVisible;
    Some(match state {
        Unloaded if target == Target::UnloadedAndRemoved => Removed,
        Unloaded if load => Loading,

        Loading if !keep => Unloaded,
        Loading if content == Content::Failed => FailedToLoad,
        Loading if content == Content::Ready => LoadedNotVisible,

        FailedToLoad if !load || content != Content::Failed => Unloaded,

        LoadedNotVisible if !keep => Unloaded,
        LoadedNotVisible if show => MakingVisible,

        MakingVisible if !show => MakingInvisible,
        MakingVisible if spawned.all => LoadedVisible,

        LoadedVisible if !show => MakingInvisible,

        MakingInvisible if show => MakingVisible,
        MakingInvisible if spawned.none => LoadedNotVisible,

        _ => return None,
    })
}

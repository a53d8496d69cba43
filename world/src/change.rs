//! What the change stream carries.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use farfield_loader::{Bytes, Kind};
use farfield_streaming::{LevelId, ViewerId};

use crate::actors::Actors;
use crate::data::ActorId;
use crate::error::Error;
use crate::handle::{AssetHandle, WorldId};
use crate::io::{Exclusive, boxed};
use crate::states::LevelState;

/// One thing for the engine to do or to know. It owns its data, so the frame stays free for the
/// engine to call back into, and it may be sent to another thread.
///
/// The stream promises that:
/// 1. an asset is uploaded before the first actor that uses it and released after the last, and
///    never twice in a row. It comes after the assets that it depends on, and leaves before them;
/// 2. an actor's spawns and despawns alternate. Parents spawn first and despawn last;
/// 3. a level is announced visible only when all its actors are spawned;
/// 4. the most urgent work comes first, and removal is never starved;
/// 5. a frame overruns its budget by one batch at most, and always makes progress;
/// 6. closing despawns all that was spawned, and releases all that was uploaded.
///
/// A [reload](crate::Runtime::reload) keeps them all. To it, each [version](Asset::version) of an
/// asset is an asset of its own.
#[derive(Debug)]
#[non_exhaustive]
pub enum Change {
    /// Make the engine's copy of an asset.
    Upload(Upload),
    /// Create these actors, in order.
    Spawn(Actors),
    /// Remove these actors, in order. Their handles can be written to until the next frame.
    Despawn(Actors),
    /// Free the engine's copy of an asset. A deferred upload is released even if it failed or has
    /// not finished.
    Release(Asset),
    /// Game code changed these actors' [transforms](crate::Actor::was_moved) or properties.
    Update(Actors),
    /// This actor has a new parent, or none, and a transform relative to that.
    Reparent(Actors),
    /// These actors now belong to another level. Nothing else about them has changed.
    Transfer(Actors),
    /// The ground around these actors is there: start simulating them.
    Activate(Actors),
    /// Stop simulating these actors: the ground around them is about to go, or they have moved
    /// where it has not arrived. One that is destroyed is despawned without this.
    Deactivate(Actors),
    /// A level is in a new state.
    Level(LevelChange),
    /// A level entered or left one viewer's range. See
    /// [`track_interest`](crate::WorldState::track_interest).
    Interest(Interest),
    /// Move every root actor of the world: from here on, it has a new origin.
    OriginShift(OriginShift),
    /// Something that game code or a log may want to know.
    Notice(WorldId, Notice),
}

/// An asset that the engine has been given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Asset {
    handle: AssetHandle,
    name: Arc<str>,
    kind: Kind,
    version: u64,
}

impl Asset {
    pub(crate) fn new(handle: AssetHandle, name: Arc<str>, kind: Kind, version: u64) -> Self {
        Self { handle, name, kind, version }
    }

    /// What to key the engine's copy by.
    pub fn handle(&self) -> AssetHandle {
        self.handle
    }

    /// The name of its package, by which other assets refer to it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The kind of its package.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// A hash of its content and of that of all that it depends on. Around a
    /// [reload](crate::Runtime::reload), the engine has several versions of one name.
    pub fn version(&self) -> u64 {
        self.version
    }
}

pub(crate) enum Payload {
    Bytes(Bytes),
    Prepared(Exclusive<Box<dyn Any + Send>>),
}

/// What is left in place of a prepared value.
struct Taken;

/// An asset with its content. farfield keeps no copy, and does not read it again while the engine
/// has it. The upload counts as done once the next change is taken, unless it is
/// [deferred](crate::Runtime::defer).
pub struct Upload {
    asset: Asset,
    dependencies: Vec<Asset>,
    decoded_bytes: u64,
    payload: Payload,
}

impl Upload {
    pub(crate) fn new(
        asset: Asset,
        mut dependencies: Vec<Asset>,
        decoded_bytes: u64,
        payload: Payload,
    ) -> Self {
        dependencies.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Self { asset, dependencies, decoded_bytes, payload }
    }

    /// Which asset it is.
    pub fn asset(&self) -> &Asset {
        &self.asset
    }

    /// The assets that it needs directly, in order of name, without those of kinds that are not
    /// loaded. They were uploaded before it, and are released after it.
    pub fn dependencies(&self) -> &[Asset] {
        &self.dependencies
    }

    /// The one of its [dependencies](Self::dependencies) that its content calls `name`.
    pub fn dependency(&self, name: &str) -> Option<&Asset> {
        let at = self.dependencies.binary_search_by(|other| other.name().cmp(name)).ok()?;
        Some(&self.dependencies[at])
    }

    /// The size of its package. The engine's copy is taken to be about as large, unless
    /// [corrected](crate::Runtime::set_asset_bytes).
    pub fn decoded_bytes(&self) -> u64 {
        self.decoded_bytes
    }

    /// Its bytes, unless its kind has a preparer. Cloning them keeps them, with no copy.
    pub fn bytes(&self) -> Option<&Bytes> {
        if let Payload::Bytes(bytes) = &self.payload { Some(bytes) } else { None }
    }

    /// Takes what its kind's [preparer](crate::RuntimeBuilder::preparer) made, if that is a `T`.
    pub fn take_prepared<T: 'static>(&mut self) -> Option<T> {
        let Payload::Prepared(value) = &mut self.payload else { return None };
        let value = Some(value.get_mut()).filter(|value| value.is::<T>())?;
        std::mem::replace(value, boxed(Taken)).downcast().ok().map(|value| *value)
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upload").field("asset", &self.asset).finish_non_exhaustive()
    }
}

/// One step of a level through its states.
#[derive(Clone, Debug)]
pub struct LevelChange {
    pub(crate) world: WorldId,
    pub(crate) level: LevelId,
    pub(crate) name: Arc<str>,
    pub(crate) state: LevelState,
    pub(crate) error: Option<Error>,
}

impl LevelChange {
    /// The level's world.
    pub fn world(&self) -> WorldId {
        self.world
    }

    /// The level.
    pub fn level(&self) -> LevelId {
        self.level
    }

    /// The level's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The state that it has entered.
    pub fn state(&self) -> LevelState {
        self.state
    }

    /// Why it failed, if that state is [`LevelState::FailedToLoad`].
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}

/// A level entering or leaving one viewer's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interest {
    pub(crate) world: WorldId,
    pub(crate) viewer: ViewerId,
    pub(crate) level: LevelId,
    pub(crate) entered: bool,
}

impl Interest {
    /// The viewer's world.
    pub fn world(&self) -> WorldId {
        self.world
    }

    /// The viewer, which may since have been removed.
    pub fn viewer(&self) -> ViewerId {
        self.viewer
    }

    /// The level.
    pub fn level(&self) -> LevelId {
        self.level
    }

    /// True if it entered, false if it left.
    pub fn entered(&self) -> bool {
        self.entered
    }
}

/// A new origin for the engine's single-precision coordinates. World positions do not change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OriginShift {
    pub(crate) world: WorldId,
    pub(crate) from: [f64; 3],
    pub(crate) to: [f64; 3],
}

impl OriginShift {
    /// The world.
    pub fn world(&self) -> WorldId {
        self.world
    }

    /// The world position that is the engine's zero from here on.
    pub fn origin(&self) -> [f64; 3] {
        self.to
    }

    /// What to add to the engine's position of every root actor, and of the camera.
    pub fn offset(&self) -> [f64; 3] {
        std::array::from_fn(|axis| self.from[axis] - self.to[axis])
    }
}

/// News of a world that asks nothing of the engine. `Display` gives a line for a log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// The map has levels that stream, but there is no viewer, so none of them will.
    NoViewers,
    /// A wanted level does not fit under the memory cap.
    #[non_exhaustive]
    DoesNotFit {
        /// The level.
        level: LevelId,
        /// Its name.
        name: Arc<str>,
        /// How much higher the cap would have to be for all that is wanted to fit.
        shortfall_bytes: u64,
        /// The level lies within a viewer's inner radius, which is therefore refused.
        within_inner_radius: bool,
    },
    /// Streaming has fallen behind. See [`WhenBehind`](crate::WhenBehind).
    #[non_exhaustive]
    FellBehind {
        /// The first level found late.
        level: LevelId,
        /// Its name.
        name: Arc<str>,
    },
    /// An actor was moved to below the kill height. It is up to game code what that means.
    #[non_exhaustive]
    FellOut {
        /// The actor.
        actor: ActorId,
        /// Its name.
        name: Arc<str>,
    },
    /// An actor cannot spawn, as an asset of it failed or does not fit, or its id is in use. Its
    /// level goes on without it.
    #[non_exhaustive]
    ActorFailed {
        /// The actor.
        actor: ActorId,
        /// Why.
        error: Error,
    },
    /// A level that was added at run time has loaded without these actors, which play had
    /// changed. The changes are kept, and applied to no other.
    #[non_exhaustive]
    Orphans {
        /// The level.
        level: LevelId,
        /// Its name.
        name: Arc<str>,
        /// The actors, in order of id.
        actors: Vec<ActorId>,
    },
    /// A [reload](crate::Runtime::reload) has ended, and the engine has all that it changed. The
    /// world's settings, its levels and the handles of held assets may be new.
    #[non_exhaustive]
    Reloaded,
    /// A reload was refused, and the last good version goes on.
    #[non_exhaustive]
    ReloadFailed {
        /// Why. It names the file.
        error: Error,
    },
    /// The world has despawned everything, and can be removed.
    Closed,
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoViewers => f.write_str("no level will stream in, as the world has no viewer"),
            Self::DoesNotFit { name, shortfall_bytes: bytes, within_inner_radius, .. } => {
                let place =
                    if *within_inner_radius { " within a viewer's inner radius" } else { "" };
                write!(f, "level {name:?}{place} does not fit: the cap is {bytes} bytes short")
            }
            Self::FellBehind { name, .. } => {
                write!(f, "streaming is behind: level {name:?} is near and not visible")
            }
            Self::FellOut { actor, name } => {
                write!(f, "actor {name:?} ({actor}) is below the kill height")
            }
            Self::ActorFailed { actor, error } => write!(f, "actor {actor} cannot spawn: {error}"),
            Self::Orphans { name, actors, .. } => {
                write!(f, "level {name:?} lacks {} actors that play changed", actors.len())
            }
            Self::Reloaded => f.write_str("the world has been reloaded"),
            Self::ReloadFailed { error } => write!(f, "the last good version stays: {error}"),
            Self::Closed => f.write_str("the world is closed"),
        }
    }
}

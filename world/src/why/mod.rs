//! Why a level is as it is, for a debug overlay. Every part can be shown as a line of English.
//!
//! ```no_run
//! let world = farfield_world::World::open("city.pack")?;
//! for level in world.late_levels() {
//!     println!("{}", world.why(level)?);
//! }
//! # Ok::<(), farfield_world::Error>(())
//! ```

mod stopwatch;
mod text;

use farfield_streaming::{LayerState, LevelId, Target, ViewerId, VolumeId};

pub use self::stopwatch::Timings;
pub(crate) use self::stopwatch::{Lap, Stopwatch};
use crate::error::Error;
use crate::states::LevelState;

/// All that bears on one level, as of the last frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Why {
    /// The level's name.
    pub name: String,
    /// How far it has come.
    pub state: LevelState,
    /// What asks for it. Empty if nothing does.
    pub reasons: Vec<Reason>,
    /// What keeps it below what they ask.
    pub caps: Vec<Cap>,
    /// What it waits for. `None` if it is where it should be, or has failed.
    pub wait: Option<Wait>,
    /// Why it failed.
    pub error: Option<Error>,
    /// Where its time went. All zero once it is unloaded.
    pub timings: Timings,
}

/// Something that asks for a level. Distances are in metres.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// Its rule is to be always loaded.
    Always,
    /// Game code asked for it by name.
    Requested(Target),
    /// A viewer is within its range, or was and has not yet left the margin beyond that.
    #[non_exhaustive]
    InRange {
        /// Who asks.
        viewer: ViewerId,
        /// From the viewer to the level's bounds.
        distance: f64,
        /// The level's range for that viewer.
        range: f64,
        /// Hidden if the viewer only preloads.
        target: Target,
    },
    /// A viewer is heading for its range, so it is loaded early and kept hidden.
    #[non_exhaustive]
    Ahead {
        /// Who asks.
        viewer: ViewerId,
        /// From the viewer to the level's bounds.
        distance: f64,
        /// The level's range for that viewer.
        range: f64,
    },
    /// A viewer is in one of its volumes, or the cool-down after a visit has not ended.
    #[non_exhaustive]
    Volume {
        /// Who asks.
        viewer: ViewerId,
        /// The volume.
        volume: VolumeId,
        /// Its name, if it is one of the map's.
        name: Option<String>,
        /// False during the cool-down.
        inside: bool,
        /// What the volume asks for, under the viewer's limit.
        target: Target,
    },
    /// It stands in for a level that is wanted, and stays loaded as the way back.
    StandsIn,
    /// Another level under its stand-in is wanted, and they are shown together.
    Grouped(Named),
}

/// Something that keeps a level below what is asked of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cap {
    /// One of its data layers. None of them is active.
    #[non_exhaustive]
    Layer {
        /// The layer's name.
        name: String,
        /// Its state.
        state: LayerState,
    },
    /// It is a stand-in, and the finer levels have its place.
    Replaced,
    /// Its world is kept hidden, as one that is being travelled to is.
    Hidden,
    /// A save is being restored.
    Restoring,
    /// It has been removed, or its world is closing.
    Ended,
}

/// What a level waits for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Wait {
    /// Its turn for room under the memory cap.
    Room,
    /// Room that nothing will free, as things are.
    #[non_exhaustive]
    DoesNotFit {
        /// How much higher the cap would have to be for all that is wanted to fit.
        shortfall_bytes: u64,
    },
    /// The workers: the index, a read, a preparer or its generator.
    Read,
    /// The engine, to take or acknowledge an upload.
    Upload,
    /// Its actors, to be spawned.
    Spawn,
    /// Its actors, to be despawned.
    Despawn,
    /// The other levels under this stand-in, to load.
    Group(Named),
    /// A level that it is shown with, which has failed or does not fit.
    Blocked(Named),
    /// Its stand-in, to be visible before it leaves.
    StandIn,
}

/// Another level.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Named {
    /// Its id.
    pub level: LevelId,
    /// Its name.
    pub name: String,
}

//! What the game is told.

use std::fmt;
use std::path::PathBuf;

use bevy_ecs::prelude::*;
use bevy_math::DVec3;
use farfield::game::{self, Event as Happening};
use farfield::{ActorId, Change, Error, LevelChange, Notice};

/// A level is in a new state. It is a message, and an event for observers.
#[derive(Message, Event, Clone, Debug)]
pub struct LevelChanged(pub LevelChange);

/// News of travel, players or the match. It is a message, and an event for observers, which hear
/// it before streaming goes on.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct GameEvent {
    /// The context, which is a new one for each archive.
    pub context: game::ContextId,
    /// What has happened.
    pub event: Happening,
}

/// Bevy's zero is at a new place in the world, and every root `Transform` has been moved to match.
/// It is a message, and an event for observers.
#[derive(Message, Event, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OriginShifted {
    /// The world position that is Bevy's zero from here on.
    pub origin: DVec3,
    /// What to add to any position that you keep outside a `Transform`.
    pub offset: DVec3,
}

/// Something that asks for nothing, such as an actor below the kill height. It is also logged.
#[derive(Message, Clone, Debug)]
pub struct StreamingNotice(pub Notice);

/// A change that the plugin leaves to the game: interest, transfers, and the uploads and releases
/// of kinds of asset that it does not know.
#[derive(Message, Debug)]
pub struct StreamingChange(pub Change);

/// A [save](crate::Streaming::save) has ended.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Saved {
    /// Its file.
    pub path: PathBuf,
    /// Whether it was written.
    pub result: Result<(), StreamingError>,
}

/// Something has failed, and streaming goes on without it. As a message, it has been logged.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum StreamingError {
    /// The plugin's settings allow no world, or its threads could not start. Nothing will open.
    Start(Error),
    /// The plugin was added before Bevy's for meshes, materials or animation, so it loads none.
    AddedTooEarly,
    /// An archive or a map could not be opened.
    Open(Error),
    /// A level, an actor, a viewer, a request or a save failed.
    World(Error),
    /// A hook or a request of the game layer failed, or a travel waits for the network.
    Game(Error),
    /// A component could not be made from a property, or could not be stored or brought back.
    #[non_exhaustive]
    Component {
        /// The actor.
        actor: ActorId,
        /// Its name.
        name: String,
        /// What the component is mapped from, or persisted as.
        key: String,
        /// Why.
        cause: String,
    },
    /// There is nothing to save, as no map is open.
    NoMap,
}

impl StreamingError {
    /// Whether the cause may go away by itself, as a network fault does.
    pub fn is_passing(&self) -> bool {
        match self {
            Self::Open(error) | Self::World(error) | Self::Game(error) => error.is_passing(),
            _ => false,
        }
    }

    pub(crate) fn component(actor: &farfield::Actor, key: &str, cause: impl fmt::Display) -> Self {
        let (name, key, cause) = (actor.name().into(), key.into(), cause.to_string());
        Self::Component { actor: actor.id(), name, key, cause }
    }
}

impl fmt::Display for StreamingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start(error) => write!(f, "farfield cannot start: {error}"),
            Self::AddedTooEarly => f.write_str(
                "meshes, materials or clips are not loaded: add `FarfieldPlugin` after Bevy's own \
                 plugins and those of your materials",
            ),
            Self::Open(error) | Self::World(error) | Self::Game(error) => error.fmt(f),
            Self::Component { actor, name, key, cause } => {
                write!(f, "{key:?} of actor {name:?} ({actor}): {cause}")
            }
            Self::NoMap => f.write_str("there is nothing to save, as no map is open"),
        }
    }
}

impl std::error::Error for StreamingError {}

impl From<Error> for StreamingError {
    fn from(error: Error) -> Self {
        Self::World(error)
    }
}

pub(crate) fn report(world: &mut World, error: impl Into<StreamingError>) {
    let error = error.into();
    tracing::error!("{error}");
    world.write_message(error);
}

pub(crate) fn report_all<E: Into<StreamingError>>(
    world: &mut World,
    errors: impl IntoIterator<Item = E>,
) {
    errors.into_iter().for_each(|error| report(world, error));
}

pub(crate) fn notify(world: &mut World, notice: Notice) {
    match notice {
        Notice::Reloaded { .. } => tracing::info!("{notice}"),
        _ => tracing::warn!("{notice}"),
    }
    world.write_message(StreamingNotice(notice));
}

/// Tells both readers and observers.
pub(crate) fn announce<'a, E: Message + Event<Trigger<'a>: Default> + Clone>(
    world: &mut World,
    event: E,
) {
    world.write_message(event.clone());
    world.trigger(event);
    world.flush();
}

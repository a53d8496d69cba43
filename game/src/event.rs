//! What the game layer tells the host.

use std::fmt;

use farfield_world::{ActorId, WorldId};

use crate::{Cinematic, Error, MatchState, PlayerId, Url};

/// Something that has happened in one context. `Display` gives a line for a log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The destination is being read, while the present world plays on.
    TravelStarted(Url),
    /// A later travel has taken this one's place.
    TravelReplaced(Url),
    /// The map is missing or broken, or its mode or one of that mode's classes is unknown.
    TravelFailed(Url, Error),
    /// The URL has a host, so it is for your networking. The world goes on.
    Connect(Url),
    /// This is the context's world from here on. The one before despawns first.
    WorldChanged(WorldId),
    /// The new world is the transition map.
    InTransition,
    /// The persistent level is spawned, and play begins.
    Arrived(Url),
    /// The match is in a new state.
    MatchState(MatchState),
    /// A login has ended well.
    LoggedIn(PlayerId),
    /// That login has got back the state that the player left with.
    Returned(PlayerId),
    /// A login has been turned down, for this reason.
    LoginRefused(PlayerId, String),
    /// A player has come through a seamless travel.
    Rejoined(PlayerId),
    /// A player has left, or a hard travel is about to log them in again.
    LoggedOut(PlayerId),
    /// The player controls this actor. A new pawn's spawn has been handed over already.
    Possessed(PlayerId, ActorId),
    /// The player no longer controls this actor.
    Unpossessed(PlayerId, ActorId),
    /// Play has been paused, or goes on.
    Paused(bool),
    /// Cinematic mode has been set for all players, or has ended.
    Cinematic(Option<Cinematic>),
    /// The world is again as it was when play began.
    LevelReset,
    /// A hook or a request has failed. Play goes on.
    Error(Error),
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TravelStarted(url) => write!(f, "travelling to \"{url}\""),
            Self::TravelReplaced(url) => write!(f, "no longer travelling to \"{url}\""),
            Self::TravelFailed(url, error) => write!(f, "cannot travel to \"{url}\": {error}"),
            Self::Connect(url) => write!(f, "connect to \"{url}\""),
            Self::WorldChanged(_) => f.write_str("the world has changed"),
            Self::InTransition => f.write_str("in the transition map"),
            Self::Arrived(url) => write!(f, "arrived at \"{url}\""),
            Self::MatchState(state) => write!(f, "the match is {state:?}"),
            Self::LoggedIn(player) => write!(f, "{player} logged in"),
            Self::Returned(player) => write!(f, "{player} has been here before"),
            Self::LoginRefused(player, why) => write!(f, "{player} is refused: {why}"),
            Self::Rejoined(player) => write!(f, "{player} rejoined"),
            Self::LoggedOut(player) => write!(f, "{player} logged out"),
            Self::Possessed(player, _) => write!(f, "{player} has a pawn"),
            Self::Unpossessed(player, _) => write!(f, "{player} has no pawn"),
            Self::Paused(true) => f.write_str("paused"),
            Self::Paused(false) => f.write_str("no longer paused"),
            Self::Cinematic(Some(_)) => f.write_str("in cinematic mode"),
            Self::Cinematic(None) => f.write_str("out of cinematic mode"),
            Self::LevelReset => f.write_str("the level is reset"),
            Self::Error(error) => error.fmt(f),
        }
    }
}

//! What the game layer tells the host.

use std::fmt;

use farfield_world::{ActorId, WorldId};

use crate::{Cinematic, Departure, Error, MatchState, PlayerId, Url};

/// Something that has happened in one context. `Display` gives a line for a log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The destination is being read, while the present world plays on.
    #[non_exhaustive]
    TravelStarted {
        /// Where to.
        url: Url,
    },
    /// A later travel has taken this one's place.
    #[non_exhaustive]
    TravelReplaced {
        /// Where to.
        url: Url,
    },
    /// The map is missing or broken, or its mode or one of that mode's classes is unknown.
    #[non_exhaustive]
    TravelFailed {
        /// Where to.
        url: Url,
        /// Why.
        error: Error,
    },
    /// The URL has a host, so it is for your networking. The world goes on.
    #[non_exhaustive]
    Connect {
        /// Where to.
        url: Url,
    },
    /// This is the context's world from here on. The one before despawns first.
    #[non_exhaustive]
    WorldChanged {
        /// The new world.
        world: WorldId,
    },
    /// The new world is the transition map.
    InTransition,
    /// The persistent level is spawned, and play begins.
    #[non_exhaustive]
    Arrived {
        /// Where to.
        url: Url,
    },
    /// The match is in a new state.
    MatchState(MatchState),
    /// A login has ended well.
    #[non_exhaustive]
    LoggedIn {
        /// Who.
        player: PlayerId,
    },
    /// That login has got back the state that the player left with.
    #[non_exhaustive]
    Returned {
        /// Who.
        player: PlayerId,
    },
    /// A login has been turned down.
    #[non_exhaustive]
    LoginRefused {
        /// Who.
        player: PlayerId,
        /// Why, in words for the player.
        reason: String,
    },
    /// A player has come through a seamless travel.
    #[non_exhaustive]
    Rejoined {
        /// Who.
        player: PlayerId,
    },
    /// A player is no longer in this world.
    #[non_exhaustive]
    LoggedOut {
        /// Who.
        player: PlayerId,
        /// Why.
        why: Departure,
    },
    /// The player controls this actor. A new pawn's spawn has been handed over already.
    #[non_exhaustive]
    Possessed {
        /// Who.
        player: PlayerId,
        /// The actor.
        pawn: ActorId,
    },
    /// The player no longer controls this actor.
    #[non_exhaustive]
    Unpossessed {
        /// Who.
        player: PlayerId,
        /// The actor.
        pawn: ActorId,
    },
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
            Self::TravelStarted { url } => write!(f, "travelling to \"{url}\""),
            Self::TravelReplaced { url } => write!(f, "no longer travelling to \"{url}\""),
            Self::TravelFailed { url, error } => write!(f, "cannot travel to \"{url}\": {error}"),
            Self::Connect { url } => write!(f, "connect to \"{url}\""),
            Self::WorldChanged { .. } => f.write_str("the world has changed"),
            Self::InTransition => f.write_str("in the transition map"),
            Self::Arrived { url } => write!(f, "arrived at \"{url}\""),
            Self::MatchState(state) => write!(f, "the match is {state:?}"),
            Self::LoggedIn { player } => write!(f, "{player} logged in"),
            Self::Returned { player } => write!(f, "{player} has been here before"),
            Self::LoginRefused { player, reason } => write!(f, "{player} is refused: {reason}"),
            Self::Rejoined { player } => write!(f, "{player} rejoined"),
            Self::LoggedOut { player, .. } => write!(f, "{player} logged out"),
            Self::Possessed { player, .. } => write!(f, "{player} has a pawn"),
            Self::Unpossessed { player, .. } => write!(f, "{player} has no pawn"),
            Self::Paused(true) => f.write_str("paused"),
            Self::Paused(false) => f.write_str("no longer paused"),
            Self::Cinematic(Some(_)) => f.write_str("in cinematic mode"),
            Self::Cinematic(None) => f.write_str("out of cinematic mode"),
            Self::LevelReset => f.write_str("the level is reset"),
            Self::Error(error) => error.fmt(f),
        }
    }
}

//! What clients may see.

mod wire;

use std::collections::BTreeMap;
use std::time::Duration;

use farfield_world::Value;

use crate::{Login, PlayerId};

/// Where a match stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatchState {
    /// The mode has been made, and play has not begun.
    EnteringMap,
    /// Players may log in, and get no pawns yet.
    WaitingToStart,
    /// It is being played.
    InProgress,
    /// It has ended.
    WaitingPostMatch,
    /// A travel has started. If that fails, the match is as it was before.
    LeavingMap,
    /// It has been given up.
    Aborted,
}

/// What a cutscene takes from the players. Carrying it out is up to the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cinematic {
    /// Pawns are not drawn.
    pub hides_pawns: bool,
    /// Nor is the HUD.
    pub hides_hud: bool,
    /// Players cannot move.
    pub blocks_movement: bool,
    /// Nor look around.
    pub blocks_turning: bool,
}

impl Cinematic {
    /// Takes everything.
    pub const FULL: Self =
        Self { hides_pawns: true, hides_hud: true, blocks_movement: true, blocks_turning: true };
}

/// What everyone may know of one player. A seamless travel keeps it, and so does a short absence.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayerState {
    id: PlayerId,
    spectator: bool,
    bot: bool,
    /// The login's `Name`, or else `Player 3` or the like. It need not be unique.
    pub name: String,
    /// Starts at 0.
    pub score: i64,
    /// Whatever else your game keeps, such as a team.
    pub properties: BTreeMap<String, Value>,
}

impl PlayerState {
    pub(crate) fn new(id: PlayerId, login: &Login) -> Self {
        Self {
            id,
            spectator: login.is_spectator(),
            bot: login.is_bot(),
            name: login.name().map_or_else(|| format!("Player {}", id.to_bits()), String::from),
            score: 0,
            properties: BTreeMap::new(),
        }
    }

    /// Whose it is.
    pub fn id(&self) -> PlayerId {
        self.id
    }

    /// Whether they only watch.
    pub fn is_spectator(&self) -> bool {
        self.spectator
    }

    /// Whether it is a bot's.
    pub fn is_bot(&self) -> bool {
        self.bot
    }
}

/// What clients may see of a game. Send it with [`to_bytes`](Self::to_bytes), and give it to a
/// client with [`apply_state`](crate::Game::apply_state).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GameState {
    pub(crate) mode: String,
    pub(crate) match_state: Option<MatchState>,
    pub(crate) elapsed: Duration,
    pub(crate) paused: bool,
    pub(crate) cinematic: Option<Cinematic>,
    pub(crate) properties: BTreeMap<String, Value>,
    pub(crate) players: BTreeMap<PlayerId, PlayerState>,
}

impl GameState {
    /// The name of the authority's mode; empty if there is none.
    pub fn mode_name(&self) -> &str {
        &self.mode
    }

    /// `None` if the mode has no match.
    pub fn match_state(&self) -> Option<MatchState> {
        self.match_state
    }

    /// Whether the match is in progress, or there is none.
    pub fn is_in_progress(&self) -> bool {
        self.match_state.is_none_or(|state| state == MatchState::InProgress)
    }

    /// The game time for which play has been [in progress](Self::is_in_progress) and not paused.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// Whether play is paused.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// The cinematic mode of all players, if they are in one.
    pub fn cinematic(&self) -> Option<Cinematic> {
        self.cinematic
    }

    /// Whatever else your game [keeps](crate::Game::state_properties_mut) here.
    pub fn properties(&self) -> &BTreeMap<String, Value> {
        &self.properties
    }

    /// The player states, in order of id.
    pub fn players(&self) -> impl ExactSizeIterator<Item = &PlayerState> {
        self.players.values()
    }

    /// One player's state.
    pub fn player(&self, id: PlayerId) -> Option<&PlayerState> {
        self.players.get(&id)
    }
}

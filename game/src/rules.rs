//! What a mode declares about itself.

use std::time::Duration;

use crate::{Counts, Error, Login, Url};

/// What the game layer spawns an actor for. The host tells them apart by class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A player's or a bot's body: a mobile actor.
    Pawn,
    /// One for each player.
    Controller,
    /// A spectator's body: a mobile actor.
    Spectator,
    /// One for each player who is no bot.
    Hud,
    /// One for each player.
    PlayerState,
    /// One for each mode.
    GameState,
    /// One for each mode.
    Session,
}

const DEFAULT_CLASSES: [&str; 7] =
    ["Pawn", "Controller", "Spectator", "Hud", "PlayerState", "GameState", "Session"];

impl Role {
    /// The class that it has unless the mode names another: the variant's own name.
    pub fn default_class(self) -> &'static str {
        DEFAULT_CLASSES[self as usize]
    }

    pub(crate) fn is_default_class(class: &str) -> bool {
        DEFAULT_CLASSES.contains(&class)
    }
}

/// Who may come in. A travel's `MaxPlayers=` and `MaxSpectators=` override the mode's limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Session {
    /// 16 by default. Bots do not count, and lowering it turns nobody out.
    pub max_players: usize,
    /// 2 by default.
    pub max_spectators: usize,
    /// How long, in game time, the state of a player who left is kept: 300 s by default.
    pub return_window: Duration,
}

impl Session {
    pub(crate) fn admit(&self, login: &Login, counts: Counts) -> Result<(), &'static str> {
        if login.is_spectator() && counts.spectators >= self.max_spectators {
            Err("the session has no room for another spectator")
        } else if login.is_player() && counts.players + counts.travelling >= self.max_players {
            Err("the session is full")
        } else {
            Ok(())
        }
    }
}

/// Whether a mode has a match, its classes and its session's limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Rules {
    pub(crate) has_match: bool,
    pub(crate) delayed_start: bool,
    pub(crate) classes: [String; DEFAULT_CLASSES.len()],
    pub(crate) session: Session,
}

impl Rules {
    /// No match: players get their pawns as they come.
    pub fn base() -> Self {
        let return_window = Duration::from_secs(300);
        Self {
            has_match: false,
            delayed_start: false,
            classes: DEFAULT_CLASSES.map(String::from),
            session: Session { max_players: 16, max_spectators: 2, return_window },
        }
    }

    /// A match, which goes through the [states](crate::MatchState).
    pub fn for_match() -> Self {
        Self { has_match: true, ..Self::base() }
    }

    /// The match waits for [`start_match`](crate::Game::start_match).
    pub fn delayed_start(self, delayed: bool) -> Self {
        Self { delayed_start: delayed, ..self }
    }

    /// Names a role's class: one that is [registered](crate::EngineBuilder::class), a template of
    /// the archive, or both. Any other fails the travel.
    pub fn class(mut self, role: Role, class: impl Into<String>) -> Self {
        self.classes[role as usize] = class.into();
        self
    }

    /// Sets [`Session::max_players`].
    pub fn max_players(mut self, most: usize) -> Self {
        self.session.max_players = most;
        self
    }

    /// Sets [`Session::max_spectators`].
    pub fn max_spectators(mut self, most: usize) -> Self {
        self.session.max_spectators = most;
        self
    }

    /// Sets [`Session::return_window`].
    pub fn return_window(mut self, window: Duration) -> Self {
        self.session.return_window = window;
        self
    }

    /// Whether the start has been [delayed](Self::delayed_start).
    pub fn is_start_delayed(&self) -> bool {
        self.delayed_start
    }

    /// The class of a role.
    pub fn class_of(&self, role: Role) -> &str {
        &self.classes[role as usize]
    }

    pub(crate) fn with_options(mut self, url: &Url) -> Result<Self, Error> {
        let Session { max_players, max_spectators, .. } = &mut self.session;
        *max_players = url.parse_option("MaxPlayers")?.unwrap_or(*max_players);
        *max_spectators = url.parse_option("MaxSpectators")?.unwrap_or(*max_spectators);
        Ok(self)
    }
}

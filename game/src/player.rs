//! Players, as the authority knows them.

use farfield_world::{ActorId, Transform, ViewerId};

use crate::{PlayerId, Url};

/// A wish to join. Its URL gives `Name`, `SpectatorOnly`, a portal and any options of your own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Login {
    url: Url,
    account: Option<String>,
    bot: bool,
    /// A hard travel is logging the player in again.
    pub(crate) has_travelled: bool,
}

impl Login {
    /// A person's login, with no account.
    pub fn new(url: Url) -> Self {
        Self { url, ..Self::default() }
    }

    /// Says who this is, as your networking has established it. An account can be in only once.
    /// With none, a returning player is known by `Name`, which anyone can claim.
    pub fn with_account(self, account: impl Into<String>) -> Self {
        Self { account: Some(account.into()), ..self }
    }

    /// Makes it a bot, which takes no place in the session and is left behind by a hard travel.
    pub fn with_bot(self, bot: bool) -> Self {
        Self { bot, ..self }
    }

    /// Its URL.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Its account.
    pub fn account(&self) -> Option<&str> {
        self.account.as_deref()
    }

    /// The option `Name`, unless that is empty.
    pub fn name(&self) -> Option<&str> {
        self.url.option("Name").filter(|name| !name.is_empty())
    }

    /// Whether it has the option `SpectatorOnly`, and is no bot.
    pub fn is_spectator(&self) -> bool {
        !self.bot && self.url.flag("SpectatorOnly")
    }

    /// Whether it is a bot's.
    pub fn is_bot(&self) -> bool {
        self.bot
    }

    pub(crate) fn is_player(&self) -> bool {
        !self.bot && !self.is_spectator()
    }

    /// Whether this is the one who left under `earlier`.
    pub(crate) fn is_return_of(&self, earlier: &Self) -> bool {
        let by_name = || self.name().is_some() && self.name() == earlier.name();
        self.is_player() && self.account == earlier.account && (self.account.is_some() || by_name())
    }
}

/// How far a player is from having a pawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlayerStatus {
    /// In a seamless travel, and not yet rejoined.
    Travelling,
    /// Has no pawn, and none is coming until a restart.
    Idle,
    /// The start is streaming in, or the pawn is being spawned.
    Waiting,
    /// Controls a pawn.
    Playing,
}

/// A player who is logged in. What clients may see of them is their
/// [`PlayerState`](crate::PlayerState).
#[derive(Debug)]
pub struct Player {
    pub(crate) id: PlayerId,
    pub(crate) login: Login,
    pub(crate) status: PlayerStatus,
    /// Post-login has been reached.
    pub(crate) counted: bool,
    pub(crate) controller: ActorId,
    pub(crate) portal: Option<String>,
    pub(crate) viewer: Option<ViewerId>,
    pub(crate) pawn: Option<ActorId>,
    /// Where the next pawn goes.
    pub(crate) start: Option<Transform>,
    /// That pawn is in the world, and the host has yet to get it.
    pub(crate) spawning: bool,
    /// The host has been told that the start cannot be had.
    pub(crate) warned: bool,
}

impl Player {
    /// Its id.
    pub fn id(&self) -> PlayerId {
        self.id
    }

    /// What it logged in with.
    pub fn login(&self) -> &Login {
        &self.login
    }

    /// How far it is from having a pawn.
    pub fn status(&self) -> PlayerStatus {
        self.status
    }

    /// Its controller's actor.
    pub fn controller(&self) -> ActorId {
        self.controller
    }

    /// The actor that it controls.
    pub fn pawn(&self) -> Option<ActorId> {
        self.pawn
    }

    /// The viewer that stands at its start, and then follows its pawn. Its direction, range and
    /// priority are yours to set.
    pub fn viewer(&self) -> Option<ViewerId> {
        self.viewer
    }

    /// The portal of its login, or else of the travel that brought it here.
    pub fn portal(&self) -> Option<&str> {
        self.portal.as_deref()
    }
}

/// Why a player is logged out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Departure {
    /// [`Game::logout`](crate::Game::logout) was called.
    Left,
    /// A hard travel will log them in again, under the same id.
    Travelling,
    /// The world has ended, and they are not taken to another.
    WorldEnded,
}

/// Who is in a game. Each is counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// People who play.
    pub players: usize,
    /// People who watch.
    pub spectators: usize,
    /// Bots.
    pub bots: usize,
    /// People who play, and have yet to rejoin after a seamless travel.
    pub travelling: usize,
}

//! One line of worlds, each of which a travel leads to.

use std::any::Any;
use std::collections::VecDeque;

use farfield_world::WorldId;

use crate::play::Play;
use crate::requests::Request;
use crate::travel::{Journey, Plan};
use crate::{
    ContextId, Counts, GameMode, GameState, Login, Player, PlayerId, PlayerStatus, Rules, Session,
    Url,
};

/// What a context's worlds are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ContextKind {
    /// They are played.
    Game,
    /// They are shown and edited, and run no mode and no scripts.
    Editor,
    /// A [copy](crate::Engine::play_in_editor) of an editor's world is played.
    PlayInEditor,
    /// They are shown, as for a thumbnail, and run no mode and no scripts.
    Preview,
    /// They are loaded, and spawn nothing.
    Inactive,
}

impl ContextKind {
    pub(crate) fn plays(self) -> bool {
        matches!(self, Self::Game | Self::PlayInEditor)
    }
}

/// How far a context's current world has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// It is the empty one that a context starts with. Requests wait for the first map.
    #[default]
    Empty,
    /// The world before it is despawning, or its persistent level is spawning. Requests wait.
    Entering,
    /// It has been arrived at.
    Playing,
    /// It is the transition map. Logins wait.
    InTransition,
    /// It is closing, and the context goes with it.
    Ended,
}

/// What there is to read of one context. A [`Game`](crate::Game) dereferences to it.
pub struct Context {
    pub(crate) id: ContextId,
    pub(crate) kind: ContextKind,
    pub(crate) world: WorldId,
    /// The world is kept hidden until those before it have gone.
    pub(crate) veiled: bool,
    /// It has been asked to end.
    pub(crate) ending: bool,
    pub(crate) last_url: Url,
    pub(crate) last_remote_url: Option<Url>,
    pub(crate) pending: Option<Plan>,
    pub(crate) journey: Option<Journey>,
    /// The last travel that was arrived at, to fall back on.
    pub(crate) arrived: Option<Plan>,
    /// The journey or the new world may be able to take a step.
    pub(crate) look_due: bool,
    pub(crate) requests: VecDeque<Request>,
    /// The host has been told that the queue is full.
    pub(crate) overflowed: bool,
    /// Logins that wait for the destination.
    pub(crate) parked: Vec<(PlayerId, Login)>,
    pub(crate) play: Play,
}

impl Context {
    pub(crate) fn new(id: ContextId, kind: ContextKind, world: WorldId) -> Self {
        Self {
            id,
            kind,
            world,
            veiled: false,
            ending: false,
            last_url: Url::default(),
            last_remote_url: None,
            pending: None,
            journey: None,
            arrived: None,
            look_due: false,
            requests: VecDeque::new(),
            overflowed: false,
            parked: Vec::new(),
            play: Play::default(),
        }
    }

    /// Its id.
    pub fn id(&self) -> ContextId {
        self.id
    }

    /// What it is for.
    pub fn kind(&self) -> ContextKind {
        self.kind
    }

    /// Its current world. There always is one.
    pub fn world_id(&self) -> WorldId {
        self.world
    }

    /// How far that has come.
    pub fn phase(&self) -> Phase {
        self.play.phase
    }

    /// The URL of its current map; in the transition map, of the one before.
    pub fn last_url(&self) -> &Url {
        &self.last_url
    }

    /// The last URL that it travelled to which had a host.
    pub fn last_remote_url(&self) -> Option<&Url> {
        self.last_remote_url.as_ref()
    }

    /// Where it has been asked to travel, or else is on its way to.
    pub fn pending_travel(&self) -> Option<&Url> {
        let under_way = || self.journey.as_ref().map(Journey::plan);
        self.pending.as_ref().or_else(under_way).map(|plan| &plan.url)
    }

    /// Whether the world has a mode. A client's has none, nor has an editor's.
    pub fn has_authority(&self) -> bool {
        self.play.rules.is_some()
    }

    /// The mode, if it is an `M`. Inside the mode's own hooks it is `self`, and this is `None`.
    pub fn mode<M: GameMode>(&self) -> Option<&M> {
        (self.play.mode.as_deref()? as &dyn Any).downcast_ref()
    }

    /// The mode's rules.
    pub fn rules(&self) -> Option<&Rules> {
        self.play.rules.as_ref()
    }

    /// The mode's session.
    pub fn session(&self) -> Option<&Session> {
        self.rules().map(|rules| &rules.session)
    }

    /// The game state.
    pub fn state(&self) -> &GameState {
        &self.play.state
    }

    /// A player who is logged in.
    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.play.players.get(&id)
    }

    /// The players, spectators and bots, in order of id. A client has only their
    /// [states](GameState::players).
    pub fn players(&self) -> impl ExactSizeIterator<Item = &Player> {
        self.play.players.values()
    }

    /// How many there are of each.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for player in self.players().filter(|player| player.counted) {
            *match self.state().player(player.id) {
                Some(state) if state.is_bot() => &mut counts.bots,
                Some(state) if state.is_spectator() => &mut counts.spectators,
                _ if player.status == PlayerStatus::Travelling => &mut counts.travelling,
                _ => &mut counts.players,
            } += 1;
        }
        counts
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Context");
        fields.field("id", &self.id).field("kind", &self.kind).field("phase", &self.phase());
        fields.field("last_url", &self.last_url.to_string()).finish_non_exhaustive()
    }
}

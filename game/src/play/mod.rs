//! What is played in a context's current world, from its mode's making to its end.

mod cast;
mod login;
mod matches;
mod pawns;
mod reset;
mod scripts;
mod starts;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use farfield_world::{
    Area, Change, LevelId, LevelState, Notice, Promise, Restored, Save, ViewerId, WorldState,
};

pub(crate) use self::cast::pawn_id;
pub(crate) use self::login::Absentee;
pub(crate) use self::pawns::Restart;
pub use self::scripts::{Script, script_actor};
pub use self::starts::PLAYER_START;
pub(crate) use self::starts::Start;
use crate::requests::Request;
use crate::travel::Plan;
use crate::{
    Departure, Event, Game, GameMode, GameState, MatchState, Phase, Player, PlayerId, Rules,
};

#[derive(Default)]
pub(crate) struct Play {
    pub(crate) phase: Phase,
    pub(crate) begun: bool,
    /// The travel that led here.
    pub(crate) plan: Option<Plan>,
    /// `None` while one of its hooks runs, too.
    pub(crate) mode: Option<Box<dyn GameMode>>,
    pub(crate) rules: Option<Rules>,
    pub(crate) state: GameState,
    pub(crate) players: BTreeMap<PlayerId, Player>,
    /// Those who left longest ago come first.
    pub(crate) absentees: VecDeque<Absentee>,
    /// Players whose pawns are on their way, and the next of them to look at in this round.
    pub(crate) waiting: BTreeSet<PlayerId>,
    pub(crate) round: Option<PlayerId>,
    pub(crate) scripts: scripts::Scripts,

    pub(crate) start_asked: bool,
    /// The match's state before it was `LeavingMap`.
    pub(crate) interrupted: Option<MatchState>,
    /// The world as play found it.
    pub(crate) baseline: Option<Save>,
    pub(crate) reset: Option<Promise<Restored>>,

    /// The players' surroundings have yet to stream in for the first time.
    pub(crate) settling: bool,
    /// What holds the starts until then.
    pub(crate) preloads: Vec<ViewerId>,
    /// The host has been told that the persistent level cannot be had.
    pub(crate) stranded: bool,
}

impl Game<'_> {
    pub(crate) fn begin_play(&mut self) {
        (self.context.play.phase, self.context.play.begun) = (Phase::Playing, true);
        self.context.play.baseline = Some(self.world().save());
        self.context.arrived = self.play.plan.clone();
        self.emit(Event::Arrived { url: self.last_url.clone() });

        // Those who were here first go before whatever has been asked since.
        let context = &mut *self.context;
        let rejoins = context.play.players.keys().map(|&id| Request::Rejoin(id));
        let logins = context.parked.drain(..).map(|(id, login)| Request::Login(id, login));
        rejoins.chain(logins).rev().for_each(|request| context.requests.push_front(request));

        self.spawn_managers(None);
        self.open_match();
        self.tell_mode("begin_play", |mode, game| mode.begin_play(game));
        self.begin_scripts(None);
    }

    /// The part of a frame that takes game time.
    pub(crate) fn tick(&mut self, dt: Duration) {
        let live = matches!(self.phase(), Phase::Playing | Phase::InTransition);
        if !live || !self.kind.plays() || self.state().paused {
            return;
        }
        let state = &mut self.context.play.state;
        if state.is_in_progress() && self.context.play.phase == Phase::Playing {
            state.elapsed = state.elapsed.saturating_add(dt);
        }
        // A mode may be taken into the transition map before its own map has been arrived at.
        if self.play.begun {
            self.tell_mode("tick", |mode, game| mode.tick(game, dt));
        }
        self.tick_scripts(dt);
        self.end_match_if_due();
    }

    /// Looks at all that can change with no word in the change stream.
    pub(crate) fn watch(&mut self) {
        self.context.look_due = true;
        if self.phase() != Phase::Playing {
            return;
        }
        self.context.play.round.get_or_insert(PlayerId::from_bits(0));
        let restoring =
            self.world().level_state(WorldState::PERSISTENT) != LevelState::LoadedVisible;
        self.follow_pawns(restoring);
        self.give_up_failed_reset();
        self.start_match_if_ready();
        if self.play.settling && self.is_streaming_ready() {
            self.context.play.settling = false;
            for preload in std::mem::take(&mut self.context.play.preloads) {
                // Game code is free to have removed it.
                _ = self.world_mut().remove_viewer(preload);
            }
        }
    }

    /// Whether everyone who has asked to join is in, and has their surroundings as far as they can
    /// be had. What lies ahead of a moving player does not count, since that may never end.
    pub(crate) fn is_streaming_ready(&self) -> bool {
        let joins = |request: &Request| matches!(request, Request::Login(..) | Request::Rejoin(_));
        let mut areas = self.players().filter_map(Player::viewer).map(Area::Viewer).peekable();
        let whole = areas.peek().is_none().then_some(Area::All);
        !self.requests.iter().any(joins)
            && !areas.chain(whole).any(|area| self.world().level_readiness(area).is_pending())
    }

    /// Hears a change of the current world, just before the host does. Returns whether the host
    /// should.
    pub(crate) fn observe(&mut self, change: &Change) -> bool {
        match change {
            Change::Level(level) => self.on_level(level.level(), level.state()),
            Change::Spawn(actors) => self.note_spawns(actors),
            Change::OriginShift(shift) => self.shift_scripts(*shift),
            Change::Notice(_, Notice::Reloaded { .. }) => self.on_reloaded(),
            Change::Notice(_, Notice::ActorFailed { actor, error, .. }) => {
                self.on_actor_failed(*actor, error)
            }
            // The players bring their viewers once play has begun.
            Change::Notice(_, Notice::NoViewers) => {
                return self.players().len() + self.parked.len() + self.requests.len() == 0;
            }
            _ => {}
        }
        true
    }

    fn on_reloaded(&mut self) {
        self.context.look_due = true;
        if matches!(self.phase(), Phase::Playing | Phase::InTransition) {
            self.follow_reload();
        }
    }

    fn on_level(&mut self, level: LevelId, state: LevelState) {
        if (level, state) == (WorldState::PERSISTENT, LevelState::LoadedVisible) {
            self.context.look_due = true;
            if self.phase() == Phase::Playing {
                self.on_restored();
            }
        }
        if matches!(self.phase(), Phase::Playing | Phase::InTransition) {
            self.follow_level(level, state);
        }
    }

    /// Ends the scripts, the players' stay and the mode. Returns who is to log in again, which is
    /// nobody unless `onward`.
    pub(crate) fn end_play(&mut self, onward: bool) -> Vec<(PlayerId, crate::Login)> {
        let earlier = self.requests.len();
        self.end_scripts();
        let people = self.players().filter(|player| onward && !player.login.is_bot());
        let mut people: Vec<_> = people.map(|player| (player.id, player.login.clone())).collect();
        people.iter_mut().for_each(|(_, login)| login.has_travelled = true);
        while let Some((&id, player)) = self.play.players.iter().next() {
            let travels = onward && !player.login.is_bot();
            self.log_out(id, if travels { Departure::Travelling } else { Departure::WorldEnded });
        }
        self.context.play.absentees.clear();
        self.end_mode();
        // A bot that was to stand in for one who has left, say, was meant for this world.
        for request in self.context.requests.split_off(earlier) {
            match request {
                Request::Login(id, _) => {
                    self.emit(Event::LoginRefused {
                        player: id,
                        reason: "the world has ended".into(),
                    });
                }
                other => self.context.requests.push_back(other),
            }
        }
        people
    }

    pub(crate) fn end_mode(&mut self) {
        self.tell_mode("end_play", |mode, game| mode.end_play(game));
        if self.state().paused {
            self.emit(Event::Paused(false));
        }
        if self.state().cinematic.is_some() {
            self.emit(Event::Cinematic(None));
        }
    }

    /// Ends the context. It goes once its world has closed.
    pub(crate) fn end(&mut self) {
        if self.phase() == Phase::Ended {
            return;
        }
        (self.context.ending, self.context.pending) = (true, None);
        self.abandon_journey();
        self.end_play(false);
        let queued = self.context.requests.drain(..).filter_map(|request| match request {
            Request::Login(id, _) => Some(id),
            _ => None,
        });
        let unheard: Vec<_> =
            self.context.parked.drain(..).map(|(id, _)| id).chain(queued).collect();
        for id in unheard {
            self.emit(Event::LoginRefused { player: id, reason: "the game has ended".into() });
        }
        self.context.play = Play { phase: Phase::Ended, ..Play::default() };
        self.retire(self.world);
    }
}

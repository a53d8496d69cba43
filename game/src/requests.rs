//! The calls that lead to hooks. Queueing them is what keeps any hook from running inside another.

use farfield_world::{ActorId, LevelId, Value};

use crate::play::Restart;
use crate::{
    Cinematic, Departure, Error, ErrorKind, Event, Game, GameState, Login, MatchState, Phase,
    PlayerId, Url,
};

/// Requests that may wait in one context. Any more are dropped, with an error.
const MOST_REQUESTS: usize = 1 << 16;

pub(crate) enum Request {
    Login(PlayerId, Login),
    Logout(PlayerId),
    Rejoin(PlayerId),
    Restart(PlayerId, Restart),
    Possess(PlayerId, Option<ActorId>),
    /// The host has been given an actor that the game layer made, here or before a save.
    Spawned(ActorId, Option<PlayerId>),
    StartMatch,
    EndMatch,
    AbortMatch,
    Pause(bool),
    Cinematic(Option<Cinematic>),
    ResetLevel,
    ScriptEvent {
        from: Option<LevelId>,
        name: String,
        value: Value,
    },
    Input {
        action: String,
        value: Value,
    },
}

impl Game<'_> {
    /// Requests a login with a URL such as `?Name=Ann?SpectatorOnly#north`. It ends as
    /// [`Event::LoggedIn`] or [`Event::LoginRefused`], with the id that this returns. Until a map is
    /// being played, it waits.
    pub fn login(&mut self, url: &str) -> Result<PlayerId, Error> {
        self.login_with(Login::new(url.parse()?))
    }

    /// Requests a login that may have an account, or be a bot's.
    pub fn login_with(&mut self, login: Login) -> Result<PlayerId, Error> {
        self.check_open()?;
        self.check_room()?;
        self.shared.players_made += 1;
        let id = PlayerId::from_bits(self.shared.players_made);
        self.context.requests.push_back(Request::Login(id, login));
        Ok(id)
    }

    /// Requests a bot's login.
    pub fn add_bot(&mut self, name: &str) -> Result<PlayerId, Error> {
        self.login_with(Login::new(Url::default().with_option("Name", name)?).with_bot(true))
    }

    /// Requests that a player leave, with their pawn. One who has gone already is ignored.
    pub fn logout(&mut self, player: PlayerId) {
        self.request(Request::Logout(player));
    }

    /// Requests a new pawn for a player, in place of any that they have.
    pub fn restart_player(&mut self, player: PlayerId) {
        self.request(Request::Restart(player, Restart::Asked));
    }

    /// Requests that a player control this actor, such as a vehicle, or none. It is taken from
    /// whoever has it, and their own pawn stays in the world.
    pub fn possess(&mut self, player: PlayerId, actor: Option<ActorId>) {
        self.request(Request::Possess(player, actor));
    }

    /// Requests that the waiting match start as soon as streaming is ready.
    pub fn start_match(&mut self) {
        self.request(Request::StartMatch);
    }

    /// Requests the end of the match in progress.
    pub fn end_match(&mut self) {
        self.request(Request::EndMatch);
    }

    /// Requests that the match be given up, whatever its state.
    pub fn abort_match(&mut self) {
        self.request(Request::AbortMatch);
    }

    /// Requests a pause, or its end. It stops ticks, the elapsed time and the match's checks.
    /// Streaming, requests and travel go on.
    pub fn pause(&mut self, paused: bool) {
        self.request(Request::Pause(paused));
    }

    /// Requests cinematic mode for all players, or its end.
    pub fn set_cinematic(&mut self, cinematic: Option<Cinematic>) {
        self.request(Request::Cinematic(cinematic));
    }

    /// Requests that the world be put back as it was when play began, and the players restarted.
    /// Scores and the match stay as they are.
    pub fn reset_level(&mut self) {
        self.request(Request::ResetLevel);
    }

    /// Requests that the scripts of all visible levels hear an event.
    pub fn broadcast(&mut self, name: &str, value: impl Into<Value>) {
        self.request(Request::ScriptEvent { from: None, name: name.into(), value: value.into() });
    }

    /// Requests that the scripts whose input is on hear of an action.
    pub fn send_input(&mut self, action: &str, value: impl Into<Value>) {
        self.request(Request::Input { action: action.into(), value: value.into() });
    }

    /// Replaces a client's game state with the authority's, at once. A change of the match, the
    /// pause or cinematic mode gives its event. Fails in a world that has a mode.
    pub fn apply_state(&mut self, state: GameState) -> Result<(), Error> {
        if self.has_authority() {
            return Err(Error::invalid("only a client takes a game state; this world has a mode"));
        }
        let GameState { match_state, paused, cinematic, .. } = state;
        let old = std::mem::replace(&mut self.context.play.state, state);
        let news = [
            match_state.filter(|_| match_state != old.match_state).map(Event::MatchState),
            (paused != old.paused).then_some(Event::Paused(paused)),
            (cinematic != old.cinematic).then_some(Event::Cinematic(cinematic)),
        ];
        news.into_iter().flatten().for_each(|event| self.emit(event));
        Ok(())
    }

    pub(crate) fn check_open(&self) -> Result<(), Error> {
        let ended = || Error::new(ErrorKind::Stale, format_args!("{} has ended", self.id));
        (!self.ending).then_some(()).ok_or_else(ended)
    }

    fn check_room(&self) -> Result<(), Error> {
        let full = || Error::invalid(format!("{MOST_REQUESTS} requests wait, so more are dropped"));
        (self.requests.len() + self.parked.len() < MOST_REQUESTS).then_some(()).ok_or_else(full)
    }

    /// A lost logout would hold a seat for good, so one for each player gets into a full queue.
    fn is_first_logout(&self, request: &Request) -> bool {
        let Request::Logout(id) = *request else { return false };
        let is_same = |other: &Request| matches!(other, Request::Logout(other) if *other == id);
        self.play.players.contains_key(&id) && !self.requests.iter().any(is_same)
    }

    pub(crate) fn request(&mut self, request: Request) {
        match self.check_room() {
            _ if self.ending => {}
            Ok(()) => self.context.requests.push_back(request),
            Err(_) if self.is_first_logout(&request) => self.context.requests.push_back(request),
            Err(_) if self.overflowed => {}
            Err(full) => {
                self.context.overflowed = true;
                self.emit(Event::Error(full));
            }
        }
    }

    /// Carries out the oldest request, if there is one and the world is ready for it.
    pub(crate) fn take_request(&mut self) -> bool {
        let ready = matches!(self.phase(), Phase::Playing | Phase::InTransition);
        let Some(request) = self.context.requests.pop_front_if(|_| ready) else { return false };
        self.context.overflowed &= !self.requests.is_empty();
        let result = self.carry_out(request);
        self.report(result);
        true
    }

    fn carry_out(&mut self, request: Request) -> Result<(), Error> {
        match request {
            Request::Login(id, login) => self.log_in(id, login),
            Request::Logout(id) => self.log_out(id, Departure::Left),
            Request::Rejoin(id) => self.rejoin(id),
            Request::Restart(id, why) => self.restart(id, why)?,
            Request::Possess(id, actor) => self.take_control(id, actor)?,
            Request::Spawned(actor, owner) => self.on_spawned(actor, owner),
            Request::StartMatch => {
                self.expect_match("start", Some(MatchState::WaitingToStart))?;
                self.context.play.start_asked = true;
                self.start_match_if_ready();
            }
            Request::EndMatch => {
                self.expect_match("end", Some(MatchState::InProgress))?;
                self.finish_match();
            }
            Request::AbortMatch => {
                self.expect_match("be aborted", None)?;
                self.set_match_state(MatchState::Aborted);
            }
            Request::Pause(paused) => self.set_paused(paused)?,
            Request::Cinematic(cinematic) => {
                if std::mem::replace(&mut self.context.play.state.cinematic, cinematic) != cinematic
                {
                    self.emit(Event::Cinematic(cinematic));
                }
            }
            Request::ResetLevel => self.start_reset()?,
            Request::ScriptEvent { from, name, value } => self.deliver_event(from, &name, &value),
            Request::Input { action, value } => self.deliver_input(&action, &value),
        }
        Ok(())
    }

    fn set_paused(&mut self, paused: bool) -> Result<(), Error> {
        if self.state().paused == paused {
            return Ok(());
        }
        match self.ask_mode(|mode, game| !paused || mode.can_pause(game)) {
            None => return Err(Error::invalid("only a world with a mode can pause or go on")),
            Some(false) => return Err(Error::invalid("the mode does not allow a pause")),
            Some(true) => self.context.play.state.paused = paused,
        }
        self.emit(Event::Paused(paused));
        Ok(())
    }
}

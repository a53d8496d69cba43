//! Getting a player a pawn, once there is ground for it, and keeping their viewer on it.

use std::ops::Bound;

use farfield_world::{ActorId, Area, Readiness, Viewer};

use super::cast::pawn_id;
use crate::facade::not_logged_in;
use crate::requests::Request;
use crate::{Error, ErrorKind, Event, Game, PlayerId, PlayerStatus, Role};

/// When not all that a player would see can be had, what lies this near is enough.
const GROUND_METRES: f64 = 8.0;

/// Why a player is restarted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Restart {
    /// Game code wants a new pawn for them, whatever they have.
    Asked,
    /// They should have a pawn, if they have none and the mode agrees.
    Due,
    /// The same, but a pawn of theirs that a save has brought stays where it is.
    Resumed,
}

impl Game<'_> {
    pub(crate) fn restart(&mut self, id: PlayerId, why: Restart) -> Result<(), Error> {
        match (self.player(id).map(|player| player.status), why) {
            (None, Restart::Asked) => return Err(not_logged_in(id).about("cannot restart")),
            (None | Some(PlayerStatus::Travelling), _) => return Ok(()),
            (_, Restart::Asked) => self.scrap_pawn(id),
            (Some(PlayerStatus::Idle), _) => {}
            _ => return Ok(()),
        }
        let saved = self.world().world_transform(pawn_id(id)).filter(|_| why == Restart::Resumed);
        let known = saved.or(self.player_mut(id).start);
        let Some(start) = known.or_else(|| self.ask_mode(|mode, game| mode.choose_start(game, id)))
        else {
            return Ok(());
        };
        if !start.is_finite() {
            return Err(Error::invalid(format_args!("the start of {id} is not finite")));
        }
        self.place_viewer(id, start.translation())?;
        self.player_mut(id).start = Some(start);

        let allowed = |game: &mut Self| game.ask_mode(|mode, game| mode.can_restart(game, id));
        if why == Restart::Asked || allowed(self) == Some(true) {
            self.player_mut(id).status = PlayerStatus::Waiting;
            self.context.play.waiting.insert(id);
            self.advance_pawn(id);
        }
        Ok(())
    }

    /// Queues a restart of each player who passes the test, so that many fit the budget.
    pub(super) fn restart_all(&mut self, why: Restart, test: impl Fn(&crate::Player) -> bool) {
        let context = &mut *self.context;
        let idle = context.play.players.values().filter(|it| it.status == PlayerStatus::Idle);
        context.requests.extend(idle.filter(|it| test(it)).map(|it| Request::Restart(it.id, why)));
    }

    fn place_viewer(&mut self, id: PlayerId, position: [f64; 3]) -> Result<(), Error> {
        let viewer = self.player_mut(id).viewer;
        let world = self.world_mut();
        match viewer.filter(|&viewer| world.streamer().viewer(viewer).is_some()) {
            Some(viewer) => world.move_viewer(viewer, position)?,
            None => self.player_mut(id).viewer = Some(world.add_viewer(Viewer::at(position))?),
        }
        Ok(())
    }

    /// Looks at the next waiting player of this frame's round. Returns whether there was one.
    pub(crate) fn take_waiting_player(&mut self) -> bool {
        let play = &mut self.context.play;
        let after = |last| play.waiting.range((Bound::Excluded(last), Bound::Unbounded)).next();
        play.round = play.round.and_then(after).copied();
        play.round.map(|id| self.advance_pawn(id)).is_some()
    }

    pub(super) fn advance_pawn(&mut self, id: PlayerId) {
        let pawn = pawn_id(id);
        if self.player_mut(id).status != PlayerStatus::Waiting {
            return;
        }
        if !self.player_mut(id).spawning || self.world().world_transform(pawn).is_none() {
            match self.put_pawn(id) {
                Ok(true) => self.player_mut(id).spawning = true,
                Ok(false) => return,
                Err(error) => {
                    self.release_pawn(id);
                    return self.emit(Event::Error(error.about(format_args!("no pawn for {id}"))));
                }
            }
        }
        if self.world().resolve(pawn).is_some() {
            self.give_control(id, pawn);
        }
    }

    /// Gives up a waiting player's pawn that cannot spawn, unless a retry or more memory may yet
    /// bring it.
    pub(super) fn on_actor_failed(&mut self, actor: ActorId, error: &Error) {
        let owner = self.context.play.waiting.iter().find(|&&id| pawn_id(id) == actor);
        let Some(&id) = owner else { return };
        if !error.is_passing() && error.kind() != ErrorKind::DoesNotFit {
            self.scrap_pawn(id);
            self.emit(Event::Error(error.clone().about(format_args!("no pawn for {id}"))));
        } else if !std::mem::replace(&mut self.player_mut(id).warned, true) {
            self.emit(Event::Error(error.clone().about(format_args!("the pawn of {id}"))));
        }
    }

    /// Puts the pawn at its start, if that is ready. Returns whether it did.
    fn put_pawn(&mut self, id: PlayerId) -> Result<bool, Error> {
        let player = self.player_mut(id);
        let (start, warned) = (player.start.expect("a waiting player has a start"), player.warned);
        match self.start_readiness(id, start.translation())? {
            Readiness::Ready => {}
            Readiness::Pending(_) => return Ok(false),
            _ if warned => return Ok(false),
            // A retry or more memory may yet bring it, so the player goes on waiting.
            unavailable => {
                self.player_mut(id).warned = true;
                let error = crate::error::why_not(unavailable);
                self.emit(Event::Error(error.about(format_args!("the start of {id}"))));
                return Ok(false);
            }
        }
        if self.world().world_transform(pawn_id(id)).is_some() {
            let world = self.world_mut();
            if world.world_transform(pawn_id(id)) != Some(start) {
                world.reparent(pawn_id(id), None)?;
                world.set_transform(pawn_id(id), start)?;
            }
            return Ok(true);
        }
        let spectator = self.player_mut(id).login.is_spectator();
        let role = if spectator { Role::Spectator } else { Role::Pawn };
        let class = self.ask_mode(|mode, game| mode.pawn_class(game, id)).flatten();
        let class = class.or_else(|| Some(self.rules()?.class_of(role).into())).unwrap_or_default();
        match self.spawn_pawn(id, &class, start) {
            // The host has yet to despawn the pawn before it.
            Err(error) if error.kind() == ErrorKind::Duplicate => Ok(false),
            other => other.map(|()| true),
        }
    }

    fn start_readiness(&mut self, id: PlayerId, position: [f64; 3]) -> Result<Readiness, Error> {
        self.place_viewer(id, position)?;
        let viewer = self.player_mut(id).viewer.expect("it has just been placed");
        let world = self.world();
        let all = world.level_readiness(Area::Viewer(viewer));
        if all.is_ready() || all.is_pending() {
            return Ok(all);
        }
        let mut ground = Readiness::Ready;
        world.streamer().needed_at(position, GROUND_METRES, |level, _| {
            if ground.is_ready() {
                ground = world.level_readiness(Area::Level(level));
            }
        })?;
        Ok(ground)
    }

    pub(crate) fn take_control(
        &mut self,
        id: PlayerId,
        actor: Option<ActorId>,
    ) -> Result<(), Error> {
        let player = self.player(id).ok_or_else(|| not_logged_in(id).about("cannot possess"))?;
        if player.status == PlayerStatus::Travelling {
            return Err(Error::invalid(format_args!("cannot possess: {id} is travelling")));
        }
        let Some(actor) = actor else {
            self.release_pawn(id);
            return Ok(());
        };
        if player.pawn == Some(actor) {
            return Ok(());
        }
        let missing = || {
            let why = format!("{id} cannot possess actor {actor}, which is not in the world");
            Error::new(ErrorKind::NotFound, why)
        };
        let place = self.world().world_transform(actor).ok_or_else(missing)?;
        self.place_viewer(id, place.translation())?;
        self.give_control(id, actor);
        Ok(())
    }

    fn give_control(&mut self, id: PlayerId, pawn: ActorId) {
        let holder = self.players().find(|other| other.pawn == Some(pawn)).map(|other| other.id);
        holder.into_iter().chain([id]).for_each(|id| self.release_pawn(id));
        let player = self.player_mut(id);
        (player.pawn, player.status) = (Some(pawn), PlayerStatus::Playing);
        self.emit(Event::Possessed { player: id, pawn });
        self.tell_mode("possessed", |mode, game| mode.possessed(game, id, pawn));
    }

    /// Leaves a player with no pawn and none coming.
    pub(super) fn release_pawn(&mut self, id: PlayerId) {
        self.context.play.waiting.remove(&id);
        let player = self.player_mut(id);
        (player.start, player.spawning, player.warned) = (None, false, false);
        if player.status != PlayerStatus::Travelling {
            player.status = PlayerStatus::Idle;
        }
        if let Some(pawn) = player.pawn.take() {
            self.emit(Event::Unpossessed { player: id, pawn });
        }
    }

    pub(super) fn scrap_pawn(&mut self, id: PlayerId) {
        self.release_pawn(id);
        // The next pawn will have the same id, and must not pass for one that another has taken.
        let holder = self.players().find(|other| other.pawn == Some(pawn_id(id))).map(|it| it.id);
        holder.into_iter().for_each(|holder| self.release_pawn(holder));
        self.discard(pawn_id(id));
    }

    /// Moves each viewer to its pawn, and finds the pawns that have gone. One that a restore
    /// has taken was not destroyed, so the mode is not told of it.
    pub(super) fn follow_pawns(&mut self, restoring: bool) {
        let Ok(world) = self.shared.runtime.world_mut(self.context.world) else { return };
        let mut lost = Vec::new();
        for player in self.context.play.players.values() {
            let (Some(pawn), Some(viewer)) = (player.pawn, player.viewer) else { continue };
            match world.world_transform(pawn) {
                // Game code is free to have removed the viewer.
                Some(place) => _ = world.move_viewer(viewer, place.translation()),
                None => lost.push(player.id),
            }
        }
        for id in lost {
            self.release_pawn(id);
            if !restoring {
                self.tell_mode("pawn_lost", |mode, game| mode.pawn_lost(game, id));
            }
        }
    }
}

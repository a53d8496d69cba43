//! Players coming and going.

use std::time::Duration;

use super::Restart;
use super::cast::pawn_id;
use crate::{
    Departure, Event, Game, Login, Phase, Player, PlayerId, PlayerState, PlayerStatus, Role,
};

/// States kept for players who may return. The oldest gives way.
const MOST_ABSENTEES: usize = 4096;

pub(crate) struct Absentee {
    login: Login,
    state: PlayerState,
    left_at: Duration,
}

impl Game<'_> {
    pub(crate) fn log_in(&mut self, id: PlayerId, login: Login) {
        if self.phase() == Phase::InTransition {
            return self.context.parked.push((id, login));
        }
        let controller = match self.pre_login(&login).map(|()| self.rules()) {
            Ok(rules) => rules.expect("it has let one in").manager_id(Role::Controller, Some(id)),
            Err(reason) => return self.emit(Event::LoginRefused { player: id, reason }),
        };

        // One who is logged in again by a hard travel arrives where that leads.
        let own_portal = login.url().portal().filter(|_| !login.has_travelled);
        let portal = own_portal.or(self.last_url.portal()).map(String::from);
        self.context.play.state.players.insert(id, PlayerState::new(id, &login));
        let player = Player {
            id,
            login,
            status: PlayerStatus::Idle,
            counted: false,
            controller,
            portal,
            viewer: None,
            pawn: None,
            start: None,
            spawning: false,
            warned: false,
        };
        self.context.play.players.insert(id, player);
        self.spawn_managers(Some(id));
        self.tell_mode("login", |mode, game| mode.login(game, id));

        self.player_mut(id).counted = true;
        self.emit(Event::LoggedIn { player: id });
        self.restore_state(id);
        self.tell_mode("post_login", |mode, game| mode.post_login(game, id));

        self.start_player(id, Restart::Resumed);
    }

    fn pre_login(&mut self, login: &Login) -> Result<(), String> {
        self.session().ok_or("this world has no game mode")?.admit(login, self.counts())?;
        let shares_account = |player: &Player| player.login.account() == login.account();
        if login.account().is_some() && self.players().any(shares_account) {
            return Err("that account is logged in already".into());
        }
        self.ask_mode(|mode, game| mode.pre_login(game, login)).unwrap_or(Ok(()))
    }

    fn restore_state(&mut self, id: PlayerId) {
        let window = self.session().map_or(Duration::ZERO, |session| session.return_window);
        let (now, play) = (self.shared.now, &mut self.context.play);
        while play.absentees.pop_front_if(|absentee| now - absentee.left_at > window).is_some() {}
        let login = &play.players[&id].login;
        let found = play.absentees.iter().rposition(|absentee| login.is_return_of(&absentee.login));
        let Some(Absentee { state: old, .. }) = found.and_then(|at| play.absentees.remove(at))
        else {
            return;
        };
        if let Some(state) = play.state.players.get_mut(&id) {
            state.score = old.score;
            state.properties.extend(old.properties);
            if login.name().is_none() {
                state.name = old.name;
            }
        }
        self.emit(Event::Returned { player: id });
    }

    pub(crate) fn rejoin(&mut self, id: PlayerId) {
        let (Some(rules), Some(_)) = (self.rules(), self.player(id)) else { return };
        let controller = rules.manager_id(Role::Controller, Some(id));
        let portal = self.last_url.portal().map(String::from);
        let player = self.player_mut(id);
        (player.status, player.controller, player.portal) =
            (PlayerStatus::Idle, controller, portal);
        self.spawn_managers(Some(id));
        self.emit(Event::Rejoined { player: id });
        self.start_player(id, Restart::Due);
    }

    fn start_player(&mut self, id: PlayerId, why: Restart) {
        self.tell_mode("start_player", |mode, game| mode.start_player(game, id));
        let restarted = self.restart(id, why);
        self.report(restarted);
    }

    pub(crate) fn log_out(&mut self, id: PlayerId, why: Departure) {
        if let Some(at) = self.parked.iter().position(|&(other, _)| other == id) {
            _ = self.context.parked.remove(at);
            self.emit(Event::LoginRefused {
                player: id,
                reason: "the player left during the travel".into(),
            });
        }
        if self.player(id).is_none() {
            return;
        }
        self.tell_mode("logout", |mode, game| mode.logout(game, id, why));
        self.withdraw(id);
        for actor in self.managers(Some(id)).into_iter().chain([pawn_id(id)]) {
            self.discard(actor);
        }

        let play = &mut self.context.play;
        let gone = play.players.remove(&id).zip(play.state.players.remove(&id));
        if let Some((Player { login, .. }, state)) = gone
            && login.is_return_of(&login)
        {
            if play.absentees.len() == MOST_ABSENTEES {
                play.absentees.pop_front();
            }
            play.absentees.push_back(Absentee { login, state, left_at: self.shared.now });
        }
        self.emit(Event::LoggedOut { player: id, why });
    }

    /// Takes a player's pawn and viewer from them.
    pub(crate) fn withdraw(&mut self, id: PlayerId) {
        self.release_pawn(id);
        if let Some(viewer) = self.player_mut(id).viewer.take() {
            // Game code is free to have removed it.
            _ = self.world_mut().remove_viewer(viewer);
        }
    }

    /// No hook can remove a player, so one who has been found is there until the step ends.
    pub(crate) fn player_mut(&mut self, id: PlayerId) -> &mut Player {
        self.context.play.players.get_mut(&id).expect("the player was found in this step")
    }
}

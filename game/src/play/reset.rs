//! Resetting the level, and carrying on after any restore.

use farfield_world::Promise;

use super::Restart;
use crate::{Error, Event, Game, Phase, PlayerId};

impl Game<'_> {
    pub(crate) fn player_ids(&self) -> Vec<PlayerId> {
        self.play.players.keys().copied().collect()
    }

    pub(crate) fn start_reset(&mut self) -> Result<(), Error> {
        let playing = self.has_authority() && self.phase() == Phase::Playing;
        let baseline = self.play.baseline.clone().filter(|_| playing);
        let refusal = || Error::invalid("only a map that is played with a mode can be reset");
        self.context.play.reset = Some(self.world_mut().restore(&baseline.ok_or_else(refusal)?)?);
        self.player_ids().into_iter().for_each(|id| self.scrap_pawn(id));
        Ok(())
    }

    pub(super) fn give_up_failed_reset(&mut self) {
        if let Some(Err(error)) = self.play.reset.as_ref().and_then(Promise::result) {
            self.context.play.reset = None;
            self.emit(Event::Error(error.about("cannot reset the level")));
            self.restart_all(Restart::Due, |_| true);
        }
    }

    /// The persistent level is visible once more, so any actor may have been replaced.
    pub(super) fn on_restored(&mut self) {
        self.give_up_failed_reset();
        self.follow_pawns(true);
        let owners = self.player_ids().into_iter().map(Some);
        [None].into_iter().chain(owners).for_each(|owner| self.spawn_managers(owner));
        let mut why = Restart::Resumed;
        if self.context.play.reset.take_if(|reset| reset.result().is_some()).is_some() {
            why = Restart::Due;
            self.emit(Event::LevelReset);
            self.tell_mode("level_reset", |mode, game| mode.level_reset(game));
        }
        self.restart_all(why, |_| true);
    }
}

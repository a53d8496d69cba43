//! The states of a match.

use super::Restart;
use crate::{Error, Event, Game, MatchState};

impl Game<'_> {
    /// A client's match state is only a copy.
    fn own_match_state(&self) -> Option<MatchState> {
        self.state().match_state.filter(|_| self.has_authority())
    }

    pub(crate) fn expect_match(&self, verb: &str, state: Option<MatchState>) -> Result<(), Error> {
        match self.own_match_state() {
            None => Err(Error::invalid(format_args!("this world runs no match that could {verb}"))),
            Some(now) if state.is_some_and(|state| state != now) => {
                Err(Error::invalid(format_args!("a match that is {now:?} cannot {verb}")))
            }
            Some(_) => Ok(()),
        }
    }

    pub(crate) fn set_match_state(&mut self, to: MatchState) {
        let Some(from) = self.own_match_state().filter(|&from| from != to) else { return };
        self.context.play.state.match_state = Some(to);
        self.context.play.interrupted = Some(from).filter(|_| to == MatchState::LeavingMap);
        self.emit(Event::MatchState(to));
        self.tell_mode("match_state_changed", |mode, game| mode.match_state_changed(game, from));
    }

    pub(super) fn open_match(&mut self) {
        match &mut self.context.play.interrupted {
            Some(before) => *before = MatchState::WaitingToStart,
            None => self.set_match_state(MatchState::WaitingToStart),
        }
    }

    /// Takes the match up again after a travel that came to nothing.
    pub(crate) fn resume_match(&mut self) {
        if let Some(before) = self.play.interrupted {
            self.set_match_state(before);
            // These have joined in the meantime.
            self.restart_all(Restart::Due, |player| player.start.is_some());
        }
    }

    pub(crate) fn start_match_if_ready(&mut self) {
        if self.own_match_state() != Some(MatchState::WaitingToStart) || self.state().paused {
            return;
        }
        let wanted = self.play.start_asked
            || self.ask_mode(|mode, game| mode.ready_to_start_match(game)) == Some(true);
        if wanted && self.is_streaming_ready() {
            self.set_match_state(MatchState::InProgress);
            self.tell_mode("match_started", |mode, game| mode.match_started(game));
            self.restart_all(Restart::Due, |_| true);
        }
    }

    pub(super) fn end_match_if_due(&mut self) {
        if self.own_match_state() == Some(MatchState::InProgress)
            && self.ask_mode(|mode, game| mode.ready_to_end_match(game)) == Some(true)
        {
            self.finish_match();
        }
    }

    pub(crate) fn finish_match(&mut self) {
        self.set_match_state(MatchState::WaitingPostMatch);
        self.tell_mode("match_ended", |mode, game| mode.match_ended(game));
    }
}

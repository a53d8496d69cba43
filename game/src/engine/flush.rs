//! A flush: rounds of frames with no budget, with waits for I/O between them.

use std::time::Duration;

use farfield_world::{Area, Flushed, WorldId};

use super::frame::Turn;
use super::{Engine, Frame, Output};
use crate::{Context, Error, Event};

/// A step may show its effect only in the round after the next.
const QUIET_ROUNDS: u32 = 3;
/// Ends a flush in which hooks keep answering each other.
const MOST_ROUNDS: u32 = 1024;

pub(super) struct Flush {
    /// `None` for an area or when closing, which the runtime's own flush sees to the end.
    timeout_at: Option<Duration>,
    rounds: u32,
    /// Rounds since anything happened.
    quiet: u32,
    failed_travel: Option<Error>,
    outcome: Option<Result<(), Error>>,
}

impl Flush {
    fn new(timeout_at: Option<Duration>) -> Self {
        Self { timeout_at, rounds: 0, quiet: 0, failed_travel: None, outcome: None }
    }

    pub(super) fn stir(&mut self) {
        self.quiet = 0;
    }

    pub(super) fn note(&mut self, output: &Output) {
        self.stir();
        if let Output::Event(_, Event::TravelFailed { url, error }) = output {
            let about = || error.clone().about(format_args!("cannot travel to \"{url}\""));
            self.failed_travel.get_or_insert_with(about);
        }
    }

    pub(super) fn result(&self) -> Result<(), Error> {
        let early = || Err(Error::invalid("the flush still has outputs to give"));
        let outcome = self.outcome.clone().unwrap_or_else(early);
        self.failed_travel.clone().map_or(outcome, Err)
    }
}

impl Engine {
    /// Opens a frame with no budget, whose [`next`](Frame::next) waits for I/O until travels have
    /// ended, requests are carried out and the contexts' worlds have streamed in, or for `timeout`.
    /// No game time passes and nothing ticks. [`finish`](Frame::finish) says how it ended.
    ///
    /// It suits a start-up, a tool or a test. farfield never starts one.
    pub fn flush(&mut self, timeout: Duration) -> Frame<'_> {
        self.frame_until(Some(self.clock().saturating_add(timeout)));
        self.prepare(None);
        self.shared.runtime.frame(Duration::ZERO, Duration::MAX).detach();
        Frame(self)
    }

    /// The [runtime's flush](farfield_world::Runtime::flush) of one area, in which the contexts
    /// still follow the changes. It waits for no travel.
    pub fn flush_area(&mut self, world: WorldId, area: Area, timeout: Duration) -> Frame<'_> {
        self.frame_until(None);
        self.prepare(None);
        self.shared.runtime.flush(world, area, timeout).detach();
        Frame(self)
    }

    /// What [`finish`](Frame::finish) would say, if the latest frame was a flush and has given its
    /// last output. It is for a [detached](Frame::detach) one.
    pub fn flushed(&self) -> Option<Result<(), Error>> {
        self.flush.as_ref().filter(|flush| flush.outcome.is_some()).map(Flush::result)
    }

    /// Ends every context's play, and opens a frame with no budget that despawns and releases
    /// everything. The worlds can still be saved afterwards.
    pub fn close(&mut self) -> Frame<'_> {
        self.frame_until(None);
        self.begin_close();
        self.shared.runtime.close().detach();
        Frame(self)
    }

    fn frame_until(&mut self, timeout_at: Option<Duration>) {
        self.flush = Some(Flush::new(timeout_at));
        self.turn = Some(Turn::new(self.clock(), Duration::MAX));
    }

    /// At the end of a round: opens another, if this is a flush that is not over.
    pub(super) fn continue_flush(&mut self, turn: &mut Turn) -> bool {
        let Some(mut flush) = self.flush.take() else { return false };
        flush.outcome = self.next_round(&mut flush);
        *turn = Turn::new(self.clock(), Duration::MAX);
        self.flush.insert(flush).outcome.is_none()
    }

    fn next_round(&mut self, flush: &mut Flush) -> Option<Result<(), Error>> {
        let ending = |flushed: Flushed| Some(flushed.into_result());
        let last = self.shared.runtime.flushed();
        let Some(timeout_at) = flush.timeout_at else {
            return ending(last.unwrap_or(Flushed::Ready));
        };
        (flush.rounds, flush.quiet) = (flush.rounds + 1, flush.quiet + 1);
        if flush.quiet > QUIET_ROUNDS {
            let stuck = self.pending_world().and(last);
            return ending(stuck.unwrap_or(Flushed::Ready));
        }
        if flush.rounds > MOST_ROUNDS {
            return Some(Err(Error::invalid("the game's hooks never stop asking for more")));
        }
        let left = timeout_at.saturating_sub(self.clock());
        if left.is_zero() && (self.is_travelling() || self.pending_world().is_some()) {
            return ending(Flushed::TimedOut);
        }

        self.prepare(None);
        let mut journeys = self.contexts.iter().filter_map(|context| context.journey.as_ref());
        let reading = journeys.any(|journey| journey.wait_for_map(left));
        if reading {
            flush.stir();
        }
        let left = timeout_at.saturating_sub(self.clock());
        match self.pending_world().filter(|_| !reading) {
            Some(world) => self.shared.runtime.flush(world, Area::All, left).detach(),
            None => self.shared.runtime.frame(Duration::ZERO, Duration::MAX).detach(),
        }
        None
    }

    fn is_travelling(&self) -> bool {
        self.contexts.iter().any(|context| context.pending_travel().is_some())
    }

    /// A world to wait for. One that is being left is not worth it.
    fn pending_world(&self) -> Option<WorldId> {
        let worlds = |context: &'_ Context| -> Vec<WorldId> {
            let staying =
                context.journey.is_none() || context.phase() == crate::Phase::InTransition;
            let ahead = context.journey.iter().flat_map(|journey| journey.worlds());
            staying.then_some(context.world).into_iter().chain(ahead).collect()
        };
        let is_pending = |&id: &WorldId| {
            self.runtime().world(id).is_ok_and(|world| world.readiness(Area::All).is_pending())
        };
        self.contexts.iter().flat_map(worlds).find(is_pending)
    }
}

//! A frame: the runtime's changes, with the game's own work and events among them.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use farfield_world::{Change, Notice};

use super::Engine;
use crate::{Context, ContextId, Error, ErrorKind, Event, Game, Phase};

/// Ends a frame in which hooks keep answering each other, even if it has no budget.
const MOST_STEPS: u32 = 4096;
/// Waiting players looked at in one step. With only one, a round would not outrun the logins.
const WAITERS: usize = 4;

/// One item of the stream. There will be no third variant: [`Change`] and [`Event`] grow instead.
#[derive(Debug)]
pub enum Output {
    /// Something for the host to do, as a runtime alone would give it.
    Change(Change),
    /// Something that has happened in a context.
    Event(ContextId, Event),
}

/// What the open frame may still spend.
pub(super) struct Turn {
    deadline: Duration,
    /// What is left of the half of the budget that the game may take before streaming has had its.
    share: Duration,
    steps: u32,
    /// The runtime's frame is open.
    streaming: bool,
}

impl Turn {
    pub(super) fn new(now: Duration, budget: Duration) -> Self {
        Self { deadline: now.saturating_add(budget), share: budget / 2, steps: 0, streaming: true }
    }

    fn allows_step(&self, now: Duration) -> bool {
        let has_time = now < self.deadline && !(self.streaming && self.share.is_zero());
        self.steps == 0 || (has_time && self.steps < MOST_STEPS)
    }
}

/// One frame's part of the stream. Take its [`next`](Self::next) until there is none, and carry
/// each out before taking another. It dereferences to the [`Engine`]. Dropping it early loses
/// nothing.
#[derive(Debug)]
#[must_use = "nothing happens unless its outputs are taken"]
pub struct Frame<'a>(pub(super) &'a mut Engine);

impl Engine {
    /// Opens a frame, and ends one that is still open.
    ///
    /// First, outside the budget, travels that have been asked for start, modes and scripts tick,
    /// and viewers follow their pawns. `budget` is the real time for the rest: streaming, travel,
    /// requests and what the host does with each change. A frame with nothing to do allocates
    /// nothing.
    pub fn frame(&mut self, dt: Duration, budget: Duration) -> Frame<'_> {
        self.flush = None;
        self.shared.now = self.shared.now.saturating_add(dt);
        self.prepare(Some(dt));
        self.turn = Some(Turn::new(self.clock(), budget));
        self.shared.runtime.frame(dt, budget).detach();
        Frame(self)
    }

    pub(super) fn clock(&self) -> Duration {
        self.shared.runtime.loader().now()
    }

    pub(super) fn prepare(&mut self, dt: Option<Duration>) {
        self.shared.is_flushing = dt.is_none();
        self.shared.runtime.end_frame();
        self.bury_worlds();
        self.each_game(|game| {
            if game.ending {
                return game.end();
            }
            game.unveil_if_due();
            game.start_travel();
            dt.into_iter().for_each(|dt| game.tick(dt));
            game.watch();
        });
        // What the old map leaves must last until the new one has claimed its share of it.
        let is_moving = |context: &Context| {
            context.pending_travel().is_some() || (context.play.settling && !context.play.stranded)
        };
        let keep = self.contexts.iter().any(is_moving);
        if std::mem::replace(&mut self.keeps_garbage, keep) != keep {
            self.shared.runtime.keep_garbage(keep);
        }
    }

    /// The next output of a [detached](Frame::detach) frame, or `None` once it is over.
    pub fn next_output(&mut self) -> Option<Output> {
        loop {
            let mut turn = self.turn.take()?;
            let (output, goes_on) = match self.shared.events.pop_front() {
                Some((context, event)) => (Some(self.announce(context, event)), true),
                None if self.step(&mut turn) => (None, true),
                None if turn.streaming => {
                    let change = self.shared.runtime.next_change();
                    turn.streaming = change.is_some();
                    (change.filter(|change| self.observe(change)).map(Output::Change), true)
                }
                None => (None, self.continue_flush(&mut turn)),
            };
            self.turn = goes_on.then_some(turn);
            if let Some(output) = output {
                self.flush.iter_mut().for_each(|flush| flush.note(&output));
                return Some(output);
            }
        }
    }

    /// Takes one step of each kind in each context, so that none starves another. Returns whether
    /// there was any.
    fn step(&mut self, turn: &mut Turn) -> bool {
        let may_have_work =
            |it: &Context| it.look_due || it.play.round.is_some() || !it.requests.is_empty();
        if !self.contexts.iter().any(may_have_work) {
            return false;
        }
        let began = self.clock();
        if !turn.allows_step(began) {
            return false;
        }
        let (mut advanced, mut looked) = (false, false);
        self.each_game(|game| {
            if std::mem::take(&mut game.context.look_due) {
                game.context.look_due = game.advance_entry() || game.advance_journey();
            }
            advanced |= game.look_due || game.take_request();
            looked |= (0..WAITERS).take_while(|_| game.take_waiting_player()).count() > 0;
        });
        if advanced {
            self.flush.iter_mut().for_each(|flush| flush.stir());
        }
        if advanced || looked {
            turn.steps += 1;
            turn.share = turn.share.saturating_sub(self.clock().saturating_sub(began));
        }
        advanced || looked
    }

    fn announce(&mut self, context: ContextId, event: Event) -> Output {
        if let Some(mut instance) = self.shared.instance.take() {
            if let Ok(mut game) = self.game(context) {
                let result = instance.event(&mut game, &event);
                // An instance that fails at every event would otherwise feed itself for ever.
                if !matches!(&event, Event::Error(error) if error.kind() == ErrorKind::Hook) {
                    game.report_hook("`event` of the game instance", result);
                }
            }
            self.shared.instance = Some(instance);
        }
        Output::Event(context, event)
    }

    /// Returns whether the host should be given the change.
    fn observe(&mut self, change: &Change) -> bool {
        let world = match change {
            Change::Notice(world, Notice::Closed) => {
                let retired = self.shared.retired.iter_mut().filter(|it| it.world == *world);
                retired.for_each(|retired| retired.told = true);
                return true;
            }
            Change::Notice(world, _) => *world,
            Change::Level(level) => level.world(),
            Change::Spawn(actors) => actors.world(),
            Change::OriginShift(shift) => shift.world(),
            _ => return true,
        };
        let is_its = |it: &&mut Context| it.world == world && it.phase() != Phase::Ended;
        let context = self.contexts.iter_mut().find(is_its);
        context.is_none_or(|context| Game { shared: &mut self.shared, context }.observe(change))
    }
}

impl Frame<'_> {
    /// The next change or event, or `None` once the frame is over.
    #[expect(clippy::should_implement_trait, reason = "a `for` loop would keep the frame borrowed")]
    pub fn next(&mut self) -> Option<Output> {
        self.0.next_output()
    }

    /// Ends a flush that has given its last output, with what went wrong in it: the time ran out,
    /// uploads await acknowledgement, or a travel failed. Any other frame ends well.
    pub fn finish(self) -> Result<(), Error> {
        self.0.flush.as_ref().map_or(Ok(()), |flush| flush.result())
    }

    /// Gives the borrow back and leaves the frame open, for a host that cannot hold one while it
    /// spawns. It then takes the outputs with [`Engine::next_output`].
    pub fn detach(self) {
        std::mem::forget(self);
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        self.0.turn = None;
        self.0.shared.runtime.end_frame();
    }
}

impl Deref for Frame<'_> {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        self.0
    }
}

impl DerefMut for Frame<'_> {
    fn deref_mut(&mut self) -> &mut Engine {
        self.0
    }
}

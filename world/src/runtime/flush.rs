//! A flush: a frame with no budget, which waits for I/O until an area is there.

use std::time::Duration;

use farfield_streaming::{LevelId, Target};

use super::{Frame, Runtime};
use crate::error::{Error, ErrorKind};
use crate::handle::WorldId;
use crate::world::{Area, Outcome, Readiness};

/// How often a flush looks whether cancelled reads, which wake no one, have left their room.
const CROWDED_POLL: Duration = Duration::from_millis(1);

/// How a flush ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Flushed {
    /// The area is all there; or, for closing, nothing is left.
    Ready,
    /// A level of it failed, or it cannot come because nothing asks for it.
    Failed(Error),
    /// Some of it does not fit under the memory cap.
    #[non_exhaustive]
    DoesNotFit {
        /// How much higher the cap would have to be for all that is wanted to fit.
        shortfall_bytes: u64,
    },
    /// The time ran out. Streaming goes on in later frames.
    TimedOut,
    /// Only [deferred](Runtime::defer) uploads are left. End them, and flush again.
    AwaitingAcknowledgements,
}

impl Flushed {
    /// Anything but [`Ready`](Self::Ready) as an error.
    pub fn into_result(self) -> Result<(), Error> {
        Err(match self {
            Self::Ready => return Ok(()),
            Self::Failed(error) => error,
            Self::DoesNotFit { shortfall_bytes } => Error::new(
                ErrorKind::DoesNotFit,
                format_args!(
                    "the area does not fit: the memory cap is {shortfall_bytes} bytes short"
                ),
            ),
            Self::TimedOut => Error::new(ErrorKind::TimedOut, "the area was not ready in time"),
            Self::AwaitingAcknowledgements => Error::new(
                ErrorKind::Upload,
                "the area waits for uploads that the engine has deferred",
            ),
        })
    }
}

pub(super) struct Flush {
    /// `None` when closing.
    goal: Option<(WorldId, Area)>,
    timeout_at: Duration,
    /// Levels last seen on their way. The whole area is looked at only when none of these is.
    watched: Vec<(LevelId, Target)>,
    /// Watching found nothing to wait for, so the area is looked at when there is nothing to do.
    blind: bool,
    outcome: Option<Flushed>,
}

impl Runtime {
    /// Opens a frame with no budget, whose [`next`](Frame::next) waits for I/O until the area is no
    /// longer pending, or for `timeout`. Then [`Frame::flushed`] says how it ended. No game time
    /// passes.
    pub fn flush(&mut self, world: WorldId, area: Area, timeout: Duration) -> Frame<'_> {
        self.flush_until(Some((world, area)), timeout)
    }

    /// Opens a frame with no budget that despawns and releases everything, and waits for saves that
    /// are being written. The worlds can still be saved afterwards.
    pub fn close(&mut self) -> Frame<'_> {
        self.begin_close();
        self.flush_until(None, Duration::MAX)
    }

    fn flush_until(&mut self, goal: Option<(WorldId, Area)>, timeout: Duration) -> Frame<'_> {
        let timeout_at = self.loader().now().saturating_add(timeout);
        let mut frame = self.frame(Duration::ZERO, Duration::MAX);
        (frame.allowance.upload_bytes, frame.allowance.flushing) = (u64::MAX, true);
        frame.flush =
            Some(Flush { goal, timeout_at, watched: Vec::new(), blind: false, outcome: None });
        frame
    }
}

impl Frame<'_> {
    /// How a flush ended, once [`next`](Self::next) has returned `None`. `None` before that, and for
    /// a frame that is no flush.
    pub fn flushed(&self) -> Option<Flushed> {
        self.flush.as_ref()?.outcome.clone()
    }

    pub(super) fn is_flush_over(&mut self, now: Duration) -> bool {
        let Some(flush) = &mut self.flush else { return false };
        if !flush.blind || now >= flush.timeout_at {
            flush.outcome =
                flush.look(self.runtime).or((now >= flush.timeout_at).then_some(Flushed::TimedOut));
        }
        flush.outcome.is_some()
    }

    /// With nothing to do, waits for the loader. Returns whether the flush goes on.
    pub(super) fn wait_in_flush(&mut self, now: Duration) -> bool {
        let Some(flush) = &mut self.flush else { return false };
        let runtime = &mut *self.runtime;
        let mut ticked = false;
        for world in runtime.worlds.values_mut().filter(|world| world.is_stale()) {
            world.tick();
            ticked = true;
        }
        flush.watched.clear();
        flush.outcome = flush.look(runtime);
        if flush.outcome.is_some() {
            return false;
        }
        if ticked || runtime.worlds().any(|world| world.has_announcements()) {
            return true;
        }
        let crowded = runtime.residency.has_reads_to_start();
        if runtime.residency.io.outstanding() == 0 && !crowded {
            let why = "no viewer or request asks for all of the area, so it will not come";
            let unasked = Flushed::Failed(Error::new(ErrorKind::Invalid, why));
            flush.outcome = Some(if runtime.residency.unacknowledged() > 0 {
                Flushed::AwaitingAcknowledgements
            } else {
                unasked
            });
            return false;
        }
        runtime.residency.share_spare_memory();
        runtime.note_peak();
        let left = flush.timeout_at.saturating_sub(now);
        runtime.residency.io.wait(if crowded { left.min(CROWDED_POLL) } else { left });
        true
    }
}

impl Flush {
    /// How the flush ends, if it does now.
    fn look(&mut self, runtime: &mut Runtime) -> Option<Flushed> {
        let Some((id, area)) = self.goal else {
            return runtime.is_closed().then_some(Flushed::Ready);
        };
        let Some(world) = runtime.worlds.get_mut(id.0) else {
            return Some(Flushed::Failed(super::no_such_world()));
        };
        let on_its_way = |world: &crate::WorldState, &(level, need): &(LevelId, Target)| {
            matches!(world.outcome(level, need), Outcome::Pending(_))
        };
        while self.watched.last().is_some_and(|need| !on_its_way(world, need)) {
            self.watched.pop();
        }
        // The engine must have been told of the last state before the flush is over.
        if !self.watched.is_empty() || world.has_announcements() {
            return None;
        }
        world.set_pressure(&runtime.residency);
        match world.readiness(area) {
            Readiness::Ready => Some(Flushed::Ready),
            Readiness::Failed(error) => Some(Flushed::Failed(error)),
            Readiness::DoesNotFit { shortfall_bytes } => {
                Some(Flushed::DoesNotFit { shortfall_bytes })
            }
            Readiness::Pending(_) => {
                self.watched = world.needs(area).unwrap_or_default();
                self.watched.retain(|need| on_its_way(world, need));
                self.blind = self.watched.is_empty();
                None
            }
        }
    }
}

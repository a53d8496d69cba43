//! A flush: a frame with no budget, which waits for I/O until an area is there.

use std::time::Duration;

use farfield_streaming::{LevelId, Target};

use super::{Frame, Runtime};
use crate::error::{Error, ErrorKind};
use crate::handle::WorldId;
use crate::world::{Area, Outcome, Readiness};

/// How often a flush looks at what wakes no one: cancelled reads leaving their room, and a map
/// that a reload reads.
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
    /// longer pending, or for `timeout`. Then [`flushed`](Self::flushed) says how it ended. No game time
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
        frame.allowance.iter_mut().for_each(|allowance| allowance.upload_bytes = u64::MAX);
        frame.flush =
            Some(Flush { goal, timeout_at, watched: Vec::new(), blind: false, outcome: None });
        frame
    }

    /// How the latest frame ended, if it was a flush and has given its last change.
    pub fn flushed(&self) -> Option<Flushed> {
        self.flush.as_ref()?.outcome.clone()
    }

    /// Lends the open flush, if there is one, to something that may end it. Returns whether it
    /// goes on.
    fn try_ending_flush(
        &mut self,
        end: impl FnOnce(&mut Flush, &mut Self) -> Option<Flushed>,
    ) -> Option<bool> {
        let mut flush = self.flush.take()?;
        flush.outcome = end(&mut flush, self);
        Some(self.flush.insert(flush).outcome.is_none())
    }

    pub(super) fn is_flush_over(&mut self, now: Duration) -> bool {
        let end = |flush: &mut Flush, runtime: &mut Self| {
            let timed_out = (now >= flush.timeout_at).then_some(Flushed::TimedOut);
            (!flush.blind || timed_out.is_some())
                .then(|| flush.look(runtime))
                .flatten()
                .or(timed_out)
        };
        self.try_ending_flush(end) == Some(false)
    }

    /// With nothing to do, waits for the loader. Returns whether a flush goes on.
    pub(super) fn wait_in_flush(&mut self, now: Duration) -> bool {
        self.try_ending_flush(|flush, runtime| flush.wait(runtime, now)) == Some(true)
    }
}

impl Flush {
    /// Ends the flush if nothing more can come, and else waits until something has.
    fn wait(&mut self, runtime: &mut Runtime, now: Duration) -> Option<Flushed> {
        let mut ticked = false;
        for world in runtime.worlds.values_mut().filter(|world| world.is_stale()) {
            world.tick();
            ticked = true;
        }
        // Looking at the whole area before every wait would cost the square of its size.
        if ticked || runtime.residency.io.outstanding() == 0 {
            self.watched.clear();
        }
        let outcome = self.look(runtime);
        if outcome.is_some() || ticked || runtime.worlds().any(|world| world.has_announcements()) {
            return outcome;
        }
        let crowded = runtime.residency.has_reads_to_start() || runtime.reloads.reads_map;
        if runtime.residency.io.outstanding() == 0 && !crowded {
            let why = "no viewer or request asks for all of the area, so it will not come";
            return Some(match runtime.residency.unacknowledged() {
                0 => Flushed::Failed(Error::new(ErrorKind::Invalid, why)),
                _ => Flushed::AwaitingAcknowledgements,
            });
        }
        runtime.residency.share_spare_memory();
        runtime.note_peak();
        let left = self.timeout_at.saturating_sub(now);
        runtime.residency.io.wait(if crowded { left.min(CROWDED_POLL) } else { left });
        runtime.residency.on_time_passed();
        None
    }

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

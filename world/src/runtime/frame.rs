//! A frame: the engine pulls changes until the budget is spent or there are none.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use super::Runtime;
use super::step::Step;
use crate::change::Change;
use crate::error::{Error, ErrorKind};

/// What the open frame may still spend.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub(super) budget: Duration,
    opened: Duration,
    pub(super) deadline: Duration,
    pub(super) upload_bytes: u64,
    /// A whole step has been taken, so the budget may now end the frame.
    pub(super) progressed: bool,
    /// A step has broken off after its bookkeeping, to tell what that did.
    pub(super) books_kept: bool,
}

/// One frame's part of the change stream. Take changes with [`next`](Self::next) until there are
/// none, and carry each out before taking another: that time counts toward the budget.
///
/// It is also the way back. It dereferences to the [`Runtime`], through which the engine reads and
/// writes its worlds and acknowledges uploads. Dropping it early loses nothing.
#[derive(Debug)]
#[must_use = "nothing streams unless the changes are taken"]
pub struct Frame<'a>(&'a mut Runtime);

impl Runtime {
    /// Opens a frame, and ends one that is still open. `dt` is the game time since the last, by
    /// which cool-downs, dwell and garbage age. `budget` is the real time that farfield and the
    /// engine may spend on streaming.
    ///
    /// A frame with nothing to do allocates nothing and makes no system call.
    pub fn frame(&mut self, dt: Duration, budget: Duration) -> Frame<'_> {
        self.end_frame();
        self.flush = None;
        let opened = self.loader().now();
        self.residency.clock = opened;
        self.allowance = Some(Allowance {
            budget,
            opened,
            deadline: opened.saturating_add(budget),
            upload_bytes: self.upload_bytes_per_frame.max(1),
            progressed: false,
            books_kept: false,
        });
        self.now = self.now.saturating_add(dt);
        self.tally.frames += 1;
        self.residency.begin_frame(self.now);
        self.retry_holds();
        #[cfg(feature = "watch")]
        self.poll_watch(opened);
        self.worlds.values_mut().for_each(|world| world.begin_frame(self.now));
        Frame(self)
    }

    /// The next change of a [detached](Frame::detach) frame, or `None` once it is over.
    pub fn next_change(&mut self) -> Option<Change> {
        self.residency.commit_upload();
        let mut allowance = self.allowance?;
        loop {
            let now = self.loader().now();
            self.residency.clock = now;
            // Replacing actors is one piece of work, of two changes.
            let replacing =
                self.worlds.iter().find(|(_, it)| it.has_comeback()).map(|(key, _)| key);
            if replacing.is_none() {
                self.pace.end(now);
            }
            // What has happened is told before anything else does, so the stream is in true order.
            // It is the tail of the work that caused it, and is not put off for the budget.
            if let Some(change) = self.next_announcement() {
                self.allowance = Some(allowance);
                return Some(change);
            }
            if let Some(world) = replacing {
                let Some(change) = self.worlds[world].comeback_batch(&self.residency) else {
                    continue;
                };
                self.tally.count(&change);
                self.allowance = Some(allowance);
                return Some(change);
            }
            if allowance.progressed && (now >= allowance.deadline || self.is_flush_over(now)) {
                break;
            }
            match self.step(&mut allowance, now) {
                Step::Change(change) => {
                    self.allowance = Some(allowance);
                    return Some(change);
                }
                Step::Worked => {}
                Step::Idle if self.wait_in_flush(now) => {}
                Step::Idle => break,
            }
        }
        self.end_frame();
        None
    }

    /// Ends a [detached](Frame::detach) frame early, as dropping it would have.
    pub fn end_frame(&mut self) {
        let Some(allowance) = self.allowance.take() else { return };
        if self.pace.is_timing() {
            self.residency.clock = self.loader().now();
            self.pace.end(self.residency.clock);
        }
        self.tally.frame_time = self.residency.clock.saturating_sub(allowance.opened);
        self.residency.commit_upload();
        self.residency.share_spare_memory();
        for world in self.worlds.values_mut() {
            world.set_pressure(&self.residency);
            world.check_lateness();
        }
        self.note_peak();
    }
}

impl Frame<'_> {
    /// The next change, or `None` once the frame is over.
    #[expect(clippy::should_implement_trait, reason = "a `for` loop would keep the frame borrowed")]
    pub fn next(&mut self) -> Option<Change> {
        self.0.next_change()
    }

    /// Ends a flush that has given its last change, with anything but
    /// [`Ready`](crate::Flushed::Ready) as an error. Any other frame ends well.
    pub fn finish(self) -> Result<(), Error> {
        let early = || Error::new(ErrorKind::Invalid, "the flush still has changes to give");
        match self.0.flush {
            Some(_) => self.flushed().ok_or_else(early)?.into_result(),
            None => Ok(()),
        }
    }

    /// Gives the borrow back and leaves the frame open, for an engine that cannot hold one while
    /// it spawns. It then takes the changes with [`Runtime::next_change`].
    pub fn detach(self) {
        std::mem::forget(self);
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        self.0.end_frame();
    }
}

impl Deref for Frame<'_> {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        self.0
    }
}

impl DerefMut for Frame<'_> {
    fn deref_mut(&mut self) -> &mut Runtime {
        self.0
    }
}

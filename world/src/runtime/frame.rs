//! A frame: the engine pulls changes until the budget is spent or there are none.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use super::Runtime;
use super::flush::Flush;
use super::step::{Allowance, Step};
use crate::change::Change;

/// One frame's part of the change stream. Take changes with [`next`](Self::next) until there are
/// none, and carry each out before taking another: that time counts toward the budget.
///
/// It is also the way back. It dereferences to the [`Runtime`], through which the engine reads and
/// writes its worlds and acknowledges uploads. Dropping it early loses nothing.
#[must_use = "nothing streams unless the changes are taken"]
pub struct Frame<'a> {
    pub(super) runtime: &'a mut Runtime,
    pub(super) allowance: Allowance,
    pub(super) flush: Option<Flush>,
    /// Something has been done, so the budget may now end the frame.
    progressed: bool,
    ended: bool,
}

impl Runtime {
    /// Opens a frame. `dt` is the game time since the last, by which cool-downs, dwell and garbage
    /// age. `budget` is the real time that farfield and the engine may spend on streaming.
    ///
    /// A frame with nothing to do allocates nothing and makes no system call.
    pub fn frame(&mut self, dt: Duration, budget: Duration) -> Frame<'_> {
        let allowance = Allowance {
            budget,
            deadline: self.loader().now().saturating_add(budget),
            upload_bytes: self.upload_bytes_per_frame.max(1),
            flushing: false,
        };
        self.now = self.now.saturating_add(dt);
        self.counters.frames += 1;
        self.residency.begin_frame(self.now);
        self.worlds.values_mut().for_each(|world| world.begin_frame(self.now));
        Frame { runtime: self, allowance, flush: None, progressed: false, ended: false }
    }
}

impl Frame<'_> {
    /// The next change, or `None` once the frame is over.
    #[expect(clippy::should_implement_trait, reason = "a `for` loop would keep the frame borrowed")]
    pub fn next(&mut self) -> Option<Change> {
        self.runtime.residency.commit_upload();
        while !self.ended {
            let now = self.runtime.loader().now();
            self.runtime.pace.end(now);
            if (self.progressed && now >= self.allowance.deadline) || self.is_flush_over(now) {
                break;
            }
            self.progressed = true;
            match self.runtime.step(&mut self.allowance, now) {
                Step::Change(change) => return Some(change),
                Step::Worked => {}
                Step::Idle if self.wait_in_flush(now) => {}
                Step::Idle => break,
            }
        }
        self.end();
        None
    }

    fn end(&mut self) {
        if !std::mem::replace(&mut self.ended, true) {
            let runtime = &mut *self.runtime;
            runtime.residency.commit_upload();
            runtime.residency.share_spare_memory();
            for world in runtime.worlds.values_mut() {
                world.set_pressure(&runtime.residency);
                world.check_lateness();
            }
            runtime.note_peak();
        }
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        if !self.ended {
            let now = self.runtime.loader().now();
            self.runtime.pace.end(now);
            self.end();
        }
    }
}

impl Deref for Frame<'_> {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        self.runtime
    }
}

impl DerefMut for Frame<'_> {
    fn deref_mut(&mut self) -> &mut Runtime {
        self.runtime
    }
}

impl std::fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Frame").field("ended", &self.ended).finish_non_exhaustive()
    }
}

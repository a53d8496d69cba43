//! Moves a runtime from one edition of its mounts to the next, whole or not at all.
//!
//! A worker opens the mounts again and checks them; the changed packages are tried; every world
//! and hold loads what it has from the new edition too. Only then is the switch made. It is told
//! when to look, and has no thread or clock of its own.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use farfield_loader::{Loader, Priority, Revision};

use super::Runtime;
use super::trials::Trials;
use crate::change::Notice;
use crate::error::Error;
use crate::io::{JobKey, Route};
use crate::map::MapTicket;
use crate::promise::{Keeper, Promise};
use crate::world::Progress;

#[derive(Default)]
struct Ask {
    patch: Option<PathBuf>,
    /// It is no mere hint, so it is carried out even if no file seems to have changed.
    forced: bool,
    keeper: Option<Keeper>,
}

enum Step {
    /// The job has a weak handle to `_wanted`, and ends early once that is dropped.
    Checking {
        job: JobKey,
        _wanted: Arc<Loader>,
    },
    Trying(Revision, Trials),
    Staging(Revision),
    /// The switch has been made, and actors are being replaced.
    Renewing,
}

#[derive(Default)]
pub(super) struct Reloads {
    /// The first is under way, if there is a step.
    asks: VecDeque<Ask>,
    step: Option<Step>,
    error: Option<Error>,
    /// A map is being read, which wakes no flush.
    pub(super) reads_map: bool,
}

/// How a step of a reload ended.
enum Turn {
    Waiting,
    Worked,
    /// Nothing has changed but that, perhaps, an earlier error no longer holds.
    Needless,
    Done,
    /// The mounts or a world have changed under it.
    Again,
}

impl Runtime {
    /// Opens every mount again, and has the coming frames replace what has changed, through the
    /// change stream and within their budgets. Files are read and compared on the workers. Play's
    /// changes, viewers, requests, holds and ids are kept.
    ///
    /// If the new version is broken, the old one goes on and the promise has the reason. Each world
    /// also sends [`Notice::Reloaded`] or [`Notice::ReloadFailed`], and its
    /// [`Area::All`](crate::Area::All) is pending until then. Asking again before the new version
    /// is in place starts over, and both promises end together.
    pub fn reload(&mut self) -> Promise {
        self.ask_reload(true, None).keeper.get_or_insert_with(Keeper::new).promise()
    }

    /// Mounts a patch or a folder over the rest, as part of a [reload](Self::reload). If that
    /// fails, it is not mounted.
    pub fn mount_patch(&mut self, path: impl Into<PathBuf>) -> Promise {
        self.ask_reload(true, Some(path.into())).keeper.insert(Keeper::new()).promise()
    }

    /// Whether a reload is under way.
    pub fn is_reloading(&self) -> bool {
        !self.reloads.asks.is_empty()
    }

    /// Why what is on disk is not what is running, from a failed reload until the next good one.
    pub fn reload_error(&self) -> Option<&Error> {
        self.reloads.error.as_ref()
    }

    /// Has the mounts looked at. Unless it is `forced`, nothing follows if they seem unchanged.
    pub(super) fn hint_reload(&mut self, forced: bool) {
        self.ask_reload(forced, None);
    }

    fn ask_reload(&mut self, forced: bool, patch: Option<PathBuf>) -> &mut Ask {
        let Reloads { asks, step, .. } = &self.reloads;
        let is_last = asks.len() == 1;
        let too_late = is_last && matches!(step, Some(Step::Renewing));
        let joins = patch.is_none() && asks.back().is_some_and(|ask| ask.patch.is_none());
        if !joins || too_late {
            self.reloads.asks.push_back(Ask { patch, ..Ask::default() });
        } else if is_last {
            self.abandon_reload();
        }
        if forced {
            self.worlds.values_mut().for_each(|world| world.expect_reload());
        }
        let ask = self.reloads.asks.back_mut().expect("there is one now");
        ask.forced |= forced;
        ask
    }

    /// Drops a reload that was only hinted at, unless it is past its switch.
    #[cfg(feature = "watch")]
    pub(super) fn withdraw_hint(&mut self) {
        // One that waits its turn would start in the middle of the save.
        let asks = &mut self.reloads.asks;
        if asks.len() > 1 {
            asks.pop_back_if(|ask| !ask.forced);
        }
        let hinted = self.reloads.asks.front().is_some_and(|ask| !ask.forced);
        if hinted && !matches!(self.reloads.step, Some(Step::Renewing)) {
            self.abandon_reload();
            self.end_ask(Ok(()), None);
        }
    }

    pub(super) fn cancel_reloads(&mut self) {
        self.abandon_reload();
        self.reloads.asks.clear();
        self.worlds.values_mut().for_each(|world| world.end_reload(None, false));
    }

    /// Lets go of all that the reload under way has got ready.
    fn abandon_reload(&mut self) {
        let residency = &mut self.residency;
        self.reloads.reads_map = false;
        match self.reloads.step.take() {
            Some(Step::Checking { job, .. }) => residency.io.cancel(job),
            Some(Step::Trying(revision, trials)) => {
                trials.abandon(residency);
                residency.io.loader().discard(revision);
            }
            Some(Step::Staging(revision)) => residency.io.loader().discard(revision),
            Some(Step::Renewing) | None => return,
        }
        self.worlds.values_mut().for_each(|world| world.abandon_staging(residency));
        self.abandon_staged_holds();
        self.residency.abandon_edition();
    }

    /// Does a slice of the reload under way. Returns whether there was any.
    pub(super) fn advance_reload(&mut self) -> bool {
        if self.reloads.asks.is_empty() {
            return false;
        }
        if self.closing {
            self.cancel_reloads();
            return true;
        }
        match self.take_turn() {
            Ok(Turn::Waiting) => return false,
            Ok(Turn::Worked) => {}
            Ok(Turn::Again) => self.abandon_reload(),
            Ok(Turn::Needless) => {
                self.abandon_reload();
                let mended = self.reloads.error.take().map(|_| Notice::Reloaded);
                self.end_ask(Ok(()), mended);
            }
            Ok(Turn::Done) => {
                self.reloads.step = None;
                self.end_ask(Ok(()), Some(Notice::Reloaded));
            }
            Err(error) => self.fail_reload(error),
        }
        true
    }

    fn take_turn(&mut self) -> Result<Turn, Error> {
        let turn = |worked| if worked { Turn::Worked } else { Turn::Waiting };
        match &mut self.reloads.step {
            // Closing may have cancelled a reload that a world has yet to see through.
            None if self.worlds.values().any(|world| world.is_renewing()) => {
                return Ok(Turn::Waiting);
            }
            None => self.start_check(),
            Some(Step::Checking { job, .. }) => {
                let Some(checked) = self.residency.io.take(*job) else { return Ok(Turn::Waiting) };
                let checked: Result<(Revision, Trials), Error> = checked?;
                let (revision, trials) = checked?;
                self.residency.begin_edition(revision.edition().clone());
                self.reloads.step = Some(Step::Trying(revision, trials));
            }
            Some(Step::Trying(_, trials)) if !trials.is_done() => {
                return trials.advance(&mut self.residency).map(turn);
            }
            Some(Step::Trying(..)) => return Ok(self.start_staging()),
            Some(Step::Staging(_)) => return self.stage(),
            Some(Step::Renewing) if self.worlds.values().any(|world| world.is_renewing()) => {
                return Ok(Turn::Waiting);
            }
            Some(Step::Renewing) if self.worlds.values().any(|world| world.is_misfit()) => {
                self.reloads.asks[0].patch = None;
                (self.reloads.asks[0].forced, self.reloads.step) = (true, None);
            }
            Some(Step::Renewing) => return Ok(Turn::Done),
        }
        Ok(Turn::Worked)
    }

    fn start_check(&mut self) {
        let loader = Arc::new(self.loader().clone());
        let patches: Vec<_> = self.reloads.asks[0].patch.iter().cloned().collect();
        let loose = loader.edition().has_folders();
        let in_use = if loose { self.residency.entries_in_use() } else { Vec::new() };
        let (wanted, kinds) = (Arc::downgrade(&loader), self.residency.prepared_kinds());
        let job = self.residency.io.run(Route::Kept, Priority::URGENT, move || {
            let loader = wanted.upgrade().ok_or("it was cancelled")?;
            let revision = loader.revise(&patches, &in_use, || Arc::strong_count(&loader) == 1);
            Ok(revision.map_err(Error::from).map(|revision| {
                let trials = Trials::new(revision.changed(), &kinds);
                (revision, trials)
            }))
        });
        self.reloads.step = Some(Step::Checking { job, _wanted: loader });
    }

    fn start_staging(&mut self) -> Turn {
        let Some(Step::Trying(revision, trials)) = self.reloads.step.take() else {
            unreachable!("it follows the trials")
        };
        let changed = revision.has_new_archives() || trials.has_changes();
        trials.abandon(&mut self.residency);
        let turn = if changed || self.reloads.asks[0].forced {
            self.worlds.values_mut().for_each(|world| world.expect_reload());
            Turn::Worked
        } else if !self.loader().adopt(&revision) {
            Turn::Again
        } else {
            // A file that nothing has in use may be the one that was missing or broken.
            if revision.files().next().is_some() {
                self.residency.doubt_garbage();
                self.worlds.values_mut().for_each(|world| world.retry_failed());
                self.retry_failed_holds();
            }
            Turn::Needless
        };
        self.reloads.step = Some(Step::Staging(revision));
        turn
    }

    fn stage(&mut self) -> Result<Turn, Error> {
        let Some(Step::Staging(revision)) = &self.reloads.step else {
            unreachable!("it is staging")
        };
        let (loader, mounts) = (self.loader().clone(), revision.edition());
        let (mut least, mut worked) = (Progress::Ready, false);
        for world in self.worlds.values_mut().filter(|world| world.is_open()) {
            let read_map = |name: &str| {
                let (config, limits) = (self.config.clone(), self.limits.clone());
                MapTicket::new(loader.clone(), mounts.clone(), 0, Some(name), config, limits)
            };
            let (progress, did) = world.stage(read_map, &mut self.residency)?;
            (least, worked) = (least.min(progress), worked || did);
        }
        self.reloads.reads_map = least == Progress::ReadingMap;
        if least == Progress::Spoiled {
            return Ok(Turn::Again);
        }
        let (holds_staged, did) = self.stage_holds()?;
        if holds_staged && least >= Progress::Stragglers {
            self.worlds.values_mut().for_each(|world| world.gate_loading());
        }
        Ok(match () {
            () if holds_staged && least == Progress::Ready => self.switch(),
            () if worked || did => Turn::Worked,
            () => Turn::Waiting,
        })
    }

    fn switch(&mut self) -> Turn {
        let Some(Step::Staging(revision)) = &self.reloads.step else {
            unreachable!("it is staged")
        };
        if !self.loader().adopt(revision) {
            return Turn::Again;
        }
        let staged = self.reloads.step.replace(Step::Renewing);
        self.loader().discard(staged);
        self.reloads.error = None;
        self.residency.adopt_edition();
        self.worlds.values_mut().for_each(|world| world.switch_edition(&mut self.residency));
        self.switch_holds();
        Turn::Worked
    }

    fn fail_reload(&mut self, mut error: Error) {
        if let Some(Step::Trying(revision, _) | Step::Staging(revision)) = &self.reloads.step {
            let files: Vec<_> = revision.files().collect();
            error = error.in_one_of(&files);
        }
        self.abandon_reload();
        #[cfg(feature = "watch")]
        if error.is_passing() && !self.reloads.asks[0].forced {
            self.watch.iter_mut().for_each(|watch| watch.retry(self.residency.clock));
        }
        // A patch that is refused leaves nothing amiss.
        let is_news = self.reloads.asks[0].patch.is_some()
            || self.reloads.error.replace(error.clone()).as_ref() != Some(&error);
        let notice = is_news.then(|| Notice::ReloadFailed { error: error.clone() });
        self.end_ask(Err(error), notice);
    }

    /// Reports that the mounts cannot be watched.
    #[cfg(feature = "watch")]
    pub(super) fn report_reload_error(&mut self, error: Error) {
        let (notice, more) = (Notice::ReloadFailed { error: error.clone() }, self.is_reloading());
        self.worlds.values_mut().for_each(|world| world.end_reload(Some(notice.clone()), more));
        self.reloads.error = Some(error);
    }

    fn end_ask(&mut self, result: Result<(), Error>, notice: Option<Notice>) {
        let keeper = self.reloads.asks.pop_front().and_then(|ask| ask.keeper);
        let more = self.reloads.asks.iter().any(|ask| ask.forced);
        self.worlds.values_mut().for_each(|world| world.end_reload(notice.clone(), more));
        keeper.into_iter().for_each(|keeper| keeper.keep(result.clone()));
    }
}

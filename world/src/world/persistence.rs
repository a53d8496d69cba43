//! Saving a world's play, and restoring it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use farfield_loader::{Output, Package, Priority, Request};
use farfield_streaming::{LevelId, Rule};

use super::{AddedLevel, LevelState, WorldState};
use crate::data::ActorId;
use crate::error::{Error, ErrorKind};
use crate::format::{DIRECTORY_KIND, Directory, LEVEL_KIND, LevelData};
use crate::io::{JobKey, Route, boxed, made};
use crate::play::{Play, Rebased, rebase, refresh};
use crate::promise::{Keeper, Promise};
use crate::residency::Residency;
use crate::save::{Restored, Save, Snapshot};

/// Levels read at a time to bring a save up to date with a recook.
const REFRESH_WINDOW: usize = 16;

enum Step {
    Queued,
    /// A worker fits the save to the map.
    Fitting,
    /// After a recook, workers bring actors up to date with their levels; this many are under way.
    Refreshing(Arc<Mutex<Rebased>>, Vec<(LevelId, Vec<ActorId>)>, usize),
    /// Every actor is being despawned, so that none keeps state from before.
    Draining(Box<Rebased>),
    /// Loose actors are being given their levels, before any is spawned.
    Placing,
}

pub(super) struct Restore {
    step: Step,
    keeper: Keeper<Restored>,
    /// Its jobs; while it is queued, those of the restore that it replaced.
    jobs: Vec<JobKey>,
}

fn lock(rebased: &Mutex<Rebased>) -> MutexGuard<'_, Rebased> {
    rebased.lock().unwrap_or_else(PoisonError::into_inner)
}

impl WorldState {
    /// A snapshot of all that play has changed: actors, data layers and added levels. It is cheap,
    /// and later play does not affect it, so it can be written on any thread.
    ///
    /// It has what farfield was told: [report](Self::report) where live actors are, and
    /// [store](Self::set_state) their state, first. Until a restore has replaced the world's
    /// state, it is the save being restored.
    pub fn save(&self) -> Save {
        if let Some(save) = &self.incoming_save {
            return save.clone();
        }
        Save::new(Snapshot {
            map: self.map_name().into(),
            map_hash: self.cooked.hash,
            ids_made: self.ids_made,
            layers: self.layers().map(|(name, state)| (name.into(), state)).collect(),
            added: self.added.iter().map(|(_, level)| level.clone()).collect(),
            records: self.play.snapshot(),
            orphans: self.play.orphans.clone(),
        })
    }

    /// Replaces all that play has changed with what a save holds, also after the map was cooked
    /// again. Every actor is despawned and spawned again, within the frames' budgets; levels stay
    /// loaded, and every area is pending meanwhile. Viewers and requests are left as they are.
    ///
    /// Fails at once, and changes nothing, if the save is of another map or names a generator or
    /// template that is missing.
    pub fn restore(&mut self, save: &Save) -> Result<Promise<Restored>, Error> {
        let snapshot = save.snapshot();
        self.check_same_map(&snapshot.map)?;
        self.check_open()?;
        for level in &snapshot.added {
            self.check_added(&self.with_layers_of(snapshot, level))
                .map_err(|error| error.about("the save"))?;
        }
        let jobs = self.restore.take().map(|earlier| earlier.jobs).unwrap_or_default();
        let keeper = Keeper::new();
        let promise = keeper.promise();
        self.restore = Some(Restore { step: Step::Queued, keeper, jobs });
        self.incoming_save = Some(save.clone());
        self.levels.touch_all();
        Ok(promise)
    }

    pub(super) fn check_same_map(&self, map: &str) -> Result<(), Error> {
        let other = || {
            Error::new(
                ErrorKind::Save,
                format_args!("the save is of the map {map:?}, not {:?}", self.map_name()),
            )
        };
        (map == self.map_name()).then_some(()).ok_or_else(other)
    }

    /// A saved level with the ids that its data layers have now. A layer that has gone is dropped.
    fn with_layers_of(&self, snapshot: &Snapshot, level: &AddedLevel) -> AddedLevel {
        let old = &level.rule;
        let mut rule = match old.range() {
            Some(range) => Rule::within(range),
            None if old.is_always() => Rule::always(),
            None if old.is_manual() => Rule::manual(),
            None => Rule::distance(),
        };
        rule = rule
            .ignoring_height(old.ignores_height())
            .blocking(old.blocks())
            .with_priority(old.priority());
        let layers = old
            .layers()
            .iter()
            .filter_map(|layer| self.layer(&snapshot.layers[usize::from(layer.index())].0).ok());
        level.clone().rule(layers.fold(rule, Rule::in_layer))
    }

    /// Whether a restore keeps every level hidden.
    pub(super) fn is_draining(&self) -> bool {
        self.restore
            .as_ref()
            .is_some_and(|restore| matches!(restore.step, Step::Draining(_) | Step::Placing))
    }

    pub(super) fn cancel_restore(&mut self, residency: &mut Residency) {
        let jobs = self.restore.take().into_iter().flat_map(|restore| restore.jobs);
        jobs.for_each(|job| residency.io.cancel(job));
    }

    /// Takes a restore's next step, if it can. Returns whether it did.
    pub(super) fn advance_restore(&mut self, residency: &mut Residency) -> bool {
        let Some(mut restore) = self.restore.take() else { return false };
        let hidden = || {
            !self.levels.is_stirring()
                && self.levels.iter().all(|(_, level)| level.state <= LevelState::LoadedNotVisible)
        };
        let mut advanced = true;
        restore.step = match restore.step {
            Step::Queued => {
                restore.jobs.drain(..).for_each(|job| residency.io.cancel(job));
                restore.jobs.push(self.start_fitting(residency));
                Step::Fitting
            }
            Step::Refreshing(rebased, levels, 0) if levels.is_empty() => {
                self.levels.touch_all();
                Step::Draining(Box::new(std::mem::take(&mut *lock(&rebased))))
            }
            Step::Refreshing(rebased, mut levels, busy)
                if busy < REFRESH_WINDOW && !levels.is_empty() =>
            {
                let (level, ids) = levels.pop().expect("it is not empty");
                restore.jobs.push(self.start_refreshing(level, ids, rebased.clone(), residency));
                Step::Refreshing(rebased, levels, busy + 1)
            }
            Step::Draining(rebased) if self.store.len() == 0 && hidden() => {
                let save = self.incoming_save.take().expect("it is set with the restore");
                self.swap_in(*rebased, save.snapshot(), residency);
                Step::Placing
            }
            Step::Placing if self.hosting.moved.is_empty() => {
                self.levels.touch_all();
                restore.keeper.keep(Ok(Restored::new(&self.play.orphans)));
                return true;
            }
            waiting => {
                advanced = false;
                waiting
            }
        };
        self.restore = Some(restore);
        advanced
    }

    fn start_fitting(&self, residency: &mut Residency) -> JobKey {
        let (cooked, save) = (self.cooked.clone(), self.save());
        let request = Request::new(self.map().directory_package())
            .kind(DIRECTORY_KIND)
            .priority(Priority::URGENT);
        let fit = move |package: &Package| {
            let directory = Directory::parse(package.bytes())?;
            if directory.level_count() != cooked.map.level_count() {
                return Err("it is the directory of another map".into());
            }
            let (snapshot, play) =
                (save.snapshot(), Play::new(&cooked.map, cooked.mobiles.as_ref()));
            Ok(boxed(rebase(
                play,
                snapshot.entries(),
                &cooked.map,
                &directory,
                snapshot.map_hash != cooked.hash,
            )))
        };
        residency.io.load(Route::Restore(self.id), request.prepare(Arc::new(fit)))
    }

    fn start_refreshing(
        &self,
        level: LevelId,
        ids: Vec<ActorId>,
        rebased: Arc<Mutex<Rebased>>,
        residency: &mut Residency,
    ) -> JobKey {
        let request =
            Request::new(self.map().level_package(level)).kind(LEVEL_KIND).without_dependencies();
        let limits = self.cooked.limits.clone();
        let refresh = move |package: &Package| {
            let data = LevelData::parse(package.bytes().clone(), &limits)?;
            let play = &mut lock(&rebased).play;
            ids.iter().try_for_each(|&id| refresh(play, id, &data))?;
            Ok(boxed(()))
        };
        residency.io.load(
            Route::Restore(self.id),
            request.priority(Priority::URGENT).prepare(Arc::new(refresh)),
        )
    }

    pub(crate) fn on_restore_job(
        &mut self,
        result: Result<Output, Error>,
        residency: &mut Residency,
    ) {
        let Some(restore) = &mut self.restore else { return };
        let result = match &mut restore.step {
            Step::Fitting => result.and_then(made::<Rebased>).map(|mut rebased| {
                let levels = std::mem::take(&mut rebased.outdated).into_iter().collect();
                restore.step = Step::Refreshing(Arc::new(Mutex::new(rebased)), levels, 0);
            }),
            Step::Refreshing(_, _, busy) => result.map(|_| *busy -= 1),
            // It is of a restore that has been replaced.
            _ => Ok(()),
        };
        if let Err(error) = result {
            let restore = self.restore.take().expect("it was just there");
            restore.jobs.into_iter().for_each(|job| residency.io.cancel(job));
            restore.keeper.keep(Err(error));
            self.incoming_save = None;
        }
    }

    fn swap_in(&mut self, rebased: Rebased, snapshot: &Snapshot, residency: &Residency) {
        residency.io.loader().discard(std::mem::replace(&mut self.play, rebased.play));
        self.store.supersede_retired();
        self.hosting.start_over(rebased.unplaced);
        self.ids_made = self.ids_made.max(snapshot.ids_made);
        self.guests.reset();
        let loaded: Vec<_> = self
            .levels
            .iter()
            .filter(|(_, level)| level.state.is_loaded())
            .map(|(id, _)| id)
            .collect();
        loaded.into_iter().for_each(|level| self.invite_guests(level));

        // A layer that a recook has dropped has no levels to hold back.
        snapshot.layers.iter().for_each(|(name, state)| _ = self.set_layer(name, *state));
        let mut wanted: BTreeMap<_, _> = snapshot
            .added
            .iter()
            .map(|level| (level.name.clone(), self.with_layers_of(snapshot, level)))
            .collect();
        for (id, level) in
            self.added.iter().map(|(id, level)| (id, level.clone())).collect::<Vec<_>>()
        {
            if wanted.get(&level.name) == Some(&level) {
                wanted.remove(&level.name);
            } else {
                self.remove_level(id).expect("it is in the world");
            }
        }
        // They were checked. One fails only if a recook gave the map a level of its name.
        wanted.into_values().for_each(|level| _ = self.add_level(level));
        self.tick();
    }
}

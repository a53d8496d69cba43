//! Saving a world's play, and restoring it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use farfield_loader::Output;
use farfield_streaming::{LevelId, Rule};

use super::errands::{Errands, Task, lock};
use super::{LevelState, WorldState};
use crate::data::{ActorId, AddedLevel};
use crate::error::{Error, ErrorKind};
use crate::io::made;
use crate::play::Rebased;
use crate::promise::{Keeper, Promise};
use crate::residency::{ClaimKey, Residency};
use crate::save::{Restored, Save, Snapshot};

/// Levels read at a time to bring a save up to date with a recook.
const REFRESH_WINDOW: usize = 16;

enum Step {
    Queued,
    /// A worker fits the save to the map.
    Fitting,
    /// After a recook, workers bring actors up to date with their levels; these are still to be read.
    Refreshing(Arc<Mutex<Rebased>>, Vec<(LevelId, Vec<ActorId>)>),
    /// Every actor is being despawned, so that none keeps state from before.
    Draining(Box<Rebased>),
    /// Loose actors are being given their levels, before any is spawned.
    Placing,
}

pub(super) struct Restore {
    step: Step,
    keeper: Keeper<Restored>,
    /// Its reads; while it is queued, those of the restore that it replaced.
    errands: Errands,
}

impl WorldState {
    /// A snapshot of all that play has changed: actors, data layers and added levels. It is cheap,
    /// and later play does not affect it, so it can be written on any thread.
    ///
    /// It has what farfield was told: [report](Self::report) where live actors are, and
    /// [store](Self::set_state) their state, first. Until a restore has replaced the world's
    /// state, it is the save being restored.
    pub fn save(&self) -> Save {
        self.incoming_save.clone().unwrap_or_else(|| self.snapshot())
    }

    pub(super) fn snapshot(&self) -> Save {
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
    /// What it reads counts toward the memory cap, and may displace levels; the promise fails if even
    /// that makes no room.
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
        let errands = self.restore.take().map(|earlier| earlier.errands).unwrap_or_default();
        let keeper = Keeper::new();
        let promise = keeper.promise();
        self.restore = Some(Restore { step: Step::Queued, keeper, errands });
        self.incoming_save = Some(save.clone());
        self.touch_all_and_requested();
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
        let layers = old
            .layers()
            .iter()
            .filter_map(|layer| self.layer(&snapshot.layers[usize::from(layer.index())].0).ok());
        level.clone().rule(layers.fold(old.without_layers(), Rule::with_layer))
    }

    /// Whether a restore keeps every level hidden.
    pub(super) fn is_draining(&self) -> bool {
        self.restore
            .as_ref()
            .is_some_and(|restore| matches!(restore.step, Step::Draining(_) | Step::Placing))
    }

    pub(super) fn cancel_restore(&mut self, residency: &mut Residency) {
        if let Some(mut restore) = self.restore.take() {
            restore.errands.cancel(residency);
        }
    }

    /// Takes a restore's next step, if it can. Returns whether it did.
    pub(super) fn advance_restore(&mut self, residency: &mut Residency) -> bool {
        // The save is fitted to the map that the world is about to get.
        let Some(mut restore) = self.restore.take_if(|_| !self.reload.behind) else { return false };
        let started = match restore.step {
            Step::Queued => Ok(false),
            _ => restore.errands.start_ready(self, residency),
        };
        let started = match started {
            Ok(started) => started,
            Err(error) => {
                self.fail_restore(restore, error, residency);
                return true;
            }
        };
        let hidden = || {
            !self.levels.is_stirring()
                && self.levels.iter().all(|(_, level)| level.state <= LevelState::LoadedNotVisible)
        };
        let mut advanced = true;
        restore.step = match restore.step {
            Step::Queued => {
                restore.errands.cancel(residency);
                restore.errands.add(self.map().directory_package(), Task::Fit, residency);
                Step::Fitting
            }
            Step::Refreshing(rebased, levels)
                if levels.is_empty() && restore.errands.len() == 0 =>
            {
                self.levels.touch_all();
                Step::Draining(Box::new(std::mem::take(&mut *lock(&rebased))))
            }
            Step::Refreshing(rebased, mut levels)
                if restore.errands.len() < REFRESH_WINDOW && !levels.is_empty() =>
            {
                let (level, ids) = levels.pop().expect("it is not empty");
                let task = Task::Refresh(ids, rebased.clone());
                restore.errands.add(self.map().level_package(level), task, residency);
                Step::Refreshing(rebased, levels)
            }
            Step::Draining(rebased) if self.store.len() == 0 && hidden() => {
                let save = self.incoming_save.take().expect("it is set with the restore");
                self.swap_in(*rebased, save.snapshot(), residency);
                Step::Placing
            }
            Step::Placing if self.hosting.moved.is_empty() => {
                self.touch_all_and_requested();
                restore.keeper.keep(Ok(Restored::new(&self.play.orphans)));
                return true;
            }
            waiting => {
                advanced = started;
                waiting
            }
        };
        self.restore = Some(restore);
        advanced
    }

    pub(crate) fn on_restore_job(
        &mut self,
        errand: ClaimKey,
        result: Result<Output, Error>,
        residency: &mut Residency,
    ) {
        let Some(restore) = &mut self.restore else { return };
        restore.errands.finish(errand, residency);
        let result = match &mut restore.step {
            Step::Fitting => result.and_then(made::<Rebased>).map(|mut rebased| {
                let levels = std::mem::take(&mut rebased.outdated).into_iter().collect();
                restore.step = Step::Refreshing(Arc::new(Mutex::new(rebased)), levels);
            }),
            Step::Refreshing(..) => result.map(drop),
            // It is of a restore that has been replaced.
            _ => Ok(()),
        };
        if let Err(error) = result {
            let restore = self.restore.take().expect("it was just there");
            self.fail_restore(restore, error, residency);
        }
    }

    fn fail_restore(&mut self, mut restore: Restore, error: Error, residency: &mut Residency) {
        restore.errands.cancel(residency);
        restore.keeper.keep(Err(error));
        self.incoming_save = None;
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

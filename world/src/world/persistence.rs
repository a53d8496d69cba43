//! Taking play's changes out of a world, and putting them back in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_loader::{Output, Package, Priority, Request};
use farfield_streaming::LevelId;

use super::{LevelState, Phase, WorldState};
use crate::data::ActorId;
use crate::error::{Error, ErrorKind};
use crate::format::{DIRECTORY_KIND, Directory};
use crate::io::{JobKey, Route, boxed, made};
use crate::play::{Play, Rebased, Record, rebase};
use crate::promise::{Keeper, Promise};
use crate::residency::Residency;
use crate::save::{LevelChanges, Restored, Save, Snapshot};

enum Step {
    Queued,
    /// A worker fits the save to the map.
    Fitting(JobKey),
    /// Every actor is being despawned, so that none keeps state from before.
    Draining(Box<Rebased>),
    /// Loose actors are being given their levels, before any is spawned.
    Placing,
}

pub(super) struct Restore {
    save: Save,
    step: Step,
    keeper: Keeper<Restored>,
    /// The job of a restore that this one replaced.
    abandoned: Option<JobKey>,
}

impl WorldState {
    /// A snapshot of all that play has changed: actors, data layers and added levels. It is cheap,
    /// and later play does not affect it, so it can be written on any thread.
    ///
    /// It has what farfield was told: [report](Self::report) where live actors are, and
    /// [store](Self::set_state) their state, first.
    pub fn save(&self) -> Save {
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
        if self.phase != Phase::Open {
            return Err(Error::new(ErrorKind::Stale, "the world is closed"));
        }
        for level in &snapshot.added {
            self.check_added(&self.with_layers_of(snapshot, level))
                .map_err(|error| error.about("the save"))?;
        }
        let abandoned = self.restore.take().and_then(|earlier| match earlier.step {
            Step::Fitting(job) => Some(job),
            _ => earlier.abandoned,
        });
        let keeper = Keeper::new();
        let promise = keeper.promise();
        self.restore = Some(Restore { save: save.clone(), step: Step::Queued, keeper, abandoned });
        self.levels.touch_all();
        Ok(promise)
    }

    fn check_same_map(&self, map: &str) -> Result<(), Error> {
        let other = || {
            Error::new(
                ErrorKind::Save,
                format_args!("the save is of the map {map:?}, not {:?}", self.map_name()),
            )
        };
        (map == self.map_name()).then_some(()).ok_or_else(other)
    }

    /// A saved level with the ids that its data layers have now. A layer that has gone is dropped.
    fn with_layers_of(&self, snapshot: &Snapshot, level: &super::AddedLevel) -> super::AddedLevel {
        let old = &level.rule;
        let mut rule = match old.range() {
            Some(range) => farfield_streaming::Rule::within(range),
            None if old.is_always() => farfield_streaming::Rule::always(),
            None if old.is_manual() => farfield_streaming::Rule::manual(),
            None => farfield_streaming::Rule::distance(),
        };
        rule = rule
            .ignoring_height(old.ignores_height())
            .blocking(old.blocks())
            .with_priority(old.priority());
        let layers = old
            .layers()
            .iter()
            .filter_map(|layer| self.layer(&snapshot.layers[usize::from(layer.index())].0).ok());
        level.clone().rule(layers.fold(rule, farfield_streaming::Rule::in_layer))
    }

    /// Whether a restore keeps every level hidden.
    pub(super) fn is_draining(&self) -> bool {
        self.restore
            .as_ref()
            .is_some_and(|restore| matches!(restore.step, Step::Draining(_) | Step::Placing))
    }

    pub(super) fn cancel_restore(&mut self, residency: &mut Residency) {
        if let Some(restore) = self.restore.take() {
            let fitting = if let Step::Fitting(job) = restore.step { Some(job) } else { None };
            fitting.or(restore.abandoned).into_iter().for_each(|job| residency.io.cancel(job));
        }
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
                restore.abandoned.take().into_iter().for_each(|job| residency.io.cancel(job));
                Step::Fitting(self.start_fitting(&restore.save, residency))
            }
            Step::Draining(rebased) if self.store.len() == 0 && hidden() => {
                self.swap_in(*rebased, restore.save.snapshot(), residency);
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

    fn start_fitting(&self, save: &Save, residency: &mut Residency) -> JobKey {
        let (cooked, save) = (self.cooked.clone(), save.clone());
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

    pub(crate) fn on_fitted(&mut self, result: Result<Output, Error>) {
        let Some(mut restore) =
            self.restore.take_if(|restore| matches!(restore.step, Step::Fitting(_)))
        else {
            return;
        };
        match result.and_then(made::<Rebased>) {
            Ok(rebased) => {
                restore.step = Step::Draining(Box::new(rebased));
                self.restore = Some(restore);
                self.levels.touch_all();
            }
            Err(error) => restore.keeper.keep(Err(error)),
        }
    }

    fn swap_in(&mut self, rebased: Rebased, snapshot: &Snapshot, residency: &Residency) {
        residency.io.loader().discard(std::mem::replace(&mut self.play, rebased.play));
        self.store.supersede_retired();
        self.hosting = Default::default();
        self.hosting.moved = rebased.unplaced;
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

    /// What play has changed in one level, and in the actors that have left it, for a server to
    /// send to the clients that have it in range. It costs those changes.
    pub fn export_level(&self, level: LevelId) -> Result<LevelChanges, Error> {
        self.check_level(level)?;
        let place = self.place_of(level).expect("it is in the world");
        let ids = self.play.natives(&place).chain(self.play.guests(&place));
        let records = ids
            .filter_map(|id| {
                Some((id, self.play.get(id).filter(|record| record.needs_saving())?.clone()))
            })
            .collect();
        Ok(LevelChanges { map: self.map_name().into(), map_hash: self.cooked.hash, place, records })
    }

    /// Makes a level as it is in the world that [exported](Self::export_level) it, which must run
    /// the same cook of the map. Actors that differ are spawned again; the rest are left alone.
    pub fn apply_level(&mut self, changes: &LevelChanges) -> Result<(), Error> {
        self.check_same_map(&changes.map)?;
        let refuse = |why: &str| {
            Error::new(
                ErrorKind::Save,
                format_args!("the changes of level {:?} {why}", changes.level_name()),
            )
        };
        if changes.map_hash != self.cooked.hash {
            return Err(refuse("come from another cook of the map"));
        }
        let level = self
            .level_at(&changes.place)
            .ok_or_else(|| refuse("are of a level that this world lacks"))?;

        let ours = self.play.natives(&changes.place).chain(self.play.guests(&changes.place));
        let ours = ours.filter_map(|id| {
            Some((id, self.play.get(id).filter(|record| record.needs_saving())?.undone()))
        });
        let mut wanted: BTreeMap<ActorId, Option<Record>> = ours.collect();
        wanted
            .extend(changes.records.iter().map(|(id, record)| (*id, Some(Record::clone(record)))));
        wanted.retain(|&id, record| record.as_ref() != self.play.get(id).map(|ours| &**ours));
        let parent_of = |id| match wanted.get(&id) {
            Some(record) => record.as_ref()?.parent(),
            None => self.play.get(id)?.parent(),
        };
        let mut acyclic = BTreeSet::new();
        for &id in wanted.keys() {
            let mut line = BTreeSet::new();
            if !std::iter::successors(Some(id), |&id| parent_of(id))
                .take_while(|id| !acyclic.contains(id))
                .all(|id| line.insert(id))
            {
                return Err(refuse("would put an actor below itself"));
            }
            acyclic.extend(line);
        }

        let ids: Vec<_> = wanted.keys().copied().collect();
        for (id, record) in wanted {
            if let Some(root) = self.store.spawned(id) {
                self.store
                    .subtree(root)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|slot| self.store.supersede(slot));
                self.doom(root);
            }
            let home = self.play.get(id).and_then(|old| self.levels.holder(old.home.as_ref()?));
            self.set_record(id, record);
            self.respawn(id, home.unwrap_or(level));
        }
        for id in ids {
            if let Some(place) = self
                .play
                .loose(id)
                .filter(|(_, loose)| {
                    loose.parent.is_none_or(|parent| self.play.loose(parent).is_none())
                })
                .map(|(record, _)| record.place.clone())
            {
                self.rehome(id, &place);
            }
        }
        Ok(())
    }
}

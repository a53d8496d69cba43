//! Loads each loaded level again from the next edition, beside itself. The engine gets the assets
//! that differ, and nothing else changes, so a failure can still drop it all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_streaming::LevelId;

use super::draft::{Draft, Step};
use crate::actors::{ACTOR_OVERHEAD_BYTES, Body};
use crate::change::Asset;
use crate::collections::WorkList;
use crate::data::AddedContent;
use crate::error::Error;
use crate::format::LevelData;
use crate::io::{JobKey, Route};
use crate::map::{Cooked, MapTicket};
use crate::rank::Ranks;
use crate::residency::{ClaimKey, Residency, Status};
use crate::world::WorldState;
use crate::world::loading::{BINDS, bind, made_bytes};

/// Levels moved on in one slice.
const SLICE: usize = 16;

/// How far a world is from being able to switch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    /// A restore has replaced the play that was fitted to the new map.
    Spoiled,
    /// It waits for its map, on a queue that a flush does not hear.
    ReadingMap,
    Working,
    /// Only levels that have loaded since it began are left.
    Stragglers,
    Ready,
}

#[derive(Default)]
pub(super) struct Staged {
    /// `None` if the level is not to be had in the next edition, or not beside itself.
    pub(super) claim: Option<ClaimKey>,
    job: Option<JobKey>,
    data: Option<Arc<LevelData>>,
    /// What the level takes beside its assets.
    pub(super) extra_bytes: u64,
    bound: (u32, Vec<(u32, Asset)>),
    /// The level's own, if nothing of it has changed.
    pub(super) body: Option<Arc<Body>>,
}

impl Staged {
    pub(super) fn give_up(self, residency: &mut Residency) {
        self.job.into_iter().for_each(|job| residency.io.cancel(job));
        self.claim.into_iter().for_each(|claim| residency.give_up(claim));
    }
}

pub(super) struct Staging {
    pub(super) draft: Draft,
    pub(super) levels: BTreeMap<LevelId, Staged>,
    /// The levels that were loaded when their turn began, and are not staged yet.
    first: Option<BTreeSet<LevelId>>,
    unsettled: BTreeSet<LevelId>,
    stirred: WorkList<LevelId>,
    /// Instances whose actors a worker is making.
    making: BTreeMap<LevelId, JobKey>,
    /// No level may finish loading, or a moving viewer could put the switch off for ever.
    gated: bool,
}

impl Staging {
    fn cooked<'a>(&'a self, world: &'a WorldState) -> &'a Cooked {
        match &self.draft.step {
            Step::Done(Some(new)) => &new.cooked,
            _ => &world.cooked,
        }
    }

    fn settle(&mut self, id: LevelId) {
        self.unsettled.remove(&id);
        self.making.remove(&id);
        self.first.iter_mut().for_each(|first| _ = first.remove(&id));
    }
}

impl WorldState {
    /// Does a slice of getting ready for the next edition. Also returns whether there was any.
    pub(crate) fn stage(
        &mut self,
        read_map: impl FnOnce(&str) -> MapTicket,
        residency: &mut Residency,
    ) -> Result<(Progress, bool), Error> {
        let mut staging = self.reload.staging.take().unwrap_or_else(|| {
            Box::new(Staging {
                draft: Draft::new(self.cooked.blank.is_none().then(|| read_map(self.map_name()))),
                levels: BTreeMap::new(),
                first: None,
                unsettled: BTreeSet::new(),
                stirred: WorkList::default(),
                making: BTreeMap::new(),
                gated: false,
            })
        });
        let worked = self.stage_slice(&mut staging, residency);
        let progress = match &staging.draft.step {
            Step::Reading(_) => Progress::ReadingMap,
            Step::Done(Some(_)) if !self.play.has_journal() => Progress::Spoiled,
            _ if self.restore.is_some() && !self.reload.behind => Progress::Working,
            _ if !staging.first.as_ref().is_some_and(BTreeSet::is_empty) => Progress::Working,
            _ if staging.unsettled.is_empty() && self.guests.is_synced() => Progress::Ready,
            _ => Progress::Stragglers,
        };
        self.reload.staging = Some(staging);
        Ok((progress, worked?))
    }

    fn stage_slice(
        &mut self,
        staging: &mut Staging,
        residency: &mut Residency,
    ) -> Result<bool, Error> {
        let mut worked = staging.draft.advance(self, residency)?;
        if !matches!(staging.draft.step, Step::Done(_)) {
            return Ok(worked);
        }
        if staging.first.is_none() {
            let loaded = self.levels.iter().filter(|(_, level)| level.state.is_loaded());
            staging.unsettled = loaded.map(|(id, _)| id).collect();
            staging.stirred.extend(staging.unsettled.iter().copied());
            staging.first = Some(staging.unsettled.clone());
        }
        let made = staging.making.iter().filter(|(_, job)| residency.io.has_ended(**job));
        staging.stirred.extend(made.map(|(&id, _)| id));
        for _ in 0..SLICE {
            let Some(id) = staging.stirred.pop() else { break };
            worked = true;
            if self.levels.get(id).is_some_and(|level| level.state.is_loaded()) {
                // The ranks of a level that is at its target are not kept up.
                self.rerank_level(id, residency);
                let name = self.levels[id].place.name().clone();
                let named = |error: Error| error.about(format_args!("level {name:?}"));
                self.stage_level(staging, id, residency).map_err(named)?;
            }
        }
        Ok(worked)
    }

    /// The package that a level is read from or copies. `None` if it has left the archive.
    fn next_package(&self, cooked: &Cooked, id: LevelId) -> Option<Option<String>> {
        match self.added.get(id).map(|added| &added.content) {
            Some(AddedContent::Instance { source, .. }) => cooked.source_package(source).map(Some),
            None if cooked.blank.is_none() => {
                cooked.map.has_level(id).then(|| Some(cooked.map.level_package(id)))
            }
            _ => Some(None),
        }
    }

    fn stage_level(
        &self,
        staging: &mut Staging,
        id: LevelId,
        residency: &mut Residency,
    ) -> Result<(), Error> {
        let Some(package) = self.next_package(staging.cooked(self), id) else {
            staging.settle(id);
            return Ok(());
        };
        let (level, edition) = (&self.levels[id], residency.next_edition());
        let old = level.body.as_ref().expect("it is loaded");
        let claim = |extra_bytes, residency: &mut Residency| {
            let own = 0..if package.is_some() { 0 } else { old.data.asset_count() };
            let names = own.map(|index| old.data.asset_name(index)).chain(package.as_deref());
            Some(residency.claim_next(self.need(id, extra_bytes), names))
        };
        let staged = staging.levels.entry(id);
        let staged =
            staged.or_insert_with(|| Staged { claim: claim(0, residency), ..<_>::default() });
        let Some(key) = staged.claim else { return Ok(()) };
        match residency.status(key) {
            Status::Pending(_) => return Ok(()),
            Status::Ready if staged.body.is_some() => return Ok(()),
            Status::Ready => {}
            // What a generator names is no part of the archive's own needs.
            Status::Failed(error) if package.is_some() || !error.is_unlisted() => {
                return Err(error);
            }
            Status::Failed(_) | Status::Short | Status::Evicted => {
                std::mem::take(staged).give_up(residency);
                staging.settle(id);
                return Ok(());
            }
        }

        let data = match (staged.data.clone(), &package, staged.job) {
            (Some(data), ..) => data,
            (None, Some(package), _) if self.is_of_map(id) => {
                residency.level_data_in(edition, package)?
            }
            (None, _, Some(job)) => {
                let Some(made) = residency.io.take(job) else { return Ok(()) };
                staging.making.remove(&id);
                Arc::new(made?)
            }
            (None, Some(package), None) if residency.is_changing(package) => {
                let source = Some(residency.level_data_in(edition, package)?);
                let job = residency.io.run(
                    Route::Kept,
                    level.ranks.work.priority(),
                    self.maker(id, source),
                );
                staging.making.insert(id, *staged.job.insert(job));
                return Ok(());
            }
            (None, ..) => old.data.clone(),
        };
        staged.data = Some(data.clone());

        // The level has room for the actors that it has. It needs more only for more.
        staged.extra_bytes = match self.added.get(id) {
            Some(_) => made_bytes(&data),
            None => u64::from(data.len()) * ACTOR_OVERHEAD_BYTES,
        };
        let more = staged
            .extra_bytes
            .saturating_sub(level.claim.map_or(0, |it| residency.extra_bytes(it)));
        if more > residency.extra_bytes(key) {
            staged.claim = claim(more, residency);
            residency.give_up(key);
            return Ok(());
        }

        let (done, assets) = &mut staged.bound;
        let to = data.asset_count().min(done.saturating_add(BINDS));
        assets.extend(bind(&data, std::mem::replace(done, to)..to, edition, residency)?);
        if to < data.asset_count() {
            staging.stirred.push(id);
            return Ok(());
        }
        let assets = std::mem::take(assets);
        staged.body = Some(match Arc::ptr_eq(&data, &old.data) && assets == old.assets {
            true => old.clone(),
            false => Arc::new(Body::new(data, assets, level.place.clone(), false, edition)),
        });
        staging.settle(id);
        Ok(())
    }

    pub(crate) fn gate_loading(&mut self) {
        self.reload.staging.iter_mut().for_each(|staging| staging.gated = true);
    }

    pub(in crate::world) fn is_loading_gated(&self) -> bool {
        self.reload.staging.as_ref().is_some_and(|staging| staging.gated)
    }

    /// A level has loaded, or one of its claims has changed.
    pub(in crate::world) fn stir_reload(&mut self, id: LevelId) {
        self.reload.renewal.stir(id);
        let loaded = self.levels.get(id).is_some_and(|level| level.state.is_loaded());
        if let Some(staging) =
            self.reload.staging.as_mut().filter(|it| it.first.is_some() && loaded)
        {
            staging.stirred.push(id);
            if !staging.levels.contains_key(&id) {
                staging.unsettled.insert(id);
            }
        }
    }

    pub(in crate::world) fn rerank_staged(
        &self,
        id: LevelId,
        ranks: Ranks,
        residency: &mut Residency,
    ) {
        let staged = self.reload.staging.as_ref().and_then(|it| it.levels.get(&id)?.claim);
        for claim in staged.into_iter().chain(self.reload.renewal.claim_of(id)) {
            residency.set_ranks(claim, ranks);
        }
    }

    pub(in crate::world) fn unstage(&mut self, id: LevelId, residency: &mut Residency) {
        if let Some(staging) = &mut self.reload.staging {
            staging.levels.remove(&id).into_iter().for_each(|staged| staged.give_up(residency));
            staging.settle(id);
        }
    }

    pub(crate) fn abandon_staging(&mut self, residency: &mut Residency) {
        let Some(staging) = self.reload.staging.take() else { return };
        staging.levels.into_values().for_each(|staged| staged.give_up(residency));
        staging.draft.abandon(self, residency);
        if staging.gated {
            self.levels.touch_all();
        }
    }
}

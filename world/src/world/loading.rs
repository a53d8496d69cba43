//! Gets a level its content: claims its packages and, for an added level, has its actors made.

use std::sync::Arc;

use farfield_loader::Output;
use farfield_streaming::LevelId;

use super::{LevelState, WorldState};
use crate::actors::{ACTOR_OVERHEAD_BYTES, Body};
use crate::change::{Asset, Notice};
use crate::data::{ActorId, AddedContent};
use crate::error::Error;
use crate::format::{LevelData, template_package};
use crate::io::made;
use crate::residency::{ClaimKey, EditionId, Need, Owner, Residency, Status};
use crate::states::Content;

/// Assets whose handles are looked up in one step of loading a level of the map.
pub(super) const BINDS: u32 = 128;

/// The engine's handles for these of a level's assets, as a [`Body`] keeps them.
pub(super) fn bind(
    data: &LevelData,
    indices: impl Iterator<Item = u32>,
    edition: EditionId,
    residency: &Residency,
) -> Result<Vec<(u32, Asset)>, Error> {
    let mut assets = Vec::with_capacity(indices.size_hint().0);
    for index in indices {
        assets.extend(
            residency.actors_asset(edition, data.asset_name(index))?.map(|asset| (index, asset)),
        );
    }
    assets.sort_unstable_by_key(|(index, _)| *index);
    Ok(assets)
}

/// What a level made at run time costs beside its assets.
pub(super) fn made_bytes(data: &LevelData) -> u64 {
    data.bytes().len() as u64 + u64::from(data.len()) * ACTOR_OVERHEAD_BYTES
}

impl WorldState {
    /// The package that a level is read from, or is an instance of.
    pub(super) fn package_of(&self, id: LevelId) -> Option<String> {
        match self.added.get(id).map(|added| &added.content) {
            None => Some(self.map().level_package(id)),
            Some(AddedContent::Instance { source, .. }) => {
                // If a recook has dropped it, the load fails and says so.
                Some(self.cooked.source_package(source).unwrap_or_else(|| template_package(source)))
            }
            Some(AddedContent::Generated { .. }) => None,
        }
    }

    fn blank_level(&self, id: LevelId) -> Option<&Arc<LevelData>> {
        self.cooked.blank.as_ref().filter(|_| id == Self::PERSISTENT)
    }

    pub(super) fn need(&self, id: LevelId, extra_bytes: u64) -> Need {
        Need { owner: Owner::Level(self.id, id), ranks: self.levels[id].ranks, extra_bytes }
    }

    pub(super) fn start_loading(&mut self, id: LevelId, residency: &mut Residency) {
        self.levels[id].ranks = self.ranks_of(id);
        if self.blank_level(id).is_some() {
            self.levels[id].claim = Some(residency.claim(self.need(id, 0), std::iter::empty()));
            return;
        }
        let Some(package) = self.package_of(id) else {
            return match self.levels[id].made.clone() {
                Some(made) => self.claim_made(id, &made, residency),
                None => self.start_making(id, None, residency),
            };
        };
        let extra_bytes = match self.is_of_map(id) {
            true => u64::from(self.map().actor_count(id)) * ACTOR_OVERHEAD_BYTES,
            false => self.levels[id].made_bytes,
        };
        let claim = residency.claim(self.need(id, extra_bytes), std::iter::once(package.as_str()));
        if let Some(old) = self.levels[id].claim.replace(claim) {
            self.end_claim(id, old, residency);
        }
    }

    fn claim_made(&mut self, id: LevelId, data: &LevelData, residency: &mut Residency) {
        let names = (0..data.asset_count()).map(|index| data.asset_name(index));
        self.levels[id].claim = Some(residency.claim(self.need(id, made_bytes(data)), names));
    }

    /// Takes the result of the job that makes an added level's actors.
    pub(crate) fn on_made(
        &mut self,
        id: LevelId,
        result: Result<Output, Error>,
        residency: &mut Residency,
    ) {
        self.levels.touch(id);
        self.levels[id].job = None;
        let data = match result.and_then(made::<LevelData>) {
            Ok(data) => Arc::new(data),
            Err(error) => return self.fail(id, error),
        };
        if self.levels[id].claim.is_none() {
            self.claim_made(id, &data, residency);
        }
        self.levels[id].made = Some(data);
    }

    pub(super) fn fail(&mut self, id: LevelId, error: Error) {
        let level = &mut self.levels[id];
        level.error = Some(error.about(format_args!("level {:?}", level.place.name())));
    }

    /// Moves the level's loading on, and says how it stands.
    pub(super) fn poll_content(&mut self, id: LevelId, residency: &mut Residency) -> Content {
        let (outdated, gated) = (self.reload.renewal.is_outdated(id), self.is_loading_gated());
        let dropped = !self.is_of_map(id) && self.added.get(id).is_none();
        let level = &mut self.levels[id];
        let Some(claim) = level.claim.filter(|_| level.error.is_none()) else {
            return if level.error.is_some() { Content::Failed } else { Content::Absent };
        };
        let status = residency.status(claim);
        let was_short = std::mem::replace(&mut level.short, status == Status::Short);
        let result = match status {
            Status::Evicted => return Content::Evicted,
            // A reload found no room for it twice, so it goes and comes again.
            _ if outdated && !dropped => return Content::Evicted,
            Status::Ready if level.state != LevelState::Loading => return Content::Ready,
            _ if !residency.is_current(claim) => return Content::Evicted,
            Status::Ready if gated => Ok(Content::Absent),
            Status::Ready => self.finish_loading(id, claim, residency),
            Status::Failed(error) => Err(error),
            Status::Pending(fraction) => {
                level.loaded_fraction = fraction;
                Ok(Content::Absent)
            }
            Status::Short => {
                // Nothing is kept for a level that the cap has refused. It can be made again.
                level.made = None;
                if !was_short {
                    let within_inner_radius =
                        level.ranks.keep.is_essential() && id != Self::PERSISTENT;
                    let name = level.place.name().clone();
                    let shortfall_bytes = residency.shortfall_bytes();
                    self.notify(Notice::DoesNotFit {
                        level: id,
                        name,
                        shortfall_bytes,
                        within_inner_radius,
                    });
                }
                Ok(Content::Absent)
            }
        };
        result.unwrap_or_else(|error| {
            self.fail(id, error);
            Content::Failed
        })
    }

    fn finish_loading(
        &mut self,
        id: LevelId,
        claim: ClaimKey,
        residency: &mut Residency,
    ) -> Result<Content, Error> {
        let read = || self.package_of(id).map(|package| residency.level_data(&package));
        let cooked = self.blank_level(id).cloned().map(Ok).or_else(read).transpose()?;
        let data = match (self.levels[id].made.take(), cooked) {
            (Some(made), _) => {
                self.levels[id].made_bytes = made_bytes(&made);
                residency.set_extra_bytes(claim, made_bytes(&made));
                self.report_orphans(id, &made);
                made
            }
            (None, Some(cooked)) if self.is_of_map(id) => {
                let (done, assets) = &mut self.levels[id].bound;
                if cooked.asset_count() - *done > BINDS {
                    assets.extend(bind(
                        &cooked,
                        *done..*done + BINDS,
                        residency.edition(),
                        residency,
                    )?);
                    *done += BINDS;
                    self.levels.incoming.push(id);
                    return Ok(Content::Absent);
                }
                cooked
            }
            (None, Some(source)) if self.levels[id].made_bytes == 0 => {
                // Only now is it known how large the copy will be, so it waits for that room too.
                self.levels[id].made_bytes = made_bytes(&source);
                self.start_loading(id, residency);
                return Ok(Content::Absent);
            }
            (None, source) => {
                if self.levels[id].job.is_none() {
                    self.start_making(id, source, residency);
                }
                return Ok(if self.levels[id].error.is_some() {
                    Content::Failed
                } else {
                    Content::Absent
                });
            }
        };
        let level = &mut self.levels[id];
        let (done, mut assets) = std::mem::take(&mut level.bound);
        assets.extend(bind(&data, done..data.asset_count(), residency.edition(), residency)?);
        let body =
            Arc::new(Body::new(data, assets, level.place.clone(), false, residency.edition()));
        level.body = Some(body.clone());
        self.follow_source(id, &body);
        Ok(Content::Ready)
    }

    /// A restore checks the map's actors. An added level's are known only once it is made.
    fn report_orphans(&mut self, id: LevelId, data: &LevelData) {
        let place = &self.levels[id].place;
        let is_native = |&actor: &ActorId| {
            self.play.get(actor).is_some_and(|record| record.home.as_ref() == Some(place))
        };
        let changed = self.play.natives(place).chain(self.play.guests(place).filter(is_native));
        let mut actors: Vec<_> = changed.filter(|&actor| data.find(actor).is_none()).collect();
        actors.sort_unstable();
        if !actors.is_empty() {
            self.notify(Notice::Orphans { level: id, name: place.name().clone(), actors });
        }
    }

    pub(super) fn unload(&mut self, id: LevelId, residency: &mut Residency) {
        let generated = self
            .added
            .get(id)
            .is_some_and(|added| matches!(added.content, AddedContent::Generated { .. }));
        self.unstage(id, residency);
        let level = &mut self.levels[id];
        let outdated = level.body.clone().filter(|_| self.reload.renewal.is_outdated(id));
        // A generated level that the cap has taken claims again at once, while the sizes that the
        // engine gave its assets are still known. Generating it first would forget them.
        let made = level.body.take().map(|body| body.data.clone()).or(level.made.take());
        let evicted = level.claim.is_some_and(|claim| residency.status(claim) == Status::Evicted);
        (level.made, level.short, level.loaded_fraction) =
            (made.filter(|_| generated && evicted), false, 0.0);
        level.arrivals.clear();
        level.bound = Default::default();
        if let Some(job) = level.job.take() {
            residency.io.cancel(job);
        }
        match (level.claim.take(), outdated) {
            (Some(claim), Some(body)) => {
                residency.set_leaving(claim, true);
                self.reload.renewal.inherit(id, body, claim);
            }
            (Some(claim), None) => self.end_claim(id, claim, residency),
            (None, _) => {}
        }
    }

    fn end_claim(&mut self, id: LevelId, claim: ClaimKey, residency: &mut Residency) {
        self.levels[id].watch.absorb(residency.stopwatch(claim), residency.clock);
        residency.give_up(claim);
    }
}

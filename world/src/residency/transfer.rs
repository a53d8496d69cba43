//! An admitted claim's way to the engine: reads, uploads and acknowledgements.

use std::any::Any;
use std::sync::Arc;

use farfield_loader::{BoxError, Package};

use super::asset::State;
use super::claim::Stage;
use super::{AssetKey, ClaimKey, Residency};
use crate::change::{Payload, Upload};
use crate::error::{Error, ErrorKind};
use crate::handle::AssetHandle;
use crate::rank::Rank;
use crate::why::Lap;

/// Assets visited in one slice of a frame.
const SLICE: usize = 64;

pub(crate) type Preparer =
    Arc<dyn Fn(&Package) -> Result<Box<dyn Any + Send>, BoxError> + Send + Sync>;

impl Residency {
    /// Starts a slice of the most urgent admitted claim's reads. Returns whether there was one.
    pub(crate) fn start_slice(&mut self) -> bool {
        let Some(&(rank, key)) = self.starting.first() else { return false };
        // The room is promised, but something else still lies in it.
        if self.is_under_pressure() || self.is_crowded_by_leavers() {
            return false;
        }
        self.share_spare_memory();
        if self.is_crowded_by_reads() {
            return false;
        }
        let claim = &self.claims[key];
        let Stage::Starting(from) = claim.stage else { unreachable!("only these are starting") };
        let (to, count) = (claim.assets.len().min(from + SLICE), claim.assets.len());
        for index in from..to {
            self.read(self.claims[key].assets[index], rank);
        }
        let claim = &mut self.claims[key];
        claim.stage = Stage::Starting(to);
        claim.watch.switch(Lap::Reading, self.clock);
        if to == count {
            claim.stage = Stage::Uploading { handed: 0, confirmed: 0 };
            claim.extra_used = true;
            self.bytes.used += claim.extra_bytes;
            self.starting.remove(&(rank, key));
            self.advancing.insert((rank, key));
        }
        true
    }

    /// Whether more is reserved than a lowered cap allows, and some of it is on its way out. A claim
    /// from before a reload does not count, since it may be waiting for these very reads.
    fn is_crowded_by_leavers(&self) -> bool {
        self.leaving > 0
            && self.excess_bytes(0, 0) > 0
            && self.claims.iter().any(|(key, claim)| claim.leaving && self.is_current(key))
    }

    /// Whether reads lie in reserved room: cancelled ones, and those that began while there was more
    /// to spare. They end by themselves, perhaps with no result for us.
    fn is_crowded_by_reads(&self) -> bool {
        let taken = self.io.loader().ledger().staging_bytes() + self.just_cancelled_bytes;
        taken > 0 && self.spare_limit.is_some_and(|limit| taken + self.bytes.staging > limit)
    }

    /// Once the loader has heard of our cancels, its ledger shows what they hold.
    pub(crate) fn on_time_passed(&mut self) {
        if self.just_cancelled_bytes > 0 && self.io.loader().has_heard_all() {
            self.just_cancelled_bytes = 0;
        }
    }

    /// Whether an admitted claim has reads still to start.
    pub(crate) fn has_reads_to_start(&self) -> bool {
        !self.starting.is_empty()
    }

    /// A shared read runs at the best rank that any of its claims has had.
    pub(super) fn rerank_read(&mut self, key: AssetKey, rank: Rank) {
        let slot = &mut self.assets[key];
        if let State::Loading(job, current) = &mut slot.state
            && (rank < *current || (slot.reserved == 1 && rank != *current))
        {
            *current = rank;
            self.io.set_priority(*job, rank.priority());
        }
    }

    /// Gives a slice of a claim's reads its rank, and leaves the rest for later.
    pub(super) fn rerank_reads(&mut self, key: ClaimKey, from: usize) {
        let claim = &self.claims[key];
        let rank = claim.ranks.work;
        let unread = match &claim.stage {
            Stage::Listing(jobs, _) => {
                return jobs.iter().for_each(|&job| self.io.set_priority(job, rank.priority()));
            }
            Stage::Starting(started) => 0..*started,
            Stage::Uploading { handed, .. } => *handed..claim.assets.len(),
            _ => return,
        };
        let from = from.max(unread.start);
        let to = unread.end.min(from + super::backlog::SLICE);
        if to < unread.end {
            self.backlog.reranked.insert(key, to);
        }
        for index in from..to {
            self.rerank_read(self.claims[key].assets[index], rank);
        }
    }

    pub(super) fn set_state(&mut self, key: AssetKey, state: State) {
        let waiters = self.edit(key, |slot| {
            slot.state = state;
            std::mem::take(&mut slot.waiters)
        });
        for waiter in waiters {
            if let Some(claim) = self.claims.get_mut(waiter) {
                claim.watch.switch(claim.watch.lap().map(|_| Lap::Uploading), self.clock);
                self.advancing.insert((claim.ranks.work, waiter));
            }
        }
    }

    /// The rank of the most urgent claim that may have something to upload.
    pub(crate) fn next_upload_rank(&self) -> Option<Rank> {
        self.advancing.first().map(|&(rank, _)| rank)
    }

    /// Moves the most urgent claim on: to its next upload, to a wait, or to its end.
    pub(crate) fn advance(&mut self) -> Option<Upload> {
        let place @ (_, key) = *self.advancing.first()?;
        let claim = &mut self.claims[key];
        let Stage::Uploading { handed, confirmed } = &mut claim.stage else {
            self.advancing.remove(&place);
            return None;
        };
        while let Some(&asset) = claim.assets.get(*confirmed) {
            let handing = *handed < claim.assets.len();
            let asset = if handing { claim.assets[*handed] } else { asset };
            let slot = &mut self.assets[asset];
            match &slot.state {
                State::Arrived(_) | State::Prepared(_) => {
                    claim.watch.switch(Lap::Uploading, self.clock);
                    self.changed.push_back(claim.owner);
                    self.uploading_in = claim.edition;
                    return Some(self.hand_over(asset));
                }
                State::Failed(error) => {
                    let error = error.clone();
                    self.advancing.remove(&place);
                    self.fail(key, error);
                    return None;
                }
                State::Deferred if handing => {}
                State::Absent | State::Loading(..) | State::Deferred => {
                    let deferred = matches!(slot.state, State::Deferred);
                    let lap = if deferred { Lap::Uploading } else { Lap::Reading };
                    claim.watch.switch(lap, self.clock);
                    slot.waiters.push(key);
                    self.advancing.remove(&place);
                    return None;
                }
                State::Skipped | State::Uploaded | State::Level(_) | State::Directory(_) => {}
            }
            if handing {
                *handed += 1;
                claim.handed_bytes = claim.total_bytes.min(claim.handed_bytes + slot.size_bytes);
            } else {
                *confirmed += 1;
            }
        }
        self.advancing.remove(&place);
        self.set_stage(key, Stage::Ready);
        None
    }

    fn hand_over(&mut self, key: AssetKey) -> Upload {
        let upload = self.uploads.insert(key);
        self.last_upload = Some(upload);
        let names = self.assets[key].entry.dependencies();
        let dependencies =
            names.filter_map(|name| self.slot(self.uploading_in, name)?.as_asset()).collect();
        self.edit(key, |slot| {
            slot.upload = Some(upload);
            let payload = match std::mem::replace(&mut slot.state, State::Uploaded) {
                State::Arrived(bytes) => Payload::Bytes(bytes),
                State::Prepared(value) => Payload::Prepared(value),
                _ => unreachable!("only what has arrived is handed over"),
            };
            let asset = slot.as_asset().expect("it has just been given a handle");
            Upload::new(asset, dependencies, slot.entry.decoded_bytes(), payload)
        })
    }

    /// From now on the last upload counts as done.
    pub(crate) fn commit_upload(&mut self) {
        self.last_upload = None;
    }

    pub(crate) fn defer(&mut self, handle: AssetHandle) -> Result<(), Error> {
        if self.last_upload != Some(handle.0) {
            let why = "an upload can be deferred only before the next change is taken";
            return Err(Error::new(ErrorKind::Stale, why));
        }
        self.set_state(self.uploads[handle.0], State::Deferred);
        Ok(())
    }

    /// Ends a deferred upload. Returns false, and does nothing, if it is no longer awaited.
    pub(crate) fn acknowledge(&mut self, handle: AssetHandle, failure: Option<String>) -> bool {
        let Some(&key) = self.uploads.get(handle.0) else { return false };
        let slot = &self.assets[key];
        let just_taken = failure.is_some() && self.last_upload == Some(handle.0);
        if !(matches!(slot.state, State::Deferred)
            || (just_taken && matches!(slot.state, State::Uploaded)))
        {
            return false;
        }
        let Some(cause) = failure else {
            self.set_state(key, State::Uploaded);
            return true;
        };
        let message = format!("the engine could not upload {:?}: {cause}", slot.name);
        if slot.stamp.is_some() {
            self.hurry_garbage();
        }
        self.set_state(key, State::Failed(Error::new(ErrorKind::Upload, message)));
        true
    }

    pub(crate) fn set_size(&mut self, handle: AssetHandle, size_bytes: u64) -> bool {
        let Some(&key) = self.uploads.get(handle.0) else { return false };
        self.edit(key, |slot| {
            let ours = if slot.input.is_some() { slot.entry.footprint_bytes() } else { 0 };
            slot.size_bytes = size_bytes.saturating_add(ours);
        });
        self.pass.restart();
        true
    }
}

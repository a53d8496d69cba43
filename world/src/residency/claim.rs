//! A claim's life: made, listed from the index, re-ranked and given up.

use std::time::Duration;

use farfield_loader::{Entry, Output};
use farfield_streaming::LevelId;

use super::asset::State;
use super::backlog::SLICE;
use super::{AssetKey, EditionId, Residency};
use crate::data::ActorId;
use crate::error::Error;
use crate::handle::{HoldId, WorldId};
use crate::io::{JobKey, Route};
use crate::rank::Ranks;
use crate::why::{Lap, Stopwatch};

slotmap::new_key_type! {
    pub(crate) struct ClaimKey;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Level(WorldId, LevelId),
    /// An actor that is kept apart from any level's package. Its claim is never displaced: it
    /// ends when its level leaves.
    Guest(WorldId, ActorId),
    Hold(HoldId),
    /// A package that a restore reads, alone, without what it needs; or room for a reload's trials.
    Restore,
}

/// What a new claim is for.
pub(crate) struct Need {
    pub(crate) owner: Owner,
    pub(crate) ranks: Ranks,
    /// Memory that the owner takes beside the assets.
    pub(crate) extra_bytes: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Status {
    /// On its way; the fraction is by bytes.
    Pending(f32),
    /// It does not fit, and can displace nothing that would make it fit.
    Short,
    Ready,
    /// The owner must stop using it and give it up.
    Evicted,
    Failed(Error),
}

pub(super) enum Stage {
    Listing(Vec<JobKey>, usize),
    Waiting {
        short: bool,
    },
    /// Admitted, with reads started for this many assets.
    Starting(usize),
    /// This many assets are with the engine, and this many of those are acknowledged.
    Uploading {
        handed: usize,
        confirmed: usize,
    },
    Ready,
    Failed(Error),
}

pub(super) struct Claim {
    pub(super) owner: Owner,
    pub(super) edition: EditionId,
    pub(super) ranks: Ranks,
    pub(super) extra_bytes: u64,
    /// Whether `extra_bytes` count as used yet.
    pub(super) extra_used: bool,
    /// Each once, dependencies first.
    pub(super) assets: Vec<AssetKey>,
    pub(super) stage: Stage,
    pub(super) admitted_at: Option<Duration>,
    pub(super) leaving: bool,
    pub(super) evicted: bool,
    pub(super) total_bytes: u64,
    pub(super) handed_bytes: u64,
    pub(super) watch: Stopwatch,
}

impl Claim {
    pub(super) fn can_be_displaced(&self) -> bool {
        !matches!(self.owner, Owner::Guest(..))
    }
}

impl Residency {
    /// Claims the named packages and all that they depend on.
    pub(crate) fn claim<'a>(
        &mut self,
        need: Need,
        names: impl Iterator<Item = &'a str>,
    ) -> ClaimKey {
        self.claim_in(self.edition(), need, names)
    }

    pub(super) fn claim_in<'a>(
        &mut self,
        edition: EditionId,
        need: Need,
        names: impl Iterator<Item = &'a str>,
    ) -> ClaimKey {
        let Need { owner, ranks, extra_bytes } = need;
        let key = self.claims.insert(Claim {
            owner,
            edition,
            ranks,
            extra_bytes,
            extra_used: false,
            assets: Vec::new(),
            stage: Stage::Waiting { short: false },
            admitted_at: None,
            leaving: false,
            evicted: false,
            total_bytes: 0,
            handed_bytes: 0,
            watch: Stopwatch::default(),
        });
        self.claims[key].watch.switch(Lap::Reading, self.clock);
        self.bytes.wanted += extra_bytes;
        if self.waiting.is_empty() {
            self.bytes.waiting_staging = 0;
        }
        self.waiting.insert((ranks.keep, key));

        let mut jobs = Vec::new();
        for name in names {
            let known = match owner {
                Owner::Restore => self.editions.find(edition, name).map(|asset| vec![asset]),
                // An actor that leaves its level must have its assets from that very moment.
                Owner::Guest(..) => self.known_closure(edition, name, usize::MAX),
                _ => self.known_closure(edition, name, SLICE),
            };
            match known {
                Some(assets) => {
                    for &asset in &assets {
                        self.edit(asset, |slot| slot.wanted += 1);
                    }
                    self.claims[key].assets.extend(assets);
                }
                None => {
                    let request =
                        self.editions.request(edition, name).priority(ranks.work.priority());
                    jobs.push(self.io.describe(Route::Listing(key), request))
                }
            }
        }
        match jobs.len() {
            0 => self.finish_listing(key),
            left => self.claims[key].stage = Stage::Listing(jobs, left),
        }
        key
    }

    /// The package and all below it, dependencies first, if the table has every one of them. This
    /// is how garbage returns with no I/O. More than `most` are left for a worker to list, from the
    /// index pages that the loader keeps.
    fn known_closure(
        &mut self,
        edition: EditionId,
        name: &str,
        most: usize,
    ) -> Option<Vec<AssetKey>> {
        let epoch = self.next_epoch();
        let mut stack = vec![(self.editions.find(edition, name)?, false)];
        let mut closure = Vec::new();
        while let Some((key, expanded)) = stack.pop() {
            if expanded {
                closure.push(key);
            } else if std::mem::replace(&mut self.assets[key].seen, epoch) != epoch {
                let dependencies = self.assets[key].entry.dependencies();
                if closure.len() + dependencies.len() > most {
                    return None;
                }
                stack.push((key, true));
                for dependency in dependencies {
                    stack.push((self.editions.find(edition, dependency)?, false));
                }
            }
        }
        Some(closure)
    }

    pub(crate) fn on_listed(&mut self, key: ClaimKey, result: Result<Output, Error>) {
        let mut entries: Vec<Entry> = match result {
            Ok(Output::Described(entries)) => entries,
            Ok(_) => unreachable!("a listing is answered with entries"),
            Err(error) => return self.fail(key, error),
        };
        if self.claims[key].owner == Owner::Restore {
            // A package is listed after all that it needs.
            entries.drain(..entries.len().saturating_sub(1));
        }
        self.list_slice(key, entries.into_iter());
    }

    pub(super) fn finish_listing(&mut self, key: ClaimKey) {
        let epoch = self.next_epoch();
        // Otherwise a claim that was evicted would be back at once, for as long as another claim
        // that is on its way out has the same assets.
        let uncontended = self.waiting.len() == 1 && self.excess_bytes(0, 0) == 0;
        let claim = &mut self.claims[key];
        let may_pass = uncontended || !claim.can_be_displaced();
        let (assets, mut at_hand) = (&mut self.assets, may_pass && claim.extra_bytes == 0);
        claim.assets.retain(|&asset| {
            let slot = &mut assets[asset];
            let first = std::mem::replace(&mut slot.seen, epoch) != epoch;
            slot.wanted -= u32::from(!first);
            at_hand &= slot.reserved > 0 && slot.is_usable();
            first
        });
        claim.stage = Stage::Waiting { short: false };
        claim.watch.switch(Lap::Queued, self.clock);
        let place = (claim.ranks.keep, key);
        // What costs nothing need not wait its turn. An actor that leaves its level relies on
        // this to keep its assets from that very moment.
        if at_hand {
            self.admit(key);
            self.starting.remove(&(self.claims[key].ranks.work, key));
            self.set_stage(key, Stage::Ready);
        }
        self.pass.include(place);
    }

    pub(super) fn set_stage(&mut self, key: ClaimKey, stage: Stage) {
        let claim = &mut self.claims[key];
        if matches!(stage, Stage::Ready | Stage::Failed(_)) {
            claim.watch.switch(None, self.clock);
        }
        if let Stage::Listing(jobs, _) = std::mem::replace(&mut claim.stage, stage) {
            jobs.into_iter().for_each(|job| self.io.cancel(job));
        }
        self.changed.push_back(claim.owner);
    }

    pub(super) fn fail(&mut self, key: ClaimKey, error: Error) {
        self.waiting.remove(&(self.claims[key].ranks.keep, key));
        self.pass.retry_if_stalled();
        self.set_stage(key, Stage::Failed(error));
    }

    pub(crate) fn status(&self, key: ClaimKey) -> Status {
        let claim = &self.claims[key];
        match &claim.stage {
            Stage::Failed(error) => Status::Failed(error.clone()),
            _ if claim.evicted => Status::Evicted,
            Stage::Ready => Status::Ready,
            Stage::Waiting { short: true } => Status::Short,
            _ => Status::Pending(claim.handed_bytes as f32 / claim.total_bytes.max(1) as f32),
        }
    }

    pub(crate) fn stopwatch(&self, key: ClaimKey) -> Stopwatch {
        self.claims[key].watch
    }

    pub(crate) fn set_ranks(&mut self, key: ClaimKey, ranks: Ranks) {
        let old = std::mem::replace(&mut self.claims[key].ranks, ranks);
        if old.keep != ranks.keep {
            for line in [&mut self.waiting, &mut self.admitted] {
                if line.remove(&(old.keep, key)) {
                    line.insert((ranks.keep, key));
                }
            }
            if !self.waiting.is_empty() {
                self.pass.repeat();
            }
        }
        if old.work != ranks.work {
            for line in [&mut self.starting, &mut self.advancing] {
                if line.remove(&(old.work, key)) {
                    line.insert((ranks.work, key));
                }
            }
            self.rerank_reads(key, 0);
        }
    }

    pub(crate) fn extra_bytes(&self, key: ClaimKey) -> u64 {
        self.claims[key].extra_bytes
    }

    /// Corrects the memory that a ready claim's owner takes beside the assets.
    pub(crate) fn set_extra_bytes(&mut self, key: ClaimKey, extra_bytes: u64) {
        let claim = &mut self.claims[key];
        let old = std::mem::replace(&mut claim.extra_bytes, extra_bytes);
        let used = if std::mem::replace(&mut claim.extra_used, true) { old } else { 0 };
        self.bytes.wanted = self.bytes.wanted - old + extra_bytes;
        self.bytes.reserved = self.bytes.reserved - old + extra_bytes;
        self.bytes.used = self.bytes.used - used + extra_bytes;
        self.pass.restart();
    }

    /// Says whether the owner is on its way to giving the claim up, so that nothing else is
    /// displaced for room that is about to be free.
    pub(crate) fn set_leaving(&mut self, key: ClaimKey, leaving: bool) {
        let claim = &mut self.claims[key];
        let leaving = claim.admitted_at.is_some() && (leaving || claim.evicted);
        if std::mem::replace(&mut claim.leaving, leaving) != leaving {
            self.leaving = if leaving { self.leaving + 1 } else { self.leaving - 1 };
            self.pass.retry_if_stalled();
        }
    }

    pub(crate) fn give_up(&mut self, key: ClaimKey) {
        self.empty(key);
        self.claims.remove(key);
        if self.claims.is_empty() {
            self.bytes.staging = 0;
        }
    }

    /// Lets go of all that the claim has or waits for. Its status stays.
    pub(crate) fn empty(&mut self, key: ClaimKey) {
        let claim = &mut self.claims[key];
        self.waiting.remove(&(claim.ranks.keep, key));
        self.admitted.remove(&(claim.ranks.keep, key));
        self.starting.remove(&(claim.ranks.work, key));
        self.advancing.remove(&(claim.ranks.work, key));
        self.leaving -= usize::from(std::mem::take(&mut claim.leaving));
        if let Stage::Listing(jobs, _) = &claim.stage {
            jobs.iter().for_each(|&job| self.io.cancel(job));
        }

        let admitted = claim.admitted_at.take().is_some();
        let extra_bytes = std::mem::take(&mut claim.extra_bytes);
        self.bytes.wanted -= extra_bytes;
        self.bytes.reserved -= if admitted { extra_bytes } else { 0 };
        self.bytes.used -= if claim.extra_used { extra_bytes } else { 0 };
        let assets = std::mem::take(&mut claim.assets);
        self.backlog.reranked.remove(&key);
        self.drop_slice(assets, admitted);
    }

    pub(super) fn unreserve(&mut self, key: AssetKey) {
        let io = &mut self.io;
        let slot = &self.assets[key];
        if let (1, State::Loading(job, _)) = (slot.reserved, &slot.state) {
            io.cancel(*job);
            self.just_cancelled_bytes += slot.size_bytes;
        }
        let orphaned = self.edit(key, |slot| {
            slot.reserved -= 1;
            if slot.reserved > 0 {
                return false;
            }
            slot.waiters = Vec::new();
            if slot.upload.is_none() && matches!(slot.state, State::Loading(..) | State::Failed(_))
            {
                slot.state = State::Absent;
            }
            slot.takes_memory()
        });
        if orphaned {
            self.make_garbage(key);
        }
    }
}

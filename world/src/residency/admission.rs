//! Who gets memory: waiting claims are judged in order, and each is admitted whole or not at all.

use std::time::Duration;

use super::asset::State;
use super::claim::Stage;
use super::{ClaimKey, Residency};
use crate::rank::Rank;

/// Claims judged in one slice of a frame.
const SLICE: usize = 16;

type Place = (Rank, ClaimKey);

/// One walk over the waiting claims, which may span frames.
#[derive(Default)]
pub(super) struct Pass {
    /// Where to go on; `None` once every claim has been judged.
    next: Option<Place>,
    /// The next claim must wait for something, and those behind it may not pass.
    stalled: bool,
    again: bool,
}

impl Pass {
    pub(super) fn restart(&mut self) {
        *self = Self {
            next: Some((Rank::FIRST, ClaimKey::from(slotmap::KeyData::from_ffi(0)))),
            ..Self::default()
        };
    }

    pub(super) fn include(&mut self, place: Place) {
        self.next = Some(self.next.map_or(place, |next| next.min(place)));
        self.stalled = false;
    }

    /// Asks for another pass after this one. Restarting at once would let a moving viewer keep
    /// the end of the line from ever being judged.
    pub(super) fn repeat(&mut self) {
        self.again = true;
    }

    pub(super) fn retry_if_stalled(&mut self) {
        if self.stalled {
            self.restart();
        }
    }
}

/// What the frame knows that bears on displacing a claim.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    /// Admitted claims' ranks are up to date.
    pub(crate) ranks_fresh: bool,
    /// Time stands still, as in a flush, so no dwell would ever end.
    pub(crate) waive_dwell: bool,
}

enum Verdict {
    Admit,
    Short,
    Stall,
}

impl Residency {
    /// Whether the `Short` of a waiting claim may be out of date.
    pub(crate) fn is_judging(&self) -> bool {
        let freeing = !self.backlog.dropped.is_empty();
        !self.waiting.is_empty() && (self.pass.next.is_some() || self.pass.again || freeing)
    }

    pub(crate) fn set_cap_bytes(&mut self, cap_bytes: u64) {
        self.policy.cap_bytes = cap_bytes;
        self.pass.restart();
    }

    /// The least cap under which all that is admitted and never displaced can stay.
    pub(crate) fn essential_bytes(&mut self) -> u64 {
        let epoch = self.next_epoch();
        let mut total = 0;
        let admitted = self.claims.values().filter(|claim| claim.admitted_at.is_some());
        for claim in admitted.filter(|claim| claim.ranks.keep.is_essential()) {
            total += claim.extra_bytes;
            for &asset in &claim.assets {
                let slot = &mut self.assets[asset];
                if std::mem::replace(&mut slot.seen, epoch) != epoch {
                    total += slot.size_bytes;
                }
            }
        }
        if total > 0 { total + self.bytes.staging } else { 0 }
    }

    /// Judges a slice of the waiting claims. Returns whether anything was done.
    pub(crate) fn judge_slice(&mut self, terms: Terms) -> bool {
        let mut worked = self.shed_excess(terms);
        if self.pass.again && (self.pass.next.is_none() || self.pass.stalled) {
            self.pass.restart();
        }
        for _ in 0..SLICE {
            let Some(from) = self.pass.next.filter(|_| !self.pass.stalled) else { break };
            let mut line = self.waiting.range(from..).copied();
            let (Some(place), after) = (line.next(), line.next()) else {
                self.pass.next = None;
                return true;
            };
            worked = true;
            match self.judge(place.1, terms) {
                Verdict::Admit => self.admit(place.1),
                Verdict::Short => self.set_short(place.1, true),
                Verdict::Stall => {
                    self.pass.stalled = true;
                    break;
                }
            }
            self.pass.next = after;
        }
        worked
    }

    /// Lets a pass that waited for fresh ranks go on.
    pub(crate) fn on_ranks_refreshed(&mut self) {
        self.pass.retry_if_stalled();
    }

    /// Evicts the least urgent claims while more is reserved than the cap allows, as after the
    /// cap was lowered or the engine corrected a size.
    fn shed_excess(&mut self, terms: Terms) -> bool {
        let excess = self.excess_bytes(0, 0);
        if excess == 0 || self.leaving > 0 || !terms.ranks_fresh {
            return false;
        }
        let (victims, _) = self.choose_victims(excess, None, |_, rank| !rank.is_essential());
        victims.iter().for_each(|&victim| self.evict(victim));
        !victims.is_empty()
    }

    pub(super) fn excess_bytes(&self, more_bytes: u64, staging_bytes: u64) -> u64 {
        (self.bytes.reserved + more_bytes + self.bytes.staging.max(staging_bytes))
            .saturating_sub(self.policy.cap_bytes)
    }

    fn judge(&mut self, key: ClaimKey, terms: Terms) -> Verdict {
        if matches!(self.claims[key].stage, Stage::Listing(..)) {
            return Verdict::Stall;
        }
        let staging = self.staging_bytes(key);
        self.bytes.waiting_staging = self.bytes.waiting_staging.max(staging);
        let claim = &self.claims[key];
        let unreserved =
            claim.assets.iter().map(|&asset| &self.assets[asset]).filter(|slot| slot.reserved == 0);
        // A failed upload is about to be released. Taken back now, it would fail this claim unread.
        if unreserved
            .clone()
            .any(|slot| slot.stamp.is_some() && matches!(slot.state, State::Failed(_)))
        {
            return Verdict::Stall;
        }
        let more = claim.extra_bytes + unreserved.map(|slot| slot.size_bytes).sum::<u64>();
        let excess = self.excess_bytes(more, staging);
        if excess == 0 {
            return Verdict::Admit;
        }
        if self.leaving > 0 || !terms.ranks_fresh {
            return Verdict::Stall;
        }

        let rank = claim.ranks.keep;
        let outranked = |other: Rank| !other.is_essential() && rank.displaces(other);
        if !self.choose_victims(excess, Some(key), |_, other| outranked(other)).1 {
            return Verdict::Short;
        }
        let waived = terms.waive_dwell || rank.is_essential();
        let dwell = if waived { Duration::ZERO } else { self.policy.dwell };
        let (victims, enough) =
            self.choose_victims(excess, Some(key), |age, other| outranked(other) && age >= dwell);
        if enough {
            victims.into_iter().for_each(|victim| self.evict(victim));
        }
        self.set_short(key, false);
        Verdict::Stall
    }

    fn staging_bytes(&self, key: ClaimKey) -> u64 {
        let slots = self.claims[key].assets.iter().map(|&asset| &self.assets[asset]);
        let unread = slots.filter(|slot| matches!(slot.state, State::Absent));
        unread.map(|slot| slot.entry.staging_bytes()).max().unwrap_or(0)
    }

    /// The least urgent eligible claims, as many as it takes to free `bytes`, and whether they do.
    /// An asset counts as freed only when no claim that stays, nor `newcomer`, needs it.
    fn choose_victims(
        &mut self,
        bytes: u64,
        newcomer: Option<ClaimKey>,
        eligible: impl Fn(Duration, Rank) -> bool,
    ) -> (Vec<ClaimKey>, bool) {
        let epoch = self.next_epoch();
        for &asset in newcomer.iter().flat_map(|&key| &self.claims[key].assets) {
            let slot = &mut self.assets[asset];
            (slot.seen, slot.remaining) = (epoch, slot.reserved + 1);
        }
        let (mut victims, mut freed) = (Vec::new(), 0);
        for &(rank, key) in self.admitted.iter().rev() {
            // Ranks only improve from here, so if the oldest possible claim is safe, all are.
            if freed >= bytes || !eligible(Duration::MAX, rank) {
                break;
            }
            let claim = &self.claims[key];
            if !eligible(self.now.saturating_sub(claim.admitted_at.unwrap_or(self.now)), rank) {
                continue;
            }
            freed += claim.extra_bytes;
            for &asset in &claim.assets {
                let slot = &mut self.assets[asset];
                if std::mem::replace(&mut slot.seen, epoch) != epoch {
                    slot.remaining = slot.reserved;
                }
                slot.remaining -= 1;
                freed += if slot.remaining == 0 { slot.size_bytes } else { 0 };
            }
            victims.push(key);
        }
        (victims, freed >= bytes)
    }

    fn evict(&mut self, key: ClaimKey) {
        let claim = &mut self.claims[key];
        claim.evicted = true;
        self.admitted.remove(&(claim.ranks.keep, key));
        self.changed.push_back(claim.owner);
        self.set_leaving(key, true);
    }

    fn set_short(&mut self, key: ClaimKey, short: bool) {
        if !matches!(self.claims[key].stage, Stage::Waiting { short: was } if was == short) {
            self.set_stage(key, Stage::Waiting { short });
        }
    }

    pub(super) fn admit(&mut self, key: ClaimKey) {
        self.bytes.staging = self.bytes.staging.max(self.staging_bytes(key));
        let assets = std::mem::take(&mut self.claims[key].assets);
        let mut total_bytes = 0;
        for &asset in &assets {
            let stamp = self.edit(asset, |slot| {
                slot.reserved += 1;
                total_bytes += slot.size_bytes;
                slot.stamp.take()
            });
            self.backlog.reclaimed.extend(stamp);
        }
        self.unfile_reclaimed();
        let claim = &mut self.claims[key];
        (claim.assets, claim.total_bytes, claim.admitted_at) =
            (assets, total_bytes, Some(self.now));
        self.bytes.reserved += claim.extra_bytes;
        self.waiting.remove(&(claim.ranks.keep, key));
        if claim.can_be_displaced() {
            self.admitted.insert((claim.ranks.keep, key));
        }
        self.starting.insert((claim.ranks.work, key));
        self.set_stage(key, Stage::Starting(0));
    }
}

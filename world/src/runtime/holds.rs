//! Assets that game code holds by name, apart from any actor.

use std::time::Duration;

use super::Runtime;
use crate::error::{Error, ErrorKind};
use crate::handle::{HoldId, HoldKey};
use crate::rank::{Rank, Ranks};
use crate::residency::{ClaimKey, Need, Owner, Residency, Status};
use crate::world::Readiness;

/// A hold that failed for a passing reason is tried again after this long.
const RETRY: Duration = Duration::from_secs(2);
/// Holds that one slice of a reload makes or ends a claim for.
const STAGES: usize = 16;

pub(super) struct Hold {
    name: String,
    pub(super) claim: ClaimKey,
    next: Next,
}

/// A hold's asset in the edition that a reload is getting ready.
#[derive(Clone, Copy, Default)]
enum Next {
    #[default]
    Unasked,
    Claimed(ClaimKey),
    /// It has gone, or does not fit beside the old.
    Unavailable,
}

impl Hold {
    fn drop_next(&mut self, residency: &mut Residency) {
        if let Next::Claimed(claim) = std::mem::take(&mut self.next) {
            residency.give_up(claim);
        }
    }
}

fn need(id: HoldId) -> Need {
    Need { owner: Owner::Hold(id), ranks: Ranks::both(Rank::requested()), extra_bytes: 0 }
}

fn claim(residency: &mut Residency, id: HoldId, name: &str) -> ClaimKey {
    residency.claim(need(id), std::iter::once(name))
}

impl Runtime {
    /// Has an asset and its dependencies uploaded, and kept until [released](Self::release_hold).
    /// It counts toward the cap, as urgently as a level that is requested by name. While the
    /// runtime is closing, a hold ends at once.
    pub fn hold(&mut self, name: &str) -> HoldId {
        if self.closing {
            return HoldId(HoldKey::default());
        }
        let residency = &mut self.residency;
        HoldId(self.holds.insert_with_key(|key| Hold {
            name: name.into(),
            claim: claim(residency, HoldId(key), name),
            next: Next::Unasked,
        }))
    }

    /// How it stands with a held asset. Once it is ready, [`asset`](Self::asset) finds it.
    pub fn hold_readiness(&self, id: HoldId) -> Readiness {
        let Some(hold) = self.holds.get(id.0) else {
            return Readiness::Failed(Error::new(ErrorKind::Stale, "the hold has been released"));
        };
        match self.residency.status(hold.claim) {
            Status::Ready => Readiness::Ready,
            Status::Failed(error) => Readiness::Failed(error),
            Status::Pending(fraction) => Readiness::Pending(fraction.min(0.999)),
            Status::Short if !self.residency.is_judging() => {
                Readiness::DoesNotFit { shortfall_bytes: self.residency.shortfall_bytes() }
            }
            Status::Short | Status::Evicted => Readiness::Pending(0.0),
        }
    }

    /// Ends a hold. Returns false if it had ended already.
    pub fn release_hold(&mut self, id: HoldId) -> bool {
        let Some(mut hold) = self.holds.remove(id.0) else { return false };
        hold.drop_next(&mut self.residency);
        self.residency.give_up(hold.claim);
        true
    }

    /// A hold that the cap has taken goes back in line, and one that failed keeps only its error.
    pub(super) fn on_hold_changed(&mut self, id: HoldId) {
        let Some(claim) = self.holds.get(id.0).map(|hold| hold.claim) else { return };
        match self.residency.status(claim) {
            Status::Evicted => self.claim_again(id),
            Status::Failed(error) => {
                self.residency.empty(claim);
                if error.is_passing() && self.hold_retries.iter().all(|&(_, other)| other != id) {
                    self.hold_retries.push_back((self.now.saturating_add(RETRY), id));
                }
            }
            _ => {}
        }
    }

    pub(super) fn retry_holds(&mut self) {
        while let Some((_, id)) = self.hold_retries.pop_front_if(|(due, _)| *due <= self.now) {
            self.claim_again(id);
        }
    }

    /// Has the holds that are ready claim their assets in the next edition too. Returns whether all
    /// have them, as far as they can be had, and whether there was anything to do.
    pub(super) fn stage_holds(&mut self) -> Result<(bool, bool), Error> {
        let (residency, mut staged, mut worked) = (&mut self.residency, true, 0);
        for (key, hold) in &mut self.holds {
            match hold.next {
                _ if worked == STAGES => return Ok((false, true)),
                Next::Unasked if residency.status(hold.claim) == Status::Ready => {
                    let name = std::iter::once(hold.name.as_str());
                    hold.next = Next::Claimed(residency.claim_next(need(HoldId(key)), name));
                    (staged, worked) = (false, worked + 1);
                }
                Next::Claimed(claim) => match residency.status(claim) {
                    Status::Ready => {}
                    Status::Pending(_) => staged = false,
                    Status::Failed(error) if !error.is_unlisted() => return Err(error),
                    _ => {
                        hold.drop_next(residency);
                        (hold.next, worked) = (Next::Unavailable, worked + 1);
                    }
                },
                Next::Unasked | Next::Unavailable => {}
            }
        }
        Ok((staged, worked > 0))
    }

    pub(super) fn abandon_staged_holds(&mut self) {
        self.holds.values_mut().for_each(|hold| hold.drop_next(&mut self.residency));
    }

    pub(super) fn switch_holds(&mut self) {
        for (key, hold) in &mut self.holds {
            let new = match std::mem::take(&mut hold.next) {
                Next::Claimed(new) => new,
                _ => claim(&mut self.residency, HoldId(key), &hold.name),
            };
            self.residency.give_up(std::mem::replace(&mut hold.claim, new));
        }
        self.hold_retries.clear();
    }

    pub(super) fn retry_failed_holds(&mut self) {
        let failed = |hold: &Hold| matches!(self.residency.status(hold.claim), Status::Failed(_));
        let ids: Vec<_> =
            self.holds.iter().filter(|(_, it)| failed(it)).map(|(key, _)| key).collect();
        ids.into_iter().for_each(|key| self.claim_again(HoldId(key)));
    }

    fn claim_again(&mut self, id: HoldId) {
        if let Some(hold) = self.holds.get_mut(id.0) {
            self.residency.give_up(hold.claim);
            hold.claim = claim(&mut self.residency, id, &hold.name);
        }
    }
}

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

pub(super) struct Hold {
    name: String,
    pub(super) claim: ClaimKey,
}

fn claim(residency: &mut Residency, id: HoldId, name: &str) -> ClaimKey {
    let need =
        Need { owner: Owner::Hold(id), ranks: Ranks::both(Rank::requested()), extra_bytes: 0 };
    residency.claim(need, std::iter::once(name))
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
        self.holds.remove(id.0).map(|hold| self.residency.give_up(hold.claim)).is_some()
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

    fn claim_again(&mut self, id: HoldId) {
        if let Some(hold) = self.holds.get_mut(id.0) {
            self.residency.give_up(hold.claim);
            hold.claim = claim(&mut self.residency, id, &hold.name);
        }
    }
}

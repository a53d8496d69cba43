//! Ties the core's handles to their owner.

use crate::abi::*;

/// The core numbers each world's actors, and each runtime's assets, from the start. Mixing the
/// owner's id into the generation makes such a handle stale for any other owner, and lets a host
/// key the actors of all worlds alike. The low half, which is an index, is left as it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Salt(u64);

impl Salt {
    /// Ids differ most in their low bits, and so do generations, so one is turned round.
    pub(crate) fn of(owner: u64) -> Self {
        Self(u64::from((owner as u32).reverse_bits()) << 32)
    }

    pub(crate) fn add(self, bits: u64) -> u64 {
        bits ^ self.0
    }

    pub(crate) fn remove(self, id: u64, noun: &str) -> Result<u64, Failure> {
        non_zero(id).map(|id| id ^ self.0).ok_or_else(|| stale(noun, 0))
    }
}

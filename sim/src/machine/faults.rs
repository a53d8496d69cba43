//! Which reads go wrong, and how.

use std::time::Duration;

use fastrand::Rng;

use crate::coverage::Count;
use crate::rig::Dice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Lasting,
    Passing,
    /// It ends after this many bytes.
    Short(usize),
    /// A bit of the byte at this place in the read is flipped.
    Corrupt(usize),
    Stalled(Duration),
    /// It waits until a later read has overtaken it.
    Reordered,
}

impl Fault {
    pub fn count(self) -> Count {
        match self {
            Self::Lasting | Self::Passing => Count::FailedRead,
            Self::Short(_) => Count::ShortRead,
            Self::Corrupt(_) => Count::CorruptRead,
            Self::Stalled(_) => Count::StalledRead,
            Self::Reordered => Count::ReorderedRead,
        }
    }
}

const KINDS: u8 = 6;

/// The disk's mood for a while.
#[derive(Clone, Copy, Default)]
pub(super) struct Weather {
    /// The share of reads that go wrong.
    rate: f64,
    /// They all go wrong in one way, as in an outage or a freeze.
    only: Option<u8>,
    /// A byte of the file that every read gets wrong.
    bad_byte: Option<u64>,
    longest_stall: Duration,
}

impl Weather {
    pub fn pick(file_bytes: u64, longest_stall: Duration, rng: &mut Rng) -> Self {
        let calm = Self { longest_stall, ..Self::default() };
        match rng.u8(..10) {
            0 | 1 => calm,
            2..5 => Self { rate: 0.03, ..calm },
            5 | 6 => Self { rate: 0.25, ..calm },
            7 => Self { bad_byte: Some(rng.u64(..file_bytes)), ..calm },
            _ => Self { rate: rng.between(0.3, 1.3), only: Some(rng.u8(..KINDS)), ..calm },
        }
    }

    pub fn strike(&self, offset: u64, length: usize, rng: &mut Rng) -> Option<Fault> {
        let bad = self.bad_byte.and_then(|byte| byte.checked_sub(offset));
        if let Some(at) = bad.filter(|&at| at < length as u64) {
            return Some(Fault::Corrupt(at as usize));
        }
        (length > 0 && rng.f64() < self.rate).then(|| match self.only.unwrap_or(rng.u8(..KINDS)) {
            0 => Fault::Lasting,
            1 => Fault::Passing,
            2 => Fault::Short(rng.usize(..length)),
            3 => Fault::Corrupt(rng.usize(..length)),
            4 => Fault::Stalled(self.longest_stall.mul_f64(rng.between(0.05, 1.0))),
            _ => Fault::Reordered,
        })
    }
}

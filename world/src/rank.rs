//! One total order of urgency, shared by the loader's queue, the change stream and the cap.

use farfield_loader::Priority;

/// A place in line: lower goes first. From the top bit down it holds whether the level is outside
/// every inner radius, its priority reversed, the seconds until it is needed, and a tie-break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u64);

const CLASS_SHIFT: u32 = 40;
const OPTIONAL: u64 = 1 << 56;
/// Seconds keep ten bits of mantissa, so that a viewer's small steps do not reorder the queues.
const SECONDS_MASK: u32 = !0 << 13;

/// A level displaces another of its priority only if that one is this many times as far off...
const MARGIN_FACTOR: f32 = 1.15;
/// ...plus this many seconds.
const MARGIN_SECONDS: f32 = 0.5;

impl Rank {
    pub(crate) const FIRST: Self = Self(0);

    /// A stand-in (`detail` above 0) goes before a finer level that is needed as soon.
    pub(crate) fn new(essential: bool, priority: i16, seconds: f32, detail: u8) -> Self {
        let priority = (i32::from(i16::MAX) - i32::from(priority)) as u64;
        let seconds = u64::from(seconds.abs().to_bits() & SECONDS_MASK);
        let optional = if essential { 0 } else { OPTIONAL };
        Self(optional | priority << CLASS_SHIFT | seconds << 8 | u64::from(u8::MAX - detail))
    }

    /// What game code asks for by name.
    pub(crate) fn requested() -> Self {
        Self::new(false, 0, 0.0, 0)
    }

    pub(crate) fn is_essential(self) -> bool {
        self.0 & OPTIONAL == 0
    }

    fn seconds(self) -> f32 {
        f32::from_bits((self.0 >> 8) as u32)
    }

    /// Whether this is ahead of `other` by enough to take its memory.
    pub(crate) fn displaces(self, other: Self) -> bool {
        match (self.0 >> CLASS_SHIFT).cmp(&(other.0 >> CLASS_SHIFT)) {
            std::cmp::Ordering::Equal => {
                other.seconds() > self.seconds() * MARGIN_FACTOR + MARGIN_SECONDS
            }
            order => order.is_lt(),
        }
    }

    /// The same order in the loader's 32 bits, where level priorities beyond ±2,047 tie.
    pub(crate) fn priority(self) -> Priority {
        let level = i32::from(i16::MAX) - i32::from((self.0 >> CLASS_SHIFT) as u16);
        let level = (level.clamp(-2047, 2047) + 2048) as u32;
        let soon = !(self.seconds().to_bits() >> 12) & ((1 << 19) - 1);
        Priority::new(u32::from(self.is_essential()) << 31 | level << 19 | soon)
    }
}

/// A level's two places in line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ranks {
    /// Orders reads, uploads and spawns. It follows velocity and view direction.
    pub(crate) work: Rank,
    /// Decides who stays under the cap. It follows distance alone, so that turning on the spot
    /// swaps nothing.
    pub(crate) keep: Rank,
}

impl Ranks {
    pub(crate) fn both(rank: Rank) -> Self {
        Self { work: rank, keep: rank }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loader_sees_the_same_order() {
        let ranks = [
            Rank::new(true, -5, 9.0, 0),
            Rank::new(false, 3, 100.0, 0),
            Rank::new(false, 0, 0.0, 0),
            Rank::new(false, 0, 1.0, 0),
            Rank::new(false, 0, 1.01, 0),
            Rank::new(false, 0, f32::INFINITY, 0),
            Rank::new(false, i16::MIN, 0.0, 0),
        ];
        for pair in ranks.windows(2) {
            assert!(pair[0] < pair[1]);
            assert!(pair[0].priority() > pair[1].priority());
        }
    }

    #[test]
    fn displacing_takes_a_margin_or_a_higher_class() {
        let at = |seconds| Rank::new(false, 0, seconds, 0);
        assert!(!at(10.0).displaces(at(11.0)));
        assert!(at(10.0).displaces(at(13.0)));
        assert!(Rank::new(false, 1, 50.0, 0).displaces(at(0.0)));
        assert!(!at(0.0).displaces(Rank::new(true, 0, 50.0, 0)));
    }
}

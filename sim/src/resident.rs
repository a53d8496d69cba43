//! Whether the process's memory stays level.

/// The growth that is put down to chance.
const TOLERANCE_PERCENT: u64 = 5;
const MOST_SAMPLES: usize = 512;

/// The resident memory of the process over a run, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resident {
    /// The mean in each quarter of the run. A leak raises it, and one large map hardly does.
    pub quarters: [u64; 4],
    peak_bytes: u64,
}

impl Resident {
    /// The most that was seen.
    pub fn peak_bytes(&self) -> u64 {
        self.peak_bytes
    }

    /// Whether the last quarter stayed within 5% of the higher of the first two. If not, the cause
    /// is a leak, a run too short to warm up, or freed memory that the allocator keeps.
    pub fn is_level(&self) -> bool {
        let early = self.quarters[0].max(self.quarters[1]);
        self.quarters[3].saturating_sub(early) <= early / 100 * TOLERANCE_PERCENT
    }
}

/// Keeps the sum and the count of each stretch of samples. Stretches double, so it does not grow.
#[derive(Default)]
pub(crate) struct Gauge {
    stretches: Vec<(u64, u64)>,
    taken: usize,
    doublings: u32,
    peak_bytes: u64,
}

fn total(stretches: &[(u64, u64)]) -> (u64, u64) {
    stretches.iter().fold((0, 0), |all, one| (all.0 + one.0, all.1 + one.1))
}

impl Gauge {
    pub fn sample(&mut self) {
        if let Some(stats) = memory_stats::memory_stats() {
            self.record(stats.physical_mem as u64);
        }
    }

    fn record(&mut self, bytes: u64) {
        if self.taken >> self.doublings == MOST_SAMPLES {
            self.stretches = self.stretches.chunks(2).map(total).collect();
            self.doublings += 1;
        }
        match self.stretches.get_mut(self.taken >> self.doublings) {
            Some((sum, count)) => (*sum, *count) = (*sum + bytes, *count + 1),
            None => self.stretches.push((bytes, 1)),
        }
        self.taken += 1;
        self.peak_bytes = self.peak_bytes.max(bytes);
    }

    pub fn resident(&self) -> Option<Resident> {
        let (length, peak_bytes) = (self.stretches.len(), self.peak_bytes);
        let quarter = |n: usize| {
            let (sum, count) =
                total(&self.stretches[n * length / 4..((n + 1) * length).div_ceil(4)]);
            sum / count
        };
        (length > 0).then(|| Resident { quarters: std::array::from_fn(quarter), peak_bytes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn over_a_long_run(bytes: impl Fn(u64) -> u64) -> Resident {
        let mut gauge = Gauge::default();
        (0..10_000).for_each(|n| gauge.record(bytes(n)));
        assert!(gauge.stretches.len() <= MOST_SAMPLES);
        gauge.resident().unwrap()
    }

    #[test]
    fn a_steady_leak_is_not_level_and_warming_up_is() {
        let leak = over_a_long_run(|n| (50 << 20) + n * 20_000);
        assert!(!leak.is_level());
        assert_eq!(leak.peak_bytes(), (50 << 20) + 9_999 * 20_000);
        assert!(over_a_long_run(|n| if n == 9_000 { 1 << 30 } else { 50 << 20 }).is_level());
        assert!(over_a_long_run(|n| n.min(3_000) * 100_000 + n % 7 * 1_000_000).is_level());
    }

    #[test]
    fn a_rise_that_slows_or_is_small_in_bytes_is_not_level() {
        let is_level =
            |mib: [u64; 4]| over_a_long_run(|n| mib[n as usize / 2_500] << 20).is_level();
        assert!(!is_level([66, 120, 132, 151]));
        assert!(!is_level([10, 12, 14, 16]));
        assert!(is_level([66, 120, 124, 122]));
        assert!(is_level([120, 66, 70, 60]));
    }
}

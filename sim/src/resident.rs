//! Whether the process's memory stays level.

/// What growth is put down to the allocator and to chance: this much, and a quarter.
const TOLERANCE_BYTES: u64 = 16 << 20;
const MOST_SAMPLES: usize = 512;

/// The resident memory of the process over a run, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resident {
    /// The most that was seen in each quarter of the run.
    pub quarters: [u64; 4],
}

impl Resident {
    /// The most that was seen.
    pub fn peak_bytes(&self) -> u64 {
        self.quarters.into_iter().fold(0, u64::max)
    }

    /// Whether the second half stayed within 25% and 16 MiB of the first.
    pub fn is_level(&self) -> bool {
        let early = self.quarters[0].max(self.quarters[1]);
        self.peak_bytes() <= early + early / 4 + TOLERANCE_BYTES
    }
}

/// Keeps the highest of each stretch of samples. Stretches double, so it does not grow itself.
#[derive(Default)]
pub(crate) struct Gauge {
    peaks: Vec<u64>,
    taken: usize,
    doublings: u32,
}

impl Gauge {
    pub fn sample(&mut self) {
        if let Some(stats) = memory_stats::memory_stats() {
            self.record(stats.physical_mem as u64);
        }
    }

    fn record(&mut self, bytes: u64) {
        if self.taken >> self.doublings == MOST_SAMPLES {
            self.peaks = self.peaks.chunks(2).map(|pair| pair[0].max(pair[1])).collect();
            self.doublings += 1;
        }
        match self.peaks.get_mut(self.taken >> self.doublings) {
            Some(peak) => *peak = bytes.max(*peak),
            None => self.peaks.push(bytes),
        }
        self.taken += 1;
    }

    pub fn resident(&self) -> Option<Resident> {
        let count = self.peaks.len();
        let quarter = |n: usize| {
            let stretch = &self.peaks[n * count / 4..((n + 1) * count).div_ceil(4)];
            stretch.iter().copied().fold(0, u64::max)
        };
        (count > 0).then(|| Resident { quarters: std::array::from_fn(quarter) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn over_a_long_run(bytes: impl Fn(u64) -> u64) -> Resident {
        let mut gauge = Gauge::default();
        (0..10_000).for_each(|n| gauge.record(bytes(n)));
        assert!(gauge.peaks.len() <= MOST_SAMPLES);
        gauge.resident().unwrap()
    }

    #[test]
    fn a_steady_leak_is_not_level_and_warming_up_is() {
        let leak = over_a_long_run(|n| (50 << 20) + n * 20_000);
        assert!(!leak.is_level());
        assert_eq!(leak.peak_bytes(), (50 << 20) + 9_999 * 20_000);
        assert!(over_a_long_run(|n| n.min(3_000) * 100_000 + n % 7 * 1_000_000).is_level());
    }
}

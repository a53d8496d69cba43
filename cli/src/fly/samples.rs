//! The figures that a report charts, frame by frame, in bounded memory.

use serde::Serialize;

use super::logs::Moment;
use super::route::Place;
use crate::report::centimetres;

/// With more, neighbours are merged. A page has fewer pixels across.
const MOST_SAMPLES: usize = 8192;

/// Of one frame, or of several: the worst of each measure, and the last time, place and total.
#[derive(Clone, Copy, Serialize)]
pub struct Sample {
    /// All times are in microseconds.
    time: u64,
    spent: u64,
    at: Place,
    moving: bool,
    late: usize,
    /// Live, garbage and spare.
    memory: [u64; 3],
    levels: usize,
    jobs: usize,
    read: u64,
}

impl Sample {
    pub fn of(Moment { time, late, stats, .. }: &Moment, at: Place) -> Self {
        Self {
            time: time.end.as_micros() as u64,
            spent: (time.end - time.start).as_micros() as u64,
            at: at.map(centimetres),
            moving: late.is_some(),
            late: late.map_or(0, <[_]>::len),
            memory: [stats.memory.live_bytes, stats.memory.garbage_bytes, stats.memory.spare_bytes],
            levels: stats.levels_pending,
            jobs: stats.jobs_outstanding,
            read: stats.bytes_read,
        }
    }

    fn then(self, next: Self) -> Self {
        let memory = std::cmp::max_by_key(self.memory, next.memory, |of| of.iter().sum::<u64>());
        Self {
            spent: self.spent.max(next.spent),
            moving: self.moving && next.moving,
            late: self.late.max(next.late),
            memory,
            levels: self.levels.max(next.levels),
            jobs: self.jobs.max(next.jobs),
            ..next
        }
    }
}

#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Samples {
    samples: Vec<Sample>,
    /// Each sample but the last is of two to this power frames.
    #[serde(skip)]
    merges: u32,
    #[serde(skip)]
    frames: u64,
}

impl Samples {
    pub fn push(&mut self, mut sample: Sample) {
        if !self.frames.is_multiple_of(1 << self.merges) {
            sample = self.samples.pop().map_or(sample, |earlier| earlier.then(sample));
        } else if self.samples.len() == MOST_SAMPLES {
            self.samples = self.samples.chunks_exact(2).map(|two| two[0].then(two[1])).collect();
            self.merges += 1;
        }
        self.samples.push(sample);
        self.frames += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_flight_is_thinned_evenly_and_keeps_its_worst_frame() {
        let mut all = Samples::default();
        for time in 1..=100_000 {
            let (spent, at, memory) = (u64::from(time == 777), [0.0; 3], [0; 3]);
            all.push(Sample {
                time,
                spent,
                at,
                moving: true,
                late: 0,
                memory,
                levels: 0,
                jobs: 0,
                read: 0,
            });
        }
        assert!(all.samples.iter().map(|sample| sample.time).eq((16..=100_000).step_by(16)));
        assert_eq!(all.samples.iter().position(|sample| sample.spent == 1), Some(777 / 16));
    }
}

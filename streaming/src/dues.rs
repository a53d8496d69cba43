//! A list of odometer readings, from which those that have passed are found quickly.
//!
//! Few pass in a tick, and which ones is not predictable. So readings are kept in blocks with their
//! least, and a block is compared whole, into a mask, with no branch for each reading.

use crate::vector::smaller;

/// A reading that has always passed.
pub(crate) const NOW: f64 = f64::NEG_INFINITY;
/// What fills the unused end of a block.
const NEVER: f64 = f64::INFINITY;

type Block = [f64; WIDTH];
const WIDTH: usize = 8;

#[derive(Default)]
pub(crate) struct Dues {
    len: usize,
    blocks: Vec<Block>,
    /// For each block, a reading no later than any in it.
    soonest: Vec<Block>,
}

impl Dues {
    /// Appends a reading that has passed.
    pub(crate) fn push(&mut self) {
        self.resize(self.len + 1);
        self.set(self.len - 1, NOW);
    }

    pub(crate) fn swap_remove(&mut self, at: usize) {
        let last = self.len - 1;
        self.set(at, self.blocks.as_flattened()[last]);
        self.set(last, NEVER);
        if last.is_multiple_of(WIDTH) {
            self.soonest.as_flattened_mut()[last / WIDTH] = NEVER;
        }
        self.resize(last);
    }

    /// Makes every reading one that has passed.
    pub(crate) fn expire(&mut self) {
        (0..self.len).for_each(|at| self.set(at, NOW));
    }

    pub(crate) fn shrink(&mut self) {
        self.blocks.shrink_to_fit();
        self.soonest.shrink_to_fit();
    }

    fn set(&mut self, at: usize, due: f64) {
        self.blocks.as_flattened_mut()[at] = due;
        self.soonest.as_flattened_mut()[at / WIDTH] = NOW;
    }

    fn resize(&mut self, len: usize) {
        self.len = len;
        self.blocks.resize(len.div_ceil(WIDTH), [NEVER; WIDTH]);
        self.soonest.resize(len.div_ceil(WIDTH * WIDTH), [NEVER; WIDTH]);
    }

    /// Replaces each reading that a finite `odometer` has reached by what `next` gives for its
    /// place, and returns the soonest of all.
    #[inline]
    pub(crate) fn renew(&mut self, odometer: f64, mut next: impl FnMut(usize) -> f64) -> f64 {
        let mut soonest = NEVER;
        for (group, leasts) in self.soonest.iter_mut().enumerate() {
            let least = renew(leasts, odometer, |lane| {
                let block = group * WIDTH + lane;
                renew(&mut self.blocks[block], odometer, |lane| next(block * WIDTH + lane))
            });
            soonest = smaller(soonest, least);
        }
        soonest
    }
}

#[inline]
fn renew(block: &mut Block, odometer: f64, mut next: impl FnMut(usize) -> f64) -> f64 {
    let mut passed =
        (0..WIDTH).fold(0u32, |mask, lane| mask | u32::from(block[lane] <= odometer) << lane);
    while passed != 0 {
        let lane = passed.trailing_zeros() as usize;
        block[lane] = next(lane);
        passed &= passed - 1;
    }
    let [a, b, c, d]: [f64; 4] = std::array::from_fn(|lane| smaller(block[lane], block[lane + 4]));
    smaller(smaller(a, c), smaller(b, d))
}

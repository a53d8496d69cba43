//! The packages that the loading benchmarks load.

use std::path::Path;

use farfield_loader::{ArchiveWriter, Codec, Error, Kind};

/// A list of packages whose names, sizes and bytes are the same on every run.
#[derive(Clone, Debug)]
pub struct Packages {
    sizes: Vec<usize>,
}

/// SplitMix64.
fn random(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

impl Packages {
    /// 20,000 packages of 4 KiB.
    pub fn small() -> Packages {
        Packages::uniform(20_000, 4096)
    }

    /// 1,000 packages, log-uniform from 16 KiB to 4 MiB: about 725 MiB.
    pub fn mixed() -> Packages {
        let size = |rank: usize| (16384.0 * 256f64.powf((rank as f64 + 0.5) / 1000.0)) as usize;
        Packages { sizes: shuffled(1000, 1).into_iter().map(size).collect() }
    }

    /// `count` packages of one size.
    pub fn uniform(count: usize, bytes: usize) -> Packages {
        Packages { sizes: vec![bytes; count] }
    }

    /// The size of each package, in the order written.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The sum of the sizes.
    pub fn total_bytes(&self) -> u64 {
        self.sizes.iter().sum::<usize>() as u64
    }

    /// A package's name, which is also its path as a loose file. A folder has 250 files.
    pub fn name(index: usize) -> String {
        format!("d{:03}/p{index:06}.bin", index / 250)
    }

    /// A package's bytes. No two are equal, and LZ4 takes them to a little over half.
    pub fn bytes(&self, index: usize) -> Vec<u8> {
        let (len, mut state) = (self.sizes[index], (index as u64) << 32);
        let mut bytes = Vec::with_capacity(len + 64);
        while bytes.len() < len {
            (0..4).for_each(|_| bytes.extend(random(&mut state).to_le_bytes()));
            let from = random(&mut state) as usize % (bytes.len() - 31).min(4096);
            let start = bytes.len() - 32 - from;
            bytes.extend_from_within(start..start + 32);
        }
        bytes.truncate(len);
        bytes
    }

    /// Writes them all as an archive.
    pub fn write_archive(&self, path: &Path, codec: Codec) -> Result<(), Error> {
        let mut writer = ArchiveWriter::create(path)?;
        writer.set_codec(codec);
        for index in 0..self.sizes.len() {
            writer.add(&Packages::name(index), Kind::FILE, &self.bytes(index), &[""; 0])?;
        }
        writer.finish().map(drop)
    }
}

/// The numbers below `count`, in an order that `seed` decides.
pub fn shuffled(count: usize, mut seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    (1..count).rev().for_each(|last| order.swap(last, random(&mut seed) as usize % (last + 1)));
    order
}

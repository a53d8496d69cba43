//! The kinds of run that a seed may pick.

mod game;
pub(crate) mod streaming;

use farfield_loader::ArchiveWriter;
use fastrand::Rng;

use crate::error::Checked;
use crate::rig::Rig;

pub(crate) struct Scenario {
    /// Writes its seeded archive.
    pub archive: fn(ArchiveWriter, &mut Rng) -> Checked<Vec<u8>>,
    /// Builds what is under test from [`Rig::builder`], plays, converges and closes.
    pub play: fn(&mut Rig) -> Checked,
}

impl Scenario {
    /// By the seed's remainder, so that adding a kind leaves the other seeds' runs as they were.
    pub fn of(seed: u64) -> Self {
        if seed % 8 == 7 { game::SCENARIO } else { streaming::SCENARIO }
    }
}

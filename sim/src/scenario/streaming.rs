//! One world, in which viewers move and game code asks for things.

use farfield_loader::ArchiveWriter;
use fastrand::Rng;

use super::Scenario;
use crate::error::Checked;
use crate::generate::{Size, write_archive};
use crate::play::Player;
use crate::rig::{Dice, Rig};

/// It can play any archive.
pub(crate) const SCENARIO: Scenario = Scenario { archive, play };

fn archive(writer: ArchiveWriter, rng: &mut Rng) -> Checked<Vec<u8>> {
    let written = write_archive(writer, &["map"], &[], Size::pick(rng), rng, |map, _| map)?;
    Ok(written.into_bytes().expect("it is in memory"))
}

fn play(rig: &mut Rig) -> Checked {
    let mut runtime = rig.builder().build()?;
    let map = rig.catalog.maps[rig.rng.usize(..rig.catalog.maps.len())].clone();
    rig.stir();
    let mut player = Player::open(rig, &mut runtime, &map.name)?;
    let frames = if rig.rng.one_in(50) { 1_500 } else { rig.rng.usize(40..240) };
    (0..frames).try_for_each(|_| player.frame(rig, &mut runtime))?;
    player.come_to_rest(rig, &mut runtime)?;
    // Closing must also work in the thick of things.
    if rig.rng.one_in(3) {
        rig.stir();
        (0..rig.rng.usize(1..40)).try_for_each(|_| player.frame(rig, &mut runtime))?;
    }
    drop(player);
    rig.close(&mut runtime)
}

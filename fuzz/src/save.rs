//! Saves and one level's changes, read and then put into a running world.

use farfield::{LevelChanges, Save};
use xxhash_rust::xxh3::xxh3_128;

use crate::play::Session;
use crate::sample;

fn session() -> Session {
    let mut session = Session::open(sample::BYTES.clone()).expect("the sample opens");
    session.visit(0.0);
    session
}

/// Saves from before and after play, and a level's changes.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut session = session();
    let untouched = session.saved();
    session.edit();
    session.visit(0.0);
    let world = &session.world;
    let house = world.export_level(world.level("house").expect("a level")).expect("its changes");
    vec![untouched, session.saved(), house.to_bytes().expect("their bytes")]
}

/// Mends the length and the checksum first, which no fuzzer would guess.
pub fn read(bytes: &[u8]) -> bool {
    _ = Save::read_from(bytes);
    let Some((header, body)) = bytes.split_at_checked(32) else { return false };
    let length = (body.len() as u64).to_le_bytes();
    let bytes = [&header[..8], &length, &xxh3_128(body).to_le_bytes(), body].concat();
    let (save, changes) = (Save::read_from(&*bytes), LevelChanges::from_bytes(&bytes));
    if save.is_err() && changes.is_err() {
        return false;
    }
    let mut session = session();
    let restore = save.and_then(|save| session.world.restore(&save));
    _ = changes.and_then(|changes| session.world.apply_level(&changes));
    session.visit(0.0);
    assert!(restore.ok().is_none_or(|restore| restore.result().is_some()), "a restore never ends");
    session.edit();
    session.finish();
    true
}

//! Writes the files that pin the formats, for the tests in `tests/tests/system/pinned`:
//!
//! ```sh
//! cargo run --example pin -- tests/fixtures/v2
//! ```
//!
//! The folder must not exist, so no pinned file is ever replaced. Before pinning a new version, add
//! what is new in it to the modules here.

mod archive;
mod assets;
mod play;

use std::path::PathBuf;
use std::{env, fs};

use farfield::loader::{Archive, ArchiveWriter, BoxError, Codec};

use self::archive::Edition;

fn main() -> Result<(), BoxError> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("name a folder to create")?);
    let world = archive::build(Edition::First)?;
    let old = Archive::from_bytes("old", world.clone())?;
    let new = Archive::from_bytes("new", archive::build(Edition::Second)?)?;
    let mut writer = ArchiveWriter::in_memory();
    writer.set_codec(Codec::Lz4);
    let patch = writer.write_patch(&old, &new)?.into_written().into_bytes().ok_or("no bytes")?;
    let (save, changes) = play::save_and_changes(world.clone())?;
    let state = play::game_state(world.clone())?;

    fs::create_dir(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let files = [
        ("world.pack", world),
        ("patch.pack", patch),
        ("blocks.pack", archive::plain_blocks()?),
        ("played.save", save),
        ("village.changes", changes),
        ("match.state", state),
    ];
    Ok(files.into_iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))?)
}

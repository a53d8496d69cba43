//! Whole worlds, held against their own targets: the frame, memory and the cooker.
//!
//! These sections read `/proc` and use seccomp, so they need Linux.

pub mod cooking;
pub mod flight;
mod heap;
pub mod idle;
pub mod memory;
mod process;
pub mod recooking;
mod system_calls;
mod textured;

use std::path::{Path, PathBuf};
use std::time::Duration;

use farfield_benches::city;
use farfield_benches::runs::{Runs, print_figures, run_cases};
use farfield_benches::tiles::Tiles;

use crate::Result;
use crate::session::{Session, progress};

const BUDGET: Duration = Duration::from_millis(2);
const MIB: f64 = (1 << 20) as f64;

/// A child's arguments: what to do, and with which file.
fn arguments(mode: &str, path: &Path) -> Vec<String> {
    vec![mode.to_owned(), path.display().to_string()]
}

/// Writes a world into the section's folder unless it is there. An archive only appears whole.
fn archive_of(session: &Session, name: &str, tiles: Tiles) -> Result<PathBuf> {
    let path = session.folder.join(name).with_extension("pack");
    if !path.exists() {
        progress(&format!("writing {}", path.display()));
        tiles.write(&path)?;
    }
    Ok(path)
}

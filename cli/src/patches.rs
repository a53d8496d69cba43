//! `--patch`, for the commands that read an archive.

use std::path::{Path, PathBuf};

use farfield_loader::Archive;

use crate::failure::{Failure, Result};
use crate::limits;

#[derive(Clone, Default, clap::Args)]
pub struct Patches {
    /// A patch to mount over the archive; repeat it for several, the oldest first
    #[arg(long = "patch", value_name = "PATCH")]
    pub files: Vec<PathBuf>,
}

impl Patches {
    /// `pack` with the patches over it.
    pub fn open(&self, pack: &Path) -> Result<Archive> {
        let archive = limits::open(pack)?;
        if archive.is_patch() {
            let why = "it is a patch; name the archive that it changes, and give this with --patch";
            return Err(Failure::at(pack, why));
        }
        self.files.iter().try_fold(archive, |below, file| Ok(below.patched(limits::open(file)?)?))
    }
}

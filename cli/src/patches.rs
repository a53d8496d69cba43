//! `--patch`, for the commands that read an archive.

use std::path::{Path, PathBuf};

use farfield_loader::Archive;

use crate::failure::{Failure, Result};
use crate::remote::Remote;

#[derive(Clone, Default, clap::Args)]
pub struct Patches {
    /// A patch to mount over the archive, as a file or an address; repeat it for several, the oldest first
    #[arg(long = "patch", value_name = "PATCH")]
    pub files: Vec<PathBuf>,
}

impl Patches {
    /// `pack` with the patches over it.
    pub fn open(&self, pack: &Path, remote: &Remote) -> Result<Archive> {
        let archive = remote.open(pack)?;
        if archive.is_patch() {
            let why = "it is a patch; name the archive that it changes, and give this with --patch";
            return Err(Failure::at(pack, why));
        }
        self.files.iter().try_fold(archive, |below, file| Ok(below.patched(remote.open(file)?)?))
    }
}

//! Where a writer's bytes go: memory, or a temporary file that replaces the old one when whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::platform;

const SUFFIX: &str = ".partial";

pub(super) enum Output {
    Memory(Vec<u8>),
    File { file: BufWriter<File>, temporary: Temporary, target: PathBuf },
}

/// Removes the file unless it was renamed.
pub(super) struct Temporary(PathBuf);

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

impl Output {
    pub fn create(path: &Path) -> io::Result<Output> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        // Writing through a link replaces what it points at, and a rename must never replace a device.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let irregular = fs::metadata(&target).is_ok_and(|metadata| !metadata.is_file());
        let (Some(folder), Some(name), false) = (target.parent(), target.file_name(), irregular)
        else {
            return Err(io::Error::other("it is a folder or a device, not a file"));
        };
        let name = name.to_string_lossy();
        let prefix = format!(".{}.farfield-", &name[..name.floor_char_boundary(128)]);
        sweep(folder, &prefix);
        loop {
            let number = NEXT.fetch_add(1, Ordering::Relaxed);
            let path = folder.join(format!("{prefix}{}-{number}{SUFFIX}", std::process::id()));
            match File::create_new(&path) {
                Ok(file) => {
                    // The lock only tells `sweep` that this writer is alive.
                    _ = file.try_lock();
                    let file = BufWriter::with_capacity(1 << 20, file);
                    return Ok(Output::File { file, temporary: Temporary(path), target });
                }
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
            }
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Output::Memory(memory) => memory.write_all(bytes),
            Output::File { file, .. } => file.write_all(bytes),
        }
    }

    pub fn truncate(&mut self, len: u64) -> io::Result<()> {
        match self {
            Output::Memory(memory) => memory.truncate(len as usize),
            Output::File { file, .. } => {
                file.seek(SeekFrom::Start(len))?;
                file.get_ref().set_len(len)?;
            }
        }
        Ok(())
    }

    /// Writes the header over the start, and puts the file in place.
    pub fn commit(self, header: &[u8]) -> io::Result<Option<Vec<u8>>> {
        match self {
            Output::Memory(mut memory) => {
                memory[..header.len()].copy_from_slice(header);
                Ok(Some(memory))
            }
            Output::File { mut file, temporary, target } => {
                file.rewind()?;
                file.write_all(header)?;
                file.flush()?;
                file.get_ref().sync_all()?;
                fs::rename(&temporary.0, &target)?;
                // The new file is in place, and some file systems cannot sync a folder.
                _ = target.parent().map(platform::sync_folder);
                Ok(None)
            }
        }
    }
}

/// Removes what killed writers of the same archive left behind.
fn sweep(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let ours = entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(prefix) && name.ends_with(SUFFIX));
        // A live writer takes its lock before its first byte.
        if ours
            && entry.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

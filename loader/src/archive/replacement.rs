use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::syncer::Syncer;
use crate::platform;

const SUFFIX: &str = ".partial";

/// A buffered file that takes the place of another only once it is whole, so that a crash or a full
/// disk leaves the earlier one as it was.
///
/// It is written as `.NAME.farfield-*.partial` beside its target. Dropping it removes that file,
/// and the next replacement of the same target removes what a killed process left.
///
/// For farfield's own crates: any release may change it.
#[doc(hidden)]
#[derive(Debug)]
pub struct Replacement {
    file: BufWriter<File>,
    syncer: Syncer,
    temporary: Temporary,
    target: PathBuf,
}

/// Removes the file unless it was renamed.
#[derive(Debug)]
struct Temporary(PathBuf);

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

impl Replacement {
    /// Starts to replace the file at `path`, or the one that a link there points at. There need be
    /// none yet, but a folder or a device is refused.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Replacement> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let path = path.as_ref();
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(past_links(path)))?;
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
                    platform::take_permissions(&file, &target);
                    let file = BufWriter::with_capacity(1 << 20, file);
                    let (syncer, temporary) = (Syncer::default(), Temporary(path));
                    return Ok(Replacement { file, syncer, temporary, target });
                }
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Syncs the new file and renames it over the target. It blocks.
    pub fn commit(mut self) -> io::Result<()> {
        self.file.flush()?;
        self.syncer.finish()?;
        self.file.get_ref().sync_all()?;
        fs::rename(&self.temporary.0, &self.target)?;
        // On Windows and on SMB the lock keeps readers out, and closing may be slow to lift it.
        _ = self.file.get_ref().unlock();
        // The new file is in place, and some file systems cannot sync a folder.
        _ = self.target.parent().map(platform::sync_folder);
        Ok(())
    }

    /// Cuts the file to `len` bytes, and goes on from there.
    pub(super) fn truncate(&mut self, len: u64) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(len))?;
        self.file.get_ref().set_len(len)
    }

    pub(super) fn rewind(&mut self) -> io::Result<()> {
        self.file.rewind()
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&count| self.syncer.wrote(count, self.file.get_ref()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Where links lead, if there is no file at their end.
fn past_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default()
}

/// Removes what killed writers of the same file left behind.
fn sweep(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let ours = entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(prefix) && name.ends_with(SUFFIX));
        // NFS locks only a file that is open for writing.
        let open =
            |path: PathBuf| File::options().write(true).open(&path).or_else(|_| File::open(&path));
        // A live writer takes its lock before its first byte.
        if ours
            && entry.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
            && open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

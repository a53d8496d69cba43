//! What one cook keeps for the next: compressed payloads, and the results of costly steps.
//!
//! Everything is keyed by content, so nothing in the cache is ever out of date, only unused.

mod key;
mod log;
mod payloads;

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub(crate) use self::key::Key;
pub(crate) use self::log::{Fault, Log};
pub(crate) use self::payloads::{Blob, Payloads};
use crate::Cooker;
use crate::files::folder_of;

const LOG: &str = "farfield-cache";
const LOCK: &str = "farfield-cache.lock";

/// Where a cooker keeps its cache.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Place {
    #[default]
    BesideOutput,
    Folder(PathBuf),
    Nowhere,
}

impl Place {
    pub fn folder(&self, output: &Path) -> Option<PathBuf> {
        match self {
            Self::BesideOutput => {
                let name =
                    OsString::from_iter([".".as_ref(), output.file_name()?, ".cache".as_ref()]);
                Some(folder_of(output).join(name))
            }
            Self::Folder(folder) => Some(folder.clone()),
            Self::Nowhere => None,
        }
    }
}

/// A cache, which no other cook can open while this lasts.
pub(crate) struct Cache {
    pub log: Arc<Log>,
    folder: PathBuf,
    /// The folder is new, and nobody asked for it by name.
    is_unasked: bool,
    lock: Lock,
}

struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child process, not yet started, shares the descriptor.
        _ = self.0.unlock();
    }
}

impl Cache {
    pub fn open(folder: &Path, options: &Cooker) -> io::Result<Self> {
        // A missing folder of the output is a mistake, and must not come to be this way.
        let is_named = options.cache != Place::BesideOutput;
        if is_named {
            fs::create_dir_all(folder_of(folder))?;
        }
        let is_new = match fs::create_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => false,
            made => made.map(|()| true)?,
        };
        if is_new {
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        let lock = open_own(&folder.join(LOCK))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another cook is using it"),
            TryLockError::Error(error) => error,
        })?;
        let lock = Lock(lock);
        let stamp = Key::new("cache", 1)
            .option(&(env!("CARGO_PKG_VERSION"), *PROGRAM))
            .option(&(options.codec, &options.limits));
        let log = Arc::new(Log::open(open_own(&folder.join(LOG))?, stamp.0)?);
        Ok(Self { log, folder: folder.to_owned(), is_unasked: is_new && !is_named, lock })
    }

    /// After a cook that succeeded, drops what it did not use. One that failed has not seen all
    /// that the next will need, and so drops nothing.
    pub fn close(self, succeeded: bool) -> io::Result<()> {
        let Self { log, folder, is_unasked, lock } = self;
        if succeeded {
            return Arc::into_inner(log).map_or(Ok(()), |log| log.compact(&folder.join(LOG)));
        }
        if is_unasked && log.is_empty() {
            drop((log, lock));
            fs::remove_dir_all(folder)?;
        }
        Ok(())
    }
}

/// Opens a file that may be overwritten, which one behind a link may not.
fn open_own(path: &Path) -> io::Result<File> {
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other(format!("{} is no plain file", path.display())));
    }
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Tells builds apart, since a decoder or a compressor may change while our version does not. The
/// start of a program holds the id or the time of its build, and the sizes of its parts.
static PROGRAM: LazyLock<Option<Key>> = LazyLock::new(|| {
    let (file, mut start) = (File::open(std::env::current_exe().ok()?).ok()?, Vec::new());
    let length = file.metadata().ok()?.len();
    file.take(64 << 10).read_to_end(&mut start).ok()?;
    Some(Key::new("program", 1).option(&length).bytes(&start))
});

//! The files and folders that a cook looked at, and whether they have changed since.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::Xxh3;

use crate::files::{extension_of, folder_of};

/// The coarsest clock of a common file system. Two writes within it may bear the same time.
const TICK: Duration = Duration::from_secs(2);
/// In a noted path, it stands for all the files with that extension.
const ANY_NAME: &str = "*";

/// Each path that a cook read, listed or missed, as it was just before. Clones share one list. The
/// default keeps none, for a cook that nobody watches.
#[derive(Clone, Default)]
pub(crate) struct Sources(Option<Arc<Shared>>);

struct Shared {
    /// The canonical paths of what the cook writes, which is no change to the folders it lies in.
    own: Vec<PathBuf>,
    seen: Mutex<BTreeMap<PathBuf, Seen>>,
}

struct Seen {
    state: State,
    /// The content of a file so fresh that another write might not change its time.
    fresh: Option<u128>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum State {
    Absent,
    File { length: u64, modified: Option<SystemTime>, identity: [i64; 3] },
    Folder(BTreeSet<OsString>),
}

impl Sources {
    pub fn watched(own: Vec<PathBuf>) -> Self {
        Self(Some(Arc::new(Shared { own, seen: Mutex::default() })))
    }

    /// To be called before the path is read.
    pub fn note(&self, path: &Path) {
        let Some(shared) = &self.0 else { return };
        if shared.seen().contains_key(path) {
            return;
        }
        let state = shared.state(path);
        // It may turn up under another spelling, so anything new where it would be counts.
        if state == State::Absent && path.file_name().is_some() {
            self.note(folder_of(path));
        }
        let fresh = state.is_fresh().then(|| content(path)).flatten();
        shared.seen().entry(path.to_owned()).or_insert(Seen { state, fresh });
    }

    /// To be called before a folder is searched for files with this extension. No other file that
    /// comes or goes there is a change.
    pub fn note_search(&self, folder: &Path, extension: &str) {
        self.note(&folder.join(format!("{ANY_NAME}.{extension}")));
    }

    pub fn have_changed(&self) -> bool {
        let Some(shared) = &self.0 else { return false };
        shared.seen().iter_mut().any(|(path, seen)| {
            let is_fresh = seen.state.is_fresh();
            let changed = shared.state(path) != seen.state
                || seen.fresh.is_some_and(|hash| content(path) != Some(hash));
            seen.fresh = seen.fresh.filter(|_| is_fresh || changed);
            changed
        })
    }

    /// How every path is now, with every file that is new in a folder: one that is still being
    /// written is no source yet.
    pub fn states(&self) -> Vec<State> {
        let (Some(shared), mut states) = (&self.0, Vec::new()) else { return Vec::new() };
        for (path, seen) in shared.seen().iter() {
            let now = shared.state(path);
            if let (State::Folder(names), State::Folder(before)) = (&now, &seen.state) {
                states.extend(names.difference(before).map(|name| shared.state(&path.join(name))));
            }
            states.push(now);
        }
        states
    }

    /// The folders in which a change would show.
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        let (Some(shared), mut folders) = (&self.0, BTreeSet::new()) else {
            return BTreeSet::new();
        };
        for (path, seen) in shared.seen().iter() {
            // A link may be pointed elsewhere, and what it points at may be edited.
            folders.extend(folder_of(path).canonicalize());
            folders.extend(path.canonicalize().map(|real| match seen.state {
                State::Folder(_) => real,
                _ => folder_of(&real).to_owned(),
            }));
        }
        folders
    }
}

impl Shared {
    fn seen(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Seen>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn state(&self, path: &Path) -> State {
        if path.file_stem().is_some_and(|stem| stem == ANY_NAME) {
            let mut names = self.listing(folder_of(path)).unwrap_or_default();
            names.retain(|name| extension_of(Path::new(name)) == extension_of(path));
            return State::Folder(names);
        }
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => State::Folder(self.listing(path).unwrap_or_default()),
            Ok(found) => State::File {
                length: found.len(),
                modified: found.modified().ok().filter(|_| found.is_file()),
                identity: identity(&found),
            },
            Err(_) => State::Absent,
        }
    }

    /// Without hidden names, which editors and our own writers use for drafts.
    fn listing(&self, folder: &Path) -> io::Result<BTreeSet<OsString>> {
        let entries = fs::read_dir(folder.canonicalize()?)?.flatten();
        let names = entries.filter(|entry| !self.own.contains(&entry.path()));
        let names = names.map(|entry| entry.file_name());
        Ok(names.filter(|name| !name.as_encoded_bytes().starts_with(b".")).collect())
    }
}

impl State {
    fn is_fresh(&self) -> bool {
        let Self::File { modified: Some(modified), .. } = self else { return false };
        modified.elapsed().unwrap_or_else(|ahead| ahead.duration()) < TICK
    }
}

/// What tells of a file that was replaced or rewritten, and then given its old time.
#[cfg(unix)]
fn identity(file: &Metadata) -> [i64; 3] {
    use std::os::unix::fs::MetadataExt;
    [file.ino() as i64, file.ctime(), file.ctime_nsec()]
}

#[cfg(not(unix))]
fn identity(file: &Metadata) -> [i64; 3] {
    let created = file.created().ok().and_then(|at| at.duration_since(SystemTime::UNIX_EPOCH).ok());
    [0, 0, created.unwrap_or_default().as_nanos() as i64]
}

fn content(path: &Path) -> Option<u128> {
    let (mut file, mut hasher, mut buffer) =
        (File::open(path).ok()?, Xxh3::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(hasher.digest128()),
            count => hasher.update(&buffer[..count]),
        }
    }
}

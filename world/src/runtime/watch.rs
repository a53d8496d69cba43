//! Watches the mounted files, and hints at a reload once they have been still for a while.
//!
//! Events say only when to look. What has changed, the reload finds out from the content.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use farfield_loader::{Edition, Priority};
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::Runtime;
use crate::error::{Error, ErrorKind};
use crate::io::{Exclusive, JobKey, Route};

pub(super) const SETTLE_TIME: Duration = Duration::from_millis(200);
/// How long a file that has been written to and is still open may be silent. Only Linux tells.
const STILL_OPEN: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(1);

/// What the watcher's thread leaves for the next frame.
#[derive(Default)]
struct Signals {
    stirred: AtomicBool,
    writing: AtomicBool,
    /// A folder on the way to a mount has come or gone, so other folders must be watched.
    moved: AtomicBool,
}

pub(super) struct Watch {
    settle_time: Duration,
    signals: Arc<Signals>,
    /// The mounts as last seen.
    mounts: Option<Edition>,
    starting: Option<JobKey>,
    watcher: Exclusive<Option<RecommendedWatcher>>,
    /// The frame in which something last stirred, until a reload has been hinted at.
    stirred_at: Option<Duration>,
}

impl Watch {
    pub(super) fn new(settle_time: Duration) -> Self {
        let (signals, watcher) = Default::default();
        Self { settle_time, signals, mounts: None, starting: None, watcher, stirred_at: None }
    }

    /// No event may follow a failure that passes, as when an editor had the file locked.
    pub(super) fn retry(&mut self, now: Duration) {
        self.stirred_at = Some(now.saturating_add(RETRY));
    }
}

impl Runtime {
    /// With nothing stirring, it allocates nothing and makes no system call.
    pub(super) fn poll_watch(&mut self, now: Duration) {
        let Some(watch) = self.watch.as_mut().filter(|_| !self.closing) else { return };
        let io = &mut self.residency.io;
        let mounts = io.loader().edition();
        let mut moved = watch.signals.moved.swap(false, Ordering::Relaxed);
        if watch.mounts.as_ref() != Some(&mounts) {
            let old = watch.mounts.replace(mounts.clone());
            moved |= !mounts.paths().eq(old.iter().flat_map(Edition::paths));
            io.loader().discard(old);
        }
        if moved {
            let (paths, signals) =
                (mounts.paths().map(PathBuf::from).collect(), watch.signals.clone());
            let job = io.run(Route::Kept, Priority::URGENT, move || Ok(start(paths, signals)));
            watch.starting.replace(job).into_iter().for_each(|job| io.cancel(job));
        }

        let mut stirred = watch.signals.stirred.swap(false, Ordering::Acquire);
        if let Some(started) = watch.starting.and_then(|job| io.take(job)) {
            watch.starting = None;
            match started.flatten() {
                Ok(watcher) => io.loader().discard(watch.watcher.get_mut().replace(watcher)),
                Err(error) => return self.report_reload_error(error),
            }
            // A save may have come before the watcher did.
            stirred = true;
        }
        let writing = watch.signals.writing.load(Ordering::Relaxed);
        let patience = watch.settle_time.max(if writing { STILL_OPEN } else { Duration::ZERO });
        if stirred {
            watch.stirred_at = Some(now);
            self.withdraw_hint();
        } else if watch.stirred_at.take_if(|at| now.saturating_sub(*at) >= patience).is_some() {
            self.hint_reload(false);
        }
    }

    pub(super) fn stop_watch(&mut self) {
        if let Some(watch) = &mut self.watch {
            let old = std::mem::replace(watch, Watch::new(watch.settle_time));
            old.starting.into_iter().for_each(|job| self.residency.io.cancel(job));
            self.residency.io.loader().discard(old);
        }
    }
}

/// Watches the folders that hold the mounts, since a save may replace the file itself.
fn start(mounts: Vec<PathBuf>, signals: Arc<Signals>) -> Result<RecommendedWatcher, Error> {
    let (mut targets, mut folders) = (BTreeSet::new(), BTreeMap::new());
    for mount in &mounts {
        // A link may be pointed elsewhere, and what it points at may be saved.
        for target in [in_real_folder(mount), mount.canonicalize().ok()].into_iter().flatten() {
            if target.is_dir() && !target.is_symlink() {
                folders.insert(target.clone(), RecursiveMode::Recursive);
            }
            if let Some(above) = target.ancestors().skip(1).find(|above| above.is_dir()) {
                folders.entry(above.to_owned()).or_insert(RecursiveMode::NonRecursive);
            }
            targets.insert(target);
        }
    }
    let mut listener = Listener { targets, open: BTreeSet::new(), signals };
    listener.signals.writing.store(false, Ordering::Relaxed);
    let failed = |path: &Path, cause| {
        Error::new(ErrorKind::Load, format_args!("{}: cannot watch it: {cause}", path.display()))
    };
    let first = mounts.first().map_or(Path::new(""), PathBuf::as_path);
    let watcher = notify::recommended_watcher(move |event| listener.hear(event));
    let mut watcher = watcher.map_err(|cause| failed(first, cause))?;
    for (folder, mode) in &folders {
        let is_covered = |above| folders.get(above) == Some(&RecursiveMode::Recursive);
        if !folder.ancestors().skip(1).any(is_covered) {
            watcher.watch(folder, *mode).map_err(|cause| failed(folder, cause))?;
        }
    }
    Ok(watcher)
}

/// The path as events will spell it, whether or not it is there.
fn in_real_folder(path: &Path) -> Option<PathBuf> {
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().skip(1).find_map(real)
}

struct Listener {
    targets: BTreeSet<PathBuf>,
    /// The files that have been written to and not closed.
    open: BTreeSet<PathBuf>,
    signals: Arc<Signals>,
}

impl Listener {
    fn hear(&mut self, event: notify::Result<Event>) {
        const CLOSED: EventKind = EventKind::Access(AccessKind::Close(AccessMode::Write));
        // Whatever was lost may have been anything.
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.open.clear();
            return self.signal(false);
        };
        // Our own reading is an access.
        if event.kind.is_access() && event.kind != CLOSED {
            return;
        }
        let renamed = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
        let came_or_went = renamed || event.kind.is_create() || event.kind.is_remove();
        for path in &event.paths {
            let on_the_way = came_or_went && self.targets.iter().any(|it| it.starts_with(path));
            if !on_the_way && !self.targets.iter().any(|target| path.starts_with(target)) {
                continue;
            }
            match event.kind {
                EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => {
                    self.open.insert(path.clone());
                }
                kind if kind == CLOSED || came_or_went => _ = self.open.remove(path),
                _ => {}
            }
            let is_plain_file = path.symlink_metadata().is_ok_and(|it| it.is_file());
            self.signal(on_the_way && !is_plain_file);
        }
    }

    fn signal(&self, moved: bool) {
        self.signals.moved.fetch_or(moved, Ordering::Relaxed);
        self.signals.writing.store(!self.open.is_empty(), Ordering::Relaxed);
        self.signals.stirred.store(true, Ordering::Release);
    }
}

//! Watches the mounted files, and hints at a reload once they have been still for a while.
//!
//! Events say only when to look. What has changed, the reload finds out from the content.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use farfield_loader::{Edition, Priority};
use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind};
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::Runtime;
use crate::error::{Error, ErrorKind};
use crate::io::{Exclusive, JobKey, Route};

pub(super) const SETTLE_TIME: Duration = Duration::from_millis(200);
/// How long a file that has been written to and is still open may be silent. Only Linux tells.
const STILL_OPEN: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(1);
/// Links may lead in a circle.
const MOST_LINKS: usize = 40;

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

/// What to listen for, and where. Folders are watched, since a save may replace the file itself.
#[derive(Default, PartialEq)]
struct Plan {
    /// The mounts, and the links that lead to them.
    targets: BTreeSet<PathBuf>,
    folders: BTreeMap<PathBuf, RecursiveMode>,
    /// The folders without which a plain save would go unheard. The rest may be closed to us.
    needed: BTreeSet<PathBuf>,
}

impl Plan {
    fn of(mounts: &[PathBuf]) -> Self {
        // Any folder above may be swapped for another. Elsewhere than on Linux, watching one costs
        // all that happens below it.
        let reach = if cfg!(target_os = "linux") { usize::MAX } else { 1 };
        let mut plan = Self::default();
        for mount in mounts {
            let (links, real) = follow(mount);
            if real.is_dir() {
                plan.folders.insert(real.clone(), RecursiveMode::Recursive);
                plan.needed.insert(real.clone());
            }
            plan.needed.extend(folders_above(&real).next().map(PathBuf::from));
            for target in links.into_iter().chain([real]) {
                for above in folders_above(&target).take(reach) {
                    if above.parent().is_some() || plan.needed.contains(above) {
                        plan.folders.entry(above.into()).or_insert(RecursiveMode::NonRecursive);
                    }
                }
                plan.targets.insert(target);
            }
        }
        plan
    }
}

fn folders_above(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|above| above.is_dir())
}

fn start(mounts: Vec<PathBuf>, signals: Arc<Signals>) -> Result<RecommendedWatcher, Error> {
    let plan = Plan::of(&mounts);
    let mut listener =
        Listener { targets: plan.targets.clone(), open: BTreeMap::new(), signals: signals.clone() };
    signals.writing.store(false, Ordering::Relaxed);
    let failed = |path: &Path, cause| {
        Error::new(ErrorKind::Load, format_args!("{}: cannot watch it: {cause}", path.display()))
    };
    let first = mounts.first().map_or(Path::new(""), PathBuf::as_path);
    // By default, each of our own reads would be an event too.
    let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
    let config = notify::Config::default().with_event_kinds(kinds);
    let watcher = RecommendedWatcher::new(move |event| listener.hear(event), config);
    let (mut watcher, mut moved) = (watcher.map_err(|cause| failed(first, cause))?, false);
    for (folder, mode) in &plan.folders {
        let is_covered = |above| plan.folders.get(above) == Some(&RecursiveMode::Recursive);
        if !folder.ancestors().skip(1).any(is_covered) {
            match watcher.watch(folder, *mode) {
                Err(_) if !folder.is_dir() => moved = true,
                Err(cause) if plan.needed.contains(folder) => return Err(failed(folder, cause)),
                _ => {}
            }
        }
    }
    // No event tells of a folder that came or went before its watch was in place.
    signals.moved.fetch_or(moved || Plan::of(&mounts) != plan, Ordering::Relaxed);
    Ok(watcher)
}

/// The links that a path leads through, and where it ends, even if nothing is there just now.
fn follow(path: &Path) -> (Vec<PathBuf>, PathBuf) {
    let (mut links, mut path) = (Vec::new(), PathBuf::from_iter(path));
    while links.len() < MOST_LINKS
        && let Some(link) = path.ancestors().filter(|it| it.is_symlink()).last()
        && let (Ok(to), Ok(rest)) = (link.read_link(), path.strip_prefix(link))
    {
        links.push(in_real_folder(link).unwrap_or_else(|| link.into()));
        path = link.with_file_name(to).iter().chain(rest).collect();
    }
    (links, path.canonicalize().ok().or_else(|| in_real_folder(&path)).unwrap_or(path))
}

/// The path as events will spell it, whether or not it is there.
fn in_real_folder(path: &Path) -> Option<PathBuf> {
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().skip(1).find_map(real)
}

struct Listener {
    targets: BTreeSet<PathBuf>,
    /// The files that have been made or written to and not closed, and when that last was.
    open: BTreeMap<PathBuf, Instant>,
    signals: Arc<Signals>,
}

impl Listener {
    fn hear(&mut self, event: notify::Result<Event>) {
        const CLOSED: EventKind = EventKind::Access(AccessKind::Close(AccessMode::Write));
        let Ok(event) = event else { return self.signal(false) };
        // Whatever was lost may have been anything, a new folder too.
        if event.need_rescan() {
            self.open.clear();
            return self.signal(true);
        }
        self.open.retain(|_, written| written.elapsed() < STILL_OPEN);
        let renamed = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
        let came_or_went = renamed || event.kind.is_create() || event.kind.is_remove();
        for path in &event.paths {
            let on_the_way = came_or_went && self.targets.iter().any(|it| it.starts_with(path));
            if !on_the_way && !self.targets.iter().any(|target| path.starts_with(target)) {
                continue;
            }
            let file = path.symlink_metadata().ok().filter(|it| it.is_file());
            let is_written = match event.kind {
                EventKind::Modify(ModifyKind::Data(_)) => true,
                // An exporter may think for a while before it writes. A hard link is never closed.
                EventKind::Create(CreateKind::File) => {
                    file.as_ref().is_some_and(|it| it.len() == 0)
                }
                _ => false,
            };
            // An editor keeps its hidden swap file open for as long as it runs.
            let is_hidden =
                path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            if is_written && !is_hidden && cfg!(target_os = "linux") {
                self.open.insert(path.clone(), Instant::now());
            } else if event.kind == CLOSED || came_or_went {
                self.open.remove(path);
            }
            self.signal(on_the_way && file.is_none());
        }
    }

    fn signal(&self, moved: bool) {
        self.signals.moved.fetch_or(moved, Ordering::Relaxed);
        self.signals.writing.store(!self.open.is_empty(), Ordering::Relaxed);
        self.signals.stirred.store(true, Ordering::Release);
    }
}

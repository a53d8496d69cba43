//! Cooking again whenever a source changes.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::error::{CookError, Result};
use crate::files::folder_of;
use crate::sources::Sources;
use crate::{CookReport, Cooker};

/// How long the sources must be still before a save counts as finished.
const QUIET: Duration = Duration::from_millis(150);
/// How often to look with no hint, since network folders and moved parents give none.
const POLL: Duration = Duration::from_secs(2);

/// One input and one output, to be cooked again and again. From [`Cooker::watch`].
///
/// ```no_run
/// # use std::{path::Path, time::Duration};
/// let mut watch = farfield_cook::Cooker::new().watch(Path::new("a.glb"), Path::new("a.pack"))?;
/// loop {
///     if let Err(error) = watch.cook() {
///         eprintln!("{error}");
///     }
///     watch.wait(Duration::MAX);
/// }
/// # Ok::<(), farfield_cook::CookError>(())
/// ```
pub struct Watch {
    cooker: Cooker,
    input: PathBuf,
    output: PathBuf,
    /// `None` until the first cook.
    sources: Option<Sources>,
}

impl Cooker {
    /// Prepares to cook `input` whenever it, or anything that it refers to, changes. It fails only
    /// for what no edit of a source would mend: a wrong option, or an output with no folder.
    pub fn watch(&self, input: &Path, output: &Path) -> Result<Watch, CookError> {
        self.check(output)?;
        let folder = folder_of(output);
        folder.canonicalize().map_err(|error| CookError::io(folder, error))?;
        Ok(Watch {
            cooker: self.clone(),
            input: input.into(),
            output: output.into(),
            sources: None,
        })
    }
}

impl Watch {
    /// As [`Cooker::cook_with_report`]. Whether or not it fails, it takes note of every file and
    /// folder that it read or missed.
    pub fn cook(&mut self) -> Result<CookReport, CookError> {
        let own = [Some(self.output.clone()), self.cooker.cache.folder(&self.output)];
        let canonical =
            |path: PathBuf| Some(folder_of(&path).canonicalize().ok()?.join(path.file_name()?));
        let sources = Sources::watched(own.into_iter().flatten().filter_map(canonical).collect());
        sources.note(&self.input);
        self.cooker.run(&self.input, &self.output, self.sources.insert(sources))
    }

    /// Blocks until a source differs from what the last cook saw, and writing to it has stopped.
    /// Returns `false` if that has not happened after about `timeout`.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        let Some(sources) = &self.sources else { return true };
        let start = Instant::now();
        let left = || timeout.saturating_sub(start.elapsed());
        let (sender, hints) = mpsc::sync_channel(1);
        // It starts before the first look, so that no change falls between the two.
        let _watcher = watcher(sources, sender.clone());
        while !sources.have_changed() {
            if left().is_zero() {
                return false;
            }
            if hints.recv_timeout(POLL.min(left())).is_ok() {
                // A busy folder must not keep us busy.
                sleep(QUIET / 5);
            }
        }
        let mut before = sources.states();
        loop {
            sleep(QUIET);
            let now = sources.states();
            if now == before || left().is_zero() {
                return now == before;
            }
            before = now;
        }
    }
}

/// Events only say when to look, so a folder that cannot be watched is merely noticed later.
fn watcher(sources: &Sources, hint: mpsc::SyncSender<()>) -> Option<RecommendedWatcher> {
    let handler = move |event: notify::Result<Event>| {
        // Our own looking is an access.
        if !event.is_ok_and(|event| event.kind.is_access()) {
            _ = hint.try_send(());
        }
    };
    let mut watcher = notify::recommended_watcher(handler).ok()?;
    for folder in sources.folders() {
        _ = watcher.watch(&folder, RecursiveMode::NonRecursive);
    }
    Some(watcher)
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch").field("input", &self.input).finish_non_exhaustive()
    }
}

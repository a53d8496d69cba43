use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::Result;

/// A step of a cook. With several source files, the steps before `Writing` repeat, and files
/// that are read side by side count only as `Reading`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Parsing a source file.
    Reading,
    /// Decoding images and making their mips.
    Textures,
    /// Converting geometry.
    Meshes,
    /// Finding the bounds of what is placed.
    Bounds,
    /// Building one tier of distant detail.
    Proxies,
    /// Writing a map's levels and their assets.
    Writing,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reading => "reading",
            Self::Textures => "textures",
            Self::Meshes => "meshes",
            Self::Bounds => "bounds",
            Self::Proxies => "proxies",
            Self::Writing => "writing",
        })
    }
}

/// How far one [`Stage`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    stage: Stage,
    done: u64,
    total: u64,
}

impl Progress {
    /// The step under way.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The items finished. It only rises within a step.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// The items in the step.
    pub fn total(&self) -> u64 {
        self.total
    }
}

#[derive(Clone, Default)]
pub(crate) struct Reporter {
    callback: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    hushed: Arc<AtomicBool>,
}

impl fmt::Debug for Reporter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reporter").finish_non_exhaustive()
    }
}

impl Reporter {
    pub fn new(callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { callback: Some(Arc::new(callback)), ..Self::default() }
    }

    /// For one cook, so that hushing it hushes no other.
    pub fn apart(&self) -> Self {
        Self { callback: self.callback.clone(), ..Self::default() }
    }

    pub fn report(&self, stage: Stage, done: u64, total: u64) {
        if let Some(callback) = &self.callback
            && !self.hushed.load(Ordering::Relaxed)
        {
            callback(Progress { stage, done, total });
        }
    }

    /// Works on all cores, on items whose own reports would mingle and so are dropped.
    pub fn map_hushed<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> U + Send + Sync,
    ) -> Vec<U> {
        self.hushed.store(items.len() > 1, Ordering::Relaxed);
        let results = items.par_iter().with_max_len(1).map(work).collect();
        self.hushed.store(false, Ordering::Relaxed);
        results
    }

    /// Works on all cores. The results, and the error if there are several, do not depend on their
    /// number.
    pub fn map<T: Sync, U: Send>(
        &self,
        stage: Stage,
        items: &[T],
        work: impl Fn(&T) -> Result<U> + Sync,
    ) -> Result<Vec<U>> {
        let (done, total) = (Mutex::new(0), items.len() as u64);
        if total > 0 {
            self.report(stage, 0, total);
        }
        let counted = |item| {
            let result = work(item);
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += 1;
            self.report(stage, *done, total);
            result
        };
        // Files that are read side by side may list the same textures. Starting apart, each finds
        // some of them done, where in step they would all do every one.
        let thread = rayon::current_thread_index().unwrap_or(0);
        let (late, early) = items.split_at(items.len() * thread / rayon::current_num_threads());
        let mut results: Vec<Result<U>> = early.par_iter().chain(late).map(counted).collect();
        results.rotate_right(late.len());
        results.into_iter().collect()
    }
}

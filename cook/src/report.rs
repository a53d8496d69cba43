use crate::{Summary, Vanished};

/// What one cook did. Unlike its [`Summary`], this cannot be told from the archive.
#[derive(Clone, Debug)]
pub struct CookReport {
    pub(crate) summary: Summary,
    pub(crate) work: Work,
    pub(crate) cache_problem: Option<String>,
    pub(crate) vanished: Option<Vec<Vanished>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Work {
    pub steps_run: u64,
    pub steps_reused: u64,
    pub compressed: u64,
}

impl CookReport {
    /// The totals of the new archive.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The costly steps that ran, such as cooking one texture or simplifying one proxy.
    pub fn steps_run(&self) -> u64 {
        self.work.steps_run
    }

    /// The costly steps whose results an earlier cook had left in the cache.
    pub fn steps_reused(&self) -> u64 {
        self.work.steps_reused
    }

    /// The assets that had to be compressed.
    pub fn assets_compressed(&self) -> u64 {
        self.work.compressed
    }

    /// Why the cache was of no use, or could not be kept. The archive is the same without it.
    pub fn cache_problem(&self) -> Option<&str> {
        self.cache_problem.as_deref()
    }

    /// The actors of the [previous](crate::Cooker::previous) archive that the new one lacks, by map
    /// and name; `None` if no previous archive was named.
    pub fn vanished(&self) -> Option<&[Vanished]> {
        self.vanished.as_deref()
    }
}

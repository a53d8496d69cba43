macro_rules! counters {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What each stage of a loader has done since it was built. A request is counted once a
        /// job has picked it up.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Counters {
            $(pub(crate) $name: u64,)*
        }

        impl Counters {
            $($(#[$doc])* pub fn $name(&self) -> u64 { self.$name })*
        }
    };
}

counters! {
    /// Loads, descriptions and jobs that were asked for.
    requests,
    /// Requests that succeeded.
    ready,
    /// Requests that failed.
    failed,
    /// Requests that were dropped before they ended.
    cancelled,
    /// Entries found in an index or a folder.
    lookups,
    /// Reads of a header or of index pages.
    index_reads,
    /// The bytes of those reads.
    index_bytes_read,
    /// Wanted packages that were in memory already.
    cache_hits,
    /// Wanted packages that another request was loading already.
    shared_loads,
    /// Reads of payloads that were started. One may cover many packages, or one block of one.
    reads,
    /// Stored payload bytes that arrived.
    bytes_read,
    /// Reads that were started again after a passing error.
    retries,
    /// Packages that were read and checked whole.
    packages_loaded,
    /// The decoded bytes of those packages.
    bytes_loaded,
    /// Calls of a decoder.
    decodes,
    /// Calls of a preparer, or of a job given to [`Queue::run`](crate::Queue::run).
    tasks,
    /// Packages dropped from the cache.
    evictions,
}

impl Counters {
    /// Requests that have not ended.
    pub fn open_requests(&self) -> u64 {
        self.requests - self.ready - self.failed - self.cancelled
    }
}

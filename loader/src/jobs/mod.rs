//! The work that the scheduler hands out. Each job runs under no lock, on any thread.

mod closure;
mod io;
mod lookup;
mod transfer;

use std::sync::Arc;

pub(crate) use closure::{Closure, Member};
pub(crate) use io::{Body, Io};
pub(crate) use lookup::{Answer, Lookups, Need, Query};
pub(crate) use transfer::{Part, Target, Transfer};

use crate::error::attempt;
use crate::memory::Buffer;
use crate::runner::Runner;
use crate::scheduler::{AskId, BlobId, Calls};
use crate::{Decoding, Entry, Error, Output};

/// A preparer or a job of the user's, wrapped so that it does not panic.
pub(crate) type Task = Box<dyn FnOnce() -> Result<Output, Error> + Send>;

pub(crate) enum Job {
    /// Queries from a bundle come with its calls, and have no ids yet.
    LookUp(Vec<(AskId, Query)>, Option<Calls>),
    /// Starts a read, and sees it through if its mount is local.
    Start(Box<Io>),
    /// Checks and unpacks a read that a source has completed.
    Unpack(Box<Io>),
    Decode(BlobId, Entry, Arc<Buffer>),
    Run(AskId, Task),
}

pub(crate) enum Done {
    LookedUp(Lookups, Option<Calls>),
    /// The read will come back through the inbox.
    Submitted,
    Read(Box<Io>),
    Decoded(BlobId, Arc<Buffer>, Result<(), Error>),
    Ran(AskId, Result<Output, Error>),
}

impl Job {
    pub fn run(self, runner: &Arc<Runner>) -> Done {
        match self {
            Job::LookUp(queries, bundle) => {
                let _span = tracing::trace_span!("look up", requests = queries.len()).entered();
                let mounts = runner.mounts.lock().clone();
                Done::LookedUp(Lookups::run(queries, mounts), bundle)
            }
            Job::Start(io) => io.start(runner),
            Job::Unpack(io) => io.resume(runner),
            Job::Decode(blob, entry, buffer) => {
                let _span = tracing::trace_span!("decode", package = entry.name()).entered();
                let input = Decoding { entry: &entry, bytes: buffer.freeze(), runner };
                let result = attempt("its decoder", || runner.decoders[&entry.kind()](&input)).map(
                    |(value, weight)| {
                        buffer.value.get_or_init(|| value);
                        buffer.charge(weight);
                    },
                );
                Done::Decoded(blob, buffer, result)
            }
            Job::Run(ask, task) => Done::Ran(ask, tracing::trace_span!("run").in_scope(task)),
        }
    }
}

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::runner::Runner;
use crate::{BoxError, Entry, Kind, Request, Ticket};

/// Returns the value and what it weighs.
type Decoder =
    Arc<dyn Fn(&Decoding<'_>) -> Result<(Box<dyn Any + Send + Sync>, u64), BoxError> + Send + Sync>;

pub(crate) type Decoders = FxHashMap<Kind, Decoder>;

/// What a [decoder](crate::LoaderBuilder::decoder) is given.
pub struct Decoding<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) bytes: &'a [u8],
    pub(crate) runner: &'a Arc<Runner>,
}

impl Decoding<'_> {
    /// The package's name.
    pub fn name(&self) -> &str {
        self.entry.name()
    }

    /// What the index says of the package.
    pub fn entry(&self) -> &Entry {
        self.entry
    }

    /// The package's bytes, checked, decompressed and aligned to 16.
    pub fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// Loads another package. The decoder may wait for the ticket even on the only worker, which
    /// then does that load itself.
    pub fn load(&self, request: impl Into<Request>) -> Ticket {
        Ticket::submit(self.runner, request.into())
    }
}

impl fmt::Debug for Decoding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoding").field("entry", self.entry).finish_non_exhaustive()
    }
}

use std::fmt::Debug;

use xxhash_rust::xxh3::xxh3_128;

use super::Blob;

/// Names the result of a step by all that it depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub(crate) struct Key(pub(super) u128);

impl Key {
    /// Raise `version` when the step gives other results for the same input.
    pub fn new(step: &str, version: u32) -> Self {
        Self(version.into()).bytes(step.as_bytes())
    }

    /// Adds a value by its `Debug` text, which must tell all of it, in a fixed order.
    pub fn option(self, value: &impl Debug) -> Self {
        self.bytes(format!("{value:?}").as_bytes())
    }

    pub fn bytes(self, content: &[u8]) -> Self {
        self.and(xxh3_128(content))
    }

    /// Adds content that is in the store, without reading it.
    pub fn blob(self, blob: Blob) -> Self {
        self.and(blob.hash)
    }

    fn and(self, hash: u128) -> Self {
        Self(xxh3_128([self.0, hash].map(u128::to_le_bytes).as_flattened()))
    }
}

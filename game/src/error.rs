//! What fails in the game layer. Its error type is the runtime's.

use farfield_world::{Error, Readiness};

/// What a hook returns. An error becomes an [`Event::Error`](crate::Event::Error), and play goes
/// on.
pub type HookResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// Why an area that is neither ready nor pending cannot be had.
pub(crate) fn why_not(readiness: Readiness) -> Error {
    readiness.error().unwrap_or_else(|| Error::invalid(format_args!("it is {readiness:?}")))
}

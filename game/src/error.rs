//! The one error type of the game layer.

use std::fmt;
use std::sync::Arc;

use farfield_world::Readiness;

/// What a hook returns. An error becomes an [`Event::Error`](crate::Event::Error), and play goes
/// on.
pub type HookResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// What went wrong, in a form that a program can match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A URL, or an option's value, is malformed.
    Url,
    /// No game mode is registered under that name.
    UnknownMode,
    /// No actor class, template or level script goes by that name.
    UnknownClass,
    /// The context or the player is gone.
    Stale,
    /// The call makes no sense in this state, or the bytes are no game state.
    Invalid,
    /// A hook returned an error.
    Hook,
    /// The runtime's own error: `NotFound` for a missing map, `Load` for a broken one.
    World(farfield_world::ErrorKind),
}

/// An error, with a message that names the thing and the cause. Cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: Arc<str>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string().into() }
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// Why an area that is neither ready nor pending cannot be had.
    pub(crate) fn from_readiness(readiness: Readiness) -> Self {
        match readiness {
            Readiness::Failed(error) => error.into(),
            Readiness::DoesNotFit { shortfall_bytes: bytes, .. } => Self::new(
                ErrorKind::World(farfield_world::ErrorKind::DoesNotFit),
                format_args!("it does not fit: the memory cap is {bytes} bytes short"),
            ),
            other => Self::invalid(format_args!("it is {other:?}")),
        }
    }

    /// Puts what was being done in front of the message.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.kind, format_args!("{subject}: {}", self.message))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}

impl From<farfield_world::Error> for Error {
    fn from(error: farfield_world::Error) -> Self {
        Self::new(ErrorKind::World(error.kind()), error)
    }
}

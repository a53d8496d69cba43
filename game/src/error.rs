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
    passing: bool,
    message: Arc<str>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, passing: false, message: message.to_string().into() }
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// Why an area that is neither ready nor pending cannot be had.
    pub(crate) fn from_readiness(readiness: Readiness) -> Self {
        readiness
            .error()
            .map_or_else(|| Self::invalid(format_args!("it is {readiness:?}")), Self::from)
    }

    /// Puts what was being done in front of the message.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message).into(), ..self }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the cause may go away by itself, as a network fault does.
    pub fn is_passing(&self) -> bool {
        self.passing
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
        Self { passing: error.is_passing(), ..Self::new(ErrorKind::World(error.kind()), error) }
    }
}

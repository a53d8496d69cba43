//! The crate's one error, and the checks that give it.

use crate::vector::{self, Vec3};

/// A refused input. The call that returned it changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Box<str>,
}

/// Why an input was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value is NaN, infinite, negative or otherwise meaningless.
    Invalid,
    /// An id names nothing, or something that was removed.
    Unknown,
    /// There are no ids left.
    Full,
}

impl Error {
    /// Why the input was refused. `Display` names the input and its value.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<Box<str>>) -> Self {
        Self { kind, message: message.into() }
    }

    #[cold]
    pub(crate) fn invalid(message: impl Into<Box<str>>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }
}

/// Refuses a length or a factor that is NaN, infinite or negative.
pub(crate) fn check_amount(what: &str, value: f64) -> Result<(), Error> {
    if value.is_finite() && value >= 0.0 {
        return Ok(());
    }
    Err(Error::invalid(format!("{what} must be finite and not negative, not {value}")))
}

/// Refuses a vector with a NaN or an infinity in it.
#[inline]
pub(crate) fn check_vector(what: &str, value: Vec3) -> Result<(), Error> {
    #[cold]
    fn refuse(what: &str, value: Vec3) -> Error {
        Error::invalid(format!("{what} must be finite, not {value:?}"))
    }
    if vector::is_finite(value) { Ok(()) } else { Err(refuse(what, value)) }
}

use std::fmt::Display;

use crate::format::FormatError;

/// Why a map, level or asset could not be built. The message names the map, the level and the
/// actor or asset, as far as they apply, and gives the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct BuildError {
    kind: BuildErrorKind,
    message: String,
}

/// Where the fault of a [`BuildError`] lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildErrorKind {
    /// A definition breaks a rule or passes a limit.
    Invalid,
    /// The provider did not supply an asset.
    Asset,
    /// The archive refused a package, or could not be written.
    Archive(farfield_loader::ErrorKind),
}

impl BuildError {
    /// Where the fault lies.
    pub fn kind(&self) -> BuildErrorKind {
        self.kind
    }

    pub(super) fn new(kind: BuildErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(super) fn invalid(message: impl Display) -> Self {
        Self::new(BuildErrorKind::Invalid, message)
    }

    /// Says which `noun` (a map, a level) the error arose in.
    pub(super) fn within(self, noun: &str, name: &str) -> Self {
        Self::new(self.kind, format_args!("{noun} {name:?}: {}", self.message))
    }
}

impl From<FormatError> for BuildError {
    fn from(error: FormatError) -> Self {
        Self::invalid(error)
    }
}

impl From<farfield_loader::Error> for BuildError {
    fn from(error: farfield_loader::Error) -> Self {
        Self::new(BuildErrorKind::Archive(error.kind()), error)
    }
}

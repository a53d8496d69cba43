//! The one error type of the runtime and the game layer.

use std::fmt;
use std::sync::Arc;

use crate::format::FormatError;

/// What went wrong, in a form that a program can match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A package could not be read, or is not what it should be.
    Load,
    /// It needs a later release, or a feature that this build lacks. It is not known to be damaged,
    /// so do not write over such a save.
    Unsupported,
    /// An archive's server cannot be reached, refuses the credentials, or misbehaves.
    Network,
    /// An archive's server now has another version of it than was opened.
    /// [Reload](crate::Runtime::reload) it.
    Replaced,
    /// The engine failed an upload.
    Upload,
    /// No file, package, map, level, layer, volume, generator, actor, class or game mode goes by that
    /// name or id.
    NotFound,
    /// A name matches several levels.
    Ambiguous,
    /// The name or id is already in use.
    Duplicate,
    /// The handle's actor, asset, viewer, volume, level, world, context or player is gone.
    Stale,
    /// An argument is malformed or out of range, or the call makes no sense in this state.
    Invalid,
    /// It does not fit under the memory cap.
    DoesNotFit,
    /// A later call replaced this one before it ended.
    Superseded,
    /// The wait ran out of time.
    TimedOut,
    /// A save could not be read or written.
    Save,
    /// A hook of a game mode, a level script or the game instance returned an error.
    Hook,
}

/// An error, with a message that names the thing and the cause. Cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    passing: bool,
    /// The archives were read, and do not list the package.
    unlisted: bool,
    message: Arc<str>,
}

impl Error {
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, passing: false, unlisted: false, message: message.to_string().into() }
    }

    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// Why bytes were refused: `kind`, unless they are of a later release.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn unreadable(kind: ErrorKind, cause: FormatError) -> Self {
        Self::new(if cause.is_newer() { ErrorKind::Unsupported } else { kind }, cause)
    }

    /// Puts what was being done in front of the message.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message).into(), ..self }
    }

    /// Names the file, unless the message does already.
    pub(crate) fn in_file(self, path: &std::path::Path) -> Self {
        let path = farfield_loader::display_name(path);
        if self.message.contains(&path) && !path.is_empty() { self } else { self.about(path) }
    }

    /// Names the files, unless the message has one of them already.
    pub(crate) fn in_one_of(self, files: &[&str]) -> Self {
        let named = files.is_empty() || files.iter().any(|file| self.message.contains(file));
        if named { self } else { self.about(files.join(", ")) }
    }

    /// Leaves out the package that was being read, if the trouble is with reaching the archive.
    pub(crate) fn without_package(self, package: &str) -> Self {
        if !matches!(self.kind, ErrorKind::Network | ErrorKind::NotFound) {
            return self;
        }
        let message = self.message.replacen(&format!("package {package:?}: "), "", 1).into();
        Self { message, ..self }
    }

    pub(crate) fn is_unlisted(&self) -> bool {
        self.unlisted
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

impl From<farfield_loader::Error> for Error {
    fn from(error: farfield_loader::Error) -> Self {
        use farfield_loader::ErrorKind as Cause;
        let format = error.cause().and_then(|cause| cause.downcast_ref::<FormatError>());
        let kind = match error.kind() {
            Cause::Unsupported => ErrorKind::Unsupported,
            _ if format.is_some_and(FormatError::is_newer) => ErrorKind::Unsupported,
            Cause::NotFound => ErrorKind::NotFound,
            Cause::Network | Cause::Denied => ErrorKind::Network,
            Cause::Replaced => ErrorKind::Replaced,
            Cause::InvalidAddress => ErrorKind::Invalid,
            _ => ErrorKind::Load,
        };
        let unlisted = kind == ErrorKind::NotFound && error.cause().is_none();
        Self { passing: error.is_passing(), unlisted, ..Self::new(kind, error) }
    }
}

impl From<farfield_streaming::Error> for Error {
    fn from(error: farfield_streaming::Error) -> Self {
        let stale = error.kind() == farfield_streaming::ErrorKind::Unknown;
        Self::new(if stale { ErrorKind::Stale } else { ErrorKind::Invalid }, error)
    }
}

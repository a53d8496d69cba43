use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = CookError> = std::result::Result<T, E>;

/// The sort of a [`CookError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CookErrorKind {
    /// The input, or a file that it refers to, is not there.
    Missing,
    /// A file cannot be read or written.
    Io,
    /// The input or an option is malformed, or contradicts itself.
    Invalid,
    /// The input needs something that the cooker does not have, or will not do.
    Unsupported,
    /// The input passes one of the [`CookLimits`](crate::CookLimits).
    Limit,
    /// Something would be left out, and the cooker is strict.
    Strict,
    /// The archive cannot be built, written or read.
    Archive,
}

/// Why a cook or a survey failed. Its `Display` is complete: the file, the line or part, and the
/// cause.
#[derive(Clone, Debug)]
pub struct CookError {
    kind: CookErrorKind,
    path: Option<PathBuf>,
    line: Option<usize>,
    message: String,
}

impl CookError {
    /// The sort of failure.
    pub fn kind(&self) -> CookErrorKind {
        self.kind
    }

    /// The source or output file at fault, where the cooker knows it.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The line at fault, from 1, where the cooker knows it.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(crate) fn new(kind: CookErrorKind, message: impl Display) -> Self {
        Self { kind, path: None, line: None, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(CookErrorKind::Invalid, message)
    }

    pub(crate) fn unsupported(message: impl Display) -> Self {
        Self::new(CookErrorKind::Unsupported, message)
    }

    pub(crate) fn archive(message: impl Display) -> Self {
        Self::new(CookErrorKind::Archive, message)
    }

    pub(crate) fn io(path: &Path, error: io::Error) -> Self {
        let kind = if error.kind() == io::ErrorKind::NotFound {
            CookErrorKind::Missing
        } else {
            CookErrorKind::Io
        };
        Self::new(kind, error).in_file(path)
    }

    /// Names the file, unless an inner step has named another.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.path.get_or_insert_with(|| path.to_owned());
        self
    }

    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }

    /// Names the part of the file that was being read, unless the fault is another file's.
    pub(crate) fn in_part(mut self, part: impl Display) -> Self {
        if self.path.is_none() {
            self.message = format!("{part}: {}", self.message);
        }
        self
    }

    /// Makes the fault of a referenced file that of the file which refers to it, so that both are
    /// named.
    pub(crate) fn of_reference(self) -> Self {
        Self::new(self.kind, &self)
    }

    /// Adds another error on a line of its own.
    pub(crate) fn and(mut self, other: &Self) -> Self {
        self.message += &format!("\n{other}");
        self
    }
}

impl Display for CookError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: {}", path.display(), self.message),
            (Some(path), None) => write!(f, "{}: {}", path.display(), self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for CookError {}

/// Returns a [`CookErrorKind::Invalid`] error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::CookError::invalid(format_args!($($message)+)));
        }
    };
}
pub(crate) use ensure;

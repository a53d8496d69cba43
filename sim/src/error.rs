//! How a run ends badly: it cannot start, or a promise breaks.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Why a run could not be made. The message names the file and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }
}

/// A broken promise or a panic, with what it takes to see it again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The seed of the run.
    pub seed: u64,
    /// The frames that had run.
    pub frame: u64,
    /// What went wrong.
    pub message: String,
    /// The shell command that makes the same run.
    pub replay: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, frame, message, replay } = self;
        write!(f, "seed {seed}, frame {frame}: {message}\n  replay: {replay}")
    }
}

/// The start of a [`Failure::replay`].
pub(crate) fn stress_command(archive: Option<&std::path::Path>) -> String {
    let Some(path) = archive.map(|path| path.to_string_lossy()) else {
        return "farfield stress".into();
    };
    let dot = if path.starts_with('-') { "./" } else { "" };
    if path.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter)) {
        format!("farfield stress {dot}{path}")
    } else {
        format!("farfield stress '{dot}{}'", path.replace('\'', r"'\''"))
    }
}

#[derive(Debug)]
pub(crate) struct Violation(pub String);

pub(crate) type Checked<T = ()> = Result<T, Violation>;

/// An error from a call that must succeed is a violation.
impl<E: std::error::Error> From<E> for Violation {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

macro_rules! ensure {
    ($holds:expr, $($why:tt)*) => {{
        let holds: bool = $holds;
        if !holds {
            return Err($crate::error::Violation(format!($($why)*)));
        }
    }};
}
pub(crate) use ensure;

/// Makes a panic a violation like any other.
pub(crate) fn catch(run: impl FnOnce() -> Checked) -> Checked {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("with no message");
        Err(Violation(format!("a panic: {text}")))
    })
}

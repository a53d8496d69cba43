//! How a command ends badly.

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use farfield_loader::ErrorKind;

use crate::output::note;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

/// A message that names the file and the cause, and an exit status.
#[derive(Debug)]
pub struct Failure {
    message: String,
    status: u8,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self { message: crate::limits::in_our_words(message.to_string()), status: 1 }
    }

    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self::new(format_args!("{}: {cause}", farfield_loader::display_name(path)))
    }

    /// For arguments that are each well formed, but make no sense together.
    pub fn usage(message: impl Display) -> Self {
        Self { status: 2, ..Self::new(message) }
    }

    pub fn report(self) -> ExitCode {
        note("error", &self.message);
        ExitCode::from(self.status)
    }
}

impl From<farfield_loader::Error> for Failure {
    fn from(error: farfield_loader::Error) -> Self {
        match error.kind() {
            ErrorKind::NotAnArchive => {
                Self::new(format_args!("{error}; `farfield cook` makes one"))
            }
            _ => Self::new(error),
        }
    }
}

/// Only errors whose messages already name the file convert, so a bare `io::Error` cannot escape.
macro_rules! complete_errors {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::new(error)
            }
        }
    )*};
}

complete_errors!(
    farfield_cook::CookError,
    farfield_world::Error,
    farfield_world::inspect::InspectError
);

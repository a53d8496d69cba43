//! Building archives: a draft gathers a map, and a writer writes maps and assets.

mod draft;
mod host;
mod level;
mod writer;

use farfield::build::{BuildError, BuildErrorKind};
use farfield::loader::ErrorKind;

pub use self::draft::*;
pub use self::host::*;
pub use self::level::*;
pub use self::writer::*;
use crate::abi::*;

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        let status = match error.kind() {
            BuildErrorKind::Asset | BuildErrorKind::Archive(ErrorKind::NotFound) => {
                FARFIELD_ERROR_NOT_FOUND
            }
            BuildErrorKind::Archive(ErrorKind::Io) => FARFIELD_ERROR_SAVE,
            BuildErrorKind::Archive(ErrorKind::Duplicate) => FARFIELD_ERROR_DUPLICATE,
            BuildErrorKind::Archive(ErrorKind::Unsupported) => FARFIELD_ERROR_UNSUPPORTED,
            _ => FARFIELD_ERROR_INVALID,
        };
        Self::new(status, error)
    }
}

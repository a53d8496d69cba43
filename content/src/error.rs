use std::fmt;

/// Why a payload cannot be read or written. The caller knows the package's name, and should add it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    payload: &'static str,
    cause: String,
}

impl Error {
    #[cold]
    pub(crate) fn new(payload: &'static str, cause: impl fmt::Display) -> Self {
        Self { payload, cause: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid {}: {}", self.payload, self.cause)
    }
}

impl std::error::Error for Error {}

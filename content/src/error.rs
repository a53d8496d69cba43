use std::fmt;

/// Why a payload cannot be read or written. The caller knows the package's name, and should add it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    payload: &'static str,
    cause: String,
    newer: bool,
}

impl Error {
    #[cold]
    pub(crate) fn new(payload: &'static str, cause: impl fmt::Display) -> Self {
        Self { payload, cause: cause.to_string(), newer: false }
    }

    #[cold]
    pub(crate) fn newer(payload: &'static str, cause: impl fmt::Display) -> Self {
        Self { newer: true, ..Self::new(payload, cause) }
    }

    /// Whether it has a version, a section or a code that only a later release could read.
    pub fn is_newer(&self) -> bool {
        self.newer
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid {}: {}", self.payload, self.cause)
    }
}

impl std::error::Error for Error {}

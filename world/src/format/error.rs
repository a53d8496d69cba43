use crate::data::ActorDef;

/// Why bytes are not a valid level, map or other world package, or why actors cannot become one.
///
/// The message gives the cause; whoever read the package adds the file and the package's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormatError {
    message: Box<str>,
    newer: bool,
}

impl FormatError {
    #[cold]
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into().into(), newer: false }
    }

    /// For a version that only a later release reads.
    #[cold]
    pub(crate) fn newer(message: String) -> Self {
        Self { newer: true, ..Self::new(message) }
    }

    pub(crate) fn is_newer(&self) -> bool {
        self.newer
    }

    /// Puts the package's name in front of the message.
    pub(crate) fn in_package(self, name: &str) -> Self {
        Self { message: format!("package {name:?}: {self}").into(), ..self }
    }

    #[cold]
    pub(crate) fn about(actor: &ActorDef, problem: impl std::fmt::Display) -> Self {
        Self::new(format!("actor {:?} ({}): {problem}", actor.name, actor.id))
    }

    /// For bytes that break a rule of their format.
    #[cold]
    pub(crate) fn damaged(what: impl std::fmt::Display) -> Self {
        Self::new(format!("the data is damaged: {what}"))
    }
}

/// Fails with [`FormatError::damaged`] unless `holds`.
#[inline]
pub(crate) fn require(holds: bool, otherwise: &str) -> Result<(), FormatError> {
    if holds { Ok(()) } else { Err(FormatError::damaged(otherwise)) }
}

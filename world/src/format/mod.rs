//! The packages that hold worlds. `docs/world-format.md` specifies them.

mod error;
mod limits;
pub(crate) mod wire;

pub use error::FormatError;
pub(crate) use error::require;
pub use limits::WorldLimits;

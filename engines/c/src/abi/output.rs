//! Plain results, and kinds.

use farfield::Kind;

use super::*;

/// Four bytes that say what a package holds: `FARFIELD_KIND('M', 'E', 'S', 'H')`.
pub type farfield_kind = u32;

pub(crate) fn kind_from(kind: farfield_kind) -> Kind {
    Kind::new(kind.to_le_bytes())
}

pub(crate) fn kind_to(kind: Kind) -> farfield_kind {
    u32::from_le_bytes(kind.to_bytes())
}

/// Fills an output with what the caller sees if the call fails.
pub(crate) unsafe fn output<'a, T: Default>(at: *mut T, what: &str) -> Result<&'a mut T, Failure> {
    check_span(at, 1, size_of::<T>(), what)?;
    at.write(T::default());
    Ok(&mut *at)
}

/// An output that may be null.
pub(crate) struct Optional<'a, T>(Option<&'a mut T>);

pub(crate) unsafe fn optional_output<'a, T: Default>(
    at: *mut T,
    what: &str,
) -> Result<Optional<'a, T>, Failure> {
    (!at.is_null()).then(|| output(at, what)).transpose().map(Optional)
}

impl<T> Optional<'_, T> {
    /// Makes the value only if it is wanted.
    pub(crate) fn set(self, value: impl FnOnce() -> T) {
        if let Some(out) = self.0 {
            *out = value();
        }
    }
}

//! What there is to ask of the library itself.

use crate::abi::*;

/// The version of this header: 1,000,000 times the major, 1,000 times the minor, and the patch.
pub const FARFIELD_VERSION: u32 = 1000;

/// The library opens `https://`, `http://` and `s3://` addresses.
pub const FARFIELD_FEATURE_REMOTE: u32 = 1;
/// The library can watch files, and reload what changes.
pub const FARFIELD_FEATURE_WATCH: u32 = 2;

/// The `FARFIELD_VERSION` that the library was built with.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_version() -> u32 {
    FARFIELD_VERSION
}

/// The `FARFIELD_FEATURE_*` bits of what the library was built with. Asking for anything else is
/// `FARFIELD_ERROR_UNSUPPORTED`.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_features() -> u32 {
    let remote = if cfg!(feature = "remote") { FARFIELD_FEATURE_REMOTE } else { 0 };
    remote | if cfg!(feature = "watch") { FARFIELD_FEATURE_WATCH } else { 0 }
}

pub(crate) fn require_feature(bit: u32) -> Result<(), Failure> {
    if farfield_features() & bit == 0 {
        let name = if bit == FARFIELD_FEATURE_REMOTE { "remote" } else { "watch" };
        let why = format_args!("farfield was built without the feature `{name}`");
        return Err(Failure::new(FARFIELD_ERROR_UNSUPPORTED, why));
    }
    Ok(())
}

/// Bytes that are yours to read until `farfield_bytes_release`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_bytes {
    /// Opaque. Zero is none.
    pub id: u64,
    /// The first of them.
    pub data: *const c_void,
    /// How many there are.
    pub count: usize,
}

static BYTES: Registry<Box<dyn AsRef<[u8]> + Send + Sync>> = Registry::new("buffer");

impl farfield_bytes {
    pub(crate) fn keep(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, Failure> {
        let id = BYTES.insert(Box::new(bytes));
        let kept = BYTES.get(id)?;
        let bytes = (**kept).as_ref();
        Ok(Self { id, data: bytes.as_ptr().cast(), count: bytes.len() })
    }
}

/// Gives bytes back.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_bytes_release(bytes: farfield_bytes) -> farfield_status {
    guard(|| BYTES.remove(bytes.id).map(drop))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_is_that_of_the_package() {
        let parts = env!("CARGO_PKG_VERSION").split('.').map(|part| part.parse::<u32>().unwrap());
        assert_eq!(parts.fold(0, |sum, part| sum * 1000 + part), super::FARFIELD_VERSION);
    }
}

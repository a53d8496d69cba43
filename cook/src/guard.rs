use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{CookError, Result};

/// Runs another crate's decoder on a user's bytes. Its panic is the fault of `what`, like any other
/// failure to decode.
pub(crate) fn guarded<T>(what: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("it is corrupt");
        Err(CookError::invalid(format_args!("{what} cannot be decoded: {cause}")))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error() {
        let error = super::guarded::<()>("the mesh", || panic!("index {}", 7)).unwrap_err();
        assert_eq!(error.to_string(), "the mesh cannot be decoded: index 7");
    }
}

//! Checks and converts what C passes in. No other module reads through the caller's pointers.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::time::Duration;

use crate::status::Failure;

/// No descriptor will grow past this, so a larger `size` is one that was never set.
const MOST_DESCRIPTOR_BYTES: usize = 1024;

/// Where a function puts a result. C may pass memory that it has not initialised.
pub(crate) type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// Fills an output with what the caller sees if the call fails.
pub(crate) fn output<'a, T>(out: Out<'a, T>, empty: T, what: &str) -> Result<&'a mut T, Failure> {
    Ok(out.ok_or_else(|| Failure::invalid(format_args!("`{what}` is null")))?.write(empty))
}

/// A struct that C fills in, and that later versions may lengthen.
///
/// # Safety
///
/// It is `repr(C)`, starts with its size as a `usize`, and any bytes are a value of it.
pub(crate) unsafe trait Descriptor: Copy {
    /// Its name in the header.
    const NAME: &str;
    /// Its size in the first version that had it.
    const FIRST_SIZE: usize;
}

/// Copies a descriptor. Fields that the caller's version lacks are zero, as are all for null.
///
/// # Safety
///
/// `from` is null, or is aligned and points to as many bytes as it states.
pub(crate) unsafe fn descriptor<T: Descriptor>(from: *const T) -> Result<T, Failure> {
    let mut copy = MaybeUninit::<T>::zeroed();
    if !from.is_null() {
        // SAFETY: every version of a descriptor starts with its size.
        let size = unsafe { from.cast::<usize>().read() };
        let name = T::NAME;
        if !(T::FIRST_SIZE..=MOST_DESCRIPTOR_BYTES).contains(&size) {
            let why = format!("the size of a {name} cannot be {size}: set it to sizeof({name})");
            return Err(Failure::invalid(why));
        }
        let known = size.min(size_of::<T>());
        // SAFETY: the caller has `size` bytes at `from`, and `copy` has room for `known`.
        let unknown = unsafe {
            from.cast::<u8>().copy_to_nonoverlapping(copy.as_mut_ptr().cast(), known);
            std::slice::from_raw_parts(from.cast::<u8>().add(known), size - known)
        };
        if unknown.iter().any(|&byte| byte != 0) {
            let why = format!("the {name} sets a field that needs a later version of farfield");
            return Err(Failure::invalid(why));
        }
    }
    // SAFETY: any bytes are a value of a descriptor.
    Ok(unsafe { copy.assume_init() })
}

/// Reads text, or `None` for null.
///
/// # Safety
///
/// `from` is null, or ends with a NUL and outlives the result.
pub(crate) unsafe fn text<'a>(from: *const c_char, what: &str) -> Result<Option<&'a str>, Failure> {
    if from.is_null() {
        return Ok(None);
    }
    // SAFETY: it is not null, and the caller vouches for the rest.
    let text = unsafe { CStr::from_ptr(from) }.to_str();
    text.map(Some).map_err(|_| Failure::invalid(format_args!("`{what}` is not UTF-8")))
}

/// A time that has passed, which is finite.
pub(crate) fn elapsed(seconds: f64, what: &str) -> Result<Duration, Failure> {
    Duration::try_from_secs_f64(seconds).map_err(|_| {
        Failure::invalid(format_args!("`{what}` must be a time of 0 or more, not {seconds}"))
    })
}

/// A time that may be spent. Infinity is no limit.
pub(crate) fn limit(seconds: f64, what: &str) -> Result<Duration, Failure> {
    if seconds >= Duration::MAX.as_secs_f64() { Ok(Duration::MAX) } else { elapsed(seconds, what) }
}

//! Status codes, their messages, and the guard that keeps panics in.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use farfield::ErrorKind;

/// How a call ended. Later versions may add codes; all but `FARFIELD_OK` are failures.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_status {
    /// It worked.
    FARFIELD_OK = 0,
    /// An argument is null or out of range, or the call makes no sense in this state.
    FARFIELD_ERROR_INVALID = 1,
    /// A handle is zero, or what it named is gone.
    FARFIELD_ERROR_STALE = 2,
    /// No file, package, map or level goes by that name.
    FARFIELD_ERROR_NOT_FOUND = 3,
    /// A package could not be read, or is not what it should be.
    FARFIELD_ERROR_LOAD = 4,
    /// It does not fit under the memory cap.
    FARFIELD_ERROR_DOES_NOT_FIT = 5,
    /// The wait ran out of time.
    FARFIELD_ERROR_TIMED_OUT = 6,
    /// A cause that has no code of its own.
    FARFIELD_ERROR_OTHER = 7,
    /// A bug in farfield. The world can only be destroyed.
    FARFIELD_ERROR_PANIC = 8,
}

use farfield_status::*;

/// A status other than `FARFIELD_OK`, with its message.
#[derive(Debug)]
pub(crate) struct Failure {
    status: farfield_status,
    message: String,
}

impl Failure {
    pub(crate) fn new(status: farfield_status, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(FARFIELD_ERROR_INVALID, message)
    }
}

impl From<farfield::Error> for Failure {
    fn from(error: farfield::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Invalid => FARFIELD_ERROR_INVALID,
            ErrorKind::Stale => FARFIELD_ERROR_STALE,
            ErrorKind::NotFound => FARFIELD_ERROR_NOT_FOUND,
            ErrorKind::Load => FARFIELD_ERROR_LOAD,
            ErrorKind::DoesNotFit => FARFIELD_ERROR_DOES_NOT_FIT,
            ErrorKind::TimedOut => FARFIELD_ERROR_TIMED_OUT,
            _ => FARFIELD_ERROR_OTHER,
        };
        Self::new(status, error)
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Failure>) -> farfield_status {
    // A panic poisons its world's lock, so no later call sees the state that it left.
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return FARFIELD_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Failure::new(FARFIELD_ERROR_PANIC, format_args!("farfield panicked: {text}"))
        }
    };
    let text = CString::new(failure.message.replace('\0', "\\0")).unwrap_or_default();
    // A thread that is exiting has nowhere to keep it.
    let _ = MESSAGE.try_with(|message| message.replace(text));
    failure.status
}

/// Why the last call that failed on this thread did. Never null. It is valid until another call
/// fails on this thread, or the thread ends.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_error_message() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

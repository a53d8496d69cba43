//! Status codes, their messages, and the guard that keeps panics in.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use farfield::{ErrorKind, loader};

use super::*;

/// How a call ended. Later versions may add errors.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_status {
    /// It worked.
    #[default]
    FARFIELD_OK = 0,
    /// There is no result yet: ask again later. This is not a fault.
    FARFIELD_PENDING = 1,
    /// An argument is null or out of range, or the call makes no sense in this state.
    FARFIELD_ERROR_INVALID = 2,
    /// A handle is zero, or what it named is gone.
    FARFIELD_ERROR_STALE = 3,
    /// Nothing goes by that name or id.
    FARFIELD_ERROR_NOT_FOUND = 4,
    /// A name matches several levels.
    FARFIELD_ERROR_AMBIGUOUS = 5,
    /// The name or id is already in use.
    FARFIELD_ERROR_DUPLICATE = 6,
    /// A package could not be read, or is not what it should be.
    FARFIELD_ERROR_LOAD = 7,
    /// The cause may pass, as a network fault does.
    FARFIELD_ERROR_UNAVAILABLE = 8,
    /// The engine failed an upload.
    FARFIELD_ERROR_UPLOAD = 9,
    /// A save or an archive could not be written, or a save could not be read.
    FARFIELD_ERROR_SAVE = 10,
    /// It does not fit under the memory cap, or in the disk cache.
    FARFIELD_ERROR_DOES_NOT_FIT = 11,
    /// The wait ran out of time.
    FARFIELD_ERROR_TIMED_OUT = 12,
    /// It was cancelled, or a later call took its place.
    FARFIELD_ERROR_CANCELLED = 13,
    /// This call cannot be made from a callback.
    FARFIELD_ERROR_IN_CALLBACK = 14,
    /// The library was built without the feature, or is older than the header, archive or save.
    FARFIELD_ERROR_UNSUPPORTED = 15,
    /// A cause that has no code of its own.
    FARFIELD_ERROR_OTHER = 16,
    /// A bug in farfield. The object that the call was made on can only be destroyed.
    FARFIELD_ERROR_PANIC = 17,
    /// An archive's server refuses the credentials, or misbehaves.
    FARFIELD_ERROR_NETWORK = 18,
    /// An archive's server now has another version of it than was opened. Reload it.
    FARFIELD_ERROR_REPLACED = 19,
}

choices!(farfield_status:
    FARFIELD_OK, FARFIELD_PENDING, FARFIELD_ERROR_INVALID, FARFIELD_ERROR_STALE,
    FARFIELD_ERROR_NOT_FOUND, FARFIELD_ERROR_AMBIGUOUS, FARFIELD_ERROR_DUPLICATE,
    FARFIELD_ERROR_LOAD, FARFIELD_ERROR_UNAVAILABLE, FARFIELD_ERROR_UPLOAD, FARFIELD_ERROR_SAVE,
    FARFIELD_ERROR_DOES_NOT_FIT, FARFIELD_ERROR_TIMED_OUT, FARFIELD_ERROR_CANCELLED,
    FARFIELD_ERROR_IN_CALLBACK, FARFIELD_ERROR_UNSUPPORTED, FARFIELD_ERROR_OTHER,
    FARFIELD_ERROR_PANIC, FARFIELD_ERROR_NETWORK, FARFIELD_ERROR_REPLACED
);

/// A status other than `FARFIELD_OK`, with its message.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) status: farfield_status,
    message: String,
}

impl Failure {
    pub(crate) fn new(status: farfield_status, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(FARFIELD_ERROR_INVALID, message)
    }

    pub(crate) fn pending(message: impl Display) -> Self {
        Self::new(FARFIELD_PENDING, message)
    }

    pub(crate) fn stale(message: impl Display) -> Self {
        Self::new(FARFIELD_ERROR_STALE, message)
    }

    pub(crate) fn not_found(message: impl Display) -> Self {
        Self::new(FARFIELD_ERROR_NOT_FOUND, message)
    }

    /// Puts what was being done in front of the message.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        Self::new(self.status, format_args!("{subject}: {self}"))
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

fn status_of(kind: ErrorKind, is_passing: bool) -> farfield_status {
    match kind {
        ErrorKind::Load | ErrorKind::Network if is_passing => FARFIELD_ERROR_UNAVAILABLE,
        ErrorKind::Load => FARFIELD_ERROR_LOAD,
        ErrorKind::Unsupported => FARFIELD_ERROR_UNSUPPORTED,
        ErrorKind::Network => FARFIELD_ERROR_NETWORK,
        ErrorKind::Replaced => FARFIELD_ERROR_REPLACED,
        ErrorKind::Upload => FARFIELD_ERROR_UPLOAD,
        ErrorKind::NotFound => FARFIELD_ERROR_NOT_FOUND,
        ErrorKind::Ambiguous => FARFIELD_ERROR_AMBIGUOUS,
        ErrorKind::Duplicate => FARFIELD_ERROR_DUPLICATE,
        ErrorKind::Stale => FARFIELD_ERROR_STALE,
        ErrorKind::Invalid => FARFIELD_ERROR_INVALID,
        ErrorKind::DoesNotFit => FARFIELD_ERROR_DOES_NOT_FIT,
        ErrorKind::Superseded => FARFIELD_ERROR_CANCELLED,
        ErrorKind::TimedOut => FARFIELD_ERROR_TIMED_OUT,
        ErrorKind::Save => FARFIELD_ERROR_SAVE,
        _ => FARFIELD_ERROR_OTHER,
    }
}

impl From<farfield::Error> for Failure {
    fn from(error: farfield::Error) -> Self {
        Self::new(status_of(error.kind(), error.is_passing()), error)
    }
}

impl From<farfield::streaming::Error> for Failure {
    fn from(error: farfield::streaming::Error) -> Self {
        farfield::Error::from(error).into()
    }
}

impl From<loader::Error> for Failure {
    fn from(error: loader::Error) -> Self {
        let status = match error.kind() {
            loader::ErrorKind::NotFound => FARFIELD_ERROR_NOT_FOUND,
            loader::ErrorKind::InvalidName | loader::ErrorKind::InvalidAddress => {
                FARFIELD_ERROR_INVALID
            }
            loader::ErrorKind::Duplicate => FARFIELD_ERROR_DUPLICATE,
            loader::ErrorKind::Cancelled => FARFIELD_ERROR_CANCELLED,
            loader::ErrorKind::TimedOut => FARFIELD_ERROR_TIMED_OUT,
            loader::ErrorKind::Unsupported => FARFIELD_ERROR_UNSUPPORTED,
            loader::ErrorKind::Replaced => FARFIELD_ERROR_REPLACED,
            loader::ErrorKind::CacheFull => FARFIELD_ERROR_DOES_NOT_FIT,
            _ if error.is_passing() => FARFIELD_ERROR_UNAVAILABLE,
            loader::ErrorKind::Network | loader::ErrorKind::Denied => FARFIELD_ERROR_NETWORK,
            _ => FARFIELD_ERROR_LOAD,
        };
        Self::new(status, error)
    }
}

/// The code of an error that a change tells of.
pub(crate) fn status_for(error: &(impl Clone + Into<Failure>)) -> farfield_status {
    error.clone().into().status
}

thread_local! {
    static MESSAGE: RefCell<Option<CString>> = const { RefCell::new(None) };
}

/// Replaces this thread's message. A thread that is exiting has nowhere to keep one.
pub(super) fn swap_message(new: Option<CString>) -> Option<CString> {
    MESSAGE.try_with(|message| message.replace(new)).ok().flatten()
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Failure>) -> farfield_status {
    let body = || match crate::log::is_writing() {
        true => outside_callbacks("calling farfield").map_err(|why| why.about("the log")),
        false => body(),
    };
    // A panic poisons its object's lock, so no later call sees the state that it left.
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return FARFIELD_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Failure::new(FARFIELD_ERROR_PANIC, format_args!("farfield panicked: {text}"))
        }
    };
    crate::log::log_failure(&failure);
    swap_message(CString::new(failure.message.replace('\0', "\\0")).ok());
    failure.status
}

/// Why the last call on this thread that did not return `FARFIELD_OK` did not. Never null. It is
/// valid until there is another such call on this thread.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_error_message() -> *const c_char {
    let kept = MESSAGE.try_with(|message| message.borrow().as_deref().map(CStr::as_ptr));
    kept.ok().flatten().unwrap_or(c"".as_ptr())
}

/// In a callback that is about to fail, says why. It copies `message`, and gives `status` back to
/// be returned. Without it, the reason is that of the last call that failed in the callback.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_set_error(
    status: MaybeUninit<farfield_status>,
    message: *const c_char,
) -> farfield_status {
    guard(|| match choice(status, "status")? {
        FARFIELD_OK => Ok(()),
        status => Err(Failure::new(status, lossy_text(message))),
    })
}

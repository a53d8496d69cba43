//! Sends notices, failures and the core's tracing to the host's log.

use std::cell::Cell;
use std::ffi::CString;
use std::fmt::{self, Display, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Once, PoisonError, RwLock};

use tracing::field::Field;
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber, span};

use self::farfield_log_level::*;
use crate::abi::*;

/// How much a line matters.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_log_level {
    /// Only in a descriptor: the same as `FARFIELD_LOG_INFO`.
    FARFIELD_LOG_DEFAULT = 0,
    /// A level, an actor, a map or a travel has failed.
    FARFIELD_LOG_ERROR = 1,
    /// A call was misused, or streaming cannot do all that is asked.
    FARFIELD_LOG_WARNING = 2,
    /// Any other notice or event.
    FARFIELD_LOG_INFO = 3,
    /// Each level's states, and any other call that fails.
    FARFIELD_LOG_DEBUG = 4,
    /// Each look-up, read and decoding.
    FARFIELD_LOG_TRACE = 5,
}

choices!(farfield_log_level:
    FARFIELD_LOG_DEFAULT, FARFIELD_LOG_ERROR, FARFIELD_LOG_WARNING, FARFIELD_LOG_INFO,
    FARFIELD_LOG_DEBUG, FARFIELD_LOG_TRACE
);

/// Where the log goes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_log_desc {
    /// `sizeof(farfield_log_desc)`.
    pub size: usize,
    /// Handed back to `write`.
    pub user: *mut c_void,
    /// Takes one line, which is valid during the call. It is called on any thread, also on several
    /// at once. Any call into farfield that it makes is `FARFIELD_ERROR_IN_CALLBACK`.
    pub write: Option<
        unsafe extern "C" fn(user: *mut c_void, level: farfield_log_level, line: *const c_char),
    >,
    /// The last level that is written.
    pub level: MaybeUninit<farfield_log_level>,
}

sized!(farfield_log_desc, level);

type Writer = unsafe extern "C" fn(*mut c_void, farfield_log_level, *const c_char);

static SINK: RwLock<Option<(Writer, User)>> = RwLock::new(None);
/// 0 with no sink.
static LAST_LEVEL: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static WRITING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in the host's `write`, which may have been called under any lock.
pub(crate) fn is_writing() -> bool {
    WRITING.get()
}

fn is_wanted(level: farfield_log_level) -> bool {
    level as u32 <= LAST_LEVEL.load(Ordering::Relaxed) && !is_writing()
}

pub(crate) fn log(level: farfield_log_level, line: impl Display) {
    if !is_wanted(level) {
        return;
    }
    let line = CString::new(line.to_string().replace('\0', "\\0")).unwrap_or_default();
    if let Some((write, user)) = *SINK.read().unwrap_or_else(PoisonError::into_inner) {
        WRITING.set(true);
        // SAFETY: the host gave both, and cannot take them back while the lock is held.
        call_host(|| unsafe { write(user.get(), level, line.as_ptr()) });
        WRITING.set(false);
    }
}

/// Sets the log of the whole process, or with null turns it off, as it is at first. Once this
/// returns, the earlier `write` is not running and is not called again.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_set_log(desc: *const farfield_log_desc) -> farfield_status {
    static TRACING: Once = Once::new();
    guard(|| {
        outside_callbacks("setting the log")?;
        let desc = descriptor(desc)?;
        let level = match choice(desc.level, "level")? {
            FARFIELD_LOG_DEFAULT => FARFIELD_LOG_INFO,
            level => level,
        };
        // A Rust program that links this in, and has a subscriber of its own, keeps that.
        TRACING.call_once(|| _ = tracing::subscriber::set_global_default(Forwarder));
        let mut sink = SINK.write().unwrap_or_else(PoisonError::into_inner);
        *sink = desc.write.map(|write| (write, User(desc.user)));
        LAST_LEVEL.store(sink.map_or(0, |_| level as u32), Ordering::Relaxed);
        Ok(())
    })
}

/// Writes each event, and the start of each span, as a line.
struct Forwarder;

fn level_of(metadata: &Metadata<'_>) -> farfield_log_level {
    match *metadata.level() {
        Level::ERROR => FARFIELD_LOG_ERROR,
        Level::WARN => FARFIELD_LOG_WARNING,
        Level::INFO => FARFIELD_LOG_INFO,
        Level::DEBUG => FARFIELD_LOG_DEBUG,
        _ => FARFIELD_LOG_TRACE,
    }
}

fn append(line: &mut String, field: &Field, value: &dyn fmt::Debug) {
    _ = match field.name() {
        "message" => write!(line, " {value:?}"),
        name => write!(line, " {name}={value:?}"),
    };
}

impl Subscriber for Forwarder {
    /// The network's crates are left out, since they would write secrets.
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        let is_ours = metadata.target().starts_with("farfield");
        if is_ours { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        is_wanted(level_of(metadata)) && metadata.target().starts_with("farfield")
    }

    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        let mut line = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn fmt::Debug| append(&mut line, field, value));
        log(level_of(span.metadata()), line);
        span::Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| append(&mut line, field, value));
        log(level_of(event.metadata()), line.trim_start());
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

/// Logs a call that has failed.
pub(crate) fn log_failure(failure: &Failure) {
    let level = match failure.status {
        FARFIELD_PENDING => return,
        FARFIELD_ERROR_PANIC => FARFIELD_LOG_ERROR,
        FARFIELD_ERROR_INVALID
        | FARFIELD_ERROR_STALE
        | FARFIELD_ERROR_IN_CALLBACK
        | FARFIELD_ERROR_UNSUPPORTED => FARFIELD_LOG_WARNING,
        _ => FARFIELD_LOG_DEBUG,
    };
    log(level, format_args!("a call failed: {failure}"));
}

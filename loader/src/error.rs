use std::fmt;
use std::io;
use std::sync::Arc;

/// An error from the user's own code: a decoder, a preparer or a job.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong, for code that must tell causes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No such file or package.
    NotFound,
    /// The system or a source could not read or write.
    Io,
    /// An address, or an option for reaching it, is malformed.
    InvalidAddress,
    /// A server cannot be reached, or does not answer as a static host must.
    Network,
    /// A server refused the credentials, or wants some.
    Denied,
    /// The server now has another version of the archive than was opened. Mount it again.
    Replaced,
    /// The file is not an archive.
    NotAnArchive,
    /// The archive needs a version, section or codec that this build lacks.
    Unsupported,
    /// The file is shorter than it says.
    Truncated,
    /// A checksum or the structure is wrong.
    Corrupt,
    /// One of the [`Limits`](crate::Limits) was passed.
    Limit,
    /// The name is not portable, or leaves its folder.
    InvalidName,
    /// The name was added to an archive twice.
    Duplicate,
    /// The package is not of the kind that was asked for.
    WrongKind,
    /// The archive is a patch for another than it was put over.
    WrongBase,
    /// The package depends on itself, directly or not.
    Cycle,
    /// A decoder, preparer or job returned an error.
    Decode,
    /// A decoder, preparer, job or source panicked.
    Panicked,
    /// Memory for the package could not be had.
    OutOfMemory,
    /// A download does not fit in the disk cache.
    CacheFull,
    /// The request was cancelled, or its loader was dropped.
    Cancelled,
    /// A wait ran out of time. The request goes on.
    TimedOut,
}

/// A failure. Its `Display` is complete: the file, the package, what needed it, and the cause.
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    passing: bool,
    message: String,
    file: Option<String>,
    package: Option<String>,
    /// Nearest to the package first. The middle of a long chain is left out.
    needed_by: Vec<String>,
    left_out: usize,
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// How many names are kept at each end of a dependency chain.
const CHAIN_END: usize = 8;
/// How much of a name is kept, since a refused one may be of any length.
const SHOWN_NAME_BYTES: usize = 1024;

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Arc::new(Details {
            kind,
            passing: false,
            message: message.into(),
            file: None,
            package: None,
            needed_by: Vec::new(),
            left_out: 0,
            cause: None,
        }))
    }

    /// Something in an archive whose checksum is right, and that only a later release writes.
    pub(crate) fn newer(what: impl fmt::Display) -> Error {
        let message = format!("{what} is newer than this farfield reads; update farfield");
        Error::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn corrupt(what: impl fmt::Display) -> Error {
        Error::new(
            ErrorKind::Corrupt,
            format!("the archive is corrupt, or changed while open: {what}"),
        )
    }

    pub(crate) fn cycle() -> Error {
        Error::new(ErrorKind::Cycle, "it depends on itself, in a cycle of dependencies")
    }

    pub(crate) fn out_of_memory(bytes: usize) -> Error {
        Error::new(ErrorKind::OutOfMemory, format!("cannot allocate {bytes} bytes"))
    }

    pub(crate) fn closed() -> Error {
        Error::new(
            ErrorKind::Cancelled,
            "the request was cancelled, because its loader was dropped",
        )
    }

    /// `doing` completes the phrase "cannot ...".
    pub(crate) fn io(doing: &str, cause: io::Error) -> Error {
        use io::ErrorKind::*;
        let kind = match cause.kind() {
            NotFound => ErrorKind::NotFound,
            UnexpectedEof => ErrorKind::Truncated,
            _ => ErrorKind::Io,
        };
        let passing = matches!(cause.kind(), Interrupted | WouldBlock | TimedOut | ResourceBusy)
            || crate::platform::is_passing(&cause);
        Error::caused(kind, &format!("cannot {doing}"), cause.into()).passing(passing)
    }

    pub(crate) fn caused(kind: ErrorKind, what: &str, cause: BoxError) -> Error {
        let mut message = format!("{what}: {cause}");
        for deeper in std::iter::successors(cause.source(), |error| error.source()).take(CHAIN_END)
        {
            let text = deeper.to_string();
            if !message.contains(&text) {
                message = format!("{message}: {text}");
            }
        }
        Error::new(kind, message).edit(|details| details.cause = Some(cause.into()))
    }

    pub(crate) fn passing(self, passing: bool) -> Error {
        self.edit(|details| details.passing = passing)
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(self, file: impl fmt::Display) -> Error {
        self.edit(|details| _ = details.file.get_or_insert_with(|| file.to_string()))
    }

    /// Names the package, unless one is named already.
    pub(crate) fn in_package(self, name: &str) -> Error {
        let shown = &name[..name.floor_char_boundary(SHOWN_NAME_BYTES)];
        self.edit(|details| _ = details.package.get_or_insert_with(|| shown.to_owned()))
    }

    pub(crate) fn needed_by(self, name: &str) -> Error {
        self.edit(|details| {
            if details.needed_by.len() == 2 * CHAIN_END {
                details.needed_by.remove(CHAIN_END);
                details.left_out += 1;
            }
            details.needed_by.push(name.to_owned());
        })
    }

    fn edit(mut self, change: impl FnOnce(&mut Details)) -> Error {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// The root cause. A package whose dependency failed has the kind of that failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether asking again later may succeed. The loader's own retries are already spent.
    pub fn is_passing(&self) -> bool {
        self.0.passing
    }

    /// The archive, folder or source at fault.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The package at fault, which may be a dependency of the one asked for.
    pub fn package(&self) -> Option<&str> {
        self.0.package.as_deref()
    }

    /// The packages that led to the one at fault, from the one asked for. Of a chain longer than
    /// sixteen, these are the first and last eight.
    pub fn chain(&self) -> impl Iterator<Item = &str> {
        self.0.needed_by.iter().rev().map(String::as_str)
    }

    /// The error of the system, source or decoder behind this one, for downcasting. `Display`
    /// already includes its text.
    pub fn cause(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        self.0.cause.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &*self.0;
        if let Some(file) = &details.file {
            write!(f, "{file}: ")?;
        }
        if let Some(package) = &details.package {
            write!(f, "package {package:?}")?;
            for (index, name) in details.needed_by.iter().enumerate() {
                if index == CHAIN_END && details.left_out > 0 {
                    write!(f, ", through {} more", details.left_out)?;
                }
                write!(f, ", needed by {name:?}")?;
            }
            f.write_str(": ")?;
        }
        f.write_str(&details.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}

/// Runs the user's code, and turns its panic into an error that starts with `who`.
pub(crate) fn guard<T>(who: &str, code: impl FnOnce() -> T) -> Result<T, Error> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(code)).map_err(|panic| {
        let text = panic
            .downcast_ref::<&str>()
            .copied()
            .or(panic.downcast_ref::<String>().map(String::as_str));
        Error::new(ErrorKind::Panicked, format!("{who} panicked: {}", text.unwrap_or("no message")))
    })
}

/// Like [`guard`], for code that may also return an error.
pub(crate) fn attempt<T>(
    who: &str,
    code: impl FnOnce() -> Result<T, BoxError>,
) -> Result<T, Error> {
    guard(who, || {
        code().map_err(|cause| Error::caused(ErrorKind::Decode, &format!("{who} failed"), cause))
    })?
}

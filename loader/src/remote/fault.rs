//! Why a request failed. The words are ours, since those of libraries and servers quote addresses.

use std::fmt::Display;
use std::time::Duration;

use crate::{Error, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outlook {
    /// Worth retrying now.
    Passing,
    /// Not worth retrying now. If the archive has opened, it is a token that ran out, a captive
    /// portal or the like, and may pass; if not, the set-up is wrong.
    Doubtful,
    Lasting,
}

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub kind: ErrorKind,
    pub outlook: Outlook,
    message: String,
    /// How long the server wants to be left alone.
    pub retry_after: Option<Duration>,
    /// Where S3 says that the bucket is.
    pub region: Option<String>,
}

impl Fault {
    fn new(kind: ErrorKind, outlook: Outlook, message: impl Display) -> Fault {
        Fault { kind, outlook, message: message.to_string(), retry_after: None, region: None }
    }

    pub fn passing(kind: ErrorKind, message: impl Display) -> Fault {
        Fault::new(kind, Outlook::Passing, message)
    }

    pub fn doubtful(kind: ErrorKind, message: impl Display) -> Fault {
        Fault::new(kind, Outlook::Doubtful, message)
    }

    pub fn lasting(kind: ErrorKind, message: impl Display) -> Fault {
        Fault::new(kind, Outlook::Lasting, message)
    }

    /// The server answers, but not as a static host must.
    pub fn misbehaviour(what: impl Display) -> Fault {
        Fault::doubtful(ErrorKind::Network, format_args!("the server {what}"))
    }

    pub fn replaced() -> Fault {
        Fault::lasting(
            ErrorKind::Replaced,
            "the archive was replaced on the server after it was opened; open it again",
        )
    }

    pub fn into_error(self, has_opened: bool, tries: u32) -> Error {
        let passing = match self.outlook {
            Outlook::Passing => true,
            Outlook::Doubtful => has_opened,
            Outlook::Lasting => false,
        };
        let message = match tries {
            0 | 1 => self.message,
            _ => format!("{} (tried {tries} times)", self.message),
        };
        // An archive that was there and may be back is an outage, not a wrong name.
        let kind = match self.kind {
            ErrorKind::NotFound if passing => ErrorKind::Network,
            kind => kind,
        };
        Error::caused(kind, "cannot read it", message.into()).passing(passing)
    }
}

/// An error and those behind it.
pub(super) fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| match error.downcast_ref::<std::io::Error>() {
        // Its `source` skips the error that it wraps.
        Some(error) => error.get_ref().map(|inner| inner as &(dyn std::error::Error + 'static)),
        None => error.source(),
    })
}

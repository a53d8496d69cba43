//! Travel, level scripts and game modes.

#![forbid(unsafe_code)]

mod error;
mod url;

pub use error::{Error, ErrorKind, HookResult};
pub use url::{TravelType, Url};

//! Archives at `https://`, `http://` and `s3://` addresses.
//!
//! | module | its job |
//! |---|---|
//! | `source`, `blocking` | turn the reads of a loader, and of an `Archive`, into wants |
//! | `dispatch` | decides what is requested, joined, retried and given up; told the time, no I/O |
//! | `link` | the task on tokio that carries those decisions out |
//! | `client` | one range through `object_store` |
//! | `exchange` | one request on the wire: headers, redirects, and what its answer means |
//! | `connections` | TLS, and connections that are made ahead of need |

mod blocking;
mod client;
mod connections;
mod credentials;
mod dispatch;
mod exchange;
mod fault;
mod link;
mod location;
mod options;
mod s3;
mod source;
mod want;

pub(crate) use blocking::Blocking;
pub use credentials::Credentials;
pub use options::RemoteOptions;
pub(crate) use source::RemoteSource;

/// No code of the user's runs under these locks.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::Credentials;
use super::s3::{Keys, S3Options};

pub(super) type OnDenied = Arc<dyn Fn(&Credentials) + Send + Sync>;

/// How remote archives are reached. The defaults suit a public CDN.
///
/// A value that makes no sense is an error when an address is mounted. `Debug` shows no secret.
///
/// ```
/// # use farfield_loader::{Loader, RemoteOptions};
/// let options = RemoteOptions::default().header("Authorization", "Bearer 123");
/// let loader = Loader::builder().remote(options).build()?;
/// # Ok::<(), farfield_loader::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct RemoteOptions {
    pub(super) headers: Vec<(String, String)>,
    pub(super) credentials: Credentials,
    pub(super) on_denied: Option<OnDenied>,
    pub(super) roots: Vec<Vec<u8>>,
    pub(super) stall_timeout: Duration,
    pub(super) tuning: Tuning,
    pub(super) runtime: Option<tokio::runtime::Handle>,
    pub(super) s3: S3Options,
}

/// The settings that decide what is requested, and when.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    pub retries: u32,
    pub first_delay: Duration,
    pub connections: usize,
    pub max_gap_bytes: u64,
}

impl Default for RemoteOptions {
    fn default() -> RemoteOptions {
        RemoteOptions {
            headers: Vec::new(),
            credentials: Credentials::default(),
            on_denied: None,
            roots: Vec::new(),
            stall_timeout: Duration::from_secs(10),
            tuning: Tuning {
                retries: 4,
                first_delay: Duration::from_millis(100),
                connections: 24,
                max_gap_bytes: 64 << 10,
            },
            runtime: None,
            s3: S3Options::default(),
        }
    }
}

impl RemoteOptions {
    /// Sends a header to every address that is mounted with these options, and to no other origin
    /// that one redirects to. For a value that changes, use [`credentials`](Self::credentials).
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> RemoteOptions {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Takes headers, signed addresses and keys from a set that you can change while running. They
    /// override any that are given here.
    pub fn credentials(self, credentials: Credentials) -> RemoteOptions {
        RemoteOptions { credentials, ..self }
    }

    /// Calls `refresh` when a server answers 401 or 403, at most once a second for each archive.
    /// If it changes the credentials, the request is made again. It runs on a thread of its own, and
    /// may block for as long as the [stall timeout](Self::stall_timeout).
    pub fn on_denied(
        self,
        refresh: impl Fn(&Credentials) + Send + Sync + 'static,
    ) -> RemoteOptions {
        RemoteOptions { on_denied: Some(Arc::new(refresh)), ..self }
    }

    /// Trusts the certificates in this PEM text, as well as the system's.
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> RemoteOptions {
        self.roots.push(pem.into());
        self
    }

    /// How long a request may bring no byte before it is retried: 10 s by default. One that is only
    /// slow is never given up. Connecting gets this long too, up to 5 s.
    pub fn stall_timeout(self, stall_timeout: Duration) -> RemoteOptions {
        RemoteOptions { stall_timeout, ..self }
    }

    /// How often a request is retried, and the first delay: 4 times, from 100 ms, by default. Each
    /// delay is twice the last, up to 30 s, less up to a half as jitter. A longer `Retry-After` wins.
    pub fn retries(mut self, retries: u32, first_delay: Duration) -> RemoteOptions {
        (self.tuning.retries, self.tuning.first_delay) = (retries, first_delay);
        self
    }

    /// How many requests an archive may have under way: 24 by default, and from 1 to 256.
    pub fn connections(mut self, connections: usize) -> RemoteOptions {
        self.tuning.connections = connections.clamp(1, 256);
        self
    }

    /// The longest stretch that nobody wants which is fetched to save a request: 64 KiB by default.
    /// With 0, nothing is fetched on a guess either, so every byte that comes was asked for.
    pub fn max_gap_bytes(mut self, bytes: u64) -> RemoteOptions {
        self.tuning.max_gap_bytes = bytes;
        self
    }

    /// Runs requests on your runtime, which needs its I/O and time drivers. Without this, each
    /// archive has a thread with a runtime of its own.
    ///
    /// A call that blocks, such as [`Ticket::wait`](crate::Ticket::wait), must then leave that
    /// runtime a thread to run on.
    pub fn runtime(self, runtime: tokio::runtime::Handle) -> RemoteOptions {
        RemoteOptions { runtime: Some(runtime), ..self }
    }

    /// The service behind `s3://`, as in `https://storage.example.com`. The default is
    /// `AWS_ENDPOINT_URL_S3`, else `AWS_ENDPOINT_URL`, else Amazon's.
    pub fn s3_endpoint(mut self, endpoint: impl Into<String>) -> RemoteOptions {
        self.s3.endpoint = Some(endpoint.into());
        self
    }

    /// The bucket's region. The default is `AWS_REGION`, else `AWS_DEFAULT_REGION`, else
    /// `us-east-1`. A service that names another is followed.
    pub fn s3_region(mut self, region: impl Into<String>) -> RemoteOptions {
        self.s3.region = Some(region.into());
        self
    }

    /// Signs requests with these keys. The default is `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY`
    /// and `AWS_SESSION_TOKEN`; with none set, requests are not signed.
    pub fn s3_keys(mut self, id: &str, secret: &str, token: Option<&str>) -> RemoteOptions {
        self.s3.keys = Keys::fixed(id, secret, token);
        self
    }

    /// Signs nothing, whatever the environment holds, as for a public bucket.
    pub fn s3_anonymous(mut self) -> RemoteOptions {
        self.s3.keys = Keys::Anonymous;
        self
    }

    /// On a machine in the cloud, gets keys for its role: by web identity, from its container, or
    /// from its metadata address. Without this call, none of those is ever contacted.
    pub fn s3_instance_credentials(mut self) -> RemoteOptions {
        self.s3.keys = Keys::Instance;
        self
    }
}

impl fmt::Debug for RemoteOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteOptions")
            .field("stall_timeout", &self.stall_timeout)
            .field("retries", &self.tuning.retries)
            .field("connections", &self.tuning.connections)
            .field("max_gap_bytes", &self.tuning.max_gap_bytes)
            .finish_non_exhaustive()
    }
}

//! Archives at addresses: how they are reached, their secrets, and the disk cache.

#[cfg(not(feature = "remote"))]
mod absent;
#[cfg(feature = "remote")]
mod present;

#[cfg(not(feature = "remote"))]
pub(super) use self::absent::{Remote, Secrets};
#[cfg(feature = "remote")]
pub(super) use self::present::{Remote, Secrets};
use super::farfield_loader;
use crate::abi::*;

/// A header of HTTP. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_header {
    /// Its name.
    pub name: *const c_char,
    /// Its value, which no error or log shows.
    pub value: *const c_char,
}

/// How `https://`, `http://` and `s3://` addresses are reached. It needs `FARFIELD_FEATURE_REMOTE`.
/// The network and the disk cache have threads of their own, whatever the loader's `workers`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_remote_desc {
    /// `sizeof(farfield_remote_desc)`.
    pub size: usize,
    /// Sent to every address that is mounted, and to no other origin that one redirects to.
    pub headers: *const farfield_header,
    /// How many headers there are.
    pub header_count: usize,
    /// A folder that keeps what is fetched, across runs and for working offline; by default none.
    pub cache_folder: *const c_char,
    /// The most that its files may occupy. Required with a folder.
    pub cache_bytes: u64,
    /// PEM text of certificates to trust, as well as the system's.
    pub root_certificates: *const c_char,
    /// How long a request may bring no byte before it is tried again; by default 10.
    pub stall_seconds: f64,
    /// How many requests an archive may have under way, up to 256; by default 24.
    pub connections: u32,
    /// How often a request is tried again, or `FARFIELD_NONE`; by default 4 times.
    pub retries: i32,
    /// The first delay before that, which doubles each time; by default 0.1.
    pub retry_seconds: f64,
    /// The longest stretch that nobody wants which is fetched to save a request, or
    /// `FARFIELD_NONE`; by default 64 KiB.
    pub max_gap_bytes: i64,
    /// The service behind `s3://`; by default that of the `AWS_` variables, or else Amazon's.
    pub s3_endpoint: *const c_char,
    /// The bucket's region; by default that of the `AWS_` variables, or else `us-east-1`.
    pub s3_region: *const c_char,
    /// Handed back to each callback.
    pub user: *mut c_void,
    /// Says that a server has answered 401 or 403. If it changes the loader's headers, address or
    /// keys, the request is made again. It has a thread of its own, and may block for a while.
    pub on_denied: Option<unsafe extern "C" fn(user: *mut c_void)>,
    /// The last call, on any thread, once `on_denied` can no longer be. That may be after the
    /// loader has ended. If the loader or the runtime cannot be made, it is not called.
    pub destroy: Option<unsafe extern "C" fn(user: *mut c_void)>,
    /// Signs no request to `s3://`, whatever keys the `AWS_` variables hold.
    pub s3_anonymous: MaybeUninit<bool>,
    /// On a machine in the cloud, gets keys for its role. Otherwise that is never tried.
    pub s3_instance_credentials: MaybeUninit<bool>,
}

sized!(farfield_remote_desc, s3_instance_credentials);

/// Sets or replaces a header for later requests, or with a null `value` stops sending it.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_set_header(
    loader: farfield_loader,
    name: *const c_char,
    value: *const c_char,
) -> farfield_status {
    guard(|| {
        let (name, value) = (text(name, "name")?, optional_text(value, "value")?);
        loader.with(|hosted| hosted.secrets.set_header(name, value))
    })
}

/// Gives a newly signed form of an address. It is used for the mounts that differ from it only in
/// query, user or password.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_renew_address(
    loader: farfield_loader,
    address: *const c_char,
) -> farfield_status {
    guard(|| loader.with(|hosted| hosted.secrets.renew_address(text(address, "address")?)))
}

/// Sets the keys that requests to `s3://` are signed with, in place of those of the `AWS_`
/// variables. `token` may be null.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_set_s3_keys(
    loader: farfield_loader,
    id: *const c_char,
    secret: *const c_char,
    token: *const c_char,
) -> farfield_status {
    guard(|| {
        let (id, secret) = (text(id, "id")?, text(secret, "secret")?);
        loader.with(|hosted| hosted.secrets.set_s3_keys(id, secret, optional_text(token, "token")?))
    })
}

/// What a disk cache has done in this process.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_disk_stats {
    /// Set it to `sizeof(farfield_disk_stats)`.
    pub size: usize,
    /// Bytes of packages that came from the disk.
    pub hit_bytes: u64,
    /// Bytes of packages that were fetched, for a load or a download.
    pub fetched_bytes: u64,
    /// Bytes of headers and indices that were fetched.
    pub fetched_index_bytes: u64,
    /// Bytes that have reached the disk.
    pub written_bytes: u64,
    /// What the whole cache occupied when this process last looked.
    pub used_bytes: u64,
    /// Entries removed to keep within its size.
    pub evictions: u64,
    /// Entries that failed their check, and were taken for missing.
    pub damaged: u64,
    /// Archives that were opened from the cache, because their host could not be reached.
    pub offline_opens: u64,
}

sized!(farfield_disk_stats, offline_opens);

/// The counts of a loader's disk cache, which are zero if it has none.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_get_disk_stats(
    loader: farfield_loader,
    out_stats: *mut farfield_disk_stats,
) -> farfield_status {
    guard(|| {
        let out = sized_output(out_stats, "out_stats")?;
        let stats = loader.with(|hosted| Ok(hosted.loader.disk_cache().map(|it| it.stats())))?;
        let stats = stats.unwrap_or_default();
        out.fill(farfield_disk_stats {
            size: 0,
            hit_bytes: stats.hit_bytes(),
            fetched_bytes: stats.fetched_bytes(),
            fetched_index_bytes: stats.fetched_index_bytes(),
            written_bytes: stats.written_bytes(),
            used_bytes: stats.used_bytes(),
            evictions: stats.evictions(),
            damaged: stats.damaged(),
            offline_opens: stats.offline_opens(),
        });
        Ok(())
    })
}

use std::fmt;
use std::sync::{Arc, Mutex};

use http::{HeaderMap, HeaderName, HeaderValue};
use object_store::aws::AwsCredential;
use rustc_hash::FxHashMap;
use url::Url;

use super::location::{invalid, parse_web, without_secrets};
use super::{lock, s3};
use crate::{Error, display_name};

/// Secrets that can change while archives are open. Clones share them, and any thread may change
/// them; the next request has the new ones. Give them to
/// [`RemoteOptions::credentials`](super::RemoteOptions::credentials).
#[derive(Clone, Default)]
pub struct Credentials(Arc<Mutex<Secrets>>);

#[derive(Default)]
struct Secrets {
    /// Rises with each change.
    generation: u64,
    headers: HeaderMap,
    /// By the address without its secrets.
    addresses: FxHashMap<Url, Url>,
    s3_keys: Option<Arc<AwsCredential>>,
}

impl Credentials {
    /// Sets or replaces a header. Fails if HTTP does not allow its name or its value.
    pub fn set_header(&self, name: &str, value: &str) -> Result<(), Error> {
        let (name, value) = parse_header(name, value)?;
        self.change(|secrets| _ = secrets.headers.insert(name, value));
        Ok(())
    }

    /// Stops sending a header that [`set_header`](Self::set_header) set.
    pub fn remove_header(&self, name: &str) {
        self.change(|secrets| _ = secrets.headers.remove(name));
    }

    /// Gives a newly signed form of an `https://` or `http://` address. It is used for the mounts
    /// that differ from it only in query, user or password.
    pub fn renew_address(&self, address: &str) -> Result<(), Error> {
        let url = parse_web(address).map_err(|error| error.in_file(display_name(address)))?;
        self.change(|secrets| _ = secrets.addresses.insert(without_secrets(&url), url));
        Ok(())
    }

    /// Sets the keys that requests to `s3://` addresses are signed with.
    pub fn set_s3_keys(&self, id: &str, secret: &str, token: Option<&str>) {
        self.change(|secrets| secrets.s3_keys = Some(s3::credential(id, secret, token)));
    }

    fn change(&self, edit: impl FnOnce(&mut Secrets)) {
        let mut secrets = lock(&self.0);
        secrets.generation += 1;
        edit(&mut secrets);
    }

    pub(super) fn generation(&self) -> u64 {
        lock(&self.0).generation
    }

    pub(super) fn headers(&self) -> HeaderMap {
        lock(&self.0).headers.clone()
    }

    pub(super) fn latest(&self, url: &Url) -> Url {
        lock(&self.0).addresses.get(&without_secrets(url)).unwrap_or(url).clone()
    }

    pub(super) fn s3_keys(&self) -> Option<Arc<AwsCredential>> {
        lock(&self.0).s3_keys.clone()
    }
}

/// A name that is refused is not shown, since it may be a value in the wrong place.
pub(super) fn parse_header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Error> {
    let name = HeaderName::try_from(name)
        .map_err(|_| invalid("a header's name is empty, or has a character that HTTP forbids"))?;
    if matches!(name.as_str(), "range" | "accept-encoding" | "content-length") {
        return Err(invalid(format_args!("the header `{name}` is the loader's to set")));
    }
    let mut value = HeaderValue::try_from(value).map_err(|_| {
        invalid(format_args!("the value of the header `{name}` has a character that HTTP forbids"))
    })?;
    value.set_sensitive(true);
    Ok((name, value))
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

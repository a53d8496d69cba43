//! An address, taken apart.

use std::fmt::Display;

use url::{Host, Url};

use super::RemoteOptions;
use super::s3::Bucket;
use crate::{Error, ErrorKind};

pub(super) enum Location {
    /// With its secrets.
    Web(Url),
    S3(Box<Bucket>),
}

impl Location {
    pub fn parse(address: &str, options: &RemoteOptions) -> Result<Location, Error> {
        let url = parse(address)?;
        match url.scheme() {
            "s3" => Ok(Location::S3(Box::new(Bucket::new(&url, &options.s3)?))),
            "https" | "http" => Ok(Location::Web(url)),
            _ => Err(invalid("an address starts with https://, http:// or s3://")),
        }
    }

    /// What tells this archive from any other, with no secrets.
    pub fn identity(&self) -> String {
        match self {
            Location::Web(url) => without_secrets(url).into(),
            Location::S3(bucket) => bucket.identity(),
        }
    }
}

pub(super) fn invalid(why: impl Display) -> Error {
    Error::new(ErrorKind::InvalidAddress, why.to_string())
}

fn parse(address: &str) -> Result<Url, Error> {
    let mut url = Url::parse(address)
        .map_err(|why| invalid(format_args!("the address is malformed: {why}")))?;
    url.set_fragment(None);
    Ok(url)
}

pub(super) fn parse_web(address: &str) -> Result<Url, Error> {
    let url = parse(address)?;
    match url.scheme() {
        "https" | "http" => Ok(url),
        _ => Err(invalid("the address must start with https:// or http://")),
    }
}

pub(super) fn without_secrets(url: &Url) -> Url {
    let mut url = url.clone();
    _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

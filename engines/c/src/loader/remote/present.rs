//! The network's settings, in a build that has it.

use std::sync::Arc;
use std::time::Duration;

use farfield::loader::{Credentials, DiskCache, LoaderBuilder, RemoteOptions};

use super::farfield_remote_desc;
use crate::abi::*;

pub(crate) struct Remote {
    options: RemoteOptions,
    cache: Option<DiskCache>,
    secrets: Secrets,
}

impl Remote {
    pub(crate) unsafe fn of(desc: *const farfield_remote_desc) -> Result<Self, Failure> {
        let desc = descriptor(desc)?;
        let owned = Owned::new(desc.user, desc.destroy);
        let secrets = Secrets { credentials: Credentials::default(), owned: owned.clone() };
        for header in array(desc.headers, desc.header_count, "headers")? {
            secrets.set_header(text(header.name, "name")?, Some(text(header.value, "value")?))?;
        }
        let cache = match (optional_text(desc.cache_folder, "cache_folder")?, desc.cache_bytes) {
            (Some(_), 0) => return Err(Failure::invalid("a `cache_folder` needs `cache_bytes`")),
            (folder, bytes) => folder.map(|folder| DiskCache::new(folder, bytes)),
        };
        let options = desc.options()?.credentials(secrets.credentials.clone());
        let options = options.given(desc.on_denied, |options, on_denied| {
            options.on_denied(move |_| call_host(|| on_denied(owned.user.get())))
        });
        Ok(Self { options, cache, secrets })
    }

    pub(crate) fn add_to(&self, builder: LoaderBuilder) -> LoaderBuilder {
        builder.remote(self.options.clone()).given(self.cache.clone(), LoaderBuilder::disk_cache)
    }

    pub(crate) fn into_secrets(self) -> Secrets {
        self.secrets
    }
}

impl farfield_remote_desc {
    unsafe fn options(&self) -> Result<RemoteOptions, Failure> {
        let retries = count_setting(self.retries.into(), "retries")?.unwrap_or(4);
        let delay = time_setting(self.retry_seconds, "retry_seconds")?;
        let certificates = optional_text(self.root_certificates, "root_certificates")?;
        Ok(RemoteOptions::default()
            .retries(retries, delay.unwrap_or(Duration::from_millis(100)))
            .given(certificates, RemoteOptions::root_certificates)
            .given(time_setting(self.stall_seconds, "stall_seconds")?, RemoteOptions::stall_timeout)
            .given(non_zero(self.connections as usize), RemoteOptions::connections)
            .given(
                count_setting(self.max_gap_bytes, "max_gap_bytes")?,
                RemoteOptions::max_gap_bytes,
            )
            .given(optional_text(self.s3_endpoint, "s3_endpoint")?, RemoteOptions::s3_endpoint)
            .given(optional_text(self.s3_region, "s3_region")?, RemoteOptions::s3_region)
            .when(flag(self.s3_anonymous), RemoteOptions::s3_anonymous)
            .when(flag(self.s3_instance_credentials), RemoteOptions::s3_instance_credentials))
    }
}

pub(crate) struct Secrets {
    credentials: Credentials,
    owned: Arc<Owned>,
}

impl Secrets {
    pub(crate) fn adopt(&self) {
        self.owned.adopt();
    }

    pub(super) fn set_header(&self, name: &str, value: Option<&str>) -> Result<(), Failure> {
        match value {
            Some(value) => self.credentials.set_header(name, value)?,
            None => self.credentials.remove_header(name),
        }
        Ok(())
    }

    pub(super) fn renew_address(&self, address: &str) -> Result<(), Failure> {
        Ok(self.credentials.renew_address(address)?)
    }

    pub(super) fn set_s3_keys(
        &self,
        id: &str,
        secret: &str,
        token: Option<&str>,
    ) -> Result<(), Failure> {
        self.credentials.set_s3_keys(id, secret, token);
        Ok(())
    }
}

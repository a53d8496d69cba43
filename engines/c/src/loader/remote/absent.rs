//! What stands in for the network in a build without it.

use farfield::loader::LoaderBuilder;

use super::farfield_remote_desc;
use crate::abi::*;
use crate::library::{FARFIELD_FEATURE_REMOTE, require_feature};

pub(crate) struct Remote;

impl Remote {
    pub(crate) unsafe fn of(desc: *const farfield_remote_desc) -> Result<Self, Failure> {
        if !desc.is_null() {
            require_feature(FARFIELD_FEATURE_REMOTE)?;
        }
        Ok(Self)
    }

    pub(crate) fn add_to(&self, builder: LoaderBuilder) -> LoaderBuilder {
        builder
    }

    pub(crate) fn into_secrets(self) -> Secrets {
        Secrets
    }
}

pub(crate) struct Secrets;

impl Secrets {
    pub(crate) fn adopt(&self) {}

    pub(super) fn set_header(&self, _: &str, _: Option<&str>) -> Result<(), Failure> {
        require_feature(FARFIELD_FEATURE_REMOTE)
    }

    pub(super) fn renew_address(&self, _: &str) -> Result<(), Failure> {
        require_feature(FARFIELD_FEATURE_REMOTE)
    }

    pub(super) fn set_s3_keys(&self, _: &str, _: &str, _: Option<&str>) -> Result<(), Failure> {
        require_feature(FARFIELD_FEATURE_REMOTE)
    }
}

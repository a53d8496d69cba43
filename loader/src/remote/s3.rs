//! An object in S3: where its service is, and what signs requests for it.

use std::sync::{Arc, Mutex};

use object_store::aws::{AmazonS3, AmazonS3Builder, AwsCredential, AwsCredentialProvider};
use object_store::client::{HttpClient, HttpConnector};
use object_store::path::Path;
use object_store::{ClientOptions, StaticCredentialProvider};
use tokio::sync::OnceCell;
use url::Url;

use super::client::{Connector, no_retries};
use super::connections::{Connections, Route};
use super::fault::Fault;
use super::location::{invalid, parse_web, without_secrets};
use super::{Credentials, lock};
use crate::{Error, ErrorKind};

#[derive(Clone, Default)]
pub(super) struct S3Options {
    pub endpoint: Option<String>,
    pub region: Option<String>,
    pub keys: Keys,
}

#[derive(Clone, Default)]
pub(super) enum Keys {
    #[default]
    Environment,
    Fixed(Arc<AwsCredential>),
    Anonymous,
    Instance,
}

impl Keys {
    pub fn fixed(id: &str, secret: &str, token: Option<&str>) -> Keys {
        Keys::Fixed(credential(id, secret, token))
    }

    fn from_environment() -> Result<Keys, Error> {
        match (variable(&["AWS_ACCESS_KEY_ID"]), variable(&["AWS_SECRET_ACCESS_KEY"])) {
            (Some(id), Some(secret)) => {
                Ok(Keys::fixed(&id, &secret, variable(&["AWS_SESSION_TOKEN"]).as_deref()))
            }
            (None, None) => Ok(Keys::Anonymous),
            _ => Err(invalid("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")),
        }
    }
}

pub(super) fn credential(id: &str, secret: &str, token: Option<&str>) -> Arc<AwsCredential> {
    let (key_id, secret_key, token) = (id.into(), secret.into(), token.map(String::from));
    Arc::new(AwsCredential { key_id, secret_key, token })
}

/// The first of these variables that is set and not empty.
fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

/// A region goes into the name of a host.
fn is_region(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    (1..=64).contains(&text.len()) && text.bytes().all(allowed)
}

pub(super) struct Bucket {
    name: String,
    pub key: Path,
    endpoint: Option<Url>,
    region: Mutex<String>,
    keys: Keys,
    instance: OnceCell<AwsCredentialProvider>,
}

impl Bucket {
    pub fn new(url: &Url, options: &S3Options) -> Result<Bucket, Error> {
        if *url != without_secrets(url) || url.port().is_some() {
            return Err(invalid(
                "an s3:// address has only a bucket and a key; keys and the endpoint are options, \
                 and a presigned address starts with https://",
            ));
        }
        let key = Path::from_url_path(url.path()).ok().filter(|key| !key.as_ref().is_empty());
        let (name, key) =
            url.host_str().zip(key).ok_or_else(|| invalid("expected s3://BUCKET/KEY"))?;
        let endpoint = (options.endpoint.clone())
            .or_else(|| variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]));
        let plain = |text: String| {
            parse_web(&text).ok().filter(|url| *url == without_secrets(url)).ok_or_else(|| {
                invalid(
                    "the S3 endpoint must be an https:// or http:// address with no query or user",
                )
            })
        };
        let region = (options.region.clone())
            .or_else(|| variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]))
            .unwrap_or_else(|| "us-east-1".into());
        if !is_region(&region) {
            return Err(invalid("the S3 region may hold only letters, digits and dashes"));
        }
        Ok(Bucket {
            name: name.into(),
            key,
            endpoint: endpoint.map(plain).transpose()?,
            region: Mutex::new(region),
            keys: match &options.keys {
                Keys::Environment => Keys::from_environment()?,
                keys => keys.clone(),
            },
            instance: OnceCell::new(),
        })
    }

    pub fn identity(&self) -> String {
        let service = self.endpoint.as_ref().map_or("s3://", Url::as_str);
        let slash = if service.ends_with('/') { "" } else { "/" };
        format!("{service}{slash}{}/{}", self.name, self.key)
    }

    pub fn region(&self) -> String {
        lock(&self.region).clone()
    }

    /// Follows a service that says that the bucket is elsewhere.
    pub fn move_to(&self, region: &str) {
        if is_region(region) {
            region.clone_into(&mut lock(&self.region));
        }
    }

    /// What signs the next request, if anything does.
    pub async fn signer(
        &self,
        credentials: &Credentials,
        connections: &Connections,
    ) -> Result<Option<Arc<AwsCredential>>, Fault> {
        match (credentials.s3_keys(), &self.keys) {
            (Some(keys), _) => Ok(Some(keys)),
            (None, Keys::Fixed(keys)) => Ok(Some(keys.clone())),
            (None, Keys::Anonymous | Keys::Environment) => Ok(None),
            (None, Keys::Instance) => self.instance_keys(connections).await.map(Some),
        }
    }

    async fn instance_keys(&self, connections: &Connections) -> Result<Arc<AwsCredential>, Fault> {
        // The library's own text may quote the answer, which is a secret.
        let failed = |_| Fault::passing(ErrorKind::Denied, "this machine's role gave no keys");
        let provider = self.instance.get_or_try_init(|| async {
            let client = connections.client(Route { secure: true, direct: true }).await?;
            let builder = AmazonS3Builder::from_env()
                .with_bucket_name(&self.name)
                .with_retry(no_retries())
                .with_http_connector(Connector(HttpClient::new(client)));
            builder.build().map(|store| store.credentials().clone()).map_err(failed)
        });
        provider.await?.get_credential().await.map_err(failed)
    }

    /// A store for one request. It is always given keys, or it would look for the machine's.
    pub fn store(
        &self,
        keys: Option<&AwsCredential>,
        headers: http::HeaderMap,
        connector: impl HttpConnector,
    ) -> object_store::Result<AmazonS3> {
        let copy = |keys: &AwsCredential| AwsCredential {
            key_id: keys.key_id.clone(),
            secret_key: keys.secret_key.clone(),
            token: keys.token.clone(),
        };
        let signer = copy(keys.unwrap_or(&credential("", "", None)));
        let builder = AmazonS3Builder::new()
            .with_bucket_name(&self.name)
            .with_region(self.region())
            .with_credentials(Arc::new(StaticCredentialProvider::new(signer)))
            .with_skip_signature(keys.is_none())
            .with_client_options(ClientOptions::new().with_default_headers(headers))
            .with_retry(no_retries())
            .with_http_connector(connector);
        match &self.endpoint {
            Some(endpoint) => builder.with_endpoint(endpoint.as_str()),
            // Amazon's certificates do not cover a bucket with a dot in its name.
            None => builder.with_virtual_hosted_style_request(!self.name.contains('.')),
        }
        .build()
    }
}

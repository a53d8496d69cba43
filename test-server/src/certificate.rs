use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair,
};
use rustls::pki_types::PrivatePkcs8KeyDer;

/// A certificate for 127.0.0.1, from an authority that is made up for it.
pub struct Certificate {
    root_pem: String,
    leaf: rcgen::Certificate,
    key: KeyPair,
}

impl Certificate {
    /// With new keys.
    pub fn for_loopback() -> Certificate {
        let make = || -> Result<_, rcgen::Error> {
            let mut root = CertificateParams::default();
            root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            root.distinguished_name.push(DnType::CommonName, "farfield tests");
            let root = CertifiedIssuer::self_signed(root, KeyPair::generate()?)?;
            let mut leaf = CertificateParams::new(["127.0.0.1".to_owned()])?;
            leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
            let key = KeyPair::generate()?;
            Ok(Certificate { root_pem: root.pem(), leaf: leaf.signed_by(&key, &root)?, key })
        };
        make().expect("its parameters are valid")
    }

    /// What a client must trust.
    pub fn root_pem(&self) -> &str {
        &self.root_pem
    }

    /// The certificate and then its key, for another server.
    pub fn server_pem(&self) -> String {
        self.leaf.pem() + &self.key.serialize_pem()
    }

    pub(crate) fn server_config(&self) -> Arc<rustls::ServerConfig> {
        #[allow(deprecated, reason = "ring has no post-quantum exchange, but builds in seconds")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let key = PrivatePkcs8KeyDer::from(self.key.serialize_der());
        let config = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                builder
                    .with_no_client_auth()
                    .with_single_cert(vec![self.leaf.der().clone()], key.into())
            });
        Arc::new(config.expect("the key is the certificate's"))
    }
}

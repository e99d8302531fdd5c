//! The server's certificate and key.

use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::client::verify_server_name;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{self, ServerConfig};

#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error("--tls-cert holds no PEM certificate")]
    Certificate,
    #[error("--tls-key holds no unencrypted PEM private key")]
    Key,
    #[error("--tls-cert and --tls-key cannot be used together: {0}")]
    Pair(rustls::Error),
}

#[derive(Clone)]
pub struct Tls {
    pub(super) acceptor: TlsAcceptor,
    certificate: CertificateDer<'static>,
}

impl Tls {
    /// From PEM: the server's certificate followed by its issuers, and its key.
    pub fn new(chain: &str, key: &str) -> Result<Self, TlsError> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(chain.as_bytes())
            .collect::<Result<_, _>>()
            .map_err(|_| TlsError::Certificate)?;
        let certificate = chain.first().ok_or(TlsError::Certificate)?.clone();
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| TlsError::Key)?;
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but is far smaller than aws-lc"
        )]
        let config = ServerConfig::builder_with_provider(ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .map_err(TlsError::Pair)?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .map_err(TlsError::Pair)?;
        Ok(Self {
            acceptor: Arc::new(config).into(),
            certificate,
        })
    }

    /// Whether the certificate is valid for `name`.
    pub(super) fn covers(&self, name: &str) -> bool {
        let certificate = ParsedCertificate::try_from(&self.certificate);
        let pair = certificate.ok().zip(ServerName::try_from(name).ok());
        pair.is_some_and(|(certificate, name)| verify_server_name(&certificate, &name).is_ok())
    }
}

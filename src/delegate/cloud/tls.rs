//! Which servers a client accepts.

use std::sync::LazyLock;

use reqwest::{Certificate, ClientBuilder};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::delegate::Error;

/// Whose certificates a [`Client`](super::Client) accepts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Trust<'a> {
    /// Those of the system's authorities, or of the ones in `SSL_CERT_FILE`.
    System,
    /// Only those of the authorities in this PEM text.
    Authorities(&'a [u8]),
    /// Anybody's, where the owner of the credentials has asked for that.
    Anyone,
}

/// Starts a client that accepts the servers which `trust` describes.
pub(super) fn builder(trust: Trust<'_>) -> Result<ClientBuilder, Error> {
    // Read once: reqwest would read the files again for each client.
    static SYSTEM: LazyLock<Vec<Certificate>> =
        LazyLock::new(|| usable(rustls_native_certs::load_native_certs().certs));
    // reqwest needs a default provider. This fails only if the program already has one.
    #[allow(deprecated, reason = "the Kubernetes client links ring too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = reqwest::Client::builder();
    match trust {
        Trust::System => Ok(builder.tls_certs_only(SYSTEM.clone())),
        Trust::Anyone => Ok(builder.tls_danger_accept_invalid_certs(true)),
        Trust::Authorities(pem) => match usable(CertificateDer::pem_slice_iter(pem).flatten()) {
            none if none.is_empty() => Err(Error::new(
                "the CA bundle holds no certificate; give one in PEM format",
            )),
            authorities => Ok(builder.tls_certs_only(authorities)),
        },
    }
}

/// Leaves out malformed certificates, for one of which reqwest would refuse the whole bundle.
fn usable(bundle: impl IntoIterator<Item = CertificateDer<'static>>) -> Vec<Certificate> {
    (bundle.into_iter())
        .filter(|der| RootCertStore::empty().add(der.clone()).is_ok())
        .filter_map(|der| Certificate::from_der(&der).ok())
        .collect()
}

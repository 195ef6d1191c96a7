//! Which servers a client accepts.

use std::sync::Arc;

use reqwest::ClientBuilder;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::delegate::Error;
use crate::net::tls::{self, Verifier};

/// Whose certificates a [`Client`](super::Client) accepts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Trust<'a> {
    /// Those of the system's authorities, or of the ones in `SSL_CERT_FILE`.
    System,
    /// Only those in this PEM text, and those that they have signed.
    Authorities(&'a [u8]),
    /// Anybody's, where the owner of the credentials has asked for that.
    Anyone,
}

/// Starts a client that accepts the servers which `trust` describes.
pub(super) fn builder(trust: Trust<'_>) -> Result<ClientBuilder, Error> {
    tls::install_provider();
    let builder = reqwest::Client::builder();
    let verifier = match trust {
        Trust::System => Arc::clone(&tls::SYSTEM),
        Trust::Anyone => return Ok(builder.tls_danger_accept_invalid_certs(true)),
        Trust::Authorities(pem) => {
            match Verifier::new(CertificateDer::pem_slice_iter(pem).flatten().collect()) {
                none if none.is_empty() => {
                    return Err(Error::new("the CA bundle holds no certificate")
                        .cure("give one in PEM format"));
                }
                verifier => verifier,
            }
        }
    };
    let config =
        (verifier.client_config()).map_err(|e| Error::new(format!("cannot set up TLS: {e}")))?;
    Ok(builder.tls_backend_preconfigured(config))
}

//! Which servers are trusted. The rules are Go's, which kubectl and Gardener follow.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

/// Accepts a certificate for the right name that chains to a trusted one, or is itself trusted.
///
/// rustls alone refuses the second kind: a self-signed certificate that is marked as an authority,
/// and a server's own certificate given in place of its authority's.
#[derive(Debug)]
pub(crate) struct Verifier {
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

/// The system's authorities, or those in `SSL_CERT_FILE`.
pub(crate) static SYSTEM: LazyLock<Arc<Verifier>> =
    LazyLock::new(|| Verifier::new(rustls_native_certs::load_native_certs().certs));

impl Verifier {
    /// Malformed certificates are left out.
    pub(crate) fn new(trusted: Vec<CertificateDer<'static>>) -> Arc<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        Arc::new(Self {
            trusted,
            roots,
            algorithms: aws_lc_rs::default_provider().signature_verification_algorithms,
        })
    }

    pub(crate) fn trusted(&self) -> &[CertificateDer<'static>] {
        &self.trusted
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.roots.is_empty()
    }

    /// A client that has no certificate of its own.
    pub(crate) fn client_config(self: Arc<Self>) -> Result<ClientConfig, Error> {
        let builder = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions()?.dangerous();
        Ok(builder
            .with_custom_certificate_verifier(self)
            .with_no_client_auth())
    }
}

/// Gives kube and reqwest their cryptography. A provider's program may have chosen another first.
pub(crate) fn install_provider() {
    let _ = aws_lc_rs::default_provider().install_default();
}

/// Whether a handshake has failed because the server's certificate was refused.
pub(crate) fn is_untrusted(error: &(dyn std::error::Error + 'static)) -> bool {
    // An `io::Error` hides what it wraps from `source`.
    let inner = match error.downcast_ref::<std::io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as _),
        None => error.source(),
    };
    matches!(error.downcast_ref(), Some(Error::InvalidCertificate(_)))
        || inner.is_some_and(is_untrusted)
}

/// Whether only the chain is at fault. The dates are checked before either of these is found.
fn lacks_only_a_chain(error: &Error) -> bool {
    match error {
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => true,
        Error::InvalidCertificate(CertificateError::Other(other)) => {
            matches!(
                other.0.downcast_ref(),
                Some(webpki::Error::CaUsedAsEndEntity)
            )
        }
        _ => false,
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let (parsed, all) = (ParsedCertificate::try_from(own)?, self.algorithms.all);
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.roots,
            intermediates,
            now,
            all,
        ) {
            Err(error) if lacks_only_a_chain(&error) && self.trusted.iter().any(|t| t == own) => {}
            result => result?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

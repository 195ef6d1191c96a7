//! Certificates for servers on 127.0.0.1, the odd ones among them, and for clients.

use std::sync::Arc;
use std::time::SystemTime;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_rustls::rustls::{ServerConfig, crypto::aws_lc_rs};

use crate::{Error, Result};

/// How a server's certificate differs from a usual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    /// It signs itself, and is marked as an authority.
    OwnAuthority,
    /// It has ended.
    Expired,
    /// It is for another name.
    OtherName,
    /// Its key is on the curve P-521.
    P521,
}

/// A certificate with its key, in PEM.
#[derive(Clone, Debug)]
pub struct Identity {
    /// The certificate.
    pub certificate: String,
    /// Its private key.
    pub key: String,
    /// The certificate that has signed it.
    pub authority: String,
}

/// An authority that signs certificates.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    /// A new one.
    pub fn new() -> Result<Self> {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
            .distinguished_name
            .push(DnType::CommonName, "sandbox authority");
        let issuer = KeyPair::generate().and_then(|key| CertifiedIssuer::self_signed(params, key));
        issuer.map(Self).map_err(Error::invalid)
    }

    /// Its own certificate, in PEM.
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// A certificate for a server on 127.0.0.1.
    pub fn server(&self, oddities: &[Oddity]) -> Result<Identity> {
        let has = |oddity| oddities.contains(&oddity);
        let name = if has(Oddity::OtherName) {
            "other.example"
        } else {
            "127.0.0.1"
        };
        let mut params = CertificateParams::new([name.into()]).map_err(Error::invalid)?;
        if has(Oddity::Expired) {
            params.not_after = rcgen::date_time_ymd(2000, 1, 1);
        }
        if has(Oddity::OwnAuthority) {
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        }
        let algorithm = if has(Oddity::P521) {
            &rcgen::PKCS_ECDSA_P521_SHA512
        } else {
            &rcgen::PKCS_ECDSA_P256_SHA256
        };
        self.issue(&params, algorithm)
    }

    /// A certificate for an administrator of an API server, which ends at `end`.
    pub fn administrator(&self, end: SystemTime) -> Result<Identity> {
        let mut params = CertificateParams::default();
        params
            .distinguished_name
            .push(DnType::OrganizationName, "system:masters");
        params.not_after = end.into();
        self.issue(&params, &rcgen::PKCS_ECDSA_P256_SHA256)
    }

    fn issue(
        &self,
        params: &CertificateParams,
        algorithm: &'static rcgen::SignatureAlgorithm,
    ) -> Result<Identity> {
        let key = KeyPair::generate_for(algorithm).map_err(Error::invalid)?;
        let signs_itself = params.is_ca != IsCa::NoCa;
        let signed = if signs_itself {
            params.self_signed(&key)
        } else {
            params.signed_by(&key, &self.0)
        };
        let certificate = signed.map_err(Error::invalid)?.pem();
        Ok(Identity {
            authority: if signs_itself {
                certificate.clone()
            } else {
                self.pem()
            },
            certificate,
            key: key.serialize_pem(),
        })
    }
}

impl Identity {
    /// A self-signed certificate in the format of 1988, which has no extensions.
    pub fn version_1() -> Self {
        let both = include_str!("version-1.pem");
        Self {
            certificate: both.into(),
            key: both.into(),
            authority: both.into(),
        }
    }

    pub(crate) fn acceptor(&self) -> Result<TlsAcceptor> {
        let certificate =
            CertificateDer::from_pem_slice(self.certificate.as_bytes()).map_err(Error::invalid)?;
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).map_err(Error::invalid)?;
        let key = aws_lc_rs::sign::any_supported_type(&key).map_err(Error::invalid)?;
        let resolver = SingleCertAndKey::from(CertifiedKey::new(vec![certificate], key));
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .map_err(Error::invalid)?
            .with_no_client_auth();
        Ok(Arc::new(config.with_cert_resolver(Arc::new(resolver))).into())
    }
}

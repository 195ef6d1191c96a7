//! The server's certificate, which follows its files.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use crate::sync::lock;

/// What a Secret can hold.
const MAX_BYTES: u64 = 1 << 20;

/// Why the files give no certificate. It never quotes them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot read {0}: {1}")]
    Read(String, String),
    #[error("{0} holds no {1} in PEM; check which file is given to which flag")]
    Malformed(String, &'static str),
    #[error(
        "the key in {0} does not serve the certificate: {1}; give the pair that belongs together"
    )]
    Mismatch(String, String),
}

type Contents = Result<[Vec<u8>; 2], Error>;

/// Looks at both files for each new connection, which the API server opens rarely.
///
/// While they are unusable, as between the writing of one and of the other, the last good pair
/// serves on.
pub(super) struct Certificate {
    /// The certificate and the key.
    paths: [PathBuf; 2],
    /// What the files held at the last look, and the pair in use.
    state: Mutex<(Contents, Arc<CertifiedKey>)>,
}

impl Certificate {
    pub(super) fn load(paths: [PathBuf; 2]) -> Result<Self, Error> {
        let contents = read(&paths);
        let pair = parse(&paths, &contents)?;
        let state = Mutex::new((contents, pair));
        Ok(Self { paths, state })
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let (seen, pair) = &mut *lock(&self.state);
        let contents = read(&self.paths);
        if contents != *seen {
            match parse(&self.paths, &contents) {
                Ok(new) => {
                    tracing::info!("serving a new certificate");
                    *pair = new;
                }
                Err(error) => tracing::warn!("keeping the former certificate: {error}"),
            }
            *seen = contents;
        }
        Some(Arc::clone(pair))
    }
}

/// Leaves out the key.
impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Certificate").field(&self.paths).finish()
    }
}

fn name(path: &Path) -> String {
    path.display().to_string()
}

fn read([certificate, key]: &[PathBuf; 2]) -> Contents {
    let read = |path: &Path| {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes));
        read.map(|_| bytes)
            .map_err(|error| Error::Read(name(path), error.to_string()))
    };
    Ok([read(certificate)?, read(key)?])
}

fn parse(
    [certificate, key]: &[PathBuf; 2],
    contents: &Contents,
) -> Result<Arc<CertifiedKey>, Error> {
    let [chain_pem, key_pem] = contents.as_ref().map_err(Clone::clone)?;
    let chain: Option<Vec<_>> = CertificateDer::pem_slice_iter(chain_pem)
        .map(Result::ok)
        .collect();
    let chain = chain.filter(|chain| !chain.is_empty());
    let chain = chain.ok_or_else(|| Error::Malformed(name(certificate), "certificate"))?;
    let der = PrivateKeyDer::from_pem_slice(key_pem);
    let der = der.map_err(|_| Error::Malformed(name(key), "private key"))?;
    let pair = CertifiedKey::from_der(chain, der, &aws_lc_rs::default_provider());
    pair.map(Arc::new)
        .map_err(|error| Error::Mismatch(name(key), error.to_string()))
}

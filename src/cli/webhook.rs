//! `webhook`: serves admission warnings for Shoots.

use std::path::PathBuf;

use super::logging::Logging;
use super::{Error, block_on};
use crate::delegate::Registry;
use crate::manager::Address;
use crate::webhook::{self, Options};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "It never denies, and talks to no cluster. The API server posts to /webhooks/shoots.
/healthz and /readyz are on the same port.

Example:
  gardener-worker webhook --tls-cert-file tls.crt --tls-private-key-file tls.key"
)]
pub(super) struct Args {
    /// The server's certificate and its chain, in PEM; a changed file is read again
    #[arg(long, value_name = "FILE")]
    tls_cert_file: PathBuf,
    /// Its private key, in PEM
    #[arg(long, value_name = "FILE")]
    tls_private_key_file: PathBuf,
    /// Where to serve, as HOST:PORT, or :PORT for every interface
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:10250")]
    bind_address: Address,
    #[command(flatten)]
    logging: Logging,
}

pub(super) fn run(args: Args, registry: Registry) -> Result<(), Error> {
    args.logging.init();
    let options = Options {
        address: args.bind_address,
        certificate: args.tls_cert_file,
        key: args.tls_private_key_file,
    };
    block_on(async { Ok(webhook::serve(options, registry).await?) })
}

//! The `gardener-worker` program, with the built-in providers.

use std::process::ExitCode;

use gardener_worker::delegate::RegistryError;
use gardener_worker::{cli, providers};

fn main() -> Result<ExitCode, RegistryError> {
    Ok(cli::run(providers::built_in()?))
}

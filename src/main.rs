//! The `gardener-worker` program, with the built-in providers.

use std::process::ExitCode;

use gardener_worker::delegate::RegistryError;
use gardener_worker::{cli, providers};

/// The system's allocator would take a fifth of the controller's CPU time.
#[cfg(feature = "jemalloc")]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

fn main() -> Result<ExitCode, RegistryError> {
    Ok(cli::run(providers::built_in()?))
}

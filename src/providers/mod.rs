//! The providers that come with the binary. Each uses only what an outside crate could use.

mod aws;
mod local;

use crate::delegate::{Registry, RegistryError};

/// A registry of the built-in providers, to which a program may add its own.
pub fn built_in() -> Result<Registry, RegistryError> {
    let mut registry = Registry::default();
    registry.register(aws::Aws)?;
    registry.register(local::Local)?;
    Ok(registry)
}

//! The providers that come with the binary. Each cloud uses only what an outside crate could use.
//! `file` reads providers from folders.

mod aws;
pub(crate) mod file;
mod local;

use crate::delegate::{Registry, RegistryError};

/// A registry of the built-in providers, to which a program may add its own.
pub fn built_in() -> Result<Registry, RegistryError> {
    let mut registry = Registry::default();
    registry.register(aws::Aws)?;
    registry.register(local::Local)?;
    Ok(registry)
}

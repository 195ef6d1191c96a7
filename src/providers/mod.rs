//! The providers that come with the binary. Each cloud uses only what an outside crate could use.
//! `file` reads providers from folders.

#[cfg(feature = "aws")]
mod aws;
pub(crate) mod file;
#[cfg(feature = "local")]
mod local;

use crate::delegate::{Registry, RegistryError};

/// A registry of the built-in providers, to which a program may add its own.
pub fn built_in() -> Result<Registry, RegistryError> {
    #[allow(unused_mut, reason = "every provider is a cargo feature")]
    let mut registry = Registry::default();
    #[cfg(feature = "aws")]
    registry.register(aws::Aws)?;
    #[cfg(feature = "local")]
    registry.register(local::Local)?;
    Ok(registry)
}

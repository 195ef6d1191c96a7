//! The providers that come with the binary. Each cloud uses only what an outside crate could use.
//! `file` reads providers from folders.

#[cfg(feature = "aws")]
mod aws;
#[cfg(feature = "azure")]
mod azure;
pub(crate) mod file;
#[cfg(feature = "gcp")]
mod gcp;
#[cfg(feature = "local")]
mod local;
#[cfg(feature = "openstack")]
mod openstack;

use crate::delegate::{Registry, RegistryError};

/// A registry of the built-in providers, to which a program may add its own.
pub fn built_in() -> Result<Registry, RegistryError> {
    #[allow(unused_mut, reason = "every provider is a cargo feature")]
    let mut registry = Registry::default();
    #[cfg(feature = "aws")]
    registry.register(aws::Aws)?;
    #[cfg(feature = "azure")]
    registry.register(azure::Azure::from_env())?;
    #[cfg(feature = "gcp")]
    registry.register(gcp::Gcp)?;
    #[cfg(feature = "local")]
    registry.register(local::Local)?;
    #[cfg(feature = "openstack")]
    registry.register(openstack::OpenStack)?;
    Ok(registry)
}

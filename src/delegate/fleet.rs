//! What the commands about single machines exchange with a provider.

use super::Error;

/// The cloud network that a shoot's machines join, such as a VPC.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Network {
    /// The cloud's identifier of it.
    pub id: String,
    /// Its address range, if the Shoot states one.
    pub cidr: Option<String>,
    /// The subnets for nodes.
    pub subnets: Vec<Subnet>,
}

/// The part of a [`Network`] that nodes get their addresses from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subnet {
    /// The cloud's identifier of it.
    pub id: String,
    /// Its zone. `None` if it spans the region.
    pub zone: Option<String>,
    /// Its address range, if the Shoot states one.
    pub cidr: Option<String>,
}

impl Network {
    /// A network without subnets.
    pub fn new(id: impl Into<String>, cidr: Option<String>) -> Self {
        Self {
            id: id.into(),
            cidr,
            subnets: Vec::new(),
        }
    }

    /// Adds a subnet for nodes.
    pub fn add_subnet(&mut self, id: impl Into<String>, zone: Option<&str>, cidr: Option<String>) {
        self.subnets.push(Subnet {
            id: id.into(),
            zone: zone.map(Into::into),
            cidr,
        });
    }
}

/// A machine that an operator wants to delete or replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Removal<'a> {
    /// The Machine's name.
    pub machine: &'a str,
    /// Its pool, if it has one.
    pub pool: Option<&'a str>,
    /// The cloud's identifier of its VM. `None` until there is one.
    pub provider_id: Option<&'a str>,
}

impl Removal<'_> {
    /// A veto for a machine that has a VM, if MCM's driver cannot sign in. MCM drains a node before
    /// it calls the cloud, so the pods would be gone and the VM would stay.
    pub fn needs(self, credentials: Result<(), Error>) -> Result<(), Error> {
        match (self.provider_id, credentials) {
            (Some(vm), Err(error)) => Err(Error::new(format!(
                "{vm} would be drained, and then neither deleted nor replaced: {error}"
            ))),
            _ => Ok(()),
        }
    }
}

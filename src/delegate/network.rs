//! The cloud network of a shoot, as `status` and `check` show it.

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

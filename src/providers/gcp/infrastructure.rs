//! What the Infrastructure controller has created for the shoot.

use serde::Deserialize;
use serde_json::Value;

use crate::delegate::{Error, Network};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct InfrastructureStatus {
    networks: Networks,
    service_account_email: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Networks {
    vpc: Resource,
    subnets: Option<Vec<Resource>>,
    ipfamilies: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    name: String,
    purpose: String,
}

impl InfrastructureStatus {
    /// The address of the shoot's service account. Newer shoots have none.
    pub(super) fn service_account(&self) -> Option<&str> {
        let email = self.service_account_email.as_deref();
        email.filter(|email| !email.is_empty())
    }

    pub(super) fn is_ipv4_only(&self) -> bool {
        let mut families = self.networks.ipfamilies.iter().flatten();
        families.all(|family| family == "IPv4")
    }

    /// The subnet of all nodes. It spans the region.
    pub(super) fn subnet(&self) -> Result<&str, Error> {
        let mut subnets = self.networks.subnets.iter().flatten();
        match subnets.find(|subnet| subnet.purpose == "nodes") {
            Some(subnet) if !subnet.name.is_empty() => Ok(&subnet.name),
            _ => Err(Error::field(
                "spec.infrastructureProviderStatus.networks.subnets",
                "names no subnet with purpose \"nodes\"",
            )
            .cure("reconcile the Infrastructure")),
        }
    }

    /// Returns the network, with the names from the status and the subnet's range from the Shoot's
    /// `config`. A VPC has no range.
    pub(super) fn network(&self, config: &Value) -> Network {
        let mut network = Network::new(&self.networks.vpc.name, None);
        if let Ok(subnet) = self.subnet() {
            // `worker` is the older spelling.
            let ranges = ["workers", "worker"].map(|key| config["networks"][key].as_str());
            let range = ranges.into_iter().flatten().find(|range| !range.is_empty());
            network.add_subnet(subnet, None, range.map(Into::into));
        }
        network
    }
}

//! What the Infrastructure controller has created for the shoot.

use serde::Deserialize;
use serde_json::Value;

use crate::delegate::{Error, Network};

const FIELD: &str = "spec.infrastructureProviderStatus";
const NODES: &str = "nodes";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct InfrastructureStatus {
    ec2: Ec2,
    iam: Iam,
    vpc: Vpc,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ec2 {
    key_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Iam {
    instance_profiles: Option<Vec<Resource>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Vpc {
    id: Option<String>,
    subnets: Option<Vec<Resource>>,
    security_groups: Option<Vec<Resource>>,
}

/// An instance profile has a name; the others have an ID, and a subnet also a zone.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    purpose: String,
    name: String,
    id: String,
    zone: String,
}

impl InfrastructureStatus {
    /// The SSH key pair, unless the shoot has switched SSH access off.
    pub(super) fn key_name(&self) -> Option<&str> {
        self.ec2.key_name.as_deref().filter(|name| !name.is_empty())
    }

    pub(super) fn instance_profile(&self) -> Result<&str, Error> {
        let mut profiles = for_nodes(self.iam.instance_profiles.as_deref());
        let profile = profiles.next().map(|profile| profile.name.as_str());
        profile.ok_or_else(|| missing("iam.instanceProfiles"))
    }

    pub(super) fn security_group(&self) -> Result<&str, Error> {
        let mut groups = for_nodes(self.vpc.security_groups.as_deref());
        let group = groups.next().map(|group| group.id.as_str());
        group.ok_or_else(|| missing("vpc.securityGroups"))
    }

    /// Returns the network, with the IDs from the status and the ranges from the Shoot's `config`.
    pub(super) fn network(&self, config: &Value) -> Network {
        let networks = &config["networks"];
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let id = self.vpc.id.clone().unwrap_or_default();
        let mut network = Network::new(id, text(&networks["vpc"]["cidr"]));
        for subnet in for_nodes(self.vpc.subnets.as_deref()) {
            let mut zones = networks["zones"].as_array().into_iter().flatten();
            let zone = zones.find(|zone| zone["name"] == subnet.zone);
            let cidr = zone.and_then(|zone| text(&zone["workers"]));
            network.add_subnet(&subnet.id, Some(&subnet.zone), cidr);
        }
        network
    }

    pub(super) fn subnet(&self, zone: &str) -> Result<&str, Error> {
        let subnets = || for_nodes(self.vpc.subnets.as_deref());
        if let Some(subnet) = subnets().find(|subnet| subnet.zone == zone) {
            return Ok(&subnet.id);
        }
        let zones: Vec<&str> = subnets().map(|subnet| subnet.zone.as_str()).collect();
        if zones.is_empty() {
            return Err(missing("vpc.subnets"));
        }
        let problem = format!("{zone:?} has no subnet for nodes in {FIELD}");
        Err(Error::field("zones", problem).cure(format!(
            "add the zone to the shoot's networks, or choose among {}",
            zones.join(", ")
        )))
    }
}

fn for_nodes(list: Option<&[Resource]>) -> impl Iterator<Item = &Resource> {
    list.into_iter().flatten().filter(|r| r.purpose == NODES)
}

fn missing(list: &str) -> Error {
    Error::field(
        format!("{FIELD}.{list}"),
        format!("has no entry with purpose {NODES:?}"),
    )
    .cure("reconcile the Infrastructure")
}

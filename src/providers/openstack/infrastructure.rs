//! What the Infrastructure has made for the shoot's machines.

use serde::Deserialize;
use serde_json::Value;

use crate::delegate::{Error, Network};

const NODES: &str = "nodes";
const NODES_IPV6: &str = "nodes-ipv6";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct InfrastructureStatus {
    networks: Networks,
    node: Node,
    security_groups: Option<Vec<Resource>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Networks {
    id: String,
    subnets: Option<Vec<Resource>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    key_name: String,
}

/// A subnet or a security group.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    purpose: String,
    id: String,
    name: String,
    cidr: String,
}

impl InfrastructureStatus {
    pub(super) fn key_name(&self) -> Result<&str, Error> {
        present("node.keyName", "is missing", Some(&self.node.key_name))
    }

    pub(super) fn network_id(&self) -> Result<&str, Error> {
        present("networks.id", "is missing", Some(&self.networks.id))
    }

    pub(super) fn security_group(&self) -> Result<&str, Error> {
        let mut groups = self.security_groups.iter().flatten();
        let name = groups.find(|g| g.purpose == NODES).map(|g| &g.name);
        present("securityGroups", "names none with purpose nodes", name)
    }

    /// Those for IPv4, then those for IPv6. The subnets of pods and services get no machine.
    pub(super) fn subnet_ids(&self) -> Result<Vec<&str>, Error> {
        let first = self.subnets(NODES).next().map(|subnet| &subnet.id);
        present("networks.subnets", "has none with purpose nodes", first)?;
        Ok(self.node_subnets().map(|subnet| &*subnet.id).collect())
    }

    /// `config` is the Shoot's `InfrastructureConfig`.
    pub(super) fn network(&self, config: &Value) -> Network {
        let asked = ["workers", "worker"].map(|key| config["networks"][key].as_str());
        let asked = asked.into_iter().flatten().find(|cidr| !cidr.is_empty());
        let mut network = Network::new(&self.networks.id, asked.map(Into::into));
        for subnet in self.node_subnets() {
            let cidr = Some(&*subnet.cidr).filter(|cidr| !cidr.is_empty());
            let cidr = cidr.or(asked.filter(|_| subnet.purpose == NODES));
            network.add_subnet(&subnet.id, None, cidr.map(Into::into));
        }
        network
    }

    fn node_subnets(&self) -> impl Iterator<Item = &Resource> {
        self.subnets(NODES).chain(self.subnets(NODES_IPV6))
    }

    fn subnets(&self, purpose: &'static str) -> impl Iterator<Item = &Resource> {
        let all = self.networks.subnets.iter().flatten();
        all.filter(move |subnet| subnet.purpose == purpose)
    }
}

fn present<'a>(field: &str, problem: &str, value: Option<&'a String>) -> Result<&'a str, Error> {
    let value = value.map(String::as_str).filter(|text| !text.is_empty());
    value.ok_or_else(|| {
        Error::field(
            format!("spec.infrastructureProviderStatus.{field}"),
            problem,
        )
        .cure("reconcile the Infrastructure")
    })
}

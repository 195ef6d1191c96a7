//! The shoot's nodes, matched to machines.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Fleet, Member, items, text};
use crate::api::{Meta, ObjectMeta};

pub(super) const EXCLUDE_LABEL: &str = "node.kubernetes.io/exclude-from-external-load-balancers";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    metadata: ObjectMeta,
    spec: Value,
    status: NodeStatus,
}

/// Without the list of images, which is most of a node.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct NodeStatus {
    addresses: Value,
    conditions: Value,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NodeState {
    pub(crate) ready: bool,
    pub(crate) cordoned: bool,
    pub(crate) excluded_from_load_balancers: bool,
    pub(crate) address: Option<String>,
    #[serde(skip)]
    pub(super) metadata: ObjectMeta,
}

impl Node {
    /// Shoots often share an address range and so their node names. The provider ID keeps the
    /// kubeconfig of the wrong shoot from matching.
    fn backs(&self, member: &Member) -> bool {
        match (self.spec["providerID"].as_str(), &member.provider_id) {
            (Some(ours), Some(theirs)) if !ours.is_empty() => instance(ours) == instance(theirs),
            _ => member.node.as_deref() == Some(self.metadata.name()),
        }
    }
}

/// MCM's drivers and the clouds' own controllers spell one ID differently, up to its last part:
/// `aws:///eu-west-1/i-0a` and `aws:///eu-west-1a/i-0a`.
fn instance(provider_id: &str) -> String {
    (provider_id.rsplit('/').next().unwrap_or_default()).to_ascii_lowercase()
}

/// The address to reach a machine at from within its network.
pub(super) fn address(addresses: &Value) -> Option<String> {
    ["InternalIP", "InternalDNS", "ExternalIP", "Hostname"]
        .into_iter()
        .find_map(|kind| text(&items(addresses).find(|a| a["type"] == kind)?["address"]))
}

impl Fleet {
    /// Gives each machine the state of its node, and returns the names of the other nodes.
    pub(super) fn match_nodes(&mut self, mut nodes: Vec<Node>) -> Vec<String> {
        let groups = self.pools.iter_mut().flat_map(|pool| &mut pool.groups);
        let grouped = groups.flat_map(|group| &mut group.machines);
        for member in grouped.chain(&mut self.unmatched) {
            let named = |node: &Node| {
                (member.node.as_deref()).is_none_or(|name| name == node.metadata.name())
            };
            let Some(index) = nodes.iter().position(|n| named(n) && n.backs(member)) else {
                continue;
            };
            let node = nodes.remove(index);
            member.node_state = Some(NodeState {
                ready: items(&node.status.conditions)
                    .any(|c| c["type"] == "Ready" && c["status"] == "True"),
                cordoned: node.spec["unschedulable"] == true,
                excluded_from_load_balancers: node.metadata.label(EXCLUDE_LABEL).is_some(),
                address: address(&node.status.addresses),
                metadata: node.metadata,
            });
        }
        let names = nodes.iter().map(|node| node.metadata.name().to_owned());
        names.collect()
    }
}

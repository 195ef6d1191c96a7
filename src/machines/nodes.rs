//! The shoot's nodes, matched to machines, and the pods on them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::json::{items, text};
use crate::api::{Meta, ObjectMeta};

pub(crate) const EXCLUDE_LABEL: &str = "node.kubernetes.io/exclude-from-external-load-balancers";
const MIRROR: &str = "kubernetes.io/config.mirror";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Node {
    metadata: ObjectMeta,
    spec: Value,
    status: NodeStatus,
}

/// The part of a Node's status that we read. It omits the images, which are most of a Node.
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
    pub(crate) metadata: ObjectMeta,
}

impl Node {
    pub(super) fn name(&self) -> &str {
        self.metadata.name()
    }

    /// Whether it is the node of the machine with that node name and provider ID.
    ///
    /// Shoots often share an address range, and so their node names. The provider ID keeps the
    /// kubeconfig of the wrong shoot from matching.
    pub(super) fn is_of(&self, name: Option<&str>, provider_id: Option<&str>) -> bool {
        match (self.spec["providerID"].as_str(), provider_id) {
            _ if name.is_some_and(|name| name != self.name()) => false,
            (Some(ours), Some(theirs)) if !ours.is_empty() => instance(ours) == instance(theirs),
            _ => name.is_some(),
        }
    }
}

impl From<Node> for NodeState {
    fn from(node: Node) -> Self {
        Self {
            ready: is_ready(&node.status.conditions),
            cordoned: node.spec["unschedulable"] == true,
            excluded_from_load_balancers: node.metadata.label(EXCLUDE_LABEL).is_some(),
            address: address(&node.status.addresses),
            metadata: node.metadata.clone(),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Pod {
    #[serde(deserialize_with = "crate::api::metadata")]
    pub(super) metadata: ObjectMeta,
    status: Value,
}

impl Pod {
    /// Whether a drain has to wait for it.
    pub(super) fn is_drained(&self) -> bool {
        self.metadata.owner("DaemonSet").is_none()
            && self.metadata.annotation(MIRROR).is_none()
            && !matches!(self.status["phase"].as_str(), Some("Succeeded" | "Failed"))
    }

    /// Its name with the reason, unless it is ready.
    pub(super) fn why_not_ready(&self) -> Option<String> {
        let containers = ["initContainerStatuses", "containerStatuses"].into_iter();
        let mut containers = containers.flat_map(|list| items(&self.status[list]));
        let reason = containers.find_map(|c| c["state"]["waiting"]["reason"].as_str());
        let reason = reason
            .or(self.status["phase"].as_str())
            .unwrap_or("Unknown");
        let (namespace, name) = (self.metadata.namespace(), self.metadata.name());
        (!is_ready(&self.status["conditions"])).then(|| format!("{namespace}/{name} {reason}"))
    }
}

fn is_ready(conditions: &Value) -> bool {
    items(conditions).any(|c| c["type"] == "Ready" && c["status"] == "True")
}

/// Returns the last part of a provider ID. MCM's drivers and the clouds' controllers differ in the
/// rest: `aws:///eu-west-1/i-0a` and `aws:///eu-west-1a/i-0a`.
pub(crate) fn instance(provider_id: &str) -> String {
    (provider_id.rsplit('/').next().unwrap_or_default()).to_ascii_lowercase()
}

/// The address to reach a machine at from within its network.
pub(crate) fn address(addresses: &Value) -> Option<String> {
    ["InternalIP", "InternalDNS", "ExternalIP", "Hostname"]
        .into_iter()
        .find_map(|kind| text(&items(addresses).find(|a| a["type"] == kind)?["address"]))
}

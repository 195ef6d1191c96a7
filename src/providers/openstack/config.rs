//! A pool's `providerConfig`.
//!
//! Gardener's admission webhook is stricter, but a live Worker may be older than its rules. What
//! the Go controller turns into working machines must pass here, or a take-over would stop the pool.

use serde::Deserialize;
use serde_json::Value;

use crate::api::{Pool, PoolNodeTemplate, nullable};
use crate::delegate::{ConfigFindings, Error, Input, checked_worker_config};

const POLICIES: [&str; 4] = [
    "affinity",
    "anti-affinity",
    "soft-affinity",
    "soft-anti-affinity",
];

/// A pool's `providerConfig`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WorkerConfig {
    pub(super) node_template: Option<PoolNodeTemplate>,
    server_group: Option<ServerGroup>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) machine_labels: Vec<MachineLabel>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) additional_security_groups: Vec<String>,
}

#[derive(Deserialize)]
struct ServerGroup {
    policy: Option<String>,
}

/// An entry of a server's metadata. Its node does not get it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MachineLabel {
    pub(super) name: String,
    #[serde(default)]
    pub(super) value: String,
    pub(super) trigger_rolling_on_update: Option<bool>,
}

impl WorkerConfig {
    pub(super) fn of(input: &Input, pool: &Pool) -> Result<Self, Error> {
        checked_worker_config("openstack", pool, |config: &Self| config.check(input))
    }

    /// The policy of the pool's server group, if it wants one.
    pub(super) fn policy(&self) -> Option<&str> {
        let policy = self.server_group.as_ref()?.policy.as_deref();
        policy.filter(|policy| !policy.is_empty())
    }

    fn check(&self, input: &Input) -> Result<(), Error> {
        // Some vendors add policies to Nova's.
        let offered = input.cluster.cloud_profile().config()["serverGroupPolicies"].as_array();
        let offered = offered.into_iter().flatten().filter_map(Value::as_str);
        let mut policies = POLICIES.to_vec();
        policies.extend(offered.filter(|policy| !POLICIES.contains(policy)));
        let mut found = ConfigFindings::default();
        found.one_of("serverGroup.policy", self.policy(), &policies);
        let labels = self.machine_labels.iter().enumerate();
        let labels = labels.map(|(index, l)| (format!("machineLabels[{index}].name"), &l.name));
        let groups = self.additional_security_groups.iter().enumerate();
        let groups = groups.map(|(at, name)| (format!("additionalSecurityGroups[{at}]"), name));
        for (field, _) in labels.chain(groups).filter(|(_, name)| name.is_empty()) {
            found.add(field, "is empty", "write a name, or remove it");
        }
        found.into_result()
    }
}

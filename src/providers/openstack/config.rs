//! A pool's `providerConfig`.
//!
//! Gardener's admission webhook is stricter, but a live Worker may be older than its rules. What
//! the Go controller turns into working machines must pass here, or a take-over would stop the pool.

use serde::Deserialize;
use serde_json::Value;

use crate::api::{Pool, PoolNodeTemplate};
use crate::delegate::{Error, Input, one_of, worker_config};

const POLICIES: [&str; 4] = [
    "affinity",
    "anti-affinity",
    "soft-affinity",
    "soft-anti-affinity",
];

/// Lists are optional because Go writes an empty one as `null`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WorkerConfig {
    pub(super) node_template: Option<PoolNodeTemplate>,
    server_group: Option<ServerGroup>,
    machine_labels: Option<Vec<MachineLabel>>,
    additional_security_groups: Option<Vec<String>>,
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
        let config: Self = worker_config("openstack", pool)?;
        config.check(input)?;
        Ok(config)
    }

    /// The policy of the pool's server group, if it wants one.
    pub(super) fn policy(&self) -> Option<&str> {
        let policy = self.server_group.as_ref()?.policy.as_deref();
        policy.filter(|policy| !policy.is_empty())
    }

    pub(super) fn machine_labels(&self) -> &[MachineLabel] {
        self.machine_labels.as_deref().unwrap_or_default()
    }

    pub(super) fn security_groups(&self) -> &[String] {
        let names = self.additional_security_groups.as_deref();
        names.unwrap_or_default()
    }

    fn check(&self, input: &Input) -> Result<(), Error> {
        // Some vendors add policies to Nova's.
        let offered = input.cluster.cloud_profile().config()["serverGroupPolicies"].as_array();
        let offered = offered.into_iter().flatten().filter_map(Value::as_str);
        let mut policies = POLICIES.to_vec();
        policies.extend(offered.filter(|policy| !POLICIES.contains(policy)));
        one_of(
            "providerConfig.serverGroup.policy",
            self.policy(),
            &policies,
        )?;

        let unnamed = |field: String| {
            let field = format!("providerConfig.{field}");
            Err(Error::field(field, "is empty; write a name, or remove it"))
        };
        if let Some(index) = self.machine_labels().iter().position(|l| l.name.is_empty()) {
            return unnamed(format!("machineLabels[{index}].name"));
        }
        match self.security_groups().iter().position(String::is_empty) {
            Some(index) => unnamed(format!("additionalSecurityGroups[{index}]")),
            None => Ok(()),
        }
    }
}

//! The server groups that pools ask for and that classes use.

use crate::api::{MachineClass, Pool};
use crate::delegate::Input;
use crate::providers::openstack::config::WorkerConfig;

/// The pools that want a group, each with its policy. A pool with a bad configuration is left
/// out, and the delegate reports it.
pub(super) fn requests(input: &Input) -> Vec<(&Pool, String)> {
    let wish = |pool| Some((pool, WorkerConfig::of(input, pool).ok()?.policy()?.into()));
    input.worker.spec.pools.iter().filter_map(wish).collect()
}

/// The ID of the group that `class` puts its servers into.
pub(super) fn id_in(class: &MachineClass) -> Option<&str> {
    let id = class.provider_spec["spec"]["serverGroupID"].as_str();
    id.filter(|id| !id.is_empty())
}

//! The fields of a pool that have no effect on Azure.

use super::config::WorkerConfig;
use super::infrastructure::InfrastructureStatus;
use crate::api::Pool;
use crate::delegate::{Error, Input, no_effect, unmatched_data_volumes, unread_fields};

/// The fields that have an effect. `encrypted` has none: Azure encrypts every managed disk.
const READ: [&str; 5] = [
    "volume.size",
    "volume.type",
    "dataVolumes.*.size",
    "dataVolumes.*.type",
    "providerConfig",
];

pub(super) fn fields(input: &Input, pool: &Pool) -> Vec<Error> {
    let config = WorkerConfig::of(pool).unwrap_or_default();
    let mut warnings = unread_fields(pool, &READ);
    let names = config.data_volumes.iter().map(|volume| &*volume.name);
    warnings.extend(unmatched_data_volumes(pool, names));
    if config.node_template.is_some() && pool.node_template.is_none() {
        let why = "it only adds to the pool's nodeTemplate, which is not set";
        warnings.push(no_effect("providerConfig.nodeTemplate", why));
    }
    if !pool.zones.is_empty() && InfrastructureStatus::of(input).is_ok_and(|status| !status.zoned) {
        let problem = "have no effect, because the shoot is not zoned";
        warnings.push(Error::field("zones", problem).cure("remove them"));
    }
    warnings
}

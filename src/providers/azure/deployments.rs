//! A pool's MachineDeployments. They are named by zone, so the order of zones moves no machine.
//!
//! | Shoot | Deployment | Class |
//! |---|---|---|
//! | With zones | `ID-POOL-zZONE` | `ID-POOL-HASH-zZONE` |
//! | Without | `ID-POOL` | `ID-POOL-HASH` |

use super::config::WorkerConfig;
use super::hash::{self, Surroundings};
use crate::api::{ErrorCode, Pool};
use crate::delegate::{Deployment, Error, Input, join_all};

const ZONE_LABEL: &str = "topology.disk.csi.azure.com/zone";

pub(super) fn of(input: &Input, pool: &Pool) -> Result<Vec<Deployment>, Error> {
    let (config, around) = (WorkerConfig::of(pool)?, Surroundings::of(input)?);
    let stem = format!("{}-{}", input.technical_id(), pool.name);
    let has_zones = around.is_zoned(pool);
    let nowhere = [String::new()];
    let zones = if has_zones { &pool.zones[..] } else { &nowhere };
    if zones.is_empty() {
        let problem = "is empty, and the shoot is zoned";
        return Err(Error::field("zones", problem)
            .cure("list at least one zone, or remove the pool to delete its machines"));
    }
    if has_zones {
        join_all(zones.iter().map(|zone| number(zone)))?;
    } else if pool.updates_in_place() {
        let problem = "a pool without zones cannot be updated in place";
        let error = Error::field("updateStrategy", problem).cure("write AutoRollingUpdate");
        return Err(error.with_code(ErrorCode::ConfigurationProblem));
    }
    let mut deployments = Vec::new();
    for (index, zone) in zones.iter().enumerate() {
        // A zone with a subnet of its own has a hash of its own.
        let place = around.items(input, pool, has_zones.then_some(zone.as_str()))?;
        let hash = input.pool_hash(pool, hash::extras(input, pool, &config, place)?)?;
        let mut deployment = input.spread(pool, zones, &hash)?.swap_remove(index);
        let mut ending = String::new();
        if has_zones {
            ending = format!("-z{zone}");
            let labels = &mut deployment.node_labels;
            labels.insert(ZONE_LABEL.into(), topology(input, zone));
        }
        deployment.name = format!("{stem}{ending}");
        deployment.class_name = format!("{stem}-{hash}{ending}");
        deployments.push(deployment);
    }
    Ok(deployments)
}

/// Parses a zone as the number that the driver takes.
pub(super) fn number(zone: &str) -> Result<u16, Error> {
    zone.parse().map_err(|_| {
        let problem = format!("{zone:?} is no zone of Azure");
        Error::field("zones", problem).cure("write a number, such as \"1\"")
    })
}

/// A zone as Kubernetes names it, such as `westeurope-1`.
pub(super) fn topology(input: &Input, zone: &str) -> String {
    format!("{}-{zone}", input.worker.spec.region)
}

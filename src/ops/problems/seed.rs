//! The problems of what stands around a Worker: MCM, deployments, storage and the control plane.

use super::worker::has_succeeded;
use super::{Cause, Problem};
use crate::api::status::{self, State};
use crate::api::storage::{self, StorageCluster};
use crate::api::{Meta, WorkerHead, names};
use crate::machines::{ControlPlaneDeployment, Overview};
use crate::ops::join::Join;

pub(in crate::ops) fn mcm_problem(
    overview: &Overview,
    mcm: &ControlPlaneDeployment,
) -> Option<Problem> {
    let last = overview.head.as_ref()?.status.last_operation.as_ref()?;
    // A migration stops it on purpose.
    let needed = overview.zones().any(|zone| zone.target > 0)
        && !matches!(
            last.operation,
            status::Operation::Migrate | status::Operation::Restore
        );
    let message = if mcm.is_held_by_watchdog() {
        "is scaled to 0 by dependency-watchdog, because the nodes cannot reach their API server; \
         mend that, and it is scaled up again"
    } else if mcm.replicas() == 0 {
        "is scaled to 0, so no machine is created or deleted; reconcile the Worker"
    } else if mcm.is_rolling_out() && last.state != State::Processing {
        "has no available pod of its current version; see its pods"
    } else {
        return None;
    };
    needed.then(|| Cause::McmDown.of(format!("Deployment {}", names::MCM), message))
}

pub(in crate::ops) fn zone_problems(overview: &Overview) -> Vec<Problem> {
    let object = |name: &str| format!("MachineDeployment {name}");
    let blocked = overview.zones().filter_map(|zone| {
        Some(Cause::ZoneBlocked.of(object(&zone.name), zone.why_no_new_machine()?))
    });
    let migrated = |head: &WorkerHead| {
        let last = head.status.last_operation.as_ref();
        last.is_some_and(|last| last.operation == status::Operation::Migrate)
    };
    let settled = (overview.head.iter()).filter(|head| has_succeeded(head) && !migrated(head));
    let missing = settled
        .flat_map(|head| &head.status.machine_deployments)
        .filter(|bounds| overview.zones().all(|zone| zone.name != bounds.name))
        .map(|bounds| {
            Cause::ZoneBlocked.of(object(&bounds.name), "is missing; reconcile the Worker")
        });
    let paused = overview
        .zones()
        .filter(|zone| zone.deployment.spec.paused && !zone.record().paused && zone.is_rolling());
    let message = "is paused, so its update waits; to go on, set its spec.paused to false";
    let paused = paused.map(|zone| Cause::ZoneBlocked.of(object(&zone.name), message));
    blocked.chain(missing).chain(paused).collect()
}

pub(in crate::ops) fn storage_problem(cluster: &StorageCluster) -> Option<Problem> {
    let failing = cluster.status.state == Some(storage::State::Error);
    let message = cluster.status.message.as_ref().filter(|_| failing)?;
    let name = cluster.metadata.name();
    Some(Cause::Storage.of(format!("StorageCluster {name}"), message))
}

/// What would keep a node from joining.
pub(in crate::ops) fn join_problems(join: &Join) -> impl Iterator<Item = Problem> {
    let records = join.dns_records.iter().flatten().filter_map(|record| {
        Some(Cause::ControlPlane.of(
            format!("DNS record {}", record.name),
            record.error.as_ref()?,
        ))
    });
    let etcds = join.etcd_clusters.iter().flatten();
    let down = etcds.filter(|etcd| etcd.ready == Some(false) && !etcd.members.is_empty());
    let message = "is not ready, so the API server cannot take new nodes; see its pods";
    records
        .chain(down.map(move |etcd| Cause::ControlPlane.of(format!("Etcd {}", etcd.name), message)))
}

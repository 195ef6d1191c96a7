//! How a detached machine is recorded.
//!
//! It stays in its MachineSet, because Gardener saves only such machines in a migration, counts
//! the nodes against the replicas, and has an autoscaler that stops at a machine of no deployment.
//! Its deployment gets one more replica, and names it in an annotation of the same write.

use super::Snapshot;
use crate::api::machine::MachineDeployment;
use crate::api::{Meta, ObjectMeta, names};

/// The machines for which `deployment` was given one more replica.
pub(crate) fn listed(deployment: &MachineDeployment) -> Vec<&str> {
    let list = deployment.metadata.annotation(names::DETACHED);
    let names = list.unwrap_or_default().split(',');
    names.filter(|name| !name.is_empty()).collect()
}

/// Those of the [`listed`] machines that still run.
pub(crate) fn running<'a>(deployment: &'a MachineDeployment, snapshot: &Snapshot) -> Vec<&'a str> {
    let mut names = listed(deployment);
    names.retain(|name| snapshot.machines.get(*name).is_some_and(|m| !m.deleting));
    names
}

/// Records the list in a deployment's metadata.
pub(crate) fn set_list(metadata: &mut ObjectMeta, machines: &[&str]) {
    let list = (!machines.is_empty()).then(|| machines.join(","));
    metadata.annotate(names::DETACHED, list);
}

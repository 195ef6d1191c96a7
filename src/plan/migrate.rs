//! Prepares the machine objects for being saved, so that nothing is left behind on this seed.
//!
//! Gardenlet saves a Machine only if a MachineSet of a MachineDeployment owns it, or if it has no
//! owner and the label of a deployment that has a set. The VM of any other would be deleted as an
//! orphan on the next seed. Of each object it keeps the labels, the annotations and the spec.

use std::collections::BTreeMap;

use serde_json::json;

use super::change::{Change, Stages};
use crate::api::machine::Machine;
use crate::api::storage::{Spec, StorageCluster, saved_on};
use crate::api::{Kind, Meta, names};
use crate::machines::{Observed, SetState};

#[derive(Debug, thiserror::Error)]
#[error(
    "Machine {0} has no owner, and there is no MachineDeployment to save it with, so its VM would \
     be lost; delete it with `kubectl delete machine`, or create a MachineDeployment for it"
)]
pub(crate) struct Unsavable(String);

/// The writes that have to land before the machines are saved.
pub(crate) fn prepare(
    observed: &Observed,
    storage: &[StorageCluster],
) -> Result<Vec<Change>, Unsavable> {
    let machines = observed.machines.values();
    let unsaved = machines.filter(|m| m.has_vm() && !is_saved(m, observed));
    let labels = unsaved.map(|machine| label_for_saving(machine, observed));
    let mut changes = labels.collect::<Result<Vec<_>, _>>()?;
    let saved = observed.machines.values().filter(|m| is_saved(m, observed));
    changes.extend(saved.filter_map(keep_first_to_go));
    changes.extend(carry_storage(observed, storage));
    Ok(changes)
}

/// Gives a draining machine the lowest priority. It is restored as a running one, so its set has
/// one too many, and MCM might otherwise remove another in its place.
fn keep_first_to_go(machine: &Machine) -> Option<Change> {
    let (metadata, key) = (&machine.metadata, names::MACHINE_PRIORITY);
    let patch = json!({"metadata": {"annotations": {key: names::FIRST_TO_GO}}});
    let reason = "it is being deleted, which is not saved";
    (metadata.is_deleting() && metadata.annotation(key) != Some(names::FIRST_TO_GO))
        .then(|| Change::patch_unchanged(Kind::MACHINE, metadata, patch, reason))
}

fn has_set(deployment: &str, observed: &Observed) -> bool {
    observed.deployments.contains_key(deployment)
        && (observed.snapshot.sets.values()).any(|set| *set.deployment == *deployment)
}

fn is_saved(machine: &Machine, observed: &Observed) -> bool {
    let metadata = &machine.metadata;
    if metadata.owner_references.iter().flatten().next().is_none() {
        let label = metadata.label(names::DEPLOYMENT_LABEL);
        return label.is_some_and(|deployment| has_set(deployment, observed));
    }
    let set = metadata.owner("MachineSet");
    let set = set.and_then(|name| observed.snapshot.sets.get(name));
    set.is_some_and(|set| observed.deployments.contains_key(&*set.deployment))
}

/// Labels an ownerless machine with a deployment, so that it is saved. It loses MCM's hash label,
/// so that no set adopts it and removes another machine for it.
fn label_for_saving(machine: &Machine, observed: &Observed) -> Result<Change, Unsavable> {
    let metadata = &machine.metadata;
    let former = metadata.annotation(names::DETACHED_FROM);
    let deployments = observed.snapshot.deployments.iter().rev();
    let (deployment, _) = deployments
        .filter(|(name, _)| has_set(name, observed))
        .max_by_key(|(name, d)| (former == Some(name), *d.class == machine.spec.class.name))
        .ok_or_else(|| Unsavable(metadata.name().into()))?;
    let patch = json!({"metadata": {
        "labels": {names::DEPLOYMENT_LABEL: deployment, names::TEMPLATE_HASH_LABEL: null},
        "annotations": {names::DETACHED_FROM: former.unwrap_or(deployment)},
        "ownerReferences": null,
    }});
    let reason = "it has no owner, and would not be saved";
    Ok(Change::patch_unchanged(
        Kind::MACHINE,
        metadata,
        patch,
        reason,
    ))
}

/// Writes each StorageCluster onto the MachineSets of its pool.
fn carry_storage(observed: &Observed, storage: &[StorageCluster]) -> Vec<Change> {
    let change = |(name, state): (&String, &SetState)| {
        let pool = &observed.snapshot.deployments.get(&*state.deployment)?.pool;
        let own = storage
            .iter()
            .filter(|c| c.spec.pool == **pool && !c.metadata.is_deleting());
        let specs: BTreeMap<&str, &Spec> = own.map(|c| (c.metadata.name(), &c.spec)).collect();
        let (text, metadata) = (json!(specs).to_string(), &observed.sets.get(name)?.metadata);
        let news = !specs.is_empty() && metadata.annotation(names::SAVED_STORAGE) != Some(&text);
        let patch = json!({"metadata": {"annotations": {names::SAVED_STORAGE: text}}});
        let reason = "its pool's StorageClusters move with it";
        news.then(|| Change::patch_unchanged(Kind::MACHINE_SET, metadata, patch, reason))
    };
    observed.snapshot.sets.iter().filter_map(change).collect()
}

/// Two stages: create the StorageClusters that have moved here and do not `exist`, then take them
/// off their MachineSets. No stage has a write once that is done.
pub(crate) fn unpack_storage(observed: &Observed, exist: &[StorageCluster]) -> Stages {
    let (mut specs, mut unmarked) = (BTreeMap::new(), Vec::new());
    let reason = "the StorageCluster has moved to this seed";
    for set in observed.sets.values() {
        let saved = saved_on(set);
        let patch = json!({"metadata": {"annotations": {names::SAVED_STORAGE: null}}});
        let unmark = || Change::patch_unchanged(Kind::MACHINE_SET, &set.metadata, patch, reason);
        unmarked.extend((!saved.is_empty()).then(unmark));
        specs.extend(saved);
    }
    specs.retain(|name, _| exist.iter().all(|cluster| cluster.metadata.name() != name));
    let create = |(name, spec): (&String, &Spec)| {
        let object = json!({"metadata": {"name": name}, "spec": spec});
        Change::create(Kind::STORAGE_CLUSTER, name, &object, reason)
    };
    vec![specs.iter().map(create).collect(), unmarked]
}

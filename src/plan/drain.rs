//! The writes to single machines that hibernation, waking and deletion need.

use serde_json::json;

use super::change::{Change, Verb};
use crate::api::{Kind, names};
use crate::machines::{MachineState, Snapshot};

/// Labels machines so that MCM skips their drain: pods have nowhere to move when all nodes go.
pub(super) fn skip(snapshot: &Snapshot, goes: impl Fn(&MachineState) -> bool) -> Vec<Change> {
    let unlabelled = |machine: &MachineState| !machine.skips_drain && goes(machine);
    label(snapshot, unlabelled, Some("True"), "all machines go")
}

/// Removes that label from the machines that have outlived a hibernation.
pub(super) fn resume(snapshot: &Snapshot) -> Vec<Change> {
    let survives = |machine: &MachineState| machine.skips_drain && !machine.deleting;
    label(snapshot, survives, None, "the shoot is awake")
}

fn label(
    snapshot: &Snapshot,
    affected: impl Fn(&MachineState) -> bool,
    value: Option<&str>,
    reason: &str,
) -> Vec<Change> {
    // Not guarded by a version: the label is right whatever else has happened to the machine.
    let patch = json!({"metadata": {"labels": {names::FORCE_DELETION_LABEL: value}}});
    let machines = snapshot.machines.iter().filter(|(_, m)| affected(m));
    machines
        .map(|(name, _)| Change::new(Kind::MACHINE, name, Verb::Patch(patch.clone()), reason))
        .collect()
}

/// Deletes the sets and machines that would outlive the deployments.
pub(super) fn delete_strays(snapshot: &Snapshot) -> impl Iterator<Item = Change> {
    let reason = "all machines go, and it has no owner";
    let delete = move |kind, name| Change::new(kind, name, Verb::DELETE, reason);
    let sets = snapshot
        .stray_sets()
        .map(move |name| delete(Kind::MACHINE_SET, name));
    sets.chain(
        snapshot
            .stray_machines()
            .map(move |name| delete(Kind::MACHINE, name)),
    )
}

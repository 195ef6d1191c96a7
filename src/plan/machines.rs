//! The writes to single machines that hibernation and deletion need.

use serde_json::json;

use super::{Action, Change, MachineState, Snapshot};
use crate::api::{Kind, names};

/// Lets MCM skip the drain, which has nowhere to move pods to when all nodes go.
pub(super) fn skip_drain(
    snapshot: &Snapshot,
    affected: impl Fn(&MachineState) -> bool,
) -> Vec<Change> {
    // Not guarded by a version: the label is right whatever else has happened to the machine.
    let patch = json!({"metadata": {"labels": {names::FORCE_DELETION_LABEL: "True"}}});
    let machines = snapshot
        .machines
        .iter()
        .filter(|(_, machine)| !machine.forced && affected(machine));
    machines
        .map(|(name, _)| {
            Change::new(
                Kind::MACHINE,
                name,
                Action::Patch(patch.clone()),
                "all machines go",
            )
        })
        .collect()
}

/// Deletes the sets and machines that would outlive the deployments.
pub(super) fn delete_strays(snapshot: &Snapshot) -> impl Iterator<Item = Change> {
    let delete = |kind, name| {
        Change::new(
            kind,
            name,
            Action::Delete { uid: None },
            "all machines go, and it has no owner",
        )
    };
    let sets = snapshot
        .stray_sets()
        .map(move |name| delete(Kind::MACHINE_SET, name));
    sets.chain(
        snapshot
            .stray_machines()
            .map(move |name| delete(Kind::MACHINE, name)),
    )
}

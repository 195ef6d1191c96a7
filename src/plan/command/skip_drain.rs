//! Deleting machines without a drain.
//!
//! MCM reads the label `force-deletion` only when it begins a drain, and one that waits for a
//! PodDisruptionBudget does not end before the timeout. So the pods of MCM that may be in such a
//! drain are named on the Machine, in the same write as the label, and are then deleted.

use serde_json::json;

use super::replace;
use super::steps::Steps;
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::machines::{MachineView, ZoneView};
use crate::plan::change::Change;
use crate::plan::disruption::DisruptionKind;
use crate::plan::situation::CommandRequest;

pub(super) fn delete(
    steps: &mut Steps,
    request: &CommandRequest,
    machines: &[(Option<&ZoneView>, &MachineView)],
) {
    let pods = request.mcm_pods.iter().filter(|pod| !pod.is_deleting());
    let uids: Vec<&str> = pods.clone().filter_map(|pod| pod.uid.as_deref()).collect();
    let mut draining: Vec<&str> = Vec::new();
    for &(zone, machine) in machines {
        let metadata = &machine.object.metadata;
        let in_drain = machine.drain.is_some();
        // Someone may have set the label by hand, too late for the drain.
        let unnoticed = in_drain && metadata.annotation(names::DRAINED_BY).is_none();
        let to_label = unnoticed || !(machine.state.skips_drain || machine.is_deleting());
        if to_label || !machine.is_deleting() {
            steps.disrupt(DisruptionKind::Deletion, zone, machine);
        }
        if to_label {
            let drained_by = if in_drain { &uids[..] } else { &[] };
            steps.write(label(machine, drained_by));
            draining.extend(drained_by);
        } else if in_drain {
            draining.extend(metadata.listed(names::DRAINED_BY));
        }
        replace::remove(steps, request.overview, zone, machine);
    }
    let drains = |pod: &&ObjectMeta| {
        pod.uid
            .as_deref()
            .is_some_and(|uid| draining.contains(&uid))
    };
    for pod in pods.filter(drains) {
        let text = format!(
            "restart machine-controller-manager, which notices the label only then, by deleting \
             its pod {}",
            pod.name()
        );
        steps.write(Change::delete(Kind::POD, pod, &text));
    }
}

fn label(machine: &MachineView, drained_by: &[&str]) -> Change {
    let patch = json!({"metadata": {
        "labels": {names::FORCE_DELETION_LABEL: "True"},
        "annotations": {names::DRAINED_BY: drained_by.join(",")},
    }});
    let text = format!(
        "label {} to skip its drain, so its pods go whatever their budgets say",
        machine.name
    );
    Change::patch_unchanged(Kind::MACHINE, &machine.object.metadata, patch, text)
}

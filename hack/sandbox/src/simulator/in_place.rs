//! In-place updates: a machine is updated where it stands, then moves to the new MachineSet.
//!
//! Node labels drive it and the Machine's `InPlaceUpdate` condition shows it:
//! `CandidateForUpdate`, then `ReadyForUpdate` once selected, then `UpdateSuccessful`. MCM selects
//! nodes itself if the orchestration is `Auto`; with `Manual` a person sets the label.

use serde_json::{Value, json};

use super::Knobs;
use super::cache::{Kind, Object};
use super::limits::{Limits, Strategy};
use super::neighbours::CRITICAL_COMPONENTS;
use super::pass::{Pass, owned_by};
use super::set::{SCALE_UP_DISABLED, scale};
use super::status::{self, Step};
use crate::Result;
use crate::manifest::Json;

const CANDIDATE: &str = "node.machine.sapcloud.io/candidate-for-update";
const SELECTED: &str = "node.machine.sapcloud.io/selected-for-update";
pub(crate) const UPDATE_RESULT: &str = "node.machine.sapcloud.io/update-result";
const CONDITION: &str = "InPlaceUpdate";

/// The MachineDeployment's part.
pub(super) async fn roll(
    pass: &mut Pass<'_>,
    limits: Limits,
    new: &Object,
    old: &[Object],
) -> Result<()> {
    let mut candidates = Vec::new();
    let mut old_replicas = 0;
    for set in old {
        if set.label(SCALE_UP_DISABLED).is_empty() {
            pass.patch(
                Kind::MachineSet,
                set,
                labels(&json!({SCALE_UP_DISABLED: "true"})),
            )
            .await?;
        }
        let mut machines = pass.owned(Kind::Machine, set);
        machines.retain(|machine| !machine.deleting());
        // Surge has made the rest superfluous. Otherwise a lost machine is replaced in the new set.
        let size = if new.replicas() == limits.replicas {
            0
        } else {
            set.replicas().min(status::len(&machines))
        };
        if size != set.replicas() {
            return scale(pass, set, size).await;
        }
        old_replicas += size;
        for machine in machines {
            let Some(node) = pass.get(Kind::Node, machine.label("node")) else {
                continue;
            };
            if node.label(UPDATE_RESULT) == "successful"
                && machine.condition(CONDITION)["reason"] == "UpdateSuccessful"
            {
                return transfer(pass, &machine, &node, set, new).await;
            }
            if node.label(CANDIDATE).is_empty() {
                pass.patch(Kind::Node, &node, labels(&json!({CANDIDATE: "true"})))
                    .await?;
            }
            candidates.push((machine, node));
        }
    }
    if old_replicas + new.replicas() < limits.replicas {
        return scale(pass, new, limits.replicas - old_replicas).await;
    }
    if limits.strategy == Strategy::AutoInPlace {
        select(pass, limits, new, candidates).await?;
    }
    Ok(())
}

async fn select(
    pass: &mut Pass<'_>,
    limits: Limits,
    new: &Object,
    mut waiting: Vec<(Object, Object)>,
) -> Result<()> {
    let all = status::len(&waiting);
    waiting.retain(|(_, node)| node.label(SELECTED).is_empty());
    let updating = all - status::len(&waiting);
    waiting.retain(|(machine, _)| status::phase(machine) == "Running");
    let spare = status::len(&waiting) + new.counter("availableReplicas") - limits.min_available;
    let needed = limits.replicas - new.replicas() - updating;
    for (_, node) in waiting
        .iter()
        .take(usize::try_from(spare.min(needed)).unwrap_or(0))
    {
        pass.patch(Kind::Node, node, labels(&json!({SELECTED: "true"})))
            .await?;
    }
    Ok(())
}

/// As in MCM, the Machine keeps the name of the class that it was created from, and its node is
/// tainted until its critical components are ready.
async fn transfer(
    pass: &mut Pass<'_>,
    machine: &Value,
    node: &Value,
    old: &Object,
    new: &Object,
) -> Result<()> {
    let mut patch = labels(&new["spec"]["selector"]["matchLabels"]);
    patch["metadata"]["ownerReferences"] = owned_by(Kind::MachineSet, new);
    pass.patch(Kind::Machine, machine, patch).await?;
    scale(pass, new, new.replicas() + 1).await?;
    scale(pass, old, (old.replicas() - 1).max(0)).await?;
    let mut cleared = labels(&json!({CANDIDATE: null, SELECTED: null, UPDATE_RESULT: null}));
    let mut taints = node["spec"]["taints"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    taints.push(json!({"key": CRITICAL_COMPONENTS, "effect": "NoSchedule"}));
    cleared["spec"] = json!({"taints": taints});
    pass.patch(Kind::Node, node, cleared).await.map(drop)
}

/// The part of the machine controller, and of the agent on the node.
pub(super) async fn follow_node(
    pass: &mut Pass<'_>,
    machine: &Object,
    knobs: &Knobs,
) -> Result<()> {
    let node = pass.get(Kind::Node, machine.label("node"));
    let Some(node) = node.filter(|node| !node.label(CANDIDATE).is_empty()) else {
        return Ok(());
    };
    let update = |phase, state, description| Step {
        phase,
        operation: CONDITION,
        state,
        description,
    };
    let (reason, step) = match (node.label(SELECTED), node.label(UPDATE_RESULT)) {
        ("", _) => ("CandidateForUpdate", None),
        (_, "") => (
            "ReadyForUpdate",
            Some(update(
                "InPlaceUpdating",
                "Processing",
                "Machine is being updated in place",
            )),
        ),
        (_, "successful") => (
            "UpdateSuccessful",
            Some(update(
                "Running",
                "Successful",
                "Machine was updated in place",
            )),
        ),
        _ => (
            "UpdateFailed",
            Some(update(
                "InPlaceUpdateFailed",
                "Failed",
                "Machine failed to update in place",
            )),
        ),
    };
    if machine.condition(CONDITION)["reason"] != reason {
        let mut status =
            step.map_or_else(|| machine["status"].clone(), |step| step.status_of(machine));
        status["conditions"] = json!([
            status::condition(machine, "Ready", true, "KubeletReady"),
            status::condition(machine, CONDITION, true, reason),
        ]);
        pass.set_status(Kind::Machine, machine, status).await?;
    } else if reason == "ReadyForUpdate"
        && !knobs.hold_in_place_update
        && pass.has_waited(machine, "update", knobs.boot_delay)
    {
        pass.patch(
            Kind::Node,
            &node,
            labels(&json!({UPDATE_RESULT: "successful"})),
        )
        .await?;
    }
    Ok(())
}

fn labels(labels: &Value) -> Value {
    json!({"metadata": {"labels": labels}})
}

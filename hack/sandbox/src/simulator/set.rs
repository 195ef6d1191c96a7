//! MachineSets: which Machines exist.

use serde_json::{Value, json};

use super::cache::{Kind, Object};
use super::pass::{FINALIZER, Pass, owned_by};
use super::{status, template};
use crate::Result;
use crate::manifest::Json;

pub(super) const SCALE_UP_DISABLED: &str = "node.machine.sapcloud.io/scale-up-disabled";
const PRIORITY: &str = "machinepriority.machine.sapcloud.io";
const DEFAULT_PRIORITY: i64 = 3;

pub(super) async fn sync(pass: &mut Pass<'_>, set: Object) -> Result<()> {
    let set = pass.hold(Kind::MachineSet, &set, FINALIZER).await?;
    let machines = pass.claim(Kind::Machine, Kind::MachineSet, &set).await?;
    if set.deleting() {
        if machines.is_empty() {
            return pass.release(Kind::MachineSet, &set, FINALIZER).await;
        }
        for machine in &machines {
            pass.delete(Kind::Machine, machine).await?;
        }
    } else if pass.knobs.instant && machines.is_empty() {
        return pass
            .set_status(Kind::MachineSet, &set, status::of_instant_set(&set))
            .await
            .map(drop);
    } else {
        manage(pass, &set, machines).await?;
    }
    let status = status::of_set(&set, &pass.owned(Kind::Machine, &set));
    pass.set_status(Kind::MachineSet, &set, status)
        .await
        .map(drop)
}

pub(super) async fn scale(pass: &mut Pass<'_>, set: &Value, replicas: i64) -> Result<()> {
    if set.replicas() != replicas {
        pass.patch(
            Kind::MachineSet,
            set,
            json!({"spec": {"replicas": replicas}}),
        )
        .await?;
    }
    Ok(())
}

async fn manage(pass: &mut Pass<'_>, set: &Value, mut machines: Vec<Object>) -> Result<()> {
    machines.retain(|machine| !machine.deleting());
    machines.sort_by_key(|machine| deletion_rank(machine));
    let mut surplus = status::len(&machines) - set.replicas();
    if set.label(SCALE_UP_DISABLED).is_empty() {
        for _ in surplus..0 {
            pass.create(Kind::Machine, new_machine(set)).await?;
        }
    }
    for machine in &machines {
        if surplus > 0 || status::phase(machine) == "Failed" {
            pass.delete(Kind::Machine, machine).await?;
            surplus -= 1;
        } else if let Some(patch) =
            template::settings_patch(&machine["spec"], &set["spec"]["template"]["spec"])
        {
            pass.patch(Kind::Machine, machine, json!({"spec": patch}))
                .await?;
        }
    }
    Ok(())
}

/// The lowest goes first. The sort is stable, so age decides among equals.
fn deletion_rank(machine: &Value) -> (i64, usize) {
    let phases = [
        "Failed",
        "CrashLoopBackOff",
        "Unknown",
        "Pending",
        "Available",
        "Running",
    ];
    let phase = phases
        .iter()
        .position(|phase| *phase == status::phase(machine));
    (
        machine
            .annotation(PRIORITY)
            .parse()
            .unwrap_or(DEFAULT_PRIORITY),
        phase.unwrap_or(0),
    )
}

fn new_machine(set: &Value) -> Value {
    let template = &set["spec"]["template"];
    let mut annotations = template["metadata"]["annotations"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    annotations
        .entry(PRIORITY)
        .or_insert(DEFAULT_PRIORITY.to_string().into());
    json!({
        "metadata": {
            "generateName": format!("{}-", set.name()),
            "labels": template["metadata"]["labels"],
            "annotations": annotations,
            "ownerReferences": owned_by(Kind::MachineSet, set),
            "finalizers": [FINALIZER],
        },
        "spec": template["spec"],
    })
}

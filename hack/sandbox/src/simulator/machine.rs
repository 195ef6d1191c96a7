//! Machines: the life of each, with the cloud and the kubelet behind it.

use serde_json::{Value, json};

use super::cache::{Kind, NODE_HOME, Object};
use super::pass::{FINALIZER, Pass};
use super::status::{self, Step};
use super::{Knobs, class, in_place};
use crate::Result;
use crate::error::unless;
use crate::manifest::Json;

const POOL: &str = "worker.gardener.cloud/pool";

pub(super) async fn sync(pass: &mut Pass<'_>, machine: Object) -> Result<()> {
    let machine = pass.hold(Kind::Machine, &machine, FINALIZER).await?;
    let knobs = match &pass.knobs.only_pool {
        Some(pool) if *pool != pool_of(pass, &machine) => Knobs::default(),
        _ => pass.knobs.clone(),
    };
    if machine.deleting() && !machine.has_finalizer(FINALIZER) {
        return Ok(());
    }
    if machine.deleting() && status::phase(&machine) != "Terminating" {
        return report(
            pass,
            &machine,
            terminating("Processing", "Deleting machine from cloud provider"),
        )
        .await;
    }
    if let Some(obstacle) = class::obstacle(pass, &machine) {
        pass.remark(format!(
            "Machine {} waited because {obstacle}",
            machine.name()
        ));
        return Ok(());
    }
    match status::phase(&machine) {
        _ if machine.deleting() => terminate(pass, &machine, &knobs).await,
        "" | "CrashLoopBackOff" => launch(pass, machine, &knobs).await,
        "Pending" => join(pass, &machine, &knobs).await,
        _ if pass.has_lost_node(machine.label("node")) => {
            pass.delete(Kind::Machine, &machine).await
        }
        "Running" if has_bad_image(pass, &machine, &knobs) => {
            if !pass.has_waited(&machine, "health", knobs.boot_delay) {
                return Ok(());
            }
            report(pass, &machine, health("Unknown", "Processing", UNHEALTHY)).await
        }
        "Unknown" if is_sick(&machine) && !has_bad_image(pass, &machine, &knobs) => {
            let step = health("Running", "Successful", "Machine is healthy again");
            report(pass, &machine, step).await
        }
        _ => in_place::follow_node(pass, &machine, &knobs).await,
    }
}

const UNHEALTHY: &str = "Machine is unhealthy - changing MachinePhase to Unknown";

fn has_bad_image(pass: &Pass<'_>, machine: &Value, knobs: &Knobs) -> bool {
    knobs.bad_image.as_ref().is_some_and(|image| {
        let class = pass.get(Kind::MachineClass, machine["spec"]["class"]["name"].text());
        class.is_some_and(|class| class["providerSpec"].to_string().contains(image))
    })
}

/// Whether the simulator has made it unhealthy, and not a test.
fn is_sick(machine: &Value) -> bool {
    machine["status"]["lastOperation"]["description"] == UNHEALTHY
}

fn health<'a>(phase: &'a str, state: &'a str, description: &'a str) -> Step<'a> {
    Step {
        phase,
        operation: "HealthCheck",
        state,
        description,
    }
}

fn pool_of(pass: &Pass<'_>, machine: &Value) -> String {
    let deployment = pass
        .get(Kind::MachineDeployment, machine.label("name"))
        .unwrap_or_default();
    match machine["spec"]["nodeTemplate"].label(POOL) {
        "" => deployment.label(POOL).to_owned(),
        pool => pool.to_owned(),
    }
}

async fn launch(pass: &mut Pass<'_>, mut machine: Object, knobs: &Knobs) -> Result<()> {
    let creating = |phase, state, description| Step {
        phase,
        operation: "Create",
        state,
        description,
    };
    // A restored Machine has its VM already.
    if machine["spec"]["providerID"].text().is_empty() || machine.label("node").is_empty() {
        if let Some(message) = &knobs.fail_creation {
            let description = cloud_error(message);
            return report(
                pass,
                &machine,
                creating("CrashLoopBackOff", "Failed", &description),
            )
            .await;
        }
        let provider_id = machine["spec"]["providerID"].as_str();
        let provider_id =
            provider_id.map_or_else(|| format!("sandbox:///{}", machine.name()), str::to_owned);
        let patch = json!({"metadata": {"labels": {"node": machine.name()}}, "spec": {"providerID": provider_id}});
        machine = pass.patch(Kind::Machine, &machine, patch).await?;
    }
    if knobs.hold_pending || !knobs.boot_delay.is_zero() {
        return report(
            pass,
            &machine,
            creating(
                "Pending",
                "Processing",
                "Creating machine on cloud provider",
            ),
        )
        .await;
    }
    join(pass, &machine, knobs).await
}

async fn join(pass: &mut Pass<'_>, machine: &Object, knobs: &Knobs) -> Result<()> {
    if knobs.hold_pending || !pass.has_waited(machine, "boot", knobs.boot_delay) {
        return Ok(());
    }
    let ready = json!([status::condition(machine, "Ready", true, "KubeletReady")]);
    let node = new_node(pass.namespace(), machine, &ready);
    unless(409, pass.create(Kind::Node, node).await)?;
    let description = format!("Machine {} successfully joined the cluster", machine.name());
    let step = Step {
        phase: "Running",
        operation: "Create",
        state: "Successful",
        description: &description,
    };
    let mut status = step.status_of(machine);
    status["conditions"] = ready;
    pass.set_status(Kind::Machine, machine, status)
        .await
        .map(drop)
}

async fn terminate(pass: &mut Pass<'_>, machine: &Object, knobs: &Knobs) -> Result<()> {
    let last = &machine["status"]["lastOperation"];
    let drained = machine.label("force-deletion") == "True"
        || last["state"] == "Failed"
        || last["description"] == DRAINED
        || (!knobs.hold_draining && pass.has_waited(machine, "drain", knobs.drain_delay));
    if !drained {
        return report(
            pass,
            machine,
            terminating("Processing", "Initiate node drain"),
        )
        .await;
    }
    if let Some(message) = &knobs.fail_deletion {
        return report(pass, machine, terminating("Failed", &cloud_error(message))).await;
    }
    if knobs.hold_deletion {
        return report(pass, machine, terminating("Processing", DRAINED)).await;
    }
    if let Some(node) = pass.get(Kind::Node, machine.label("node")) {
        pass.delete(Kind::Node, &node).await?;
    }
    pass.release(Kind::Machine, machine, FINALIZER).await
}

const DRAINED: &str = "Drain successful. Initiate VM deletion";

fn terminating<'a>(state: &'a str, description: &'a str) -> Step<'a> {
    Step {
        phase: "Terminating",
        operation: "Delete",
        state,
        description,
    }
}

fn cloud_error(message: &str) -> String {
    format!("Cloud provider message - machine codes error: code = [Internal] message = [{message}]")
}

async fn report(pass: &mut Pass<'_>, machine: &Object, step: Step<'_>) -> Result<()> {
    pass.set_status(Kind::Machine, machine, step.status_of(machine))
        .await
        .map(drop)
}

fn new_node(namespace: &str, machine: &Value, conditions: &Value) -> Value {
    let template = &machine["spec"]["nodeTemplate"];
    let mut labels = template["metadata"]["labels"].clone();
    labels[NODE_HOME] = namespace.into();
    labels["node.gardener.cloud/machine-name"] = machine.name().into();
    json!({
        "metadata": {
            "name": machine.label("node"),
            "labels": labels,
            "annotations": template["metadata"]["annotations"],
        },
        "spec": {"providerID": machine["spec"]["providerID"], "taints": template["spec"]["taints"]},
        "status": {"conditions": conditions},
    })
}

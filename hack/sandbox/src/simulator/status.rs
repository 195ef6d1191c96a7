//! The status of Machines, MachineSets and MachineDeployments, as MCM computes it.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::cache::Object;
use super::limits::Limits;
use super::template::{identity, without_zeros};
use crate::manifest::Json;

/// What a Machine is doing.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub phase: &'a str,
    pub operation: &'a str,
    pub state: &'a str,
    pub description: &'a str,
}

impl Step<'_> {
    /// The Machine's status in this step; its present one, times included, if it is there already.
    pub(super) fn status_of(self, machine: &Value) -> Value {
        let mut status = machine["status"].clone();
        if phase(machine) != self.phase
            || status["lastOperation"]["description"] != self.description
        {
            status["currentStatus"] = json!({"phase": self.phase, "lastUpdateTime": now()});
            status["lastOperation"] = without_zeros(json!({
                "type": self.operation,
                "state": self.state,
                "description": self.description,
                "errorCode": (self.state == "Failed").then_some("Internal"),
                "lastUpdateTime": now(),
            }));
        }
        status
    }
}

pub(super) fn phase(machine: &Value) -> &str {
    machine["status"]["currentStatus"]["phase"].text()
}

/// MCM counts a running machine as available at once, whatever `minReadySeconds` says.
pub(super) fn of_set(set: &Value, machines: &[Object]) -> Value {
    let running: Vec<_> = machines
        .iter()
        .filter(|machine| !machine.deleting() && phase(machine) == "Running")
        .collect();
    let failed = machines
        .iter()
        .filter(|machine| machine["status"]["lastOperation"]["state"] == "Failed");
    let summary = |machine: &Object| {
        without_zeros(json!({
            "name": machine.name(),
            "providerID": machine["spec"]["providerID"],
            "lastOperation": machine["status"]["lastOperation"],
            "ownerRef": set.name(),
        }))
    };
    set_counters(
        set,
        len(machines),
        len(&running),
        &failed.map(summary).collect::<Vec<_>>(),
    )
}

pub(super) fn of_instant_set(set: &Value) -> Value {
    set_counters(set, set.replicas(), set.replicas(), &[])
}

fn set_counters(set: &Value, all: i64, running: i64, failed: &[Value]) -> Value {
    without_zeros(json!({
        "observedGeneration": set["metadata"]["generation"],
        "replicas": all,
        "fullyLabeledReplicas": all,
        "readyReplicas": running,
        "availableReplicas": running,
        "failedMachines": failed,
    }))
}

pub(super) fn of_deployment(deployment: &Value, limits: Limits, sets: &[Object]) -> Value {
    let total = |field| sets.iter().map(|set| set.counter(field)).sum::<i64>();
    let wanted = identity(&deployment["spec"]["template"]);
    let new = sets
        .iter()
        .find(|set| identity(&set["spec"]["template"]) == wanted);
    let available = total("availableReplicas");
    let asked: i64 = sets.iter().map(|set| set.replicas()).sum();
    let failed: Vec<_> = sets
        .iter()
        .flat_map(|set| set["status"]["failedMachines"].items())
        .collect();
    let mut status = without_zeros(json!({
        "observedGeneration": deployment["metadata"]["generation"],
        "replicas": total("replicas"),
        "updatedReplicas": new.map(|set| set.counter("replicas")),
        "readyReplicas": total("readyReplicas"),
        "availableReplicas": available,
        "unavailableReplicas": (asked - available).max(0),
        "failedMachines": failed,
    }));
    let enough = available >= limits.min_available;
    let availability = if enough {
        "MinimumReplicasAvailable"
    } else {
        "MinimumReplicasUnavailable"
    };
    let progress = if all_updated(&status, limits) {
        "NewMachineSetAvailable"
    } else {
        "MachineSetUpdated"
    };
    let progress = if deployment["spec"]["paused"] == true {
        with_update_time(stated(
            deployment,
            "Progressing",
            "Unknown",
            "DeploymentPaused",
        ))
    } else {
        deployment_condition(deployment, "Progressing", true, progress)
    };
    let availability = deployment_condition(deployment, "Available", enough, availability);
    status["conditions"] = json!([availability, progress]);
    status
}

pub(super) fn is_complete(deployment: &Value, limits: Limits) -> bool {
    deployment.counter("observedGeneration") == deployment["metadata"]["generation"].count()
        && all_updated(&deployment["status"], limits)
}

fn all_updated(status: &Value, limits: Limits) -> bool {
    ["replicas", "updatedReplicas", "availableReplicas"]
        .iter()
        .all(|field| status[field].count() == limits.replicas)
}

pub(super) fn condition(object: &Value, kind: &str, holds: bool, reason: &str) -> Value {
    stated(object, kind, if holds { "True" } else { "False" }, reason)
}

/// The object's own condition if that already says this, so that it causes no write.
fn stated(object: &Value, kind: &str, status: &str, reason: &str) -> Value {
    let known = object.condition(kind);
    if known["status"] == status && known["reason"] == reason {
        return known.clone();
    }
    json!({"type": kind, "status": status, "reason": reason, "message": reason, "lastTransitionTime": now()})
}

/// As [`condition`], for the kinds whose conditions also have a `lastUpdateTime`.
pub(super) fn deployment_condition(object: &Value, kind: &str, holds: bool, reason: &str) -> Value {
    with_update_time(condition(object, kind, holds, reason))
}

fn with_update_time(mut condition: Value) -> Value {
    condition["lastUpdateTime"] = condition["lastTransitionTime"].clone();
    condition
}

pub(super) fn len<T>(items: &[T]) -> i64 {
    i64::try_from(items.len()).unwrap_or(i64::MAX)
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

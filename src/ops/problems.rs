//! Why a Worker is stuck.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::join::Join;
use crate::api::status::{self, State};
use crate::api::storage::{self, StorageCluster};
use crate::api::{Meta, WorkerHead, names};
use crate::machines::{ControlPlaneDeployment, Overview};
use crate::plan::rollout::Held;
use crate::text::{counted, listed};

/// After this long a request counts as unanswered. A running controller accepts it at once.
const UNANSWERED: SignedDuration = SignedDuration::from_mins(2);
/// After this long a join counts as slow. It is half the time that MCM allows.
const SLOW_JOIN: SignedDuration = SignedDuration::from_mins(10);
const SLOW_DRAIN: SignedDuration = SignedDuration::from_mins(30);

#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Problem {
    pub(crate) object: String,
    pub(crate) message: String,
}

pub(super) fn problem(object: impl Into<String>, message: impl Into<String>) -> Problem {
    Problem {
        object: object.into(),
        message: message.into(),
    }
}

pub(super) fn request(head: &WorkerHead) -> Option<&str> {
    head.metadata.annotation(names::OPERATION)
}

/// What holds the Worker, as its controller has last said.
pub(super) fn held(overview: &Overview) -> Option<Held> {
    Held::of(&overview.head.as_ref()?.metadata)
}

pub(super) fn has_succeeded(head: &WorkerHead) -> bool {
    let last = head.status.last_operation.as_ref();
    last.is_some_and(|last| last.state == State::Succeeded)
        && request(head).is_none()
        && !head.metadata.is_deleting()
}

pub(super) fn worker_problems(
    overview: &Overview,
    shoot_failed: bool,
    now: Timestamp,
) -> Vec<Problem> {
    let Some(head) = &overview.head else {
        let message = "is missing, and machines are left; restore it, or see `machines delete`";
        return vec![problem("Worker", message)];
    };
    let (metadata, status) = (&head.metadata, &head.status);
    let mut messages = Vec::new();
    if !overview.other_workers.is_empty() {
        let others = listed(&overview.other_workers, 3, ", ");
        messages.push(format!(
            "it shares its namespace with another Worker ({others}), and each would delete the \
             other's machines; keep one"
        ));
    }
    messages.extend((overview.decode_error.iter()).map(|e| format!("{e}; correct that field")));
    match (&status.last_error, &status.last_operation) {
        _ if !shoot_failed && held(overview).is_some_and(|held| !held.failing) => {}
        (Some(error), _) if error.codes.is_empty() => messages.push(error.description.clone()),
        (Some(error), _) => {
            let codes = error.codes.join(", ");
            messages.push(format!("{} ({codes})", error.description));
        }
        (None, Some(last)) if matches!(last.state, State::Error | State::Failed) => {
            messages.push(last.description.clone());
        }
        _ => {}
    }
    let asked_at = (metadata.annotation(names::TIMESTAMP))
        .and_then(|time| time.parse().ok())
        .or(metadata.creation_timestamp.as_ref().map(|time| time.0))
        // Without a timestamp, only a Worker's first request can be dated.
        .filter(|_| {
            metadata.annotation(names::TIMESTAMP).is_some() || status.last_operation.is_none()
        });
    let overdue = asked_at.is_some_and(|time| now.duration_since(time) > UNANSWERED);
    let provider = &head.spec.provider_type;
    match request(head) {
        // gardenlet replaces this one itself.
        Some("wait-for-state") => {}
        Some(_) if shoot_failed => messages.push(
            "its Shoot has failed, so requests are ignored; annotate the Shoot with \
             gardener.cloud/operation=retry"
                .into(),
        ),
        Some(operation) if overdue => messages.push(format!(
            "no controller has accepted the request to {operation}; check that one runs for type \
             {provider}, and with `check` that no Go controller is in its way"
        )),
        None if has_succeeded(head) && status.observed_generation != metadata.generation => {
            messages.push(format!(
                "its spec has changed, but nothing has asked for a reconcile; annotate it with \
                 {}=reconcile",
                names::OPERATION
            ));
        }
        _ => {}
    }
    let problems = messages.into_iter().map(|text| problem("Worker", text));
    problems.collect()
}

pub(super) fn mcm_problem(overview: &Overview, mcm: &ControlPlaneDeployment) -> Option<Problem> {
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
    needed.then(|| problem(format!("Deployment {}", names::MCM), message))
}

pub(super) fn zone_problems(overview: &Overview) -> Vec<Problem> {
    let object = |name: &str| format!("MachineDeployment {name}");
    let blocked = overview
        .zones()
        .filter_map(|zone| Some(problem(object(&zone.name), zone.why_no_new_machine()?)));
    let migrated = |head: &WorkerHead| {
        let last = head.status.last_operation.as_ref();
        last.is_some_and(|last| last.operation == status::Operation::Migrate)
    };
    let settled = (overview.head.iter()).filter(|head| has_succeeded(head) && !migrated(head));
    let missing = settled
        .flat_map(|head| &head.status.machine_deployments)
        .filter(|bounds| overview.zones().all(|zone| zone.name != bounds.name))
        .map(|bounds| problem(object(&bounds.name), "is missing; reconcile the Worker"));
    let paused = overview
        .zones()
        .filter(|zone| zone.deployment.spec.paused && !zone.record().paused && zone.is_rolling());
    let message = "is paused, so its update waits; to go on, set its spec.paused to false";
    let paused = paused.map(|zone| problem(object(&zone.name), message));
    blocked.chain(missing).chain(paused).collect()
}

pub(super) fn storage_problem(cluster: &StorageCluster) -> Option<Problem> {
    let failing = cluster.status.state == Some(storage::State::Error);
    let message = cluster.status.message.as_ref().filter(|_| failing)?;
    let name = cluster.metadata.name();
    Some(problem(format!("StorageCluster {name}"), message))
}

/// What would keep a node from joining.
pub(super) fn join_problems(join: &Join) -> impl Iterator<Item = Problem> {
    let records = join.dns_records.iter().flatten().filter_map(|record| {
        Some(problem(
            format!("DNS record {}", record.name),
            record.error.as_ref()?,
        ))
    });
    let etcds = join.etcd_clusters.iter().flatten();
    let down = etcds.filter(|etcd| etcd.ready == Some(false) && !etcd.members.is_empty());
    let message = "is not ready, so the API server cannot take new nodes; see its pods";
    records.chain(down.map(move |etcd| problem(format!("Etcd {}", etcd.name), message)))
}

/// The machines' problems, each once with all machines that have it.
pub(super) fn machine_problems(overview: &Overview, now: Timestamp) -> Vec<Problem> {
    let older = |time: Option<Timestamp>, age| time.is_some_and(|t| now.duration_since(t) > age);
    let mut machines_by_message: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (_, machine) in overview.machines() {
        let said = machine
            .message
            .as_ref()
            .map(|text| text.replace(&machine.name, "<machine>"));
        let said = said.as_deref().unwrap_or("no reason is given");
        let deleted = machine.object.metadata.deletion_timestamp.as_ref();
        let step = machine.state.step.as_ref();
        let own_timeout = step.and_then(|step| step.timeout?.try_into().ok());
        let slow_join = own_timeout.unwrap_or(SLOW_JOIN);
        let slow_drain = own_timeout.unwrap_or(SLOW_DRAIN);
        let slow = older(machine.created, slow_join);
        let message = match machine.phase.as_str() {
            phase if machine.failing => format!("{phase}: {said}"),
            _ if machine.state.is_unowned() && !machine.is_deleting() => {
                "no MachineSet owns it, so Gardener counts its node as one too many and the \
                 autoscaler may stop; remove it with `machines delete`"
                    .into()
            }
            "Pending" if slow => format!(
                "the VM exists, but no node has joined in {slow_join:#}; check what nodes need to \
                 join, and the VM's console"
            ),
            "Creating" if slow => format!(
                "no VM after {slow_join:#}; see the log of machine-controller-manager's provider"
            ),
            _ if older(deleted.map(|time| time.0), slow_drain) => format!(
                "still there {slow_drain:#} after its deletion; look for a PodDisruptionBudget \
                 that blocks the drain: {said}"
            ),
            _ => continue,
        };
        let machines = machines_by_message.entry(message).or_default();
        machines.push(&machine.name);
    }
    let problems = machines_by_message.into_iter();
    let problems = problems.map(|(message, machines)| {
        if let [one] = machines[..] {
            return problem(format!("Machine {one}"), message.replace("<machine>", one));
        }
        let count = counted(machines.len(), "Machine");
        problem(format!("{count} ({})", listed(&machines, 1, " ")), message)
    });
    problems.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::machines::Objects;

    fn at(minutes: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minutes)
    }

    #[test]
    fn slowness_becomes_a_problem_only_with_time() {
        let machine = |name: &str, phase: &str| {
            let metadata =
                json!({"name": name, "labels": {"name": "zone"}, "creationTimestamp": at(0)});
            json!({"metadata": metadata, "status": {"currentStatus": {"phase": phase}}})
        };
        let mut draining = machine("d", "Terminating");
        draining["metadata"]["deletionTimestamp"] = json!(at(0));
        let machines = [
            machine("a", "Pending"),
            machine("b", "Pending"),
            machine("c", "Running"),
            draining,
        ];
        let annotations = json!({names::OPERATION: "reconcile", names::TIMESTAMP: at(0)});
        let objects = Objects {
            workers: vec![json!({
                "metadata": {"annotations": annotations},
                "spec": {"type": "t", "region": "r", "secretRef": {}, "pools": []},
            })],
            machines: serde_json::from_value(json!(machines)).unwrap(),
            ..Objects::default()
        };
        let overview = Overview::new("n".into(), objects);
        for (minutes, expected) in [
            (1, &[][..]),
            (3, &["Worker"]),
            (11, &["Worker", "2 Machines (a and 1 more)"]),
            (31, &["Worker", "Machine d", "2 Machines (a and 1 more)"]),
        ] {
            let mut problems = worker_problems(&overview, false, at(minutes));
            problems.extend(machine_problems(&overview, at(minutes)));
            let objects: Vec<&str> = problems.iter().map(|p| p.object.as_str()).collect();
            assert_eq!(objects, expected, "after {minutes} minutes");
        }
    }
}

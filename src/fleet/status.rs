//! How each Worker is doing, and why it is stuck.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::join::{Join, Source, unreadable};
use super::{Error, Fleet, Member, PARALLEL, Pool, counted, read};
use crate::api::status::{self, State};
use crate::api::storage::{self, StorageCluster};
use crate::api::{Kind, Meta, Shoot, WorkerHead, names};
use crate::delegate::Registry;
use crate::plan::{ControlPlaneDeployment, listed};
use crate::seed::Seed;

/// A running controller accepts a request at once.
const UNANSWERED: SignedDuration = SignedDuration::from_mins(2);
/// Half the time that MCM gives a node to join.
const SLOW_JOIN: SignedDuration = SignedDuration::from_mins(10);
const SLOW_DRAIN: SignedDuration = SignedDuration::from_mins(30);

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum Health {
    Failing,
    Progressing,
    Ready,
    Hibernated,
}

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub(crate) namespace: String,
    /// `None` where machines have outlived their Worker.
    pub(crate) name: Option<String>,
    #[serde(rename = "type")]
    pub(crate) provider_type: Option<String>,
    pub(crate) region: Option<String>,
    pub(crate) health: Health,
    pub(crate) operation: Option<Operation>,
    /// A request that no controller has accepted yet.
    pub(crate) requested: Option<String>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) pools: Vec<Pool>,
    pub(crate) unmatched: Vec<Member>,
    pub(crate) join: Option<Join>,
    /// Why the machines' volumes cannot be told.
    #[serde(rename = "volumesUnknown")]
    pub(crate) volumes_unknown: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Operation {
    #[serde(rename = "type")]
    pub(crate) type_: status::Operation,
    pub(crate) state: State,
    pub(crate) progress: i32,
    pub(crate) description: String,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Problem {
    pub(crate) object: String,
    pub(crate) message: String,
}

fn problem(object: impl Into<String>, message: impl Into<String>) -> Problem {
    Problem {
        object: object.into(),
        message: message.into(),
    }
}

impl Health {
    pub(crate) fn is_settled(self) -> bool {
        matches!(self, Self::Ready | Self::Hibernated)
    }
}

/// The Workers of one namespace or of all, the worst first.
///
/// What nodes need to join takes a dozen requests a shoot. Without `every_join` it is read only for
/// those that are not settled.
pub(crate) async fn reports(
    seed: &Seed,
    registry: &Registry,
    namespace: Option<&str>,
    every_join: bool,
) -> Result<Vec<Report>, Error> {
    let fleets = read::fleets(seed, namespace).await?;
    let reports = stream::iter(fleets).map(|fleet| report(seed, registry, fleet, every_join));
    let mut reports: Vec<Report> = reports.buffered(PARALLEL).collect().await;
    reports.sort_by_key(|report| report.health);
    Ok(reports)
}

async fn report(seed: &Seed, registry: &Registry, fleet: Fleet, every_join: bool) -> Report {
    let namespace = &fleet.namespace;
    let (cluster, mcm) = tokio::join!(
        seed.get::<Value>(const { &Kind::CLUSTER }, "", namespace),
        seed.get::<ControlPlaneDeployment>(const { &Kind::DEPLOYMENT }, namespace, names::MCM),
    );
    let mut problems = Vec::new();
    if matches!(cluster, Ok(None)) && fleet.head.is_some() {
        let message = "is missing, and the Worker waits for it; gardenlet creates it";
        problems.push(problem(format!("Cluster {namespace}"), message));
    }
    let cluster: Source<Value> = cluster
        .map_err(|error| unreadable(&Kind::CLUSTER, &error))
        .and_then(|cluster| cluster.ok_or_else(|| "there is no Cluster".into()));
    let shoot = cluster
        .as_ref()
        .map_or(&Value::Null, |cluster| &cluster["spec"]["shoot"]);
    let shoot = Shoot::deserialize(shoot).unwrap_or_default();
    let hibernating = shoot.hibernation_enabled();

    let now = Timestamp::now();
    problems.extend(worker_problems(&fleet, shoot.has_failed(), now));
    problems.extend(mcm.ok().flatten().and_then(|mcm| mcm_problem(&fleet, &mcm)));
    problems.extend(group_problems(&fleet));
    problems.extend(machine_problems(&fleet, now));
    problems.extend(fleet.storage.iter().filter_map(storage_problem));
    let settled = health(&fleet, &problems, hibernating).is_settled();
    let join = if every_join || !settled {
        Some(Join::read(seed, registry, namespace, fleet.worker.as_ref(), &cluster).await)
    } else {
        None
    };
    if !settled && !hibernating {
        problems.extend(join.iter().flat_map(join_problems));
    }

    let head = fleet.head.as_ref();
    let last = head.and_then(|head| head.status.last_operation.clone());
    Report {
        health: health(&fleet, &problems, hibernating),
        name: head.map(|head| head.metadata.name().into()),
        provider_type: head.map(|head| head.spec.provider_type.clone()),
        region: fleet.worker.map(|worker| worker.spec.region),
        operation: last.map(|last| Operation {
            type_: last.operation,
            state: last.state,
            progress: last.progress,
            description: last.description,
        }),
        requested: head.and_then(request).map(Into::into),
        problems,
        namespace: fleet.namespace,
        pools: fleet.pools,
        unmatched: fleet.unmatched,
        join,
        volumes_unknown: fleet.storage_error,
    }
}

fn request(head: &WorkerHead) -> Option<&str> {
    head.metadata.annotation(names::OPERATION)
}

fn has_succeeded(head: &WorkerHead) -> bool {
    let last = head.status.last_operation.as_ref();
    last.is_some_and(|last| last.state == State::Succeeded)
        && request(head).is_none()
        && !head.metadata.is_deleting()
}

fn health(fleet: &Fleet, problems: &[Problem], hibernating: bool) -> Health {
    // In a manual pool, old machines may stay until the shoot's owner selects them.
    let moving = fleet.groups().any(|group| {
        let strategy = &group.deployment.spec.strategy;
        group.ready != group.target || (group.is_rolling() && !strategy.manual())
    });
    let leaving = fleet.machines().any(|(_, machine)| machine.is_deleting());
    if !problems.is_empty() {
        Health::Failing
    } else if moving || leaving || !fleet.head.as_ref().is_some_and(has_succeeded) {
        Health::Progressing
    } else if hibernating && fleet.machines().next().is_none() {
        Health::Hibernated
    } else {
        Health::Ready
    }
}

fn worker_problems(fleet: &Fleet, shoot_failed: bool, now: Timestamp) -> Vec<Problem> {
    let Some(head) = &fleet.head else {
        let message = "is missing, and machines are left; restore it, or see `machines delete`";
        return vec![problem("Worker", message)];
    };
    let (metadata, status) = (&head.metadata, &head.status);
    let mut messages = fleet.flaws.clone();
    match (&status.last_error, &status.last_operation) {
        (Some(error), _) if error.codes.is_empty() => messages.push(error.description.clone()),
        (Some(error), _) => {
            messages.push(format!(
                "{} ({})",
                error.description,
                error.codes.join(", ")
            ));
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
             {provider}"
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

fn mcm_problem(fleet: &Fleet, mcm: &ControlPlaneDeployment) -> Option<Problem> {
    let last = fleet.head.as_ref()?.status.last_operation.as_ref()?;
    // A migration stops it on purpose.
    let needed = fleet.groups().any(|group| group.target > 0)
        && !matches!(
            last.operation,
            status::Operation::Migrate | status::Operation::Restore
        );
    let message = if mcm.replicas() == 0 {
        "is scaled to 0, so no machine is created or deleted; reconcile the Worker, and see \
         whether dependency-watchdog holds it down"
    } else if mcm.is_rolling_out() && last.state != State::Processing {
        "has no available pod of its current version; see its pods"
    } else {
        return None;
    };
    needed.then(|| problem(format!("Deployment {}", names::MCM), message))
}

fn group_problems(fleet: &Fleet) -> Vec<Problem> {
    let object = |name: &str| format!("MachineDeployment {name}");
    let blocked = fleet
        .groups()
        .filter_map(|group| Some(problem(object(&group.name), group.blockage()?)));
    let migrated = |head: &WorkerHead| {
        let last = head.status.last_operation.as_ref();
        last.is_some_and(|last| last.operation == status::Operation::Migrate)
    };
    let settled = (fleet.head.iter()).filter(|head| has_succeeded(head) && !migrated(head));
    let missing = settled
        .flat_map(|head| &head.status.machine_deployments)
        .filter(|bounds| fleet.groups().all(|group| group.name != bounds.name))
        .map(|bounds| problem(object(&bounds.name), "is missing; reconcile the Worker"));
    blocked.chain(missing).collect()
}

fn storage_problem(cluster: &StorageCluster) -> Option<Problem> {
    let failing = cluster.status.state == Some(storage::State::Error);
    let message = cluster.status.message.as_ref().filter(|_| failing)?;
    let name = cluster.metadata.name();
    Some(problem(format!("StorageCluster {name}"), message))
}

/// What would keep a node from joining.
fn join_problems(join: &Join) -> impl Iterator<Item = Problem> {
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

/// One problem for all machines that have the same.
fn machine_problems(fleet: &Fleet, now: Timestamp) -> Vec<Problem> {
    let older = |time: Option<Timestamp>, age| time.is_some_and(|t| now.duration_since(t) > age);
    let mut machines_by_message: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (_, member) in fleet.machines() {
        let said = member
            .message
            .as_ref()
            .map(|text| text.replace(&member.name, "<machine>"));
        let said = said.as_deref().unwrap_or("no reason is given");
        let deleted = member.machine.metadata.deletion_timestamp.as_ref();
        let slow = older(member.created, SLOW_JOIN);
        let message = match member.phase.as_str() {
            phase if member.failing => format!("{phase}: {said}"),
            "Pending" if slow => format!(
                "the VM exists, but no node has joined in {SLOW_JOIN:#}; check what nodes need to \
                 join, and the VM's console"
            ),
            "Creating" if slow => format!(
                "no VM after {SLOW_JOIN:#}; see the log of machine-controller-manager's provider"
            ),
            _ if older(deleted.map(|time| time.0), SLOW_DRAIN) => format!(
                "still there {SLOW_DRAIN:#} after its deletion; look for a PodDisruptionBudget \
                 that blocks the drain: {said}"
            ),
            _ => continue,
        };
        let machines = machines_by_message.entry(message).or_default();
        machines.push(&member.name);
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
    use crate::fleet::model::Objects;

    fn at(minutes: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minutes)
    }

    #[test]
    fn slowness_becomes_a_problem_only_with_time() {
        let machine = |name: &str, phase: &str| {
            let metadata = json!({"name": name, "creationTimestamp": at(0)});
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
        let fleet = Fleet::new("n".into(), objects);
        for (minutes, expected) in [
            (1, &[][..]),
            (3, &["Worker"]),
            (11, &["Worker", "2 Machines (a and 1 more)"]),
            (31, &["Worker", "Machine d", "2 Machines (a and 1 more)"]),
        ] {
            let mut problems = worker_problems(&fleet, false, at(minutes));
            problems.extend(machine_problems(&fleet, at(minutes)));
            let objects: Vec<&str> = problems.iter().map(|p| p.object.as_str()).collect();
            assert_eq!(objects, expected, "after {minutes} minutes");
        }
    }
}

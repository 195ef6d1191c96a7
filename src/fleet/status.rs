//! How each Worker is doing, and why it is stuck.

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::join::{Join, Source, unreadable};
use super::problems::{
    Problem, group_problems, has_succeeded, join_problems, machine_problems, mcm_problem, problem,
    request, storage_problem, worker_problems,
};
use super::{Error, Fleet, Member, PARALLEL, Pool, read};
use crate::api::status::{self, State};
use crate::api::{Kind, Meta, Shoot, names};
use crate::delegate::Registry;
use crate::plan::ControlPlaneDeployment;
use crate::seed::Seed;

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

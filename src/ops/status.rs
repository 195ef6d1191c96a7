//! How each Worker is doing, and why it is stuck.

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::join::{Join, Source, unreadable};
use super::problems::{
    Problem, has_succeeded, held, join_problems, machine_problems, mcm_problem, problem, request,
    storage_problem, worker_problems, zone_problems,
};
use super::{Error, PARALLEL};
use crate::api::status::{self, State};
use crate::api::{Kind, Meta, Shoot, names};
use crate::client::Client;
use crate::delegate::Registry;
use crate::machines::{ControlPlaneDeployment, MachineView, Overview, PoolView};
use crate::plan::rollout::HeldPool;

/// A Worker's health, ordered from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum Health {
    Failing,
    /// A guard holds it, and nothing else is wrong.
    Held,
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
    pub(crate) holds: Vec<HeldPool>,
    pub(crate) pools: Vec<PoolView>,
    pub(crate) unmatched: Vec<MachineView>,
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
    seed: &Client,
    registry: &Registry,
    namespace: Option<&str>,
    every_join: bool,
) -> Result<Vec<Report>, Error> {
    let overviews = seed.overviews(namespace).await?;
    let reports =
        stream::iter(overviews).map(|overview| report(seed, registry, overview, every_join));
    let mut reports: Vec<Report> = reports.buffered(PARALLEL).collect().await;
    reports.sort_by_key(|report| report.health);
    Ok(reports)
}

async fn report(
    seed: &Client,
    registry: &Registry,
    overview: Overview,
    every_join: bool,
) -> Report {
    let namespace = &overview.namespace;
    let (cluster, mcm) = tokio::join!(
        seed.get::<Value>(const { &Kind::CLUSTER }, "", namespace),
        seed.get::<ControlPlaneDeployment>(const { &Kind::DEPLOYMENT }, namespace, names::MCM),
    );
    let mut problems = Vec::new();
    if matches!(cluster, Ok(None)) && overview.head.is_some() {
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
    problems.extend(worker_problems(&overview, shoot.has_failed(), now));
    if let Ok(Some(mcm)) = mcm {
        problems.extend(mcm_problem(&overview, &mcm));
    }
    problems.extend(zone_problems(&overview));
    problems.extend(machine_problems(&overview, now));
    problems.extend(overview.storage.iter().filter_map(storage_problem));
    let settled = health(&overview, &problems, hibernating).is_settled();
    let join = if every_join || !settled {
        let worker = overview.worker.as_ref();
        Some(Join::read(seed, registry, namespace, worker, &cluster).await)
    } else {
        None
    };
    if !settled && !hibernating {
        problems.extend(join.iter().flat_map(join_problems));
    }

    let holds = held(&overview).map(|held| held.holds).unwrap_or_default();
    let head = overview.head.as_ref();
    let last = head.and_then(|head| head.status.last_operation.clone());
    Report {
        health: health(&overview, &problems, hibernating),
        name: head.map(|head| head.metadata.name().into()),
        provider_type: head.map(|head| head.spec.provider_type.clone()),
        region: overview.worker.map(|worker| worker.spec.region),
        operation: last.map(|last| Operation {
            type_: last.operation,
            state: last.state,
            progress: last.progress,
            description: last.description,
        }),
        requested: head.and_then(request).map(Into::into),
        problems,
        holds,
        namespace: overview.namespace,
        pools: overview.pools,
        unmatched: overview.unmatched,
        join,
        volumes_unknown: overview.storage_error,
    }
}

fn health(overview: &Overview, problems: &[Problem], hibernating: bool) -> Health {
    // In a manual pool, old machines may stay until the shoot's owner selects them.
    let moving = overview.zones().any(|zone| {
        let strategy = &zone.deployment.spec.strategy;
        zone.ready + zone.preserved() != zone.target || (zone.is_rolling() && !strategy.manual())
    });
    let leaving = overview
        .machines()
        .any(|(_, machine)| machine.is_deleting());
    if !problems.is_empty() {
        Health::Failing
    } else if held(overview).is_some_and(|held| held.stops().next().is_some()) {
        Health::Held
    } else if moving || leaving || !overview.head.as_ref().is_some_and(has_succeeded) {
        Health::Progressing
    } else if hibernating && overview.machines().next().is_none() {
        Health::Hibernated
    } else {
        Health::Ready
    }
}

//! How each Worker is doing, and why it is stuck.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::join::{Join, Source, unreadable};
use super::problems::{
    Cause, Problem, has_succeeded, held, join_problems, machine_problems, mcm_problem, request,
    storage_problem, worker_problems, zone_problems,
};
use super::{Error, PARALLEL, read};
use crate::api::status::{self, State};
use crate::api::{Cluster, Kind, Meta, Shoot, names};
use crate::client::Client;
use crate::delegate::{DelegateFactory, Input, Registry};
use crate::machines::{ControlPlaneDeployment, MachineView, Overview, PoolView, ZoneView};
use crate::plan::rollout::HeldPool;
use crate::plan::size;

/// A Worker's health, ordered from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
pub(crate) enum Health {
    Failing,
    // A guard holds it, and nothing else is wrong.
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
    /// How many machines run each image, by its `name/version`.
    pub(crate) images: BTreeMap<String, usize>,
    /// Those that the pools ask for, and the minor versions that older machines still run.
    #[serde(rename = "kubernetesVersions")]
    pub(crate) kubernetes_versions: BTreeSet<String>,
    pub(crate) pools: Vec<PoolView>,
    pub(crate) unmatched: Vec<MachineView>,
    pub(crate) join: Option<Join>,
    /// Why the machines' volumes cannot be told.
    #[serde(rename = "volumesUnknown")]
    pub(crate) volumes_unknown: Option<String>,
    /// Why the shoot's nodes and pods cannot be read with its kubeconfig.
    #[serde(rename = "shootUnknown")]
    pub(crate) shoot_unknown: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Operation {
    #[serde(rename = "type")]
    pub(crate) type_: status::Operation,
    pub(crate) state: State,
    pub(crate) progress: i32,
    pub(crate) description: String,
}

impl Report {
    pub(crate) fn zones(&self) -> impl Iterator<Item = &ZoneView> {
        self.pools.iter().flat_map(|pool| &pool.zones)
    }
}

impl Health {
    pub(crate) fn is_settled(self) -> bool {
        matches!(self, Self::Ready | Self::Hibernated)
    }
}

/// Which Workers to show. An empty list lets all through.
#[derive(Debug, Default)]
pub(crate) struct Filter<'a> {
    pub(crate) health: &'a [Health],
    pub(crate) images: &'a [String],
    pub(crate) kubernetes_versions: &'a [String],
}

impl Filter<'_> {
    pub(crate) fn matches(&self, report: &Report) -> bool {
        let wanted = report.pools.iter().filter_map(|pool| pool.image.as_ref());
        let images = report.images.keys().chain(wanted);
        let versions = images.clone().filter_map(|i| Some(i.split_once('/')?.1));
        let images: Vec<&str> = images.map(String::as_str).chain(versions).collect();
        let kubernetes: Vec<&str> = report
            .kubernetes_versions
            .iter()
            .map(String::as_str)
            .collect();
        (self.health.is_empty() || self.health.contains(&report.health))
            && any_begins_with(&images, self.images)
            && any_begins_with(&kubernetes, self.kubernetes_versions)
    }
}

/// `1.3` begins `1.3.7`, but not `1.34.0`.
fn any_begins_with(texts: &[&str], prefixes: &[String]) -> bool {
    let begins = |text: &&str, prefix: &str| {
        let rest = text.strip_prefix(prefix);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/', '-', '+']))
    };
    prefixes.is_empty() || (prefixes.iter()).any(|p| texts.iter().any(|text| begins(text, p)))
}

/// Where the reports come from.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub(crate) seed: &'a Client,
    pub(crate) registry: &'a Registry,
    /// `None` stands for all.
    pub(crate) namespace: Option<&'a str>,
    pub(crate) shoot: Option<&'a Client>,
    /// What nodes need to join takes a dozen requests a shoot. Without this it is read only for
    /// those that are not settled.
    pub(crate) every_join: bool,
}

/// The reports on the Workers, the worst first.
pub(crate) async fn reports(sources: Sources<'_>) -> Result<Vec<Report>, Error> {
    let overviews = sources.seed.overviews(sources.namespace).await?;
    let reports = stream::iter(overviews).map(|overview| report(sources, overview));
    let mut reports: Vec<Report> = reports.buffered(PARALLEL).collect().await;
    reports.sort_by_key(|report| report.health);
    Ok(reports)
}

async fn report(sources: Sources<'_>, mut overview: Overview) -> Report {
    let Sources { seed, registry, .. } = sources;
    // A shoot that does not answer is when the rest of the report is needed most.
    let shoot_unknown = match sources.shoot {
        Some(shoot) => read::add_nodes_and_pods(&mut overview, shoot).await.err(),
        None => None,
    };
    let namespace = &overview.namespace.clone();
    let (cluster, mcm) = tokio::join!(
        seed.get::<Value>(const { &Kind::CLUSTER }, "", namespace),
        seed.get::<ControlPlaneDeployment>(const { &Kind::DEPLOYMENT }, namespace, names::MCM),
    );
    let mut problems = Vec::new();
    if matches!(cluster, Ok(None)) && overview.head.is_some() {
        let message = "is missing, and the Worker waits for it; gardenlet creates it";
        problems.push(Cause::NoCluster.of(format!("Cluster {namespace}"), message));
    }
    let cluster: Source<Value> = cluster
        .map_err(|error| unreadable(&Kind::CLUSTER, &error))
        .and_then(|cluster| cluster.ok_or_else(|| "there is no Cluster".into()));
    let shoot = cluster
        .as_ref()
        .map_or(&Value::Null, |cluster| &cluster["spec"]["shoot"]);
    let shoot = Shoot::deserialize(shoot).unwrap_or_default();
    let hibernating = shoot.hibernation_enabled();

    let provider = overview.head.as_ref().map(|head| &head.spec.provider_type);
    let factory = provider.and_then(|name| registry.factory(name).ok());
    if let Some((factory, cluster)) = factory.zip(cluster.as_ref().ok()) {
        follow_worker(&mut overview, factory, cluster);
    }

    let now = Timestamp::now();
    problems.extend(worker_problems(&overview, &shoot, now));
    if let Ok(Some(mcm)) = mcm {
        problems.extend(mcm_problem(&overview, &mcm));
    }
    problems.extend(zone_problems(&overview));
    problems.extend(machine_problems(&overview, &shoot, factory, now));
    problems.extend(overview.storage.iter().filter_map(storage_problem));
    let settled = health(&overview, &problems, hibernating).is_settled();
    let join = if sources.every_join || !settled {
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
        images: images(&overview),
        kubernetes_versions: kubernetes_versions(&overview, &shoot),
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
        shoot_unknown: shoot_unknown.map(|error| error.to_string()),
    }
}

/// Tells each rolling zone which class its Worker asks for. The two differ while an edit has yet to
/// reach the deployments, as under a failed Shoot.
fn follow_worker(overview: &mut Overview, factory: &dyn DelegateFactory, cluster: &Value) {
    let rolling = overview.zones().any(ZoneView::is_rolling);
    let worker = overview.worker.as_ref().filter(|_| rolling);
    let Some(input) =
        worker.and_then(|w| Some(Input::new(w.clone(), Cluster::deserialize(cluster).ok()?)))
    else {
        return;
    };
    let Ok(delegate) = factory.init(&input) else {
        return;
    };
    let pools = (input.worker.spec.pools.iter()).filter(|pool| size::of_pool(pool).is_ok());
    let wanted = pools.flat_map(|pool| delegate.machine_deployments(pool).unwrap_or_default());
    let classes: BTreeMap<String, String> = wanted.map(|d| (d.name, d.class_name)).collect();
    for zone in overview.pools.iter_mut().flat_map(|pool| &mut pool.zones) {
        if let Some(class) = classes.get(&zone.name) {
            zone.head_for(class);
        }
    }
}

fn images(overview: &Overview) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    let running = overview.machines().filter(|(_, m)| m.object.has_vm());
    for image in running.filter_map(|(_, machine)| machine.image.clone()) {
        *counts.entry(image).or_default() += 1;
    }
    counts
}

fn kubernetes_versions(overview: &Overview, shoot: &Shoot) -> BTreeSet<String> {
    let pools = overview.worker.iter().flat_map(|worker| &worker.spec.pools);
    let own = pools.map(|pool| pool.kubernetes_version.clone());
    let wanted = own.map(|own| own.unwrap_or_else(|| shoot.spec.kubernetes.version.clone()));
    let mut versions: BTreeSet<String> = wanted.filter(|version| !version.is_empty()).collect();
    let outdated = overview.machines().filter(|(_, machine)| machine.outdated);
    let classes: BTreeSet<&str> = outdated.map(|(_, m)| &*m.state.class).collect();
    for minor in (classes.into_iter()).filter_map(|name| overview.class(name)?.kubernetes_minor()) {
        if !versions.iter().any(|v| v.starts_with(&format!("{minor}."))) {
            versions.insert(minor);
        }
    }
    versions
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

//! Fresh reads of one namespace, and a signal for when to read again.

use std::time::Duration;

use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::Value;

use super::{Error, PARALLEL};
use crate::api::Kind;
use crate::client::{self, Client, Stored};
use crate::delegate::{self, DelegateFactory, Input, Registry};
use crate::machines::{DisruptionBudget, MachineView, Overview, Pod, workers};

/// What is not watched, such as a DNS record, is seen after this long.
const REFRESH: Duration = Duration::from_secs(15);

/// The overview of one namespace. With a `shoot`, also the names of the nodes that have no machine.
pub(crate) async fn overview(
    seed: &Client,
    namespace: &str,
    shoot: Option<&Client>,
) -> Result<(Overview, Option<Vec<String>>), Error> {
    let overview = seed.overviews(Some(namespace)).await?.pop();
    let mut overview = overview.ok_or_else(|| Error::Empty(namespace.into()))?;
    let other_nodes = match shoot {
        Some(shoot) => Some(overview.match_nodes(shoot.list(&Kind::NODE, None, "").await?)),
        None => None,
    };
    Ok((overview, other_nodes))
}

/// Adds the shoot's nodes, and the pods on those that drain or have yet to join.
pub(super) async fn add_nodes_and_pods(
    overview: &mut Overview,
    shoot: &Client,
) -> Result<(), client::Error> {
    overview.match_nodes(shoot.list(&Kind::NODE, None, "").await?);
    let mut budgets: Vec<DisruptionBudget> = Vec::new();
    if overview.machines().any(|(_, m)| m.drain.is_some()) {
        budgets = shoot.list(&Kind::DISRUPTION_BUDGET, None, "").await?;
    }
    let look = async |machine: &mut MachineView| {
        if let Some(node) = machine.waiting_node() {
            let pods: Vec<Pod> = shoot.list_where(&Kind::POD, "spec.nodeName", node).await?;
            machine.look_at(&pods, &budgets);
        }
        Ok(())
    };
    let looks = stream::iter(overview.machines_mut()).map(look);
    looks.buffer_unordered(PARALLEL).try_collect().await
}

/// The manifest of the Worker that the machines of `namespace` belong to, if it has any Worker.
pub(crate) async fn worker(seed: &Client, namespace: &str) -> Result<Option<Value>, Error> {
    let mut all: Vec<Value> = seed.list(&Kind::WORKER, Some(namespace), "").await?;
    let stored = |manifest| Stored::deserialize(manifest).unwrap_or_default();
    let stored: Vec<Stored> = all.iter().map(stored).collect();
    match workers::responsible(&stored.iter().map(|s| &s.metadata).collect::<Vec<_>>()) {
        Some(index) => Ok(Some(all.swap_remove(index))),
        None if all.is_empty() => Ok(None),
        None => Err(Error::SeveralWorkers(namespace.into())),
    }
}

/// The Worker's provider, and its input with the Secrets.
pub(super) async fn input<'a>(
    seed: &Client,
    registry: &'a Registry,
    overview: &Overview,
) -> Result<(&'a dyn DelegateFactory, Input), Error> {
    let lacks = |what: &str| delegate::Error::new(format!("there is no {what}"));
    let worker = overview
        .worker
        .clone()
        .ok_or_else(|| lacks("readable Worker"))?;
    let factory = registry.factory(&worker.spec.provider_type)?;
    let cluster = seed.cluster(&overview.namespace).await?;
    let input = seed.input(worker, cluster.ok_or_else(|| lacks("Cluster"))?);
    Ok((factory, input.await?))
}

/// Watches of Workers, deployments and machines.
pub(crate) struct Changes(BoxStream<'static, ()>);

impl Changes {
    pub(crate) fn new(seed: &Client, namespace: Option<&str>) -> Self {
        let watches = [Kind::WORKER, Kind::MACHINE_DEPLOYMENT, Kind::MACHINE]
            .map(|kind| seed.watch_metadata(&kind, namespace, None).boxed());
        Self(stream::select_all(watches).map(drop).boxed())
    }

    /// Returns `pause` after something may have changed, so that a burst costs one read.
    pub(crate) async fn next(&mut self, pause: Duration) {
        let _ = tokio::time::timeout(REFRESH, self.0.next()).await;
        let burst = self.0.by_ref().count().map(drop);
        let _ = tokio::time::timeout(pause, burst).await;
    }
}

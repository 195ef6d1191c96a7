//! Fresh reads of fleets, and a signal for when to read again.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::{join, try_join5};
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use serde_json::Value;

use super::model::Objects;
use super::{Error, Fleet};
use crate::api::machine::{Machine, MachineDeployment, MachineSet};
use crate::api::{Kind, MachineClass, Meta};
use crate::seed::Seed;

/// What is not watched, such as a DNS record, is seen after this long.
const REFRESH: Duration = Duration::from_secs(15);

/// The fleet of each namespace that has a Worker or machines. It reads no Secret.
pub(crate) async fn fleets(seed: &Seed, namespace: Option<&str>) -> Result<Vec<Fleet>, Error> {
    let (objects, storage) = join(
        try_join5(
            seed.list::<Value>(&Kind::WORKER, namespace, ""),
            seed.list::<MachineDeployment>(&Kind::MACHINE_DEPLOYMENT, namespace, ""),
            seed.list::<MachineSet>(&Kind::MACHINE_SET, namespace, ""),
            seed.list::<Machine>(&Kind::MACHINE, namespace, ""),
            seed.list::<MachineClass>(&Kind::MACHINE_CLASS, namespace, ""),
        ),
        Box::pin(seed.storage_clusters(namespace)),
    )
    .await;
    let (workers, deployments, sets, machines, classes) = objects?;
    let (mut storage, storage_error) = match storage {
        Ok(clusters) => (clusters, None),
        Err(error) => (Vec::new(), Some(error.to_string())),
    };
    let mut all: BTreeMap<String, Objects> = BTreeMap::new();
    for worker in workers {
        let namespace = worker["metadata"]["namespace"].as_str().unwrap_or_default();
        let objects = all.entry(namespace.into()).or_default();
        objects.workers.push(worker);
    }
    for deployment in deployments {
        let objects = all.entry(deployment.metadata.namespace().into());
        objects.or_default().deployments.push(deployment);
    }
    for machine in machines {
        let objects = all.entry(machine.metadata.namespace().into());
        objects.or_default().machines.push(machine);
    }
    for set in sets {
        if let Some(objects) = all.get_mut(set.metadata.namespace()) {
            objects.sets.push(set);
        }
    }
    for class in classes {
        if let Some(objects) = all.get_mut(class.metadata.namespace()) {
            objects.classes.push(class);
        }
    }
    let fleet = |(namespace, objects): (String, Objects)| {
        let mut fleet = Fleet::new(namespace.clone(), objects);
        for cluster in storage.extract_if(.., |c| c.metadata.namespace() == namespace) {
            fleet.add_storage(cluster);
        }
        fleet.storage_error.clone_from(&storage_error);
        fleet
    };
    Ok(all.into_iter().map(fleet).collect())
}

/// The fleet of one namespace. With a `shoot`, also the names of the nodes that have no machine.
pub(crate) async fn fleet(
    seed: &Seed,
    namespace: &str,
    shoot: Option<&Seed>,
) -> Result<(Fleet, Option<Vec<String>>), Error> {
    let fleet = fleets(seed, Some(namespace)).await?.pop();
    let mut fleet = fleet.ok_or_else(|| Error::Empty(namespace.into()))?;
    let strangers = match shoot {
        Some(shoot) => Some(fleet.match_nodes(shoot.list(&Kind::NODE, None, "").await?)),
        None => None,
    };
    Ok((fleet, strangers))
}

/// Watches of Workers, deployments and machines.
pub(crate) struct Changes(BoxStream<'static, ()>);

impl Changes {
    pub(crate) fn new(seed: &Seed, namespace: Option<&str>) -> Self {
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

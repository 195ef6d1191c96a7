//! Which volumes a StorageCluster has in its shoot, and which claims hold them.

use std::collections::BTreeMap;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use serde_json::Value;

use super::site::{Site, VOLUME};
use super::{Error, access};
use crate::api::storage::{Node, Stake, StorageCluster, Volume};
use crate::api::{Meta, names};
use crate::seed::{self, Seed};

/// The volumes by the name of their machine.
pub(super) async fn read(
    shoot: &Seed,
    cluster: &StorageCluster,
) -> Result<BTreeMap<String, Vec<Volume>>, Error> {
    let selector = format!("{}={}", names::STORAGE_CLUSTER, cluster.metadata.name());
    let mut all: BTreeMap<String, Vec<Volume>> = BTreeMap::new();
    for volume in shoot.list::<Value>(&VOLUME, None, &selector).await? {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (metadata, claim) = (&volume["metadata"], claim(&volume));
        let machine = text(&metadata["annotations"][names::STORAGE_MACHINE]);
        all.entry(machine).or_default().push(Volume {
            name: text(&metadata["name"]),
            export: text(&metadata["labels"][names::STORAGE_EXPORT]),
            phase: text(&volume["status"]["phase"]),
            claim: claim.map(|c| format!("{}/{}", text(&c["namespace"]), text(&c["name"]))),
            claim_uid: claim.map(|claim| text(&claim["uid"])),
        });
    }
    Ok(all)
}

/// The claim that holds a PersistentVolume. It is set before the phase turns to `Bound`, and stays
/// when the claim is deleted.
fn claim(volume: &Value) -> Option<&Value> {
    let claim = &volume["spec"]["claimRef"];
    (claim.is_object() && volume["status"]["phase"] != "Released").then_some(claim)
}

/// Deletes a volume, unless a claim holds it.
pub(super) async fn withdraw(site: &Site<'_>, name: &str) -> Result<(), Error> {
    let free = |live: &Value| claim(live).is_none();
    site.remove_if(&VOLUME, name, free).await
}

/// The stakes of a namespace, as its shoot has them now. The actuator asks before it takes machines.
pub(crate) fn stakes<'a>(
    seed: &'a Seed,
    namespace: &'a str,
) -> BoxFuture<'a, Result<Vec<Stake>, seed::Error>> {
    async move {
        let clusters = seed.storage_clusters(Some(namespace)).await?;
        let fresh = clusters.into_iter().map(|cluster| refreshed(seed, cluster));
        let fresh = join_all(fresh).await;
        Ok(fresh.iter().flat_map(StorageCluster::stakes).collect())
    }
    .boxed()
}

async fn refreshed(seed: &Seed, mut cluster: StorageCluster) -> StorageCluster {
    // A shoot that is known not to answer must not cost the Worker's slot a timeout in each pass.
    if !cluster.status.volumes_known {
        return cluster;
    }
    let volumes = async {
        let shoot = seed.cluster(cluster.metadata.namespace()).await?;
        let endpoint = access::endpoint(seed, &cluster, shoot.as_ref()).await?;
        read(&seed.connect_to_shoot(&endpoint).await?, &cluster).await
    };
    match volumes.await {
        Ok(volumes) => {
            let node = |(machine, volumes)| Node {
                machine,
                volumes,
                ..Node::default()
            };
            cluster.status.nodes = volumes.into_iter().map(node).collect();
        }
        Err(error) => {
            let name = cluster.metadata.name();
            tracing::warn!(%error, "the volumes of StorageCluster {name} are unknown");
            cluster.status.volumes_known = false;
        }
    }
    cluster
}

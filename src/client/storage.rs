//! Reads the volumes of a StorageCluster from its shoot, with the token that it has been granted.

use std::collections::BTreeMap;

use futures::future::join_all;
use serde_json::Value;

use super::connect::Client;
use super::error::Error;
use super::shoot::Endpoint;
use crate::api::storage::{Node, StorageCluster, Volume};
use crate::api::{Cluster, Kind, Meta, Secret, names};
use crate::yaml;

/// Why a shoot cannot be reached.
#[derive(Debug, thiserror::Error)]
pub(crate) enum AccessError {
    #[error(transparent)]
    Request(#[from] Error),
    /// Another controller has yet to do its part.
    #[error("waiting for {0}")]
    Waiting(String),
    #[error(
        "Secret {0}: data.kubeconfig: names no server; have gardenlet write it again by \
         reconciling the Shoot"
    )]
    NoServer(String),
}

/// The name of a StorageCluster's namespace, roles and StorageClass, and the prefix of the rest.
pub(crate) fn name_of(cluster: &str) -> String {
    format!("worker-storage-{cluster}")
}

/// The Secret in the seed that gardener-resource-manager fills with the StorageCluster's token.
pub(crate) fn secret_name(cluster: &str) -> String {
    format!("shoot-access-{}", name_of(cluster))
}

/// The StorageClusters of a namespace, with the volumes that their shoot has now in their status.
pub(crate) async fn current(seed: &Client, namespace: &str) -> Result<Vec<StorageCluster>, Error> {
    let clusters = seed.storage_clusters(Some(namespace)).await?;
    Ok(join_all(clusters.into_iter().map(|cluster| refreshed(seed, cluster))).await)
}

async fn refreshed(seed: &Client, mut cluster: StorageCluster) -> StorageCluster {
    // Skip a shoot that is known not to answer, or each pass would wait for a timeout.
    if !cluster.status.volumes_known {
        return cluster;
    }
    let read = async {
        let shoot = seed.cluster(cluster.metadata.namespace()).await?;
        let endpoint = endpoint(seed, &cluster, shoot.as_ref()).await?;
        Ok::<_, AccessError>(volumes(&seed.connect_to_shoot(&endpoint).await?, &cluster).await?)
    };
    match read.await {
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

/// A StorageCluster's volumes in its `shoot`, by the name of their machine.
pub(crate) async fn volumes(
    shoot: &Client,
    cluster: &StorageCluster,
) -> Result<BTreeMap<String, Vec<Volume>>, Error> {
    let selector = format!("{}={}", names::STORAGE_CLUSTER, cluster.metadata.name());
    let mut all: BTreeMap<String, Vec<Volume>> = BTreeMap::new();
    for volume in shoot
        .list::<Value>(&Kind::PERSISTENT_VOLUME, None, &selector)
        .await?
    {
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
pub(crate) fn claim(volume: &Value) -> Option<&Value> {
    let claim = &volume["spec"]["claimRef"];
    (claim.is_object() && volume["status"]["phase"] != "Released").then_some(claim)
}

/// Where the shoot is, and our token for it.
pub(crate) async fn endpoint(
    seed: &Client,
    cluster: &StorageCluster,
    shoot: Option<&Cluster>,
) -> Result<Endpoint, AccessError> {
    let namespace = cluster.metadata.namespace();
    let read = async |name: &str, key: &str, author: &str| {
        let secret: Option<Secret> = seed.get(&Kind::SECRET, namespace, name).await?;
        let bytes = secret.and_then(|mut secret| secret.data.remove(key));
        let missing =
            || AccessError::Waiting(format!("{author} to write key {key} of Secret {name}"));
        bytes.filter(|b| !b.expose().is_empty()).ok_or_else(missing)
    };
    let access = secret_name(cluster.metadata.name());
    let token = read(&access, "token", "gardener-resource-manager").await?;
    let generic = shoot.map_or(names::GENERIC_KUBECONFIG, Cluster::generic_kubeconfig);
    let kubeconfig = read(generic, "kubeconfig", "gardenlet").await?;
    let (server, authority) = address(kubeconfig.expose(), namespace)
        .ok_or_else(|| AccessError::NoServer(generic.into()))?;
    Ok(Endpoint {
        server,
        authority,
        token,
    })
}

/// Reads only the server and its CA from a kubeconfig, which could also name files and programs.
fn address(kubeconfig: &[u8], namespace: &str) -> Option<(String, Option<String>)> {
    let document = yaml::read("kubeconfig", kubeconfig).ok()?.pop()?;
    let cluster = &document.value["clusters"][0]["cluster"];
    let server = match cluster["server"].as_str()? {
        // That name resolves only for the pods of the shoot's own namespace.
        "https://kube-apiserver" => format!("https://kube-apiserver.{namespace}.svc"),
        server => server.into(),
    };
    let authority = cluster["certificate-authority-data"].as_str();
    Some((server, authority.map(Into::into)))
}

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn the_address_works_from_another_namespace() {
        for (given, expected) in [
            ("https://kube-apiserver", "https://kube-apiserver.ns.svc"),
            ("https://api.example.com", "https://api.example.com"),
        ] {
            let text = format!(
                "clusters:\n- cluster:\n    server: {given}\n    certificate-authority-data: QQ=="
            );
            let expected = Some((expected.into(), Some("QQ==".into())));
            assert_eq!(address(text.as_bytes(), "ns"), expected);
        }
        for broken in ["", "clusters: 3", "{", "clusters: [{cluster: {}}]"] {
            assert_eq!(address(broken.as_bytes(), "ns"), None);
        }
    }
}

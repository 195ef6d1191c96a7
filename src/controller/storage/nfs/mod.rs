//! The driver `nfs`: an NFS-Ganesha server on each node, and a PersistentVolume for each export.

mod ganesha;
mod server;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::Error;
use super::driver::Driver;
use super::site::{CLASS, SERVICE, Site};
use crate::api::storage::{Export, Node, Phase, Spec};
use crate::api::{Kind, Labels, names};

/// In a node's metadata: the cluster IP of its Service.
const ADDRESS: &str = "address";

#[derive(Default)]
pub(super) struct Nfs {
    image: Option<String>,
}

#[async_trait]
impl Driver for Nfs {
    fn driver_type(&self) -> &'static str {
        "nfs"
    }

    fn init(&mut self, image: Option<&str>) -> Result<(), Error> {
        let image = image.map(|image| server::checked_image("--storage-image", image));
        self.image = image.transpose()?.map(Into::into);
        Ok(())
    }

    async fn add_cluster(&self, site: &Site<'_>) -> Result<Labels, Error> {
        let spec = &site.cluster.spec;
        self.image(spec)?;
        server::check_path(&spec.path)?;
        ganesha::check(&spec.exports)?;
        with_clients(site)?;
        let class = json!({
            "provisioner": "kubernetes.io/no-provisioner",
            "reclaimPolicy": "Retain",
            "volumeBindingMode": "Immediate",
        });
        site.ensure(&CLASS, site.name(), None, &class).await?;
        Ok([("storageClass".into(), site.name().into())].into())
    }

    async fn update_cluster(&self, site: &Site<'_>, nodes: &[Node]) -> Result<Labels, Error> {
        let exports = &site.cluster.spec.exports;
        let live = nodes.iter().filter(|node| node.phase != Phase::Deleting);
        let mut bound = live.flat_map(Node::bound);
        if let Some(volume) = bound.find(|v| exports.iter().all(|export| export.name != v.export)) {
            let (export, claim) = (&volume.export, volume.claim.as_deref().unwrap_or_default());
            let problem =
                format!("claim {claim} uses export {export}; put that back, or delete the claim");
            return Err(Error::field("spec.exports", problem));
        }
        self.add_cluster(site).await
    }

    async fn delete_cluster(&self, site: &Site<'_>) -> Result<(), Error> {
        site.remove(&CLASS, site.name()).await
    }

    fn make_deployment(
        &self,
        site: &Site,
        node: &Node,
        old: Option<&Value>,
    ) -> Result<Value, Error> {
        let spec = &with_clients(site)?;
        let host = node.host.as_deref().unwrap_or_default();
        let name = site.name_for(node);
        Ok(server::deployment(
            &name,
            host,
            self.image(spec)?,
            spec,
            old,
        ))
    }

    async fn add_node(&self, site: &Site<'_>, node: &Node) -> Result<Labels, Error> {
        offer(site, node, None).await
    }

    /// Recreates a deleted Service with its old address, because a volume's server cannot change.
    async fn update_node(&self, site: &Site<'_>, node: &Node) -> Result<Labels, Error> {
        let wanted = |export: &str| site.cluster.spec.exports.iter().any(|e| e.name == export);
        for volume in node.volumes.iter().filter(|volume| !wanted(&volume.export)) {
            site.withdraw(&volume.name).await?;
        }
        let saved = node.metadata.as_ref().and_then(|saved| saved.get(ADDRESS));
        offer(site, node, saved.map(String::as_str)).await
    }

    async fn delete_node(&self, site: &Site<'_>, node: &Node) -> Result<(), Error> {
        for volume in &node.volumes {
            site.remove(&Kind::PERSISTENT_VOLUME, &volume.name).await?;
        }
        site.remove(&SERVICE, &site.name_for(node)).await
    }
}

impl Nfs {
    fn image<'a>(&'a self, spec: &'a Spec) -> Result<&'a str, Error> {
        let image = spec.image.as_ref().or(self.image.as_ref()).ok_or_else(|| {
            let cure = "name one with NFS-Ganesha, or run the controller with --storage-image";
            Error::field("spec.image", format!("there is no image; {cure}"))
        })?;
        server::checked_image("spec.image", image)
    }
}

/// The spec, with the shoot's nodes as the clients of each export that names none. The server
/// trusts its clients' user IDs, so a pod that could reach it would be root on every export.
fn with_clients(site: &Site) -> Result<Spec, Error> {
    let mut spec = site.cluster.spec.clone();
    let exports = spec.exports.iter_mut().enumerate();
    for (index, export) in exports.filter(|(_, export)| export.clients.is_empty()) {
        let ranges = site
            .node_networks
            .iter()
            .filter(|range| ganesha::is_client(range));
        export.clients = ranges.map(|range| (*range).into()).collect();
        if export.clients.is_empty() {
            return Err(Error::field(
                format!("spec.exports[{index}].clients"),
                "is empty, and the Shoot has no networking.nodes to take; list the nodes' ranges",
            ));
        }
    }
    Ok(spec)
}

/// Makes the node's Service and, while it is ready, its volumes.
async fn offer(site: &Site<'_>, node: &Node, address: Option<&str>) -> Result<Labels, Error> {
    let name = site.name_for(node);
    let mut service = server::service(&name);
    if let Some(address) = address {
        service["spec"]["clusterIP"] = address.into();
    }
    let service = site.ensure(&SERVICE, &name, Some(node), &service).await?;
    // The kubelet mounts from the host, where the names of Services do not resolve.
    let address = service["spec"]["clusterIP"].as_str();
    let address = address.ok_or_else(|| Error::Waiting(format!("Service {name} to get an IP")))?;
    if node.phase == Phase::Ready {
        for export in &site.cluster.spec.exports {
            let volume = volume(site.name(), export, address);
            let name = format!("{name}-{}", export.name);
            site.ensure(&Kind::PERSISTENT_VOLUME, &name, Some(node), &volume)
                .await?;
        }
    }
    Ok([(ADDRESS.into(), address.into())].into())
}

fn volume(class: &str, export: &Export, address: &str) -> Value {
    json!({
        "metadata": {"labels": {names::STORAGE_EXPORT: export.name}},
        "spec": {
            "storageClassName": class,
            "capacity": {"storage": export.capacity.canonical().ok()},
            "accessModes": ["ReadWriteMany", "ReadWriteOnce", "ReadOnlyMany"],
            "persistentVolumeReclaimPolicy": "Retain",
            "mountOptions": ["nfsvers=4.1"],
            "nfs": {"server": address, "path": ganesha::mount_path(export)},
        },
    })
}

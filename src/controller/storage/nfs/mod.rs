//! The driver `nfs`: an NFS-Ganesha server on each node, and a PersistentVolume for each export.

mod ganesha;
mod server;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::Error;
use super::context::{CLASS, SERVICE, ShootContext};
use super::driver::Driver;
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

    async fn add_cluster(&self, ctx: &ShootContext<'_>) -> Result<Labels, Error> {
        let spec = &ctx.cluster.spec;
        self.image(spec)?;
        server::check_path(&spec.path)?;
        ganesha::check(&spec.exports)?;
        with_clients(ctx)?;
        let class = json!({
            "provisioner": "kubernetes.io/no-provisioner",
            "reclaimPolicy": "Retain",
            "volumeBindingMode": "Immediate",
        });
        ctx.ensure(&CLASS, ctx.name(), None, &class).await?;
        Ok([("storageClass".into(), ctx.name().into())].into())
    }

    async fn update_cluster(
        &self,
        ctx: &ShootContext<'_>,
        nodes: &[Node],
    ) -> Result<Labels, Error> {
        let exports = &ctx.cluster.spec.exports;
        let live = nodes.iter().filter(|node| node.phase != Phase::Deleting);
        let mut bound = live.flat_map(Node::bound);
        if let Some(volume) = bound.find(|v| exports.iter().all(|export| export.name != v.export)) {
            let (export, claim) = (&volume.export, volume.claim.as_deref().unwrap_or_default());
            let problem =
                format!("claim {claim} uses export {export}; put that back, or delete the claim");
            return Err(Error::field("spec.exports", problem));
        }
        self.add_cluster(ctx).await
    }

    async fn delete_cluster(&self, ctx: &ShootContext<'_>) -> Result<(), Error> {
        ctx.remove(&CLASS, ctx.name()).await
    }

    fn make_deployment(
        &self,
        ctx: &ShootContext,
        node: &Node,
        old: Option<&Value>,
    ) -> Result<Value, Error> {
        let spec = &with_clients(ctx)?;
        let host = node.host.as_deref().unwrap_or_default();
        let name = ctx.name_for(node);
        Ok(server::deployment(
            &name,
            host,
            self.image(spec)?,
            spec,
            old,
        ))
    }

    async fn add_node(&self, ctx: &ShootContext<'_>, node: &Node) -> Result<Labels, Error> {
        ensure_volumes(ctx, node, None).await
    }

    /// Recreates a deleted Service with its old address, because a volume's server cannot change.
    async fn update_node(&self, ctx: &ShootContext<'_>, node: &Node) -> Result<Labels, Error> {
        let wanted = |export: &str| ctx.cluster.spec.exports.iter().any(|e| e.name == export);
        for volume in node.volumes.iter().filter(|volume| !wanted(&volume.export)) {
            ctx.remove_if_unclaimed(&volume.name).await?;
        }
        let saved = node.metadata.as_ref().and_then(|saved| saved.get(ADDRESS));
        ensure_volumes(ctx, node, saved.map(String::as_str)).await
    }

    async fn delete_node(&self, ctx: &ShootContext<'_>, node: &Node) -> Result<(), Error> {
        for volume in &node.volumes {
            ctx.remove(&Kind::PERSISTENT_VOLUME, &volume.name).await?;
        }
        ctx.remove(&SERVICE, &ctx.name_for(node)).await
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
fn with_clients(ctx: &ShootContext) -> Result<Spec, Error> {
    let mut spec = ctx.cluster.spec.clone();
    let exports = spec.exports.iter_mut().enumerate();
    for (index, export) in exports.filter(|(_, export)| export.clients.is_empty()) {
        let ranges = ctx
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
async fn ensure_volumes(
    ctx: &ShootContext<'_>,
    node: &Node,
    address: Option<&str>,
) -> Result<Labels, Error> {
    let name = ctx.name_for(node);
    let mut service = server::service(&name);
    if let Some(address) = address {
        service["spec"]["clusterIP"] = address.into();
    }
    let service = ctx.ensure(&SERVICE, &name, Some(node), &service).await?;
    // The kubelet mounts from the host, where the names of Services do not resolve.
    let address = service["spec"]["clusterIP"].as_str();
    let address = address.ok_or_else(|| Error::Waiting(format!("Service {name} to get an IP")))?;
    if node.phase == Phase::Ready {
        for export in &ctx.cluster.spec.exports {
            let volume = volume(ctx.name(), export, address);
            let name = format!("{name}-{}", export.name);
            ctx.ensure(&Kind::PERSISTENT_VOLUME, &name, Some(node), &volume)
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

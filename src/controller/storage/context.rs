//! What a driver works with: the shoot, the names of a StorageCluster's objects, and their writes.

use serde_json::{Value, json};

use super::Error;
use crate::api::storage::{Node, StorageCluster};
use crate::api::{Kind, Meta, ObjectMeta, names};
use crate::client::drift;
use crate::client::storage::{claim, name_of};
use crate::client::{Client, Stored};
use crate::net::is_dns_label;
use crate::text::digest;

pub(super) const SERVICE: Kind = Kind::new("v1", "Service", "services");
pub(super) const CLASS: Kind = Kind::global("storage.k8s.io/v1", "StorageClass", "storageclasses");

/// The label that keeps Gardener from deleting the servers before pods have unmounted them.
pub(super) const NO_CLEANUP: &str = "shoot.gardener.cloud/no-cleanup";

/// With the prefix and a node's suffix, this fits the 63 characters of a Service's name.
const MAX_NAME: usize = 30;

/// Refuses a `name` that cannot be part of the names of objects and folders.
pub(super) fn check_name(field: &str, name: &str) -> Result<(), Error> {
    if is_dns_label(name, MAX_NAME) {
        return Ok(());
    }
    let cure = format!("use 1 to {MAX_NAME} lowercase letters, digits and inner dashes");
    Err(Error::field(field, format!("{name:?} is no name; {cure}")))
}

pub(super) struct ShootContext<'a> {
    pub(super) shoot: &'a Client,
    pub(super) cluster: &'a StorageCluster,
    /// The address ranges of the shoot's nodes. Empty if the Shoot names none.
    pub(super) node_networks: Vec<&'a str>,
    namespace: ObjectMeta,
}

impl<'a> ShootContext<'a> {
    pub(super) async fn open(
        shoot: &'a Client,
        cluster: &'a StorageCluster,
        node_networks: Vec<&'a str>,
    ) -> Result<Self, Error> {
        let name = name_of(cluster.metadata.name());
        let namespace: Option<Stored> = shoot.get(&Kind::NAMESPACE, "", &name).await?;
        let namespace = namespace.filter(|namespace| !namespace.metadata.is_deleting());
        let Stored { metadata } = namespace.ok_or_else(|| {
            Error::Waiting(format!(
                "gardener-resource-manager to create namespace {name} in the shoot"
            ))
        })?;
        Ok(Self {
            shoot,
            cluster,
            node_networks,
            namespace: metadata,
        })
    }

    /// The namespace, and the name of what the nodes share.
    pub(super) fn name(&self) -> &str {
        self.namespace.name()
    }

    /// The name of a node's objects. A machine's own may be too long.
    pub(super) fn name_for(&self, node: &Node) -> String {
        format!("{}-{}", self.name(), digest(&node.machine))
    }

    /// Makes the object `name` what `object` says, and returns it as it is then.
    pub(super) async fn ensure(
        &self,
        kind: &Kind,
        name: &str,
        node: Option<&Node>,
        object: &Value,
    ) -> Result<Value, Error> {
        let mut object = kind.manifest(object);
        let metadata = &mut object["metadata"];
        metadata["name"] = name.into();
        metadata["labels"][names::STORAGE_CLUSTER] = self.cluster.metadata.name().into();
        metadata["labels"][NO_CLEANUP] = "true".into();
        if let Some(node) = node {
            metadata["annotations"][names::STORAGE_MACHINE] = node.machine.as_str().into();
        }
        if !kind.namespaced {
            // So it goes even if the shoot is asleep or out of reach when the StorageCluster does.
            let owner = json!({"name": self.name(), "uid": self.namespace.uid});
            metadata["ownerReferences"] = json!([Kind::NAMESPACE.manifest(&owner)]);
        }
        // The digest shows a field that is no longer wanted; the comparison shows an edit by hand.
        object["metadata"]["annotations"][names::DIGEST] = digest(&object.to_string()).into();
        let read = || self.shoot.get::<Value>(kind, self.name(), name);
        if let Some(live) = read().await?.filter(|live| drift::contains(live, &object)) {
            return Ok(live);
        }
        self.shoot.apply(kind, self.name(), name, &object).await?;
        tracing::info!(kind = %kind.name, name, "apply in the shoot");
        Ok(read().await?.unwrap_or_default())
    }

    /// Deletes a PersistentVolume, unless a claim holds it.
    pub(super) async fn remove_if_unclaimed(&self, volume: &str) -> Result<(), Error> {
        let free = |live: &Value| claim(live).is_none();
        (self.remove_if(const { &Kind::PERSISTENT_VOLUME }, volume, free)).await
    }

    pub(super) async fn remove(&self, kind: &Kind, name: &str) -> Result<(), Error> {
        self.remove_if(kind, name, |_| true).await
    }

    /// Deletes the object if it passes `test`. One that changes in between is a conflict.
    pub(super) async fn remove_if(
        &self,
        kind: &Kind,
        name: &str,
        test: impl FnOnce(&Value) -> bool,
    ) -> Result<(), Error> {
        let live: Option<Value> = self.shoot.get(kind, self.name(), name).await?;
        let stored = live.filter(test).map(serde_json::from_value::<Stored>);
        if let Some(Ok(Stored { metadata })) = stored
            && !metadata.is_deleting()
        {
            let (uid, version) = (
                metadata.uid.as_deref(),
                metadata.resource_version.as_deref(),
            );
            (self.shoot.delete_if(kind, self.name(), name, uid, version)).await?;
            tracing::info!(kind = %kind.name, name, "delete in the shoot");
        }
        Ok(())
    }
}

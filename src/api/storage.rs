//! The StorageCluster resource: storage on the disks of one pool's machines.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::machine::MachineSet;
use super::{Labels, Meta, ObjectMeta, Quantity, names};

/// Storage on the disks of one worker pool.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub(crate) struct StorageCluster {
    #[schemars(skip)]
    #[serde(deserialize_with = "super::metadata")]
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: Spec,
    #[serde(default)]
    pub(crate) status: Status,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.driver == oldSelf.driver && self.pool == oldSelf.pool && self.path == oldSelf.path",
    "message": "driver, pool and path cannot change, as the data would stay behind; create another StorageCluster",
}]))]
pub(crate) struct Spec {
    /// The storage software, such as `nfs`.
    pub(crate) driver: String,
    /// The worker pool. Each of its machines becomes a storage node.
    pub(crate) pool: String,
    /// The folder on each machine that holds the data.
    pub(crate) path: String,
    /// Replaces the image that the controller has for the driver.
    pub(crate) image: Option<String>,
    /// What each node offers, each as a PersistentVolume.
    pub(crate) exports: Vec<Export>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Export {
    /// Names its folder below `path`.
    pub(crate) name: String,
    /// What claims are matched against. It is no quota.
    pub(crate) capacity: Quantity,
    /// The addresses or CIDR ranges that may mount it. Empty means the shoot's nodes.
    #[serde(default)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) clients: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    pub(crate) observed_generation: Option<i64>,
    #[schemars(with = "Option<String>")]
    pub(crate) state: Option<State>,
    /// What it waits for, or what is wrong.
    pub(crate) message: Option<String>,
    /// False if the last attempt to read the volumes from the shoot has failed.
    pub(crate) volumes_known: bool,
    /// What the driver has saved. It is there once the driver has added the cluster.
    pub(crate) metadata: Option<Labels>,
    pub(crate) nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum State {
    Progressing,
    Ready,
    Error,
    /// Nothing is done in the shoot, because it sleeps, moves or goes.
    Paused,
}

/// The storage of one machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Node {
    pub(crate) machine: String,
    pub(crate) machine_deployment: Option<String>,
    /// The machine's Node in the shoot.
    #[serde(rename = "nodeName")]
    pub(crate) host: Option<String>,
    #[schemars(with = "String")]
    pub(crate) phase: Phase,
    /// What the driver has saved. It is there once the driver has added the node.
    pub(crate) metadata: Option<Labels>,
    pub(crate) volumes: Vec<Volume>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    /// The machine has yet to join the shoot.
    #[default]
    Pending,
    /// Its Deployment is not ready.
    Deploying,
    Ready,
    /// The machine is on its way out, so it offers no free volume.
    Retiring,
    /// The machine has gone, and some of its objects have not.
    Deleting,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Volume {
    /// The PersistentVolume.
    pub(crate) name: String,
    pub(crate) export: String,
    /// The PersistentVolume's phase.
    pub(crate) phase: String,
    /// The namespace and name of the claim that holds it.
    pub(crate) claim: Option<String>,
    #[serde(rename = "claimUID")]
    pub(crate) claim_uid: Option<String>,
}

/// A bound volume, which goes with its machine. Without a `volume` it stands for those that any
/// machine of the pool may have, because they cannot be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BoundVolume {
    pub(crate) storage_cluster: String,
    pub(crate) volume: Option<String>,
    pub(crate) claim: Option<String>,
    pub(crate) machine: Option<String>,
    #[serde(skip)]
    pub(crate) claim_uid: Option<String>,
    #[serde(skip)]
    pub(crate) pool: String,
    #[serde(skip)]
    pub(crate) deployment: Option<String>,
}

impl StorageCluster {
    /// What its status says would be lost with its machines.
    pub(crate) fn bound_volumes(&self) -> Vec<BoundVolume> {
        let unknown = BoundVolume {
            storage_cluster: self.metadata.name().into(),
            pool: self.spec.pool.clone(),
            ..BoundVolume::default()
        };
        let mut volumes = Vec::new();
        let nodes = self.status.nodes.iter();
        for node in nodes.filter(|node| node.phase != Phase::Deleting) {
            volumes.extend(node.bound().map(|volume| BoundVolume {
                volume: Some(volume.name.clone()),
                claim: volume.claim.clone(),
                claim_uid: volume.claim_uid.clone(),
                machine: Some(node.machine.clone()),
                deployment: node.machine_deployment.clone(),
                ..unknown.clone()
            }));
        }
        // The finalizer comes before anything in the shoot.
        let refused = self.status.state == Some(State::Error)
            && !self.metadata.has_finalizer(names::STORAGE_FINALIZER);
        volumes.extend((!self.status.volumes_known && !refused).then_some(unknown));
        volumes
    }
}

impl Node {
    pub(crate) fn bound(&self) -> impl Iterator<Item = &Volume> {
        self.volumes.iter().filter(|volume| volume.claim.is_some())
    }
}

/// The specs of the StorageClusters that `set` carries from one seed to the next, by name.
///
/// Gardener does not move a StorageCluster, but it saves the annotations of MachineSets.
pub(crate) fn saved_on(set: &MachineSet) -> BTreeMap<String, Spec> {
    let text = set.metadata.annotation(names::SAVED_STORAGE);
    text.and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default()
}

impl BoundVolume {
    /// The volumes of a namespace's `clusters`. Those of a StorageCluster that has moved here on
    /// one of the `sets`, and is yet to be created again, are unknown.
    pub(crate) fn all<'a>(
        clusters: &[StorageCluster],
        sets: impl IntoIterator<Item = &'a MachineSet>,
    ) -> Vec<Self> {
        let mut saved: BTreeMap<String, Spec> = sets.into_iter().flat_map(saved_on).collect();
        saved.retain(|name, _| clusters.iter().all(|c| c.metadata.name() != name));
        let unknown = saved.into_iter().map(|(storage_cluster, spec)| Self {
            storage_cluster,
            pool: spec.pool,
            ..Self::default()
        });
        let known = clusters.iter().flat_map(StorageCluster::bound_volumes);
        known.chain(unknown).collect()
    }

    /// Whether it goes with that machine of that pool.
    pub(crate) fn is_on(&self, machine: &str, pool: Option<&str>) -> bool {
        match &self.machine {
            Some(own) => own == machine,
            None => pool.is_none_or(|pool| pool == self.pool),
        }
    }
}

impl fmt::Display for BoundVolume {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.volume, &self.claim) {
            (Some(volume), Some(claim)) => write!(f, "volume {volume} of claim {claim}"),
            _ => write!(
                f,
                "any bound volume of StorageCluster {}, whose volumes are unknown",
                self.storage_cluster
            ),
        }
    }
}

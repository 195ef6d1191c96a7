//! The StorageCluster resource: storage on the disks of one pool's machines.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Labels, Meta, ObjectMeta, Quantity};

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

#[derive(Clone, Debug, Deserialize, JsonSchema)]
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

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub(crate) struct Export {
    /// Names its folder below `path`.
    pub(crate) name: String,
    /// What claims are matched against. It is no quota.
    pub(crate) capacity: Quantity,
    /// The addresses or CIDR ranges that may mount it. Empty means all.
    #[serde(default)]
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
pub(crate) struct Stake {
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
    pub(crate) fn stakes(&self) -> Vec<Stake> {
        let unknown = Stake {
            storage_cluster: self.metadata.name().into(),
            pool: self.spec.pool.clone(),
            ..Stake::default()
        };
        let mut stakes = Vec::new();
        let nodes = self.status.nodes.iter();
        for node in nodes.filter(|node| node.phase != Phase::Deleting) {
            stakes.extend(node.bound().map(|volume| Stake {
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
            && !self.metadata.has_finalizer(super::names::STORAGE_FINALIZER);
        stakes.extend((!self.status.volumes_known && !refused).then_some(unknown));
        stakes
    }
}

impl Node {
    pub(crate) fn bound(&self) -> impl Iterator<Item = &Volume> {
        self.volumes.iter().filter(|volume| volume.claim.is_some())
    }
}

impl Stake {
    /// Whether it goes with that machine of that pool.
    pub(crate) fn is_on(&self, machine: &str, pool: Option<&str>) -> bool {
        match &self.machine {
            Some(own) => own == machine,
            None => pool.is_none_or(|pool| pool == self.pool),
        }
    }
}

impl fmt::Display for Stake {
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

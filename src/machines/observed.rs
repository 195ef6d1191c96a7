//! What exists in a Worker's namespace.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Snapshot;
use crate::api::json::items;
use crate::api::machine::{Machine, MachineDeployment, MachineSet};
use crate::api::{MachineClass, Meta, ObjectMeta, Secret, names};

/// The objects that a pass has read, by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Observed {
    pub(crate) deployments: BTreeMap<String, MachineDeployment>,
    pub(crate) sets: BTreeMap<String, MachineSet>,
    pub(crate) machines: BTreeMap<String, Machine>,
    pub(crate) classes: BTreeMap<String, MachineClass>,
    /// The Secrets that are labelled as belonging to a class.
    pub(crate) secrets: BTreeMap<String, Secret>,
    pub(crate) snapshot: Snapshot,
    pub(crate) mcm: Option<ControlPlaneDeployment>,
}

fn by_name<T>(objects: Vec<T>, metadata: fn(&T) -> &ObjectMeta) -> BTreeMap<String, T> {
    let entry = |object| (metadata(&object).name().to_owned(), object);
    objects.into_iter().map(entry).collect()
}

impl Observed {
    pub(crate) fn new(
        deployments: Vec<MachineDeployment>,
        sets: Vec<MachineSet>,
        machines: Vec<Machine>,
        classes: Vec<MachineClass>,
        secrets: Vec<Secret>,
    ) -> Self {
        Self {
            snapshot: Snapshot::new(&deployments, &sets, &machines),
            deployments: by_name(deployments, |d| &d.metadata),
            sets: by_name(sets, |s| &s.metadata),
            machines: by_name(machines, |m| &m.metadata),
            classes: by_name(classes, |c| &c.metadata),
            secrets: by_name(secrets, |s| &s.metadata),
            mcm: None,
        }
    }

    /// The class that a deployment refers to.
    pub(crate) fn class_of(&self, deployment: &MachineDeployment) -> Option<&MachineClass> {
        self.classes.get(&deployment.spec.template.spec.class.name)
    }
}

/// A Deployment of the shoot's control plane: MCM or the autoscaler.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ControlPlaneDeployment {
    #[serde(deserialize_with = "crate::api::metadata")]
    pub(crate) metadata: ObjectMeta,
    spec: Spec,
    status: Status,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Spec {
    replicas: i32,
    template: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    observed_generation: i64,
    replicas: i32,
    updated_replicas: i32,
    available_replicas: i32,
}

impl ControlPlaneDeployment {
    pub(crate) fn replicas(&self) -> i32 {
        self.spec.replicas
    }

    /// The name and the image of each container.
    pub(crate) fn images(&self) -> impl Iterator<Item = (&str, &str)> {
        let containers = items(&self.spec.template["spec"]["containers"]);
        containers.filter_map(|c| c["name"].as_str().zip(c["image"].as_str()))
    }

    /// Whether dependency-watchdog has scaled it down, because the nodes cannot reach their API
    /// server. MCM would otherwise replace them all as unhealthy.
    pub(crate) fn is_held_by_watchdog(&self) -> bool {
        self.replicas() == 0 && self.metadata.annotation(names::WATCHDOG_ACTIVE).is_some()
    }

    /// Whether it may still have a pod.
    pub(crate) fn is_running(&self) -> bool {
        self.spec.replicas > 0 || self.status.replicas > 0
    }

    /// Whether Kubernetes reports pods that are missing or outdated. Where no deployment controller
    /// has ever reported, MCM runs some other way, and the machines are the only evidence.
    pub(crate) fn is_rolling_out(&self) -> bool {
        let Self {
            metadata,
            spec,
            status,
        } = self;
        status.observed_generation > 0
            && spec.replicas > 0
            && (Some(status.observed_generation) < metadata.generation
                || status.updated_replicas < spec.replicas
                || status.available_replicas < spec.replicas)
    }
}

//! One namespace and its cloud. It takes writes as the API server does, and judges them.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Dice;
use crate::api::machine::{Machine, MachineDeployment, MachineSet};
use crate::api::status::Bounds;
use crate::api::{MachineClass, Meta, ObjectMeta, Secret};
use crate::plan::state::SavedMachines;
use crate::plan::{Action, Change, Desired, Observed, Snapshot};

#[derive(Default)]
pub(super) struct World {
    pub(super) deployments: BTreeMap<String, MachineDeployment>,
    pub(super) sets: BTreeMap<String, MachineSet>,
    pub(super) machines: BTreeMap<String, Machine>,
    pub(super) classes: BTreeMap<String, MachineClass>,
    pub(super) secrets: BTreeMap<String, Secret>,
    /// By the name of their machine.
    pub(super) vms: BTreeSet<String>,
    pub(super) mcm_runs: bool,
    /// The node groups as the autoscaler knows them.
    pub(super) published: Vec<Bounds>,
    pub(super) version: u64,
    pub(super) log: Vec<String>,
}

pub(super) fn mark_deleted(metadata: &mut ObjectMeta) {
    metadata.deletion_timestamp = Some(Time(jiff::Timestamp::UNIX_EPOCH));
}

impl World {
    pub(super) fn new() -> Self {
        Self {
            mcm_runs: true,
            ..Self::default()
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot {
            deployments: self
                .deployments
                .iter()
                .map(|(name, d)| (name.clone(), d.into()))
                .collect(),
            sets: self
                .sets
                .iter()
                .map(|(name, s)| (name.clone(), s.into()))
                .collect(),
            machines: self
                .machines
                .iter()
                .map(|(name, m)| (name.clone(), m.into()))
                .collect(),
        }
    }

    /// Reads one of the five kinds into `observed`.
    pub(super) fn read(&self, kind: usize, observed: &mut Observed) {
        let snapshot = &mut observed.snapshot;
        match kind {
            0 => {
                snapshot.deployments = self
                    .deployments
                    .iter()
                    .map(|(name, d)| (name.clone(), d.into()))
                    .collect();
                observed.deployments.clone_from(&self.deployments);
            }
            1 => {
                snapshot.sets = self
                    .sets
                    .iter()
                    .map(|(name, s)| (name.clone(), s.into()))
                    .collect();
            }
            2 => {
                snapshot.machines = self
                    .machines
                    .iter()
                    .map(|(name, m)| (name.clone(), m.into()))
                    .collect();
            }
            3 => observed.classes.clone_from(&self.classes),
            _ => {
                observed.secrets.clone_from(&self.secrets);
                observed.mcm =
                    serde_json::from_value(json!({"spec": {"replicas": i32::from(self.mcm_runs)}}))
                        .unwrap();
            }
        }
    }

    /// Gives a deployment a new version, and a new generation if its spec has changed.
    pub(super) fn touch(&mut self, name: &str, spec: bool) {
        self.version += 1;
        if let Some(MachineDeployment { metadata, .. }) = self.deployments.get_mut(name) {
            metadata.resource_version = Some(self.version.to_string());
            metadata.generation = Some(metadata.generation.unwrap_or(0) + i64::from(spec));
        }
    }

    pub(super) fn autoscale(&mut self, dice: &mut Dice) {
        let Some(Bounds {
            name,
            minimum,
            maximum,
            ..
        }) = dice.pick(self.published.clone())
        else {
            return;
        };
        if let Some(deployment) = self.deployments.get_mut(&name) {
            deployment.spec.replicas = dice.within(minimum, maximum);
            self.log.push(format!(
                "autoscaler: {name} to {}",
                deployment.spec.replicas
            ));
            self.touch(&name, true);
        }
    }

    /// Moves to a seed that has nothing but the saved state. The VMs run on.
    pub(super) fn migrate(&mut self) -> SavedMachines {
        let sets = self.sets.values().map(|s| json!({"metadata": s.metadata, "spec": {"replicas": s.spec.replicas, "template": s.spec.template}}));
        let machines = self
            .machines
            .values()
            .map(|m| json!({"metadata": m.metadata, "spec": m.spec}));
        let saved = SavedMachines::of(
            &self.snapshot(),
            &sets.collect::<Vec<_>>(),
            &machines.collect::<Vec<_>>(),
        );
        self.log.push("migrate".into());
        let (vms, log) = (std::mem::take(&mut self.vms), std::mem::take(&mut self.log));
        *self = Self {
            vms,
            log,
            version: self.version,
            ..Self::default()
        };
        saved
    }

    /// Carries out a write of a plan for `desired`. False on a conflict.
    pub(super) fn write(&mut self, change: &Change, desired: &Desired) -> bool {
        let Change {
            kind, name, action, ..
        } = change;
        self.log.push(format!(
            "{} {}: {name} ({})",
            action.verb(),
            kind.name,
            change.reason
        ));
        match (&*kind.name, action) {
            ("MachineDeployment", _) => self.write_deployment(name, action, desired),
            ("MachineClass", Action::Delete { .. }) => {
                self.assert_unused(name);
                self.classes.remove(name);
                true
            }
            ("Secret", Action::Delete { .. }) => {
                self.assert_unused(name);
                assert!(
                    !self.classes.contains_key(name),
                    "a Secret goes before its class"
                );
                self.secrets.remove(name);
                true
            }
            ("Machine", Action::Create(object)) => {
                assert!(self.vms.contains(name), "a machine is revived");
                create(&mut self.machines, name, object)
            }
            ("Machine", Action::Patch(patch)) => {
                assert!(desired.hibernating, "a machine will not be drained");
                let labels: crate::api::Labels =
                    serde_json::from_value(patch["metadata"]["labels"].clone()).unwrap();
                self.machines.get_mut(name).into_iter().for_each(|m| {
                    m.metadata
                        .labels
                        .get_or_insert_default()
                        .extend(labels.clone());
                });
                true
            }
            ("Machine" | "MachineSet", Action::Delete { .. }) => {
                assert!(
                    desired.hibernating && desired.faults.is_empty(),
                    "a machine is lost"
                );
                let set = self.sets.get_mut(name).map(|set| &mut set.metadata);
                set.or(self.machines.get_mut(name).map(|m| &mut m.metadata))
                    .into_iter()
                    .for_each(mark_deleted);
                true
            }
            ("MachineSet", Action::Create(object)) => create(&mut self.sets, name, object),
            ("Secret", Action::Create(object)) => create(&mut self.secrets, name, object),
            ("MachineClass", Action::Create(object)) => {
                assert!(
                    self.secrets.contains_key(name),
                    "a class comes before its Secret"
                );
                create(&mut self.classes, name, object)
            }
            _ => panic!("nothing has changed that would explain this write"),
        }
    }

    fn write_deployment(&mut self, name: &str, action: &Action, desired: &Desired) -> bool {
        let group = desired.groups.iter().find(|group| group.name() == name);
        match (action, self.deployments.get_mut(name)) {
            (Action::Create(object), None) => drop(create(&mut self.deployments, name, object)),
            (Action::Create(_), Some(_)) => return false,
            (Action::Patch(patch), Some(live)) => {
                let guard = patch["metadata"]["resourceVersion"].as_str();
                if guard.is_some() && guard != live.metadata.resource_version.as_deref() {
                    return false;
                }
                let (before, bounds) = (live.spec.clone(), &group.unwrap().bounds);
                *live = patched(live, patch);
                let decided = (bounds.minimum..=bounds.maximum).contains(&before.replicas)
                    && !desired.hibernating;
                assert!(
                    !decided || live.spec.replicas == before.replicas,
                    "a decision of the autoscaler is undone"
                );
                if live.spec == before {
                    self.touch(name, false);
                    return true;
                }
            }
            (Action::Delete { .. }, Some(live)) => {
                assert!(
                    group.is_none() && desired.faults.is_empty(),
                    "a deployment is lost"
                );
                mark_deleted(&mut live.metadata);
            }
            (_, None) => return true,
        }
        let live = &self.deployments[name];
        assert!(
            live.metadata.is_deleting()
                || self
                    .classes
                    .contains_key(&live.spec.template.spec.class.name),
            "a deployment has no class"
        );
        self.touch(name, true);
        true
    }

    fn assert_unused(&self, class: &str) {
        let machines = self.machines.values().map(|machine| &machine.spec);
        let deployments = self
            .deployments
            .values()
            .filter(|d| !d.metadata.is_deleting());
        let mut specs = machines.chain(deployments.map(|d| &d.spec.template.spec));
        assert!(
            specs.all(|spec| spec.class.name != class),
            "a class in use is deleted"
        );
    }

    /// What must hold when a pass for `desired` reports success.
    pub(super) fn assert_done(&self, desired: &Desired) {
        assert!(
            !desired.hibernating || self.vms.is_empty(),
            "asleep with machines"
        );
        for machine in self.machines.values() {
            assert!(
                desired
                    .groups
                    .iter()
                    .any(|group| group.class_name() == machine.spec.class.name),
                "success in mid-roll"
            );
        }
        for group in desired.groups.iter().filter(|_| !desired.hibernating) {
            assert_eq!(
                self.deployments[group.name()].spec.template.spec.class.name,
                group.class_name()
            );
        }
    }
}

fn create<T: DeserializeOwned>(
    objects: &mut BTreeMap<String, T>,
    name: &str,
    object: &Value,
) -> bool {
    !objects.contains_key(name)
        && objects
            .insert(name.into(), T::deserialize(object).unwrap())
            .is_none()
}

fn patched<T: Serialize + DeserializeOwned>(live: &T, patch: &Value) -> T {
    fn merge(target: &mut Value, patch: &Value) {
        let (Some(fields), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
            return target.clone_from(patch);
        };
        for (key, change) in changes {
            merge(fields.entry(key).or_insert(Value::Null), change);
        }
        fields.retain(|_, field| !field.is_null());
    }
    let mut object = json!(live);
    merge(&mut object, patch);
    serde_json::from_value(object).unwrap()
}

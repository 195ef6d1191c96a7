//! The machines of one namespace, and how they relate to their sets and deployments.

use std::collections::BTreeMap;

use super::states::{DeploymentState, MachineState, SetState, TemplateId};
use crate::api::machine::{Machine, MachineDeployment, MachineSet};
use crate::api::{Meta, ObjectMeta};

/// The state of each object, by its name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Snapshot {
    pub(crate) deployments: BTreeMap<String, DeploymentState>,
    pub(crate) sets: BTreeMap<String, SetState>,
    pub(crate) machines: BTreeMap<String, MachineState>,
}

impl Snapshot {
    pub(crate) fn new<'a>(
        deployments: impl IntoIterator<Item = &'a MachineDeployment>,
        sets: impl IntoIterator<Item = &'a MachineSet>,
        machines: impl IntoIterator<Item = &'a Machine>,
    ) -> Self {
        let name = |metadata: &ObjectMeta| metadata.name().to_owned();
        let (deployments, sets) = (deployments.into_iter(), sets.into_iter());
        let machines = machines.into_iter();
        Self {
            deployments: deployments.map(|d| (name(&d.metadata), d.into())).collect(),
            sets: sets.map(|s| (name(&s.metadata), s.into())).collect(),
            machines: machines.map(|m| (name(&m.metadata), m.into())).collect(),
        }
    }

    /// Whether `machine` is of another template than its deployment has now.
    pub(crate) fn is_outdated(&self, machine: &MachineState) -> bool {
        let deployment = self.deployments.get(self.deployment_of(machine));
        deployment.is_some_and(|d| !self.is_of_template(machine, d.template, &d.class))
    }

    /// Whether `machine` is of that template. Without its set, only the `class` can tell.
    pub(crate) fn is_of_template(
        &self,
        machine: &MachineState,
        template: TemplateId,
        class: &str,
    ) -> bool {
        match self.sets.get(&*machine.set) {
            Some(set) => set.template == template,
            None => *machine.class == *class,
        }
    }

    /// The machines that are not being deleted, by the name of their deployment.
    pub(crate) fn by_deployment(&self) -> BTreeMap<&str, Vec<(&str, &MachineState)>> {
        let mut all: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (name, machine) in self.machines.iter().filter(|(_, m)| !m.deleting) {
            let machines = all.entry(self.deployment_of(machine)).or_default();
            machines.push((name.as_str(), machine));
        }
        all
    }

    /// The class of the machine's set, or else its own. An update in place changes the set first.
    pub(crate) fn class_of<'a>(&'a self, machine: &'a MachineState) -> &'a str {
        self.sets
            .get(&*machine.set)
            .map_or(&machine.class, |set| &set.class)
    }

    /// The name of the deployment that `machine` counts for; empty if there is none.
    pub(crate) fn deployment_of<'a>(&'a self, machine: &'a MachineState) -> &'a str {
        self.sets
            .get(&*machine.set)
            .map_or(&machine.deployment, |set| &set.deployment)
    }

    /// Whether there may be machines. The counters can be ahead of the Machines, or behind.
    pub(crate) fn has_machines(&self) -> bool {
        !self.machines.is_empty() || self.deployments.values().any(|d| d.current > 0)
    }

    /// Whether MCM has yet to adopt a restored machine or its set. Deleting the deployment before
    /// that would leave the VM behind.
    pub(crate) fn has_unclaimed(&self) -> bool {
        let awaits_owner = |set: &SetState| {
            !set.owned && (self.deployments.get(&*set.deployment)).is_some_and(|d| !d.deleting)
        };
        let mut machines = self.machines.values();
        machines.any(|m| m.unclaimed || self.sets.get(&*m.set).is_some_and(awaits_owner))
    }

    /// Whether the last operation of a machine has failed, by its own word or its deployment's.
    pub(crate) fn has_failures(&self) -> bool {
        self.machines.values().any(|m| m.failure.is_some())
            || self.deployments.values().any(|d| !d.failed.is_empty())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.deployments.is_empty() && self.sets.is_empty() && self.machines.is_empty()
    }

    /// The sets that no deployment will scale down.
    pub(crate) fn stray_sets(&self) -> impl Iterator<Item = &str> {
        let stray =
            |set: &SetState| !set.deleting && !self.deployments.contains_key(&*set.deployment);
        self.sets
            .iter()
            .filter(move |(_, set)| stray(set))
            .map(|(name, _)| name.as_str())
    }

    /// The machines that no set will remove.
    pub(crate) fn stray_machines(&self) -> impl Iterator<Item = &str> {
        let stray = |machine: &MachineState| {
            !machine.deleting && !machine.unclaimed && !self.sets.contains_key(&*machine.set)
        };
        self.machines
            .iter()
            .filter(move |(_, m)| stray(m))
            .map(|(name, _)| name.as_str())
    }
}

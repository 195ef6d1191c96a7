//! The machines of one namespace, cut down to what waiting needs.
//!
//! The controller keeps one for every namespace of the seed, so these types stay small, and they
//! leave out whatever changes without meaning, such as heartbeats.

use std::collections::BTreeMap;

use crate::api::machine::{
    FailedMachine, Machine, MachineDeployment, MachineOperation, MachineSet,
};
use crate::api::{Meta, names};

/// All by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Snapshot {
    pub(crate) deployments: BTreeMap<String, DeploymentState>,
    pub(crate) sets: BTreeMap<String, SetState>,
    pub(crate) machines: BTreeMap<String, MachineState>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DeploymentState {
    /// Empty on a deployment from before Gardener set that label.
    pub(crate) pool: Box<str>,
    pub(crate) class: Box<str>,
    pub(crate) generation: i64,
    pub(crate) observed_generation: i64,
    pub(crate) deleting: bool,
    /// Its machines are updated in place, when the shoot's owner selects them.
    pub(crate) manual: bool,
    pub(crate) desired: i32,
    pub(crate) current: i32,
    pub(crate) updated: i32,
    pub(crate) available: i32,
    pub(crate) unavailable: i32,
    /// Failed machines that MCM keeps for inspection.
    pub(crate) preserved: i32,
    /// The first of its conditions that is not as it should be.
    pub(crate) complaint: Option<Box<str>>,
    pub(crate) failed: Box<[FailedMachine]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SetState {
    pub(crate) deployment: Box<str>,
    pub(crate) class: Box<str>,
    pub(crate) deleting: bool,
    pub(crate) desired: i32,
    pub(crate) current: i32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct MachineState {
    /// Empty if no deployment selects it.
    pub(crate) deployment: Box<str>,
    /// Empty if no set owns it.
    pub(crate) set: Box<str>,
    pub(crate) class: Box<str>,
    pub(crate) phase: Phase,
    pub(crate) in_place: InPlace,
    pub(crate) deleting: bool,
    /// It will be deleted without a drain.
    pub(crate) forced: bool,
    /// It was restored and MCM has yet to take it up, so deleting it now would leave its VM behind.
    pub(crate) unclaimed: bool,
    /// Its last operation, if that failed.
    pub(crate) failure: Option<Box<MachineOperation>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    #[default]
    Starting,
    Running,
    /// Its node has stopped reporting, or its creation fails.
    Unhealthy,
    /// It has failed, and MCM keeps it for inspection.
    Preserved,
}

/// Where a machine stands in an update in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum InPlace {
    #[default]
    Untouched,
    Candidate,
    Updating,
    Updated,
}

impl Snapshot {
    /// The class that `machine` runs by. An update in place moves it to the new set first.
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

    pub(crate) fn has_unclaimed(&self) -> bool {
        self.machines.values().any(|machine| machine.unclaimed)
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

impl From<&MachineDeployment> for DeploymentState {
    fn from(deployment: &MachineDeployment) -> Self {
        let MachineDeployment {
            metadata,
            spec,
            status,
        } = deployment;
        Self {
            pool: metadata.label(names::POOL_LABEL).unwrap_or_default().into(),
            class: spec.template.spec.class.name.as_str().into(),
            generation: metadata.generation.unwrap_or_default(),
            observed_generation: status.observed_generation,
            deleting: metadata.is_deleting(),
            manual: spec.strategy.manual(),
            desired: spec.replicas,
            current: status.replicas,
            updated: status.updated_replicas,
            available: status.available_replicas,
            unavailable: status.unavailable_replicas,
            preserved: status.preserved_failed_replicas,
            complaint: complaint(deployment).map(Into::into),
            failed: status.failed_machines.as_slice().into(),
        }
    }
}

fn complaint(deployment: &MachineDeployment) -> Option<String> {
    let conditions = &deployment.status.conditions;
    let expected = [
        ("Frozen", "False"),
        ("ReplicaFailure", "False"),
        ("Progressing", "True"),
        ("Available", "True"),
    ];
    expected.into_iter().find_map(|(name, good)| {
        match conditions.iter().find(|c| c.type_ == name) {
            Some(c) if c.status != good => Some(format!("{name} is {}: {}", c.status, c.message)),
            None if name == "Available" => Some("it is not reported as available".into()),
            _ => None,
        }
    })
}

impl From<&MachineSet> for SetState {
    fn from(set: &MachineSet) -> Self {
        // A restored set has no owner until MCM adopts it.
        let deployment = set
            .metadata
            .owner("MachineDeployment")
            .or(set.metadata.label(names::DEPLOYMENT_LABEL));
        Self {
            deployment: deployment.unwrap_or_default().into(),
            class: set.spec.template.spec.class.name.as_str().into(),
            deleting: set.metadata.is_deleting(),
            desired: set.spec.replicas,
            current: set.status.replicas,
        }
    }
}

impl From<&Machine> for MachineState {
    fn from(machine: &Machine) -> Self {
        let Machine {
            metadata,
            spec,
            status,
        } = machine;
        let phase = match status.current_status.phase.as_str() {
            "" | "Pending" | "Available" | "Terminating" => Phase::Starting,
            "Running" | "InPlaceUpdating" | "InPlaceUpdateSuccessful" => Phase::Running,
            "Failed" if status.current_status.preserve_expiry_time.is_some() => Phase::Preserved,
            _ => Phase::Unhealthy,
        };
        let update = status
            .conditions
            .iter()
            .find(|c| c.type_ == "InPlaceUpdate");
        let failed = status.last_operation.state == "Failed" && phase != Phase::Preserved;
        Self {
            deployment: metadata
                .label(names::DEPLOYMENT_LABEL)
                .unwrap_or_default()
                .into(),
            set: metadata.owner("MachineSet").unwrap_or_default().into(),
            class: spec.class.name.as_str().into(),
            phase,
            in_place: match update.map(|c| c.reason.as_str()) {
                None => InPlace::Untouched,
                Some("CandidateForUpdate") => InPlace::Candidate,
                Some("UpdateSuccessful") => InPlace::Updated,
                Some(_) => InPlace::Updating,
            },
            deleting: metadata.is_deleting(),
            forced: metadata.label(names::FORCE_DELETION_LABEL) == Some("True"),
            unclaimed: (!spec.provider_id.is_empty() || metadata.label("node").is_some())
                && metadata.label(names::DEPLOYMENT_LABEL).is_some()
                && metadata.owner("MachineSet").is_none()
                && metadata.finalizers.as_ref().is_none_or(Vec::is_empty),
            failure: failed.then(|| Box::new(status.last_operation.clone())),
        }
    }
}

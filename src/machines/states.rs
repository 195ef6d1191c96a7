//! What matters of a MachineDeployment, a MachineSet and a Machine.
//!
//! The controller keeps these for every machine of the seed. So they are small, and they leave out
//! whatever changes without meaning, such as heartbeats.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use jiff::Timestamp;

use super::{detached, signature};
use crate::api::machine::{
    FailedMachine, Machine, MachineDeployment, MachineOperation, MachineSet, MachineTemplate,
};
use crate::api::rollout::RollRecord;
use crate::api::{Meta, duration, names};

/// A hash of a template. Two are equal if MCM would not roll from one to the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TemplateId(u64);

impl From<&MachineTemplate> for TemplateId {
    /// MCM ignores the node template, the timeouts, the class's kind and its own hash label.
    fn from(template: &MachineTemplate) -> Self {
        let MachineTemplate { metadata, spec } = template;
        let mut hasher = DefaultHasher::new();
        (&spec.class.name, &spec.provider_id, &metadata.annotations).hash(&mut hasher);
        let labels = metadata.labels.iter();
        for label in labels.filter(|(key, _)| *key != names::TEMPLATE_HASH_LABEL) {
            label.hash(&mut hasher);
        }
        Self(hasher.finish())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct DeploymentState {
    /// Empty on a deployment from before Gardener set that label.
    pub(crate) pool: Box<str>,
    pub(crate) class: Box<str>,
    pub(crate) template: TemplateId,
    pub(crate) generation: i64,
    pub(crate) observed_generation: i64,
    pub(crate) deleting: bool,
    /// Its machines are updated in place, when the shoot's owner selects them.
    pub(crate) manual: bool,
    pub(crate) paused: bool,
    /// A `machines` command is deleting it.
    pub(crate) deleted_by_command: bool,
    /// How many of its replicas stand in for detached machines.
    pub(crate) detached: usize,
    pub(crate) record: Option<Box<RollRecord>>,
    pub(crate) desired: i32,
    pub(crate) current: i32,
    pub(crate) updated: i32,
    pub(crate) available: i32,
    pub(crate) unavailable: i32,
    /// Failed machines that MCM keeps for inspection.
    pub(crate) preserved: i32,
    /// The first of its conditions that is not as it should be.
    pub(crate) bad_condition: Option<Box<str>>,
    pub(crate) failed: Box<[FailedMachine]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SetState {
    pub(crate) deployment: Box<str>,
    /// False after a restore, until its deployment has adopted it.
    pub(crate) owned: bool,
    pub(crate) class: Box<str>,
    pub(crate) template: TemplateId,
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
    pub(crate) stage: Stage,
    pub(crate) in_place: InPlace,
    pub(crate) deleting: bool,
    /// It will be deleted without a drain.
    pub(crate) skips_drain: bool,
    /// MCM has yet to adopt it after a restore, so deleting it now would leave its VM behind.
    pub(crate) unclaimed: bool,
    /// Its last operation, if that failed.
    pub(crate) failure: Option<Box<MachineOperation>>,
    pub(crate) step: Option<Box<TimedStep>>,
}

/// A join, a drain or an update in place, for which MCM has a timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TimedStep {
    pub(crate) since: Timestamp,
    /// The pool's own timeout.
    pub(crate) timeout: Option<Duration>,
    /// What MCM takes without one, as Gardener runs it.
    pub(crate) default_timeout: Duration,
}

impl TimedStep {
    /// When MCM stops waiting.
    pub(crate) fn deadline(&self) -> Option<Timestamp> {
        let timeout = self.timeout.unwrap_or(self.default_timeout);
        self.since.checked_add(timeout).ok()
    }

    fn of(
        Machine {
            metadata,
            spec,
            status,
        }: &Machine,
    ) -> Option<Self> {
        let current = &status.current_status;
        let (since, timeout, minutes) = match current.phase.as_str() {
            _ if metadata.is_deleting() => (&metadata.deletion_timestamp, &spec.drain_timeout, 120),
            "" | "Pending" => (&metadata.creation_timestamp, &spec.creation_timeout, 20),
            "InPlaceUpdating" => (&current.last_update_time, &spec.in_place_update_timeout, 20),
            // The drain before an update in place has no phase of its own.
            _ => {
                let selected = status
                    .conditions
                    .iter()
                    .find(|c| c.reason == "SelectedForUpdate")?;
                (&selected.since, &spec.drain_timeout, 120)
            }
        };
        Some(Self {
            since: since.as_ref()?.0,
            timeout: timeout.as_deref().and_then(duration::parse),
            default_timeout: Duration::from_mins(minutes),
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    /// It is being created, updated in place or deleted.
    #[default]
    Changing,
    Running,
    /// Its node has stopped reporting, or its creation fails.
    Unhealthy,
    /// It has failed, and MCM keeps it for inspection on purpose.
    Preserved,
}

/// How far a machine has ever come. It says nothing of one that is being deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    #[default]
    NoVm,
    Booting,
    Joined,
}

impl Stage {
    fn of(machine: &Machine) -> Self {
        let (status, last) = (&machine.status, &machine.status.last_operation);
        let joined = match status.current_status.phase.as_str() {
            "" | "Pending" | "CrashLoopBackOff" => false,
            "Failed" => last.type_ != "Create" || last.state == "Successful",
            _ => true,
        };
        match (joined, machine.has_vm()) {
            (true, _) => Self::Joined,
            (false, true) => Self::Booting,
            (false, false) => Self::NoVm,
        }
    }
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

impl MachineState {
    pub(crate) fn is_ready(&self) -> bool {
        self.phase == Phase::Running && !self.deleting
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.failure.is_some() || (self.phase == Phase::Unhealthy && !self.deleting)
    }

    pub(crate) fn is_preserved(&self) -> bool {
        self.phase == Phase::Preserved && !self.deleting
    }

    /// Whether it had joined, and is now unhealthy or has failed.
    pub(crate) fn has_gone_bad(&self) -> bool {
        self.stage == Stage::Joined
            && matches!(self.phase, Phase::Unhealthy | Phase::Preserved)
            && !self.deleting
    }

    /// When a VM that is booting counts as one that does not join. That is shortly before MCM's
    /// own timeout, after which the Machine is soon gone.
    pub(crate) fn overdue_at(&self) -> Option<Timestamp> {
        if self.stage != Stage::Booting || self.deleting {
            return None;
        }
        if self.phase != Phase::Changing {
            return Some(Timestamp::UNIX_EPOCH);
        }
        let step = self.step.as_ref()?;
        let timeout = step.timeout.unwrap_or(step.default_timeout);
        step.since.checked_add(timeout / 10 * 9).ok()
    }

    /// Whether no MachineSet owns it, and none is going to adopt it.
    pub(crate) fn is_unowned(&self) -> bool {
        self.set.is_empty() && self.deployment.is_empty()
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
            template: (&spec.template).into(),
            generation: metadata.generation.unwrap_or_default(),
            observed_generation: status.observed_generation,
            deleting: metadata.is_deleting(),
            manual: spec.strategy.manual(),
            paused: spec.paused,
            deleted_by_command: signature::command(metadata).is_some(),
            detached: detached::listed(deployment).len(),
            record: RollRecord::of(metadata).map(Box::new),
            desired: spec.replicas,
            current: status.replicas,
            updated: status.updated_replicas,
            available: status.available_replicas,
            unavailable: status.unavailable_replicas,
            preserved: status.preserved_failed_replicas,
            bad_condition: bad_condition(deployment).map(Into::into),
            failed: status.failed_machines.as_slice().into(),
        }
    }
}

fn bad_condition(deployment: &MachineDeployment) -> Option<String> {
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
        let owner = set.metadata.owner("MachineDeployment");
        let deployment = owner.or(set.metadata.label(names::DEPLOYMENT_LABEL));
        Self {
            deployment: deployment.unwrap_or_default().into(),
            owned: owner.is_some(),
            class: set.spec.template.spec.class.name.as_str().into(),
            template: (&set.spec.template).into(),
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
            "" | "Pending" | "InPlaceUpdating" | "Terminating" => Phase::Changing,
            // `Available` is the last phase where MCM runs without a shoot's API server.
            "Running" | "Available" | "InPlaceUpdateSuccessful" => Phase::Running,
            "Failed" if status.current_status.preserve_expiry_time.is_some() => Phase::Preserved,
            _ => Phase::Unhealthy,
        };
        let deleting = metadata.is_deleting();
        let failed = status.last_operation.state == "Failed"
            && (deleting || matches!(phase, Phase::Changing | Phase::Unhealthy));
        let mut conditions = status.conditions.iter();
        let update = conditions.find(|condition| condition.type_ == "InPlaceUpdate");
        let set = metadata.owner("MachineSet");
        let label = metadata.label(names::DEPLOYMENT_LABEL);
        // A migration gives a machine without an owner this label only to have it saved.
        let only_saved = set.is_none()
            && metadata.annotation(names::DETACHED_FROM).is_some()
            && metadata.label(names::TEMPLATE_HASH_LABEL).is_none();
        Self {
            deployment: label.filter(|_| !only_saved).unwrap_or_default().into(),
            set: set.unwrap_or_default().into(),
            class: spec.class.name.as_str().into(),
            phase,
            stage: Stage::of(machine),
            in_place: match update.map(|condition| condition.reason.as_str()) {
                None => InPlace::Untouched,
                Some("CandidateForUpdate") => InPlace::Candidate,
                Some("UpdateSuccessful") => InPlace::Updated,
                Some(_) => InPlace::Updating,
            },
            deleting,
            skips_drain: metadata.label(names::FORCE_DELETION_LABEL) == Some("True"),
            unclaimed: machine.has_vm()
                && label.is_some()
                && set.is_none()
                && metadata.finalizers.as_ref().is_none_or(Vec::is_empty),
            failure: failed.then(|| Box::new(status.last_operation.clone())),
            step: TimedStep::of(machine).map(Box::new),
        }
    }
}

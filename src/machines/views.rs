//! A pool, a zone and a machine as people see them. They are documented JSON: only add to them.

use serde::Serialize;

use super::drain::{DisruptionBudget, Drain};
use super::joining::Joining;
use super::nodes::{NodeState, Pod};
use super::states::MachineState;
use crate::api::json::non_empty;
use crate::api::machine::{Machine, MachineDeployment};
use crate::api::rollout::RollRecord;
use crate::api::storage::BoundVolume;
use crate::api::{IntOrString, Meta, names};
use crate::delegate::Limit;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PoolView {
    /// `None` for deployments that name no pool.
    pub(crate) name: Option<String>,
    pub(crate) machine_type: Option<String>,
    pub(crate) image: Option<String>,
    #[serde(rename = "groups")]
    pub(crate) zones: Vec<ZoneView>,
}

/// A MachineDeployment with its machines.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ZoneView {
    /// The name of the MachineDeployment.
    pub(crate) name: String,
    pub(crate) pool: Option<String>,
    pub(crate) zone: Option<String>,
    /// The Worker asks for it.
    pub(crate) wanted: bool,
    /// Its replicas, without those that stand in for detached machines.
    pub(crate) target: usize,
    pub(crate) minimum: Option<i32>,
    pub(crate) maximum: Option<i32>,
    /// The ready machines, without the detached ones.
    pub(crate) ready: usize,
    /// The outdated machines, and the detached ones, which only wait to be replaced.
    pub(crate) needs_update: usize,
    pub(crate) detached: usize,
    /// An edit was taken back in mid-roll, so the machines that it has made are the ones to go.
    pub(crate) taken_back: bool,
    pub(crate) machines: Vec<MachineView>,
    #[serde(skip)]
    pub(crate) deployment: MachineDeployment,
    #[serde(skip)]
    pub(super) has_class: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct MachineView {
    pub(crate) name: String,
    pub(crate) node: Option<String>,
    #[serde(rename = "providerID")]
    pub(crate) provider_id: Option<String>,
    pub(crate) phase: String,
    pub(crate) ready: bool,
    pub(crate) needs_update: bool,
    pub(crate) detached: bool,
    pub(crate) failing: bool,
    /// The image of its class, as `name/version`.
    pub(crate) image: Option<String>,
    /// What MCM last did with it.
    pub(crate) message: Option<String>,
    pub(crate) created: Option<jiff::Timestamp>,
    pub(crate) joining: Option<Joining>,
    pub(crate) drain: Option<Drain>,
    /// Known only with the shoot's kubeconfig.
    pub(crate) node_state: Option<NodeState>,
    /// The bound volumes that go with it.
    pub(crate) volumes: Vec<BoundVolume>,
    /// It is not of its deployment's template, so MCM replaces it.
    #[serde(skip)]
    pub(crate) outdated: bool,
    #[serde(skip)]
    pub(crate) state: MachineState,
    #[serde(skip)]
    pub(crate) object: Machine,
}

impl ZoneView {
    /// Whether machines of an earlier template are left.
    pub(crate) fn is_rolling(&self) -> bool {
        self.machines.iter().any(|machine| machine.outdated)
    }

    pub(crate) fn class(&self) -> &str {
        &self.deployment.spec.template.spec.class.name
    }

    /// Takes note that the Worker asks for `class`, which the deployment may not have yet. If that
    /// is the class of its outdated machines, those stay after all.
    pub(crate) fn head_for(&mut self, class: &str) {
        let stays = |machine: &MachineView| *machine.state.class == *class;
        if class == self.class() || !self.machines.iter().any(|m| m.outdated && stays(m)) {
            return;
        }
        for machine in &mut self.machines {
            machine.needs_update = machine.detached || !stays(machine);
        }
        self.needs_update = self.machines.iter().filter(|m| m.needs_update).count();
        self.taken_back = true;
    }

    /// Takes note that its roll to `class` has yet to start. Its machines then need an update too.
    pub(super) fn await_roll(&mut self, class: &str) {
        self.head_for(class);
        if self.machines.iter().any(|m| m.outdated && !m.needs_update) {
            return;
        }
        // A zone that has grown during a pause has machines of that class already.
        let keeps_class = class == self.class();
        for machine in &mut self.machines {
            machine.needs_update |= keeps_class || *machine.state.class != *class;
        }
        self.needs_update = self.machines.iter().filter(|m| m.needs_update).count();
    }

    pub(crate) fn record(&self) -> RollRecord {
        RollRecord::of(&self.deployment.metadata).unwrap_or_default()
    }

    /// Whether `machine` is going, or is there only to be replaced.
    pub(crate) fn is_losing(&self, machine: &MachineView) -> bool {
        machine.is_deleting()
            || machine.detached
            || self.deployment.metadata.is_deleting()
            || (machine.outdated && !self.deployment.spec.strategy.in_place())
    }

    /// The ready machines of the current template, up to the target.
    pub(crate) fn updated(&self) -> usize {
        let updated = self.machines.iter().filter(|m| m.ready && !m.needs_update);
        updated.count().min(self.target)
    }

    /// The failed machines that MCM keeps for inspection. They count towards the target.
    pub(crate) fn preserved(&self) -> usize {
        let machines = self.machines.iter();
        machines
            .filter(|m| m.state.is_preserved() && !m.detached)
            .count()
    }

    /// How many machines may be missing from the target.
    pub(crate) fn max_unavailable(&self) -> usize {
        let limits = self.deployment.spec.strategy.limits();
        self.resolve(limits.and_then(|l| l.max_unavailable.as_ref()), false)
    }

    pub(crate) fn max_surge(&self) -> usize {
        let limits = self.deployment.spec.strategy.limits();
        self.resolve(limits.and_then(|l| l.max_surge.as_ref()), true)
    }

    fn resolve(&self, limit: Option<&IntOrString>, round_up: bool) -> usize {
        let machines = Limit::resolve(limit, self.deployment.spec.replicas, round_up);
        machines.try_into().unwrap_or(0)
    }

    /// Why MCM would create no machine for it, if so.
    pub(crate) fn why_no_new_machine(&self) -> Option<String> {
        let mut conditions = self.deployment.status.conditions.iter();
        let frozen = conditions.find(|c| c.type_ == "Frozen" && c.status == "True");
        if self.deployment.metadata.is_deleting() {
            None
        } else if self.has_class {
            frozen.map(|c| format!("machine-controller-manager has frozen it: {}", c.message))
        } else {
            let class = self.class();
            Some(format!(
                "its MachineClass {class} is missing, until the Worker is reconciled"
            ))
        }
    }
}

impl MachineView {
    pub(super) fn new(object: Machine, state: MachineState, outdated: bool) -> Self {
        let (metadata, status) = (&object.metadata, &object.status);
        let detached = state.is_unowned() || metadata.annotation(names::DETACHED_FROM).is_some();
        let phase = match status.current_status.phase.as_str() {
            _ if state.deleting => "Terminating",
            "" => "Creating",
            phase => phase,
        };
        Self {
            name: metadata.name().into(),
            node: object.node().map(Into::into),
            provider_id: non_empty(&object.spec.provider_id),
            phase: phase.into(),
            ready: state.is_ready(),
            needs_update: outdated || detached,
            detached,
            failing: state.is_failing(),
            message: non_empty(&status.last_operation.description),
            created: metadata.creation_timestamp.as_ref().map(|time| time.0),
            image: None,
            joining: Joining::of(&object, &state),
            drain: Drain::of(&object, &state),
            node_state: None,
            volumes: Vec::new(),
            outdated,
            state,
            object,
        }
    }

    pub(crate) fn is_deleting(&self) -> bool {
        self.state.deleting
    }

    /// The name of its node, if the shoot has it and its pods can tell why the machine waits.
    pub(crate) fn waiting_node(&self) -> Option<&str> {
        let node = self.node_state.as_ref()?;
        (self.joining.is_some() || self.drain.is_some()).then(|| node.metadata.name())
    }

    /// Adds what the `pods` on that node say.
    pub(crate) fn look_at(&mut self, pods: &[Pod], budgets: &[DisruptionBudget]) {
        if let Some(joining) = &mut self.joining {
            joining.look_at(self.node_state.as_ref().is_some_and(|n| n.ready), pods);
        }
        if let Some(drain) = &mut self.drain {
            drain.look_at(pods, budgets);
        }
    }

    /// Whether it takes new pods, as far as is known.
    pub(crate) fn takes_pods(&self) -> bool {
        self.ready && (self.node_state.as_ref()).is_none_or(|node| node.ready && !node.cordoned)
    }
}

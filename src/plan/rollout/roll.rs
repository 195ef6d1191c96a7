//! One zone, as the guards of rollouts see it.

use std::collections::{BTreeMap, BTreeSet};

use super::controls::Controls;
use crate::api::machine::{MachineDeployment, MachineTemplate};
use crate::api::rollout::{RollRecord, Start};
use crate::api::{Meta, names};
use crate::delegate::Limit;
use crate::machines::{Observed, ZoneRoll};
use crate::plan::decision::Decision;
use crate::plan::desired::Desired;
use crate::plan::disruption::replaced_by_surge;
use crate::plan::hold::{Guard, Hold};
use crate::plan::transition::Transition;

pub(super) struct Roll<'a> {
    pub(super) pool: &'a str,
    pub(super) live: &'a MachineDeployment,
    /// `None` if its pool is not active, or if the Worker is not being reconciled.
    pub(super) transition: Option<&'a Transition<'a>>,
    pub(super) machines: ZoneRoll<'a>,
    /// Its record. The guards bring it up to date.
    pub(super) record: RollRecord,
    /// Nothing holds it: it has no machine to lose, hibernates, or is updated by hand.
    pub(super) exempt: bool,
    pub(super) hold: Option<Hold>,
}

/// The zones that are wanted, or may be, sorted by pool.
pub(super) fn all<'a>(
    decision: &'a Decision<'a>,
    observed: &'a Observed,
    desired: Option<&'a Desired>,
    controls: &Controls,
) -> Vec<Roll<'a>> {
    let transitions: BTreeMap<&str, &Transition> = (decision.active())
        .map(|t| (t.zone.deployment_name(), t))
        .collect();
    let removed: BTreeSet<&str> = (decision.removals.iter())
        .map(|removal| removal.deployment.metadata.name())
        .collect();
    let mut machines = observed.snapshot.rolls();
    let mut rolls = Vec::new();
    for (name, live) in &observed.deployments {
        if live.metadata.is_deleting() || removed.contains(name.as_str()) {
            continue;
        }
        let transition = transitions.get(name.as_str()).copied();
        let mut machines = machines.remove(name.as_str()).unwrap_or_default();
        // A plan from files knows no machine, and takes the deployment at its word.
        if !machines.has_set && machines.joined == 0 {
            machines.joined = live.spec.replicas.max(live.status.replicas);
        }
        let mut roll = Roll {
            pool: match (transition, desired) {
                (Some(transition), _) => &transition.zone.pool,
                (None, Some(desired)) => desired.pool_of(live),
                (None, None) => live.metadata.label(names::POOL_LABEL).unwrap_or(name),
            },
            live,
            transition,
            machines,
            record: RollRecord::of(&live.metadata).unwrap_or_default(),
            exempt: false,
            hold: None,
        };
        roll.exempt = roll.machines.joined == 0
            || live.spec.replicas.min(roll.wanted().spec.replicas) == 0
            || roll.wanted().spec.strategy.manual()
            || (controls.arriving && (roll.is_pending() || !roll.machines.whole));
        rolls.push(roll);
    }
    rolls.sort_by_key(|roll| roll.pool);
    rolls
}

impl Roll<'_> {
    pub(super) fn name(&self) -> &str {
        self.live.metadata.name()
    }

    /// The deployment as it would be without any hold.
    pub(super) fn wanted(&self) -> &MachineDeployment {
        self.transition.map_or(self.live, |t| &t.next)
    }

    /// The availability zone. Empty if there is none, or if it is not known.
    pub(super) fn zone(&self) -> &str {
        self.transition.map_or("", |t| &t.zone.name)
    }

    /// Whether this decision would give it a new template.
    pub(super) fn is_pending(&self) -> bool {
        self.transition.is_some_and(Transition::changes_machines)
    }

    /// Whether it is pending, or was so when it was last reconciled.
    pub(super) fn awaits_template(&self) -> bool {
        self.is_pending() || (self.transition.is_none() && self.record.pending.is_some())
    }

    /// Whether it has begun a roll, and is not yet whole again.
    pub(super) fn has_begun(&self) -> bool {
        self.machines.under_way || (self.record.started.is_some() && !self.machines.whole)
    }

    /// Whether it is ready to begin a roll, and nothing has held it so far.
    pub(super) fn would_start(&self) -> bool {
        self.is_pending() && !self.exempt && !self.has_begun() && self.hold.is_none()
    }

    /// Whether a hold has anything to hold.
    pub(super) fn can_be_held(&self) -> bool {
        !self.exempt && (self.is_pending() || self.machines.under_way)
    }

    pub(super) fn is_out_of_turn(&self) -> bool {
        self.record.started == Some(Start::OutOfTurn)
    }

    pub(super) fn is_held_by(&self, guard: Guard) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.guard == guard)
    }

    /// Whether it needs a machine, because it has been scaled up or one has failed.
    pub(super) fn lacks_machine(&self) -> bool {
        self.machines.joined < self.wanted().spec.replicas
    }

    /// Whether a machine of `template` could still join. Once a pool's node agent Secret has a new
    /// name, gardenlet removes the old one from the shoot.
    pub(super) fn can_join(&self, template: &MachineTemplate) -> bool {
        node_agent_secret(template) == node_agent_secret(&self.wanted().spec.template)
    }

    /// The most extra machines that its roll has.
    pub(super) fn surge(&self) -> i32 {
        let spec = &self.wanted().spec;
        if spec.strategy.in_place() {
            return replaced_by_surge(&spec.strategy, spec.replicas, spec.replicas);
        }
        let limit = spec.strategy.limits().and_then(|l| l.max_surge.as_ref());
        Limit::resolve(limit, spec.replicas, true).min(spec.replicas)
    }
}

pub(super) fn node_agent_secret(template: &MachineTemplate) -> Option<&String> {
    (template.spec.node_template.metadata.labels).get(names::NODE_AGENT_SECRET_LABEL)
}

//! When the end of a wait is the end of the reconcile, so that no second decision is needed.
//!
//! After a creation or a scaling, a second decision would read the Cluster and every Secret again
//! only to find nothing to write. Fresh reads of the machine objects are enough to show that.

use std::collections::BTreeSet;

use super::decision::Decision;
use super::goal::Goal;
use super::readiness::Target;
use super::situation::Reconcile;
use super::transition::Transition;
use crate::api::machine::MachineDeployment;
use crate::api::{Meta, names};
use crate::machines::Observed;

/// Whether nothing is left to write or delete once the machines are ready.
pub(super) fn is_enough(request: &Reconcile, decision: &Decision) -> bool {
    let zones = decision.zones.iter();
    let wanted: BTreeSet<&str> = zones.map(|t| t.zone.class_name()).collect();
    let observed = request.observed;
    let mut existing = observed.classes.keys().chain(observed.secrets.keys());
    let only_scales = |t: &Transition| {
        !t.changes_machines() && t.zone.in_place_hash.is_none() && !has_steps_left(&t.next)
    };
    decision.is_complete()
        && decision.removals.is_empty()
        && request.restore.is_none()
        && existing.all(|name| wanted.contains(name.as_str()))
        && decision.zones.iter().all(only_scales)
}

/// Whether it has an annotation that a later decision has to remove.
fn has_steps_left(deployment: &MachineDeployment) -> bool {
    let keys = [names::ARRIVING, names::DETACHED, names::ROLL];
    (keys.iter()).any(|key| deployment.metadata.annotation(key).is_some())
}

impl Goal {
    /// Whether the goal is met, and nobody has changed, added or removed an object meanwhile.
    pub(crate) fn is_confirmed_by(&self, observed: &Observed) -> bool {
        let Self::Available(targets) = self else {
            return false;
        };
        let as_written = |target: &Target| {
            observed.deployments.get(&target.name).is_some_and(|live| {
                live.metadata.generation == Some(target.generation) && !has_steps_left(live)
            })
        };
        let wanted: BTreeSet<&str> = targets.iter().map(|t| t.class.as_str()).collect();
        let mut classes = observed.classes.values().map(|class| &class.metadata);
        let mut machines = observed.snapshot.machines.values();
        self.is_met(&observed.snapshot)
            && (observed.deployments.len(), observed.classes.len()) == (targets.len(), wanted.len())
            && targets.iter().all(as_written)
            && classes.all(|class| wanted.contains(class.name()) && !class.is_deleting())
            && machines.all(|m| wanted.contains(&*m.class) && !m.deleting && !m.skips_drain)
    }
}

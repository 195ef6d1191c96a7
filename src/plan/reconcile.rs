//! The writes that bring the active pools to what they ask for: create, scale, roll, hibernate and
//! prune. New capacity comes first, and what is unwanted goes only when the rest is ready.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::change::Change;
use super::decision::{Decision, Plan, Removal};
use super::desired::Desired;
use super::difference::differences;
use super::goal::{Goal, Next, Wait};
use super::readiness::{self, Target};
use super::situation::Reconcile;
use super::transition::Transition;
use super::zone::Zone;
use super::{classes, confirmation, drain};
use crate::api::machine::MachineDeployment;
use crate::api::{Kind, MachineClass, Meta, ObjectMeta, names};
use crate::machines::Observed;
use crate::text::listed;

pub(super) fn plan(request: &Reconcile, decision: &Decision) -> Plan {
    let Reconcile {
        desired, observed, ..
    } = *request;
    let snapshot = &observed.snapshot;
    let complete = decision.is_complete();
    let rollout = &decision.rollout;
    let paced: Vec<Cow<Transition>> = (decision.active())
        .map(|transition| rollout.amend(transition, observed))
        .collect();
    let (blocked, transitions): (Vec<&Transition>, Vec<&Transition>) =
        (paced.iter().map(|t| &**t)).partition(|t| terminating(t, observed).is_some());

    let active = decision.active_zones();
    let stand_ins = classes::stand_ins(&active, observed);
    let zones = transitions.iter().map(|t| t.zone).chain(&stand_ins);
    let classes = classes::deploy(zones, desired, observed);
    let drains = if desired.hibernating {
        let is_active = |name: &str| active.iter().any(|zone| zone.deployment_name() == name);
        drain::skip(snapshot, |m| {
            complete || is_active(snapshot.deployment_of(m))
        })
    } else {
        drain::resume(snapshot)
    };
    let changes = transitions.iter().filter_map(|t| t.change());
    let mut deployments: Vec<Change> = changes.map(|c| rollout.with_events(c)).collect();
    deployments.extend(outside_active_pools(observed, decision));

    let start_mcm = starts_mcm(request);
    let mcm_running =
        start_mcm || (observed.mcm.as_ref()).map_or(!desired.hibernating, |mcm| mcm.replicas() > 0);
    let mut plan = Plan {
        mcm_replicas: start_mcm.then_some(1),
        classes,
        deployments: vec![drains, deployments],
        ..Plan::default()
    };
    plan.deployments.extend(rollout.growth.iter().cloned());
    let (held, moving): (Vec<&Transition>, Vec<&Transition>) =
        (transitions.iter()).partition(|t| rollout.holds(t.zone.deployment_name()));
    let each = moving.iter().map(|transition| Target::from(*transition));
    let goal = if !desired.hibernating {
        let mut targets: Vec<Target> = each.collect();
        plan.ready_pools = readiness::take_ready_pools(&mut targets, snapshot);
        plan.ready_pools
            .retain(|pool| blocked.iter().chain(&held).all(|t| t.zone.pool != *pool));
        Goal::Available(targets)
    } else if !complete {
        return plan;
    } else if !decision.removals.is_empty() && snapshot.has_unclaimed() {
        Goal::Claimed
    } else {
        let mut removals = deletions(&decision.removals);
        removals.extend(drain::delete_strays(snapshot));
        plan.deployments.push(removals);
        let names = moving.iter().map(|t| t.zone.deployment_name().into());
        Goal::Hibernated {
            mcm_running,
            generations: names.zip(each.map(|t| t.generation)).collect(),
        }
    };

    let leftover = blocked.first().and_then(|t| terminating(t, observed));
    if let Some((kind, metadata)) = leftover.filter(|_| mcm_running || !desired.hibernating) {
        plan.next = Next::Wait(Wait::for_removal(kind, metadata, 1));
    } else if !goal.is_met(snapshot) {
        plan.ends_with_wait = !desired.hibernating && confirmation::is_enough(request, decision);
        plan.next = goal.wait(snapshot);
    } else if complete && !decision.removals.is_empty() && snapshot.has_unclaimed() {
        plan.next = Goal::Claimed.wait(snapshot);
    } else if complete {
        prune(&mut plan, request, &decision.removals, mcm_running);
    }
    plan
}

/// The writes for the deployments of no active pool. Their rolls are paused and resumed all the
/// same, and those of a held pool still grow to a new minimum.
pub(super) fn outside_active_pools(observed: &Observed, decision: &Decision) -> Vec<Change> {
    let active: BTreeSet<&str> = (decision.active().map(|t| t.zone.deployment_name())).collect();
    let wanted: BTreeMap<&str, i32> = (decision.held())
        .map(|t| (t.zone.deployment_name(), t.next.spec.replicas))
        .collect();
    let change = |(name, live): (&String, &MachineDeployment)| {
        let mut next = live.clone();
        let least = wanted.get(name.as_str()).copied().unwrap_or(0);
        next.spec.replicas = live.spec.replicas.max(least);
        decision.rollout.apply(live, &mut next);
        let reason = listed(&differences("", &json!(live), &json!(next)), 5, "; ");
        let change = Change::patch(
            Kind::MACHINE_DEPLOYMENT,
            &live.metadata,
            (live, &next),
            reason,
        );
        Some(change?.of_pool(live.metadata.label(names::POOL_LABEL).unwrap_or(name)))
    };
    (observed.deployments.iter())
        .filter(|(name, live)| !active.contains(name.as_str()) && !live.metadata.is_deleting())
        .filter_map(change)
        .collect()
}

/// Whether MCM has to be scaled up, if it is not running.
fn starts_mcm(request: &Reconcile) -> bool {
    let Reconcile {
        desired, observed, ..
    } = request;
    if desired.hibernating {
        // Only MCM can remove machines, so it has to run until there are none.
        return observed.snapshot.has_machines();
    }
    (request.owns_mcm || request.restore.is_some())
        && !(observed.mcm.as_ref()).is_some_and(|mcm| desired.leaves_to_watchdog(mcm))
}

/// An object that is being deleted, and has to be gone before the zone can be written.
fn terminating<'a>(
    transition: &Transition<'a>,
    observed: &'a Observed,
) -> Option<(Kind, &'a ObjectMeta)> {
    match transition.live {
        Some(live) if live.metadata.is_deleting() => {
            Some((Kind::MACHINE_DEPLOYMENT, &live.metadata))
        }
        // Scaling down does not wait for a class or Secret that is being deleted.
        Some(live) if transition.next.spec.replicas < live.spec.replicas => None,
        _ => classes::terminating(transition.zone, observed),
    }
}

fn deletions(removals: &[Removal]) -> Vec<Change> {
    let all = removals.iter().map(|removal| &removal.deployment.metadata);
    all.filter(|metadata| !metadata.is_deleting())
        .map(|metadata| Change::delete(Kind::MACHINE_DEPLOYMENT, metadata, "no pool asks for it"))
        .collect()
}

/// Deletes the unwanted deployments, and once their machines are gone, the unused classes.
fn prune(plan: &mut Plan, request: &Reconcile, removals: &[Removal], mcm_running: bool) {
    let Reconcile {
        desired, observed, ..
    } = *request;
    let snapshot = &observed.snapshot;
    let wanted = desired.deployment_names();
    let unwanted = removals.iter().map(|r| r.deployment.metadata.name());
    // A deployment can go a moment before its last machine does.
    let draining = snapshot.machines.values().filter(|m| m.deleting);
    let draining = draining.map(|machine| snapshot.deployment_of(machine));
    let draining = draining.filter(|name| !name.is_empty() && !wanted.contains(name));
    let going: Vec<String> = unwanted.chain(draining).map(Into::into).collect();
    if !desired.hibernating {
        plan.deployments.push(deletions(removals));
    }
    let mut changes = plan.deployments.iter().flatten();
    plan.next = if mcm_running && !going.is_empty() {
        Goal::Removed(going).wait(snapshot)
    } else if changes.any(|change| change.kind == Kind::MACHINE_DEPLOYMENT) {
        // A class is free only once the deployment has let go of it.
        Next::Again
    } else {
        let mut keep = classes::in_use(observed);
        keep.extend(desired.zones.iter().map(Zone::class_name));
        plan.unused = classes::prune(&keep, observed);
        if desired.hibernating {
            plan.mcm_replicas = Some(0);
        }
        Next::Done
    };
}

/// The classes that remain when a reconcile is done.
pub(crate) fn remaining_classes(desired: &Desired, observed: &Observed) -> Vec<MachineClass> {
    let mut used = classes::in_use(observed);
    for zone in &desired.zones {
        used.remove(zone.class_name());
    }
    let wanted = desired.zones.iter().map(|zone| &zone.class);
    let old = used
        .into_iter()
        .filter_map(|name| observed.classes.get(name));
    wanted.chain(old).cloned().collect()
}

/// A deployment that MCM took on at least `age` ago, and that still has no set for its class.
pub(crate) fn stuck_deployment(
    observed: &Observed,
    now: Timestamp,
    age: SignedDuration,
) -> Option<&str> {
    let stuck = observed.deployments.values().find(|deployment| {
        let metadata = &deployment.metadata;
        let class = &deployment.spec.template.spec.class.name;
        let mut sets = observed.snapshot.sets.values();
        !metadata.is_deleting()
            && !deployment.spec.paused
            && metadata.has_mcm_finalizer()
            && metadata
                .creation_timestamp
                .as_ref()
                .is_some_and(|created| now.duration_since(created.0) >= age)
            && !sets.any(|set| *set.deployment == *metadata.name() && *set.class == **class)
    });
    stuck.map(|deployment| deployment.metadata.name())
}

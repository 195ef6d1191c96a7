//! Brings the machines to what the pools ask for: create, scale, roll, hibernate and prune.

use super::goal::Goal;
use super::readiness::Target;
use super::transition::{Transition, transitions, unwanted};
use super::{Change, Desired, Group, Next, Observed, Plan, Wait, classes, machines};
use crate::api::{Kind, Labels, MachineClass, Meta, ObjectMeta};

/// New capacity comes first, and what is unwanted goes only when the rest is ready.
///
/// `start_mcm` is set where MCM runs only if we say so: in managed mode and in a restore.
pub(crate) fn reconcile(desired: &Desired, observed: &Observed, start_mcm: bool) -> Plan {
    let snapshot = &observed.snapshot;
    let mut transitions = transitions(desired, observed);
    let mut blocked = None;
    transitions.retain(|transition| {
        let vanishing = vanishing(transition, observed);
        let free = vanishing.is_none();
        blocked = blocked.take().or(vanishing);
        free
    });

    let stand_ins = classes::stand_ins(desired, observed);
    let groups = transitions
        .iter()
        .map(|transition| transition.group)
        .chain(&stand_ins);
    let mut stages = Vec::from(classes::deploy(groups, desired, observed));
    if desired.hibernating {
        let wanted = desired.deployment_names();
        let goes = |machine: &_| {
            desired.faults.is_empty() || wanted.contains(snapshot.deployment_of(machine))
        };
        stages.push(machines::skip_drain(snapshot, goes));
    }
    stages.push(transitions.iter().filter_map(Transition::change).collect());

    // Only MCM can remove machines, so it has to run until a hibernating shoot has none.
    let start_mcm = if desired.hibernating {
        snapshot.has_machines()
    } else {
        start_mcm
    };
    let mut plan = Plan {
        mcm_replicas: start_mcm.then_some(1),
        stages,
        next: Next::Done,
    };
    let mcm_running = start_mcm
        || observed
            .mcm
            .as_ref()
            .map_or(!desired.hibernating, |mcm| mcm.replicas() > 0);
    let targets = transitions.iter().map(Target::from);
    let goal = if desired.hibernating {
        if !desired.faults.is_empty() {
            return plan;
        }
        let mut removals = removals(desired, observed);
        removals.extend(machines::delete_strays(snapshot));
        plan.stages.push(removals);
        let generations = transitions
            .iter()
            .zip(targets)
            .map(|(t, target)| (t.group.name().into(), target.generation));
        Goal::Asleep {
            mcm_running,
            generations: generations.collect(),
        }
    } else {
        Goal::Available(targets.collect())
    };

    if let Some((kind, metadata)) = blocked.filter(|_| mcm_running || !desired.hibernating) {
        plan.next = Next::Wait(Wait::for_removal(kind, metadata, 1));
    } else if !goal.is_met(snapshot) {
        plan.next = goal.wait(snapshot);
    } else if desired.faults.is_empty() {
        prune(&mut plan, desired, observed, mcm_running);
    }
    plan
}

/// What has to be gone before the group can be written.
fn vanishing<'a>(
    transition: &Transition<'a>,
    observed: &'a Observed,
) -> Option<(Kind, &'a ObjectMeta)> {
    match transition.live {
        Some(live) if live.metadata.is_deleting() => {
            Some((Kind::MACHINE_DEPLOYMENT, &live.metadata))
        }
        // One that has machines is not held up, or it could not even be scaled down.
        Some(live) if transition.next.spec.replicas < live.spec.replicas => None,
        _ => classes::vanishing(transition.group, observed),
    }
}

fn removals(desired: &Desired, observed: &Observed) -> Vec<Change> {
    let standing = unwanted(desired, observed)
        .into_iter()
        .filter(|d| !d.metadata.is_deleting());
    standing
        .map(|d| Change::delete(Kind::MACHINE_DEPLOYMENT, &d.metadata, "no pool asks for it"))
        .collect()
}

fn prune(plan: &mut Plan, desired: &Desired, observed: &Observed, mcm_running: bool) {
    let snapshot = &observed.snapshot;
    let wanted = desired.deployment_names();
    let mut going: Vec<String> = unwanted(desired, observed)
        .iter()
        .map(|d| d.metadata.name().into())
        .collect();
    // A deployment can go a moment before its last machine does.
    let draining = snapshot
        .machines
        .values()
        .filter(|m| m.deleting)
        .map(|m| snapshot.deployment_of(m));
    going.extend(
        draining
            .filter(|name| !name.is_empty() && !wanted.contains(name))
            .map(Into::into),
    );
    let removals = removals(desired, observed);
    let removing = !removals.is_empty();
    if !desired.hibernating {
        plan.stages.push(removals);
    }
    plan.next = if mcm_running && !going.is_empty() {
        Goal::Removed(going).wait(snapshot)
    } else if removing
        || plan
            .stages
            .iter()
            .flatten()
            .any(|change| change.kind == Kind::MACHINE_DEPLOYMENT)
    {
        // A class is free only once the deployment has let go of it.
        Next::Again
    } else {
        let mut keep = classes::in_use(observed);
        keep.extend(desired.groups.iter().map(Group::class_name));
        plan.stages.extend(classes::prune(&keep, observed));
        plan.mcm_replicas = if desired.hibernating {
            Some(0)
        } else {
            plan.mcm_replicas
        };
        Next::Done
    };
}

/// The classes that remain when a reconcile is done.
pub(crate) fn remaining_classes(desired: &Desired, observed: &Observed) -> Vec<MachineClass> {
    let wanted = desired.groups.iter().map(|group| &group.class);
    let mut used = classes::in_use(observed);
    for group in &desired.groups {
        used.remove(group.class_name());
    }
    wanted
        .chain(
            used.into_iter()
                .filter_map(|name| observed.classes.get(name)),
        )
        .cloned()
        .collect()
}

/// `status.inPlaceUpdates.workerPoolToHashMap` when a reconcile is done. A manual pool keeps its
/// old entry until its last machine is updated.
pub(crate) fn in_place_hashes(desired: &Desired, observed: &Observed, old: &Labels) -> Labels {
    let outdated = |group: &Group| {
        observed
            .snapshot
            .deployments
            .get(group.name())
            .is_some_and(|d| d.manual && d.updated < d.current)
    };
    let entry = |pool: &[Group]| {
        let first = pool.first()?;
        let hash = first.in_place_hash.as_ref()?;
        let hash = if pool.iter().any(outdated) {
            old.get(&first.pool)?
        } else {
            hash
        };
        Some((first.pool.clone(), hash.clone()))
    };
    desired.pools().filter_map(entry).collect()
}

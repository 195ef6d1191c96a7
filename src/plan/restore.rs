//! Puts the saved machines back after a shoot's control plane has moved to this seed.

use serde_json::{Value, json};

use super::state::{SavedDeployment, SavedMachines};
use super::{Action, Change, Desired, Group, Next, Observed, Plan, Wait, classes};
use crate::api::Kind;

/// The plan that restores what is missing, or `None` when a reconcile can take over.
///
/// MCM deletes every VM that it has no Machine for, so it must not run before all exist. A
/// deployment is created last, and one that exists is never restored again: a machine that is
/// missing from it has been removed on purpose.
pub(crate) fn restore(
    desired: &Desired,
    observed: &Observed,
    saved: &SavedMachines,
    owns_mcm: bool,
) -> Option<Plan> {
    let missing = desired
        .groups
        .iter()
        .filter(|group| !observed.deployments.contains_key(group.name()));
    let missing: Vec<(&Group, &SavedDeployment)> = missing
        .filter_map(|group| Some((group, saved.machine_deployments.get(group.name())?)))
        .filter(|(_, saved)| !saved.machine_sets.is_empty() || !saved.machines.is_empty())
        .collect();
    if missing.is_empty() {
        return None;
    }
    // Gardenlet keeps an MCM of its own at 0 until we scale it up.
    let mcm_replicas = owns_mcm.then_some(0);
    if let Some(mcm) = observed
        .mcm
        .as_ref()
        .filter(|mcm| owns_mcm && mcm.is_running())
    {
        let text = "waiting for machine-controller-manager to stop".into();
        let next = Next::Wait(Wait::for_change(Kind::DEPLOYMENT, &mcm.metadata, 1, text));
        return Some(Plan {
            mcm_replicas,
            stages: Vec::new(),
            next,
        });
    }

    // Machines that were saved in mid-roll have a class that only the old seed knew.
    let mut stand_ins = Vec::new();
    let (mut machines, mut sets, mut deployments) = (Vec::new(), Vec::new(), Vec::new());
    for (group, saved) in missing {
        let unknown = saved
            .classes()
            .into_iter()
            .filter(|class| *class != group.class_name() && !observed.classes.contains_key(*class));
        stand_ins.extend(unknown.map(|class| classes::stand_in(group, class)));
        let snapshot = &observed.snapshot;
        machines.extend(recreate(&Kind::MACHINE, &saved.machines, |name| {
            snapshot.machines.contains_key(name)
        }));
        sets.extend(recreate(&Kind::MACHINE_SET, &saved.machine_sets, |name| {
            snapshot.sets.contains_key(name)
        }));
        let mut deployment = group.deployment.clone();
        deployment.spec.template.metadata.annotations = saved.template_annotations();
        if !desired.hibernating {
            deployment.spec.replicas = saved
                .replicas
                .min(group.bounds.maximum)
                .max(group.bounds.minimum);
        }
        deployments.push(Change::create(
            Kind::MACHINE_DEPLOYMENT,
            group.name(),
            &deployment,
            "it was saved",
        ));
    }
    let mut stages = Vec::from(classes::deploy(
        desired.groups.iter().chain(&stand_ins),
        desired,
        observed,
    ));
    // Machines before sets: should MCM run after all, a set without its machines would order new ones.
    stages.extend([machines, sets, deployments]);
    Some(Plan {
        mcm_replicas,
        stages,
        next: Next::Again,
    })
}

fn recreate(kind: &Kind, saved: &[Value], exists: impl Fn(&str) -> bool) -> Vec<Change> {
    let create = |object: &Value| {
        let metadata = &object["metadata"];
        let name = metadata["name"].as_str().filter(|name| !exists(name))?;
        let object = json!({
            "metadata": {"name": name, "labels": metadata["labels"], "annotations": metadata["annotations"]},
            "spec": object["spec"],
        });
        Some(Change::new(
            kind.clone(),
            name,
            Action::Create(kind.manifest(&object)),
            "it was saved",
        ))
    };
    saved.iter().filter_map(create).collect()
}

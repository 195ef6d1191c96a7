//! Puts the saved machines back after a shoot's control plane has moved to this seed.
//!
//! MCM deletes every VM that it has no Machine for, so it must not run before all exist. Each
//! deployment comes back with the class and the replicas that it had. Whatever the pools ask for
//! beyond that is left to the reconcile that follows, and to its guards.

use serde_json::{Value, json};

use super::change::{Change, Verb};
use super::classes;
use super::decision::Plan;
use super::desired::Desired;
use super::disruption::Unrestored;
use super::goal::{Next, Wait};
use super::saved::{SavedDeployment, SavedMachines};
use super::situation::{Reconcile, Restore};
use super::zone::Zone;
use crate::api::machine::MachineDeployment;
use crate::api::{Kind, Labels, names};
use crate::machines::{Observed, detached};

/// Plans the writes that restore what is still missing. `None` if nothing is.
pub(super) fn remaining(request: &Reconcile) -> Result<Option<Plan>, Unrestored> {
    let Reconcile {
        desired, observed, ..
    } = *request;
    let saved = match request.restore {
        None => return Ok(None),
        _ if !desired.invalid.is_empty() => return Err(Unrestored::InvalidPool),
        Some(Restore::Saved(saved)) if !saved.machine_deployments.is_empty() => saved,
        // An empty state fits a shoot that has scaled to zero, and no other.
        Some(Restore::Saved(_)) if desired.zones.iter().all(|z| z.bounds.minimum == 0) => {
            return Ok(None);
        }
        // A shoot that sleeps has no machines, and one that has deployments was restored before.
        _ if desired.hibernating || desired.zones.is_empty() || has_begun(desired, observed) => {
            return Ok(None);
        }
        Some(_) => return Err(Unrestored::NoState),
    };
    let missing = missing(desired, observed, saved).ok_or(Unrestored::NoPool)?;
    Ok((!missing.is_empty()).then(|| plan(request, &missing)))
}

fn has_begun(desired: &Desired, observed: &Observed) -> bool {
    let mut zones = desired.zones.iter();
    zones.any(|zone| observed.deployments.contains_key(zone.deployment_name()))
}

/// A saved deployment that does not exist yet.
struct Missing<'a> {
    name: &'a str,
    saved: &'a SavedDeployment,
    /// Its own zone, or if no pool names it, the one whose class serves best to delete its VMs.
    zone: &'a Zone,
}

/// Returns the saved deployments to create, or `None` if one has no zone to take a class from.
///
/// A deployment is created after its machines, and one that exists is never restored again: a
/// machine that it lacks was removed on purpose. Deployments that no pool names are created first,
/// so once a pool's deployment exists, they too are missing on purpose.
fn missing<'a>(
    desired: &'a Desired,
    observed: &Observed,
    saved: &'a SavedMachines,
) -> Option<Vec<Missing<'a>>> {
    let begun = has_begun(desired, observed);
    let mut missing = Vec::new();
    for (name, saved) in &saved.machine_deployments {
        let own = desired.zones.iter().find(|z| z.deployment_name() == name);
        let zone = match own {
            _ if observed.deployments.contains_key(name) => continue,
            Some(zone) if !saved.machine_sets.is_empty() || !saved.machines.is_empty() => zone,
            None if !begun && !saved.machines.is_empty() => nearest_zone(desired, saved)?,
            _ => continue,
        };
        missing.push(Missing { name, saved, zone });
    }
    Some(missing)
}

/// Picks the zone whose class suits a saved deployment best. The same availability zone counts
/// most, because some drivers look for a VM in the zone of its class.
fn nearest_zone<'a>(desired: &'a Desired, saved: &SavedDeployment) -> Option<&'a Zone> {
    let labels = saved.node_labels();
    let likeness = |zone: &&Zone| {
        let in_zone =
            |(key, value): (&String, &String)| key.ends_with("zone") && *value == zone.name;
        (
            labels.iter().any(in_zone),
            labels.get(names::POOL_LABEL) == Some(&zone.pool),
        )
    };
    desired.zones.iter().rev().max_by_key(likeness)
}

fn plan(request: &Reconcile, missing: &[Missing]) -> Plan {
    let Reconcile {
        desired,
        observed,
        owns_mcm,
        ..
    } = *request;
    let mut plan = Plan {
        // Gardenlet keeps an MCM of its own at 0 until we scale it up.
        mcm_replicas: owns_mcm.then_some(0),
        next: Next::Again,
        restores: true,
        ..Plan::default()
    };
    if let Some(mcm) = observed.mcm.as_ref().filter(|m| owns_mcm && m.is_running()) {
        let text = "waiting for machine-controller-manager to stop".into();
        plan.next = Next::Wait(Wait::for_change(Kind::DEPLOYMENT, &mcm.metadata, 1, text));
        return plan;
    }

    let mut stand_ins = Vec::new();
    let [mut machines, mut sets, mut counts, mut unnamed, mut named] = [const { Vec::new() }; 5];
    for entry @ Missing { name, saved, zone } in missing {
        let deployment = entry.deployment(desired.hibernating);
        // Machines that were saved in mid-roll have a class that only the old seed knew.
        let mut classes = saved.classes();
        classes.insert(&deployment.spec.template.spec.class.name);
        classes.retain(|class| {
            !observed.classes.contains_key(*class)
                && desired.zones.iter().all(|zone| zone.class_name() != *class)
        });
        stand_ins.extend(classes.iter().map(|class| classes::stand_in(zone, class)));
        machines.extend(recreate(&Kind::MACHINE, &saved.machines, |name| {
            observed.snapshot.machines.contains_key(name)
        }));
        let saved_sets = entry.sets(desired.hibernating);
        sets.extend(recreate(&Kind::MACHINE_SET, &saved_sets, |name| {
            observed.snapshot.sets.contains_key(name)
        }));
        counts.extend(saved_sets.iter().filter_map(|set| count(set, observed)));
        let stage = if entry.is_named() {
            &mut named
        } else {
            &mut unnamed
        };
        stage.push(Change::create(
            Kind::MACHINE_DEPLOYMENT,
            name,
            &deployment,
            "it was saved",
        ));
    }
    let zones = desired.zones.iter().chain(&stand_ins);
    plan.classes = classes::deploy(zones, desired, observed);
    // Machines before sets: if MCM does run, a set without its machines would create new ones.
    plan.deployments = vec![machines, sets, counts, unnamed, named];
    plan
}

impl Missing<'_> {
    /// Whether a pool asks for it.
    fn is_named(&self) -> bool {
        self.zone.deployment_name() == self.name
    }

    /// MCM must not create a machine for a deployment that is about to go.
    fn most_replicas(&self, hibernating: bool) -> i32 {
        let saved = i32::try_from(self.saved.machines.len()).ok();
        saved
            .filter(|_| hibernating || !self.is_named())
            .unwrap_or(i32::MAX)
    }

    fn sets(&self, hibernating: bool) -> Vec<Value> {
        let most = self.most_replicas(hibernating);
        let mut sets = self.saved.machine_sets.clone();
        let replicas = sets
            .iter_mut()
            .filter_map(|set| set.pointer_mut("/spec/replicas"));
        for replicas in replicas.filter(|n| n.as_i64() > Some(most.into())) {
            *replicas = most.into();
        }
        sets
    }

    fn deployment(&self, hibernating: bool) -> MachineDeployment {
        let Self { name, saved, zone } = *self;
        let mut deployment = zone.deployment.clone();
        let MachineDeployment { metadata, spec, .. } = &mut deployment;
        let latest = saved.latest_template(zone.class_name());
        if !self.is_named() {
            let selector = Labels::from([(names::DEPLOYMENT_LABEL.into(), name.into())]);
            let pool = saved.node_labels().remove_entry(names::POOL_LABEL);
            (metadata.name, metadata.labels) = (Some(name.into()), pool.map(|p| [p].into()));
            spec.template = latest.clone().unwrap_or_else(|| spec.template.clone());
            spec.template.metadata.labels.extend(selector.clone());
            spec.template
                .metadata
                .labels
                .remove(names::TEMPLATE_HASH_LABEL);
            spec.selector.get_or_insert_default().match_labels = Some(selector);
        } else if let Some(latest) = latest {
            // Without its annotations, a pool that was once rolled by hand would roll again.
            spec.template.metadata.annotations = latest.metadata.annotations;
            spec.template.spec.class.name = latest.spec.class.name;
        }
        spec.replicas = saved.replicas.clamp(0, self.most_replicas(hibernating));
        detached::set_list(metadata, &saved.detached());
        deployment
    }
}

/// Gives a restored set its number of machines, which is not saved. MCM works out its surge from
/// that status, so in mid-roll it would order every missing machine at once.
fn count(set: &Value, observed: &Observed) -> Option<Change> {
    let (name, replicas) = (
        set["metadata"]["name"].as_str()?,
        set["spec"]["replicas"].as_i64()?,
    );
    let counted = observed
        .snapshot
        .sets
        .get(name)
        .is_some_and(|live| live.current > 0);
    let verb = Verb::PatchStatus(json!({"status": {"replicas": replicas}}));
    (replicas > 0 && !counted).then(|| Change::new(Kind::MACHINE_SET, name, verb, "it was saved"))
}

fn recreate(kind: &Kind, saved: &[Value], exists: impl Fn(&str) -> bool) -> Vec<Change> {
    let create = |object: &Value| {
        let metadata = &object["metadata"];
        let name = metadata["name"].as_str().filter(|name| !exists(name))?;
        let object = json!({
            "metadata": {"name": name, "labels": metadata["labels"], "annotations": metadata["annotations"]},
            "spec": object["spec"],
        });
        Some(Change::create(kind.clone(), name, &object, "it was saved"))
    };
    saved.iter().filter_map(create).collect()
}

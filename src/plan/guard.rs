//! Checks that hold back writes which would replace or misplace machines without anyone asking.

use jiff::{SignedDuration, Timestamp};

use super::difference::listed;
use super::transition::{Transition, transitions, unwanted};
use super::{Desired, Fault, Group, Observed};
use crate::api::{Meta, ObjectMeta, names};
use crate::delegate::Error;

/// What a reconcile would roll or delete: for each deployment, the change and what causes it.
pub(crate) fn disruptions(desired: &Desired, observed: &Observed) -> Vec<(String, String)> {
    let rolled = transitions(desired, observed)
        .into_iter()
        .filter(Transition::changes_machines)
        .filter_map(|t| {
            let old = &t.live?.spec.template.spec.class.name;
            let change = format!(
                "{} would roll (class {old} -> {})",
                t.group.name(),
                t.group.class_name()
            );
            let causes: Vec<_> = t
                .causes
                .iter()
                .filter(|cause| cause.field != "class")
                .collect();
            Some((change, listed(&causes, 3, ", ")))
        });
    let standing = unwanted(desired, observed)
        .into_iter()
        .filter(|d| !d.metadata.is_deleting());
    rolled
        .chain(standing.map(|d| {
            (
                format!("{} would be deleted", d.metadata.name()),
                String::new(),
            )
        }))
        .collect()
}

/// The pools in which a deployment with machines would be pointed at another zone.
///
/// A zone's position names its deployment and is not hashed. After a swap the machines would stay
/// where they are, under a class, labels and a node group that say otherwise.
pub(crate) fn zone_moves(
    worker: &ObjectMeta,
    desired: &Desired,
    observed: &Observed,
) -> Vec<Fault> {
    let accepted = worker
        .annotation(names::ACCEPT_ZONE_CHANGE)
        .unwrap_or_default();
    let fault = |group: &Group| {
        let old = former_zone(group, observed)?;
        let problem = format!(
            "MachineDeployment {} has machines in {old} and would be pointed at {}; keep the order \
             and only append zones, or move to a new pool, or annotate the Worker with {}={}",
            group.name(),
            group.zone,
            names::ACCEPT_ZONE_CHANGE,
            group.pool,
        );
        Some(Fault {
            pool: group.pool.clone(),
            error: Error::field("zones", problem),
        })
    };
    let refused = |fault: &Fault| accepted.split(',').all(|pool| pool.trim() != fault.pool);
    desired
        .pools()
        .filter_map(|pool| pool.iter().find_map(fault))
        .filter(refused)
        .collect()
}

/// The zone that the group's machines are in, if that is another than it asks for.
pub(crate) fn former_zone<'a>(group: &Group, observed: &'a Observed) -> Option<&'a str> {
    let live = observed
        .deployments
        .get(group.name())
        .filter(|d| d.spec.replicas > 0 || d.status.replicas > 0)?;
    let labels = &live.spec.template.spec.node_template.metadata.labels;
    let by_label = group
        .zone_labels
        .iter()
        .filter(|(key, _)| key.ends_with("/zone"))
        .filter_map(|(key, new)| Some((labels.get(key)?, new)));
    let templates = observed
        .class_of(live)
        .and_then(|class| class.node_template.as_ref())
        .zip(group.class.node_template.as_ref());
    let by_class = templates.map(|(old, new)| (&old.zone, &new.zone));
    // One sign of the same zone is enough: a pool's own label may have stood under the same key.
    let signs: Vec<_> = by_class
        .into_iter()
        .chain(by_label)
        .filter(|(old, new)| !old.is_empty() && !new.is_empty())
        .collect();
    signs
        .first()
        .filter(|_| signs.iter().all(|(old, new)| old != new))
        .map(|(old, _)| old.as_str())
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
            && names::MCM_FINALIZERS
                .iter()
                .any(|finalizer| metadata.has_finalizer(finalizer))
            && metadata
                .creation_timestamp
                .as_ref()
                .is_some_and(|created| now.duration_since(created.0) >= age)
            && !sets.any(|set| *set.deployment == *metadata.name() && *set.class == **class)
    });
    stuck.map(|deployment| deployment.metadata.name())
}

//! Removes all machines of a Worker, and only then what MCM needs in order to remove them.

use std::collections::BTreeSet;

use super::goal::Goal;
use super::{Change, Desired, Next, Observed, Plan, Wait, classes, machines};
use crate::api::{Kind, Meta, ObjectMeta, names};

/// `desired` may be partial or empty: a Worker that is no longer valid can still be deleted.
/// `credentials` is the Worker's own Secret, if this namespace's MCM may hold it.
pub(crate) fn delete(
    desired: &Desired,
    observed: &Observed,
    credentials: Option<&ObjectMeta>,
) -> Plan {
    let snapshot = &observed.snapshot;
    let unfinished = |stages, next| Plan {
        mcm_replicas: Some(1),
        stages,
        next,
    };
    if !snapshot.is_empty() {
        let used: BTreeSet<&str> = snapshot
            .machines
            .values()
            .map(|machine| &*machine.class)
            .collect();
        let stand_ins = classes::stand_ins(desired, observed);
        let groups = desired
            .groups
            .iter()
            .filter(|group| used.contains(group.class_name()));
        let mut stages = Vec::from(classes::deploy(groups.chain(&stand_ins), desired, observed));
        if snapshot.has_unclaimed() {
            return unfinished(stages, Goal::Claimed.wait(snapshot));
        }
        stages.push(machines::skip_drain(snapshot, |_| true));
        let standing = observed
            .deployments
            .values()
            .filter(|d| !d.metadata.is_deleting());
        let deployments = standing.map(|d| {
            Change::delete(
                Kind::MACHINE_DEPLOYMENT,
                &d.metadata,
                "the Worker is deleted",
            )
        });
        stages.push(
            deployments
                .chain(machines::delete_strays(snapshot))
                .collect(),
        );
        return unfinished(stages, Goal::Empty.wait(snapshot));
    }

    let stages = Vec::from(classes::prune(&BTreeSet::new(), observed));
    if stages.iter().any(|stage| !stage.is_empty()) {
        return unfinished(stages, Next::Again);
    }
    let classes = observed
        .classes
        .values()
        .map(|class| (Kind::MACHINE_CLASS, &class.metadata));
    let secrets = observed
        .secrets
        .values()
        .map(|secret| (Kind::SECRET, &secret.metadata));
    if let Some((kind, metadata)) = classes.chain(secrets).next() {
        return unfinished(stages, Next::Wait(Wait::for_removal(kind, metadata, 95)));
    }
    // Gardenlet stops MCM next. A finalizer left now would block the namespace's deletion for good.
    if let Some(held) = credentials.filter(|secret| {
        names::MCM_FINALIZERS
            .iter()
            .any(|f| secret.has_finalizer(f))
    }) {
        let text = format!(
            "waiting for machine-controller-manager to release Secret {}",
            held.name()
        );
        return unfinished(
            stages,
            Next::Wait(Wait::for_change(Kind::SECRET, held, 97, text)),
        );
    }
    Plan {
        mcm_replicas: None,
        stages,
        next: Next::Done,
    }
}

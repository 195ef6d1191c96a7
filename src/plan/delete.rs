//! Removes all machines of a Worker, and only then what MCM needs in order to remove them.

use std::collections::BTreeSet;

use super::change::Change;
use super::decision::Plan;
use super::desired::Desired;
use super::goal::{Goal, Next, Wait};
use super::zone::Zone;
use super::{classes, drain};
use crate::api::{Kind, Meta, ObjectMeta};
use crate::machines::Observed;

pub(super) fn plan(
    desired: &Desired,
    observed: &Observed,
    credentials: Option<&ObjectMeta>,
) -> Plan {
    let snapshot = &observed.snapshot;
    let mut plan = Plan {
        mcm_replicas: Some(1),
        ..Plan::default()
    };
    if !snapshot.is_empty() {
        let used: BTreeSet<&str> = snapshot.machines.values().map(|m| &*m.class).collect();
        let zones: Vec<&Zone> = desired.zones.iter().collect();
        let stand_ins = classes::stand_ins(&zones, observed);
        let zones = zones.into_iter().filter(|z| used.contains(z.class_name()));
        plan.classes = classes::deploy(zones.chain(&stand_ins), desired, observed);
        if snapshot.has_unclaimed() {
            plan.next = Goal::Claimed.wait(snapshot);
            return plan;
        }
        let standing = observed.deployments.values().map(|d| &d.metadata);
        let deletions = standing
            .filter(|metadata| !metadata.is_deleting())
            .map(|d| Change::delete(Kind::MACHINE_DEPLOYMENT, d, "the Worker is deleted"));
        let deletions = deletions.chain(drain::delete_strays(snapshot)).collect();
        plan.deployments = vec![drain::skip(snapshot, |_| true), deletions];
        plan.next = Goal::Empty.wait(snapshot);
        return plan;
    }

    plan.unused = classes::prune(&BTreeSet::new(), observed);
    let class = (observed.classes.values()).map(|class| (Kind::MACHINE_CLASS, &class.metadata));
    let secret = (observed.secrets.values()).map(|secret| (Kind::SECRET, &secret.metadata));
    let held = |secret: &&ObjectMeta| secret.has_mcm_finalizer();
    plan.next = if plan.unused.iter().any(|stage| !stage.is_empty()) {
        Next::Again
    } else if let Some((kind, metadata)) = class.chain(secret).next() {
        Next::Wait(Wait::for_removal(kind, metadata, 95))
    } else if let Some(secret) = credentials.filter(held) {
        // Gardenlet stops MCM next. A finalizer left now would block the namespace's deletion.
        let name = secret.name();
        let text = format!("waiting for machine-controller-manager to release Secret {name}");
        Next::Wait(Wait::for_change(Kind::SECRET, secret, 97, text))
    } else {
        return Plan::default();
    };
    plan
}

//! Replacing every machine of a pool, by MCM's own rolling update.

use jiff::Timestamp;
use serde_json::json;

use super::{Act, Decision, Step, unknown};
use crate::api::{Kind, Meta};
use crate::fleet::{Fleet, Group};
use crate::plan::counted;

/// On a deployment's template. Gardener's operation `rollout-workers` sets the same.
const STAMP: &str = "rollout-workers";

pub(super) fn decide(decision: &mut Decision, fleet: &Fleet, pool: &str, now: Timestamp) {
    let groups: Vec<&Group> = fleet
        .groups()
        .filter(|group| group.pool.as_deref() == Some(pool))
        .filter(|group| !group.deployment.metadata.is_deleting())
        .collect();
    let refusal = if fleet.pools.iter().all(|p| p.name.as_deref() != Some(pool)) {
        let known = fleet.pools.iter().filter_map(|pool| pool.name.as_deref());
        Some(unknown("pool", pool, known))
    } else if (groups.iter()).any(|group| group.deployment.spec.strategy.in_place()) {
        Some(format!(
            "pool {pool} is updated in place and never rolled; use `machines replace`"
        ))
    } else if groups.iter().all(|group| group.target == 0) {
        Some(format!("pool {pool} has no machines to roll"))
    } else {
        None
    };
    if let Some(refusal) = refusal {
        decision.refusals.push(refusal);
        return;
    }

    let stamp = begun(&groups, now).unwrap_or(now);
    for group in groups.into_iter().filter(|g| stamp_of(g) != Some(stamp)) {
        decision.objections.extend(objection(group));
        let resumed = if stamp == now {
            String::new()
        } else {
            format!(", to finish the roll that began at {stamp:.0}")
        };
        let patch = json!({"spec": {"template": {"metadata": {"annotations": {STAMP: stamp}}}}});
        decision.steps.push(Step {
            text: format!(
                "roll {} ({}), with at most {} extra and {} unavailable{resumed}",
                group.name,
                counted(group.target, "machine"),
                group.max_surge(),
                group.max_unavailable(),
            ),
            act: Act::Patch(
                Kind::MACHINE_DEPLOYMENT,
                group.deployment.metadata.clone(),
                patch,
            ),
        });
    }
}

fn objection(group: &Group) -> Option<String> {
    let name = &group.name;
    if let Some(blockage) = group.blockage() {
        Some(format!("{name} would get no new machine: {blockage}"))
    } else if group.is_rolling() {
        Some(format!(
            "{name} is rolling already, and its new machines would go again; wait for that roll"
        ))
    } else if group.target > 0 && group.max_surge() == 0 && group.max_unavailable() == 0 {
        Some(format!(
            "{name} has maxSurge 0, so it would drain a machine first and exceed its \
             maxUnavailable of 0; raise the pool's maxSurge, or use `machines replace`"
        ))
    } else {
        None
    }
}

fn stamp_of(group: &Group) -> Option<Timestamp> {
    let annotations = &group.deployment.spec.template.metadata.annotations;
    annotations.get(STAMP)?.parse().ok()
}

/// The stamp of a roll that has reached only some zones. A zone that is younger than the last
/// roll lacks its stamp for another reason.
fn begun(groups: &[&Group], now: Timestamp) -> Option<Timestamp> {
    let stamps = || groups.iter().filter_map(|group| stamp_of(group));
    if stamps().any(|stamp| stamp == now) {
        return Some(now);
    }
    let last = stamps().max()?;
    let missed = |group: &&Group| {
        let created = group.deployment.metadata.creation_timestamp.as_ref();
        stamp_of(group) != Some(last) && created.is_some_and(|time| time.0 <= last)
    };
    groups.iter().any(missed).then_some(last)
}

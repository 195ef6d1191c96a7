//! Holds the rolls that someone has paused, and all that an invalid policy might have held.

use super::controls::Controls;
use super::roll::Roll;
use crate::api::names;
use crate::plan::hold::{Guard, Hold};

/// The pause that the zone is under, whether or not it has a roll.
pub(super) fn check(roll: &Roll, controls: &Controls) -> Option<Hold> {
    let hold = |reason: &str, way_out: String| Some(Hold::new(Guard::Pause, reason, way_out));
    let namespace = &controls.shoot.share.namespace;
    if roll.exempt {
        None
    } else if let Some(policy) = controls.own_policies().find(|policy| policy.rules.paused) {
        let reason = format!("RolloutPolicy {} pauses rolls", policy.name());
        hold(&reason, "an operator of the seed ends that".into())
    } else if controls.seed_pause {
        let way_out = "an operator ends that with `gardener-worker rollout resume -A`";
        hold("all rolls of the seed are paused", way_out.into())
    } else if controls.worker_pause.covers(roll.pool) {
        let way_out = format!("`gardener-worker rollout resume -n {namespace}` ends that");
        hold("an operator has paused it", way_out)
    } else if controls.shoot_pause.covers(roll.pool) {
        let key = names::PAUSED;
        let way_out = format!("remove its annotation {key}, and reconcile it");
        hold("the Shoot pauses it", way_out)
    } else {
        invalid_policy(controls).filter(|_| roll.record.under_pause)
    }
}

/// Nobody knows what an invalid policy was meant to hold, so no roll starts and no pause ends.
pub(super) fn invalid_policy(controls: &Controls) -> Option<Hold> {
    let policy = controls.policies.iter().find(|p| p.rules.error.is_some())?;
    Some(Hold::new(
        Guard::InvalidPolicy,
        format!("RolloutPolicy {} is invalid", policy.name()),
        "an operator of the seed finds the cause in its status.error",
    ))
}

//! Holds the start of a shoot's roll until the budgets have room for it, or have to yield.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::controls::{Controls, RETRY_PERIOD};
use super::policy::Policy;
use super::roll::Roll;
use super::turns::turns;
use crate::api::Window;
use crate::api::rollout::{Share, WaitingShoot};
use crate::plan::hold::{Guard, Hold};

/// The time that a roll has before Gardener fails its Shoot, however long it has waited.
const TIME_TO_ROLL: SignedDuration = SignedDuration::from_hours(4);

pub(super) enum Turn {
    Now,
    /// It starts although a budget is full. The text says why.
    Yielded(String),
    Later {
        hold: Hold,
        since: Timestamp,
        deadline: Timestamp,
    },
}

/// The most extra machines that these zones have at one time.
pub(super) fn peak<'a>(rolls: impl Iterator<Item = &'a Roll<'a>>, controls: &Controls) -> i32 {
    let mut begun = 0_i32;
    let mut by_zone: BTreeMap<&str, i32> = BTreeMap::new();
    let one_at_a_time = controls.zone_by_zone();
    for roll in rolls {
        let zone = if one_at_a_time { roll.zone() } else { "" };
        let sum = by_zone.entry(zone).or_default();
        *sum = sum.saturating_add(roll.surge());
        begun = begun.saturating_add(if roll.has_begun() { roll.surge() } else { 0 });
    }
    by_zone.into_values().fold(begun, i32::max)
}

/// Whether the shoot may go on to a peak of `surge` extra machines.
pub(super) fn check(rolls: &[Roll], surge: i32, controls: &Controls) -> Turn {
    let budgets = || controls.own_policies().filter(|policy| policy.has_budget());
    let Some(max_delay) = budgets().map(|policy| policy.rules.max_delay).min() else {
        return Turn::Now;
    };
    let recorded = rolls.iter().filter_map(|roll| roll.record.waiting_since);
    let since = recorded.fold(controls.now, Timestamp::min);
    let Some(reason) = obstacle(surge, since, controls) else {
        return Turn::Now;
    };

    let after = |time: Timestamp, span| time.checked_add(span).unwrap_or(Timestamp::MAX);
    let by_delay = if let Some(end) = controls.window.and_then(|w| w.end_after(since)) {
        let early = Some(after(end, -Window::MARGIN)).filter(|early| *early > since);
        (early.unwrap_or(end), "the Shoot's maintenance window ends")
    } else {
        let delay = max_delay.try_into().unwrap_or(SignedDuration::MAX);
        (after(since, delay), "it has waited for maxDelay")
    };
    let trying_since = controls.retrying_since.map_or(since, |t| t.min(since));
    let by_gardener = (
        after(trying_since, RETRY_PERIOD - TIME_TO_ROLL),
        "Gardener would soon fail the Shoot",
    );
    let (deadline, why) = by_delay.min(by_gardener);
    if deadline <= controls.now {
        return Turn::Yielded(format!("{reason}, but the roll starts, because {why}"));
    }
    let way_out = format!("it starts in its turn, and at {deadline:.0} at the latest");
    Turn::Later {
        hold: Hold::new(Guard::Budget, reason, way_out),
        since,
        deadline,
    }
}

/// Puts the shoot in line, and returns why it is not its turn.
fn obstacle(surge: i32, since: Timestamp, controls: &Controls) -> Option<String> {
    if controls.queue_incomplete {
        let mut policies = controls.own_policies();
        return policies.find_map(|policy| policy.shoots_text().or_else(|| policy.surge_text()));
    }
    let shoot = &controls.shoot;
    let namespace = &shoot.share.namespace;
    let mut policies: Vec<Policy> = controls.policies.clone();
    for policy in &mut policies {
        let selected = policy.selects(&shoot.labels);
        let waiting = &mut policy.status.waiting;
        waiting.retain(|other| other.share.namespace != *namespace);
        waiting.extend(selected.then(|| WaitingShoot {
            share: Share {
                surge,
                ..shoot.share.clone()
            },
            production: shoot.production,
            since: Some(since),
            reason: String::new(),
        }));
    }
    turns(&policies).remove(namespace.as_str()).flatten()
}

//! How many machines a change touches, and how far their number strays on the way.

use std::iter::Sum;
use std::ops::Add;

use serde::Serialize;

use super::action::Action;
use crate::api::machine::Strategy;
use crate::delegate::Limit;
use crate::plan::replaced_by_surge;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Impact {
    pub(crate) replaced: i64,
    pub(crate) updated_in_place: i64,
    pub(crate) added: i64,
    pub(crate) removed: i64,
    /// The most machines above today's number at one time: the quota that is needed.
    pub(crate) peak_extra: i64,
    /// The most machines by which the available ones may fall below today's number.
    pub(crate) worst_loss: i64,
}

impl Impact {
    /// Computes one zone's impact. If 4 machines become 5 others with surge 2 and 2 unavailable,
    /// MCM allows 7 at once (3 extra) and keeps 3 available (a loss of 1).
    pub(crate) fn new(action: Action, before: i32, after: i32, strategy: &Strategy) -> Self {
        let (surge, unavailable) = room(strategy, after);
        let surged = i64::from(replaced_by_surge(strategy, after, before.min(after).max(0)));
        let (before, after) = (i64::from(before.max(0)), i64::from(after.max(0)));
        let kept = before.min(after);
        let (most, fewest) = if action.changes_machines() && kept > 0 {
            (after + surge.min(before), (after - unavailable).max(0))
        } else {
            (after, after)
        };
        let (replaced, updated_in_place) = match action {
            Action::Rolled => (kept, 0),
            Action::UpdatedInPlace => (surged, kept - surged),
            _ => (0, 0),
        };
        Self {
            replaced,
            updated_in_place,
            added: after - kept,
            removed: before - kept,
            peak_extra: (most - before).max(0),
            worst_loss: (before - fewest).max(0),
        }
    }

    /// Sums the zones' impacts, since they roll at the same time. A zone whose flag is set waits
    /// for new capacity, and loses only what that does not make up for.
    pub(super) fn of_all(zones: impl Iterator<Item = (Self, bool)>) -> Self {
        let at_once = |(mut impact, waits): (Self, bool)| {
            impact.worst_loss -= if waits { impact.removed } else { 0 };
            impact
        };
        let mut total: Self = zones.map(at_once).sum();
        total.worst_loss = total.worst_loss.max(total.removed - total.added);
        total
    }
}

/// The surge and the unavailable machines that MCM allows a deployment of `replicas`.
fn room(strategy: &Strategy, replicas: i32) -> (i64, i64) {
    let resolve = |limit, round_up| i64::from(Limit::resolve(limit, replicas, round_up));
    let limits = strategy.limits();
    let surge = limits
        .and_then(|l| l.max_surge.as_ref())
        .filter(|_| !strategy.manual());
    let unavailable = limits.and_then(|l| l.max_unavailable.as_ref());
    match (resolve(surge, true), resolve(unavailable, false)) {
        // Nothing could ever move, so MCM gives up one machine.
        (0, 0) => (0, 1),
        room => room,
    }
}

impl Add for Impact {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (a, b) = (self, other);
        Self {
            replaced: a.replaced + b.replaced,
            updated_in_place: a.updated_in_place + b.updated_in_place,
            added: a.added + b.added,
            removed: a.removed + b.removed,
            peak_extra: a.peak_extra + b.peak_extra,
            worst_loss: a.worst_loss + b.worst_loss,
        }
    }
}

impl Sum for Impact {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn peak_and_loss_follow_the_limits_of_mcm() {
        for (action, before, after, surge, unavailable, expected) in [
            (Action::Rolled, 4, 4, json!(1), json!(0), (1, 0)),
            (Action::Rolled, 4, 4, json!(0), json!(0), (0, 1)),
            (Action::Rolled, 4, 5, json!(2), json!(2), (3, 1)),
            (Action::Rolled, 4, 2, json!(1), json!(1), (0, 3)),
            (Action::Rolled, 2, 2, json!(9), json!(9), (2, 2)),
            (Action::Rolled, 10, 10, json!("25%"), json!("25%"), (3, 2)),
            (Action::Rolled, 0, 0, json!(1), json!(1), (0, 0)),
            (Action::Scaled, 4, 6, json!(1), json!(1), (2, 0)),
            (Action::Deleted, 4, 0, json!(1), json!(1), (0, 4)),
        ] {
            let limits = json!({"maxSurge": surge, "maxUnavailable": unavailable});
            let strategy = json!({"type": "RollingUpdate", "rollingUpdate": limits});
            let strategy = serde_json::from_value(strategy).unwrap();
            let impact = Impact::new(action, before, after, &strategy);
            let found = (impact.peak_extra, impact.worst_loss);
            assert_eq!(found, expected, "{before} to {after} with {limits}");
        }
    }
}

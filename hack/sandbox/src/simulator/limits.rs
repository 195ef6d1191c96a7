//! How far a MachineDeployment may go above and below its replicas.

use serde_json::Value;

use crate::manifest::Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strategy {
    Rolling,
    AutoInPlace,
    ManualInPlace,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub strategy: Strategy,
    pub replicas: i64,
    pub surge: i64,
    pub min_available: i64,
}

impl Limits {
    /// `None` for a strategy that MCM's validation refuses, or that Gardener never uses.
    pub(super) fn of(deployment: &Value) -> Option<Self> {
        let spec = &deployment["spec"]["strategy"];
        let in_place = &spec["inPlaceUpdate"];
        let (strategy, bounds) = match (spec["type"].text(), in_place["orchestrationType"].text()) {
            ("RollingUpdate", _) => (Strategy::Rolling, &spec["rollingUpdate"]),
            ("InPlaceUpdate", "Auto") => (Strategy::AutoInPlace, in_place),
            ("InPlaceUpdate", "Manual") => (Strategy::ManualInPlace, in_place),
            _ => return None,
        };
        let replicas = deployment.replicas();
        let surge = resolve(&bounds["maxSurge"], replicas, 99)?;
        let surge = if strategy == Strategy::ManualInPlace {
            0
        } else {
            surge
        };
        let unavailable = match resolve(&bounds["maxUnavailable"], replicas, 0)? {
            // Nothing could ever move, so MCM gives up one machine.
            0 if surge == 0 => 1,
            unavailable => unavailable,
        };
        Some(Self {
            strategy,
            replicas,
            surge,
            min_available: (replicas - unavailable).max(0),
        })
    }
}

/// A number, or a percentage of `replicas`: rounded down with `rounding` 0, and up with 99.
fn resolve(bound: &Value, replicas: i64, rounding: i64) -> Option<i64> {
    bound.as_i64().or_else(|| {
        let percent: i32 = bound.as_str()?.strip_suffix('%')?.parse().ok()?;
        Some((i64::from(percent) * replicas + rounding) / 100)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn bounds_resolve_as_in_mcm() {
        for (replicas, surge, unavailable, expected) in [
            (3, json!(1), json!(0), Some((1, 3))),
            (3, json!(0), json!(0), Some((0, 2))),
            (3, json!("34%"), json!("34%"), Some((2, 2))),
            (3, json!("0%"), json!("10%"), Some((0, 2))),
            (3, json!(0), json!(9), Some((0, 0))),
            (0, json!(0), json!(0), Some((0, 0))),
            (3, json!("abc"), json!(0), None),
            (3, json!(1), json!(null), None),
        ] {
            let bounds = json!({"maxSurge": surge, "maxUnavailable": unavailable});
            let strategy = json!({"type": "RollingUpdate", "rollingUpdate": bounds});
            let limits = Limits::of(&json!({"spec": {"replicas": replicas, "strategy": strategy}}));
            assert_eq!(
                limits.map(|limits| (limits.surge, limits.min_available)),
                expected,
                "{bounds}"
            );
        }
    }
}

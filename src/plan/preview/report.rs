//! What `plan` reports. These types are its JSON, which `docs/plan.md` describes: only add to them.

use serde::Serialize;

use super::Impact;
use crate::api::storage::Stake;
use crate::plan::Difference;
use crate::plan::transition::Effect;

/// What happens to a pool or to one of its zones, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Verdict {
    #[default]
    Unchanged,
    /// Objects change, and the machines stay.
    Updated,
    Scaled,
    Created,
    Deleted,
    UpdatedInPlace,
    Rolled,
    /// The controller or Gardener will not carry the edit out.
    Refused,
    /// The pool has an error.
    Invalid,
}

impl Verdict {
    pub(crate) fn changes_machines(self) -> bool {
        matches!(self, Self::UpdatedInPlace | Self::Rolled)
    }

    /// Whether `--fail-on roll` matches. A refused edit is never harmless.
    fn disrupts(self) -> bool {
        self.changes_machines() || matches!(self, Self::Deleted | Self::Refused)
    }
}

impl From<Effect> for Verdict {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Unchanged => Self::Unchanged,
            Effect::Updated => Self::Updated,
            Effect::Scaled => Self::Scaled,
            Effect::Created => Self::Created,
            Effect::InPlace => Self::UpdatedInPlace,
            Effect::Rolled => Self::Rolled,
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    /// Whether `--fail-on change` matches.
    pub(crate) changes: bool,
    /// Whether `--fail-on roll` matches.
    pub(crate) rolls: bool,
    pub(crate) impact: Impact,
    pub(crate) workers: Vec<WorkerReport>,
}

impl Report {
    /// Whether there are Workers, and all of them are skipped.
    pub(crate) fn compares_nothing(&self) -> bool {
        !self.workers.is_empty() && self.workers.iter().all(|worker| worker.skipped.is_some())
    }

    pub(crate) fn new(workers: Vec<WorkerReport>) -> Self {
        let pools = || workers.iter().flat_map(|worker| &worker.pools);
        let disrupts = |zone: &ZoneReport| zone.action.disrupts() || !zone.volumes.is_empty();
        Self {
            changes: workers.iter().any(WorkerReport::changes),
            rolls: pools().any(|pool| pool.action.disrupts() || pool.zones.iter().any(disrupts)),
            impact: workers.iter().map(|worker| worker.impact).sum(),
            workers,
        }
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorkerReport {
    /// `Worker` or `Shoot`.
    pub(crate) kind: &'static str,
    pub(crate) namespace: String,
    pub(crate) name: String,
    /// Why it is none of this program's business.
    pub(crate) skipped: Option<String>,
    /// Why it cannot be planned.
    pub(crate) error: Option<String>,
    /// False if the numbers of machines are assumed.
    pub(crate) counted: bool,
    pub(crate) impact: Impact,
    pub(crate) pools: Vec<PoolReport>,
    pub(crate) warnings: Vec<Warning>,
    /// What is assumed, and what cannot be known.
    pub(crate) notes: Vec<String>,
}

impl WorkerReport {
    pub(crate) fn new(kind: &'static str, namespace: &str, name: &str) -> Self {
        Self {
            kind,
            namespace: namespace.into(),
            name: name.into(),
            ..Self::default()
        }
    }

    pub(crate) fn changes(&self) -> bool {
        self.pools.iter().any(|p| p.action != Verdict::Unchanged)
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PoolReport {
    pub(crate) name: String,
    /// What the edit comes to in the end.
    pub(crate) action: Verdict,
    /// What the controller does with the Worker as it stands.
    pub(crate) action_now: Verdict,
    /// False if the action rests on an assumption, which a note names.
    pub(crate) certain: bool,
    pub(crate) error: Option<String>,
    pub(crate) impact: Impact,
    /// Why its machines are replaced, are updated in place, or why the edit is refused.
    pub(crate) causes: Vec<Difference>,
    pub(crate) zones: Vec<ZoneReport>,
}

impl PoolReport {
    pub(super) fn new(name: &str, zones: Vec<ZoneReport>) -> Self {
        let gravest = |of: fn(&ZoneReport) -> Verdict| {
            let most = zones.iter().map(of).max().unwrap_or_default();
            let partly = zones.iter().any(|zone| of(zone) != most);
            match most {
                Verdict::Created | Verdict::Deleted if partly => Verdict::Scaled,
                most => most,
            }
        };
        let mut causes = Vec::new();
        for cause in zones.iter().flat_map(|zone| &zone.causes) {
            if !causes.contains(cause) {
                causes.push(cause.clone());
            }
        }
        Self {
            name: name.into(),
            action: gravest(|zone| zone.action),
            action_now: gravest(|zone| zone.action_now),
            certain: true,
            error: None,
            impact: Impact::of_all(zones.iter()),
            causes,
            zones,
        }
    }
}

/// One MachineDeployment.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ZoneReport {
    pub(crate) zone: String,
    pub(crate) deployment: String,
    pub(crate) action: Verdict,
    pub(crate) action_now: Verdict,
    pub(crate) old_class: Option<String>,
    pub(crate) new_class: Option<String>,
    pub(crate) machines_before: i32,
    /// The most that there can be now. Above `machines_before` only if that is assumed.
    pub(crate) machines_at_most: i32,
    pub(crate) machines_after: i32,
    pub(crate) impact: Impact,
    pub(crate) causes: Vec<Difference>,
    /// What else differs.
    pub(crate) changes: Vec<Difference>,
    /// Those that are replaced, updated in place or deleted, where they are known.
    pub(crate) machines: Vec<Affected>,
    /// The bound volumes on the machines that may go.
    pub(crate) volumes: Vec<Stake>,
    /// The most machines that it may keep.
    #[serde(skip)]
    pub(super) ceiling: i32,
    /// It loses machines only after others have arrived.
    #[serde(skip)]
    pub(super) waits: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Affected {
    pub(crate) name: String,
    pub(crate) node: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Warning {
    pub(crate) code: Code,
    pub(crate) pool: String,
    pub(crate) message: String,
}

impl Warning {
    pub(super) fn new(code: Code, pool: &str, text: impl std::fmt::Display) -> Self {
        Self {
            code,
            pool: pool.into(),
            message: format!("pool {pool}: {text}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Code {
    ZonesDrainFirst,
    ZoneShrinks,
    ZoneMoved,
    PoolRenamed,
    AwaitsGardenlet,
    EditRefused,
    NewMachinesOnly,
    Hibernates,
    NotYetKnown,
    VolumesDestroyed,
}

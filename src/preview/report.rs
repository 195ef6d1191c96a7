//! What `plan` reports. These types are its JSON, which `docs/reference/plan.md` describes: only add to them.

use serde::{Serialize, Serializer};

use super::action::Action;
use super::impact::Impact;
use crate::api::storage::BoundVolume;
use crate::delegate;
use crate::plan::{Difference, Disruption, DisruptionKind, Hold};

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
        // Beside the decision's disruptions, there are those that wait for gardenlet, and refusals.
        let foreseen = |pool: &PoolReport| {
            pool.action.disrupts() || pool.zones.iter().any(|zone| zone.action.disrupts())
        };
        let disrupts = |worker: &WorkerReport| {
            worker.disrupts || worker.refused || worker.pools.iter().any(foreseen)
        };
        Self {
            changes: workers.iter().any(WorkerReport::changes),
            rolls: workers.iter().any(disrupts),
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
    /// Why it is skipped, if it is.
    pub(crate) skipped: Option<String>,
    /// Why it cannot be planned.
    pub(crate) error: Option<String>,
    /// False if the numbers of machines are assumed.
    pub(crate) counted: bool,
    /// Gardener would refuse this edit of a Shoot.
    pub(crate) refused: bool,
    pub(crate) impact: Impact,
    pub(crate) pools: Vec<PoolReport>,
    pub(crate) warnings: Vec<Warning>,
    /// What is assumed, and what cannot be known.
    pub(crate) notes: Vec<String>,
    /// The decision has a disruption that changes machines.
    #[serde(skip)]
    pub(crate) disrupts: bool,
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
        self.disrupts || self.refused || self.pools.iter().any(|p| p.action != Action::Unchanged)
    }

    pub(crate) fn zones(&self) -> impl Iterator<Item = &ZoneReport> {
        self.pools.iter().flat_map(|pool| &pool.zones)
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PoolReport {
    pub(crate) name: String,
    /// What the edit comes to in the end.
    pub(crate) action: Action,
    /// What the controller does with the Worker as it stands.
    pub(crate) action_now: Action,
    /// False if the action rests on an assumption, which a note names.
    pub(crate) certain: bool,
    #[serde(serialize_with = "as_text")]
    pub(crate) error: Option<delegate::Error>,
    /// Why the controller would not carry the action out yet.
    pub(crate) held: Option<Hold>,
    pub(crate) disruptions: Vec<DisruptionReport>,
    pub(crate) impact: Impact,
    /// Why its machines are replaced, are updated in place, or why the edit is refused.
    pub(crate) causes: Vec<Difference>,
    pub(crate) zones: Vec<ZoneReport>,
}

impl PoolReport {
    pub(super) fn new(name: &str, zones: Vec<ZoneReport>) -> Self {
        let gravest = |of: fn(&ZoneReport) -> Action| {
            let most = zones.iter().map(of).max().unwrap_or_default();
            let partly = zones.iter().any(|zone| of(zone) != most);
            match most {
                Action::Created | Action::Deleted if partly => Action::Scaled,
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
            impact: total(zones.iter()),
            causes,
            zones,
            ..Self::default()
        }
    }
}

#[expect(clippy::ref_option, reason = "serde passes a reference to the field")]
fn as_text<S: Serializer>(error: &Option<delegate::Error>, to: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(ToString::to_string).serialize(to)
}

#[derive(Debug, Serialize)]
pub(crate) struct DisruptionReport {
    pub(crate) kind: DisruptionKind,
    pub(crate) deployment: String,
    /// Where the numbers are assumed, the most that there can be.
    pub(crate) machines: usize,
}

impl From<&Disruption> for DisruptionReport {
    fn from(disruption: &Disruption) -> Self {
        Self {
            kind: disruption.kind.clone(),
            deployment: disruption.deployment.clone(),
            machines: disruption.count,
        }
    }
}

pub(super) fn total<'a>(zones: impl Iterator<Item = &'a ZoneReport>) -> Impact {
    Impact::of_all(zones.map(|zone| (zone.impact, zone.waits)))
}

/// One MachineDeployment.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ZoneReport {
    pub(crate) zone: String,
    pub(crate) deployment: String,
    pub(crate) action: Action,
    pub(crate) action_now: Action,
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
    pub(crate) volumes: Vec<BoundVolume>,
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
    pub(crate) pool: Option<String>,
    pub(crate) message: String,
    /// The field, the problem and the cure, where the message is made of those.
    #[serde(skip)]
    pub(crate) findings: Option<delegate::Error>,
}

impl Warning {
    pub(super) fn new(code: Code, pool: &str, text: impl std::fmt::Display) -> Self {
        Self::about(code, Some(pool), text)
    }

    /// A warning about one pool, or about the whole Shoot.
    pub(super) fn about(code: Code, pool: Option<&str>, text: impl std::fmt::Display) -> Self {
        Self {
            code,
            pool: pool.map(Into::into),
            findings: None,
            message: pool.map_or_else(|| text.to_string(), |pool| format!("pool {pool}: {text}")),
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
    ForcedUpdate,
    MaintenanceFails,
    ImageLowered,
    NewMachinesOnly,
    Hibernates,
    NotYetKnown,
    VolumesDestroyed,
    TakeOverHeld,
    SurgeReplacesMachines,
    NoEffect,
}

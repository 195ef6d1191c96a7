//! Every way in which running machines are replaced, updated in place or removed.

use std::fmt;

use serde::{Serialize, Serializer};

use super::difference::Difference;
use super::transition::{Effect, Transition};
use crate::api::Meta;
use crate::api::machine::{MachineDeployment, Strategy};
use crate::api::storage::BoundVolume;
use crate::delegate::Limit;
use crate::machines::{MachineState, Snapshot};

#[derive(Clone, Debug)]
pub(crate) struct Disruption {
    pub(crate) kind: DisruptionKind,
    /// `None` if the machines' pool is unknown.
    pub(crate) pool: Option<String>,
    /// The zone's MachineDeployment. Empty for machines that have none.
    pub(crate) deployment: String,
    /// How many machines it affects. A roll of an empty zone affects none.
    pub(crate) count: usize,
    /// The machines that it may affect, where they are known. If they are more than `count`, MCM
    /// chooses among them.
    pub(crate) machines: Vec<String>,
    pub(crate) causes: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum DisruptionKind {
    /// Machines are replaced, going from one class to another.
    Roll {
        from: String,
        to: String,
    },
    InPlaceUpdate {
        from: String,
        to: String,
    },
    /// An update in place creates `maxSurge` new machines, and MCM deletes as many old ones.
    InPlaceSurge {
        to: String,
    },
    Shrink {
        from: i32,
        to: i32,
    },
    /// The zone's deployment is deleted, alone or with its pool or its Worker.
    Removal,
    Hibernation,
    /// The deployment is pointed at another zone than its machines are in.
    ZoneChange {
        from: String,
        to: String,
    },
    /// MCM would start without the Machines of some VMs, and delete those VMs as orphans.
    Orphaning(Unrestored),
    /// Single machines are deleted at once.
    Deletion,
    /// An operator deletes machines once their successors are ready.
    Replacement,
    /// An operator has a zone create a machine in place of one that keeps running.
    Detachment,
    /// An operator cordons nodes.
    Cordon,
}

/// Why a restore cannot bring back every Machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Unrestored {
    NoState,
    InvalidPool,
    /// Machines were saved, and the Worker has no pool from which to make them a class.
    NoPool,
}

/// Serializes only the variant's name.
impl Serialize for DisruptionKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Roll { .. } => "roll",
            Self::InPlaceUpdate { .. } => "inPlaceUpdate",
            Self::InPlaceSurge { .. } => "inPlaceSurge",
            Self::Shrink { .. } => "shrink",
            Self::Removal => "removal",
            Self::Hibernation => "hibernation",
            Self::ZoneChange { .. } => "zoneChange",
            Self::Orphaning(_) => "orphaning",
            Self::Deletion => "deletion",
            Self::Replacement => "replacement",
            Self::Detachment => "detachment",
            Self::Cordon => "cordon",
        })
    }
}

impl Disruption {
    /// A disruption of exactly these `machines`.
    pub(crate) fn new(
        kind: DisruptionKind,
        pool: Option<&str>,
        deployment: &str,
        machines: Vec<String>,
    ) -> Self {
        Self {
            kind,
            pool: pool.map(Into::into),
            deployment: deployment.into(),
            count: machines.len(),
            machines,
            causes: Vec::new(),
        }
    }

    /// A disruption of all machines of a deployment. If none is known, its replicas are the count.
    pub(super) fn of_all(
        kind: DisruptionKind,
        pool: &str,
        live: &MachineDeployment,
        running: &[(&str, &MachineState)],
    ) -> Self {
        let name = live.metadata.name();
        let machines = running.iter().map(|(name, _)| (*name).into()).collect();
        let mut disruption = Self::new(kind, Some(pool), name, machines);
        if running.is_empty() {
            disruption.count = machines_of(live.spec.replicas);
        }
        disruption
    }

    /// Whether VMs are deleted, and their disks with them.
    pub(crate) fn takes_machines(&self) -> bool {
        use DisruptionKind::{Cordon, Detachment, InPlaceUpdate, ZoneChange};
        self.count > 0
            && !matches!(
                self.kind,
                InPlaceUpdate { .. } | ZoneChange { .. } | Detachment | Cordon
            )
    }

    /// Whether machines go or are updated, or would if the zone had any: what `--fail-on roll`
    /// matches.
    pub(crate) fn changes_machines(&self) -> bool {
        !matches!(self.kind, DisruptionKind::ZoneChange { .. })
    }

    /// Whether it may destroy `volume`.
    pub(crate) fn endangers(&self, volume: &BoundVolume) -> bool {
        let pool = self.pool.as_deref();
        self.takes_machines()
            && match (&self.machines[..], &volume.machine) {
                ([], Some(_)) => volume.deployment.as_ref() == Some(&self.deployment),
                ([], None) => pool == Some(&volume.pool),
                (machines, _) => machines.iter().any(|machine| volume.is_on(machine, pool)),
            }
    }

    fn at_most(mut self, count: i32) -> Self {
        self.count = self.count.min(machines_of(count));
        self
    }
}

fn machines_of(replicas: i32) -> usize {
    usize::try_from(replicas).unwrap_or(0)
}

/// How many of the `kept` machines MCM replaces although it updates them in place. It starts the
/// new MachineSet with the surge, and deletes the old machines that are left once that set is full.
pub(crate) fn replaced_by_surge(strategy: &Strategy, replicas: i32, kept: i32) -> i32 {
    let limits = strategy.limits().filter(|_| !strategy.manual());
    let surge = limits.and_then(|limits| limits.max_surge.as_ref());
    Limit::resolve(surge, replicas, true).min(kept)
}

/// What a transition does to the `running` machines of its zone.
pub(super) fn of_transition(
    transition: &Transition,
    running: &[(&str, &MachineState)],
    snapshot: &Snapshot,
    hibernating: bool,
) -> Vec<Disruption> {
    let Transition { zone, next, .. } = transition;
    let Some(live) = transition.live.filter(|d| !d.metadata.is_deleting()) else {
        return Vec::new();
    };
    let all = |kind| Disruption::of_all(kind, &zone.pool, live, running);
    let (before, after) = (live.spec.replicas, transition.final_replicas);
    let mut found = Vec::new();
    found.extend(transition.former_zone.map(|from| {
        let (from, to) = (from.into(), zone.name.clone());
        all(DisruptionKind::ZoneChange { from, to })
    }));
    if hibernating {
        found.extend((before > 0).then(|| all(DisruptionKind::Hibernation)));
        return found;
    }
    if transition.changes_machines() {
        let (from, to) = (&live.spec.template.spec.class.name, zone.class_name());
        let template = (&next.spec.template).into();
        // When an edit is taken back in mid-roll, the machines of the first template stay.
        let mut outdated = running.to_vec();
        outdated.retain(|(_, m)| from == to || !snapshot.is_of_template(m, template, to));
        let change = |kind, most: i32| Disruption {
            causes: transition.causes.clone(),
            ..Disruption::of_all(kind, &zone.pool, live, &outdated).at_most(
                if outdated.is_empty() && !running.is_empty() {
                    0
                } else {
                    most
                },
            )
        };
        let (from, to, kept) = (from.clone(), to.to_owned(), before.min(after));
        if transition.effect == Effect::InPlace {
            let surge = replaced_by_surge(&next.spec.strategy, after, kept);
            let replaced = DisruptionKind::InPlaceSurge { to: to.clone() };
            found.push(change(
                DisruptionKind::InPlaceUpdate { from, to },
                kept - surge,
            ));
            found.extend((surge > 0).then(|| change(replaced, surge)));
        } else {
            found.push(change(DisruptionKind::Roll { from, to }, i32::MAX));
        }
    }
    if after < before {
        let (from, to) = (before, after);
        let mut shrink = all(DisruptionKind::Shrink { from, to });
        shrink.count = machines_of(before - after);
        found.push(shrink);
    }
    found
}

impl fmt::Display for Disruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use DisruptionKind as Kind;
        let Self {
            deployment, count, ..
        } = self;
        let machines = crate::text::listed(&self.machines, 3, ", ");
        match &self.kind {
            Kind::Roll { from, to } => write!(f, "{deployment} would roll (class {from} -> {to})"),
            Kind::InPlaceUpdate { from, to } => write!(
                f,
                "{deployment} would be updated in place (class {from} -> {to})"
            ),
            Kind::InPlaceSurge { .. } => write!(
                f,
                "{deployment} would replace {count} of its machines because of its maxSurge"
            ),
            Kind::Shrink { from, to } => {
                write!(f, "{deployment} would shrink from {from} to {to} machines")
            }
            Kind::Removal => write!(f, "{deployment} would be deleted"),
            Kind::Hibernation if deployment.is_empty() => write!(f, "{machines} would be deleted"),
            Kind::Hibernation => write!(f, "{deployment} would hibernate"),
            Kind::ZoneChange { from, to } => write!(
                f,
                "MachineDeployment {deployment} has machines in {from} and would be pointed at {to}"
            ),
            Kind::Orphaning(_) => write!(
                f,
                "machine-controller-manager would delete the VMs that it has no Machine for"
            ),
            Kind::Deletion | Kind::Replacement => write!(f, "{machines} would be deleted"),
            Kind::Detachment => write!(f, "{machines} would be detached"),
            Kind::Cordon => write!(f, "the node of {machines} would be cordoned"),
        }
    }
}

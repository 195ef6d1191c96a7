//! What has happened in a namespace since its record was written.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::cause::{Cause, CauseKind};
use super::record::{Expected, Flow, MachineRecord, Moment, Record, Roll};
use crate::api::machine::Machine;
use crate::api::status::{Bounds, Operation};
use crate::api::{Meta, names};
use crate::machines::{DeploymentState, Observed};
use crate::plan::{Decision, Desired, Zone};

/// The most entries of one kind that wait for a write. The record would hold no more.
const MAX_WAITING: usize = 1000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    pub(super) rolls: Vec<(Roll, i64)>,
    pub(super) resizes: Vec<Expected>,
    pub(super) departures: Vec<Departure>,
    arrivals: BTreeSet<String>,
    /// By deployment: the change that a pass has decided on, until the watch shows it.
    planned: BTreeMap<String, (Planned, Cause)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Planned {
    Creation,
    Resize { generation: i64, replicas: i32 },
    Deletion,
}

/// A Machine at the start of its deletion, when it still shows why.
#[derive(Clone, Debug)]
pub(crate) struct Departure {
    pub(super) life: MachineRecord,
    pub(super) time: Timestamp,
    pub(super) shown: Option<Cause>,
    /// It was picked for a shrink.
    pub(super) first_to_go: bool,
    pub(super) outdated: bool,
}

impl Departure {
    /// `None` unless the machine is being deleted.
    pub(crate) fn of(machine: &Machine) -> Option<Self> {
        let metadata = &machine.metadata;
        Some(Self {
            time: metadata.deletion_timestamp.as_ref()?.0,
            life: MachineRecord::of(machine),
            shown: Cause::shown_by(machine),
            first_to_go: metadata.annotation(names::MACHINE_PRIORITY) == Some(names::FIRST_TO_GO),
            outdated: false,
        })
    }
}

impl Journal {
    /// Notes why a pass will create, resize or delete deployments, which have the `former` bounds.
    pub(crate) fn plan(
        &mut self,
        decision: &Decision,
        (desired, observed): (&Desired, &Observed),
        (operation, former): (Operation, &[Bounds]),
    ) {
        self.planned.retain(|name, (planned, _)| {
            *planned != Planned::Deletion
                || (desired.zones.iter()).all(|z| z.deployment_name() != name)
        });
        let names = desired.zones.iter().map(Zone::deployment_name);
        for name in names.filter(|name| !observed.deployments.contains_key(*name)) {
            let cause = Cause::of_new_zone(operation);
            self.planned.insert(name.into(), (Planned::Creation, cause));
        }
        for transition in &decision.zones {
            let replicas = transition.next.spec.replicas;
            let Some(live) = transition.live.filter(|d| d.spec.replicas != replicas) else {
                continue;
            };
            let name = live.metadata.name();
            let former = former.iter().find(|bounds| bounds.name == name);
            let planned = Planned::Resize {
                generation: live.metadata.generation.unwrap_or_default() + 1,
                replicas,
            };
            let cause = Cause::of_resize(transition, live.spec.replicas, former, desired);
            self.planned.insert(name.into(), (planned, cause));
        }
        for removal in &decision.removals {
            let cause = CauseKind::Edit.because("an edit: its pool or zone was removed");
            let name = removal.deployment.metadata.name();
            self.planned.insert(name.into(), (Planned::Deletion, cause));
        }
    }

    /// The cause that a pass has given for this change, if it is the pass's.
    fn take_planned(&mut self, name: &str, seen: Planned) -> Option<Cause> {
        self.planned.get(name).filter(|(own, _)| *own == seen)?;
        self.planned.remove(name).map(|(_, cause)| cause)
    }

    /// Notes a change of a deployment's template. Returns whether there was one.
    pub(crate) fn see_roll(
        &mut self,
        name: &str,
        (old, new): (&DeploymentState, &DeploymentState),
        now: Timestamp,
    ) -> bool {
        let rolls = old.template != new.template && old.desired.min(new.desired) > 0;
        if rolls {
            let roll = Roll::new(name, &old.class, new, Moment::at(now, Cause::unknown()));
            push(&mut self.rolls, (roll, new.generation));
        }
        rolls
    }

    /// Notes a change of a deployment's size. Returns whether there was one.
    pub(crate) fn see_resize(
        &mut self,
        name: &str,
        (old, new): (Option<&DeploymentState>, Option<&DeploymentState>),
        now: Timestamp,
    ) -> bool {
        let size = |d: Option<&DeploymentState>| d.filter(|d| !d.deleting).map(|d| d.desired);
        let generation = new.map_or(0, |d| d.generation);
        let (from, to, cause) = match (size(old), size(new)) {
            (from, to) if from == to => return false,
            (Some(from), Some(to)) => {
                let seen = Planned::Resize {
                    generation,
                    replicas: to,
                };
                let detaches = old.map(|d| d.detached) != new.map(|d| d.detached);
                let cause = self.take_planned(name, seen).unwrap_or_else(|| {
                    if detaches {
                        return Cause::of_command("machines detach, replace or delete");
                    }
                    CauseKind::Autoscaler.because(&format!(
                        "the autoscaler, or someone by hand, scaled its zone from {from} to {to}"
                    ))
                });
                (from, to, cause)
            }
            (None, to) => {
                let cause = self.take_planned(name, Planned::Creation);
                (0, to.unwrap_or(0), cause.unwrap_or_else(Cause::unknown))
            }
            (Some(from), None) => {
                let cause = match self.take_planned(name, Planned::Deletion) {
                    _ if new.is_some_and(|d| d.deleted_by_command) => {
                        Cause::of_command("machines delete --group")
                    }
                    Some(cause) => cause,
                    None => CauseKind::Unknown.because("unknown: someone deleted its deployment"),
                };
                (from, 0, cause)
            }
        };
        let resize = Expected {
            deployment: name.into(),
            generation,
            // A restore brings the machines before their deployment.
            since: old.map_or(Timestamp::UNIX_EPOCH, |_| now),
            flow: match to {
                _ if to > from => Flow::Growth,
                0 => Flow::End,
                _ => Flow::Shrink,
            },
            count: to.saturating_sub(from).saturating_abs(),
            gone: None,
            cause,
        };
        if from != to {
            push(&mut self.resizes, resize);
        }
        from != to
    }

    pub(crate) fn see_arrival(&mut self, name: &str) {
        if self.arrivals.len() < MAX_WAITING {
            self.arrivals.insert(name.into());
        }
    }

    /// `outdated` says that its zone was rolling away from it.
    pub(crate) fn see_departure(&mut self, departure: Departure, outdated: bool) {
        let departure = Departure {
            outdated,
            ..departure
        };
        push(&mut self.departures, departure);
    }

    /// Takes out what has happened. What is planned stays.
    pub(crate) fn take(&mut self) -> Self {
        let planned = std::mem::take(&mut self.planned);
        let rest = Self {
            planned,
            ..Self::default()
        };
        std::mem::replace(self, rest)
    }

    /// Puts back what was taken, and could not be written.
    pub(crate) fn put_back(&mut self, mut earlier: Self) {
        let later = self.take();
        earlier.planned = std::mem::take(&mut self.planned);
        *self = earlier;
        (later.rolls.into_iter()).for_each(|roll| push(&mut self.rolls, roll));
        (later.resizes.into_iter()).for_each(|resize| push(&mut self.resizes, resize));
        (later.departures.into_iter()).for_each(|gone| push(&mut self.departures, gone));
        (later.arrivals.iter()).for_each(|name| self.see_arrival(name));
    }

    /// Whether it knows of a machine that the record was updated too early to see.
    pub(crate) fn is_ahead_of(&self, record: &Record) -> bool {
        let known: BTreeSet<&String> = record.machines.iter().map(|life| &life.name).collect();
        self.arrivals.iter().any(|name| !known.contains(name))
    }
}

fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() >= MAX_WAITING {
        list.remove(0);
    }
    list.push(item);
}

impl Roll {
    pub(super) fn new(name: &str, from_class: &str, to: &DeploymentState, start: Moment) -> Self {
        Self {
            deployment: name.into(),
            pool: to.pool.to_string(),
            from_class: from_class.into(),
            to_class: to.class.to_string(),
            in_place: false,
            machines: to.desired,
            changes: Vec::new(),
            start,
        }
    }
}

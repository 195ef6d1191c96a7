//! How far an operation has come, in words for the shoot's owner.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::api::machine::MachineOperation;
use crate::machines::{MachineState, Snapshot, TimedStep};
use crate::text::{listed, plural};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Progress {
    pub(crate) percent: i32,
    pub(crate) text: String,
    /// The machines that have failed, by MCM's message.
    pub(crate) failures: BTreeMap<String, BTreeSet<String>>,
    /// A hash of the state, which changes whenever something moves.
    pub(crate) movement: u64,
    /// The joins, drains and updates in place that are under way, each with its timeout.
    pub(super) steps: Box<[TimedStep]>,
    /// Every deployment that is waited for is paused, so nothing is expected to move.
    pub(crate) paused: bool,
}

impl Progress {
    /// The progress of a wait that is not for machines. Only a new text counts as movement.
    pub(crate) fn note(percent: i32, text: String) -> Self {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        Self {
            percent,
            text,
            movement: hasher.finish(),
            ..Self::default()
        }
    }

    /// The progress of a wait for machines: `done` out of `total`. `counts` picks the failures to
    /// report; it is given the deployment's name, and the machine if known.
    pub(super) fn of_machines(
        snapshot: &Snapshot,
        (done, total): (i64, i64),
        text: String,
        counts: impl Fn(&str, Option<&MachineState>, &MachineOperation) -> bool,
    ) -> Self {
        let reported = snapshot.deployments.iter().flat_map(|(deployment, state)| {
            state
                .failed
                .iter()
                .map(move |f| (deployment.as_str(), &f.name, &f.last_operation))
        });
        // A deployment that is being deleted no longer reports its machines.
        let own = snapshot.machines.iter().filter_map(|(name, machine)| {
            Some((
                snapshot.deployment_of(machine),
                name,
                machine.failure.as_deref()?,
            ))
        });
        let mut failures: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (deployment, name, operation) in reported.chain(own) {
            if counts(deployment, snapshot.machines.get(name), operation) {
                failures
                    .entry(operation.description.clone())
                    .or_default()
                    .insert(name.clone());
            }
        }
        // 1 means "accepted" and 100 means "succeeded".
        let percent = (100 * done / total.max(1)).clamp(1, 99);
        Self {
            percent: i32::try_from(percent).unwrap_or(1),
            text,
            failures,
            movement: movement(snapshot),
            steps: (snapshot
                .machines
                .values()
                .filter_map(|m| m.step.as_deref().copied()))
            .collect(),
            paused: false,
        }
    }

    /// The failed machines with their own messages.
    pub(crate) fn failure_text(&self) -> Option<String> {
        let lines: Vec<String> = self
            .failures
            .iter()
            .map(|(message, machines)| {
                let machines: Vec<&String> = machines.iter().collect();
                format!(
                    "{} {} failed: {message}",
                    plural(machines.len(), "machine"),
                    listed(&machines, 3, ", ")
                )
            })
            .collect();
        (!lines.is_empty()).then(|| listed(&lines, 5, "; "))
    }
}

fn movement(snapshot: &Snapshot) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (name, d) in &snapshot.deployments {
        (
            name,
            d.observed_generation,
            d.current,
            d.updated,
            d.available,
        )
            .hash(&mut hasher);
    }
    for (name, set) in &snapshot.sets {
        (name, set.desired, set.current).hash(&mut hasher);
    }
    for (name, machine) in &snapshot.machines {
        (name, machine.phase, machine.in_place, machine.deleting).hash(&mut hasher);
    }
    hasher.finish()
}

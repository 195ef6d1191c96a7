//! What a waiting Worker waits for, measured against a snapshot of its machines.

use std::collections::BTreeMap;
use std::time::Duration;

use super::progress::Progress;
use super::readiness::{self, Target};
use crate::api::{Kind, Meta, ObjectMeta};
use crate::machines::Snapshot;
use crate::text::{counted, listed};

/// What follows the writes of a pass.
#[derive(Debug, Default)]
#[expect(clippy::large_enum_variant, reason = "there is one for each pass")]
pub(crate) enum Next {
    #[default]
    Done,
    /// Look again at once: the next step depends on what these writes bring about.
    Again,
    Wait(Wait),
}

#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub(crate) until: Until,
    pub(crate) progress: Progress,
}

impl Wait {
    /// Waits for any change of an object that was just read, its removal included.
    pub(crate) fn for_change(
        kind: Kind,
        metadata: &ObjectMeta,
        percent: i32,
        text: String,
    ) -> Self {
        Self {
            until: Until::Changed {
                kind,
                name: metadata.name().into(),
                version: metadata.resource_version.clone(),
            },
            progress: Progress::note(percent, text),
        }
    }

    /// Waits for an object that is being deleted.
    pub(crate) fn for_removal(kind: Kind, metadata: &ObjectMeta, percent: i32) -> Self {
        let finalizers = metadata
            .finalizers
            .as_deref()
            .unwrap_or_default()
            .join(", ");
        let text = format!(
            "waiting for {} {} to go; it is held by {finalizers}",
            kind.name,
            metadata.name()
        );
        Self::for_change(kind, metadata, percent, text)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Until {
    Machines(Goal),
    /// An object in the Worker's namespace is no longer at this version; `None` is "absent".
    Changed {
        kind: Kind,
        name: String,
        version: Option<String>,
    },
    Elapsed(Duration),
}

#[derive(Clone, Debug)]
pub(crate) enum Goal {
    /// Every one of these deployments has all its machines, and no old one.
    Available(Vec<Target>),
    /// Hibernation: no machine is left. If MCM runs, it must also have observed `generations`.
    Hibernated {
        mcm_running: bool,
        generations: BTreeMap<String, i64>,
    },
    /// These deployments are gone, with their machines.
    Removed(Vec<String>),
    /// MCM has adopted every restored machine.
    Claimed,
    /// No deployment, set or machine is left.
    Empty,
}

impl Goal {
    pub(crate) fn is_met(&self, snapshot: &Snapshot) -> bool {
        match self {
            Self::Available(targets) => readiness::all_ready(targets, snapshot),
            Self::Hibernated {
                mcm_running,
                generations,
            } => {
                let seen = |(name, generation): (&String, &i64)| {
                    // A deployment that MCM has never observed has no machines on their way.
                    let deployment = snapshot.deployments.get(name);
                    deployment.is_none_or(|d| {
                        d.observed_generation == 0 || d.observed_generation >= *generation
                    })
                };
                !snapshot.has_machines() && (!mcm_running || generations.iter().all(seen))
            }
            Self::Removed(names) => {
                let removed = |name: &str| names.iter().any(|removed| removed == name);
                !snapshot.deployments.keys().any(|name| removed(name))
                    && !snapshot
                        .machines
                        .values()
                        .any(|m| m.deleting && removed(snapshot.deployment_of(m)))
            }
            Self::Claimed => !snapshot.has_unclaimed(),
            Self::Empty => snapshot.is_empty(),
        }
    }

    /// Whether a new plan would do more than wait. The snapshot may be stale, so this is a hint.
    pub(crate) fn needs_pass(&self, snapshot: &Snapshot) -> bool {
        self.is_met(snapshot)
            || match self {
                Self::Available(targets) => {
                    targets.iter().any(|target| target.needs_write(snapshot))
                        || readiness::has_new_hash(targets, snapshot)
                }
                Self::Removed(_) | Self::Claimed => false,
                Self::Hibernated { .. } | Self::Empty => {
                    snapshot
                        .machines
                        .values()
                        .any(|machine| !machine.skips_drain)
                        || snapshot
                            .stray_sets()
                            .chain(snapshot.stray_machines())
                            .next()
                            .is_some()
                }
            }
    }

    /// Measures the progress. `before` is the most machines seen on the way to this goal.
    pub(crate) fn progress(&self, snapshot: &Snapshot, before: usize) -> Progress {
        let names = match self {
            Self::Available(targets) => return readiness::progress(targets, snapshot),
            Self::Claimed => {
                return Progress::note(
                    1,
                    "waiting for machine-controller-manager to take up the restored machines"
                        .into(),
                );
            }
            Self::Removed(names) => Some(names),
            Self::Hibernated { .. } | Self::Empty => None,
        };
        let going = |name: &str| names.is_none_or(|names| names.iter().any(|n| n == name));
        let machines = snapshot
            .machines
            .values()
            .filter(|m| going(snapshot.deployment_of(m)))
            .count();
        let deployments: Vec<&String> = snapshot
            .deployments
            .keys()
            .filter(|name| going(name))
            .collect();
        let left = counted(machines, "machine");
        let text = match self {
            Self::Hibernated { .. } => format!("hibernating: {left} left"),
            Self::Removed(_) => format!("removing {}: {left} left", listed(&deployments, 3, ", ")),
            _ => format!(
                "deleting: {left}, {} and {} left",
                counted(snapshot.sets.len(), "MachineSet"),
                counted(deployments.len(), "MachineDeployment"),
            ),
        };
        let count = |n: usize| i64::try_from(n).unwrap_or(i64::MAX / 100);
        let done = (count(before.saturating_sub(machines)), count(before));
        // Failures to create a machine and failed health checks do not matter once it goes.
        Progress::of_machines(snapshot, done, text, |deployment, _, operation| {
            going(deployment) && !matches!(operation.type_.as_str(), "Create" | "HealthCheck")
        })
    }

    pub(super) fn wait(self, snapshot: &Snapshot) -> Next {
        let progress = self.progress(snapshot, snapshot.machines.len());
        Next::Wait(Wait {
            until: Until::Machines(self),
            progress,
        })
    }
}

//! Why a machine came or went.

use serde::{Deserialize, Serialize};

use crate::api::machine::Machine;
use crate::api::status::{Bounds, Operation};
use crate::machines::{MachineState, Stage, signature};
use crate::plan::{Desired, Difference, Transition};
use crate::text::{listed, shortened};

const MAX_TEXT_CHARS: usize = 300;

/// Stored in clusters, and documented JSON: only add to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum CauseKind {
    Creation,
    Edit,
    Autoscaler,
    HealthCheck,
    FailedStart,
    Replacement,
    Hibernation,
    Waking,
    Command,
    Restore,
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cause {
    #[serde(rename = "cause")]
    pub(crate) kind: CauseKind,
    pub(crate) text: String,
}

impl CauseKind {
    pub(super) fn because(self, text: &str) -> Cause {
        Cause {
            kind: self,
            text: shortened(text, MAX_TEXT_CHARS),
        }
    }
}

impl Cause {
    pub(super) fn unknown() -> Self {
        CauseKind::Unknown.because("unknown")
    }

    pub(super) fn of_command(command: &str) -> Self {
        CauseKind::Command.because(&format!("an operator's command: {command}"))
    }

    /// Of a roll from one class to another, which differ by these `changes` if that is known.
    pub(super) fn of_roll(same_class: bool, changes: &[Difference]) -> Self {
        match changes {
            _ if same_class => Self::of_command("machines roll, or Gardener's rollout-workers"),
            [] => CauseKind::Edit.because("an edit of the pool; which one is unknown"),
            _ => CauseKind::Edit.because(&format!("an edit: {}", listed(changes, 3, "; "))),
        }
    }

    /// Of a zone that a pass creates.
    pub(super) fn of_new_zone(operation: Operation) -> Self {
        match operation {
            Operation::Create => CauseKind::Creation.because("the shoot was created"),
            Operation::Restore => CauseKind::Restore.because("it came along from another seed"),
            _ => CauseKind::Edit.because("an edit: its pool or zone was added"),
        }
    }

    /// Of a zone that a pass resizes from `replicas`, and that had the `former` bounds.
    pub(super) fn of_resize(
        transition: &Transition,
        replicas: i32,
        former: Option<&Bounds>,
        desired: &Desired,
    ) -> Self {
        let bounds = &transition.zone.bounds;
        let (field, old, new) = if desired.hibernating {
            return CauseKind::Hibernation.because("the shoot was hibernated");
        } else if desired.hibernated {
            return CauseKind::Waking.because("the shoot woke from hibernation");
        } else if transition.next.spec.replicas > replicas {
            ("minimum", former.map(|b| b.minimum), bounds.minimum)
        } else {
            ("maximum", former.map(|b| b.maximum), bounds.maximum)
        };
        CauseKind::Edit.because(&match old.filter(|old| *old != new) {
            Some(old) => format!("an edit: the zone's {field}: {old} -> {new}"),
            None => format!("the zone was brought to its {field} of {new}"),
        })
    }

    /// What a Machine itself shows of why it is being deleted. It quotes no message, because those
    /// are the cloud's and the node's, and may hold anything.
    pub(super) fn shown_by(machine: &Machine) -> Option<Self> {
        if let Some(command) = signature::command(&machine.metadata) {
            return Some(Self::of_command(command));
        }
        if machine.status.current_status.phase != "Failed" {
            return None;
        }
        let conditions = machine.status.conditions.iter();
        let bad = conditions.filter(|c| (c.type_ == "Ready") != (c.status == "True"));
        let bad: Vec<String> = bad
            .map(|c| format!("{} was {}", c.type_, c.status))
            .collect();
        let text = "it failed its health check";
        Some(match MachineState::from(machine).stage {
            Stage::NoVm => CauseKind::FailedStart.because("the cloud did not create its VM"),
            Stage::Booting => CauseKind::FailedStart.because("its node did not join in time"),
            Stage::Joined if bad.is_empty() => CauseKind::HealthCheck.because(text),
            Stage::Joined => {
                CauseKind::HealthCheck.because(&format!("{text}: {}", listed(&bad, 3, ", ")))
            }
        })
    }
}

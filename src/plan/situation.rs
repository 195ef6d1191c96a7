//! Everything that a decision depends on.

use jiff::Timestamp;

use super::desired::Desired;
use super::hold::{Guard, Hold};
use super::rollout::Controls;
use super::saved::SavedMachines;
use super::take_over::TakeOver;
use crate::api::storage::BoundVolume;
use crate::api::{Meta, ObjectMeta};
use crate::machines::{ControlPlaneDeployment, Observed, Overview};

#[derive(Clone, Copy)]
pub(crate) struct Situation<'a, 'b> {
    /// A lifetime of its own, because the decision borrows from nothing else.
    pub(crate) intent: Intent<'a>,
    pub(crate) consents: Consents<'b>,
    /// Needed only if the decision [takes machines](super::Decision::takes_machines) without them.
    pub(crate) volumes: &'b [BoundVolume],
    /// What paces and stops rolls. `None` for a deletion and for a command.
    pub(crate) controls: Option<&'b Controls>,
}

/// What is asked for.
#[derive(Clone, Copy)]
pub(crate) enum Intent<'a> {
    /// Bring the machines to what the Worker's pools say. Creation and restore are cases of this.
    Reconcile(Reconcile<'a>),
    /// Pause, stop and resume the rolls of a Worker that is not being reconciled. It starts none.
    Supervise(&'a Observed),
    /// Remove all machines of a Worker that is being deleted.
    Delete {
        /// It may be partial or empty: a Worker that is no longer valid can still be deleted.
        desired: &'a Desired,
        observed: &'a Observed,
        /// The Worker's own Secret, if this namespace's MCM may hold a finalizer on it.
        credentials: Option<&'a ObjectMeta>,
    },
    /// Carry out one of the `machines` commands.
    Command(CommandRequest<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Reconcile<'a> {
    pub(crate) desired: &'a Desired,
    pub(crate) observed: &'a Observed,
    /// We deploy MCM, so it runs only if we say so.
    pub(crate) owns_mcm: bool,
    /// Set until a Worker that another controller served has been compared with its machines.
    pub(crate) take_over: Option<&'a TakeOver>,
    pub(crate) restore: Option<Restore<'a>>,
}

/// What is known of the machines that a shoot had on its last seed.
#[derive(Clone, Copy)]
pub(crate) enum Restore<'a> {
    Saved(&'a SavedMachines),
    /// The Worker has no state, and no ShootState can be read.
    Unknown,
}

/// An operator's command, with the live state that it is decided against.
#[derive(Clone, Copy)]
pub(crate) struct CommandRequest<'a> {
    pub(crate) command: &'a Command,
    pub(crate) overview: &'a Overview,
    pub(crate) mcm: Option<&'a ControlPlaneDeployment>,
    /// Needed only to skip a drain.
    pub(crate) mcm_pods: &'a [ObjectMeta],
    /// What the provider says about the machines that would go, or why it cannot be asked.
    pub(crate) vetoes: Result<&'a [Veto], &'a str>,
}

/// A `machines` command. Machines are given by the names of their Machine objects.
#[derive(Clone, Debug)]
pub(crate) enum Command {
    Delete(Vec<String>),
    DeleteWithoutDrain(Vec<String>),
    /// Deletes the MachineDeployment of this name.
    DeleteZone(String),
    Detach(Vec<String>),
    Deregister(Vec<String>),
    Replace(Vec<String>),
    /// `stamp` tells this roll from earlier ones.
    Roll {
        pool: String,
        stamp: Timestamp,
    },
}

impl Command {
    /// As it is typed.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Delete(_) | Self::DeleteZone(_) => "machines delete",
            Self::DeleteWithoutDrain(_) => "machines delete --skip-drain",
            Self::Detach(_) => "machines detach",
            Self::Deregister(_) => "machines deregister",
            Self::Replace(_) => "machines replace",
            Self::Roll { .. } => "machines roll",
        }
    }
}

/// A provider's refusal to have one machine removed.
#[derive(Clone, Debug)]
pub(crate) struct Veto {
    pub(crate) machine: String,
    pub(crate) error: crate::delegate::Error,
}

/// What an operator has allowed, by the Worker's annotations or by a command's flags.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Consents<'a> {
    pub(crate) worker: Option<&'a ObjectMeta>,
    /// `--force`.
    pub(crate) force: bool,
    /// `--accept-volume-loss`.
    pub(crate) any_volume_loss: bool,
}

impl<'a> Consents<'a> {
    pub(crate) fn of_worker(worker: &'a ObjectMeta) -> Self {
        Self {
            worker: Some(worker),
            ..Self::default()
        }
    }

    /// Whether the Worker's annotation `key` lists `value`.
    pub(super) fn lists(&self, key: &str, value: &str) -> bool {
        (self.worker).is_some_and(|worker| worker.listed(key).any(|item| item == value))
    }
}

impl<'a> Reconcile<'a> {
    /// A plain reconcile: no take-over, no restore, and MCM is gardenlet's.
    pub(crate) fn new(desired: &'a Desired, observed: &'a Observed) -> Self {
        Self {
            desired,
            observed,
            owns_mcm: false,
            take_over: None,
            restore: None,
        }
    }
}

impl<'a> Situation<'a, '_> {
    pub(super) fn reconcile(&self) -> Option<Reconcile<'a>> {
        match self.intent {
            Intent::Reconcile(reconcile) => Some(reconcile),
            _ => None,
        }
    }

    /// A hold on a command that `--force` waives.
    pub(super) fn caution(&self, reason: impl Into<String>, way_out: &str) -> Hold {
        Hold::new(Guard::Caution, reason, way_out).waived_if(self.consents.force)
    }

    pub(super) fn command(&self) -> Option<CommandRequest<'a>> {
        match self.intent {
            Intent::Command(request) => Some(request),
            _ => None,
        }
    }
}

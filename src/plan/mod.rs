//! Decides what happens to machines, and never acts. Nothing here reads a clock or talks to a server.
//!
//! ```text
//! Worker, Cluster, Secrets ── delegate ──▶ Desired ─┐             ┌─ the state of each pool
//! MachineDeployments, sets, Machines ──▶ Observed ──┼─▶ decide ─▶ ├─ the disruptions, and the holds on them
//! consents, volumes, policies, a command ───────────┘             └─ the writes, and what to wait for
//! ```
//!
//! The controller, `--observe-only`, `plan`, `machines` and the simulation all call [`decide`], and
//! add no rule of their own. A new rule is a new file in `guards`, or in `rollout` if it holds the
//! rolls of single zones.
//!
//! A decision depends on what exists and not on what was done before, so any pass may be the first
//! after a crash. While a Worker waits for machines, its goal is measured against a cached
//! [`Snapshot`](crate::machines::Snapshot). Nothing is deleted, and no success is reported, without
//! fresh reads.

mod change;
mod classes;
mod command;
mod confirmation;
mod decide;
mod decision;
mod delete;
mod desired;
mod diagnose;
mod difference;
mod disruption;
mod drain;
mod goal;
mod guards;
mod hold;
pub(crate) mod migrate;
mod objects;
mod progress;
mod readiness;
mod reconcile;
mod replicas;
mod restore;
pub(crate) mod roll_category;
pub(crate) mod rollout;
mod saved;
#[cfg(test)]
mod simulation;
mod situation;
pub(crate) mod size;
mod stall;
pub(crate) mod status;
pub(crate) mod take_over;
mod transition;
pub(crate) mod trigger;
mod validate;
mod zone;

pub(crate) use change::{Change, Event, Verb, merge_patch};
pub(crate) use classes::{class_change, new_class};
pub(crate) use decide::{decide, judge};
pub(crate) use decision::{Decision, PoolState, Step};
pub(crate) use desired::Desired;
pub(crate) use difference::{Difference, by_field, class_changes, differences, pool_changes};
pub(crate) use disruption::{Disruption, DisruptionKind, replaced_by_surge};
pub(crate) use goal::{Next, Until, Wait};
pub(crate) use hold::{Guard, Hold};
pub(crate) use progress::Progress;
pub(crate) use reconcile::{remaining_classes, stuck_deployment};
pub(crate) use saved::{Error as SavedError, SavedMachines};
pub(crate) use situation::{
    Command, CommandRequest, Consents, Intent, Reconcile, Restore, Situation, Veto,
};
pub(crate) use stall::StallPolicy;
pub(crate) use take_over::TakeOver;
pub(crate) use transition::{Effect, Transition, accept_unchangeable};
pub(crate) use zone::{PoolError, Settings, Zone, drain_warning};

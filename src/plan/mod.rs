//! Decides, and never acts. Nothing here reads a clock or talks to a server.
//!
//! ```text
//! delegate ──▶ Desired ─┐                   ┌─ stages of Changes, each with its reason
//!                       ├─▶ reconcile ─▶ Plan
//! seed ──────▶ Observed ┘   restore         └─ Next: done, again, or wait until …
//!                           delete
//! ```
//!
//! A plan depends on what exists and not on what was done before, so any pass may be the first
//! after a crash. While a Worker waits for machines, its [`Goal`] is measured against a cached
//! [`Snapshot`]; only a plan made from fresh reads deletes anything or reports success.

mod change;
mod classes;
mod delete;
mod desired;
mod diagnose;
mod difference;
mod goal;
pub(crate) mod guard;
pub(crate) mod losses;
mod machines;
mod objects;
mod observed;
pub(crate) mod preview;
mod progress;
mod readiness;
mod reconcile;
mod replicas;
mod restore;
pub(crate) mod roll_category;
pub(crate) mod shoot;
#[cfg(test)]
mod simulation;
mod snapshot;
pub(crate) mod state;
mod transition;
pub(crate) mod trigger;
mod validate;

pub(crate) use change::{Action, Change, Notice, Plan, merge_patch};
pub(crate) use delete::delete;
pub(crate) use desired::{Desired, Fault, Group, Settings, has_saved_fields, with_fields};
pub(crate) use difference::{Difference, listed};
pub(crate) use goal::{Next, Until, Wait};
pub(crate) use observed::{ControlPlaneDeployment, Observed};
pub(crate) use progress::{Progress, counted};
pub(crate) use reconcile::{in_place_hashes, reconcile, remaining_classes};
pub(crate) use restore::restore;
pub(crate) use snapshot::{DeploymentState, InPlace, MachineState, SetState, Snapshot};
pub(crate) use transition::accept_unchangeable;

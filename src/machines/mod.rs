//! The one model of what runs in a shoot's namespace.
//!
//! ```text
//! MachineDeployments, MachineSets, Machines ─▶ Snapshot: what ready, outdated and failing mean
//!                                                ├─▶ Observed: with the objects, for a reconcile
//!                                                ├─▶ Overview: by pool and zone, for people
//!                                                └─▶ the controller's cache and its metrics
//! ```
//!
//! A *zone* is one pool's part in one availability zone, which is one MachineDeployment.

pub(crate) mod detached;
mod drain;
mod joining;
mod nodes;
mod observed;
mod overview;
mod roll;
pub(crate) mod signature;
mod snapshot;
mod states;
mod views;
pub(crate) mod workers;

pub(crate) use drain::{DisruptionBudget, Drain};
pub(crate) use joining::Reached;
pub(crate) use nodes::{EXCLUDE_LABEL, Pod, address, instance};
pub(crate) use observed::{ControlPlaneDeployment, Observed};
pub(crate) use overview::{Objects, Overview};
pub(crate) use roll::ZoneRoll;
pub(crate) use snapshot::Snapshot;
pub(crate) use states::{DeploymentState, InPlace, MachineState, SetState, Stage, TimedStep};
pub(crate) use views::{MachineView, PoolView, ZoneView};

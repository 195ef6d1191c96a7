//! Turns a decision into causes and impact, for people: what `plan` prints.
//!
//! ```text
//! Worker or Shoot after the edit ──▶ Desired ─┐
//!                                             ├─▶ plan::decide ─▶ comparison ─▶ WorkerReport
//! a seed, files, or the manifest ──▶ Existing ┘                   causes, impact, warnings
//! from before, taken as settled
//! ```
//!
//! `outline` is the short form for two Shoots, on which `maintenance` and the webhook build.

mod action;
mod assumptions;
mod baseline;
mod causes;
mod comparison;
mod hash_only;
mod impact;
mod maintenance;
mod notes;
mod outline;
mod pending;
mod rejections;
mod report;
mod shoot;
#[cfg(test)]
mod tests;
mod warnings;
mod worker;
mod zones;

pub(crate) use action::Action;
pub(crate) use baseline::{Existing, Origin};
pub(crate) use impact::Impact;
pub(crate) use maintenance::{HORIZON, Maintenance};
pub(crate) use outline::PoolOutline;
pub(crate) use report::{Code, PoolReport, Report, WorkerReport, ZoneReport};
pub(crate) use worker::{worker, worker_deletion};

//! Turns a decision into causes and impact, for people: what `plan` prints.
//!
//! ```text
//! Worker or Shoot after the edit ──▶ Desired ─┐
//!                                             ├─▶ plan::decide ─▶ comparison ─▶ WorkerReport
//! a seed, files, or the manifest ──▶ Existing ┘                   causes, impact, warnings
//! from before, taken as settled
//! ```

mod action;
mod assumptions;
mod baseline;
mod causes;
mod comparison;
mod hash_only;
mod impact;
mod notes;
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
pub(crate) use report::{PoolReport, Report, WorkerReport, ZoneReport};
pub(crate) use worker::{worker, worker_deletion};

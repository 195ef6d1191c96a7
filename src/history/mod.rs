//! Which machines of a shoot came and went, and why. It reads no clock and talks to no server.
//!
//! ```text
//! what a pass is about to resize ─┐
//! what the watches show ──────────┴─▶ Journal ─┐
//! the machines as they are now ────────────────┴─▶ Record::update ─▶ the stored Record
//! ```
//!
//! The journal lives in memory, and is written seldom. Whatever it has missed, `update` finds by
//! comparing the record with the machines, and calls unknown unless the objects explain it.

mod cause;
mod journal;
mod record;
#[cfg(test)]
mod tests;
mod update;

pub(crate) use cause::CauseKind;
pub(crate) use journal::{Departure, Journal};
pub(crate) use record::{MachineRecord, Moment, Roll, StoredRecord, Unreadable, digest};
